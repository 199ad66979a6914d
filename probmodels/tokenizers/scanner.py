"""The compiled scanner: a small state machine over characters, whose rule is given as data.

A rule sorts characters into kinds, and says what each kind does in each state. Both go into tables,
so the loop has no branch to mispredict. A character's row is filled when it is first met.
"""

import mmap
import sys
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.compiled import kernel
from probmodels.compiled.raw import Bytes, store
from probmodels.errors import LimitError
from probmodels.tokenizers.batching import Batch
from probmodels.tokenizers.folding import NEVER, exposure, fold
from probmodels.tokenizers.spans import LOSSLESS, PADDING, SPACE, Spans, copy_bytes, running_total

Points: TypeAlias = NDArray[np.uint32]

LONGEST_TEXT = 250_000_000

# A character's row is two integers: up to eight bytes of its folded form, then these single bytes.
_SIZE, _KIND, _LEAD, _TRAIL = 0, 8, 16, 24
LONGEST_FORM = 8
_MOST_KINDS = 32

# A move is one byte: three flags, the next state times eight, and the kind of cut.
_KEEP, _CUTS, _STATE, _CUT = 1, 2, 0b111000, 6


class Cut(IntEnum):
    """How a token ends before a character. The byte after the token is a space plus this."""

    WORD = 0
    #: One of a run of pieces, which become overlapping pairs.
    PIECE = 1
    #: The same, and each piece is also a token by itself.
    MEANINGFUL_PIECE = 2


class Move(NamedTuple):
    """What a character does: it may first end the token, and may then be kept."""

    state: int
    keep: bool
    cut: Cut | None = None


class Scanner:
    """A rule made ready to run. It may have up to eight states, and starts in state 0.

    ``kind_of`` gives the kind of one character's folded form, or None if that form must be read a
    character at a time. ``move`` takes the state, the character's kind and the next one's kind.
    A line feed must end any token and lead back to state 0.
    """

    def __init__(
        self,
        kinds: int,
        kind_of: Callable[[str], int | None],
        move: Callable[[int, int, int], Move],
        *,
        folds: bool,
    ) -> None:
        self._kind_of = kind_of
        self._folds = folds
        moves = np.zeros((_MOST_KINDS, _MOST_KINDS, 8), np.uint8)
        moves[:kinds, :kinds] = [
            [[_as_byte(move(state, kind, ahead)) for state in range(8)] for ahead in range(kinds)]
            for kind in range(kinds)
        ]
        self.moves: Ints = moves.view(np.int64).ravel()
        # Only the pages that are written take memory. NumPy's own zeros would ask for huge pages.
        zeros = mmap.mmap(-1, 16 * (sys.maxunicode + 1), access=mmap.ACCESS_COPY)
        self.rows: Ints = np.frombuffer(zeros, np.int64)
        self._learn(np.arange(128, dtype=np.uint32))

    def spans(self, batch: Batch[str], reader: str) -> Spans:
        """The tokens of a batch. ``reader`` names the tokenizer in errors."""
        lengths = batch.lengths
        if lengths.max(initial=0) > LONGEST_TEXT:
            place = batch.place(int(lengths.argmax()))
            raise LimitError(f"{place} is over {LONGEST_TEXT:,} characters long: cut it up")
        try:
            points, plain = _code_points(batch.documents)
        except TypeError:
            batch.require_strings(reader)
            raise
        # The kernel trusts the lengths, which a subclass of str can misreport.
        if lengths.sum() + len(lengths) + 1 != len(points):
            return self.spans(Batch([str.__str__(text) for text in batch.documents]), reader)
        if not plain:
            points, lengths = self._settled(batch.documents, points, lengths)
        text, offsets = buffers_for(len(points), 1 if plain else LONGEST_FORM)
        bounds = np.empty(len(batch) + 1, np.int64)
        has_pieces = scan(points, lengths, self.rows, self.moves, text, offsets, bounds)
        spans = Spans.at(text, offsets[: bounds[-1] + 1], bounds)
        return _paired(spans) if has_pieces else spans

    def _settled(self, texts: list[str], points: Points, lengths: Ints) -> tuple[Points, Ints]:
        """Learn new characters, and fold in Python the few texts that the table cannot."""
        doubts = self._doubts(points)
        if len(doubts) and self._learn(points[doubts]):
            doubts = self._doubts(points)
        if not len(doubts):
            return points, lengths
        old = running_total(lengths + 1)
        chosen = sorted(set((old.searchsorted(doubts, "right") - 1).tolist()))
        folded = Batch([fold(texts[index]) for index in chosen])
        patches, _ = _code_points(folded.documents)
        self._learn(patches[self._doubts(patches)])
        lengths = lengths.copy()
        lengths[chosen] = folded.lengths
        new = running_total(lengths[chosen] + 1)
        parts, done = [], 0
        for patch, index in enumerate(chosen):
            parts += [points[done : old[index]], patches[new[patch] : new[patch + 1]]]
            done = old[index + 1]
        return np.concatenate([*parts, points[done:]]), lengths

    def _doubts(self, points: Points) -> Ints:
        positions = np.empty(len(points), np.int64)
        return positions[: find_doubts(points, self.rows, positions)]

    def _learn(self, points: Points) -> bool:
        """Fill the rows that are still empty, and say whether there were any."""
        new = set(points[self.rows[2 * points + 1] == 0].tolist())
        for point in new:
            form = fold(chr(point)) if self._folds else chr(point)
            lead, trail = exposure(form) if self._folds else (NEVER, 1)
            encoded, kind = form.encode("utf-8", LOSSLESS), self._kind_of(form)
            if kind is None or len(encoded) > LONGEST_FORM:
                encoded, kind, lead = b"", 0, 0
            # The second integer marks the row as filled for other threads, so it goes last.
            self.rows[2 * point] = int.from_bytes(encoded.ljust(8, b"\0"), "little", signed=True)
            self.rows[2 * point + 1] = (
                len(encoded) | kind << _KIND | lead << _LEAD | trail << _TRAIL
            )
        return bool(new)


def buffers_for(tokens: int, size: int) -> tuple[Bytes, Ints]:
    """Room for the text and offsets of so many tokens, of ``size`` bytes and a space each."""
    # One block: glibc then keeps a batch's memory for the next, instead of faulting it in again.
    block = np.empty(tokens + 1 + (tokens * (size + 1) + PADDING) // 8 + 1, np.int64)
    return block[tokens + 1 :].view(np.uint8), block[: tokens + 1]


def _as_byte(move: Move) -> int:
    cut = 0 if move.cut is None else _CUTS | move.cut << _CUT
    return move.state * 8 | move.keep * _KEEP | cut


def _code_points(texts: list[str]) -> tuple[Points, bool]:
    """Each text and a line feed, then one more to look ahead to; and whether all is ASCII."""
    joined = "\n".join([*texts, "\n"])
    return np.array([joined]).view(np.uint32), joined.isascii()


@kernel
def find_doubts(points: Points, rows: Ints, positions: Ints) -> int:
    """List the characters that are new, or that folding might join to the one before."""
    found = position = 0
    trail = 1
    while position < len(points):
        stop = position + 64
        if stop < len(points):
            high_bits = 0
            for step in range(64):
                high_bits |= points[np.uint64(position + step)] >> 7
            if high_bits == 0:  # ASCII is always known, and joins nothing before it.
                position += 63
        else:
            stop = len(points)
        while position < stop:
            facts = rows[2 * points[np.uint64(position)] + 1]
            if (facts >> _LEAD & 255) < trail:
                positions[found] = position
                found += 1
            trail = facts >> _TRAIL | (facts == 0)
            position += 1
    return found


@kernel
def scan(
    points: Points, lengths: Ints, rows: Ints, moves: Ints, text: Bytes, offsets: Ints, bounds: Ints
) -> bool:
    """Write packed tokens, and say whether any are pieces."""
    text[0] = SPACE
    offsets[0] = written = 1
    bounds[0] = tokens = state = seen = position = 0
    row = 2 * points[0]
    ahead = rows[row + 1]
    for document in range(len(lengths)):
        stop = position + lengths[document] + 1
        while position < stop:
            glyph, facts = rows[row], ahead
            position += 1
            row = 2 * points[np.uint64(position)]
            ahead = rows[row + 1]
            choices = moves[(facts >> _KIND & 31) * _MOST_KINDS + (ahead >> _KIND & 31)]
            move = choices >> state
            state = move & _STATE
            seen |= move
            # Everything is written, and counts only if the position then moves past it.
            cuts = move >> 1 & 1
            text[np.uint64(written)] = SPACE + (move >> _CUT & 3)
            written += cuts
            offsets[np.uint64(tokens + 1)] = written
            tokens += cuts
            store(text, written, glyph)
            written += facts & 15 & -(move & _KEEP)
        bounds[document + 1] = tokens
    return seen >> _CUT & 3 != 0


def _paired(pieces: Spans) -> Spans:
    # A piece is written at most three times: alone, and in two pairs.
    count = 2 * len(pieces.starts)
    text, offsets = buffers_for(count, 3 * int(pieces.stops[-1]) // count)
    bounds = np.empty_like(pieces.bounds)
    pair(pieces.text, pieces.starts, pieces.stops, pieces.bounds, text, offsets, bounds)
    return Spans.at(text, offsets[: bounds[-1] + 1], bounds)


_WORD, _MEANINGFUL = SPACE + Cut.WORD, SPACE + Cut.MEANINGFUL_PIECE


@kernel
def pair(
    source: Bytes, starts: Ints, stops: Ints, old: Ints, text: Bytes, offsets: Ints, bounds: Ints
) -> None:
    """Copy words as they are, and runs of pieces as overlapping pairs."""
    text[0] = SPACE
    offsets[0] = written = 1
    bounds[0] = tokens = 0
    for document in range(len(old) - 1):
        for piece in range(old[document], old[document + 1]):
            start, size = starts[piece], stops[piece] - starts[piece] - 1
            before, after = source[start - 1], source[start + size]
            if before == after == _WORD or before == _MEANINGFUL or after == _MEANINGFUL:
                copy_bytes(source, start, size, text, written)
                text[written + size] = SPACE
                written += size + 1
                tokens += 1
                offsets[tokens] = written
            if after != _WORD:
                following = stops[piece + 1] - stops[piece]
                copy_bytes(source, start, size, text, written)
                copy_bytes(source, stops[piece], following, text, written + size)
                written += size + following
                text[written - 1] = SPACE
                tokens += 1
                offsets[tokens] = written
        bounds[document + 1] = tokens
