"""The best path: max-product with backpointers, on logarithms so that nothing can underflow."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import Cells, load, store
from probmodels.errors import ImpossibleSequenceError
from probmodels.trellis.arithmetic import TROPICAL
from probmodels.trellis.graph import Graph
from probmodels.trellis.sweep import Sweep, sweep
from probmodels.trellis.transitions import Transitions


def follow_pointers(
    transitions: Transitions, pointers: Cells, bounds: Ints, finals: Ints, path: Ints
) -> None:
    """Fill ``path`` backward from each sequence's final state."""
    follow = _follower(pointers.itemsize)
    follow(transitions.states, transitions.arcs.layers, pointers, bounds, finals, path)


def traced_path(graph: Graph, swept: Sweep) -> Ints:
    """The best paths of a sweep over the whole graph, end to end."""
    path = np.empty(len(graph.rows), np.int64)
    follow_pointers(graph.transitions, swept.pointers, graph.bounds, swept.finals, path)
    return path


def log_delta(graph: Graph) -> Floats:
    """The log weight of the best path to each cell, its score included."""
    table: Floats = sweep(graph, TROPICAL, table=True).arrivals
    table += graph.log_scores()
    return table


def require_possible(graph: Graph, log_totals: Floats) -> None:
    """Raise if a sequence has no path, naming the step of the graph where the last one dies."""
    if (log_totals.item() if len(log_totals) == 1 else log_totals.min(initial=0.0)) > -math.inf:
        return
    sequence = np.argmin(log_totals)
    first, stop = graph.bounds[sequence : sequence + 2].tolist()
    best = np.maximum.reduceat(log_delta(graph), graph.first_cells(np.arange(len(graph.rows))))
    dead = np.flatnonzero(best[first:stop] == -math.inf)
    if len(dead):
        problem = "the sequence is impossible: every path has probability zero from here on"
        raise ImpossibleSequenceError(problem, first + int(dead[0]))
    problem = "the sequence is impossible: no state that it can reach here may end it"
    raise ImpossibleSequenceError(problem, stop - 1)


@cache
def _follower(pointer_size: int) -> Callable[..., None]:
    return one_signature(_follow)


@kernel
def _follow(
    states: int, layers: Ints, pointers: Cells, bounds: Ints, finals: Ints, path: Ints
) -> None:
    for sequence in range(len(finals)):
        first, step = bounds[sequence], bounds[sequence + 1] - 1
        state = finals[sequence]
        while step >= first:
            store(path, step, state)
            state = int(load(pointers, (step * states if states else layers[step]) + state))
            step -= 1
