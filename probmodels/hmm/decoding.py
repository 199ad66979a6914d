"""The Viterbi algorithm over a batch, and the score of a given path."""

import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.hmm.batch import Batch, Piece
from probmodels.hmm.chain import Chain, require_paths
from probmodels.trellis.arithmetic import TROPICAL
from probmodels.trellis.sweep import pointer_table, sweep
from probmodels.trellis.viterbi import follow_pointers
from probmodels.trellis.weights import Weights
from probmodels.workers import in_order


def decode(chain: Chain, batch: Batch, workers: int = 1) -> tuple[Ints, Floats]:
    """The best paths, end to end, and their log probabilities.

    Beyond the paths, it holds one backpointer for each state and step of the longest sequence.
    """
    steps, transitions = len(batch.observations), chain.transitions
    longest = steps if batch.alone else int(np.diff(batch.bounds).max(initial=0))
    require_memory(
        8 * steps + transitions.arcs.pointer_type.itemsize * chain.states * longest, "Decoding"
    )
    path, totals = np.empty(steps, np.int64), np.empty(len(batch.bounds) - 1)

    def decode_piece(piece: Piece) -> None:
        first, stop, bounds = piece.whole
        pointers = pointer_table(transitions, (stop - first) * chain.states)
        start = chain.start
        for number in range(len(piece.cuts)):
            span = piece.span(number)
            closes = span.stop == stop
            graph = chain.graph(batch, span, start, chain.end if closes else chain.open_end)
            swept = sweep(graph, TROPICAL, pointers=pointers[(span.first - first) * chain.states :])
            require_paths(batch, span, graph, swept.totals)
            if not closes:
                start = Weights(swept.last_row[: chain.states])
        totals[piece.sequences] = swept.totals
        follow_pointers(transitions, pointers, bounds, swept.finals, path[first:stop])

    list(in_order(decode_piece, batch.pieces(chain.states), workers))
    return path, totals


def score_path(chain: Chain, batch: Batch, path: Ints) -> float:
    """log P(path, observations) for a batch of one sequence."""
    if not len(path):
        return 0.0
    total = chain.start.logs[0, path[0]] + chain.end.logs[0, path[-1]]
    (piece,) = batch.pieces(chain.states)
    for number in range(len(piece.cuts)):
        span = piece.span(number)
        states = path[span.first : span.stop]
        scores = chain.log_scores(batch, span)[np.arange(len(states)), states]
        total += scores[number > 0 :].sum() + chain.log_transitions[states[:-1], states[1:]].sum()
    return float(total)
