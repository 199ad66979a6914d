"""A batch's tokens as ranges of one UTF-8 buffer: the form in which stages pass them on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Ints
from probmodels.compiled import kernel
from probmodels.compiled.raw import BLOCK, Bytes, copy

#: Spare bytes at the end of every buffer, so that kernels can read and write whole blocks.
PADDING = BLOCK
SPACE = ord(" ")
#: Lone surrogates are legal in a ``str``, so they are carried through like any other character.
LOSSLESS = "surrogatepass"


class Spans(NamedTuple):
    """Token i is ``text[starts[i] : stops[i] - 1]``; document d has tokens ``bounds[d:d + 2]``.

    When ``packed``, the tokens lie in order with one space before and after each. ``starts`` and
    ``stops`` are then two views of one array, and any run of tokens is a range of the text.
    """

    text: Bytes
    starts: Ints
    stops: Ints
    bounds: Ints
    packed: bool = False

    @classmethod
    def at(cls, text: Bytes, offsets: Ints, bounds: Ints | None = None) -> "Spans":
        """Packed tokens: by default, those of one document."""
        if bounds is None:
            bounds = np.array([0, len(offsets) - 1])
        return cls(text, offsets[:-1], offsets[1:], bounds, True)

    @classmethod
    def of(cls, tokens: Sequence[str], bounds: Ints | None = None) -> "Spans":
        """Pack strings. Anything else among them raises ``TypeError``."""
        joined = "\0".join(tokens)
        text = np.frombuffer(bytearray(f"\0{joined}\0{' ' * PADDING}", "utf-8", LOSSLESS), np.uint8)
        gaps = (text == 0).nonzero()[0]
        if len(gaps) != len(tokens) + 1:  # A token holds NUL itself.
            gaps = np.cumsum([0] + [len(token.encode("utf-8", LOSSLESS)) + 1 for token in tokens])
        text[gaps] = SPACE
        return cls.at(text, gaps + 1, bounds)

    def strings(self) -> list[str]:
        """Every token, of whichever document."""
        text, starts, stops, _, _ = self.pack()
        if not len(starts):
            return []
        first = int(starts[0])
        cut = text[first : stops[-1] - 1].copy()
        cut[stops[:-1] - (first + 1)] = 0
        tokens = str(cut.data, "utf-8", LOSSLESS).split("\0")
        if len(tokens) == len(starts):
            return tokens
        return [
            str(text.data[start : stop - 1], "utf-8", LOSSLESS)
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        ]

    def take(self, indices: Ints, bounds: Ints) -> "Spans":
        """Chosen tokens, as the documents ``bounds``. The text is shared."""
        return Spans(self.text, self.starts[indices], self.stops[indices], bounds)

    def pack(self) -> "Spans":
        if self.packed:
            return self
        offsets = running_total(self.stops - self.starts) + 1
        text = np.empty(offsets[-1] + PADDING, np.uint8)
        _pack(self.text, self.starts, offsets, text)
        return Spans.at(text, offsets, self.bounds)


def interleave(parts: Sequence[Spans]) -> Spans:
    """For each document, its tokens from the first part, then from the second, and so on."""
    bounds = np.sum([part.bounds for part in parts], axis=0)
    starts, stops = np.empty((2, bounds[-1]), np.int64)
    texts = [part.text[: part.stops.max(initial=0) + PADDING] for part in parts]
    firsts, shift = bounds[:-1], 0
    for part, text in zip(parts, texts, strict=True):
        sizes = np.diff(part.bounds)
        places = ranges(firsts, sizes)
        starts[places], stops[places] = part.starts + shift, part.stops + shift
        firsts, shift = firsts + sizes, shift + len(text)
    return Spans(np.concatenate(texts), starts, stops, bounds)


def running_total(sizes: Ints) -> Ints:
    """Where each of consecutive pieces starts, then where the last one stops."""
    totals = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=totals[1:])
    return totals


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """``range(start, start + size)`` for each pair, end to end."""
    totals = running_total(sizes)
    return np.repeat(starts - totals[:-1], sizes) + np.arange(totals[-1])


def copy_bytes(source: Bytes, start: int, size: int, target: Bytes, position: int) -> None:
    """For kernels. May write up to a block more than asked."""
    copy(source, start, target, position)
    while size > BLOCK:
        start, position, size = start + BLOCK, position + BLOCK, size - BLOCK
        copy(source, start, target, position)


@kernel
def _pack(source: Bytes, starts: Ints, offsets: Ints, text: Bytes) -> None:
    text[0] = SPACE
    for token in range(len(starts)):
        gap = offsets[token + 1] - 1
        copy_bytes(source, starts[token], gap - offsets[token], text, offsets[token])
        text[gap] = SPACE
