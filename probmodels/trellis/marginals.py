"""Forward-backward: the share of the total weight that passes through each cell and each arc.

A long sequence is first swept backward, keeping only the row at which each span ends. Its spans
are then worked through in order, so no table but the result grows with its length.

In Rabiner's terms ``fill_shares`` is gamma and ``_arc_marginals`` xi; ``onward`` is b × beta / P.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, cast

import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.forward import SUM_PRODUCT
from probmodels.trellis.layouts import Layout, Topology, along_rows
from probmodels.trellis.plans import arc_table
from probmodels.trellis.shares import arc_counter, combiner, summed_products
from probmodels.trellis.spans import Batch, Piece, sweeps
from probmodels.trellis.structure import Grid
from probmodels.trellis.sweep import SLACK, Sweep, attempt, sweep
from probmodels.trellis.viterbi import require_possible
from probmodels.workers import in_order

# Cutting a sequence costs a third pass. Up to this many cells, whole tables cost less.
_WHOLE_CELLS, _WHOLE_CELLS_FROM_64_STATES = 1 << 20, 1 << 23


class Marginals(NamedTuple):
    """Of a span's steps from ``first``. Over all the spans, each step comes once."""

    first: int
    #: The span's sequences begin at these of its steps.
    openings: Ints
    #: (time, states); flat for a lattice.
    states: Floats
    #: The matrices (time, source, target) of the moves into each step, or their sum.
    arcs: Floats
    #: That of the piece's sequences together, in its last span; 0 in the others.
    log_total: float


def marginal_pieces(batch: Batch, by_arc: bool = False) -> list[Piece]:
    cells = _WHOLE_CELLS if batch.structure.states < 64 else _WHOLE_CELLS_FROM_64_STATES
    return batch.pieces(SUM_PRODUCT, uncut_cells=0 if by_arc else cells, by_arc=by_arc)


def posteriors(batch: Batch, workers: int = 1) -> Floats:
    """The flat table of each cell's probability, given its whole sequence."""
    cells = batch.structure.cells(batch.bounds.item(-1))
    require_memory(8 * cells, "The table of posteriors")
    table = np.empty(cells)

    def fill(piece: Piece) -> None:
        for first, forward in _forward_sweeps(batch, piece):
            cell = batch.structure.cells(first)
            fill_shares(forward, table[cell : cell + forward.graph.cells], with_arcs=False)

    list(in_order(fill, marginal_pieces(batch), workers))
    return table


def marginals(
    batch: Batch, piece: Piece, arcs: Literal["summed", "by step", "listed"]
) -> Iterator[Marginals]:
    """A grid's marginals, span by span. "listed" arcs come by step, in the grid's order."""
    for first, forward in _forward_sweeps(batch, piece):
        graph = forward.graph
        table = np.empty((len(graph.rows), forward.states))
        forward, leaving, onward = fill_shares(forward, table.reshape(-1), with_arcs=True)
        moves = _arc_marginals(forward, leaving, onward, arcs)
        log_total = float(forward.totals.sum()) if first + len(table) == piece.stop else 0.0
        if first == piece.first:
            yield Marginals(first, graph.first_steps(), table, moves, log_total)
        else:  # Its first step is the last of the span before.
            moves = moves if arcs == "summed" else moves[1:]
            yield Marginals(first + 1, np.empty(0, np.int64), table[1:], moves, log_total)


def pair_posteriors(batch: Batch) -> Floats:
    """P(state i at t, state j at t + 1) as (time - 1, i, j), for one sequence."""
    steps, states = batch.bounds.item(-1), batch.structure.states
    require_memory(8 * steps * states**2, "The table of pair posteriors")
    table = np.empty((steps, states, states))
    for span in marginals(batch, marginal_pieces(batch, by_arc=True)[0], "by step"):
        table[span.first : span.first + len(span.states)] = span.arcs
    return table[1:]


def entropy(batch: Batch) -> float:
    """Of one sequence's path, by the chain rule: the last state's, and each given the next."""
    total, last = 0.0, np.empty(0)
    for span in marginals(batch, marginal_pieces(batch, by_arc=True)[0], "listed"):
        reached = span.states[len(span.openings) :]
        total += _entropy(span.arcs) - _entropy(reached)
        last = span.states[-1:]
    return max(total + _entropy(last), 0.0)


def _entropy(shares: Floats) -> float:
    with np.errstate(under="ignore"):
        return -float(np.vdot(shares, np.log(np.maximum(shares, 1e-300))))


def _forward_sweeps(batch: Batch, piece: Piece) -> Iterator[tuple[int, Sweep]]:
    """Each span's forward table, with all that lies beyond it as its end weights."""
    ends = []
    if len(piece.cuts) > 1:
        later = islice(sweeps(batch, piece, SUM_PRODUCT, backward=True), len(piece.cuts) - 1)
        ends = [swept.handover() for _, swept in later][::-1]
    for first, forward in sweeps(batch, piece, SUM_PRODUCT, table=True, ends=ends):
        require_possible(batch, piece, forward.totals)
        yield first, forward


def fill_shares(
    forward: Sweep, table: Floats, with_arcs: bool = False, looks_ahead: bool = True
) -> tuple[Sweep, Cells, Cells]:
    """Fill ``table`` from ``forward`` and a backward pass, in an arithmetic that suits them all.

    Returns the forward sweep that was used and, ``with_arcs``, two tables: the weight leaving each
    cell, and what turns the weight of an arc into that cell into a probability. Unless it
    ``looks_ahead``, every backward weight is one.
    """
    graph, turned = forward.graph, forward.graph.reversed()
    while True:
        arithmetic, planned = forward.arithmetic, forward.plan
        combine = arithmetic.kernel(
            combiner, along_rows(planned.layout, forward.states, arithmetic.lanes)
        )
        if looks_ahead:
            swept = attempt(turned, arithmetic, table=True, pointers=None, windowed=True)
            backward = swept and swept.out.arrivals
        else:
            backward = arithmetic.empty(len(table))
            backward.T[:] = arithmetic.operations.one
        onward = arithmetic.empty(len(table) + SLACK) if with_arcs else arithmetic.nothing
        leaving = arithmetic.empty(len(table)) if with_arcs else arithmetic.nothing
        scores = arithmetic.lifted(graph.scores).values
        if backward is not None and combine(
            *(planned.table, scores, graph.rows, forward.out.factors),
            *(forward.out.arrivals, backward, table, leaving, onward),
        ):
            return forward, leaving, onward
        forward = sweep(graph, cast(Arithmetic, arithmetic.fallback), table=True)


def _arc_marginals(forward: Sweep, leaving: Cells, onward: Cells, form: str) -> Floats:
    """``leaving[t - 1, i] × weight[i, j] × onward[t, j]``, for each step or summed over them."""
    graph, arithmetic, states = forward.graph, forward.arithmetic, forward.states
    grid, steps = cast(Grid, graph.arcs.structure), len(graph.rows)
    # No arc joins one sequence to the next.
    onward.T[graph.cells :] = zero = arithmetic.operations.zero
    rows = onward[..., : graph.cells].reshape(*arithmetic.axes, steps, states)
    rows.T[:, graph.first_steps()] = zero

    _, layout, arcs, lifted, _ = forward.plan
    if form == "summed" and layout.is_dense and not graph.arcs.vary:
        with np.errstate(under="ignore"):  # Only plain floats are laid out densely.
            return summed_products(leaving, onward, states) * lifted.values.reshape(states, states)

    if layout.is_banded:  # Its lanes would read past the ends of the table.
        layout = Layout(Topology.SPARSE, arithmetic.lanes)
        arcs = arc_table(graph.arcs, arithmetic, layout)
    layout = Layout(layout.topology, layout.width, fixed_states=layout.fixed_states)
    blocks = grid.blocks(layout)
    shares = np.zeros((1 if form == "summed" else steps, len(blocks.arcs) + 1))
    count = arithmetic.kernel(arc_counter, layout)
    count(arcs, leaving, onward, shares.reshape(-1), 0 if form == "summed" else shares.shape[1])
    if form == "listed":
        return shares.take(blocks.lanes, axis=1)
    lanes = np.full(states**2, -1)  # The last lane is a spare, of zeros.
    lanes[grid.matrix_cells[:-1]] = blocks.lanes
    matrices = shares.take(lanes, axis=1, mode="wrap").reshape(-1, states, states)
    return matrices[0] if form == "summed" else matrices
