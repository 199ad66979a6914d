"""Words with ids, and batches of documents as those ids."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias, TypeVar, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Ints, locked, require
from probmodels.compiled.raw import Bytes
from probmodels.errors import InputError, InputTypeError
from probmodels.protocols import Tokenizer
from probmodels.tokenizers.batching import Batch, described, iterate
from probmodels.tokenizers.one_text import ShortScan
from probmodels.tokenizers.spans import LOSSLESS, PADDING, SPACE, Spans
from probmodels.tokenizers.table import ADD, MARK, SKIP, Ids, Table
from probmodels.tokenizers.tokenizing import is_built_in, spans_of
from probmodels.tokenizers.words import Scanned

Doc = TypeVar("Doc")

_WORDS_AT_A_TIME = 1 << 14


#: Documents as ``(ids, bounds)``: the tokens of document d are ``ids[bounds[d] : bounds[d + 1]]``.
TokenIds: TypeAlias = tuple[Ids, Ints]


class Vocabulary(Sequence[str]):
    """Distinct words in a fixed order: a word's id is its position. Immutable."""

    __slots__ = ("_table",)

    def __init__(self, words: Iterable[str] = ()) -> None:
        """Repeated words keep their first place. The words of a set are sorted."""
        make = Table.of_distinct if isinstance(words, set | frozenset) else Table.of
        self._table = make(_spans(words))

    @classmethod
    def from_arrays(cls, text: ArrayLike, offsets: ArrayLike) -> "Vocabulary":
        """The inverse of ``.text`` and ``.offsets``, which are checked and copied."""
        spans = _checked(np.asarray(text), np.asarray(offsets))
        vocabulary = cls._around(Table.of(spans))
        if len(vocabulary) != len(spans.starts):
            ids, _ = vocabulary._table.find(spans, MARK)
            repeated = vocabulary[int(ids[np.argmax(ids != np.arange(len(ids)))])]
            raise InputError(f"the vocabulary holds {described(repeated)} more than once")
        return vocabulary

    @classmethod
    def _around(cls, table: Table) -> "Vocabulary":
        vocabulary = cls.__new__(cls)
        vocabulary._table = table
        return vocabulary

    @property
    def text(self) -> Bytes:
        """Every word in UTF-8, each followed by a space."""
        return locked(self._table.text[: self.offsets[-1]])

    @property
    def offsets(self) -> Ints:
        """Where each word starts in ``text``, then the length of ``text``."""
        return locked(self._table.offsets[: len(self) + 1])

    def ids(self, words: Iterable[str]) -> Ids:
        """The id of each word; -1 for one that is unknown."""
        return self._table.find(_spans(words), MARK)[0]

    def encode(self, tokenizer: Tokenizer[Doc], batch: Batch[Doc]) -> TokenIds:
        """Tokenize a batch, skipping unknown tokens. Many threads may do so at once."""
        return self._table.find(spans_of(tokenizer, batch), SKIP)

    def reader(self, tokenizer: Tokenizer[Doc]) -> Callable[[Doc], TokenIds]:
        """``encode`` for one document at a time, with little overhead.

        It reuses its buffers: one thread may use it at a time, a result holds until the next
        call, and ``ids`` may run on past ``bounds[1]``.
        """

        def encode(document: object) -> TokenIds:
            return self.encode(tokenizer, Batch([cast(Doc, document)]))

        def prepare(spans: Spans) -> Callable[[], TokenIds]:
            encoded = np.empty(len(spans.starts), np.int32), spans.bounds
            find = self._table.finder(spans, encoded[0])

            def read() -> TokenIds:
                find()
                return encoded

            return read

        if is_built_in(tokenizer) and isinstance(tokenizer, Scanned):
            return cast(
                Callable[[Doc], TokenIds], ShortScan(tokenizer.scanner(), prepare, encode).read
            )
        return encode

    def subset(self, kept: ArrayLike) -> "Vocabulary":
        """The words chosen by a mask, or by ids in the order given."""
        chosen = np.asarray(kept)
        try:
            ids = np.arange(len(self))[chosen if chosen.size else []]
        except IndexError as error:
            raise InputError(f"cannot choose among {len(self):,} words: {error}") from None
        words = self._table.spans(0, len(self))
        return self._around(Table.of(words.take(ids.ravel(), np.array([0, ids.size]))))

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        """The id of a word."""
        word_id = int(self.ids([value])[0]) if isinstance(value, str) else -1
        if word_id not in range(len(self))[start:stop]:
            raise InputError(f"{described(value)} is not in the vocabulary")
        return word_id

    def __contains__(self, value: object) -> bool:
        return isinstance(value, str) and bool(self.ids([value])[0] >= 0)

    def __len__(self) -> int:
        return self._table.size

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = range(len(self))[operator.index(index)]
        start, stop = self._table.offsets[position : position + 2].tolist()
        return str(self._table.text.data[start : stop - 1], "utf-8", LOSSLESS)

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _WORDS_AT_A_TIME):
            yield from self._table.spans(start, min(start + _WORDS_AT_A_TIME, len(self))).strings()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocabulary):
            return NotImplemented
        return np.array_equal(self.offsets, other.offsets) and np.array_equal(self.text, other.text)

    def __hash__(self) -> int:
        return hash((len(self), self.text[:1024].tobytes()))

    def __reduce__(self) -> tuple[Callable[..., "Vocabulary"], tuple[Bytes, Ints]]:
        return type(self).from_arrays, (self.text, self.offsets)

    def __repr__(self) -> str:
        shown = [repr(word[:20]) for word in self[:5]] + ["..."] * (len(self) > 5)
        return f"<Vocabulary of {len(self):,}: {', '.join(shown)}>"


class VocabularyBuilder:
    """A growing vocabulary, for one thread. New words take the next ids as they appear."""

    def __init__(self, base: Vocabulary | None = None) -> None:
        self._table = Table() if base is None else base._table
        self._shared = base is not None

    def __len__(self) -> int:
        return self._table.size

    def encode(self, tokenizer: Tokenizer[Doc], batch: Batch[Doc]) -> TokenIds:
        """Tokenize a batch, adding its new tokens."""
        return self._own_table().find(spans_of(tokenizer, batch), ADD)

    def add(self, words: Iterable[str]) -> Ids:
        """Add words, or all of another vocabulary, and return their ids."""
        return self._own_table().find(_spans(words), ADD)[0]

    def build(self) -> Vocabulary:
        """The words so far. Adding more does not change the result."""
        self._shared = True
        return Vocabulary._around(self._table)

    def _own_table(self) -> Table:
        if self._shared:
            spare_words = 4096 + len(self) // 16
            self._table, self._shared = self._table.copy(spare_words, 16 * spare_words), False
        return self._table


def _spans(words: Iterable[str]) -> Spans:
    if type(words) is list:
        listed = words
    elif isinstance(words, Vocabulary):
        return words._table.spans(0, len(words))
    elif isinstance(words, set | frozenset):
        listed = sorted(words, key=str)
    else:
        listed = list(iterate(words, "words"))
    try:
        return Spans.of(listed)
    except TypeError:
        index = next(index for index, word in enumerate(listed) if not isinstance(word, str))
        raise InputTypeError(
            f"words[{index}] is {described(listed[index])}, not a string"
        ) from None


def _checked(text: Bytes, offsets: Ints) -> Spans:
    """Arrays from outside, as spans that a kernel can trust."""
    if text.dtype != np.uint8 or offsets.dtype.kind not in "iu" or {text.ndim, offsets.ndim} != {1}:
        raise InputError("a vocabulary is one row of bytes and one row of integer offsets")
    offsets = offsets.astype(np.int64)
    if len(offsets) == 0 or offsets[0] != 0 or offsets[-1] != len(text):
        raise InputError(
            f"a vocabulary's offsets must run from 0 to {len(text)}, its text's length"
        )
    require(np.append(True, offsets[1:] > offsets[:-1]), offsets, "offsets", "they must rise")
    text = np.concatenate([text, np.zeros(PADDING, np.uint8)])
    spaced = np.append(True, text[offsets[1:] - 1] == SPACE)
    require(spaced, offsets, "offsets", "no space ends the word before it")
    try:
        str(text.data, "utf-8", LOSSLESS)
    except UnicodeDecodeError as error:
        raise InputError(f"a vocabulary's text is not UTF-8 at byte {error.start}") from None
    return Spans.at(text, offsets)
