"""Logarithms of smoothed counts, turned from (labels, words) into (words, labels) for scoring.

With many labels or n-grams most counts are zero. A pointwise smoother needs no logarithm for each.
"""

import math

import numpy as np

from probmodels.arrays import Floats, exp, log
from probmodels.naive_bayes.sparse_weights import SparseWeights
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.protocols import Pointwise, Smoother
from probmodels.smoothers import smooth

_LEAST_LOG = -700.0


def log_thetas(smoother: Smoother, counts: Floats) -> Floats:
    """The smoothed distribution of each label's counts."""
    return by_word(log(smooth(smoother, counts)))


def by_word(table: Floats) -> Floats:
    return np.ascontiguousarray(table.T)


def sparse_log_thetas(
    smoother: Pointwise, counts: WordCounts, totals: Floats, outcomes: int
) -> SparseWeights:
    """``log_thetas``, where each label has ``totals`` over so many ``outcomes``."""
    unseen, below = log_fraction(smoother, np.zeros(1), totals, outcomes)
    above, _ = log_fraction(smoother, counts.data, totals, outcomes)
    above -= counts.each(below)
    rule = unseen - below, np.ones(counts.words), np.zeros(counts.words)
    return SparseWeights(counts.holding(above), *rule)


def log_fraction(
    smoother: Pointwise, counts: Floats, totals: Floats, outcomes: int
) -> tuple[Floats, Floats]:
    above, below = smoother.fraction(counts, totals, outcomes)
    return log(above), log(below)


def concentrations(logs: Floats) -> Floats:
    """From log thetas, for each word: near 0 if all labels use it alike, 1 if only one does."""
    thetas, moments = _terms(logs)
    return _concentrations(np.einsum("wl->w", thetas), np.einsum("wl->w", moments), logs.shape[1])


def sparse_concentrations(logs: SparseWeights) -> Floats:
    """``concentrations`` of ``sparse_log_thetas``: as if no label had the word, then put right."""
    cells = logs.cells
    total, moment = (
        unseen.sum() + cells.holding(seen - cells.each(unseen)).word_totals()
        for seen, unseen in zip(_terms(cells.data), _terms(logs.by_label), strict=True)
    )
    return _concentrations(total, moment, cells.shape[0])


def _terms(logs: Floats) -> tuple[Floats, Floats]:
    """θ and θ log θ."""
    moments = np.maximum(logs, _LEAST_LOG)
    thetas = exp(moments)
    moments *= thetas
    return thetas, moments


def _concentrations(total: Floats, moment: Floats, labels: int) -> Floats:
    if labels == 1:
        return np.ones(len(total))
    entropy = np.log(total) - moment / total
    # Never 0, which would turn an impossible word's -inf into NaN.
    return np.sqrt(np.maximum(1 - entropy / math.log(labels), 1e-12))
