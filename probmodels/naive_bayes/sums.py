"""The tables of a classifier's counts, without the names of their rows and columns."""

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.errors import LimitError
from probmodels.naive_bayes.bags import Bags, Weighting

_MOST_CELLS_FOR_LONE_TEXTS = 100_000_000


def require_room(labels: int, words: int) -> None:
    """For the counts, the weights that scoring will need, and as much again to make those."""
    require_memory(3 * 8 * labels * words, f"a model of {labels:,} labels and {words:,} words")


def refuse_identifiers(labels: int, texts: int, words: int) -> None:
    """With a label for each text, the table would grow as the square of the corpus."""
    if labels > 0.9 * texts and labels * words > _MOST_CELLS_FOR_LONE_TEXTS:
        raise LimitError(
            f"{texts:,} texts bring {labels:,} different labels: are these ids, and not classes? "
            f"With about one text a label, labels × words (here {words:,}) may be at most "
            f"{_MOST_CELLS_FOR_LONE_TEXTS:,}"
        )


@attrs.frozen(eq=False)
class Sums:
    """The fields are those of ``Counts``, but unchecked, and writeable while being filled in."""

    weighting: Weighting
    documents: Floats
    words: Floats
    occurrences: Floats
    document_frequency: Floats | None

    @staticmethod
    def zeros(weighting: Weighting, idf: bool, labels: int, words: int) -> "Sums":
        require_room(labels, words)
        frequency = np.zeros(words) if idf else None
        return Sums(
            weighting, np.zeros(labels), np.zeros((labels, words)), np.zeros(words), frequency
        )

    def tables(self) -> list[Floats]:
        return [self.documents, self.words, *self.by_word()]

    def by_word(self) -> list[Floats]:
        return [table for table in (self.occurrences, self.document_frequency) if table is not None]

    def grown(self, rows: Ints, labels: int, words: int) -> "Sums":
        """A larger copy, in which each label has moved to its place in ``rows``."""
        grown = Sums.zeros(self.weighting, self.document_frequency is not None, labels, words)
        known = len(self.occurrences)
        grown.documents[rows] = self.documents
        grown.words[rows, :known] = self.words
        for new, old in zip(grown.by_word(), self.by_word(), strict=True):
            new[:known] = old
        return grown

    def columns(self, ids: Ints) -> "Sums":
        frequency = None if self.document_frequency is None else self.document_frequency[ids]
        words = self.words.take(ids, axis=1)
        return Sums(self.weighting, self.documents, words, self.occurrences[ids], frequency)

    def add(self, bags: Bags, rows: Ints, weights: Floats, weighed: Bags | None = None) -> None:
        """Add raw counts to their labels' rows. Pass them ``weighed`` too, if that is at hand."""
        self.documents[:] += np.bincount(rows, weights, len(self.documents))
        top = np.zeros(len(rows), np.int64)
        bags.add_to(self.occurrences[np.newaxis], top, weights)
        if self.document_frequency is not None:
            bags = bags.gathered()
            Bags(bags.ids, bags.bounds).add_to(self.document_frequency[np.newaxis], top, weights)
        if weighed is None:
            weighed = bags.weighed(self.weighting)
        weighed.add_to(self.words, rows, weights)
