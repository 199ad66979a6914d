"""One pass of the recurrence over a graph: makes its buffers and collects what it leaves."""

from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import RESCALED, Arithmetic
from probmodels.trellis.graph import Graph
from probmodels.trellis.rescaling import zeros_are_exact
from probmodels.trellis.transitions import Transitions
from probmodels.trellis.weights import read_only

_NO_FLOATS = np.empty(0)
_NO_INTS = np.empty(0, np.int64)
_NO_POINTERS = np.empty(0, np.uint8)
_POINTER_TYPES = {1: np.uint8, 2: np.uint16, 4: np.uint32}
# Backpointers are written a whole block of lanes at a time.
_POINTER_SLACK = 32


class Sweep(NamedTuple):
    arithmetic: Arithmetic
    #: For each sequence. Rescaled totals are logarithms, and NaN where rescaling was unsafe.
    totals: Cells
    #: The weight arriving at each cell, before its score, if the table was asked for.
    arrivals: Cells
    #: The same for the very last step, always.
    last_row: Cells
    #: For a selective semiring: each sequence's best last state, and each cell's best source.
    finals: Ints
    pointers: Cells
    #: For rescaling: (log scale, latest factor) beside each row, and the last row's log scale.
    scales: Floats
    last_log_scale: float


def pointer_size(transitions: Transitions) -> int:
    """In bytes."""
    return 1 if transitions.widest <= 1 << 8 else 2 if transitions.widest <= 1 << 16 else 4


def pointer_table(transitions: Transitions, cells: int) -> Cells:
    return np.empty(cells + _POINTER_SLACK, _POINTER_TYPES[pointer_size(transitions)])


def sweep(
    graph: Graph,
    arithmetic: Arithmetic,
    *,
    table: bool = False,
    pointers: Cells | None = None,
    start: Cells | None = None,
) -> Sweep:
    """Run the recurrence. ``pointers`` may be the tail of a longer sequence's table.

    ``start`` replaces the graph's start weights with values that are already lifted.
    """
    transitions, _, end, scores, rows, bounds = graph
    plan, dtype = transitions.plan(arithmetic), arithmetic.dtype
    totals, last_row = np.empty(len(bounds) - 1, dtype), np.empty(plan.room, dtype)
    arrivals = np.empty(graph.cells if table else 0, dtype)

    finals = _NO_INTS
    if arithmetic.operations.prefers is None:
        pointers = _NO_POINTERS
    else:
        finals = np.empty(len(totals), np.int64)
        if pointers is None:
            pointers = pointer_table(transitions, graph.cells)

    log_peaks, scales, log_ends, exempt = _NO_FLOATS, _NO_FLOATS, 0.0, -1.0
    if arithmetic is RESCALED:
        first, last, middle = graph.start.scaled, end.scaled, scores.scaled
        log_peaks, log_ends = middle.log_peaks, first.log_peaks.item() + last.log_peaks.item()
        if zeros_are_exact(first.log_least, middle.log_least, plan.log_least, last.log_least):
            exempt = 0.0
        if table:
            scales = np.empty(2 * len(rows))

    last_log_scale = plan.recurrence(
        transitions.states,
        transitions.layers,
        transitions.arcs,
        transitions.sources,
        plan.weights,
        graph.start.lifted(arithmetic) if start is None else start,
        end.lifted(arithmetic),
        scores.lifted(arithmetic),
        read_only(rows),
        read_only(bounds),
        log_peaks,
        log_ends,
        plan.log_scale,
        exempt,
        last_row,
        np.empty(plan.room, dtype),
        np.empty(plan.room, np.int64),
        totals,
        finals,
        pointers,
        arrivals,
        scales,
    )
    return Sweep(arithmetic, totals, arrivals, last_row, finals, pointers, scales, last_log_scale)
