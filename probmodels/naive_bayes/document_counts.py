"""The document-term matrix: sparse rows of weighted word counts, and the loops over them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Self, TypeAlias, get_args

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, locked
from probmodels.compiled import kernel
from probmodels.compiled.direct import bound, direct
from probmodels.errors import InputError
from probmodels.naive_bayes.labelled import Doc
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Batch, Vocabulary, VocabularyBuilder, batches
from probmodels.tokenizers.spans import running_total
from probmodels.tokenizers.table import Ids

Frequency: TypeAlias = Literal["count", "presence", "log"]

_FREQUENCIES = get_args(Frequency)
_COUNT, _PRESENCE, _LOG = range(3)
_SHORT = 2048  # Tokens that the one-document buffers hold.

ALL_ONES = np.empty(0)


@attrs.frozen
class Weighting:
    """How one document's counts are weighed. It never depends on another document, so sums add."""

    frequency: Frequency = attrs.field(default="count")
    normalize: bool = attrs.field(default=False, converter=bool)

    @property
    def is_plain(self) -> bool:
        return self.frequency == "count" and not self.normalize

    @frequency.validator
    def _check(self, _: object, frequency: str) -> None:
        if frequency not in _FREQUENCIES:
            raise InputError(f"frequency must be one of {_FREQUENCIES}, not {frequency!r}")


@attrs.define(eq=False)
class DocumentCounts:
    """A (documents, words) matrix, in compressed sparse row form.

    ``scipy.sparse.csr_array((c.data, c.indices, c.indptr), c.shape)`` wraps it. Until it is
    ``gathered``, it has no ``data``: each entry counts once, and a word may repeat within a row.
    """

    indices: Ids = attrs.field(repr=False)
    indptr: Ints = attrs.field(repr=False)
    words: int
    data: Floats = attrs.field(default=ALL_ONES, repr=False)

    @classmethod
    def of(
        cls,
        texts: Iterable[Doc],
        tokenizer: Tokenizer[Doc],
        vocabulary: Vocabulary | VocabularyBuilder,
    ) -> Self:
        """Count each text's words: those of a vocabulary, or all of them for a builder."""
        parts = [cls(np.empty(0, np.int32), np.zeros(1, np.int64), 0, np.empty(0))]
        parts += (cls.of_batch(batch, tokenizer, vocabulary).gathered() for batch in batches(texts))
        parts[0].words = len(vocabulary)
        return cls.joined(parts)

    @classmethod
    def joined(cls, parts: Sequence["DocumentCounts"]) -> Self:
        """One below another. Either all are gathered, or none is."""
        values = [part.data for part in parts if part.data is not ALL_ONES]
        return cls(
            np.concatenate([part.indices for part in parts]),
            running_total(np.concatenate([part.sizes for part in parts])),
            max(part.words for part in parts),
            np.concatenate(values) if values else ALL_ONES,
        )

    @classmethod
    def of_batch(
        cls,
        batch: Batch[Doc],
        tokenizer: Tokenizer[Doc],
        vocabulary: Vocabulary | VocabularyBuilder,
    ) -> Self:
        """Not yet gathered, since plain counts can be scored and summed as they are."""
        return cls(*vocabulary.encode(tokenizer, batch), len(vocabulary))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.words

    @property
    def sizes(self) -> Ints:
        """The number of entries in each row."""
        return self.indptr[1:] - self.indptr[:-1]

    def toarray(self) -> Floats:
        """The dense matrix."""
        dense = np.zeros(self.shape)
        self.add_to(dense, np.arange(len(self)), np.ones(len(self)))
        return dense

    def gathered(self) -> Self:
        """The same counts, with one entry for each distinct word of a document."""
        if self.data is not ALL_ONES:
            return self
        size, longest = len(self.indices), int(self.sizes.max(initial=0))
        slots = np.empty(4 << longest.bit_length(), np.int64)
        ids, bounds, values = np.empty(size, np.int32), self.indptr.copy(), np.empty(size)
        size = _gather(self.indices, self.indptr, slots, len(slots), ids, bounds, values)
        return type(self)(ids[:size], bounds, self.words, values[:size])

    def weighed(self, weighting: Weighting) -> Self:
        """Raw counts turned into the values that ``weighting`` asks for."""
        if weighting.is_plain:
            return self
        counted = self.gathered()
        values = counted.data.copy() if counted is self else counted.data
        _weigh(counted.indptr, values, _FREQUENCIES.index(weighting.frequency), weighting.normalize)
        return type(self)(counted.indices, counted.indptr, self.words, values)

    def select(self, documents: Ints, words: Ints | None = None) -> Self:
        """Some of the rows, and of the columns."""
        source, columns = self.gathered(), np.arange(self.words) if words is None else words
        renumbered = np.full(self.words, -1, np.int32)
        renumbered[columns] = np.arange(len(columns))
        size = (source.indptr[documents + 1] - source.indptr[documents]).sum()
        ids, values = np.empty(size, np.int32), np.empty(size)
        bounds = np.zeros(len(documents) + 1, np.int64)
        _select(*source.locked_arrays(), documents, renumbered, ids, bounds, values)
        return type(self)(ids[: bounds[-1]], bounds, len(columns), values[: bounds[-1]])

    def row_sums(self, values: Floats) -> Floats:
        """For each document, the sum of ``values``, which has a number for each entry."""
        sums, filled = np.zeros(len(self)), self.sizes > 0
        sums[filled] = np.add.reduceat(values, self.indptr[:-1][filled])
        return sums

    def column_sums(self, weights: Floats) -> Floats:
        """For each word, the sum over the documents, each times its weight."""
        sums = np.zeros(self.words)
        self.add_to(sums[np.newaxis], np.zeros(len(self), np.int64), weights)
        return sums

    def add_to(self, table: Floats, rows: Ints, weights: Floats) -> None:
        """Add each document, times its weight, to its row of a (rows, words) table."""
        _add(*self.locked_arrays(), rows, weights, table)

    def locked_arrays(self) -> tuple[Ids, Ints, Floats]:
        """For kernels, which would be compiled anew for each mixture of locked and unlocked."""
        return locked(self.indices[:]), locked(self.indptr[:]), locked(self.data[:])


def one_document_weigher(weighting: Weighting) -> Callable[[Ids, Ints], tuple[Ids, Ints, Floats]]:
    """``DocumentCounts.weighed`` for a single document, in buffers that each call overwrites."""
    slots, values = np.empty(4 * _SHORT, np.int64), np.empty(_SHORT)
    ids, bounds = np.empty(_SHORT, np.int32), np.zeros(2, np.int64)
    frequency, normalize = _FREQUENCIES.index(weighting.frequency), weighting.normalize
    gather = direct(_gather, ids, bounds, slots, 4, ids, bounds, values)
    weigh = bound(_weigh, bounds, values, frequency, normalize)

    def weighed(tokens: Ids, span: Ints) -> tuple[Ids, Ints, Floats]:
        if (length := span.item(1)) >= _SHORT:
            long = DocumentCounts(tokens[:length], span, 0).weighed(weighting)
            return long.indices, long.indptr, long.data
        gather(tokens, span, slots, 4 << length.bit_length(), ids, bounds, values)
        weigh()
        return ids, bounds, values

    return weighed


@kernel
def _gather(
    tokens: Ids, spans: Ints, slots: Ints, room: int, ids: Ids, bounds: Ints, counts: Floats
) -> int:
    """Count each document's distinct tokens, and return the number of entries made.

    ``slots[:room]`` is a hash table of entry numbers from 1. Earlier documents' read as free.
    """
    for slot in range(room):
        slots[slot] = 0
    mask = room - 1
    size = 0
    for document in range(len(bounds) - 1):
        first = size
        for position in range(spans[document], spans[document + 1]):
            token = tokens[np.uint64(position)]
            slot = (int(token) * 0x9E3779B1 >> 20) & mask
            entry = slots[np.uint64(slot)]
            while entry > first and ids[np.uint64(entry - 1)] != token:
                slot = (slot + 1) & mask
                entry = slots[np.uint64(slot)]
            if entry > first:
                counts[np.uint64(entry - 1)] += 1.0
            else:
                ids[np.uint64(size)] = token
                counts[np.uint64(size)] = 1.0
                size += 1
                slots[np.uint64(slot)] = size
        bounds[document + 1] = size
    return size


@kernel
def _weigh(bounds: Ints, values: Floats, frequency: int, normalize: bool) -> None:
    for document in range(len(bounds) - 1):
        row = values[bounds[document] : bounds[document + 1]]
        squares = 0.0
        for entry in range(len(row)):
            if frequency == _PRESENCE:
                row[entry] = 1.0
            elif frequency == _LOG and row[entry] > 1.0:
                row[entry] = 1.0 + math.log(row[entry])
            squares += row[entry] * row[entry]
        if normalize and squares > 0.0:
            scale = 1.0 / math.sqrt(squares)
            for entry in range(len(row)):
                row[entry] *= scale


@kernel
def _select(
    ids: Ids,
    bounds: Ints,
    values: Floats,
    documents: Ints,
    renumbered: Ids,
    new_ids: Ids,
    new_bounds: Ints,
    new_values: Floats,
) -> None:
    size = 0
    for place in range(len(documents)):
        for entry in range(bounds[documents[place]], bounds[documents[place] + 1]):
            new_ids[size] = word = renumbered[ids[entry]]
            new_values[size] = values[entry]
            size += word >= 0
        new_bounds[place + 1] = size


@kernel
def _add(
    ids: Ids, bounds: Ints, values: Floats, rows: Ints, weights: Floats, table: Floats
) -> None:
    for document in range(len(bounds) - 1):
        row, weight = np.uint64(rows[document]), weights[document]
        if weight > 0.0:
            for entry in range(bounds[document], bounds[document + 1]):
                table[row, np.uint64(ids[np.uint64(entry)])] += weight * value_at(values, entry)


def value_at(values: Floats, entry: int) -> float:
    return values[np.uint64(entry)] if len(values) else 1.0
