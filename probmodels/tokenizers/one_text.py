"""The batch kernels, bound once to small buffers so that one short text costs little overhead."""

from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from probmodels.arrays import Ints
from probmodels.compiled.direct import bound, direct
from probmodels.compiled.raw import Bytes
from probmodels.tokenizers.scanner import (
    LONGEST_FORM,
    Scanner,
    buffers_for,
    find_doubts,
    pair,
    scan,
)
from probmodels.tokenizers.spans import Spans

Result = TypeVar("Result")

_ROOM = 1024


class ShortScan(Generic[Result]):
    """Scans one text at a time, for one thread at a time.

    ``prepare`` is given spans that each call refills, as far as their ``bounds`` say, and returns
    the step that reads them. Texts that are long or need folding go to ``otherwise``.
    """

    def __init__(
        self,
        scanner: Scanner,
        prepare: Callable[[Spans], Callable[[], Result]],
        otherwise: Callable[[str], Result],
    ) -> None:
        self._facts, self._prepare, self._otherwise = scanner.facts, prepare, otherwise
        self._string = np.zeros(1, f"U{_ROOM}")
        self._points = self._string.view(np.uint32)
        self._positions = np.empty(_ROOM, np.int64)
        self._words, text, offsets = _empty_spans(_ROOM)
        lengths = np.zeros(1, np.int64)
        self._lengths = lengths.data  # Quicker to assign to than the array.
        tables = scanner.glyphs, scanner.facts, scanner.moves
        self._scan = bound(scan, self._points, lengths, *tables, text, offsets, self._words.bounds)
        self._read_words = prepare(self._words)

    def read(self, text: str) -> Result:
        if type(text) is not str or (length := len(text)) > _ROOM - 2:
            return self._otherwise(text)
        self._string[0] = text + "\n"
        if not text.isascii() and self._doubts(self._points[:length], self._facts, self._positions):
            return self._otherwise(text)
        self._lengths[0] = length
        return self._read_pairs() if self._scan() else self._read_words()

    @cached_property
    def _doubts(self) -> Callable[..., int]:
        return direct(find_doubts, self._points, self._facts, self._positions)

    @cached_property
    def _read_pairs(self) -> Callable[[], Result]:
        pairs, text, offsets = _empty_spans(3 * _ROOM)
        read = self._prepare(pairs)
        source, starts, stops, bounds, _ = self._words
        fill = bound(pair, source, starts, stops, bounds, text, offsets, pairs.bounds)

        def read_pairs() -> Result:
            fill()
            return read()

        return read_pairs


def _empty_spans(characters: int) -> tuple[Spans, Bytes, Ints]:
    text, offsets = buffers_for(characters, LONGEST_FORM)
    return Spans.at(text, offsets, np.zeros(2, np.int64)), text, offsets
