"""All that a classifier keeps of its training data. The counts of two corpora add up."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING, Generic

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Value, locked
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.labels import Label, LabelIndex, in_label_order, united_labels
from probmodels.naive_bayes.backlog import Backlog, Base
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.event_models import EventModel, uses_idf, weighting_of
from probmodels.naive_bayes.forgetting import difference
from probmodels.naive_bayes.labelled import Doc, labelled_batches
from probmodels.naive_bayes.sums import Also, Counted, Sums
from probmodels.naive_bayes.word_counts import WordCounts, locked_counts, require_counts
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Batch, Vocabulary, VocabularyBuilder

_LEAST_TOKENS_HELD, _TOKENS_HELD_A_CELL = 1 << 19, 1
_LARGEST_WEIGHT_DEFERRED = 1e50  # A count that is too large must be refused at once.
_MOST_CELLS_FOR_LONE_TEXTS, _LABELS_BEFORE_DOUBT = 100_000_000, 500_000


def _optional(values: ArrayLike | None) -> Floats | None:
    return None if values is None else locked_counts(values)


def _sparse(table: WordCounts | ArrayLike) -> WordCounts:
    return WordCounts.of(table)


@attrs.frozen(slots=False, eq=False, repr=False)
class Counts(Value, Generic[Label]):
    """Sums over training documents, each times its sample weight. Nothing is pruned.

    ``documents[label]`` counts documents, and ``words[label, word]`` sums their values under
    ``weighting``. ``occurrences[word]`` is the plain count. ``document_frequency[word]`` counts
    the documents that hold the word, and is kept only for IDF. Of ``words``, only the
    ``cells`` that are not zero are stored.
    """

    labels: tuple[Label, ...]
    vocabulary: Vocabulary
    documents: Floats = attrs.field(converter=locked_counts)
    cells: WordCounts = attrs.field(converter=_sparse, alias="words")
    occurrences: Floats = attrs.field(converter=locked_counts)
    document_frequency: Floats | None = attrs.field(default=None, converter=_optional)
    weighting: Weighting = attrs.field(factory=Weighting)

    def __attrs_post_init__(self) -> None:
        for name, kind in ("labels", tuple), ("vocabulary", Vocabulary), ("weighting", Weighting):
            if not isinstance(getattr(self, name), kind):
                raise InputTypeError(f"{name} must be a {kind.__name__}")
        LabelIndex[Label]().numbers(list(self.labels))
        if in_label_order(self.labels) != self.labels:
            raise InputError("labels must be distinct, and ordered by type name and then value")
        labels, words = len(self.labels), len(self.vocabulary)
        require_counts(self.documents, "documents", (labels,))
        self.cells.check((labels, words))
        require_counts(self.occurrences, "occurrences", (words,))
        if self.document_frequency is not None:
            require_counts(self.document_frequency, "document_frequency", (words,))

    @staticmethod
    def of(
        texts: Iterable[Doc],
        labels: Iterable[Label],
        tokenizer: Tokenizer[Doc],
        variant: EventModel,
        weights: Iterable[float] | None = None,
    ) -> "Counts[Label]":
        """Count a corpus, which may be empty, as ``variant`` needs it counted."""
        nothing = Sums.zero(uses_idf(variant))
        empty: Counts[Label] = _named(nothing, (), Vocabulary(), weighting_of(variant))
        return empty.updated(texts, labels, tokenizer, weights)

    @staticmethod
    def of_matrix(
        counted: Counted,
        weighed: DocumentCounts,
        labels: tuple[Label, ...],
        vocabulary: Vocabulary,
        variant: EventModel,
    ) -> "Counts[Label]":
        """Of gathered documents, as they are and as ``variant`` weighs them."""
        sums = Sums.of(counted, weighed, len(labels), uses_idf(variant))
        return _named(sums, labels, vocabulary, weighting_of(variant))

    @cached_property
    def words(self) -> Floats:
        """The whole (labels, words) table, made on first use."""
        return locked(self.cells.toarray())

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
        first = list(islice(jobs, 2))
        if len(first) == 1 and len(index.labels) == len(self.labels):
            [(batch, rows, amounts)] = first
            if 0 < amounts.min() <= amounts.max() < _LARGEST_WEIGHT_DEFERRED and (
                start := self._start
            ):
                builder = VocabularyBuilder()
                counted = Counted(DocumentCounts.of_batch(batch, tokenizer, builder), rows, amounts)
                return self._deferring(start, counted, list(builder.build()))
        return self.extended(((*job, None) for job in chain(first, jobs)), index, tokenizer)

    def extended(
        self,
        jobs: Iterable[tuple[Batch[Doc], Ints, Floats, Also | None]],
        index: LabelIndex[Label],
        tokenizer: Tokenizer[Doc],
    ) -> "Counts[Label]":
        """``updated``, for batches with their labels' numbers in ``index`` and their weights."""
        builder = VocabularyBuilder(self.vocabulary)
        sums, waiting, held, read = self._sums, list[Counted](), 0, 0

        def with_waiting() -> Sums:
            counted = Counted.joined(waiting)
            waiting.clear()
            more = sums.like(counted, self.weighting, len(index.labels))
            del counted  # Adding the tables is the peak of training's memory.
            return sums.plus(more)

        for batch, numbers, amounts, also in jobs:
            # Batches wait until they outweigh the table, so that remaking it costs little a token.
            if held > _LEAST_TOKENS_HELD + _TOKENS_HELD_A_CELL * len(sums.words.data):
                sums, held = with_waiting(), 0
            raw = DocumentCounts.of_batch(batch, tokenizer, builder)
            waiting.append(Counted(raw, numbers, amounts, also))
            held += len(raw.indices) + 6 * len(batch)
            read += len(batch)
            if len(index.labels) > _LABELS_BEFORE_DOUBT:  # A stream of ids may have no end.
                refuse_identifiers(len(index.labels) - len(self.labels), read, len(builder))
        refuse_identifiers(len(index.labels) - len(self.labels), read, len(builder))
        labels, places = index.ordered()
        sums = with_waiting() if waiting else sums
        sums = sums.in_rows(places[: len(sums.documents)], len(labels))
        counts = _named(sums, labels, builder.build(), self.weighting)
        if (seen := counts.occurrences > 0).all():
            return counts
        # The other words are those of documents with weight 0.
        return counts.over(np.flatnonzero(seen), counts.vocabulary.subset(seen))

    def over(
        self, words: Ints, vocabulary: Vocabulary, less: "Counts[Label] | None" = None
    ) -> "Counts[Label]":
        """The counts of ``words``, which ``vocabulary`` spells, perhaps ``less`` a part of them."""
        sums = self._sums.select(None, words)
        sums = sums if less is None else sums.plus(less._sums, -1.0)
        return _named(sums, self.labels, vocabulary, self.weighting)

    @property
    def _backlog(self) -> Backlog | None:
        """Until it is settled, the fields that grow with the vocabulary are not there."""
        return vars(self).get("_unsettled")

    @property
    def _start(self) -> Backlog | None:
        """What the next small update can add to."""
        return self._backlog or (Backlog.after(self._base) if self._base else None)

    @cached_property
    def _base(self) -> Base | None:
        """None for counts that were put together by hand, with words that never occurred."""
        return Base(self.vocabulary, self._sums) if self.occurrences.all() else None

    def _deferring(self, start: Backlog, counted: Counted, words: list[str]) -> "Counts[Label]":
        """With a few more documents, at a cost that does not grow with the vocabulary."""
        more = start.base.sums.like(counted, self.weighting, len(self.labels))
        if (backlog := start.plus(words, more)) is None:
            sums, vocabulary = self._sums.joined(self.vocabulary, more, words)
            return _named(sums, self.labels, vocabulary, self.weighting)
        counts: Counts[Label] = object.__new__(Counts)
        documents = locked(backlog.base.sums.documents + backlog.added)
        known = {"labels": self.labels, "documents": documents, "weighting": self.weighting}
        vars(counts).update(known, _unsettled=backlog)
        return counts

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            if name in attrs.fields_dict(Counts) and (backlog := self._backlog):
                sums, vocabulary = backlog.settled()
                settled = _named(sums, self.labels, vocabulary, self.weighting)
                vars(self).update(vars(settled), _unsettled=None)
            return object.__getattribute__(self, name)

    @property
    def _sums(self) -> Sums:
        by_word = self.occurrences, self.document_frequency
        return Sums(self.documents, self.cells, [table for table in by_word if table is not None])

    def __add__(self, other: "Counts[Label]") -> "Counts[Label]":
        if not isinstance(other, Counts):
            return NotImplemented
        if not self._counted_like(other):
            raise InputError("counts made for different weightings cannot be added")
        labels = united_labels(self.labels, other.labels)
        index = LabelIndex(labels)
        ours, theirs = (
            each._sums.in_rows(index.numbers(list(each.labels)), len(labels))
            for each in (self, other)
        )
        sums, vocabulary = ours.joined(self.vocabulary, theirs, other.vocabulary)
        return _named(sums, labels, vocabulary, self.weighting)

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
        if (columns < 0).any():
            return False
        documents, words, by_word = self._sums.plus(other._sums.select(None, columns), -1.0)
        return not any(table.any() for table in (documents, words.data, *by_word))

    def __hash__(self) -> int:
        return hash((self.labels, len(self.vocabulary)))

    def __repr__(self) -> str:
        return (
            f"<Counts of {self.documents.sum():,.12g} documents: "
            f"{len(self.labels):,} labels, {len(self.vocabulary):,} words>"
        )

    def _counted_like(self, other: "Counts[Label]") -> bool:
        alike = len(self._sums.by_word) == len(other._sums.by_word)
        return alike and self.weighting == other.weighting


def refuse_identifiers(labels: int, texts: int, words: int) -> None:
    """With a label for each text, scoring the corpus would cost its size squared."""
    if labels > 0.9 * texts and labels * words > _MOST_CELLS_FOR_LONE_TEXTS:
        raise LimitError(
            f"{texts:,} texts bring {labels:,} different labels: are these ids, and not classes? "
            f"With about one text a label, labels × words (here {words:,}) may be at most "
            f"{_MOST_CELLS_FOR_LONE_TEXTS:,}"
        )


def _named(
    sums: Sums, labels: tuple[Label, ...], vocabulary: Vocabulary, weighting: Weighting
) -> Counts[Label]:
    occurrences, *frequency = map(locked, sums.by_word)
    tables = locked(sums.documents), sums.words, occurrences, next(iter(frequency), None)
    return Counts(labels, vocabulary, *tables, weighting)
