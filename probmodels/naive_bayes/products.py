"""The product of documents with a (words, labels) table, plus a bias: every score comes from it.

Each kernel also writes each document's best column, the first on a tie, or -1 if all are -inf.
Given a single row of ``scores``, it reuses that row for every document. SciPy's sparse product
would add 7 to 14 ms to a prediction of 67 to 88, and 0.13 s to a short program's imports.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import Kernel, kernel
from probmodels.compiled.lanes import Value, choose, load, spread, store
from probmodels.compiled.raw import prefetch
from probmodels.naive_bayes.document_counts import DocumentCounts, value_at
from probmodels.naive_bayes.sparse_weights import (
    BY_LABEL,
    LINE,
    ONES,
    SparseTable,
    Table,
    lined_zeros,
)
from probmodels.tokenizers.table import Ids

#: Where four rows of a table start, and their factors.
_Rows: TypeAlias = tuple[tuple[int, ...], tuple[float, ...]]

_WIDTH = 4  # A row of no more labels is summed in plain registers.
_ENTRIES_AHEAD, _CELLS_AHEAD = 48, 256
_ENTRIES_AT_A_TIME = 64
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
    """The kernel that reads a table, and the arrays that one thread gives it for that."""
    if isinstance(table, SparseTable):
        queues = np.zeros((2, _ENTRIES_AT_A_TIME + 8), np.int64), np.zeros(_ENTRIES_AT_A_TIME + 8)
        sums = lined_zeros(1, table.whole.shape[1])[0]
        return _in_lists, (*table._replace(whole=table.whole.ravel()), sums, *queues)
    return _in_registers if table.shape[1] <= _WIDTH else _in_vectors, (table.ravel(),)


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
            ahead = load(ids, min(entry + _ENTRIES_AHEAD, final)) * len(bias)
            prefetch(table, ahead)
            prefetch(table, ahead + last)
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
    labels, final = len(bias), bounds[len(best)] - 1
    # The last vector ends with the row, and may overlap the one before, so it is summed apart.
    last, lead = labels - _WIDTH, 8 + _CELLS_AHEAD // labels
    for document in range(len(best)):
        row, tail = scores[min(document, len(scores) - 1)], load(bias, last, _WIDTH)
        for label in range(0, last, _WIDTH):
            store(row, label, load(bias, label, _WIDTH))
        entry, stop = bounds[document], bounds[document + 1]
        while entry + 4 <= stop:  # So that the sums are stored a quarter as often.
            label, soon = 0, min(entry + lead, final - 3)
            rows, coming = (
                _four_rows(ids, values, entry, labels),
                _four_rows(ids, values, soon, labels)[0],
            )
            while label < last:
                store(
                    row, label, load(row, label, _WIDTH) + _sum(table, rows, label, coming, label)
                )
                label += _WIDTH
            tail, entry = tail + _sum(table, rows, last, coming, labels - 1), entry + 4
        for rest in range(entry, stop):
            a, minus = load(ids, rest) * labels, -value_at(values, rest)
            for label in range(0, last, _WIDTH):
                store(row, label, load(row, label, _WIDTH) - load(table, a + label, _WIDTH) * minus)
            tail = tail - load(table, a + last, _WIDTH) * minus
        store(row, last, tail)
        best[document] = _best(row)


def _four_rows(ids: Ids, values: Floats, at: int, labels: int) -> _Rows:
    a, b, c, d = load(ids, at), load(ids, at + 1), load(ids, at + 2), load(ids, at + 3)
    w, x = value_at(values, at), value_at(values, at + 1)
    y, z = value_at(values, at + 2), value_at(values, at + 3)
    return (a * labels, b * labels, c * labels, d * labels), (w, x, y, z)


def _sum(table: Floats, rows: _Rows, label: int, coming: tuple[int, ...], wanted: int) -> Value:
    """Lanes that add a product may fuse the two, and so round by processor. Subtracting cannot."""
    for start in coming:
        prefetch(table, start + wanted)
    (a, b, c, d), (w, x, y, z) = rows
    one = load(table, a + label, _WIDTH) * w - load(table, b + label, _WIDTH) * -x
    return one + (load(table, c + label, _WIDTH) * y - load(table, d + label, _WIDTH) * -z)


@kernel
def _in_lists(
    ids: Ids,
    bounds: Ints,
    values: Floats,
    places: Ids,
    whole: Floats,
    rules: Floats,
    starts: Ints,
    listed: Ids,
    differences: Floats,
    sums: Floats,
    queues: Ints,
    factors: Floats,
    bias: Floats,
    scores: Floats,
    best: Ints,
) -> None:
    rows, entries, final = queues[0], queues[1], bounds[len(best)] - 1
    for document in range(len(best)):
        for label in range(len(bias)):
            sums[label] = bias[label]
        for label in range(len(bias), len(sums)):
            sums[label] = -np.inf
        for first in range(bounds[document], bounds[document + 1], _ENTRIES_AT_A_TIME):
            # Sorting the words into two queues takes no branch, and gives lists time to arrive.
            common = rare = 0
            for entry in range(first, min(first + _ENTRIES_AT_A_TIME, bounds[document + 1])):
                ahead = ids[np.uint64(min(entry + _ENTRIES_AHEAD, final))]
                prefetch(places, ahead)
                prefetch(starts, ahead)
                place = places[np.uint64(ids[np.uint64(entry)])]
                rows[common], factors[common], entries[rare] = place, value_at(values, entry), entry
                common += place >= 0
                rare += place < 0
            scale = shift = 0.0
            for entry in entries[:rare]:
                prefetch(listed, starts[ids[entry]])
                prefetch(differences, starts[ids[entry]])
                scale += value_at(values, entry) * rules[ids[entry], 0]
                shift += value_at(values, entry) * rules[ids[entry], 1]
            rows[common], factors[common] = BY_LABEL, scale
            for spare in range(common + 1, common + 5):
                rows[spare], factors[spare] = ONES, 0.0
            factors[common + 1] = shift
            _add_rows(whole, rows, factors, common + 2, sums)
            for entry in entries[:rare]:
                word, value = ids[entry], value_at(values, entry)
                for cell in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
                    sums[np.uint64(listed[cell])] += value * differences[cell]
        row = scores[min(document, len(scores) - 1)]
        for label in range(len(bias)):
            row[label] = sums[label]
        best[document] = _best_in_lanes(sums, factors)


def _add_rows(table: Floats, rows: Ints, factors: Floats, count: int, sums: Floats) -> None:
    """Four at a time, so up to three past ``count``."""
    width = len(sums)
    for at in range(0, count, 4):
        i, j, k, m = (
            rows[at] * width,
            rows[at + 1] * width,
            rows[at + 2] * width,
            rows[at + 3] * width,
        )
        w, x = spread(factors[at], LINE), spread(factors[at + 1], LINE)
        y, z = spread(factors[at + 2], LINE), spread(factors[at + 3], LINE)
        for label in range(0, width, LINE):
            one = w * load(table, i + label, LINE) + x * load(table, j + label, LINE)
            other = y * load(table, k + label, LINE) + z * load(table, m + label, LINE)
            store(sums, label, load(sums, label, LINE) + (one + other))


def _best_in_lanes(sums: Floats, scratch: Floats) -> int:
    peaks, places = spread(-np.inf, LINE), spread(0.0, LINE)
    for label in range(0, len(sums), LINE):
        higher = load(sums, label, LINE) > peaks
        peaks = choose(higher, load(sums, label, LINE), peaks)
        places = choose(higher, spread(np.float64(label), LINE), places)
    store(scratch, 0, peaks)
    store(scratch, LINE, places)
    best, peak = len(sums), -np.inf
    for lane in range(LINE):
        peak = max(peak, scratch[lane])
    for lane in range(LINE):
        best = min(best, choose(scratch[lane] == peak, int(scratch[LINE + lane]) + lane, best))
    return best if peak > -np.inf else -1


def _best(row: Floats) -> int:
    best, peak = -1, -np.inf
    for label in range(len(row)):
        if row[label] > peak:
            best, peak = label, row[label]
    return best
