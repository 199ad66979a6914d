"""One pass of the recurrence over a graph: lays out its arguments, and keeps what it leaves."""

import math
from typing import cast

import attrs
import numpy as np

from probmodels.arrays import Floats, aligned, require_memory
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arguments import Outputs, Scales, Steps
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.graph import Graph, Weights, flat_weights
from probmodels.trellis.plans import Plan, plan
from probmodels.trellis.scaling import add_log_scales
from probmodels.trellis.structure import Structure
from probmodels.trellis.windows import Windows, suits_windows

#: A whole block of lanes may be read or written at the end of a table.
SLACK = 32
_NO_FLOATS, _NO_INTS, _NO_POINTERS = np.empty(0), np.empty(0, np.int64), np.empty(0, np.uint8)
_UNSCALED = Scales(_NO_FLOATS, 0.0, 0.0, 0.0, 0.0)

# glibc gives memory back to the system unless it has seen a larger block freed, and faulting a
# span's tables in again costs more than filling them. This block is never touched.
np.empty(31 << 17)


@attrs.define(eq=False)
class Sweep:
    graph: Graph
    #: The one that proved exact.
    arithmetic: Arithmetic
    plan: Plan
    scales: Scales
    out: Outputs

    @property
    def totals(self) -> Cells:
        """For each sequence. Under a built-in arithmetic, its log weight."""
        offset = self.graph.start.log_offset + self.graph.end.log_offset
        return self.out.totals + offset if offset else self.out.totals

    def handover(self) -> Weights:
        """Start weights for a graph that begins again at this one's last step."""
        if len(self.graph.rows) == 1:  # Scaling may have dropped a start weight that is tiny.
            return self.graph.start
        start = self.arithmetic.handed_over(self.out.arriving[..., : self.states])
        start.log_offset += self.out.log_scales.item() + self.graph.start.log_offset
        return start

    def last_distribution(self) -> Floats:
        """The share of a lone sequence's total that ends in each state."""
        arithmetic, row = self.arithmetic, self.out.leaving[..., : self.states]
        if self.graph.end is not flat_weights(self.states):
            with np.errstate(under="ignore"):
                row = np.array(
                    arithmetic.operations.times(row, arithmetic.lifted(self.graph.end).values)
                )
        return arithmetic.shares(row)

    def log_arrivals(self) -> Floats:
        """The log weight arriving at each cell of a grid, before its score, as (time, states)."""
        table = self.arithmetic.logs(self.out.arrivals).reshape(-1, self.states)
        graph, start = self.graph, self.graph.start
        if self.arithmetic.operations.is_scaled:
            add_log_scales(table, self.scales, graph.rows, graph.bounds, self.out.factors)
            table[graph.first_steps()] = start.logs
        return table + start.log_offset if start.log_offset else table

    @property
    def states(self) -> int:
        return self.graph.arcs.structure.states


def sweep(
    graph: Graph,
    arithmetic: Arithmetic,
    table: bool = False,
    pointers: Cells | None = None,
    continued: bool = False,
) -> Sweep:
    """Run the recurrence in ``arithmetic`` or, failing that, in the first fallback that is exact.

    ``table`` keeps what arrives at every cell. ``pointers`` is a table to fill. The last row of
    a graph that is ``continued`` must be exact too, for the next to start from.
    """
    while True:
        # Rounding settles ties between paths. So that it does so alike alone and in a batch, they
        # are sought in windows only where a sequence is cut, for then it always runs alone.
        windowed = not arithmetic.operations.is_selective or (continued and pointers is not None)
        swept = arithmetic.suits(graph) and attempt(graph, arithmetic, table, pointers, windowed)
        if swept and (
            not continued or arithmetic.is_within_reach(swept.out.arriving[..., : swept.states])
        ):
            return swept
        arithmetic = cast(Arithmetic, arithmetic.fallback)


def attempt(
    graph: Graph, arithmetic: Arithmetic, table: bool, pointers: Cells | None, windowed: bool
) -> Sweep | None:
    """None if the arithmetic was not exact."""
    rows, bounds, operations = graph.rows, graph.bounds, arithmetic.operations
    if pointers is None:
        is_kept = operations.is_selective
        pointers = pointer_table(graph.arcs.structure, len(rows)) if is_kept else _NO_POINTERS
    start, end = arithmetic.lifted(graph.start), arithmetic.lifted(graph.end)
    scores = arithmetic.lifted(graph.scores)
    steps = Steps(start.values, end.values, scores.values, rows, bounds, _NO_INTS)

    scales, factors = _UNSCALED, _NO_FLOATS
    if operations.is_scaled:
        arcs = arithmetic.lifted(graph.arcs.weights, graph.arcs)
        has_tiny = arcs.has_tiny or start.has_tiny or end.has_tiny or scores.has_tiny
        taken_out = start.log_scales.item(), arcs.log_scales.item(), end.log_scales.item()
        scales = Scales(scores.log_scales, *taken_out, -1.0 if has_tiny else 0.0)
        factors = np.empty(len(rows)) if table else factors
    tables = pointers, arithmetic.empty(graph.cells) if table else arithmetic.nothing, factors

    if windowed and suits_windows(graph, arithmetic):
        planned = plan(graph.arcs, arithmetic, True, pointers.dtype)
        if planned.layout.slots > 1:
            out = _outputs(planned, arithmetic, planned.layout.slots, *tables)
            if found := Windows(arithmetic, planned, steps, scales, out).run():
                return Sweep(graph, arithmetic, planned, scales, found)

    order = graph.slot_order() if len(bounds) > 2 else None
    planned = plan(graph.arcs, arithmetic, order is not None, pointers.dtype)
    if order is not None and planned.layout.slots > 1:
        steps = steps._replace(start=start.values.repeat(planned.layout.slots), order=order)
    out = _outputs(planned, arithmetic, len(bounds) - 1, *tables)
    is_exact = planned.recurrence(planned.table, steps, scales, out)
    return Sweep(graph, arithmetic, planned, scales, out) if is_exact else None


def _outputs(
    planned: Plan, arithmetic: Arithmetic, sequences: int, pointers: Cells, *tables: Cells
) -> Outputs:
    layout, room = planned.layout, planned.room
    if layout.slots > 1:
        arriving, leaving = aligned(2 * room, 0).reshape(2, room)
    else:
        arriving = arithmetic.empty(room)
        leaving = _with_margins(arithmetic, room) if layout.is_banded else arithmetic.zeros(room)
    return Outputs(
        np.empty(sequences, arithmetic.total_type),
        np.empty(sequences, np.int64) if len(pointers) else _NO_INTS,
        *(pointers, tables[0], tables[1], np.zeros(layout.slots), arriving, leaving),
        np.empty(room + 1, np.int64) if layout.skips_zeros else _NO_INTS,
    )


def pointer_table(structure: Structure, steps: int) -> Cells:
    cells = structure.cells(steps) + SLACK
    require_memory(8 * steps + cells * structure.pointer_type.itemsize, "Decoding")
    return np.empty(cells, structure.pointer_type)


def _with_margins(arithmetic: Arithmetic, room: int) -> Cells:
    """A working row for a band, whose lanes read a little way past both its ends."""
    if arithmetic.lanes == 1:
        return arithmetic.zeros(room)
    halves = math.prod(arithmetic.axes)
    return np.zeros(halves * room + 2 * SLACK)[SLACK:-SLACK].reshape(*arithmetic.axes, room)
