"""The product of documents with a (words, labels) table, plus a bias: every score comes from it.

Each kernel also writes each document's best column, the first on a tie, or -1 if all are -inf.
Given a single row of ``scores``, it reuses that row for every document. SciPy's sparse product
would add 7 to 14 ms to a prediction of 67 to 88, and 0.13 s to a short program's imports.
"""

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import Kernel, kernel
from probmodels.compiled.raw import prefetch
from probmodels.naive_bayes.document_counts import DocumentCounts, value_at
from probmodels.tokenizers.table import Ids

_FEW_LABELS = 4
_SHORT_ROWS_AHEAD = 48
_ENTRIES_AHEAD = 8
_FLOATS_IN_A_CACHE_LINE = 8


def product(
    counts: DocumentCounts, table: Floats, bias: Floats, keep_scores: bool = True
) -> tuple[Floats, Ints]:
    """The (documents, labels) scores, and the best columns."""
    scores = np.empty((len(counts) if keep_scores else 1, len(bias)))
    best = np.empty(len(counts), np.int64)
    multiply = kernel_for(len(bias))
    multiply(counts.indices, counts.indptr, counts.data, table.ravel(), bias, scores, best)
    return scores, best


def kernel_for(labels: int) -> Kernel[[Ids, Ints, Floats, Floats, Floats, Floats, Ints], None]:
    return _in_registers if labels <= _FEW_LABELS else _in_vectors


@kernel
def _in_registers(
    ids: Ids, bounds: Ints, values: Floats, table: Floats, bias: Floats, scores: Floats, best: Ints
) -> None:
    labels = np.uint64(len(bias))
    # With fewer than four labels, the spare sums repeat the last.
    last = len(bias) - 1
    i, j, k = np.uint64(min(1, last)), np.uint64(min(2, last)), np.uint64(last)
    final = bounds[len(best)] - 1
    for document in range(len(best)):
        a, b, c, d = bias[0], bias[i], bias[j], bias[k]
        for entry in range(bounds[document], bounds[document + 1]):
            prefetch(table, ids[np.uint64(min(entry + _SHORT_ROWS_AHEAD, final))] * len(bias))
            at, value = np.uint64(ids[np.uint64(entry)]) * labels, value_at(values, entry)
            a += value * table[at]
            b += value * table[at + i]
            c += value * table[at + j]
            d += value * table[at + k]
        row = scores[min(document, len(scores) - 1)]
        row[0], row[i], row[j], row[k] = a, b, c, d
        best[document] = _best(row)


@kernel
def _in_vectors(
    ids: Ids, bounds: Ints, values: Floats, table: Floats, bias: Floats, scores: Floats, best: Ints
) -> None:
    labels, fetched = len(bias), 0
    for document in range(len(best)):
        row = scores[min(document, len(scores) - 1)]
        for label in range(labels):
            row[label] = bias[label]
        entry, stop = bounds[document], bounds[document + 1]
        # Four words at a time, so that the sums are stored a quarter as often.
        while entry + 4 <= stop:
            while fetched < min(entry + 4 + _ENTRIES_AHEAD, bounds[len(best)]):
                for label in range(0, labels, _FLOATS_IN_A_CACHE_LINE):
                    prefetch(table, ids[fetched] * labels + label)
                fetched += 1
            a, b = table[ids[entry] * labels :], table[ids[entry + 1] * labels :]
            c, d = table[ids[entry + 2] * labels :], table[ids[entry + 3] * labels :]
            w, x = value_at(values, entry), value_at(values, entry + 1)
            y, z = value_at(values, entry + 2), value_at(values, entry + 3)
            for label in range(labels):
                row[label] += (w * a[label] + x * b[label]) + (y * c[label] + z * d[label])
            entry += 4
        for last in range(entry, stop):
            a, w = table[ids[last] * labels :], value_at(values, last)
            for label in range(labels):
                row[label] += w * a[label]
        best[document] = _best(row)


def _best(row: Floats) -> int:
    best, peak = -1, -np.inf
    for label in range(len(row)):
        if row[label] > peak:
            best, peak = label, row[label]
    return best
