"""All that a classifier keeps of its training data. The counts of two corpora add up."""

from collections.abc import Iterable
from typing import Generic, TypeAlias

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Value, as_floats, locked, require, require_memory
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.labels import Label, LabelIndex, in_label_order
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.event_models import EventModel, uses_idf, weighting_of
from probmodels.naive_bayes.forgetting import difference
from probmodels.naive_bayes.labelled import Doc, labelled_batches
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Batch, Vocabulary, VocabularyBuilder

#: Documents, and for each a further label that it counts towards, if texts can have several.
Also: TypeAlias = tuple[Ints, Ints]

_LEAST_TOKENS_HELD = 1 << 17
_MOST_CELLS_FOR_LONE_TEXTS = 100_000_000


def _table(values: ArrayLike) -> Floats:
    """A locked copy, or the array itself if it is locked already: these can be gigabytes."""
    if isinstance(values, np.ndarray) and values.dtype == np.float64:
        flags = values.flags
        if flags.owndata and flags.c_contiguous and not flags.writeable:
            return np.asarray(values)
    return locked(as_floats(values, "counts"))


def _optional_table(values: ArrayLike | None) -> Floats | None:
    return None if values is None else _table(values)


@attrs.frozen(eq=False, repr=False)
class Counts(Value, Generic[Label]):
    """Sums over training documents, each times its sample weight. Nothing is pruned.

    ``documents[label]`` counts documents, and ``words[label, word]`` sums their values under
    ``weighting``. ``occurrences[word]`` is the plain count. ``document_frequency[word]`` counts
    the documents that hold the word, and is kept only for IDF.
    """

    labels: tuple[Label, ...]
    vocabulary: Vocabulary
    documents: Floats = attrs.field(converter=_table)
    words: Floats = attrs.field(converter=_table)
    occurrences: Floats = attrs.field(converter=_table)
    document_frequency: Floats | None = attrs.field(default=None, converter=_optional_table)
    weighting: Weighting = attrs.field(factory=Weighting)

    def __attrs_post_init__(self) -> None:
        for name, kind in ("labels", tuple), ("vocabulary", Vocabulary), ("weighting", Weighting):
            if not isinstance(getattr(self, name), kind):
                raise InputTypeError(f"{name} must be a {kind.__name__}")
        LabelIndex[Label]().numbers(list(self.labels))
        if in_label_order(self.labels) != self.labels:
            raise InputError("labels must be distinct, and ordered by type name and then value")
        labels, words = len(self.labels), len(self.vocabulary)
        _check(self.documents, "documents", (labels,))
        _check(self.words, "words", (labels, words))
        _check(self.occurrences, "occurrences", (words,))
        if self.document_frequency is not None:
            _check(self.document_frequency, "document_frequency", (words,))

    @staticmethod
    def of(
        texts: Iterable[Doc],
        labels: Iterable[Label],
        tokenizer: Tokenizer[Doc],
        variant: EventModel,
        weights: Iterable[float] | None = None,
    ) -> "Counts[Label]":
        """Count a corpus, which may be empty, as ``variant`` needs it counted."""
        tables = _zeros(0, 0, uses_idf(variant))
        empty: Counts[Label] = _named(tables, (), Vocabulary(), weighting_of(variant))
        return empty.updated(texts, labels, tokenizer, weights)

    @staticmethod
    def of_matrix(
        raw: DocumentCounts,
        weighed: DocumentCounts,
        rows: Ints,
        weights: Floats,
        *,
        labels: tuple[Label, ...],
        vocabulary: Vocabulary,
        variant: EventModel,
        also: Also | None = None,
    ) -> "Counts[Label]":
        """Of gathered documents, as they are and as ``variant`` weighs them, with labels by row."""
        tables = _zeros(len(labels), len(vocabulary), uses_idf(variant))
        _add(tables, raw, weighed, rows, weights, also)
        return _named(tables, labels, vocabulary, weighting_of(variant))

    def updated(
        self,
        texts: Iterable[Doc],
        labels: Iterable[Label],
        tokenizer: Tokenizer[Doc],
        weights: Iterable[float] | None = None,
    ) -> "Counts[Label]":
        """These counts and those of more documents, which are read once, in batches."""
        index = LabelIndex(self.labels)
        jobs = labelled_batches(texts, labels, weights, index)
        return self.extended(((*job, None) for job in jobs), index, tokenizer)

    def extended(
        self,
        jobs: Iterable[tuple[Batch[Doc], Ints, Floats, Also | None]],
        index: LabelIndex[Label],
        tokenizer: Tokenizer[Doc],
    ) -> "Counts[Label]":
        """``updated``, for batches with their labels' numbers in ``index`` and their weights."""
        builder = VocabularyBuilder(self.vocabulary)
        tables, places = self._tables, np.arange(len(self.labels))
        # Batches wait until they outweigh the table, so that regrowing it costs little per token.
        waiting: list[tuple[DocumentCounts, Ints, Floats, Also | None]] = []
        held = read = 0

        def add_waiting() -> None:
            nonlocal tables, places
            _, new_places = index.ordered()
            tables = _grown(tables, new_places[np.argsort(places)], len(new_places), len(builder))
            places = new_places
            while waiting:
                raw, numbers, amounts, also = waiting.pop(0)
                if self.document_frequency is not None:
                    raw = raw.gathered()
                also = also and (also[0], places[also[1]])
                _add(tables, raw, raw.weighed(self.weighting), places[numbers], amounts, also)

        for batch, numbers, amounts, also in jobs:
            raw = DocumentCounts.of_batch(batch, tokenizer, builder)
            waiting.append((raw, numbers, amounts, also))
            held += len(raw.indices) + 6 * len(batch)
            read += len(batch)
            _require_room(len(index.labels), len(builder))
            if held > _LEAST_TOKENS_HELD + len(index.labels) * len(builder) // 2:
                add_waiting()
                held = 0
        refuse_identifiers(len(index.labels) - len(self.labels), read, len(builder))
        add_waiting()
        counts = _named(tables, index.ordered()[0], builder.build(), self.weighting)
        if (seen := counts.occurrences > 0).all():
            return counts
        # The other words are those of documents with weight 0.
        return counts.over(np.flatnonzero(seen), counts.vocabulary.subset(seen))

    def over(
        self, words: Ints, vocabulary: Vocabulary, less: "Counts[Label] | None" = None
    ) -> "Counts[Label]":
        """The counts of ``words``, which ``vocabulary`` spells, perhaps ``less`` a part of them."""
        documents, *by_word = self._tables
        tables = [documents.copy(), *(table.take(words, axis=-1) for table in by_word)]
        if less is not None:
            for table, part in zip(tables, less._tables, strict=True):
                table -= part
        return _named(tables, self.labels, vocabulary, self.weighting)

    @property
    def _tables(self) -> list[Floats]:
        tables = self.documents, self.words, self.occurrences, self.document_frequency
        return [table for table in tables if table is not None]

    def __add__(self, other: "Counts[Label]") -> "Counts[Label]":
        if not isinstance(other, Counts):
            return NotImplemented
        if not self._counted_like(other):
            raise InputError("counts made for different weightings cannot be added")
        labels = in_label_order(self.labels + other.labels)
        index = LabelIndex(labels)
        builder = VocabularyBuilder(self.vocabulary)
        columns = builder.add(other.vocabulary).astype(np.int64)
        tables = _grown(self._tables, index.numbers(list(self.labels)), len(labels), len(builder))
        documents, words, *by_word = tables
        rows = index.numbers(list(other.labels))
        documents[rows] += other.documents
        for row, theirs in zip(rows, other.words, strict=True):
            words[row, columns] += theirs
        for ours, theirs in zip(by_word, other._tables[2:], strict=True):
            ours[columns] += theirs
        return _named(tables, labels, builder.build(), self.weighting)

    def __sub__(self, other: "Counts[Label]") -> "Counts[Label]":
        """The counts that never held ``other``. Words and labels that only it brought go too."""
        if not isinstance(other, Counts):
            return NotImplemented
        if not self._counted_like(other):
            raise InputError("counts made for different weightings cannot be subtracted")
        return _named(*difference(self, other), self.weighting)

    def __eq__(self, other: object) -> bool:
        """Equal counts of the same words, in whatever order the words first came."""
        if not isinstance(other, Counts):
            return NotImplemented
        if (
            [(type(x), x) for x in self.labels] != [(type(x), x) for x in other.labels]
            or len(self.vocabulary) != len(other.vocabulary)
            or not self._counted_like(other)
        ):
            return False
        columns = other.vocabulary.ids(self.vocabulary).astype(np.int64)
        return bool((columns >= 0).all()) and all(
            map(np.array_equal, self._tables, other.over(columns, self.vocabulary)._tables)
        )

    def __hash__(self) -> int:
        return hash((self.labels, len(self.vocabulary)))

    def __repr__(self) -> str:
        return (
            f"<Counts of {self.documents.sum():,.12g} documents: "
            f"{len(self.labels):,} labels, {len(self.vocabulary):,} words>"
        )

    def _counted_like(self, other: "Counts[Label]") -> bool:
        return self.weighting == other.weighting and len(self._tables) == len(other._tables)


def refuse_identifiers(labels: int, texts: int, words: int) -> None:
    """With a label for each text, the table would grow as the square of the corpus."""
    if labels > 0.9 * texts and labels * words > _MOST_CELLS_FOR_LONE_TEXTS:
        raise LimitError(
            f"{texts:,} texts bring {labels:,} different labels: are these ids, and not classes? "
            f"With about one text a label, labels × words (here {words:,}) may be at most "
            f"{_MOST_CELLS_FOR_LONE_TEXTS:,}"
        )


def _require_room(labels: int, words: int) -> None:
    """For the counts, the weights that scoring will need, and as much again to make those."""
    require_memory(3 * 8 * labels * words, f"a model of {labels:,} labels and {words:,} words")


# While they are filled in, the tables are a plain list, in the order of the fields.


def _zeros(labels: int, words: int, idf: bool) -> list[Floats]:
    _require_room(labels, words)
    return list(map(np.zeros, [(labels,), (labels, words), *[(words,)] * (1 + idf)]))


def _grown(tables: list[Floats], rows: Ints, labels: int, words: int) -> list[Floats]:
    """Larger copies, in which each label has moved to its place in ``rows``."""
    grown, known = _zeros(labels, words, len(tables) > 3), len(tables[2])
    grown[0][rows], grown[1][rows, :known] = tables[:2]
    for new, old in zip(grown[2:], tables[2:], strict=True):
        new[:known] = old
    return grown


def _add(
    tables: list[Floats],
    raw: DocumentCounts,
    weighed: DocumentCounts,
    rows: Ints,
    weights: Floats,
    also: Also | None,
) -> None:
    """For a document frequency, ``raw`` must be gathered."""
    documents, words, occurrences, *frequency = tables
    top = np.zeros(len(rows), np.int64)
    documents += np.bincount(rows, weights, len(documents))
    weighed.add_to(words, rows, weights)
    if also is not None:
        repeated, further = also
        documents += np.bincount(further, weights[repeated], len(documents))
        weighed.select(repeated).add_to(words, further, weights[repeated])
    raw.add_to(occurrences[np.newaxis], top, weights)
    for holders in frequency:
        DocumentCounts(raw.indices, raw.indptr, raw.words).add_to(holders[np.newaxis], top, weights)


def _named(
    tables: list[Floats], labels: tuple[Label, ...], vocabulary: Vocabulary, weighting: Weighting
) -> Counts[Label]:
    documents, words, occurrences, *frequency = map(locked, tables)
    return Counts(
        labels, vocabulary, documents, words, occurrences, next(iter(frequency), None), weighting
    )


def _check(table: Floats, name: str, shape: tuple[int, ...]) -> None:
    if table.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {table.shape}")
    # The bound keeps later sums finite. As bits, NaN and negatives are larger: one pass finds all.
    if table.view(np.uint64).max(initial=0) > np.float64(1e100).view(np.uint64):
        require((table >= 0) & (table <= 1e100), table, name, "counts lie between 0 and 1e100")
