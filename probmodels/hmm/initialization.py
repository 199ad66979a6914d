"""Starting models for Baum-Welch: guessed from the data, or rearranged from an earlier fit."""

from collections.abc import Iterator
from itertools import cycle, islice

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, normalize
from probmodels.emissions.clustering import clustered, explained, standardized
from probmodels.emissions.estimation import started, stretches
from probmodels.hmm.chain import Chain
from probmodels.hmm.markov import chain_counts
from probmodels.hmm.sequences import Sequences
from probmodels.parts import NO_ROWS
from probmodels.tables import join, taken
from probmodels.trellis.viterbi import viterbi

#: How many steps are clustered as one, in turn: states may last a moment or an age.
_WINDOWS = (1, 4, 16, 1, 64, 2, 1, 256, 8, 1)
_WINDOWS_PER_STATE = 4
_STRETCH = 256
_HOPELESS = -1e30  # A score that stands in for -inf, where scores are subtracted.


@attrs.frozen(eq=False)
class Starts:
    """Each start labels every step, and estimates a model from that."""

    #: The form of every start.
    blank: Chain
    sequences: Sequences
    rng: np.random.Generator

    @property
    def states(self) -> int:
        return self.blank.states

    def guessed(self, count: int) -> Iterator[Chain]:
        """Each from another clustering of the steps."""
        widest = max(len(self.sequences.observations) // (_WINDOWS_PER_STATE * self.states), 1)
        seen: set[bytes] = set()
        for window in islice(cycle(w for w in _WINDOWS if w <= widest), count):
            labels = clustered(self._points(), self.states, self.rng, window)
            labels = _by_first_appearance(labels, self.states)
            if labels.tobytes() in seen or labels.max() + 1 < self.states:
                # Nothing new, or too few clusters: moving some steps keeps the states distinct.
                moved = np.flatnonzero(self.rng.random(len(labels)) < 0.5)
                labels[moved] = self.rng.integers(self.states, size=len(moved))
            seen.add(labels.tobytes())
            yield self._model(labels)

    def rearranged(self, chain: Chain, count: int) -> Iterator[Chain]:
        """Each gives up a state that ``chain`` hardly needs, and splits a broad one in two.

        EM cannot make that move: it sticks with two states on one cluster and one state on two.
        """
        labels = viterbi(chain.batch(self.sequences))[0]
        second_best, losses = self._alternatives(labels)
        spare = losses.argsort(kind="stable")
        for state, half in self._splits(labels)[:count]:
            # Most often the least needed state, and otherwise one of the next.
            freed = spare[spare != state].take(self.rng.geometric(0.6) - 1, mode="clip")
            changed = np.where(labels == freed, second_best, labels)
            changed[half] = freed
            yield self._model(changed)

    def _alternatives(self, labels: Ints) -> tuple[Ints, Floats]:
        """Each step's best other state, and what each state's steps would lose by going there."""
        emission = self._model(labels).emission
        second_best, losses = np.empty_like(labels), np.empty(len(labels))
        for piece in stretches(len(labels), self.states):
            scores = parts.scores(emission, self.sequences.observations[piece], self.states)
            scores, steps = scores.clip(_HOPELESS), np.arange(len(scores))
            own = scores[steps, labels[piece]]
            scores[steps, labels[piece]] = -np.inf
            second_best[piece] = scores.argmax(axis=1)
            losses[piece] = own - scores[steps, second_best[piece]]
        return second_best, np.bincount(labels, losses, self.states).astype(np.float64)

    def _splits(self, labels: Ints) -> list[tuple[int, Ints]]:
        """States and a part of each one's steps: by their values, or by their neighbours' too."""
        points = self._points()
        around = np.hstack([np.roll(points, shift, axis=0) for shift in (-1, 0, 1)])
        ranked = []
        for view in (points, around):
            found = []
            for state in range(self.states):
                if len(steps := np.flatnonzero(labels == state)) > 1:
                    sides = clustered(view[steps], 2, self.rng)
                    found.append((explained(view[steps], sides), state, steps[sides == 1]))
            ranked.append([split[1:] for split in sorted(found, key=lambda split: -split[0])])
        return [split for pair in zip(*ranked, strict=True) for split in pair]

    def _points(self) -> Floats:
        return standardized(
            parts.coordinates(self.blank.emission, self.sequences.observations, self.rng)
        )

    def _model(self, labels: Ints) -> Chain:
        observations, blank = self.sequences.observations, self.blank
        transitions = normalize(chain_counts(labels, self.sequences.bounds, self.states)[1] + 1.0)
        emission = started(blank.emission, observations, labels, self.states, self.rng)
        return blank.with_parts([blank.start, parts.near(blank.transitions, transitions), emission])


def thinned(sequences: Sequences, steps: int) -> Sequences:
    """About ``steps`` steps, as evenly spaced stretches; or all of them if they are few."""
    total = len(sequences.observations)
    if total <= 2 * steps:
        return sequences
    firsts = np.linspace(0, total - _STRETCH, steps // _STRETCH).astype(np.int64)
    observations, _ = join([sequences.observations[at : at + _STRETCH] for at in firsts.tolist()])
    kept = (firsts[:, None] + np.arange(_STRETCH)).ravel()
    bounds, covariates = np.unique(kept.searchsorted(sequences.bounds)), sequences.covariates
    if covariates is not None:
        of_start, of_transitions = covariates
        owners = sequences.first_steps.searchsorted(kept[bounds[:-1]], "right") - 1
        covariates = (
            of_start if of_start is NO_ROWS else taken(of_start, owners),
            of_transitions if of_transitions is NO_ROWS else taken(of_transitions, kept),
        )
    return attrs.evolve(sequences, observations=observations, bounds=bounds, covariates=covariates)


def _by_first_appearance(labels: Ints, states: int) -> Ints:
    firsts = np.full(states, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return firsts.argsort(kind="stable").argsort()[labels]
