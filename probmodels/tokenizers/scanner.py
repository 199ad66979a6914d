"""The compiled scanner: a small state machine over characters, whose rule is given as data.

A rule sorts characters into kinds, and says what each kind does in each state. Both go into tables,
so the loop has no branch to mispredict. A character's row is filled when it is first met.
"""

import mmap
import sys
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Ints
from probmodels.compiled import kernel
from probmodels.compiled.lanes import load
from probmodels.compiled.raw import Bytes, store
from probmodels.errors import LimitError
from probmodels.tokenizers.arrow import ArrowTexts, Points
from probmodels.tokenizers.batching import Batch
from probmodels.tokenizers.folding import NEVER, exposure, fold
from probmodels.tokenizers.spans import LOSSLESS, PADDING, SPACE, Spans, copy_bytes, running_total

LONGEST_TEXT = 250_000_000

# A character's row is a glyph, up to eight bytes of its folded form, and these facts, a byte each.
_SIZE, _KIND, _LEAD, _TRAIL = range(4)
LONGEST_FORM = 8
_MOST_KINDS = 32
_RUN = 16
_NATIVE_POINTS = f"utf-32-{sys.byteorder[0]}e"

# A move is one byte: the kind of cut, the next state times eight, and two flags.
_CUT, _STATE, _CUTS, _KEEP = 0b11, 0b111000, 1 << 6, 1 << 7


class Cut(IntEnum):
    """How a token ends before a character: the white space that is written after it."""

    WORD = SPACE
    #: One of a run of pieces, which become overlapping pairs.
    PIECE = SPACE - 1
    #: The same, and each piece is also a token by itself.
    MEANINGFUL_PIECE = SPACE - 2


_WORD, _PIECE, _MEANINGFUL = map(int, Cut)


class Move(NamedTuple):
    """What a character does: it may first end the token, and may then be kept."""

    state: int
    keep: bool
    cut: Cut | None = None


class Scanner:
    """A rule made ready to run. It may have up to eight states, and starts in state 0.

    ``kind_of`` gives the kind of one character's folded form, or None if that form must be read a
    character at a time. ``move`` takes the state, the character's kind and the next one's kind.
    White space is never kept, and a line feed must end any token and lead back to state 0.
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
        zeros = mmap.mmap(-1, 12 * (sys.maxunicode + 1), access=mmap.ACCESS_COPY)
        self.glyphs: Ints = np.frombuffer(zeros, np.int64, sys.maxunicode + 1)
        self.facts: Bytes = np.frombuffer(zeros, np.uint8, offset=self.glyphs.nbytes)
        self._learn(np.arange(128, dtype=np.uint32))
        # Runs every kernel now, so that a service's first text beyond ASCII waits for no compiler.
        self.spans(Batch(["中文"]), "")

    def spans(self, batch: Batch[str], reader: str) -> Spans:
        """The tokens of a batch. ``reader`` names the tokenizer in errors."""
        points, lengths, plain = _read(batch, reader)
        if not plain:
            points, lengths = self._settled(points, lengths)
        text, offsets = buffers_for(len(points), 1 if plain else LONGEST_FORM)
        bounds = np.empty(len(batch) + 1, np.int64)
        tables = self.glyphs, self.facts, self.moves
        has_pieces = scan(points, lengths, *tables, text, offsets, bounds)
        spans = Spans.at(text, offsets[: bounds[-1] + 1], bounds)
        return _paired(spans) if has_pieces else spans

    def _settled(self, points: Points, lengths: Ints) -> tuple[Points, Ints]:
        """Learn new characters, and fold in Python the few texts that the table cannot."""
        doubts = self._doubts(points)
        if len(doubts) and self._learn(points[doubts]):
            doubts = self._doubts(points)
        if not len(doubts):
            return points, lengths
        old = running_total(lengths + 1)
        chosen = sorted(set((old.searchsorted(doubts, "right") - 1).tolist()))
        texts = (points[old[index] : old[index + 1] - 1].data for index in chosen)
        folded = Batch([fold(str(text, _NATIVE_POINTS, LOSSLESS)) for text in texts])
        patches, _ = _code_points(folded.documents)
        self._learn(patches[self._doubts(patches)])
        lengths = lengths.copy()
        lengths[chosen] = folded.sizes
        new = running_total(lengths[chosen] + 1)
        parts, done = [], 0
        for patch, index in enumerate(chosen):
            parts += [points[done : old[index]], patches[new[patch] : new[patch + 1]]]
            done = old[index + 1]
        return np.concatenate([*parts, points[done:]]), lengths

    def _doubts(self, points: Points) -> Ints:
        positions = np.empty(len(points), np.int64)
        return positions[: find_doubts(points, self.facts, positions)]

    def _learn(self, points: Points) -> bool:
        """Fill the rows that are still empty, and say whether there were any."""
        rows = self.facts.view("<u4")
        new = set(points[rows[points] == 0].tolist())
        for point in new:
            form = fold(chr(point)) if self._folds else chr(point)
            lead, trail = exposure(form) if self._folds else (NEVER, 1)
            encoded, kind = form.encode("utf-8", LOSSLESS), self._kind_of(form)
            if kind is None or len(encoded) > LONGEST_FORM:
                encoded, kind, lead, trail = b"", 0, 0, NEVER
            # The facts mark the row as filled for other threads, so they go last, and at once.
            self.glyphs[point] = int.from_bytes(encoded.ljust(8, b"\0"), "little", signed=True)
            rows[point] = int.from_bytes([len(encoded), kind, lead, trail - 1], "little")
        return bool(new)


def buffers_for(tokens: int, size: int) -> tuple[Bytes, Ints]:
    """Room for the text and offsets of so many tokens, of ``size`` bytes and a space each."""
    # One block: glibc then keeps a batch's memory for the next, instead of faulting it in again.
    block = np.empty(tokens + 1 + (tokens * (size + 1) + PADDING) // 8 + 1, np.int64)
    return block[tokens + 1 :].view(np.uint8), block[: tokens + 1]


def _as_byte(move: Move) -> int:
    cut = 0 if move.cut is None else _CUTS | move.cut - _MEANINGFUL
    return move.state * 8 | move.keep * _KEEP | cut


def _read(batch: Batch[str], reader: str) -> tuple[Points, Ints, bool]:
    """As ``_code_points``, with each text's length."""
    sizes, source = batch.sizes, batch.source
    too_long = sizes.max(initial=0) > LONGEST_TEXT
    if isinstance(source, ArrowTexts):
        if not too_long and (decoded := source.code_points()):
            return *decoded, len(decoded[0]) == sizes.sum() + len(sizes) + 1
        return _read(Batch(batch.documents, batch.start, batch.name), reader)
    if too_long:
        place = batch.place(int(sizes.argmax()))
        raise LimitError(f"{place} is over {LONGEST_TEXT:,} characters long: cut it up")
    try:
        points, plain = _code_points(source)
    except TypeError:
        batch.require_strings(reader)
        raise
    # The kernel trusts the lengths, which a subclass of str can misreport.
    if sizes.sum() + len(sizes) + 1 != len(points):
        return _read(Batch([str.__str__(text) for text in source]), reader)
    return points, sizes, plain


def _code_points(texts: list[str]) -> tuple[Points, bool]:
    """Each text and a line feed, then one more to look ahead to; and whether all is ASCII."""
    joined = "\n".join([*texts, "\n"])
    return np.array([joined]).view(np.uint32), joined.isascii()


@kernel
def find_doubts(points: Points, facts: Bytes, positions: Ints) -> int:
    """List the characters that are new, or that folding might join to the one before."""
    found = position = 0
    while position < len(points):
        while position + _RUN <= len(points):  # Most characters join nothing, whatever is before.
            leads = NEVER
            for step in range(_RUN):
                leads &= load(facts, 4 * load(points, position + step) + _LEAD)
            if leads != NEVER:
                break
            position += _RUN
        trail = load(facts, 4 * load(points, position - 1) + _TRAIL) if position else 0
        stop = min(position + 8 * _RUN, len(points))
        while position < stop:
            row = 4 * load(points, position)
            if load(facts, row + _LEAD) <= trail:
                positions[found] = position
                found += 1
            trail = load(facts, row + _TRAIL)
            position += 1
    return found


@kernel
def scan(
    points: Points,
    lengths: Ints,
    glyphs: Ints,
    facts: Bytes,
    moves: Ints,
    text: Bytes,
    offsets: Ints,
    bounds: Ints,
) -> bool:
    """Write packed tokens, and say whether any are pieces."""
    text[0] = SPACE
    offsets[0] = written = 1
    bounds[0] = tokens = state = position = 0
    point = int(points[0])
    ahead = int(facts[4 * point + _KIND])
    for document in range(len(lengths)):
        stop = position + lengths[document] + 1
        while position < stop:
            glyph, size, kind = glyphs[np.uint64(point)], facts[np.uint64(4 * point + _SIZE)], ahead
            position += 1
            point = int(points[np.uint64(position)])
            ahead = int(facts[np.uint64(4 * point + _KIND)])
            move = moves[np.uint64(kind * _MOST_KINDS + ahead)] >> state
            state = move & _STATE
            # Everything is written, and counts only if the position then moves past it.
            cuts = move & _CUTS != 0
            text[np.uint64(written)] = _MEANINGFUL + (move & _CUT)
            written += cuts
            offsets[np.uint64(tokens + 1)] = written
            tokens += cuts
            store(text, written, glyph)
            written += size * (move & _KEEP != 0)
        bounds[document + 1] = tokens
    has_pieces = False
    for at in range(written):  # This vectorises, and so is quicker than noting each cut.
        has_pieces |= np.uint8(load(text, at) | 1) == _PIECE
    return has_pieces


def _paired(pieces: Spans) -> Spans:
    # A piece is written at most three times: alone, and in two pairs.
    count = 2 * len(pieces.starts)
    text, offsets = buffers_for(count, 3 * int(pieces.stops[-1]) // count)
    bounds = np.empty_like(pieces.bounds)
    pair(pieces.text, pieces.starts, pieces.stops, pieces.bounds, text, offsets, bounds)
    return Spans.at(text, offsets[: bounds[-1] + 1], bounds)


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
            start, stop = load(starts, piece), load(stops, piece)
            before, after = load(source, start - 1), load(source, stop - 1)
            size, joined = stop - start - 1, after != _WORD
            if after == _MEANINGFUL:
                copy_bytes(source, start, size, text, written)
                text[np.uint64(written + size)] = SPACE
                written, tokens = written + size + 1, tokens + 1
                offsets[np.uint64(tokens)] = written
            # A word is a pair with no second half. So is a run's last piece, if it counts at all.
            second, counts = (
                load(stops, piece + joined) - stop - joined,
                joined | (before != _PIECE),
            )
            copy_bytes(source, start, size, text, written)
            copy_bytes(source, stop, second, text, written + size)
            text[np.uint64(written + size + second)] = SPACE
            written += (size + second + 1) * counts
            offsets[np.uint64(tokens + 1)] = written
            tokens += counts
        bounds[document + 1] = tokens
