"""Columns that hold their text as UTF-8, read without making a Python string of each."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.compiled import kernel
from probmodels.compiled.raw import Bytes, load

Points: TypeAlias = NDArray[np.uint32]

_FEWEST_ROWS = 128  # A list of fewer takes less time to make than Arrow takes to set up.
_RUN = 64
_PADDING = np.zeros(_RUN, np.uint8)
_LINE_FEED = ord("\n")
_OFFSETS = {"string": np.int32, "large_string": np.int64}


class ArrowTexts:
    """Strings in any of Arrow's layouts. A slice is one array of bytes and offsets, for reading."""

    def __init__(self, column: Any) -> None:
        self._column = column

    @classmethod
    def of(cls, values: Any) -> "ArrowTexts | None":
        """A view of an Arrow, pandas or polars column, or None if it must be read as a list."""
        library = type(values).__module__.partition(".")[0]
        if not _holds_text(values, library) or len(values) < _FEWEST_ROWS:
            return None
        try:
            import pyarrow as pa
        except ImportError:
            return None
        if library == "pandas":
            values = pa.array(values)
        elif library == "polars":
            values = pa.chunked_array(values.cast(str))
        texts = cls(values)
        try:
            texts[:1]
        except pa.ArrowNotImplementedError:
            return None
        return None if values.null_count else texts  # The list's error names the gap.

    def __len__(self) -> int:
        return len(self._column)

    def __getitem__(self, rows: slice) -> "ArrowTexts":
        part = self._column[rows]
        if hasattr(part, "chunks"):
            is_whole = part.num_chunks == 1
            part = part.chunk(0) if is_whole else part.cast("large_string").combine_chunks()
        return ArrowTexts(part if str(part.type) in _OFFSETS else part.cast("large_string"))

    def tolist(self) -> list[Any]:
        return list(self._column.to_pylist())

    def distinct(self) -> tuple[list[Any], NDArray[np.int32]] | None:
        """The strings as they first appear, and each row's place among them, if none is null."""
        coded = self[:]._column.dictionary_encode()
        if coded.null_count:
            return None
        rows = np.from_dlpack(coded.indices)  # to_numpy would import pandas.
        return coded.dictionary.to_pylist(), rows.view(np.int32)

    @cached_property
    def sizes(self) -> Ints:
        """Each text's length in bytes."""
        return np.subtract(self._offsets[1:], self._offsets[:-1], dtype=np.int64)

    def code_points(self) -> tuple[Points, Ints] | None:
        """What the scanner reads, and each length. None for a null, or anything but UTF-8."""
        buffer, sizes = np.frombuffer(self._column.buffers()[2] or b"", np.uint8), self.sizes
        data = np.concatenate([buffer[self._offsets[0] : self._offsets[-1]], _PADDING])
        if self._column.null_count or sizes.min() < 0 or sizes.sum() + len(_PADDING) != len(data):
            return None
        points, lengths = np.empty(len(data) + len(sizes), np.uint32), np.empty_like(sizes)
        count = _decode(data, sizes, points, lengths)
        return (points[:count], lengths) if count else None

    @cached_property
    def _offsets(self) -> Ints:
        column, kind = self._column, _OFFSETS[str(self._column.type)]
        offsets = np.frombuffer(column.buffers()[1], kind, column.offset + len(column) + 1)
        return offsets[column.offset :]


def _holds_text(values: Any, library: str) -> bool:
    kind: Any = getattr(values, "dtype", None)
    if library == "polars":
        return type(kind).__name__ in ("String", "Categorical", "Enum")
    if library == "pandas":
        kind = kind.categories.dtype if hasattr(kind, "categories") else kind
        if not hasattr(kind, "pyarrow_dtype"):
            return getattr(kind, "storage", None) == "pyarrow"
        kind = kind.pyarrow_dtype
    elif library == "pyarrow" and hasattr(values, "null_count"):
        kind = values.type
    else:
        return False
    kind = kind.value_type if hasattr(kind, "index_type") else kind
    return str(kind) in (*_OFFSETS, "string_view")


@kernel
def _decode(data: Bytes, sizes: Ints, points: Points, lengths: Ints) -> int:
    """Fill ``points`` and ``lengths``. Returns the number of points, or 0 if it is not UTF-8."""
    position = count = faults = unpacked = sound = 0
    for document in range(len(sizes)):
        first, stop = count, position + sizes[document]
        faults |= data[position] & 0xC0 == 0x80
        while position < stop:  # ASCII is only widened.
            high = np.uint8(0)
            for step in range(_RUN):
                points[np.uint64(count + step)] = byte = data[np.uint64(position + step)]
                high = max(high, byte)
            if high >= 0x80:
                break
            count += min(stop - position, _RUN)
            position = min(stop, position + _RUN)
        is_ascii = position == stop
        for at in range(position, stop):
            points[np.uint64(count)] = load(data, at)
            count += bool(np.int8(data[np.uint64(at)]) >= -64)  # Not a continuation byte.
        lengths[document], position = count - first, stop
        points[count] = points[count + 1] = _LINE_FEED
        count += 1
        if is_ascii or document == len(sizes) - 1:  # A long run of texts vectorises better.
            end = first if is_ascii else count
            sound += int(_unpack(points, unpacked, end)) + count - end
            unpacked = count
    return 0 if faults or sound != position + len(sizes) else count + 1


def _unpack(points: Points, start: int, stop: int) -> np.uint32:
    """Turn each character's bytes into its number. Returns how many bytes were well formed."""
    u32, total = np.uint32, np.uint32(0)  # Narrow numbers and no branches, so that it vectorises.
    for index in range(np.uint64(start), np.uint64(stop)):
        word = points[index]
        two = u32((word & 31) << 6 | word >> 8 & 63)
        three = u32(two << 6 | word >> 16 & 63)
        four = u32((three & 0x7FFF) << 6 | word >> 24 & 63)
        point, size = u32(word & 127), u32(u32(word & 0x80) == 0)
        if (u32(word & 0xC0E0) == 0x80C0) & (two >= 0x80):
            point, size = two, u32(2)
        if (u32(word & 0xC0C0F0) == 0x8080E0) & (three >= 0x800) & (u32(three & 0xF800) != 0xD800):
            point, size = three, u32(3)
        if (u32(word & 0xC0C0C0F8) == 0x808080F0) & (four >= 0x10000) & (four <= 0x10FFFF):
            point, size = four, u32(4)
        points[index], total = point, u32(total + size)
    return total
