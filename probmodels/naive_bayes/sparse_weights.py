"""Weights that cost what the counts do: where a count is zero, its weight follows a rule."""

from typing import NamedTuple, TypeAlias

import numpy as np

from probmodels.arrays import Bools, Floats, Ints, aligned, locked, require_memory
from probmodels.compiled import kernel
from probmodels.naive_bayes.sums import placed
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.tokenizers.spans import running_total
from probmodels.tokenizers.table import Ids

#: Floats in a cache line, and in one vector.
LINE = 8
#: The first two whole rows of a ``SparseTable``.
BY_LABEL, ONES = range(2)

# A whole row is added in vectors, and so is quicker than a list of one label in twelve, or than any
# list if it fills only three cache lines.
_SHARE_LISTED, _SHORT_ROW = 12, 3 * LINE


class SparseTable(NamedTuple):
    """(words, labels) weights. A word that many labels have seen has ``whole[places[word]]``.

    Any other has a place of -1, and the sum of the first two whole rows times ``rules[word]``.
    Between its ``starts`` are the ``labels`` that differ from that, and by what ``values``.
    """

    places: Ids
    whole: Floats
    rules: Floats
    starts: Ints
    labels: Ids
    values: Floats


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
        """Turned from rows of labels to rows of words. With few labels it is a plain array."""
        cells, (labels, words) = self.cells, self.cells.shape
        if dense := dense or labels <= _SHORT_ROW:
            require_memory(16 * labels * words, f"weights for {labels:,} labels by {words:,} words")
            places, whole = np.arange(words, dtype=np.int32), np.empty((words, labels))
            starts = np.zeros(1, np.int64)
        else:
            sizes = np.bincount(cells.indices, minlength=words)
            common = np.flatnonzero(sizes * _SHARE_LISTED > labels)
            places, whole = np.full(words, -1, np.int32), lined_zeros(len(common) + 2, labels)
            places[common], sizes[common] = np.arange(2, len(whole)), 0
            whole[BY_LABEL, :labels], whole[ONES, :labels] = self.by_label, 1.0
            starts = running_total(sizes)
        lists = np.empty(starts[-1], np.int32), np.empty(starts[-1])
        # All locked, or each mixture would be compiled anew.
        source = cells.matrix.locked_arrays()
        rule = locked(self.by_label), locked(self.scales), locked(self.shifts)
        _lay_out(*source, *rule, places, whole, starts.copy(), *lists)
        if dense:
            return locked(whole)
        return SparseTable(places, whole, np.stack([self.scales, self.shifts], 1), starts, *lists)


def lined_zeros(rows: int, width: int) -> Floats:
    """Rows that are widened to whole cache lines, and start on them."""
    width += -width % LINE
    cells = aligned(rows * width, least=0)
    cells.fill(0.0)
    return cells.reshape(rows, width)


@kernel
def _lay_out(
    ids: Ids,
    bounds: Ints,
    weights: Floats,
    by_label: Floats,
    scales: Floats,
    shifts: Floats,
    places: Ids,
    whole: Floats,
    ends: Ints,
    labels: Ids,
    values: Floats,
) -> None:
    for word in range(len(places)):
        if places[word] >= 0:
            for label in range(len(by_label)):
                whole[places[word], label] = scales[word] * by_label[label] + shifts[word]
    for label in range(len(by_label)):
        for entry in range(bounds[label], bounds[label + 1]):
            word = ids[entry]
            if places[word] >= 0:
                whole[places[word], label] = weights[entry]
            else:
                unseen = scales[word] * by_label[label] + shifts[word]
                labels[ends[word]], values[ends[word]] = label, weights[entry] - unseen
                ends[word] += 1
