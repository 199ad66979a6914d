"""Weights that cost what the counts do: where a count is zero, its weight follows a rule."""

from typing import NamedTuple, TypeAlias

import numpy as np

from probmodels.arrays import Bools, Floats, Ints, locked, require_memory
from probmodels.compiled import kernel
from probmodels.naive_bayes.sums import placed
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.tokenizers.spans import running_total
from probmodels.tokenizers.table import Ids

# A whole row is added in vectors, and so is quicker than a list of one label in eight, or than any
# list if it fills only three cache lines.
_SHARE_LISTED, _SHORT_ROW = 8, 24


class SparseTable(NamedTuple):
    """(words, labels) weights. A word's are ``values[starts[word] : starts[word + 1]]``.

    If those are fewer than the labels, they belong to the same stretch of ``labels``, and add to
    ``scale × by_label + shift``, where ``rules[word]`` is (scale, shift).
    """

    starts: Ints
    labels: Ids
    values: Floats
    rules: Floats
    by_label: Floats


#: (words, labels) weights, as the products read them.
Table: TypeAlias = Floats | SparseTable


class SparseWeights(NamedTuple):
    """The weights of ``cells``. Any other is ``scales[word] × by_label[label] + shifts[word]``."""

    cells: WordCounts
    by_label: Floats
    scales: Floats
    shifts: Floats

    def times(self, by_word: Floats) -> "SparseWeights":
        cells = self.cells.holding(self.cells.data * by_word[self.cells.indices])
        return SparseWeights(cells, self.by_label, self.scales * by_word, self.shifts * by_word)

    def spread(self, kept: Bools) -> "SparseWeights":
        """As the weights of the ``kept`` words, among zeros for the rest."""
        if len(kept) == self.cells.words:
            return self
        where = np.flatnonzero(kept), len(kept)
        rule = placed(self.scales, *where), placed(self.shifts, *where)
        return SparseWeights(self.cells.in_columns(*where), self.by_label, *rule)

    def table(self, dense: bool = False) -> Table:
        """Turned from rows of labels to rows of words. It is a plain array if all are whole."""
        cells, (labels, words) = self.cells, self.cells.shape
        if dense := dense or labels <= _SHORT_ROW:
            starts = np.arange(words + 1) * labels
        else:
            sizes = np.bincount(cells.indices, minlength=words)
            starts = running_total(np.where(sizes * _SHARE_LISTED > labels, labels, sizes))
        require_memory(12 * int(starts[-1]), f"weights for {labels:,} labels and {words:,} words")
        listed, values = np.empty(0 if dense else starts[-1], np.int32), np.empty(starts[-1])
        source = cells.indices, cells.indptr, cells.data, self.by_label, self.scales, self.shifts
        _lay_out(*source, starts, starts.copy(), listed, values)
        if len(values) == words * labels:
            return locked(values.reshape(words, labels))
        rules = np.stack([self.scales, self.shifts], axis=1)
        return SparseTable(starts, listed, values, rules, self.by_label)


@kernel
def _lay_out(
    ids: Ids,
    bounds: Ints,
    weights: Floats,
    by_label: Floats,
    scales: Floats,
    shifts: Floats,
    starts: Ints,
    ends: Ints,
    labels: Ids,
    values: Floats,
) -> None:
    width = len(by_label)
    for word in range(len(scales)):
        if starts[word + 1] - starts[word] == width:
            for label in range(width):
                values[starts[word] + label] = scales[word] * by_label[label] + shifts[word]
    for label in range(width):
        for entry in range(bounds[label], bounds[label + 1]):
            word = ids[entry]
            if starts[word + 1] - starts[word] == width:
                values[starts[word] + label] = weights[entry]
            else:
                labels[ends[word]] = label
                values[ends[word]] = weights[entry] - (
                    scales[word] * by_label[label] + shifts[word]
                )
                ends[word] += 1
