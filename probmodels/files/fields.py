"""Cuts a block of CSV or TSV into rows and fields. Only the fields asked for become strings."""

from typing import NamedTuple, Self, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools
from probmodels.compiled import kernel
from probmodels.files.source import Block, Text

Bytes: TypeAlias = NDArray[np.uint8]
Offsets: TypeAlias = NDArray[np.int32]

COMPLETE, OPEN_QUOTE, STRAY_QUOTE = range(3)
_LINE_FEED, _SPACE, _TAB, _QUOTE = b'\n \t"'
_NO_QUOTE = -1
# Blocks hold no carriage returns, so one can stand between gathered fields.
_BETWEEN = ord("\r")


@attrs.frozen(eq=False)
class Rows:
    """Rows of one block. Field ``i`` lies between ``edges[i]`` and ``edges[i + 1]``."""

    text: Text
    block: Block
    quote: int
    edges: Offsets
    index: Offsets  # For each row: first field, width, filled width, line within the block.
    padded: bool = False  # Whether a space follows each separator.

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, chosen: slice | Bools) -> Self:
        return attrs.evolve(self, index=self.index[chosen])

    @property
    def widths(self) -> Offsets:
        return self.index[:, 1]

    @property
    def filled(self) -> Offsets:
        """Widths, less the blank fields that end each row."""
        return self.index[:, 2]

    @property
    def sizes(self) -> Offsets:
        """Each row's length in bytes, without its line end."""
        firsts = self.index[:, 0]
        sizes: Offsets = self.edges[firsts + self.widths] - self.edges[firsts] - 1
        return sizes

    @property
    def may_span_lines(self) -> Bools:
        """Rows that the next does not follow on the very next line, and the last."""
        return np.append(np.diff(self.index[:, 3]) > 1, True)

    def line(self, row: int) -> int:
        return self.block.first_line + int(self.index[row, 3])

    def written(self, row: int) -> bytes:
        """One row as the file has it."""
        first, width = self.index[row, :2]
        return self.block.data[self.edges[first] + 1 : self.edges[first + width]]

    def cells(self, row: int) -> list[str]:
        first, width = self.index[row, :2]
        return self._strings(np.arange(first, first + width, dtype=np.int32))

    def column(self, column: int) -> list[str]:
        """One field of each row; empty where a row is too short."""
        return self._strings(np.where(column < self.widths, self.index[:, 0] + column, -1))

    def _strings(self, fields: Offsets) -> list[str]:
        data = np.frombuffer(self.block.data, np.uint8)
        out = np.empty(len(data) + len(fields), np.uint8)
        size = _gather(data, self.edges, fields, self.quote, self.padded, out)
        try:
            return str(out[:size].data, "utf-8").split("\r")[:-1]
        except UnicodeDecodeError:
            self.text.decode(self.block)  # Raises the error that names the line.
            raise


class Scan(NamedTuple):
    """The whole rows of a block, why scanning stopped, and the lines that were left."""

    rows: Rows
    outcome: int
    rest: Block

    @property
    def lines(self) -> int:
        return self.rest.first_line - self.rows.block.first_line


def scan(text: Text, block: Block, separator: str, *, quoted: bool) -> Scan:
    """Find rows and fields, with quoting as in RFC 4180 or with none."""
    data = np.frombuffer(block.data, np.uint8)
    # The kernel relies on the final line feed to end its loops.
    assert len(data) == 0 or data[-1] == _LINE_FEED
    quote = _QUOTE if quoted else _NO_QUOTE
    edges = np.empty(len(data) + 1, np.int32)
    index = np.empty((np.count_nonzero(data == _LINE_FEED), 4), np.int32)
    outcome, count, size, lines = _scan(data, ord(separator), quote, edges, index)
    rows = Rows(text, block, quote, edges, index[:count])
    return Scan(rows, outcome, Block(block.data[size:], block.first_line + lines))


def _at(data: Bytes, position: int) -> np.uint8:
    byte: np.uint8 = data[np.uint64(position)]  # Unsigned, to spare the check for negatives.
    return byte


def _after_spaces(data: Bytes, position: int) -> int:
    while _at(data, position) == _SPACE:
        position += 1
    return position


@kernel
def _scan(
    data: Bytes, separator: int, quote: int, edges: Offsets, index: Offsets
) -> tuple[int, int, int, int]:
    """Fill ``edges`` and ``index``. Returns the outcome, and the rows, bytes and lines taken."""
    position = field = row = line = 0
    edges[0] = -1
    while position < len(data):
        row_start, first_field, first_line, filled = position, field, line, 0
        while True:
            position = opening = _after_spaces(data, position)
            if _at(data, position) == quote:
                while _at(data, position) == quote:  # A doubled quote closes and opens again.
                    position += 1
                    while position < len(data) and _at(data, position) != quote:
                        line += 1 if _at(data, position) == _LINE_FEED else 0
                        position += 1
                    if position == len(data):
                        return OPEN_QUOTE, row, row_start, first_line
                    position += 1
                blank = position == opening + 2
                position = _after_spaces(data, position)
                if _at(data, position) != separator and _at(data, position) != _LINE_FEED:
                    return STRAY_QUOTE, row, row_start, first_line
            else:
                while _at(data, position) != separator and _at(data, position) != _LINE_FEED:
                    position += 1
                blank = position == opening + (1 if _at(data, opening) == _TAB != separator else 0)
            field += 1
            edges[field] = position
            if not blank:
                filled = field - first_field
            position += 1
            if _at(data, position - 1) == _LINE_FEED:
                break
        index[row, 0] = first_field
        index[row, 1] = field - first_field
        index[row, 2] = filled
        index[row, 3] = first_line
        row += 1
        line += 1
    return COMPLETE, row, position, line


def _copy(source: Bytes, target: Bytes) -> bool:
    """Copy, and tell whether there was a quote. With no branch in it, the loop vectorises."""
    found = False
    for position in range(len(source)):
        target[position] = source[position]
        found |= source[position] == _QUOTE
    return found


def _copy_undoubled(source: Bytes, target: Bytes) -> int:
    position = size = 0
    while position < len(source):
        target[size] = source[position]
        position += 2 if source[position] == _QUOTE else 1
        size += 1
    return size


@kernel
def _gather(
    data: Bytes, edges: Offsets, fields: Offsets, quote: int, padded: bool, out: Bytes
) -> int:
    """Copy fields to ``out`` without their quoting; -1 is an empty one. Returns the size."""
    size = 0
    for chosen in range(len(fields)):
        field = fields[chosen]
        if field >= 0:
            start, stop = edges[field] + 1, edges[field + 1] + 0
            opening = _after_spaces(data, start)
            quoted = _at(data, opening) == quote
            if quoted:
                start, stop = opening + 1, stop - 1
                while _at(data, stop) != quote:
                    stop -= 1
            elif padded:
                start = opening
            source, target = data[start:stop], out[size:]
            has_quotes = _copy(source, target)
            size += _copy_undoubled(source, target) if quoted and has_quotes else len(source)
        out[size] = _BETWEEN
        size += 1
    return size
