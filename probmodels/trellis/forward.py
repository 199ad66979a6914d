"""The forward algorithm: the recurrence under sum-product. Backward reverses the graph."""

import numpy as np

from probmodels.arrays import Floats, require_memory
from probmodels.semirings import LogSum, SumProduct
from probmodels.trellis.arithmetic import Arithmetic, Extended, Rescaled, SplitLogarithms
from probmodels.trellis.spans import Batch, Piece, last_sweep, piecewise, sweeps
from probmodels.workers import in_order

#: Plain floats first. A state that fades too far needs the second, and a huge score the third.
SUM_PRODUCT = Rescaled(SumProduct(), fallback=Extended(fallback=SplitLogarithms(LogSum())))


def forward(batch: Batch, workers: int = 1) -> Floats:
    """The log weight of all paths, for each sequence."""

    def total(piece: Piece) -> Floats:
        return last_sweep(batch, piece, SUM_PRODUCT).totals

    return piecewise(total, batch.pieces(SUM_PRODUCT), workers)


def log_table(
    batch: Batch, arithmetic: Arithmetic = SUM_PRODUCT, *, backward: bool = False, workers: int = 1
) -> tuple[Floats, Floats]:
    """The (time, states) table of log alpha, and the log totals. Max-product gives log delta.

    Alpha weighs the paths up to a cell, with its score. Beta, the ``backward`` table, weighs those
    on from it, without.
    """
    shape = batch.bounds.item(-1), batch.structure.states
    require_memory(8 * shape[0] * shape[1], "The table")
    table, totals = np.empty(shape), np.empty(len(batch.bounds) - 1)

    def fill(piece: Piece) -> None:
        for first, swept in sweeps(batch, piece, arithmetic, table=True, backward=backward):
            rows, graph = table[first : first + len(swept.graph.rows)], swept.graph
            if backward:
                rows[::-1] = swept.log_arrivals()
            else:
                scores = graph.by_cell(graph.scores.logs.ravel()).reshape(rows.shape)
                np.add(swept.log_arrivals(), scores, out=rows)
        totals[piece.sequences] = swept.totals[::-1] if backward else swept.totals

    list(in_order(fill, batch.pieces(arithmetic), workers))
    return table, totals
