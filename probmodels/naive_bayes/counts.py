"""All that a classifier keeps of its training data. The counts of two corpora add up."""

from collections.abc import Iterable
from typing import Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Value, as_floats, locked, require
from probmodels.errors import InputError, InputTypeError
from probmodels.naive_bayes.bags import Bags, Weighting
from probmodels.naive_bayes.labels import Doc, Label, LabelIndex, in_label_order, labelled_batches
from probmodels.naive_bayes.sums import Sums, refuse_identifiers, require_room
from probmodels.naive_bayes.variants import Variant
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Vocabulary, VocabularyBuilder

_LEAST_TOKENS_HELD = 1 << 17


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
        variant: Variant,
        weights: Iterable[float] | None = None,
    ) -> "Counts[Label]":
        """Count a corpus, which may be empty, as ``variant`` needs it counted."""
        empty: Counts[Label] = _named(
            Sums.zeros(variant.weighting, variant.idf, 0, 0), (), Vocabulary()
        )
        return empty.updated(texts, labels, tokenizer, weights)

    def updated(
        self,
        texts: Iterable[Doc],
        labels: Iterable[Label],
        tokenizer: Tokenizer[Doc],
        weights: Iterable[float] | None = None,
    ) -> "Counts[Label]":
        """These counts and those of more documents, which are read once, in batches."""
        builder = VocabularyBuilder(self.vocabulary)
        index = LabelIndex(self.labels)
        sums = self.sums
        places = np.arange(len(self.labels))
        # Batches wait until they outweigh the table, so that regrowing it costs little per token.
        waiting: list[tuple[Bags, Ints, Floats]] = []
        held = read = 0

        def add_waiting() -> None:
            nonlocal sums, places
            _, new_places = index.ordered()
            sums = sums.grown(new_places[np.argsort(places)], len(new_places), len(builder))
            places = new_places
            while waiting:
                bags, numbers, amounts = waiting.pop(0)
                sums.add(bags, places[numbers], amounts)

        for batch, numbers, amounts in labelled_batches(texts, labels, weights, index):
            encoded = builder.encode(tokenizer, batch)
            waiting.append((Bags.of(encoded), numbers, amounts))
            held += len(encoded.ids) + 6 * len(batch)
            read += len(batch)
            require_room(len(index.labels), len(builder))
            if held > _LEAST_TOKENS_HELD + len(index.labels) * len(builder) // 2:
                add_waiting()
                held = 0
        refuse_identifiers(len(index.labels) - len(self.labels), read, len(builder))
        add_waiting()
        vocabulary = builder.build()
        if not (seen := sums.occurrences > 0).all():  # Words of documents with weight 0.
            vocabulary, sums = vocabulary.subset(seen), sums.columns(np.flatnonzero(seen))
        return _named(sums, index.ordered()[0], vocabulary)

    @property
    def sums(self) -> Sums:
        frequency = self.document_frequency
        return Sums(self.weighting, self.documents, self.words, self.occurrences, frequency)

    def __add__(self, other: "Counts[Label]") -> "Counts[Label]":
        if not isinstance(other, Counts):
            return NotImplemented
        if not self._counted_like(other):
            raise InputError("counts made for different weightings cannot be added")
        labels = in_label_order(self.labels + other.labels)
        index = LabelIndex(labels)
        builder = VocabularyBuilder(self.vocabulary)
        columns = builder.add(other.vocabulary).astype(np.int64)
        sums = self.sums.grown(index.numbers(list(self.labels)), len(labels), len(builder))
        rows = index.numbers(list(other.labels))
        sums.documents[rows] += other.documents
        for row, words in zip(rows, other.words, strict=True):
            sums.words[row, columns] += words
        for ours, theirs in zip(sums.by_word(), other.sums.by_word(), strict=True):
            ours[columns] += theirs
        return _named(sums, labels, builder.build())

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
            map(np.array_equal, self.sums.tables(), other.sums.columns(columns).tables())
        )

    def __hash__(self) -> int:
        return hash((self.labels, len(self.vocabulary)))

    def __repr__(self) -> str:
        return (
            f"<Counts of {self.documents.sum():,.12g} documents: "
            f"{len(self.labels):,} labels, {len(self.vocabulary):,} words>"
        )

    def _counted_like(self, other: "Counts[Label]") -> bool:
        return self.weighting == other.weighting and (self.document_frequency is None) == (
            other.document_frequency is None
        )


def _named(sums: Sums, labels: tuple[Label, ...], vocabulary: Vocabulary) -> Counts[Label]:
    for table in sums.tables():
        locked(table)
    tables = sums.documents, sums.words, sums.occurrences, sums.document_frequency
    return Counts(labels, vocabulary, *tables, sums.weighting)


def _check(table: Floats, name: str, shape: tuple[int, ...]) -> None:
    if table.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {table.shape}")
    # The bound keeps every later sum and product finite.
    if table.size and not 0 <= table.min() <= table.max() <= 1e100:
        require((table >= 0) & (table <= 1e100), table, name, "counts lie between 0 and 1e100")
