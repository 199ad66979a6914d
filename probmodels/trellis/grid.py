"""The public trellis: a (time, states) table of scores, and transitions between its rows."""

from typing import Any, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.compiled.lanes import Cells
from probmodels.errors import ImpossibleError, InputError
from probmodels.protocols import Selective, Semiring
from probmodels.semirings import Entropy, LogSum, MaxProduct, SumProduct, Tropical
from probmodels.trellis.arcs import sorted_arcs
from probmodels.trellis.arithmetic import ENTROPY, LOG_SUM, TROPICAL, Arithmetic
from probmodels.trellis.best_paths import best_paths
from probmodels.trellis.checks import as_indices, as_log_weights, require_shape
from probmodels.trellis.compiled_semiring import Compiled
from probmodels.trellis.forward import log_backward, log_forward, log_totals, sum_paths
from probmodels.trellis.graph import Graph
from probmodels.trellis.plugins import Mark, interpreted, member
from probmodels.trellis.posteriors import forward_backward, pair_posteriors
from probmodels.trellis.sampling import sample_paths
from probmodels.trellis.sweep import Sweep, sweep
from probmodels.trellis.transitions import Transitions
from probmodels.trellis.viterbi import require_possible, traced_path
from probmodels.trellis.weights import Weights, flat_weights

W = TypeVar("W")

_BUILT_IN = {MaxProduct: TROPICAL, Tropical: TROPICAL, LogSum: LOG_SUM, Entropy: ENTROPY}


class Path(NamedTuple, Generic[W]):
    path: Ints
    weight: W


class Trellis:
    """A path's weight is start × score × transition × score × ... × end, in that order.

    All weights are given as logarithms, and need not be probabilities. ``log_transitions`` is
    (source, target), or (time - 1, source, target) where it differs at each step. ``SumProduct``
    and ``MaxProduct`` answer in logarithms; any other semiring in its own values.
    """

    __slots__ = ("_graph",)

    def __init__(
        self,
        log_scores: ArrayLike,
        log_transitions: ArrayLike,
        log_start: ArrayLike | None = None,
        log_end: ArrayLike | None = None,
    ) -> None:
        scores = _as_scores(log_scores)
        steps, states = scores.shape
        moves = as_log_weights(log_transitions, "log_transitions", 2, 3)
        shape = (max(steps - 1, 0), states, states)
        require_shape(moves, "log_transitions", shape[-moves.ndim :])
        if moves.ndim == 2:
            transitions = Transitions.from_matrix(moves)
        elif steps:
            transitions = Transitions.from_matrices(moves)
        else:
            transitions = Transitions.from_matrix(np.zeros((states, states)))
        self._graph = _graph(scores, transitions, log_start, log_end)

    @classmethod
    def sparse(
        cls,
        log_scores: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        log_weights: ArrayLike,
        log_start: ArrayLike | None = None,
        log_end: ArrayLike | None = None,
    ) -> Self:
        """With the transitions listed arc by arc, for more states than a matrix can hold."""
        scores, weights = _as_scores(log_scores), as_log_weights(log_weights, "log_weights", 1)
        states = scores.shape[1]
        limits = np.full(len(weights), states)
        keys = as_indices(sources, "sources", limits) * states
        keys += as_indices(targets, "targets", limits)
        keys, places, repeats = np.unique(keys, return_index=True, return_counts=True)
        if len(keys) < len(weights):
            source, target = divmod(keys[repeats.argmax()], states)
            raise InputError(f"the arc from {source} to {target} is listed more than once")
        possible = weights[places] > -np.inf
        arcs, order = sorted_arcs(states, np.array([0, states]), *np.divmod(keys[possible], states))
        transitions = Transitions(arcs, weights[places[possible][order]])
        return cls._over(_graph(scores, transitions, log_start, log_end))

    @classmethod
    def _over(cls, graph: Graph) -> Self:
        trellis = object.__new__(cls)
        trellis._graph = graph
        return trellis

    @property
    def shape(self) -> tuple[int, int]:
        """(time, states)."""
        return len(self._graph.rows), self._graph.transitions.arcs.widest

    def total(self, semiring: Semiring[W], *, mark: Mark[W] | None = None) -> W:
        """The ``plus`` of every path's weight."""
        if _is(semiring, SumProduct) and mark is None:
            return cast(W, log_totals(sum_paths(self._graph)).item())
        return cast(W, _values(self._sweep(semiring, mark).totals)[0])

    def forward(self, semiring: Semiring[W], *, mark: Mark[W] | None = None) -> list[list[W]]:
        """For each step and state, the ``plus`` of the paths up to there, its score included."""
        if _is(semiring, SumProduct) and mark is None:
            return self._rows(log_forward(self._graph)[0])
        swept = self._sweep(semiring, mark, table=True)
        times = Tropical.times if swept.arithmetic is TROPICAL else semiring.times
        scores = swept.arithmetic.lift(self._graph.log_scores())
        leaving = map(times, _values(swept.arrivals), _values(scores))
        return self._rows(np.fromiter(leaving, np.object_))

    def backward(self, semiring: Semiring[W], *, mark: Mark[W] | None = None) -> list[list[W]]:
        """For each step and state, the ``plus`` of the paths on from there, its score left out."""
        if _is(semiring, SumProduct) and mark is None:
            return self._rows(log_backward(self._graph)[0])
        steps = self.shape[0]

        def turned(step: int, source: int | None, target: int) -> W:
            assert mark is not None
            assert source is not None
            return mark(steps - step, target, source)

        arithmetic = _arithmetic(semiring, mark and turned, backward=True)
        table = sweep(self._graph.reversed(), arithmetic, table=True).arrivals
        return self._rows(self._graph.unreversed(table))

    def best_path(self, semiring: Selective[W], *, mark: Mark[W] | None = None) -> Path[W]:
        """The path that ``plus`` picks, found by backpointers. Ties go to the lowest state."""
        member(semiring, "prefers")
        graph, swept = self._graph, self._sweep(semiring, mark, traced=True)
        (weight,) = _values(swept.totals)
        if swept.arithmetic is TROPICAL:
            require_possible(graph, swept.totals)
        elif not semiring.prefers(weight, semiring.zero):
            require_possible(graph, sweep(graph, TROPICAL).totals)
            raise ImpossibleError("no path has a weight that the semiring prefers to its zero")
        return Path(traced_path(graph, swept), weight)

    def best_paths(self, k: int) -> list[Path[float]]:
        """The ``k`` heaviest paths with their log weights, best first; fewer if fewer exist."""
        return [Path(*found) for found in best_paths(self._graph, k)[0]]

    def posteriors(self) -> Floats:
        """The share of the total weight that passes through each (step, state)."""
        require_memory(64 * self._graph.cells, "The tables behind the posteriors")
        table = np.empty(self.shape)
        forward_backward(self._graph, table.reshape(-1))
        return table

    def pair_posteriors(self) -> Floats:
        """The share that passes through each arc, as (time - 1, source, target)."""
        return pair_posteriors(self._graph)

    def entropy(self) -> float:
        """In nats, of a path drawn in proportion to its weight."""
        log_total, entropy = self.total(Entropy())
        require_possible(self._graph, np.array([log_total]))
        return entropy

    def sample_paths(self, count: int, *, seed: Seed = None) -> Ints:
        """Paths drawn in proportion to their weight, as (count, time)."""
        return sample_paths(self._graph, count, seed)

    def _sweep(
        self, semiring: Semiring[W], mark: Mark[W] | None, table: bool = False, traced: bool = False
    ) -> Sweep:
        graph, arithmetic = self._graph, _arithmetic(semiring, mark, traced=traced)
        start = graph.start.lifted(arithmetic)
        if mark is not None and len(graph.rows):
            for state, weight in enumerate(start):
                start[state] = semiring.times(weight, mark(0, None, state))
        return sweep(graph, arithmetic, table=table, start=start)

    def _rows(self, table: Cells) -> list[list[Any]]:
        cells, states = _values(table), self.shape[1]
        return [cells[first : first + states] for first in range(0, len(cells), states)]


def _arithmetic(
    semiring: Semiring[W], mark: Mark[W] | None, *, backward: bool = False, traced: bool = False
) -> Arithmetic:
    if mark is None and isinstance(semiring, Compiled):
        return semiring._arithmetic(backward, traced)
    if mark is None and type(semiring) in _BUILT_IN:
        return _BUILT_IN[type(semiring)]
    if _is(semiring, SumProduct, MaxProduct):
        raise InputError(
            "give marks as logarithms, to LogSum or Tropical: products would underflow"
        )
    return interpreted(semiring, mark, backward, traced)


def _is(semiring: object, *kinds: type) -> bool:
    """A subclass may have changed the arithmetic, so it runs as any user's semiring does."""
    return type(semiring) in kinds


def _values(cells: Cells) -> list[Any]:
    """Cells as a semiring's values: two rows hold a pair in each column."""
    return list(zip(*cells.tolist(), strict=True) if cells.ndim == 2 else cells.tolist())


def _as_scores(log_scores: ArrayLike) -> Floats:
    scores = as_log_weights(log_scores, "log_scores", 2)
    if not scores.shape[1]:
        raise InputError("log_scores has no columns, and a trellis needs at least one state")
    return scores


def _graph(
    scores: Floats, transitions: Transitions, start: ArrayLike | None, end: ArrayLike | None
) -> Graph:
    steps, states = scores.shape

    def edge(values: ArrayLike | None, name: str) -> Weights:
        if values is None:
            return flat_weights(states)
        logs = as_log_weights(values, name, 1)
        require_shape(logs, name, (states,))
        return Weights(logs)

    rows = np.arange(steps) if transitions.states else transitions.arcs.layers[:-1]
    ends = edge(start, "log_start"), edge(end, "log_end")
    return Graph(transitions, *ends, Weights(scores), rows, np.array([0, steps]))
