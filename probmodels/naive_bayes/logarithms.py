"""Logarithms of smoothed counts, turned from (labels, words) into (words, labels) for scoring.

With many labels or n-grams most counts are zero. A pointwise smoother needs no logarithm for each.
"""

import math

import numpy as np

from probmodels.arrays import Floats, exp, log
from probmodels.errors import PluginError, plugin_name
from probmodels.naive_bayes.sparse_weights import SparseWeights
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.protocols import Pointwise, Smoother
from probmodels.smoothers import Shares, pooled, smooth

_LEAST_LOG, _MOST_LOG = -700.0, 600.0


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
    """Checked, for kernels read the weights unchecked."""
    fraction = smoother.fraction(counts, totals, outcomes)
    with np.errstate(divide="ignore", invalid="ignore"):
        above, below = (np.log(part, dtype=np.float64) for part in fraction)
        finite = math.isfinite(above.sum() + below.sum())
    if not finite or (above.shape, below.shape) != (counts.shape, totals.shape):
        raise PluginError(
            f"{plugin_name(smoother)}.fraction must give a finite number above 0 for each count, "
            "and for each total"
        )
    return above, below


def shared_log_thetas(shares: Shares, counts: WordCounts) -> SparseWeights:
    """``log_thetas``, from the ``shares`` of these counts."""
    background = pooled(counts.word_totals()[np.newaxis] if shares.pools else np.ones(counts.words))
    freed = counts.holding(shares.freed).label_totals() + shares.extra
    totals = counts.holding(shares.kept).label_totals() + freed
    freed[totals == 0], totals[totals == 0] = 1.0, 1.0  # A row without counts is the background.
    with np.errstate(under="ignore"):
        seen = (shares.kept + counts.each(freed) * background[counts.indices]) / counts.each(totals)
        parts = seen, freed / totals, background
    # What has underflowed is all but impossible, and the rule needs finite numbers.
    seen, by_label, shifts = (np.log(np.maximum(part, math.ulp(0))) for part in parts)
    return SparseWeights(counts.holding(seen), by_label, np.ones(counts.words), shifts)


def concentrations(logs: Floats) -> Floats:
    """From log thetas, for each word: near 0 if all labels use it alike, 1 if only one does."""
    thetas, moments = _terms(logs)
    return _concentrations(np.einsum("wl->w", thetas), np.einsum("wl->w", moments), logs.shape[1])


def sparse_concentrations(logs: SparseWeights) -> Floats:
    """``concentrations`` of sparse log thetas: as if no label had the word, then put right."""
    # A word's shift multiplies all its thetas alike, which changes no entropy.
    cells = logs.cells.holding(logs.cells.data - logs.shifts[logs.cells.indices])
    total, moment = (
        unseen.sum() + cells.holding(seen - cells.each(unseen)).word_totals()
        for seen, unseen in zip(_terms(cells.data), _terms(logs.by_label), strict=True)
    )
    return _concentrations(total, moment, cells.shape[0])


def _terms(logs: Floats) -> tuple[Floats, Floats]:
    """θ and θ log θ."""
    moments = logs.clip(_LEAST_LOG, _MOST_LOG)
    thetas = exp(moments)
    moments *= thetas
    return thetas, moments


def _concentrations(total: Floats, moment: Floats, labels: int) -> Floats:
    if labels == 1:
        return np.ones(len(total))
    entropy = np.log(total) - moment / total
    # Never 0, which would turn an impossible word's -inf into NaN.
    return np.sqrt(np.maximum(1 - entropy / math.log(labels), 1e-12))
