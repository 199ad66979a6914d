"""The (labels, words) table of counts. With many labels or n-grams, nearly all of it is zeros."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Value, as_floats, locked, require, require_memory
from probmodels.compiled import kernel
from probmodels.errors import InputError
from probmodels.naive_bayes.document_counts import DocumentCounts, value_at
from probmodels.tokenizers.spans import running_total
from probmodels.tokenizers.table import Ids

_MOST = 1e100  # Keeps later sums finite.


@attrs.frozen(eq=False, repr=False)
class WordCounts(Value):
    """The cells that are not zero, in compressed sparse row form. A row's words have no order."""

    indices: Ids
    indptr: Ints
    words: int
    data: Floats

    @staticmethod
    def of(table: "WordCounts | ArrayLike") -> "WordCounts":
        if isinstance(table, WordCounts):
            return table
        dense = locked_counts(table)
        if dense.ndim != 2:
            raise InputError(f"words must have shape (labels, words), not {dense.shape}")
        require_counts(dense, "words", dense.shape)
        seen = dense > 0
        columns = np.arange(dense.shape[1], dtype=np.int32)[np.newaxis].repeat(len(dense), axis=0)
        bounds = running_total(seen.sum(axis=1))
        return WordCounts(columns[seen], bounds, dense.shape[1], dense[seen])

    @staticmethod
    def summed(
        matrix: DocumentCounts, documents: Ints, rows: Ints, weights: Floats, labels: int
    ) -> "WordCounts":
        """Each of ``documents``, times its weight, added to its row. They are added in order."""
        room = int(matrix.sizes[documents].sum()) + 1
        ids, values = np.empty(room, np.int32), np.empty(min(room, labels * matrix.words))
        bounds, links = np.zeros(labels + 1, np.int64), np.empty(len(rows), np.int64)
        source, words = matrix.locked_arrays(), matrix.words
        _sum(*source, documents, rows, weights, links, np.zeros(words), ids, bounds, values)
        del matrix, source  # If nobody else holds them, the copies can take their memory.
        return WordCounts(ids[: bounds[-1]].copy(), bounds, words, values[: bounds[-1]].copy())

    @staticmethod
    def total(tables: Sequence["WordCounts"], signs: Sequence[float]) -> "WordCounts":
        """The sum of tables, each times its sign. A smaller one is taken to end in zeros."""
        heights = [table.shape[0] for table in tables]
        rows = np.concatenate([np.arange(height) for height in heights])
        weights = np.repeat(np.array(signs, np.float64), heights)
        matrices = [table.matrix for table in tables]
        return WordCounts.summed(
            DocumentCounts.joined(matrices), np.arange(len(rows)), rows, weights, max(heights)
        )

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.indptr) - 1, self.words

    @property
    def matrix(self) -> DocumentCounts:
        """The same arrays, with each label as one document."""
        return DocumentCounts(self.indices, self.indptr, self.words, self.data)

    def toarray(self) -> Floats:
        """With room for the weights that a dense table leads to, and as much again to make them."""
        labels, words = self.shape
        require_memory(3 * 8 * labels * words, f"a table of {labels:,} labels by {words:,} words")
        return self.matrix.toarray()

    def row(self, label: int) -> Floats:
        dense, own = np.zeros(self.words), slice(*self.indptr[label : label + 2])
        dense[self.indices[own]] = self.data[own]
        return dense

    def each(self, by_label: Floats) -> Floats:
        """For each cell, its label's number."""
        return by_label.repeat(self.matrix.sizes)

    def cell_labels(self) -> Ints:
        return np.arange(self.shape[0]).repeat(self.matrix.sizes)

    def holding(self, values: Floats) -> "WordCounts":
        """The same cells, with other values."""
        return WordCounts(self.indices, self.indptr, self.words, values)

    def label_totals(self) -> Floats:
        return self.matrix.row_sums(self.data)

    def word_totals(self) -> Floats:
        return self.matrix.column_sums(np.ones(self.shape[0]))

    def select(self, labels: Ints | None, words: Ints) -> "WordCounts":
        """Some of the rows, or all of them, and some of the columns."""
        chosen = self.matrix.select(np.arange(self.shape[0]) if labels is None else labels, words)
        return WordCounts(chosen.indices, chosen.indptr, chosen.words, chosen.data)

    def in_rows(self, rows: Ints, labels: int) -> "WordCounts":
        """With each label moved to its place in ``rows``."""
        own = np.arange(len(rows))
        if labels == len(rows) and (rows == own).all():
            return self
        return WordCounts.summed(self.matrix, own, rows, np.ones(len(rows)), labels)

    def in_columns(self, columns: Ints, words: int) -> "WordCounts":
        """With each word moved to its place in ``columns``."""
        return WordCounts(columns.astype(np.int32)[self.indices], self.indptr, words, self.data)

    def check(self, shape: tuple[int, int]) -> None:
        """Lock the arrays, and refuse any that a kernel could not trust: they may be a file's."""
        ids, bounds = self.indices, self.indptr
        for array, kind in (ids, np.int32), (bounds, np.int64), (self.data, np.float64):
            if not isinstance(array, np.ndarray) or array.dtype != kind or array.ndim != 1:
                raise InputError("sparse counts are rows of int32, int64 and float64")
            locked(array)
        if self.shape != shape or type(self.words) is not int:
            raise InputError(f"words must have shape {shape}, not {self.shape}")
        if bounds[0] != 0 or bounds[-1] != len(ids) or (bounds[1:] < bounds[:-1]).any():
            raise InputError(f"the rows of sparse counts must run from 0 to {len(ids)}, in order")
        if not _are_distinct_words(ids, bounds, np.zeros(self.words, np.int32)):
            raise InputError("a row of sparse counts must name words of the vocabulary, each once")
        require_counts(self.data, "words", ids.shape)


def locked_counts(values: ArrayLike) -> Floats:
    """A locked copy, or the array itself if it is locked already: these can be gigabytes."""
    if isinstance(values, np.ndarray) and values.dtype == np.float64:
        flags = values.flags
        if flags.owndata and flags.c_contiguous and not flags.writeable:
            return np.asarray(values)
    return locked(as_floats(values, "counts"))


def require_counts(table: Floats, name: str, shape: tuple[int, ...]) -> None:
    if table.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {table.shape}")
    # As bits, NaN and negatives are larger than the bound: one pass finds all.
    if table.view(np.uint64).max(initial=0) > np.float64(_MOST).view(np.uint64):
        require((table >= 0) & (table <= _MOST), table, name, "counts lie between 0 and 1e100")


@kernel
def _sum(
    ids: Ids,
    bounds: Ints,
    values: Floats,
    documents: Ints,
    rows: Ints,
    weights: Floats,
    links: Ints,
    sums: Floats,
    new_ids: Ids,
    new_bounds: Ints,
    new_values: Floats,
) -> None:
    """One row at a time is summed in ``sums``, which is then cleared (Gustavson 1978)."""
    # Until its row is made, a bound starts the chain of that row's documents, numbered from 1.
    for place in range(len(rows) - 1, -1, -1):
        links[place] = new_bounds[rows[place] + 1]
        new_bounds[rows[place] + 1] = place + 1
    size = 0
    for row in range(1, len(new_bounds)):
        place, touched = new_bounds[row] - 1, size
        while place >= 0:
            for entry in range(bounds[documents[place]], bounds[documents[place] + 1]):
                new_ids[np.uint64(touched)] = word = ids[np.uint64(entry)]
                touched += sums[np.uint64(word)] == 0.0
                sums[np.uint64(word)] += weights[place] * value_at(values, entry)
            place = links[place] - 1
        for entry in range(size, touched):
            word = new_ids[entry]
            if sums[word] != 0.0:
                new_ids[size], new_values[size], sums[word] = word, sums[word], 0.0
                size += 1
        new_bounds[row] = size


@kernel
def _are_distinct_words(ids: Ids, bounds: Ints, last_rows: Ids) -> bool:
    for row in range(1, len(bounds)):
        for entry in range(bounds[row - 1], bounds[row]):
            word = ids[entry]
            if not 0 <= word < len(last_rows) or last_rows[word] == row:
                return False
            last_rows[word] = row
    return True
