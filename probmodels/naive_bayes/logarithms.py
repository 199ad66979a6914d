"""Logarithms of smoothed counts, turned from (labels, words) into (words, labels) for scoring.

With many labels or n-grams most counts are zero. Under AddLambda those need no logarithm each.
"""

import math
from collections.abc import Iterator

import numpy as np

from probmodels.arrays import Floats, Ints, log
from probmodels.compiled import kernel
from probmodels.protocols import Smoother
from probmodels.smoothers import AddLambda, smooth


def pseudocount_of(smoother: Smoother) -> float:
    """What the smoother adds to each count, if that is all it does; otherwise 0."""
    return smoother.pseudocount if type(smoother) is AddLambda else 0.0


def log_thetas(smoother: Smoother, counts: Floats, complement: bool = False) -> Floats:
    """The smoothed distribution of each label's counts, or of those of all the other labels."""
    if not (pseudocount := pseudocount_of(smoother)) or not counts.size:
        return by_word(log(smooth(smoother, counts.sum(axis=0) - counts if complement else counts)))
    totals = counts.sum(axis=1)
    added = pseudocount * counts.shape[1]
    if not complement:
        return log_shares(counts, pseudocount, totals + added)
    pooled = counts.sum(axis=0)
    log_totals = log(totals.sum() - totals + added)
    logs: Floats = np.subtract.outer(log(pooled + pseudocount), log_totals)
    for label, words, seen in _nonzero(counts):
        logs[:, label][words] = np.log(pooled[words] - seen + pseudocount) - log_totals[label]
    return logs


def log_shares(
    counts: Floats, pseudocount: float, totals: Floats, out_of: Floats | None = None
) -> Floats:
    """log((count + pseudocount) / total). With ``out_of``, each count is taken from it first."""
    starts = np.zeros(len(counts)) if out_of is None else out_of
    log_totals = log(totals)
    logs = np.tile(log(starts + pseudocount) - log_totals, (counts.shape[1], 1))
    for label, words, seen in _nonzero(counts):
        logs[:, label][words] = np.log(abs(starts[label] - seen) + pseudocount) - log_totals[label]
    return logs


def _nonzero(counts: Floats) -> Iterator[tuple[int, Ints, Floats]]:
    for label, row in enumerate(counts):
        words = np.flatnonzero(row > 0)
        yield label, words, row[words]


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
