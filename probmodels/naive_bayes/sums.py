"""The tables of ``Counts`` without their names, while they are being added up."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.tokenizers import Vocabulary, VocabularyBuilder

#: Documents, and for each a further label that it counts towards, if texts can have several.
Also: TypeAlias = tuple[Ints, Ints]


class Counted(NamedTuple):
    """Documents, each with its label's row and its weight."""

    raw: DocumentCounts
    rows: Ints
    weights: Floats
    also: Also | None = None

    @staticmethod
    def joined(parts: "list[Counted]") -> "Counted":
        matrices, rows, weights, further = zip(*parts, strict=True)
        also, starts = None, np.cumsum([0, *map(len, rows)])
        if further[0] is not None:
            documents = [own + start for (own, _), start in zip(further, starts[:-1], strict=True)]
            also = np.concatenate(documents), np.concatenate([labels for _, labels in further])
        raw = DocumentCounts.joined(matrices)
        return Counted(raw, np.concatenate(rows), np.concatenate(weights), also)


class Sums(NamedTuple):
    """``by_word`` has the occurrences and, for IDF, the document frequency."""

    documents: Floats
    words: WordCounts
    by_word: list[Floats]

    @staticmethod
    def zero(idf: bool) -> "Sums":
        return Sums(np.zeros(0), WordCounts.of(np.zeros((0, 0))), [np.zeros(0)] * (1 + idf))

    @staticmethod
    def of(counted: Counted, weighed: DocumentCounts, labels: int, idf: bool) -> "Sums":
        """``weighed`` has the same documents. For ``idf``, the raw ones must be gathered."""
        raw, rows, weights, also = counted
        documents = np.arange(len(rows))
        if also is not None:
            documents, rows = np.append(documents, also[0]), np.append(rows, also[1])
        words = WordCounts.summed(weighed, documents, rows, weights[documents], labels)
        by_word = [words.word_totals() if weighed is raw and not also else raw.column_sums(weights)]
        if idf:
            by_word.append(DocumentCounts(raw.indices, raw.indptr, raw.words).column_sums(weights))
        return Sums(
            np.bincount(rows, weights[documents], labels).astype(np.float64), words, by_word
        )

    def like(self, counted: Counted, weighting: Weighting, labels: int) -> "Sums":
        """The same kinds of sum, of other documents."""
        if idf := len(self.by_word) > 1:
            counted = counted._replace(raw=counted.raw.gathered())
        return Sums.of(counted, counted.raw.weighed(weighting), labels, idf)

    def plus(self, other: "Sums", sign: float = 1.0) -> "Sums":
        """``other`` numbers these labels and words alike, and may have more of both."""

        def added(ours: Floats, theirs: Floats) -> Floats:
            total = sign * theirs
            total[: len(ours)] += ours
            return total

        words = WordCounts.total([self.words, other.words], [1.0, sign])
        by_word = list(map(added, self.by_word, other.by_word))
        return Sums(added(self.documents, other.documents), words, by_word)

    def joined(
        self, vocabulary: Vocabulary, other: "Sums", words: Iterable[str]
    ) -> tuple["Sums", Vocabulary]:
        """``plus``, where these sums are over ``vocabulary`` and the others over ``words``."""
        builder = VocabularyBuilder(vocabulary)
        columns = builder.add(words).astype(np.int64)
        return self.plus(other.in_columns(columns, len(builder))), builder.build()

    def in_rows(self, rows: Ints, labels: int) -> "Sums":
        documents = placed(self.documents, rows, labels)
        return Sums(documents, self.words.in_rows(rows, labels), self.by_word)

    def in_columns(self, columns: Ints, words: int) -> "Sums":
        by_word = [placed(table, columns, words) for table in self.by_word]
        return Sums(self.documents, self.words.in_columns(columns, words), by_word)

    def select(self, labels: Ints | None, words: Ints) -> "Sums":
        documents = self.documents if labels is None else self.documents[labels]
        by_word = [table[words] for table in self.by_word]
        return Sums(documents, self.words.select(labels, words), by_word)


def placed(values: Floats, places: Ints, size: int) -> Floats:
    """The values, or rows of them, at their places among zeros."""
    spread = np.zeros((size, *values.shape[1:]))
    spread[places] = values
    return spread
