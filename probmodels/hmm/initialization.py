"""Starting models for Baum-Welch: guessed from the data, or rearranged from an earlier fit."""

from collections.abc import Iterator
from itertools import combinations, cycle, islice, product
from typing import Literal, Self, TypeAlias

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, normalize
from probmodels.emissions.clustering import clustered, remoteness, split_gain, standardized
from probmodels.emissions.distributions import Probabilities
from probmodels.emissions.estimation import started
from probmodels.hmm.chain import ROLES, Chain
from probmodels.hmm.expectation_maximization import spans_of_marginals
from probmodels.hmm.markov import chain_counts
from probmodels.hmm.matching import Form
from probmodels.hmm.sequences import Sequences
from probmodels.parts import NO_ROWS
from probmodels.tables import join, taken

#: What steps are clustered by: their values, those with their neighbours', their distance from
#: the middle, or how far into their sequence or their stay in a state they come.
View: TypeAlias = Literal["value", "context", "spread", "age", "visit"]

#: Each view, with how many steps are clustered as one: states may last a moment or an age.
_GUESSES: tuple[tuple[View, int], ...] = (
    *(("value", 1), ("value", 4), ("spread", 4), ("value", 16), ("age", 1), ("value", 1)),
    *(("value", 64), ("spread", 16), ("context", 1), ("value", 256), ("value", 2), ("spread", 1)),
)
_SPLITS: tuple[tuple[View, int], ...] = (
    *(("value", 1), ("context", 1), ("spread", 1), ("value", 8), ("spread", 8), ("age", 1)),
    ("visit", 1),
)
_WINDOWS_PER_STATE = 4
_STRETCH = 256
_LEAST = 1e-3  # Added to a probability, since EM is slow to raise one from near 0.
_CLEAR_GAIN = 3.0  # In log-likelihood: more than a split gains by chance.
_FEW_STEPS = 3  # A state with fewer is the first to be merged, however much its own they are.
_DIGITS = 3  # Ranks go by rounded numbers, so that ties fall the same way in any units.


@attrs.frozen(eq=False)
class Starts:
    """Each start labels every step, and estimates a model from that."""

    #: The form of every start.
    blank: Chain
    sequences: Sequences
    rng: np.random.Generator
    #: What tells the blank's states apart, if anything does.
    form: Form | None = None

    @classmethod
    def of(cls, blank: Chain, sequences: Sequences, rng: np.random.Generator) -> Self:
        return cls(blank, sequences, rng, Form.of(blank, sequences))

    @property
    def states(self) -> int:
        return self.blank.states

    def relaxed(self) -> Self:
        """For the same emission, under a free start and a plain matrix. Itself, if it has those."""
        is_plain = all(isinstance(part, Probabilities) for part in self.blank.parts[:2])
        if is_plain and not self.blank.stationary and self.form is None:
            return self
        blank = attrs.evolve(
            Chain.uniform(self.states, self.blank.emission), names=self.blank.names
        )
        return self.of(blank, attrs.evolve(self.sequences, covariates=(NO_ROWS, NO_ROWS)), self.rng)

    def adopted(self, relaxed: Chain) -> Chain:
        """In the blank's form."""
        if self.form is not None:
            return self._model(_by_first_appearance(self._decoded(relaxed)[0], self.states))
        tables = (relaxed.probabilities(role) + _LEAST for role in ROLES[:2])
        near = map(parts.near, self.blank.parts, tables)
        return self.blank.with_parts([*near, relaxed.emission])

    def guessed(self, count: int) -> Iterator[Chain]:
        """Each from another clustering of the steps."""
        steps = len(self.sequences.observations)
        widest = max(steps // (_WINDOWS_PER_STATE * self.states), 1)
        seen: set[bytes] = set()
        for view, window in islice(cycle(each for each in _GUESSES if each[1] <= widest), count):
            points = self._seen(view, self._points(), np.arange(steps))
            labels = clustered(points, self.states, self.rng, window)
            labels = _by_first_appearance(labels, self.states)
            if labels.tobytes() in seen or labels.max() + 1 < self.states:
                # Nothing new, or too few clusters: moving some steps keeps the states distinct.
                moved = np.flatnonzero(self.rng.random(len(labels)) < 0.5)
                labels[moved] = self.rng.integers(self.states, size=len(moved))
            seen.add(labels.tobytes())
            yield self._model(labels)

    def rearranged(self, chain: Chain) -> Iterator[Chain]:
        """Each merges two of ``chain``'s states that share steps, and splits another in two.

        EM cannot make that move: it sticks with two states on one cluster and one state on two
        (Ueda, Nakano, Ghahramani and Hinton 2000).
        """
        labels, overlaps = self._decoded(chain)
        sizes = overlaps.sum(axis=1)
        shares = (overlaps / (sizes[:, np.newaxis] + 1e-9)).round(_DIGITS)
        pairs = combinations(sizes.round(_DIGITS).argsort(kind="stable").tolist(), 2)
        merges = sorted(pairs, key=lambda pair: -shares[pair] - (sizes[pair[0]] < _FEW_STEPS))
        for tries, (state, half) in enumerate(self._splits(labels)):
            # The likeliest merge at first, and later often one of the next.
            rank = self.rng.geometric(max(0.5, 1 - tries / 8))
            *_, (freed, heir) = islice((pair for pair in merges if pair[0] != state), rank)
            changed = np.where(labels == freed, heir, labels)
            changed[half] = freed
            yield self._model(changed)

    def _decoded(self, chain: Chain) -> tuple[Ints, Floats]:
        """Each step's likeliest state, and how much of the steps each two states share."""
        labels, overlaps = [], np.zeros((self.states, self.states))
        for span in spans_of_marginals(chain, self.sequences, 1):
            labels.append(span.states.argmax(axis=1))
            with np.errstate(under="ignore"):
                overlaps += span.states.T @ span.states
        return np.concatenate(labels), overlaps

    def _splits(self, labels: Ints) -> Iterator[tuple[int, Ints]]:
        """States and a part of each one's steps: those that are seen to gain, and then any."""
        owned = [np.flatnonzero(labels == state) for state in range(self.states)]
        ways = [
            (state, *way)
            for state, way in product(range(self.states), _SPLITS)
            if len(owned[state]) >= 2 * way[1]
        ]

        def split(points: Floats, state: int, view: View, window: int) -> tuple[float, int, Ints]:
            steps = owned[state]
            sides = clustered(self._seen(view, points, steps), 2, self.rng, window)
            # Sides that were chosen by value must gain more than it costs to spell them out.
            cost = (
                0.0 if view in ("age", "visit") else _entropy(sides, np.array([0, len(sides)]), 2)
            )
            return split_gain(points[steps], sides) - cost, state, steps[sides == 1]

        points = self._points()
        found = sorted(
            (split(points, *way) for way in ways), key=lambda each: -round(each[0], _DIGITS)
        )
        yield from (
            (state, half) for gain, state, half in found[: self.states] if gain > _CLEAR_GAIN
        )
        for at in self.rng.permutation(len(ways)).tolist():
            yield split(self._points(), *ways[at])[1:]

    def _seen(self, view: View, points: Floats, steps: Ints) -> Floats:
        if view == "context":
            return np.hstack([np.roll(points, shift, axis=0)[steps] for shift in (-1, 0, 1)])
        if view == "spread":
            return remoteness(points[steps])
        if view == "visit":
            return _shares(np.flatnonzero(np.diff(steps, prepend=-2, append=-2) != 1))
        return _shares(self.sequences.bounds)[steps] if view == "age" else points[steps]

    def _points(self) -> Floats:
        return standardized(
            parts.coordinates(self.blank.emission, self.sequences.observations, self.rng)
        )

    def _model(self, labels: Ints) -> Chain:
        observations, blank = self.sequences.observations, self.blank
        if self.form is not None:
            labels = self.form.matched(labels, self.rng)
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


def _entropy(labels: Ints, bounds: Ints, states: int) -> float:
    moves = chain_counts(labels, bounds, states)[1]
    return -float(np.vdot(moves, np.log(normalize(moves) + (moves == 0))))


def _shares(bounds: Ints) -> Floats:
    """How far each step is through its stretch, as a column."""
    lengths = np.diff(bounds)
    shares = (np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)) / lengths.repeat(lengths)
    return shares[:, np.newaxis]


def _by_first_appearance(labels: Ints, states: int) -> Ints:
    firsts = np.full(states, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return firsts.argsort(kind="stable").argsort()[labels]
