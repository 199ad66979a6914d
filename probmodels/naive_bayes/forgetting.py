"""Subtracting counts exactly, and refusing what they cannot have held."""

from typing import TYPE_CHECKING

import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.errors import InputError
from probmodels.labels import Label
from probmodels.naive_bayes.sums import Sums
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.tokenizers import Vocabulary

if TYPE_CHECKING:
    from probmodels.naive_bayes.counts import Counts

# As shares of a fractional count: what is left of it is nothing, or at least is no proof of error.
_ROUNDING, DOUBT = 1e-9, 1e-6


def difference(
    whole: "Counts[Label]", part: "Counts[Label]"
) -> tuple[Sums, tuple[Label, ...], Vocabulary]:
    """The tables, labels and vocabulary of ``whole`` less ``part``."""
    places = {label: place for place, label in enumerate(whole.labels)}
    rows = np.array([places.get(label, -1) for label in part.labels], np.int64)
    columns = whole.vocabulary.ids(part.vocabulary).astype(np.int64)

    own = part.cells

    def refuse(wrong: Bools, reason: str) -> None:
        """``wrong`` is by label, word or cell of ``part``, as ``reason`` names either or both."""
        if wrong.any():
            row = column = int(wrong.argmax())
            if "{label" in reason and "{word" in reason:
                row, column = int(own.cell_labels()[row]), int(own.indices[column])
            word = part.vocabulary[column] if "{word" in reason else None
            label = part.labels[row] if "{label" in reason else None
            told = reason.format(label=label, word=word and word[:40])
            raise InputError(f"cannot forget what was never learnt: {told}")

    refuse(rows < 0, "the model has no label {label!r}")
    refuse(columns < 0, "the model has not seen {word!r}")
    documents, by_word = whole.documents.copy(), [table.copy() for table in whole._sums.by_word]
    documents[rows] = sizes = _less(documents[rows], part.documents)
    refuse(sizes < 0, "the model has fewer texts of the label {label!r}")
    found = _places(whole.cells, rows[own.cell_labels()], columns[own.indices])
    values = np.append(whole.cells.data, 0.0)
    values[found] = left = _less(values[found], own.data)
    refuse(left < 0, "the label {label!r} has fewer of {word!r}")
    words = whole.cells.holding(values[:-1])
    for table, less in zip(by_word, part._sums.by_word, strict=True):
        table[columns] = _less(table[columns], less)
        refuse(table[columns] < 0, "the model has fewer of {word!r}")

    # What remains must be the counts of some texts.
    labels, kept = np.ones(len(documents), np.bool_), np.ones(len(whole.vocabulary), np.bool_)
    labels[rows], kept[columns] = (sizes > 0) | (part.documents == 0), by_word[0][columns] > 0
    stray = np.zeros(len(kept), np.bool_)
    stray[words.indices[words.data > DOUBT * whole.cells.data]] = True
    refuse(stray[columns] & ~kept[columns], "{word!r} came from other texts")
    if whole.weighting.frequency == "presence" or whole.weighting.normalize:
        most = sizes  # No text counts a word more than once.
    else:
        most = np.where(sizes > 0, np.inf, 0.0)
    slack = DOUBT * np.maximum(whole.documents[rows], _peaks(own))
    refuse(_peaks(words)[rows] > most + slack, "{label!r} had other texts")
    words = WordCounts.total([words], [1.0])  # Without the cells that came to 0.
    return (
        Sums(documents, words, by_word).select(np.flatnonzero(labels), np.flatnonzero(kept)),
        tuple(label for label, stays in zip(whole.labels, labels, strict=True) if stays),
        whole.vocabulary if kept.all() else whole.vocabulary.subset(kept),
    )


def _places(table: WordCounts, rows: Ints, columns: Ints) -> Ints:
    """Where each of these cells is in the table's arrays, or -1."""
    near = np.flatnonzero(np.isin(table.indices, columns))
    keys = table.cell_labels()[near] * table.words + table.indices[near]
    _, ours, theirs = np.intersect1d(keys, rows * table.words + columns, True, True)
    places = np.full(len(rows), -1)
    places[theirs] = near[ours]
    return places


def _peaks(table: WordCounts) -> Floats:
    peaks = np.zeros(table.shape[0])
    np.maximum.at(peaks, table.cell_labels(), table.data)
    return peaks


def _less(counts: Floats, part: Floats) -> Floats:
    """The difference: 0 where it is only rounding, which whole numbers do not have."""
    left = counts - part
    rounded = (-DOUBT * counts <= left) & (left <= _ROUNDING * counts)
    left[rounded & (left != np.rint(left))] = 0.0
    return left
