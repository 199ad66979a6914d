"""The public trellis: a (time, states) table of scores, and transitions between its rows."""

import math
from typing import Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.compiled.lanes import Cells
from probmodels.errors import ImpossibleError, InputError
from probmodels.protocols import Selective, Semiring
from probmodels.semirings import Entropy, LogSum, MaxProduct, SumProduct, Tropical
from probmodels.trellis import marginals
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.arithmetic.compiled import Compiled
from probmodels.trellis.arithmetic.plugins import Mark, UsersArithmetic, interpreted, member
from probmodels.trellis.checks import as_indices, as_log_weights, require_shape
from probmodels.trellis.forward import SUM_PRODUCT, forward, log_table
from probmodels.trellis.graph import Arcs, Graph, Weights, flat_weights, own_rows
from probmodels.trellis.k_best import best_paths
from probmodels.trellis.sampling import sample_paths
from probmodels.trellis.spans import Batch, last_sweep, sweeps
from probmodels.trellis.structure import Grid
from probmodels.trellis.viterbi import MAX_PRODUCT, viterbi

W = TypeVar("W")

# By exact type: a subclass may have changed the arithmetic, so it runs as any user's semiring does.
_BUILT_IN: dict[type, Arithmetic] = {
    SumProduct: SUM_PRODUCT,
    LogSum: SUM_PRODUCT,
    MaxProduct: MAX_PRODUCT,
    Tropical: MAX_PRODUCT,
}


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
        matrices = as_log_weights(log_transitions, "log_transitions", 2, 3)
        shape = (max(steps - 1, 0), states, states)
        require_shape(matrices, "log_transitions", shape[-matrices.ndim :])
        self._graph = _graph(scores, Arcs.of_matrices(matrices), log_start, log_end)

    @classmethod
    def sparse(
        cls,
        log_scores: ArrayLike,
        sources: ArrayLike,
        targets: ArrayLike,
        log_weights: ArrayLike,
        log_start: ArrayLike | None = None,
        log_end: ArrayLike | None = None,
        *,
        columns: ArrayLike | None = None,
    ) -> Self:
        """With the transitions listed arc by arc, for more states than a matrix can hold.

        With ``columns``, state ``j`` takes column ``columns[j]`` of the scores, which others may
        share, as the states of a forced alignment share a network's outputs.
        """
        scores, weights = _as_scores(log_scores), as_log_weights(log_weights, "log_weights", 1)
        states, shared = scores.shape[1], np.empty(0, np.int64)
        if columns is not None:
            used, shared = np.unique(as_indices(columns, "columns", states), return_inverse=True)
            scores, states = scores.take(used, axis=1), len(shared)
            if not states:
                raise InputError("columns is empty, and a trellis needs at least one state")
        limits = np.full(len(weights), states)
        keys = as_indices(sources, "sources", limits) * states
        keys += as_indices(targets, "targets", limits)
        keys, places, repeats = np.unique(keys, return_index=True, return_counts=True)
        if len(keys) < len(weights):
            source, target = divmod(keys[repeats.argmax()], states)
            raise InputError(f"the arc from {source} to {target} is listed more than once")
        possible = weights[places] > -np.inf
        grid, order = Grid.listed(states, *np.divmod(keys[possible], states), shared)
        places = np.append(places[possible][order], len(weights))
        arcs = Arcs(grid, Weights(np.append(weights, -np.inf)[np.newaxis]), places)
        return cls._over(_graph(scores, arcs, log_start, log_end))

    @classmethod
    def _over(cls, graph: Graph) -> Self:
        trellis = object.__new__(cls)
        trellis._graph = graph
        return trellis

    @property
    def shape(self) -> tuple[int, int]:
        """(time, states)."""
        return len(self._graph.rows), self._graph.arcs.structure.states

    @property
    def _batch(self) -> Batch:
        return Batch.of(self._graph)

    def total(self, semiring: Semiring[W], *, mark: Mark[W] | None = None) -> W:
        """The ``plus`` of every path's weight."""
        if _kind(semiring) is Entropy and mark is None:
            log_total = forward(self._batch).item()
            return cast(W, (log_total, self.entropy() if log_total > -math.inf else 0.0))
        arithmetic, batch = self._prepared(semiring, mark)
        (total,) = last_sweep(batch, batch.pieces(arithmetic)[0], arithmetic).totals.tolist()
        return cast(W, total)

    def forward(self, semiring: Semiring[W], *, mark: Mark[W] | None = None) -> list[list[W]]:
        """For each step and state, the ``plus`` of the paths up to there, its score included."""
        return self._table(*self._prepared(semiring, mark), backward=False)

    def backward(self, semiring: Semiring[W], *, mark: Mark[W] | None = None) -> list[list[W]]:
        """For each step and state, the ``plus`` of the paths on from there, its score left out."""

        def turned(step: int, source: int | None, target: int) -> W:
            assert mark is not None
            assert source is not None
            return mark(self.shape[0] - step, target, source)

        arithmetic = _arithmetic(semiring, mark and turned, backward=True)
        return self._table(arithmetic, self._batch, backward=True)

    def best_path(self, semiring: Selective[W], *, mark: Mark[W] | None = None) -> Path[W]:
        """The path that ``plus`` picks, found by backpointers. Ties go to the lowest state."""
        member(semiring, "prefers")
        arithmetic, batch = self._prepared(semiring, mark, selective=True)
        path, totals = viterbi(batch, arithmetic=arithmetic)
        (weight,) = totals.tolist()
        if not arithmetic.is_built_in and not semiring.prefers(weight, semiring.zero):
            viterbi(self._batch)  # If no path is possible at all, this names the place.
            raise ImpossibleError("no path has a weight that the semiring prefers to its zero")
        return Path(path, weight)

    def best_paths(self, k: int) -> list[Path[float]]:
        """The ``k`` heaviest paths with their log weights, best first; fewer if fewer exist."""
        return [Path(*found) for found in best_paths(self._graph, k)[0]]

    def posteriors(self) -> Floats:
        """The share of the total weight that passes through each (step, state)."""
        return marginals.posteriors(self._batch).reshape(self.shape)

    def pair_posteriors(self) -> Floats:
        """The share that passes through each arc, as (time - 1, source, target)."""
        return marginals.pair_posteriors(self._batch)

    def entropy(self) -> float:
        """In nats, of a path drawn in proportion to its weight."""
        return marginals.entropy(self._batch)

    def sample_paths(self, count: int, *, seed: Seed = None) -> Ints:
        """Paths drawn in proportion to their weight, as (count, time)."""
        return sample_paths(self._batch, count, seed)

    def _prepared(
        self, semiring: Semiring[W], mark: Mark[W] | None, selective: bool = False
    ) -> tuple[Arithmetic, Batch]:
        """The semiring's arithmetic, and the trellis with any marks on its start weights."""
        arithmetic, batch = _arithmetic(semiring, mark, selective=selective), self._batch
        if mark is not None and isinstance(arithmetic, UsersArithmetic) and self.shape[0]:
            start = arithmetic.lifted(batch.start).values
            for state, weight in enumerate(start):
                start[state] = semiring.times(weight, mark(0, None, state))
            batch.start = arithmetic.handed_over(start)
        return arithmetic, batch

    def _table(self, arithmetic: Arithmetic, batch: Batch, backward: bool) -> list[list[W]]:
        table: Cells
        if arithmetic.is_built_in:
            table, _ = log_table(batch, arithmetic, backward=backward)
        else:
            require_memory(48 * self._graph.cells, "The table")
            table, (piece,) = np.empty(self.shape, np.object_), batch.pieces(arithmetic)
            for first, swept in sweeps(batch, piece, arithmetic, table=True, backward=backward):
                rows = swept.out.arrivals.reshape(-1, self.shape[1])
                table[first : first + len(rows)] = rows[::-1] if backward else rows
            if not backward:
                scores = self._graph.by_cell(arithmetic.lifted(self._graph.scores).values)
                leaving = map(arithmetic.operations.times, table.flat, scores.tolist())
                table = np.fromiter(leaving, np.object_, table.size).reshape(self.shape)
        return cast(list[list[W]], table.tolist())


def _kind(semiring: object) -> type:
    return type(semiring)


def _arithmetic(
    semiring: Semiring[W], mark: Mark[W] | None, *, backward: bool = False, selective: bool = False
) -> Arithmetic:
    if mark is None and isinstance(semiring, Compiled):
        return semiring._arithmetic(backward, selective)
    if mark is None and type(semiring) in _BUILT_IN:
        return _BUILT_IN[type(semiring)]
    if _kind(semiring) in (SumProduct, MaxProduct):
        raise InputError(
            "give marks as logarithms, to LogSum or Tropical: products would underflow"
        )
    return interpreted(semiring, mark, backward, selective)


def _as_scores(log_scores: ArrayLike) -> Floats:
    scores = as_log_weights(log_scores, "log_scores", 2)
    if not scores.shape[1]:
        raise InputError("log_scores has no columns, and a trellis needs at least one state")
    return scores


def _graph(scores: Floats, arcs: Arcs, start: ArrayLike | None, end: ArrayLike | None) -> Graph:
    steps, states = len(scores), arcs.structure.states

    def edge(values: ArrayLike | None, name: str) -> Weights:
        if values is None:
            return flat_weights(states)
        logs = as_log_weights(values, name, 1)
        require_shape(logs, name, (states,))
        return Weights(logs[np.newaxis])

    ends = edge(start, "log_start"), edge(end, "log_end")
    return Graph(arcs, *ends, Weights(scores), own_rows(steps), np.array([0, steps]))
