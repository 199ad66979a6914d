"""One pass of the recurrence over a graph: makes its buffers and collects what it leaves."""

import math
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import RESCALED, Arithmetic
from probmodels.trellis.graph import Graph
from probmodels.trellis.transitions import Transitions

_NO_FLOATS = np.empty(0)
_NO_INTS = np.empty(0, np.int64)
_NO_POINTERS = np.empty(0, np.uint8)
# Backpointers are written a whole block of lanes at a time.
_POINTER_SLACK = 32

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


def pointer_table(transitions: Transitions, cells: int) -> Cells:
    return np.empty(cells + _POINTER_SLACK, transitions.arcs.pointer_type)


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
    recurrence, layout, arrays, room, log_step, slight = transitions.plan(
        arithmetic, graph.has_many
    )
    totals, last_row = arithmetic.empty(len(bounds) - 1), arithmetic.empty(room)
    arrivals = arithmetic.empty(graph.cells if table else 0)

    if arithmetic.operations.prefers is None:
        finals, pointers = _NO_INTS, _NO_POINTERS
    else:
        finals = np.empty(len(bounds) - 1, np.int64)
        if pointers is None:
            pointers = pointer_table(transitions, graph.cells)

    if arithmetic is RESCALED:
        first, last, middle = graph.start.scaled, end.scaled, scores.scaled
        lifted = first.values, last.values, middle.values
        slight = slight or first.slight or middle.slight or last.slight
        log_ends = first.log_peaks.item() + last.log_peaks.item()
        rescaling = middle.log_peaks, log_ends, log_step, -1.0 if slight else 0.0
        scales = np.empty(2 * len(rows)) if table else _NO_FLOATS
    else:
        start = graph.start.lifted(arithmetic) if start is None else start
        lifted = start, end.lifted(arithmetic), scores.lifted(arithmetic)
        rescaling, scales = (_NO_FLOATS, 0.0, 0.0, 0.0), _NO_FLOATS

    last_log_scale = recurrence(
        *(transitions.states, transitions.arcs.layers, *arrays),
        *lifted,
        *(rows, bounds, _seating(bounds, layout.abreast) if layout.abreast > 1 else _NO_INTS),
        *rescaling,
        *(
            last_row,
            np.zeros(last_row.shape, last_row.dtype),
            np.empty(room, np.int64) if layout.skips else _NO_INTS,
        ),
        *(totals, finals, pointers, arrivals, scales),
    )
    return Sweep(arithmetic, totals, arrivals, last_row, finals, pointers, scales, last_log_scale)


def _seating(bounds: Ints, abreast: int) -> Ints:
    """The sequences, longest first. The shortest repeats to fill the last group."""
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(
        ~np.minimum(bounds[1:] - bounds[:-1], 0xFFFF).astype(np.uint16), kind="stable"
    )
    return np.concatenate([order, order[-1:].repeat(-len(order) % abreast)])
