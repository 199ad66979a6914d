"""From a model's parts to the engine: each part reads its columns, and gives its log weights."""

import math
from collections.abc import Hashable, Iterable
from functools import cached_property, partial
from typing import Self, cast

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, Value, exp, log, require_memory
from probmodels.emissions.distributions import Probabilities
from probmodels.errors import InputError, ObservationError, plugin_name
from probmodels.hmm.columns import Columns
from probmodels.hmm.sequences import Sequences
from probmodels.hmm.states import UNKNOWN
from probmodels.hmm.stationary import stationary_start
from probmodels.parts import NO_ROWS, Part
from probmodels.trellis.graph import Arcs, Weights, flat_weights, own_rows
from probmodels.trellis.spans import SPAN_CELLS, Batch
from probmodels.trellis.structure import Grid

ROLES = ("start", "transitions", "emission")


@attrs.frozen(slots=False, eq=False)
class Chain(Value):
    """An HMM without its names and checks, as inference and training work on it."""

    start: Part
    transitions: Part
    emission: Part
    states: int
    end: Floats | None = None
    #: The names of the columns that the emission observes, if they are known.
    names: tuple[Hashable, ...] = ()
    #: Whether the start is the transitions' stationary distribution, and no parameter.
    stationary: bool = False
    #: Of a model that EM has leapt to: the one that it leapt from, which learns in its place.
    origin: "Chain | None" = None

    @classmethod
    def plain(cls, start: Floats, transitions: Floats, emission: Part) -> Self:
        return cls(Probabilities(start), Probabilities(transitions), emission, len(start))

    @classmethod
    def uniform(cls, states: int, emission: Part) -> Self:
        transitions = np.full((states, states), 1 / states)
        return cls.plain(transitions[0], transitions, emission)

    @property
    def parts(self) -> tuple[Part, Part, Part]:
        return self.start, self.transitions, self.emission

    def with_parts(self, three: Iterable[Part]) -> Self:
        """With other parts, which read the same columns."""
        start, transitions, emission = three
        if self.stationary:
            start = stationary_start(transitions, self.states)
        others = self.states, self.end, self.names, self.stationary
        chain = type(self)(start, transitions, emission, *others)
        vars(chain)["columns"] = self.columns
        return chain

    @property
    def free_parts(self) -> tuple[Part, ...]:
        """Those that have parameters of their own."""
        return self.parts[self.stationary :]

    def to_vector(self) -> Floats:
        return np.concatenate(list(map(parts.to_vector, self.free_parts)))

    def from_vector(self, vector: Floats) -> Self:
        return self.with_parts([self.start, *parts.from_vector(self.free_parts, vector)][-3:])

    def batch(self, sequences: Sequences, *, observed: bool = True) -> Batch:
        """The sequences' trellises. Unless they are ``observed``, only their covariates count."""
        if self.columns.need_dividing:
            sequences = self.columns.divided(sequences)
        arcs, weigh = self._fixed_arcs, partial(self._weigh, sequences, observed)
        grid = Grid.of(np.ones((self.states,) * 2, np.bool_)) if arcs is None else arcs.structure
        start, end = self._edges
        return Batch(weigh, start, end, sequences.bounds, grid, arcs is None, not sequences.alone)

    def _weigh(
        self, sequences: Sequences, observed: bool, first: int, stop: int
    ) -> tuple[Arcs, Weights, Ints]:
        arcs = self._fixed_arcs or self.arcs(sequences, first + 1, stop)
        if observed:
            scores, rows = self.scores(sequences, first, stop)
            return arcs, scores, rows
        blank = np.zeros((stop - first, self.states))
        return arcs, Weights(self._adjusted(blank, sequences, first)), own_rows(stop - first)

    def arcs(self, sequences: Sequences, first: int, stop: int) -> Arcs:
        """The moves into steps ``first`` to ``stop``."""
        if self._fixed_arcs is not None or sequences.covariates is None:
            return cast(Arcs, self._fixed_arcs)
        try:
            rows = sequences.covariates[1][first:stop]
            return Arcs.of_matrices(parts.scores(self.transitions, rows, self.states, self.states))
        except ObservationError as error:
            raise sequences.placed(error.shifted(first)) from None

    def scores(self, sequences: Sequences, first: int, stop: int) -> tuple[Weights, Ints]:
        """The emission's scores for steps ``first`` to ``stop``, and each step's row of them."""
        steps = sequences.observations[first:stop]
        is_plain = sequences.known is None and sequences.forbidden is None and not self._start_reads
        try:
            if is_plain and self._table is not None:
                return self._table, parts.table_rows(self.emission, steps, self._table.logs)
            scores, peak = parts.scores_and_peak(self.emission, steps, (self.states,))
        except ObservationError as error:
            named = attrs.evolve(sequences, names=sequences.names or self.names)
            raise named.placed(error.shifted(first)) from None
        if is_plain:
            return Weights(scores, peak), own_rows(stop - first)
        return Weights(self._adjusted(scores.copy(), sequences, first)), own_rows(stop - first)

    def _adjusted(self, scores: Floats, sequences: Sequences, first: int) -> Floats:
        """With -inf for each state that is ruled out, and with a start that reads its rows."""
        stop, states = first + len(scores), self.states
        if sequences.known is not None:
            known = sequences.known[first:stop, np.newaxis]
            scores[(known != UNKNOWN) & (known != np.arange(states))] = -np.inf
        if sequences.forbidden is not None:
            low, high = sequences.forbidden.searchsorted([first * states, stop * states])
            scores.put(sequences.forbidden[low:high] - first * states, -np.inf)
        if sequences.covariates is not None and sequences.covariates[0] is not NO_ROWS:
            openings = sequences.first_steps
            low, high = openings.searchsorted([first, stop])
            rows = sequences.covariates[0][low:high]
            scores[openings[low:high] - first] += parts.scores(self.start, rows, states)
        return scores

    def prepared(self, sequences: Sequences) -> Sequences:
        """Divided, and converted once to each part's quickest form, to be scored many times."""
        sequences = self.columns.divided(sequences)
        names, covariates = sequences.names or self.names, sequences.covariates
        with sequences.placing_errors():
            observations = parts.prepared(self.emission, sequences.observations)
            if covariates is not None and self.columns.of_transitions:
                covariates = covariates[0], parts.prepared(self.transitions, covariates[1])
        return attrs.evolve(
            sequences, observations=observations, covariates=covariates, names=names
        )

    def path_log_probability(self, sequences: Sequences, path: Ints) -> float:
        """log P(path, observations) for one sequence."""
        if not len(path):
            return 0.0
        batch, size = self.batch(sequences), max(SPAN_CELLS // self.states, 1)
        size = max(size // self.states, 1) if batch.arcs_vary else size
        total = batch.start.logs[0, path[0]] + batch.end.logs[0, path[-1]]
        for first in range(0, len(path), size):
            before = max(first - 1, 0)
            states = path[before : first + size]
            arcs, scores, rows = batch.weigh(before, before + len(states))
            moves = np.arange(len(states) - 1) * arcs.vary, states[:-1] * self.states + states[1:]
            total += scores.logs[rows, states][first - before :].sum()
            total += arcs.weights.logs[moves].sum()
        return float(total)

    def probabilities(self, role: str) -> Floats:
        """The start vector or the transition matrix, if there is only one."""
        part: Part = getattr(self, role)
        if parts.reads(part):
            raise InputError(f"this needs fixed {role}, but {plugin_name(part)} reads covariates")
        if isinstance(part, Probabilities):
            return part.probabilities
        shape = (self.states,) * (1 + ROLES.index(role))
        return exp(parts.scores(part, NO_ROWS, *shape))

    def matrices(self, sequences: Sequences, steps: slice = slice(None)) -> Floats:
        """The matrix of the move into each of some divided steps, as (time, source, target)."""
        shape = len(range(len(sequences.observations))[steps]), self.states, self.states
        if sequences.covariates is None or not self.columns.of_transitions:
            return np.broadcast_to(self.probabilities("transitions"), shape)
        require_memory(16 * math.prod(shape), "The transition matrices")
        with sequences.placing_errors():
            return exp(parts.scores(self.transitions, sequences.covariates[1][steps], *shape[1:]))

    @cached_property
    def columns(self) -> Columns:
        return Columns.of(*self.parts, self.names)

    @property
    def _start_reads(self) -> bool:
        return bool(self.columns.of_start)

    @cached_property
    def _edges(self) -> tuple[Weights, Weights]:
        """The start and end weights. A start that reads its rows is among the scores."""
        start = end = flat_weights(self.states)
        if not self._start_reads:
            start = Weights(parts.scores(self.start, NO_ROWS, self.states)[np.newaxis])
        return start, end if self.end is None else Weights(log(self.end)[np.newaxis])

    @cached_property
    def _fixed_arcs(self) -> Arcs | None:
        """Made once for a model, so that they are lifted and laid out once."""
        if self.columns.of_transitions:
            return None
        return Arcs.of_matrices(parts.scores(self.transitions, NO_ROWS, self.states, self.states))

    @cached_property
    def _table(self) -> Weights | None:
        table = parts.log_table(self.emission, self.states)
        return None if table is None else Weights(table)
