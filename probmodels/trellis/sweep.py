"""One pass of the recurrence over a graph: lays out its arguments, and keeps what it leaves."""

import math
from typing import NamedTuple, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arguments import ArcTable, Outputs, Scales, Steps, unused
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.graph import Arcs, Graph, Lifted, Weights, own_rows
from probmodels.trellis.layouts import Layout, Topology
from probmodels.trellis.recurrence import Recurrence, specialize
from probmodels.trellis.structure import Grid, Structure

#: A whole block of lanes may be read or written at the end of a table.
SLACK = 32
_CACHE_LINE = 64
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
    out: Outputs
    #: That of the last step's row.
    log_scale: float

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
        start.log_offset += self.log_scale + self.graph.start.log_offset
        return start

    def last_distribution(self) -> Floats:
        """The share of a lone sequence's total that ends in each state."""
        return self.arithmetic.shares(self.out.leaving[..., : self.states])

    def log_arrivals(self) -> Floats:
        """The log weight arriving at each cell of a grid, before its score, as (time, states)."""
        table = self.arithmetic.logs(self.out.arrivals).reshape(-1, self.states)
        start = self.graph.start
        if self.arithmetic.operations.is_scaled:
            table += self.out.scales[::2, np.newaxis]
            table[self.graph.first_steps()] = start.logs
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
        if arithmetic.suits(graph):
            swept = attempt(graph, arithmetic, table, pointers)
            if not math.isnan(swept.log_scale) and (
                not continued or arithmetic.is_within_reach(swept.out.arriving[..., : swept.states])
            ):
                return swept
        arithmetic = cast(Arithmetic, arithmetic.fallback)


def attempt(graph: Graph, arithmetic: Arithmetic, table: bool, pointers: Cells | None) -> Sweep:
    """Its ``log_scale`` is NaN, and all else unfinished, if the arithmetic was not exact."""
    rows, bounds, operations = graph.rows, graph.bounds, arithmetic.operations
    selective = operations.prefers is not unused
    if pointers is None:
        pointers = pointer_table(graph.arcs.structure, len(rows)) if selective else _NO_POINTERS
    recurrence, layout, arcs, lifted_arcs, room = plan(graph, arithmetic, pointers.dtype)
    start, end = arithmetic.lifted(graph.start), arithmetic.lifted(graph.end)
    scores = arithmetic.lifted(graph.scores)
    order = _longest_first(bounds, layout.slots) if layout.slots > 1 else _NO_INTS
    steps = Steps(start.values, end.values, scores.values, rows, bounds, order)

    scales = _UNSCALED
    if operations.is_scaled:
        has_tiny = lifted_arcs.has_tiny or start.has_tiny or end.has_tiny or scores.has_tiny
        taken_out = start.log_scales.item(), lifted_arcs.log_scales.item(), end.log_scales.item()
        scales = Scales(scores.log_scales, *taken_out, -1.0 if has_tiny else 0.0)

    out = Outputs(
        np.empty(len(bounds) - 1, arithmetic.total_type),
        np.empty(len(bounds) - 1, np.int64) if selective else _NO_INTS,
        pointers,
        arithmetic.empty(graph.cells) if table else arithmetic.nothing,
        np.empty(2 * len(rows)) if table and operations.is_scaled else _NO_FLOATS,
        arithmetic.empty(room),
        _with_margins(arithmetic, room) if layout.is_banded else arithmetic.zeros(room),
        np.empty(room + 1, np.int64) if layout.skips_zeros else _NO_INTS,
    )
    return Sweep(graph, arithmetic, out, recurrence(arcs, steps, scales, out))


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


def _longest_first(bounds: Ints, slots: int) -> Ints:
    """The sequences by length. The shortest repeats to fill the last group of slots."""
    lengths = bounds[1:] - bounds[:-1]
    keys = ~lengths.astype(np.min_scalar_type(lengths.max()))  # Short keys sort in linear time.
    order = np.argsort(keys, kind="stable")
    return np.concatenate([order, order[-1:].repeat(-len(order) % slots)])


class Plan(NamedTuple):
    """Arcs made ready for one arithmetic."""

    recurrence: Recurrence
    layout: Layout
    table: ArcTable
    lifted: Lifted
    #: The length of the working rows: the most nodes in a step, in whole blocks, for each slot.
    room: int


def plan(
    graph: Graph, arithmetic: Arithmetic, pointer_type: np.dtype[np.integer] = _NO_POINTERS.dtype
) -> Plan:
    """The pointers may be a whole piece's, so it is their type that tells a band, not the span."""
    arcs, batched = graph.arcs, len(graph.bounds) > 2 and graph.is_batch
    if found := arcs.plans.get((arithmetic, batched, pointer_type)):
        return cast(Plan, found)
    structure, operations = arcs.structure, arithmetic.operations
    layout = structure.layout(arithmetic.lanes, operations.is_selective, batched)
    if pointer_type.kind == "i":
        layout = Layout(Topology.BANDED, arithmetic.lanes)
    layout = layout._replace(shares_scores=structure.shares_scores)
    made = Plan(
        arithmetic.kernel(specialize, layout, key=pointer_type),
        layout,
        arc_table(arcs, arithmetic, layout),
        arithmetic.lifted(arcs.weights, arcs),
        -(-structure.states // layout.width) * layout.lanes,
    )
    if arithmetic.is_built_in:
        arcs.plans[arithmetic, batched, pointer_type] = made
    return made


def arc_table(arcs: Arcs, arithmetic: Arithmetic, layout: Layout) -> ArcTable:
    structure, moves = arcs.structure, len(arcs.weights.logs)
    firsts, sources, columns = structure.firsts, structure.sources, arcs.columns
    shared = structure.score_columns, structure.score_width
    if not isinstance(structure, Grid) and not arcs.backward:  # A lattice lists them in order.
        listed = arithmetic.lifted(arcs.weights, arcs).values
        return ArcTable(structure.states, structure.layers, firsts, sources, listed, 0, 0, *shared)
    if isinstance(structure, Grid) and layout.width > 1:
        firsts, sources, lanes, _ = structure.blocks(layout)
        columns = columns[lanes]
    values = arithmetic.lifted(arcs.weights, arcs).values.reshape(*arithmetic.axes, moves, -1)

    weights = values
    if not (arcs.vary and np.array_equal(columns, own_rows(values.shape[-1]))):
        # The weights start on a cache line, so that no load of lanes straddles two.
        shape = *arithmetic.axes, moves, len(columns)
        space = np.empty(math.prod(shape) + _CACHE_LINE // 8, arithmetic.dtype)
        weights = space[-space.ctypes.data % _CACHE_LINE // 8 :][: math.prod(shape)].reshape(shape)
        values.take(columns, axis=-1, out=weights, mode="clip")
    size = len(columns) if arcs.vary else 0
    origin, stride = (moves * size, -size) if arcs.backward else (-size, size)
    flat = weights.reshape(*arithmetic.axes, moves * len(columns))
    return ArcTable(
        structure.states, structure.layers, firsts, sources, flat, origin, stride, *shared
    )
