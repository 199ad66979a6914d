"""Logarithms of smoothed counts, turned from (labels, words) into (words, labels) for scoring.

With many labels or n-grams most counts are zero. A pointwise smoother needs no logarithm for each.
"""

import math

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.compiled import kernel
from probmodels.protocols import Pointwise, Smoother
from probmodels.smoothers import as_pointwise, smooth

_NONE = np.zeros((1, 1))


def log_thetas(smoother: Smoother, counts: Floats, complement: bool = False) -> Floats:
    """The smoothed distribution of each label's counts, or of those of all the other labels."""
    if (pointwise := as_pointwise(smoother)) is None or not counts.size:
        return by_word(log(smooth(smoother, counts.sum(axis=0) - counts if complement else counts)))
    totals, words = counts.sum(axis=1), counts.shape[1]
    if complement:
        pooled = counts.sum(axis=0)[:, np.newaxis]
        return log_shares(pointwise, counts, totals.sum() - totals, words, out_of=pooled)
    return log_shares(pointwise, counts, totals, words)


def log_shares(
    smoother: Pointwise, counts: Floats, totals: Floats, outcomes: int, out_of: Floats = _NONE
) -> Floats:
    """The log probability of each count, or of what it leaves ``out_of`` a whole."""
    unseen, below = map(log, smoother.fraction(out_of, totals, outcomes))
    logs = unseen - below
    if len(logs) < counts.shape[1]:
        logs = np.tile(logs, (counts.shape[1], 1))
    wholes = np.broadcast_to(out_of, logs.shape)
    for label, row in enumerate(counts):
        words = np.flatnonzero(row > 0)
        seen = row[words] if out_of is _NONE else abs(wholes[:, label][words] - row[words])
        above, _ = smoother.fraction(seen, totals[label], outcomes)
        logs[:, label][words] = np.log(above) - below[label]
    return logs


def by_word(table: Floats) -> Floats:
    return np.ascontiguousarray(table.T)


def concentrations(logs: Floats) -> Floats:
    """(words, 1), from log thetas: near 0 if all labels use a word alike, 1 if only one does."""
    result = np.ones(len(logs))
    if logs.shape[1] > 1:
        _concentrations(logs, np.full((2, logs.shape[1]), np.nan), result)
    return result[:, np.newaxis]


@kernel
def _concentrations(logs: Floats, memory: Floats, result: Floats) -> None:
    """``memory`` holds each label's last value and its exponential: most values repeat."""
    most = math.log(logs.shape[1])
    for word in range(len(result)):
        total = moment = 0.0
        for label in range(logs.shape[1]):
            value = max(logs[word, label], -700.0)
            if value != memory[0, label]:
                memory[0, label], memory[1, label] = value, math.exp(value)
            total += memory[1, label]
            moment += memory[1, label] * value
        entropy = math.log(total) - moment / total
        # Never 0, which would turn an impossible word's -inf into NaN.
        result[word] = math.sqrt(max(1 - entropy / most, 1e-12))
