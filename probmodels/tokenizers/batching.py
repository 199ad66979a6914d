"""Reads any iterable or column once, in batches that stay in the processor's cache."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any, Generic, TypeVar, cast

import attrs
import numpy as np

from probmodels.arrays import Ints
from probmodels.checks import is_missing
from probmodels.errors import InputError, InputTypeError
from probmodels.tokenizers.arrow import ArrowTexts

Doc = TypeVar("Doc")
Item = TypeVar("Item")

_BATCH_CHARACTERS = 1 << 17
_BATCH_DOCUMENTS = 4096
_SCALE_FOR_THREADS = 6
_SCALE_FOR_BYTES = 2


@attrs.frozen(eq=False)
class Batch(Generic[Doc]):
    """Consecutive documents of the argument ``name``, the first at position ``start``."""

    source: list[Doc] | ArrowTexts = attrs.field(repr=reprlib.repr)
    start: int | None = None
    name: str = "the text"
    _sizes: Ints | None = attrs.field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def documents(self) -> list[Doc]:
        return self.source.tolist() if isinstance(self.source, ArrowTexts) else self.source

    @property
    def sizes(self) -> Ints:
        """Each document's length: in bytes for Arrow, or else in characters."""
        return _sizes(self.source) if self._sizes is None else self._sizes

    def place(self, index: int) -> str:
        """What an error calls one of the documents."""
        return self.name if self.start is None else f"{self.name}[{self.start + index}]"

    def require_present(self) -> None:
        if self._all_strings():
            return
        for index, document in enumerate(self.documents):
            if is_missing(document):
                raise InputError(
                    f"{self.place(index)} is missing ({document!r}): "
                    "drop it, or put an empty text in its place"
                ) from None

    def require_strings(self, reader: str) -> None:
        if self._all_strings():
            return
        self.require_present()
        for index, document in enumerate(self.documents):
            if not isinstance(document, str):
                raise InputTypeError(
                    f"{self.place(index)} is {described(document)}, but {reader} reads strings: "
                    "convert it, or pass a tokenizer that reads such documents"
                ) from None

    def _all_strings(self) -> bool:
        return set(map(type, self.documents)) == {str}


def described(value: object) -> str:
    """A value and its type, short enough for a message."""
    return f"{reprlib.repr(value)} ({type(value).__name__})"


def iterate(values: Iterable[Item], name: str) -> Iterator[Item]:
    """The items of any iterable or column, as plain Python values.

    Refuses what can be iterated but would give the wrong items, such as one string's characters.
    """
    if type(values) is list:
        return iter(values)
    _require_column(values, name)
    if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
        return iter(values)  # tolist would turn times in nanoseconds into integers.
    for method in ("tolist", "to_list", "to_pylist"):  # NumPy and pandas, polars, Arrow.
        if hasattr(type(values), method) and hasattr(values, "__getitem__"):
            return chain.from_iterable(_converted(values, method))
    try:
        return iter(values)
    except TypeError:
        raise InputTypeError(f"{name} must be iterable, not {described(values)}") from None


def batches(
    documents: Iterable[Doc], name: str = "texts", *, for_threads: bool = False
) -> Iterator[Batch[Doc]]:
    """Cut documents into batches of about 130,000 characters, or twice as many bytes of Arrow.

    Batches ``for_threads`` are larger, so that the threads wait for the GIL less often.
    """
    texts = ArrowTexts.of(documents)
    scale = _SCALE_FOR_THREADS if for_threads else 1 if texts is None else _SCALE_FOR_BYTES
    take = taker(documents, name) if texts is None else lambda at, count: texts[at : at + count]
    return _batches(take, name, scale * _BATCH_CHARACTERS, scale * _BATCH_DOCUMENTS)


def taker(values: Iterable[Item], name: str) -> Callable[[int, int], list[Item]]:
    """A call that gives the next items: it is told how many have gone, and how many to give."""
    if type(values) is list:  # A slice is several times faster than an iterator.
        return lambda start, count: values[start : start + count]
    stream = iterate(values, name)
    return lambda _, count: list(islice(stream, count))


def _batches(
    take: Callable[[int, int], list[Doc] | ArrowTexts], name: str, characters: int, most: int
) -> Iterator[Batch[Doc]]:
    start, wanted = 0, 128
    while taken := take(start, wanted):
        sizes = _sizes(taken)
        total = int(sizes.sum())
        if total <= 2 * characters:
            yield Batch(taken, start, name, sizes)
        else:  # The last read, which sized this one, held shorter documents.
            cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // characters)) + 1
            for first, last in pairwise([0, *cuts.tolist(), len(taken)]):
                yield Batch(taken[first:last], start + first, name, sizes[first:last])
        start += len(taken)
        wanted = min(len(taken) * characters // (total + 1) + 1, most)


def _sizes(documents: list[Doc] | ArrowTexts) -> Ints:
    if isinstance(documents, ArrowTexts):
        return documents.sizes
    try:
        return np.fromiter(map(len, cast(list[str], documents)), np.int64, len(documents))
    except TypeError:  # A plugin's documents need have no length. Tokenizing checks them.
        return np.zeros(len(documents), np.int64)


def _converted(column: Any, method: str) -> Iterator[list[Item]]:
    by_position = getattr(column, "iloc", column)
    for start in range(0, len(column), _BATCH_DOCUMENTS):
        yield getattr(by_position[start : start + _BATCH_DOCUMENTS], method)()


_FOR_A_STRING = {
    "labels": "Pass the column itself, or a list",
    "label_sets": "Pass the column itself, or a list of sets",
    "weights": "Pass a number for each item",
    "words": "Pass a list of the words themselves",
    "sentences": "Pass a list of sentences, such as read_tagged gives from a file",
}


def _require_column(values: object, name: str) -> None:
    if isinstance(values, str | bytes | bytearray):
        problem = f"a single string. {_FOR_A_STRING.get(name, 'Put it in a list')}"
    elif hasattr(type(values), "columns") or hasattr(type(values), "column_names"):
        problem = "a whole table. Pass one of its columns"
    elif isinstance(values, Mapping):
        problem = "a mapping. Pass its keys or its values"
    elif isinstance(values, set | frozenset):
        problem = "a set, which has no order. Pass a list"
    elif isinstance(values, np.ndarray | np.generic) and values.ndim != 1:
        problem = f"an array of shape {values.shape}. Pass one column"
    else:
        return
    raise InputTypeError(f"{name} must hold one item after another, but is {problem}")
