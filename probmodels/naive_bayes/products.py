"""The product of documents with a (words, labels) table, plus a bias: every score comes from it.

Each kernel also writes each document's best column, the first on a tie, or -1 if all are -inf.
Given a single row of ``scores``, it reuses that row for every document. SciPy's sparse product
would add 7 to 14 ms to a prediction of 67 to 88, and 0.13 s to a short program's imports.
"""

from collections.abc import Iterator

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import Kernel, kernel
from probmodels.compiled.raw import prefetch
from probmodels.naive_bayes.document_counts import DocumentCounts, value_at
from probmodels.naive_bayes.sparse_weights import SparseTable, Table
from probmodels.tokenizers.table import Ids

_FEW_LABELS = 4
_SHORT_ROWS_AHEAD = 48
_ENTRIES_AHEAD = 8
_FLOATS_IN_A_CACHE_LINE = 8
_CELLS_IN_A_BLOCK = 1 << 17


def product(
    counts: DocumentCounts, table: Table, bias: Floats, keep_scores: bool = True
) -> tuple[Floats, Ints]:
    """The (documents, labels) scores, and the best columns."""
    scores = np.empty((len(counts) if keep_scores else 1, len(bias)))
    best = np.empty(len(counts), np.int64)
    multiply, arrays = kernel_for(table)
    multiply(counts.indices, counts.indptr, counts.data, *arrays, bias, scores, best)
    return scores, best


def kernel_for(table: Table) -> tuple[Kernel[..., None], tuple[object, ...]]:
    """The kernel that reads a table, and the arrays that it is given for it."""
    if isinstance(table, SparseTable):
        return _in_lists, table
    return _in_registers if table.shape[1] <= _FEW_LABELS else _in_vectors, (table.ravel(),)


def rows_of(table: Table, words: Ids | Ints, labels: int) -> Iterator[Floats]:
    """Copies of these words' whole rows, a block at a time. There is at least one block."""
    step = _CELLS_IN_A_BLOCK // labels + 1
    for start in range(0, len(words) or 1, step):
        some = words[start : start + step].astype(np.int32)
        if isinstance(table, SparseTable):
            alone = DocumentCounts(some, np.arange(len(some) + 1), 0)
            yield product(alone, table, np.zeros(labels))[0]
        else:
            yield table.take(some, axis=0)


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


@kernel
def _in_lists(
    ids: Ids,
    bounds: Ints,
    values: Floats,
    starts: Ints,
    listed: Ids,
    table: Floats,
    rules: Floats,
    by_label: Floats,
    bias: Floats,
    scores: Floats,
    best: Ints,
) -> None:
    labels, final = len(bias), bounds[len(best)] - 1
    for document in range(len(best)):
        row = scores[min(document, len(scores) - 1)]
        for label in range(labels):
            row[label] = bias[label]
        # Whole rows wait until there are four, as (start, value): the latest is (i, w).
        scale = shift = w = x = y = 0.0
        i = j = k = waiting = 0
        for entry in range(bounds[document], bounds[document + 1]):
            prefetch(starts, ids[min(entry + 2 * _ENTRIES_AHEAD, final)])
            ahead = starts[ids[min(entry + _ENTRIES_AHEAD, final)]]
            prefetch(table, ahead)
            prefetch(listed, ahead)
            word, value = ids[entry], value_at(values, entry)
            start, stop = starts[word], starts[word + 1]
            if stop - start < labels:
                scale += value * rules[word, 0]
                shift += value * rules[word, 1]
                for cell in range(np.uint64(start), np.uint64(stop)):
                    row[np.uint64(listed[cell])] += value * table[cell]
            elif waiting < 3:
                i, j, k, w, x, y, waiting = start, i, j, value, w, x, waiting + 1
            else:
                a, b, c, d, waiting = table[i:], table[j:], table[k:], table[start:], 0
                for label in range(labels):
                    row[label] += (w * a[label] + x * b[label]) + (y * c[label] + value * d[label])
        for _ in range(waiting):
            a = table[i:]
            for label in range(labels):
                row[label] += w * a[label]
            i, j, w, x = j, k, x, y
        for label in range(labels):
            row[label] += scale * by_label[label] + shift
        best[document] = _best(row)


def _best(row: Floats) -> int:
    best, peak = -1, -np.inf
    for label in range(len(row)):
        if row[label] > peak:
            best, peak = label, row[label]
    return best
