"""Arcs made ready for the recurrence: lifted, laid out in blocks, and given a kernel."""

from typing import NamedTuple, cast

import numpy as np

from probmodels.trellis.arguments import ArcTable
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.graph import Arcs, Lifted, own_rows
from probmodels.trellis.layouts import Layout, Topology, stretched
from probmodels.trellis.recurrence import Recurrence, specialize
from probmodels.trellis.structure import Grid


class Plan(NamedTuple):
    recurrence: Recurrence
    layout: Layout
    table: ArcTable
    lifted: Lifted
    #: The length of the working rows: the most nodes in a step, in whole blocks, for each slot.
    room: int


def plan(
    arcs: Arcs,
    arithmetic: Arithmetic,
    batched: bool,
    pointer_type: np.dtype[np.integer],
) -> Plan:
    """The pointers may be a whole piece's, so it is their type that tells a band, not the span."""
    if found := arcs.plans.get((arithmetic, batched, pointer_type)):
        return cast(Plan, found)
    structure, operations = arcs.structure, arithmetic.operations
    layout = structure.layout(arithmetic.lanes, operations.is_selective, batched)
    if pointer_type.kind == "i":
        layout = Layout(Topology.BANDED, arithmetic.lanes)
    if structure.shares_scores:
        layout = layout._replace(shares_scores=True)
    elif layout.width > 1:
        layout = stretched(layout, structure.states)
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
        weights = arithmetic.empty(moves * len(columns), 256).reshape(
            *values.shape[:-1], len(columns)
        )
        values.take(columns, axis=-1, out=weights, mode="clip")
    size = len(columns) if arcs.vary else 0
    origin, stride = (moves * size, -size) if arcs.backward else (-size, size)
    flat = weights.reshape(*arithmetic.axes, moves * len(columns))
    return ArcTable(
        structure.states, structure.layers, firsts, sources, flat, origin, stride, *shared
    )
