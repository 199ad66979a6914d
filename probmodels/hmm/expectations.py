"""The E-step's view of a batch: posteriors and expected counts, a cache-sized part at a time."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from probmodels.arrays import Floats
from probmodels.emissions.observations import Run
from probmodels.hmm.batch import Batch, Piece
from probmodels.hmm.likelihood import log_likelihoods
from probmodels.hmm.model import HMM
from probmodels.hmm.smoothing import SmoothedSpan, smoothed_spans, smoothing_pieces
from probmodels.workers import in_order


class Expectation(NamedTuple):
    """Over all the parts, each step comes once, and the counts and log-likelihoods add up."""

    observations: Run
    posteriors: Floats
    log_likelihood: float
    starts: Floats
    transitions: Floats


def expectations(hmm: HMM[Any, Any], batch: Batch, workers: int = 1) -> Iterator[Expectation]:
    chain = hmm._chain

    def parts_of(piece: Piece) -> Iterable[Expectation]:
        parts = (_expectation(batch, piece, each) for each in smoothed_spans(chain, batch, piece))
        # A long sequence is worked through as it is read, so that its tables never pile up.
        return list(parts) if len(piece.cuts) == 1 else parts

    for parts in in_order(parts_of, smoothing_pieces(chain, batch), workers):
        yield from parts


def total_log_likelihood(hmm: HMM[Any, Any], batch: Batch, workers: int = 1) -> float:
    """What the expectations' log-likelihoods would add up to, by the forward pass alone."""
    return float(log_likelihoods(hmm._chain, batch, workers).sum())


def _expectation(batch: Batch, piece: Piece, smoothed: SmoothedSpan) -> Expectation:
    (first, stop, bounds), posteriors, moves, log_likelihood = smoothed
    assert moves is not None
    opens = first == piece.whole.first
    firsts = bounds[:-1][bounds[1:] > bounds[:-1]]
    shared = int(not opens)  # The step that belongs to the span before.
    return Expectation(
        batch.observations[first + shared : stop],
        posteriors[shared:],
        log_likelihood,
        opens * (np.ones(len(firsts)) @ posteriors.take(firsts, axis=0)),
        moves,
    )
