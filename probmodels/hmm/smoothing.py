"""Forward-backward over a batch.

A long sequence keeps only each span's start weights from a first pass, and then works through
its spans from last to first, so no table but the result grows with its length.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, require_memory
from probmodels.errors import ObservationError
from probmodels.hmm.batch import Batch, Piece, Span
from probmodels.hmm.chain import Chain, require_paths
from probmodels.hmm.likelihood import span_starts
from probmodels.trellis.forward import handover, log_totals, sum_paths
from probmodels.trellis.posteriors import forward_backward
from probmodels.trellis.weights import Weights
from probmodels.workers import in_order

# Cutting a sequence costs a second forward pass. Up to this many cells, whole tables cost less.
_WHOLE_CELLS, _WHOLE_CELLS_FROM_16_STATES = 1 << 20, 1 << 23


class SmoothedSpan(NamedTuple):
    span: Span
    posteriors: Floats
    #: The expected number of moves from state i to state j, if asked for.
    moves: Floats | None
    #: That of the whole piece, in its last span; 0 in the others.
    log_likelihood: float


def posteriors(chain: Chain, batch: Batch, workers: int = 1) -> Floats:
    """P(state | its whole sequence), as (time, states)."""
    shape = len(batch.observations), chain.states
    require_memory(8 * shape[0] * shape[1], "The table of posteriors")
    table = np.empty(shape)

    def fill(piece: Piece) -> None:
        for _ in smoothed_spans(chain, batch, piece, table):
            pass

    list(in_order(fill, smoothing_pieces(chain, batch), workers))
    return table


def smoothing_pieces(chain: Chain, batch: Batch) -> list[Piece]:
    cells = _WHOLE_CELLS if chain.states < 16 else _WHOLE_CELLS_FROM_16_STATES
    return batch.pieces(chain.states, cells // chain.states)


def smoothed_spans(
    chain: Chain, batch: Batch, piece: Piece, table: Floats | None = None
) -> Iterator[SmoothedSpan]:
    """A piece's spans, last first. Fills the batch's ``table`` or, with none, counts the moves."""
    starts, offset = [chain.start], 0.0
    for start, gain in span_starts(chain, batch, piece):
        if start.logs.max() == -np.inf:
            span = piece.span(len(starts) - 1)
            graph = chain.graph(batch, span, starts[-1], chain.open_end)
            require_paths(batch, span, graph, log_totals(sum_paths(graph)))
        starts.append(start)
        offset += gain

    end = chain.end
    for number in reversed(range(len(starts))):
        span = piece.span(number)
        graph = chain.graph(batch, span, starts[number], end)
        shape = span.stop - span.first, chain.states
        rows = np.empty(shape) if table is None else table[span.first : span.stop]
        try:
            totals, moves, backward = forward_backward(
                graph, rows.reshape(-1), count_moves=table is None
            )
        except ObservationError as error:
            raise batch.restated(error, span.first) from None
        if number:
            end = Weights(handover(*backward)[0])
        closes = span.stop == piece.whole.stop
        yield SmoothedSpan(span, rows, moves, float(totals.sum()) + offset if closes else 0.0)
