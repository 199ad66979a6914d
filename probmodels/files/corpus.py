"""Labelled texts as the readers give them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Generic, NamedTuple, TypeAlias

import attrs
from typing_extensions import TypeVar

from probmodels.errors import FileFormatError

#: One label, or a set of them.
Label = TypeVar("Label", default=str)
_Item = TypeVar("_Item")
#: Some texts, and as many labels.
Batch: TypeAlias = tuple[list[str], list[Label]]


class Columns(NamedTuple):
    """The columns of a table that were read, and those that were left."""

    text: tuple[str, ...]
    label: str
    left: tuple[str, ...]


@attrs.define(eq=False)
class Corpus(Generic[Label]):
    """Labelled texts that are read as they are needed. Each use reads the file afresh."""

    name: str
    _read: Callable[[], Iterable[Batch[Label] | Columns]] = attrs.field(repr=False)
    #: Known once reading has begun. None for a source that is not a table.
    columns: Columns | None = attrs.field(default=None, init=False)

    def __iter__(self) -> Iterator[tuple[str, Label]]:
        """Pairs of (text, label)."""
        return chain.from_iterable(zip(*batch, strict=True) for batch in self.batches())

    def batches(self) -> Iterator[tuple[list[str], list[Label]]]:
        """Texts and their labels, some thousands at a time."""
        empty = True
        for batch in self._read():
            if isinstance(batch, Columns):
                self.columns = batch
            elif batch[0]:
                empty = empty and not any(map(str.strip, batch[0]))
                yield batch
        if empty:
            raise FileFormatError(f"{self.name} holds no labelled texts, or only empty ones")

    def streams(self) -> tuple[Iterator[str], Iterator[Label]]:
        """Texts and labels from one pass, for ``NaiveBayes.train(*corpus.streams())``.

        Memory holds only what one stream has read ahead of the other.
        """
        batches, texts, labels = self.batches(), deque[list[str]](), deque[list[Label]]()

        def side(own: deque[list[_Item]]) -> Iterator[list[_Item]]:
            while True:
                if not own:
                    if (batch := next(batches, None)) is None:
                        return
                    texts.append(batch[0])
                    labels.append(batch[1])
                yield own.popleft()

        return chain.from_iterable(side(texts)), chain.from_iterable(side(labels))

    def lists(self) -> tuple[list[str], list[Label]]:
        """All the texts and all the labels, in memory."""
        texts, labels = self.streams()
        return list(texts), list(labels)


def batched(pairs: Iterable[tuple[str, Label]]) -> Iterator[Batch[Label]]:
    """Gather (text, label) pairs into batches of about a megabyte."""
    remaining = iter(pairs)
    while True:
        texts, labels, size = [], [], 0
        for text, label in islice(remaining, 10_000):
            texts.append(text)
            labels.append(label)
            if (size := size + len(text)) >= 1 << 20:
                break
        if not texts:
            return
        yield texts, labels
