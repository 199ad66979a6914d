"""The hash table behind a vocabulary: open addressing, with every key compared in full."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.compiled import kernel
from probmodels.compiled.direct import bound
from probmodels.compiled.lanes import choose, load, local, store
from probmodels.compiled.raw import BLOCK, Bytes, agreement, fingerprint, mix, prefetch
from probmodels.errors import LimitError
from probmodels.tokenizers.spans import PADDING, SPACE, Spans, copy_bytes

Ids = NDArray[np.int32]

MOST_WORDS = 2**30
MARK, SKIP, ADD = range(3)  # What to do with a token that is not in the table.

_GROUP = 256
_ODD = 0x2545F4914F6CDD1D
_LOW_31 = 2**31 - 1
# They differ between processes, so that nobody can prepare words that collide.
_KEYS: Bytes = np.array([hash(f"probmodels {part}") for part in range(BLOCK)]).astype(np.uint8)


class Table:
    """Words in id order, each followed by a space, and the slots that find them.

    A slot holds a word's hash above its id plus one, so that growing never reads a word again.
    """

    def __init__(self) -> None:
        self.size = 0
        self.text: Bytes = np.zeros(1024 + PADDING, np.uint8)
        self.offsets: Ints = np.zeros(128 + 1, np.int64)
        self.keys = _KEYS

    @staticmethod
    def of(spans: Spans) -> "Table":
        table = Table()
        if count := len(spans.starts):
            table.reserve(count, int(spans.stops.sum() - spans.starts.sum()))
            table.find(spans, ADD)
        return table

    @staticmethod
    def of_distinct(words: Spans) -> "Table":
        """Packed words, which are hashed only if one is ever looked up."""
        table = Table()
        table.size, table.text = len(words.starts), words.text[1:]
        table.offsets = np.append(0, words.stops - 1)
        return table

    @cached_property
    def slots(self) -> Ints:
        return Table.of(self.spans(0, self.size)).slots if self.size else np.zeros(512, np.int64)

    def copy(self, spare_words: int = 0, spare_bytes: int = 0) -> "Table":
        copy = Table.__new__(Table)
        copy.size, copy.keys, copy.slots = self.size, self.keys, self.slots.copy()
        copy.text, copy.offsets = self.text, self.offsets
        copy._reallocate(min(spare_words, _capacity(len(self.slots)) - self.size), spare_bytes)
        return copy

    def spans(self, start: int, stop: int) -> Spans:
        """Some of the words, as one document."""
        return Spans.at(self.text, self.offsets[start : stop + 1])

    def find(self, spans: Spans, unknown: int) -> tuple[Ids, Ints]:
        """The tokens' ids, and the documents' bounds among them."""
        ids, bounds = np.empty(len(spans.starts), np.int32), spans.bounds.copy()
        done = 0
        while True:
            done, size = look_up(
                spans.text, spans.starts, spans.stops, done, bounds,
                self.text, self.offsets, self.slots, self.size, self.keys, unknown, ids,
            )  # fmt: skip
            if unknown == ADD:
                self.size = size
            if done == len(ids):
                return ids[: bounds[-1]], bounds
            # The words or their text have run out of room.
            used = int(self.offsets[size])
            free = _capacity(len(self.slots)) - size
            more = max(min(size // 2, free or size, MOST_WORDS - size), 1)
            self.reserve(more, used // 2 + int(spans.stops[done] - spans.starts[done]))

    def finder(self, spans: Spans, ids: Ids) -> Callable[[], object]:
        """A call that puts the ids of the known tokens in ``ids``, and rewrites the bounds."""
        return bound(
            look_up, spans.text, spans.starts, spans.stops, 0, spans.bounds,
            self.text, self.offsets, self.slots, self.size, self.keys, SKIP, ids,
        )  # fmt: skip

    def reserve(self, words: int, size: int) -> None:
        """Make room for more words, of ``size`` bytes in all."""
        if self.size + words > MOST_WORDS:
            raise LimitError(f"a vocabulary can hold at most {MOST_WORDS:,} words")
        slots = len(self.slots)
        while _capacity(slots) < self.size + words:
            slots *= 2
        if slots > len(self.slots):
            old, self.slots = self.slots, np.zeros(slots, np.int64)
            if self.size:
                _spread(old, self.slots)
            del old  # Before the words are copied, so that the peak is lower.
        self._reallocate(words, size)

    def _reallocate(self, words: int, size: int) -> None:
        used = self.offsets[self.size]
        text = np.empty(used + size + PADDING, np.uint8)
        offsets = np.empty(self.size + words + 1, np.int64)
        text[:used] = self.text[:used]
        offsets[: self.size + 1] = self.offsets[: self.size + 1]
        self.text, self.offsets = text, offsets


def _capacity(slots: int) -> int:
    """A small table is kept sparse to save probes, and a large one full to save memory."""
    return slots // 3 if slots <= 1 << 20 else slots * 5 // 8


@kernel
def look_up(
    source: Bytes,
    starts: Ints,
    stops: Ints,
    done: int,
    bounds: Ints,
    text: Bytes,
    offsets: Ints,
    slots: Ints,
    size: int,
    keys: Bytes,
    unknown: int,
    ids: Ids,
) -> tuple[int, int]:
    """Fill ``ids`` from ``done`` on, until the table is full. Returns ``done`` and ``size``.

    A group of tokens is hashed, guessed and then checked. Each pass fetches what the next one
    reads, and only a wrong guess takes an unforeseen branch.
    """
    count, mask = load(bounds, len(bounds) - 1), len(slots) - 1
    codes, homes = local(slots, _GROUP), local(slots, _GROUP)
    document = skipped = 0
    while done < count:
        group = choose(count - done < _GROUP, count - done, _GROUP)
        for at in range(group):
            start = load(starts, done + at)
            length = load(stops, done + at) - start - 1
            code, read = mix(length + fingerprint(keys, source, start, length), _ODD), BLOCK
            while read < length:
                code = mix(code + fingerprint(keys, source, start + read, length - read), _ODD)
                read += BLOCK
            codes[at] = code = code & _LOW_31
            prefetch(slots, code & mask)
        for at in range(group):
            code = load(codes, at)
            first, second = load(slots, code & mask), load(slots, code + 1 & mask)
            guess = choose(first >> 32 == code, first, second) & _LOW_31
            store(ids, done + at, guess)
            prefetch(offsets, guess)
        for at in range(group):
            guess = load(ids, done + at)
            homes[at] = home = load(offsets, guess - (guess > 0))
            prefetch(text, home)
            prefetch(text, home + BLOCK - 1)

        for at in range(group):
            start, guess, home = load(starts, done), int(load(ids, done)), load(homes, at)
            length = load(stops, done) - start - 1
            fits = load(offsets, guess) - home - 1 == length
            if not fits or agreement(source, start, text, home) < length:
                slot = code = load(codes, at)
                while True:
                    entry = load(slots, slot & mask)
                    guess = entry & _LOW_31
                    if guess == 0:
                        break
                    home = load(offsets, guess - 1)
                    if entry >> 32 == code and load(offsets, guess) - home - 1 == length:
                        read, shared = 0, BLOCK
                        while shared == BLOCK and read < length:
                            shared = agreement(source, start + read, text, home + read)
                            read += shared
                        if read >= length:
                            break
                    slot += 1
                if guess == 0 and unknown == ADD:
                    home = load(offsets, size)
                    if size + 1 == len(offsets) or home + length + PADDING >= len(text):
                        return done, size
                    copy_bytes(source, start, length, text, home)
                    store(text, home + length, SPACE)
                    guess = size = size + 1
                    store(offsets, size, home + length + 1)
                    store(slots, slot & mask, code << 32 | size)
                elif guess == 0 and unknown == SKIP:
                    while load(bounds, document) <= done:
                        store(bounds, document, load(bounds, document) - skipped)
                        document += 1
                    done, skipped = done + 1, skipped + 1
                    continue
            store(ids, done - skipped, guess - 1)
            done += 1
    for later in range(document, len(bounds)):
        bounds[later] -= skipped
    return done, size


@kernel
def _spread(old: Ints, slots: Ints) -> None:
    """Move entries to more slots. Earlier words, which are the commoner, stay nearest home."""
    mask = len(slots) - 1
    for index in range(len(old)):
        entry = old[index]
        slot = entry >> 32 & mask
        while entry != 0:
            holder = slots[slot]
            if holder == 0 or holder & _LOW_31 > entry & _LOW_31:
                slots[slot], entry = entry, holder
            slot = slot + 1 & mask
