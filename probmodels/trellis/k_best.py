"""The k best paths, by a search backward over Viterbi's table.

Every path is a better one with a single further detour, made earlier in time than those it
already has, and Viterbi's backpointers before that. So the next best path is always the cheapest
detour not yet taken from a path already found. Each costs two scans of one path's arcs.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple, cast

import numpy as np

from probmodels.arrays import Ints, require_memory
from probmodels.checks import require_whole
from probmodels.compiled.lanes import Cells, Value, load, store
from probmodels.trellis.arguments import ArcTable, Operations
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.graph import Graph
from probmodels.trellis.layouts import Layout, readers
from probmodels.trellis.plans import arc_table
from probmodels.trellis.spans import Batch, sweeps
from probmodels.trellis.sweep import pointer_table
from probmodels.trellis.viterbi import MAX_PRODUCT, follow, require_possible


class _Detour(NamedTuple):
    """Follow path number ``parent`` back to just after ``step``, and there take ``state``."""

    #: How far its log weight is below the best path's.
    loss: float | Fraction
    parent: int
    step: int
    state: int
    #: Its weight over its parent's.
    ratio: Value


class _OutOfReachError(Exception):
    """The search must start again in a wider arithmetic."""


def best_paths(graph: Graph, k: int) -> list[list[tuple[Ints, float]]]:
    """For each sequence, up to ``k`` possible paths with their log weights, best first."""
    require_whole(k, "k")
    require_memory(25 * graph.cells, "The table behind the best paths")
    longest = int((graph.bounds[1:] - graph.bounds[:-1]).max(initial=0))
    if math.log(k) < longest * math.log(graph.arcs.structure.states):
        require_memory(8 * int(k) * longest, f"The {k:,} best paths")
    arithmetic: Arithmetic = MAX_PRODUCT
    while True:
        try:
            search = _Search(graph, arithmetic)
            return [
                [(path, total - loss) for path, loss in islice(search.paths(first, stop), k)]
                for total, (first, stop) in zip(
                    search.totals.tolist(), pairwise(graph.bounds.tolist()), strict=True
                )
            ]
        except _OutOfReachError:
            arithmetic = cast(Arithmetic, arithmetic.fallback)


class _Search:
    """Viterbi's whole table, in one arithmetic. Only weights within a row are ever compared."""

    def __init__(self, graph: Graph, arithmetic: Arithmetic) -> None:
        self.graph, self.arithmetic, self.structure = graph, arithmetic, graph.arcs.structure
        self.pointers = pointer_table(self.structure, len(graph.rows))
        batch, arrivals = Batch.of(graph), arithmetic.empty(graph.cells)
        (piece,) = batch.pieces(arithmetic)
        for first, swept in sweeps(batch, piece, arithmetic, table=True, pointers=self.pointers):
            if swept.arithmetic is not arithmetic:
                raise _OutOfReachError
            cell = self.structure.cells(first)
            arrivals[..., cell : cell + swept.graph.cells] = swept.out.arrivals
        self.totals = swept.totals
        require_possible(batch, piece, self.totals)

        operations, layout = arithmetic.operations, Layout(self.structure.topology)
        scores = graph.by_cell(arithmetic.lifted(graph.scores).values)
        self.delta = np.asarray(operations.times(arrivals, scores))
        finder = arithmetic.kernel(_detour_finder, layout)
        self._find = partial(finder, arc_table(graph.arcs, arithmetic, layout), self.delta)
        self._path, self._ratio = np.empty(len(graph.rows), np.int64), arithmetic.empty(1)

    def paths(self, first: int, stop: int) -> Iterator[tuple[Ints, float]]:
        """One sequence's possible paths, best first, each with its loss."""
        if first == stop:
            yield np.empty(0, np.int64), 0.0
            return
        queue, path = self._endings(stop - 1), self._path
        found: list[tuple[Ints, _Detour]] = []
        bounds, finals = np.array([first, stop]), np.empty(1, np.int64)
        while queue:
            detour = heapq.heappop(queue)
            if detour.loss > self.arithmetic.reach:
                raise _OutOfReachError
            if detour.parent >= 0:
                parent_path, parent = found[detour.parent]
                path[first:stop] = parent_path
                self._queue_next(queue, detour.parent, parent, first, detour)
            bounds[1], finals[0] = detour.step + 1, detour.state
            follow(self.structure, self.pointers, bounds, finals, path)
            found.append((path[first:stop].copy(), detour))
            yield found[-1][0], float(detour.loss)
            self._queue_next(queue, len(found) - 1, detour, first, None)

    def _endings(self, step: int) -> list[_Detour]:
        """The best path to each last state, in order."""
        arithmetic, end = self.arithmetic, self.arithmetic.lifted(self.graph.end).values
        low, high = self.structure.cells(step), self.structure.cells(step + 1)
        row = np.asarray(
            arithmetic.operations.times(self.delta[..., low:high], end[..., : high - low])
        )
        possible = (arithmetic.logs(row) > -math.inf).nonzero()[0].tolist()
        logs = {state: arithmetic.exact_log(load(row, state)) for state in possible}
        best = max(logs.values())
        return sorted(_Detour(best - log, -1, step, state, None) for state, log in logs.items())

    def _queue_next(
        self, queue: list[_Detour], number: int, own: _Detour, first: int, after: _Detour | None
    ) -> None:
        """Queue the cheapest detour from the path at hand that comes ``after`` a sibling."""
        if after is not None:
            store(self._ratio, 0, after.ratio)
        place = (-1, -1) if after is None else (after.step, after.state)
        step, state = self._find(self._path, first, own.step, *place, self._ratio)
        if step >= 0:
            ratio = load(self._ratio, 0)
            loss = own.loss - self.arithmetic.exact_log(ratio)
            heapq.heappush(queue, _Detour(loss, number, step, state, ratio))


def _detour_finder(semiring: Operations, layout: Layout) -> Callable[..., tuple[int, int]]:
    zero, plus, times = semiring.zero, semiring.plus, semiring.times
    prefers, inverse = semiring.prefers, semiring.inverse
    nodes_at, arcs_into, arc_at = readers(layout)

    def find(
        arcs: ArcTable,
        delta: Cells,
        path: Ints,
        first: int,
        last: int,
        old_step: int,
        old_state: int,
        ratios: Cells,
    ) -> tuple[int, int]:
        """The best other way into ``path`` after the old one, whose ratio it replaces."""
        old, best, best_step, best_state = load(ratios, 0), zero, -1, -1
        for step in range(first, last):
            cell, _ = nodes_at(arcs, step)
            low, high = arcs_into(arcs, path, step + 1, load(path, step + 1))
            own = zero
            for arc in range(low, high):
                source, weight = arc_at(arcs, path, step + 1, 0, arc)
                own = plus(own, times(load(delta, cell + source), weight))
            for arc in range(low, high):
                source, weight = arc_at(arcs, path, step + 1, 0, arc)
                ratio = times(times(load(delta, cell + source), weight), inverse(own))
                if prefers(ratio, best) & (source != load(path, step)):
                    is_later = step > old_step or (step == old_step and source > old_state)
                    if (
                        old_step < 0
                        or prefers(old, ratio)
                        or (is_later and not prefers(ratio, old))
                    ):
                        best, best_step, best_state = ratio, step, int(source)
        store(ratios, 0, best)
        return best_step, best_state

    return find
