"""The k best paths, by a search backward over Viterbi's table.

Every path is a better one with a single further detour, made earlier in time than those it
already has, and Viterbi's backpointers before that. So the next best path is always the cheapest
detour from a path already found. Each costs O(N T) beyond Viterbi.
"""

import heapq
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.checks import require_whole
from probmodels.compiled import kernel
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import TROPICAL
from probmodels.trellis.graph import Graph
from probmodels.trellis.sweep import sweep
from probmodels.trellis.viterbi import follow_pointers, require_possible


class _Detour(NamedTuple):
    """Follow path number ``parent`` back to just after ``step``, and there take ``state``."""

    cost: float
    parent: int
    step: int
    state: int


def best_paths(graph: Graph, k: int) -> list[list[tuple[Ints, float]]]:
    """For each sequence, up to ``k`` possible paths with their log weights, best first."""
    require_whole(k, "k")
    require_memory(25 * graph.cells, "The table behind the best paths")
    swept = sweep(graph, TROPICAL, table=True)
    require_possible(graph, swept.totals)
    delta = swept.arrivals + graph.log_scores()
    cells = graph.first_cells(np.arange(len(graph.rows) + 1))
    path = np.empty(len(graph.rows), np.int64)
    return [
        _search(graph, delta, swept.arrivals, swept.pointers, cells, path, first, stop, int(k))
        for first, stop in pairwise(graph.bounds.tolist())
    ]


def _search(
    graph: Graph,
    delta: Floats,
    arrivals: Floats,
    pointers: Cells,
    cells: Ints,
    path: Ints,
    first: int,
    stop: int,
    k: int,
) -> list[tuple[Ints, float]]:
    if first == stop:
        return [(np.empty(0, np.int64), 0.0)]
    transitions = graph.transitions
    last_row = delta[cells[stop - 1] : cells[stop]]
    endings = (last_row + graph.end.logs[0, : len(last_row)]).tolist()
    queue = [_Detour(-w, -1, stop - 1, state) for state, w in enumerate(endings) if w > -math.inf]
    heapq.heapify(queue)
    room = cells[stop] - cells[first]
    losses, places = np.empty(room), np.empty((room, 2), np.int64)

    found: list[tuple[Ints, float]] = []
    while queue:
        cost, parent, step, state = heapq.heappop(queue)
        if parent >= 0:
            path[first:stop] = found[parent][0]
        follow_pointers(transitions, pointers, np.array([first, step + 1]), np.array([state]), path)
        found.append((path[first:stop].copy(), -cost))
        wanted = k - len(found)
        if not wanted:
            break
        if len(found) == 1 and math.log(k) < (stop - first) * math.log(transitions.arcs.widest):
            require_memory(8 * k * (stop - first), f"The {k:,} best paths")
        count = _list_detours(
            transitions.states,
            transitions.arcs.firsts,
            transitions.arcs.sources,
            transitions.log_weights,
            *(delta, arrivals, cells, path, first, step, losses, places),
        )
        best = np.argpartition(losses[:count], wanted)[:wanted] if wanted < count else slice(count)
        for loss, (at, source) in zip(losses[best].tolist(), places[best].tolist(), strict=True):
            heapq.heappush(queue, _Detour(cost + loss, len(found) - 1, at, source))
        if len(queue) > 4 * wanted:
            queue = heapq.nsmallest(wanted, queue)
    return found


@kernel
def _list_detours(
    states: int,
    arcs: Ints,
    sources: Cells,
    log_weights: Floats,
    delta: Floats,
    arrivals: Floats,
    cells: Ints,
    path: Ints,
    first: int,
    last: int,
    losses: Floats,
    places: Ints,
) -> int:
    """Each other way into ``path`` up to step ``last``: what it loses, and its (step, state)."""
    count = 0
    for step in range(first + 1, last + 1):
        cell = cells[step] + path[step]
        node = path[step] if states else cell
        for arc in range(arcs[node], arcs[node + 1]):
            source = sources[arc]
            weight = delta[cells[step - 1] + source] + log_weights[arc]
            if source != path[step - 1] and weight > -math.inf:
                losses[count] = arrivals[cell] - weight
                places[count, 0], places[count, 1] = step - 1, source
                count += 1
    return count
