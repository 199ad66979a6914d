"""Starting models for Baum-Welch: guessed from the data, or rearranged from an earlier fit."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, normalize
from probmodels.emissions import estimation, scoring
from probmodels.emissions.clustering import clustered, explained, standardized
from probmodels.emissions.observations import join
from probmodels.hmm.batch import Batch
from probmodels.hmm.decoding import decode
from probmodels.hmm.model import HMM
from probmodels.hmm.supervised import chain_counts
from probmodels.protocols import Trainable

#: How many steps are clustered as one, in turn: states may last a moment or an age.
_WINDOWS = (1, 4, 16, 1, 64, 2, 1, 256, 8, 1)
_WINDOWS_PER_STATE = 4
_STRETCH = 256
_HOPELESS = -1e30  # A score that stands in for -inf, where scores are subtracted.


@attrs.frozen(eq=False)
class Starts:
    """Each start labels every step, and estimates an emission of ``draft``'s form from that."""

    draft: Trainable[Any, Any]
    batch: Batch
    states: int
    rng: np.random.Generator

    def guessed(self, count: int) -> Iterator[HMM[Any]]:
        """Each from another clustering of the steps."""
        widest = max(len(self.batch.observations) // (_WINDOWS_PER_STATE * self.states), 1)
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

    def rearranged(self, hmm: HMM[Any], count: int) -> Iterator[HMM[Any]]:
        """Each gives up a state that ``hmm`` hardly needs, and splits a broad one in two.

        EM cannot make that move: it sticks with two states on one cluster and one state on two.
        """
        labels = decode(hmm._chain, self.batch)[0]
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
        for piece in estimation.pieces(len(labels), self.states):
            scores = scoring.log_scores(emission, self.batch.observations[piece], self.states)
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
        return standardized(estimation.coordinates(self.draft, self.batch.observations, self.rng))

    def _model(self, labels: Ints) -> HMM[Any]:
        observations, states = self.batch.observations, self.states
        transitions = normalize(chain_counts(labels, self.batch.bounds, states)[1] + 1.0)
        emission = estimation.started(self.draft, observations, labels, states, self.rng)
        return HMM(np.full(states, 1 / states), transitions, emission)


def thinned(batch: Batch, steps: int) -> Batch:
    """About ``steps`` steps, as evenly spaced stretches; or the batch itself if it is short."""
    total = len(batch.observations)
    if total <= 2 * steps:
        return batch
    firsts = np.linspace(0, total - _STRETCH, steps // _STRETCH).astype(np.int64)
    observations, _ = join([batch.observations[at : at + _STRETCH] for at in firsts.tolist()])
    kept = (firsts[:, None] + np.arange(_STRETCH)).ravel()
    return Batch(observations, np.unique(kept.searchsorted(batch.bounds)))


def _by_first_appearance(labels: Ints, states: int) -> Ints:
    firsts = np.full(states, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return firsts.argsort(kind="stable").argsort()[labels]
