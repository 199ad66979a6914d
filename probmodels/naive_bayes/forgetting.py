"""Subtracting counts exactly, and refusing what they cannot have held."""

from typing import TYPE_CHECKING

import numpy as np

from probmodels.arrays import Bools, Floats
from probmodels.errors import InputError
from probmodels.labels import Label
from probmodels.tokenizers import Vocabulary

if TYPE_CHECKING:
    from probmodels.naive_bayes.counts import Counts

# As shares of a fractional count: what is left of it is nothing, or at least is no proof of error.
_ROUNDING, DOUBT = 1e-9, 1e-6


def difference(
    whole: "Counts[Label]", part: "Counts[Label]"
) -> tuple[list[Floats], tuple[Label, ...], Vocabulary]:
    """The tables, labels and vocabulary of ``whole`` less ``part``."""
    places = {label: place for place, label in enumerate(whole.labels)}
    rows = np.array([places.get(label, -1) for label in part.labels], np.int64)
    columns = whole.vocabulary.ids(part.vocabulary).astype(np.int64)

    def refuse(wrong: Bools, reason: str, of_words: bool = False) -> None:
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), wrong.shape)
            word = part.vocabulary[int(place[-1])] if of_words or wrong.ndim > 1 else None
            label = None if of_words else part.labels[int(place[0])]
            told = reason.format(label=label, word=word and word[:40])
            raise InputError(f"cannot forget what was never learnt: {told}")

    refuse(rows < 0, "the model has no label {label!r}")
    refuse(columns < 0, "the model has not seen {word!r}", of_words=True)
    documents, words, *by_word = tables = [table.copy() for table in whole._tables]
    block = np.ix_(rows, columns)
    documents[rows] = sizes = _less(documents[rows], part.documents)
    refuse(sizes < 0, "the model has fewer texts of the label {label!r}")
    words[block] = left = _less(words[block], part.words)
    refuse(left < 0, "the label {label!r} has fewer of {word!r}")
    for table, own in zip(by_word, part._tables[2:], strict=True):
        table[columns] = _less(table[columns], own)
        refuse(table[columns] < 0, "the model has fewer of {word!r}", of_words=True)

    # What remains must be the counts of some texts.
    labels, kept = np.ones(len(documents), np.bool_), np.ones(len(whole.vocabulary), np.bool_)
    labels[rows], kept[columns] = (sizes > 0) | (part.documents == 0), by_word[0][columns] > 0
    stray = (words[:, columns] > DOUBT * whole.words[:, columns]).any(axis=0) & ~kept[columns]
    refuse(stray, "{word!r} came from other texts", of_words=True)
    if whole.weighting.frequency == "presence" or whole.weighting.normalize:
        most = sizes  # No text counts a word more than once.
    else:
        most = np.where(sizes > 0, np.inf, 0.0)
    slack = DOUBT * np.maximum(whole.documents[rows], part.words.max(axis=1, initial=0))
    refuse(words.max(axis=1, initial=0)[rows] > most + slack, "{label!r} had other texts")
    return (
        [documents[labels], words[np.ix_(labels, kept)], *(table[kept] for table in tables[2:])],
        tuple(label for label, stays in zip(whole.labels, labels, strict=True) if stays),
        whole.vocabulary if kept.all() else whole.vocabulary.subset(kept),
    )


def _less(counts: Floats, part: Floats) -> Floats:
    """The difference: 0 where it is only rounding, which whole numbers do not have."""
    left = counts - part
    rounded = (-DOUBT * counts <= left) & (left <= _ROUNDING * counts)
    left[rounded & (left != np.rint(left))] = 0.0
    return left
