"""One pass of the recurrence over a graph: makes its buffers and collects what it leaves."""

import math
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import RESCALED, Arithmetic
from probmodels.trellis.graph import Graph
from probmodels.trellis.transitions import Transitions
from probmodels.trellis.weights import read_only

_NO_FLOATS = np.empty(0)
_NO_INTS = np.empty(0, np.int64)
_NO_POINTERS = np.empty(0, np.uint8)
_POINTER_TYPES = {1: np.uint8, 2: np.uint16, 4: np.uint32}
# Backpointers are written a whole block of lanes at a time.
_POINTER_SLACK = 32
_MANY = 4

# glibc gives memory back to the system unless it has seen a larger block freed, and faulting a
# piece's tables in again costs more than filling them. This block is never touched.
np.empty(2 << 20)


class Sweep(NamedTuple):
    arithmetic: Arithmetic
    #: For each sequence. Rescaled totals are logarithms.
    totals: Cells
    #: The weight arriving at each cell, before its score, if the table was asked for.
    arrivals: Cells
    #: The same for the last step of a lone sequence, always.
    last_row: Cells
    #: For a selective semiring: each sequence's best last state, and each cell's best source.
    finals: Ints
    pointers: Cells
    #: For rescaling: (log scale, latest factor) beside each row, and the last row's log scale.
    scales: Floats
    last_log_scale: float

    @property
    def exact(self) -> bool:
        """False if rescaling became unsafe, which leaves all the rest unfinished."""
        return not math.isnan(self.last_log_scale)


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
    plan, dtype = transitions.plan(arithmetic, _are_many(bounds)), arithmetic.dtype
    room = plan.room * plan.abreast
    totals, last_row = np.empty(len(bounds) - 1, dtype), np.empty(room, dtype)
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
        if not (first.slight or middle.slight or plan.slight or last.slight):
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
        _seating(bounds, plan.abreast) if plan.abreast > 1 else _NO_INTS,
        log_peaks,
        log_ends,
        plan.log_scale,
        exempt,
        last_row,
        np.zeros(room, dtype),
        np.empty(plan.room, np.int64),
        totals,
        finals,
        pointers,
        arrivals,
        scales,
    )
    return Sweep(arithmetic, totals, arrivals, last_row, finals, pointers, scales, last_log_scale)


def _are_many(bounds: Ints) -> bool:
    """Whether there are enough sequences, of like enough length, to gain by going abreast."""
    return len(bounds) > _MANY and bounds[-1] >= _MANY * (bounds[1:] - bounds[:-1]).max()


def _seating(bounds: Ints, abreast: int) -> Ints:
    """The sequences, longest first. The shortest repeats to fill the last group."""
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(
        ~np.minimum(bounds[1:] - bounds[:-1], 0xFFFF).astype(np.uint16), kind="stable"
    )
    return np.concatenate([order, order[-1:].repeat(-len(order) % abreast)])
