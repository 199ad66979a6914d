"""Documents as sparse rows of weighted word counts, and the loops that run over them."""

import math
from collections.abc import Callable, Iterable
from typing import Literal, Self, TypeAlias, get_args

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import kernel
from probmodels.compiled.direct import bound, direct
from probmodels.errors import InputError
from probmodels.naive_bayes.labels import Doc
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Encoded, Vocabulary, batches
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
class Bags:
    """Document ``d`` holds ``ids[bounds[d]:bounds[d + 1]]``, each with its value.

    Without values, each entry counts once and ids may repeat: plain counts need no gathering.
    """

    ids: Ids
    bounds: Ints
    values: Floats = ALL_ONES

    @staticmethod
    def of(encoded: Encoded) -> "Bags":
        return Bags(encoded.ids, encoded.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def gathered(self) -> "Bags":
        """The same counts, with one entry for each distinct word of a document."""
        if self.values is not ALL_ONES:
            return self
        size, longest = len(self.ids), int(np.diff(self.bounds).max(initial=0))
        slots = np.empty(4 << longest.bit_length(), np.int64)
        ids, bounds, values = np.empty(size, np.int32), self.bounds.copy(), np.empty(size)
        size = _gather(self.ids, self.bounds, slots, len(slots), ids, bounds, values)
        return Bags(ids[:size], bounds, values[:size])

    def weighed(self, weighting: Weighting) -> "Bags":
        """Raw counts turned into the values that ``weighting`` asks for."""
        if weighting.is_plain:
            return self
        counted = self.gathered()
        values = counted.values.copy() if counted is self else counted.values
        _weigh(counted.bounds, values, _FREQUENCIES.index(weighting.frequency), weighting.normalize)
        return Bags(counted.ids, counted.bounds, values)

    def select(self, documents: Ints, renumbered: Ids) -> "Bags":
        """Some of the documents, with new ids. Words renumbered to -1 are dropped."""
        source = self.gathered()
        size = (source.bounds[documents + 1] - source.bounds[documents]).sum()
        ids, bounds, values = (
            np.empty(size, np.int32),
            np.zeros(len(documents) + 1, np.int64),
            np.empty(size),
        )
        _select(
            source.ids, source.bounds, source.values, documents, renumbered, ids, bounds, values
        )
        return Bags(ids[: bounds[-1]], bounds, values[: bounds[-1]])

    def add_to(self, table: Floats, rows: Ints, weights: Floats) -> None:
        """Add each document, times its weight, to its row of a (rows, words) table."""
        _add(self.ids, self.bounds, self.values, rows, weights, table)


def one_document_weigher(weighting: Weighting) -> Callable[[Ids, Ints], tuple[Ids, Ints, Floats]]:
    """``Bags.weighed`` for a single document, in buffers that each call overwrites."""
    slots, values = np.empty(4 * _SHORT, np.int64), np.empty(_SHORT)
    ids, bounds = np.empty(_SHORT, np.int32), np.zeros(2, np.int64)
    frequency, normalize = _FREQUENCIES.index(weighting.frequency), weighting.normalize
    gather = direct(_gather, ids, bounds, slots, 4, ids, bounds, values)
    weigh = bound(_weigh, bounds, values, frequency, normalize)

    def weighed(tokens: Ids, span: Ints) -> tuple[Ids, Ints, Floats]:
        if (length := span.item(1)) >= _SHORT:
            bags = Bags(tokens[:length], span).weighed(weighting)
            return bags.ids, bags.bounds, bags.values
        gather(tokens, span, slots, 4 << length.bit_length(), ids, bounds, values)
        weigh()
        return ids, bounds, values

    return weighed


@attrs.frozen(eq=False)
class DocumentCounts:
    """A (documents, vocabulary) matrix of counts, in compressed sparse row form.

    ``scipy.sparse.csr_array((c.data, c.indices, c.indptr), c.shape)`` wraps it.
    """

    data: Floats = attrs.field(repr=False)
    indices: Ids = attrs.field(repr=False)
    indptr: Ints = attrs.field(repr=False)
    shape: tuple[int, int]

    @classmethod
    def of(cls, texts: Iterable[Doc], tokenizer: Tokenizer[Doc], vocabulary: Vocabulary) -> Self:
        """Count the words of ``vocabulary`` in each text."""
        encoded = Encoded.join([vocabulary.encode(tokenizer, batch) for batch in batches(texts)])
        bags = Bags.of(encoded).gathered()
        return cls(bags.values, bags.ids, bags.bounds, (len(bags), len(vocabulary)))

    def toarray(self) -> Floats:
        """The dense matrix."""
        dense = np.zeros(self.shape)
        dense[np.repeat(np.arange(self.shape[0]), np.diff(self.indptr)), self.indices] = self.data
        return dense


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
