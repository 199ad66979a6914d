"""Labelled texts as the readers give them, and the rules for labels."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

import attrs

from probmodels.errors import FileFormatError, LimitError
from probmodels.files.source import shown

#: Some texts, and as many labels.
Batch: TypeAlias = tuple[list[str], list[str]]

MAX_LABELS = 100_000
MAX_LABEL_LENGTH = 1_000
_WHOLE_WITH_DECIMALS = re.compile(r"(-?\d+)[.,]0{1,2}")
_INVISIBLE = "\ufeff\u200b\0"


@attrs.frozen(eq=False)
class Corpus:
    """Labelled texts that are read as they are needed. Each use reads the file afresh."""

    name: str
    _read: Callable[[], Iterable[Batch]] = attrs.field(repr=False)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        """Pairs of (text, label)."""
        return chain.from_iterable(zip(*batch, strict=True) for batch in self.batches())

    def batches(self) -> Iterator[tuple[list[str], list[str]]]:
        """Texts and their labels, some thousands at a time."""
        empty = True
        for batch in self._read():
            if batch[0]:
                empty = empty and not any(map(str.strip, batch[0]))
                yield batch
        if empty:
            raise FileFormatError(f"{self.name} holds no labelled texts, or only empty ones")

    def streams(self) -> tuple[Iterator[str], Iterator[str]]:
        """Texts and labels from one pass, for ``NaiveBayes.train(*corpus.streams())``.

        Memory holds only what one stream has read ahead of the other.
        """
        batches = self.batches()
        waiting: tuple[deque[list[str]], ...] = deque(), deque()

        def side(own: deque[list[str]]) -> Iterator[list[str]]:
            while True:
                if not own:
                    if (batch := next(batches, None)) is None:
                        return
                    for queue, part in zip(waiting, batch, strict=True):
                        queue.append(part)
                yield own.popleft()

        return chain.from_iterable(side(waiting[0])), chain.from_iterable(side(waiting[1]))

    def lists(self) -> tuple[list[str], list[str]]:
        """All the texts and all the labels, in memory."""
        texts, labels = self.streams()
        return list(texts), list(labels)


class Labels:
    """The labels of one corpus. Spellings that differ in outer space or Unicode form are one."""

    def __init__(self) -> None:
        self._by_spelling: dict[str, str] = {}
        self._first_seen: dict[str, tuple[str, str]] = {}

    def __contains__(self, spelling: str) -> bool:
        return spelling in self._by_spelling

    def one(self, spelling: str, name: str, line: int | None = None) -> str:
        """The label for a spelling that was found in the file ``name``."""
        return self._by_spelling.get(spelling) or self._add(
            spelling, name if line is None else f"{name}, line {line}"
        )

    def many(self, spellings: list[str], name: str, line_of: Callable[[int], int]) -> list[str]:
        try:
            return list(map(self._by_spelling.__getitem__, spellings))
        except KeyError:
            known = self._by_spelling.get
            return [
                known(spelling) or self.one(spelling, name, line_of(row))
                for row, spelling in enumerate(spellings)
            ]

    def _add(self, spelling: str, place: str) -> str:
        if len(spelling) > MAX_LABEL_LENGTH or len(self._by_spelling) >= MAX_LABELS:
            raise LimitError(
                f"{place}: a corpus may have {MAX_LABELS:,} labels of {MAX_LABEL_LENGTH:,} "
                f"characters at most. Is {shown(spelling)} really a label?"
            )
        label = unicodedata.normalize("NFC", spelling.strip().strip(_INVISIBLE).strip())
        if not label:
            raise FileFormatError(f"{place}: the label is missing")
        form = unicodedata.normalize("NFKC", label)
        label = form if form.isascii() else label  # Full-width letters, no-break spaces.
        first, first_place = self._first_seen.setdefault(outline(form), (label, place))
        if unicodedata.normalize("NFKC", first) != form:
            raise FileFormatError(
                f"{place}: the labels {shown(label)} and {shown(first)} ({first_place}) "
                f"differ only in {difference(label, first)}. Spell them alike"
            )
        self._by_spelling[spelling] = first
        return first


def outline(label: str) -> str:
    """What is left of a label without its likely slips: case, quotes, a full stop, 1.0 for 1."""
    bare = unicodedata.normalize("NFKC", label).casefold().strip('"').rstrip(".")
    return (whole[1] if (whole := _WHOLE_WITH_DECIMALS.fullmatch(bare)) else bare) or label


def difference(label: str, other: str) -> str:
    """How two labels of one outline differ."""
    if label.casefold() == other.casefold():
        return "letter case"
    return "decimal places" if outline(label).lstrip("-").isdecimal() else "case or punctuation"


def batched(pairs: Iterable[tuple[str, str]]) -> Iterator[Batch]:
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
