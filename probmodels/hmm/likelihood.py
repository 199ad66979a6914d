"""The forward and backward algorithms over a batch."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from probmodels.arrays import Floats, require_memory
from probmodels.hmm.batch import Batch, Piece
from probmodels.hmm.chain import Chain
from probmodels.trellis.forward import handover, log_totals, sum_paths
from probmodels.trellis.graph import Graph
from probmodels.trellis.weights import Weights
from probmodels.workers import in_order


def log_likelihoods(chain: Chain, batch: Batch, workers: int = 1) -> Floats:
    """One for each sequence, in memory that does not grow with its length."""

    def score(piece: Piece) -> Floats:
        start, offset = chain.start, 0.0
        for start, gain in span_starts(chain, batch, piece):  # noqa: B007
            offset += gain
        totals = log_totals(sum_paths(chain.graph(batch, piece.span(-1), start)))
        return totals + offset if offset else totals

    parts = list(in_order(score, batch.pieces(chain.states), workers))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def span_starts(chain: Chain, batch: Batch, piece: Piece) -> Iterator[tuple[Weights, float]]:
    """The start weights of each span after the first, and the log weight taken out of them."""
    start = chain.start
    for number in range(len(piece.cuts) - 1):
        graph = chain.graph(batch, piece.span(number), start, chain.open_end)
        log_row, gain = handover(graph, sum_paths(graph))
        start = Weights(log_row)
        yield start, gain


def log_table(
    algorithm: Callable[[Graph], tuple[Floats, Floats]],
    chain: Chain,
    batch: Batch,
    workers: int = 1,
) -> tuple[Floats, Floats]:
    """The (time, states) table of ``log_forward`` or ``log_backward``, and the log-likelihoods."""
    steps, longest = len(batch.observations), int(np.diff(batch.bounds).max(initial=0))
    require_memory(8 * (steps * chain.states + longest * (5 * chain.states + 5)), "The table")
    table, totals = np.empty((steps, chain.states)), np.full(len(batch.bounds) - 1, math.nan)

    def fill(piece: Piece) -> None:
        cells, totals[piece.sequences] = algorithm(chain.graph(batch, piece.whole))
        table[piece.whole.first : piece.whole.stop] = cells.reshape(-1, chain.states)

    list(in_order(fill, batch.pieces(chain.states, longest), workers))
    return table, totals
