"""A delimited file: its separator, its quoting and the shape of its rows."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TypeAlias

import attrs
import numpy as np

from probmodels.errors import FileFormatError, InputError, LimitError
from probmodels.files import fields
from probmodels.files.fields import Offsets, Rows, Scan
from probmodels.files.source import MAX_ROW_BYTES, Block, Text, shown

#: A name in the header, or a number counted from 1.
Column: TypeAlias = str | int

MAX_COLUMNS = 100_000
#: How far down a header is looked for.
TOP_ROWS = 50
#: How a missing number is written, in lower case.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?"})

# A tie goes to the first: commas also turn up within texts and numbers.
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=([\t;,|])"?[\t;,| ]*\n', re.IGNORECASE)
_SUMMARY = re.compile(r"\s*(?:grand )?(?:totals?|sum|count|mean|average):?\s*", re.IGNORECASE)
_QUOTE_PROBLEMS = {
    fields.OPEN_QUOTE: "a quote opens in this row and never closes",
    fields.STRAY_QUOTE: "a quoted field in this row goes on after its closing quote. "
    'Put the whole field in quotes, and double ("") each quote within it',
}


class Table:
    """One pass over a table. ``top`` holds the rows of its first block that are not blank."""

    def __init__(self, text: Text, separator: str | None) -> None:
        self.text = text
        first = _opening(text)
        if declared := _SEPARATOR_LINE.match(text.head):
            first = Block(first.data[declared.end() :], 2)
            separator = separator or declared[1]
        self.separator = _checked(separator) if separator else _find_separator(text, first)
        self._rows = self._scanned(chain([first], text.blocks))
        for rows in self._rows:
            if rows.filled.any():
                self._head = rows
                self.top = rows[rows.filled > 0]
                return
        raise FileFormatError(f"{text.name} is empty")

    def body(self, first: int, *, header: bool, blanks: bool = False) -> Iterator[Rows]:
        """The rows from ``top[first]`` on, each of which must have as many fields as that one."""
        line, width, filled = self.top.line(first), self.top.widths[first], self.top.filled[first]
        spaces = self.top.written(first).count(f"{self.separator} ".encode())
        padded = bool(spaces >= max(filled - 1, 1))
        start = self._head.index[:, 3] >= self.top.index[first, 3] + header
        for rows in chain([self._head[start]], self._rows):
            present = rows.filled > 0
            uneven = present & ((rows.filled > width) | (rows.widths < filled))
            if uneven.any():
                row = int(uneven.argmax())
                hint = f". A field that holds {self.separator!r} must be in quotes"
                raise self.text.error(
                    rows.line(row),
                    f"{shown(rows.written(row).decode(errors='replace'))} has {rows.widths[row]} "
                    f"field(s), but line {line} has {width}{hint * int(rows.filled[row] > width)}",
                )
            if len(kept := rows if blanks or present.all() else rows[present]):
                yield attrs.evolve(kept, padded=padded)

    def first_full_row(self) -> int:
        """The first row of ``top`` that is as wide as most. Any above it may be titles."""
        return int(np.argmax(self.top.filled >= commonest(self.top.filled)))

    def row_naming(self, names: Sequence[str]) -> int:
        """The first row of ``top`` that holds all these column names."""
        wanted = set(map(folded, names))
        for row in range(min(len(self.top), TOP_ROWS)):
            if wanted <= set(map(folded, self.top.cells(row))):
                return row
        cells = self.top.cells(self.first_full_row())
        lacking = [name for name in names if folded(name) not in map(folded, cells)]
        raise FileFormatError(
            f"{self.text.name} has no column {listed(lacking)}. Its columns are {listed(cells)}"
        )

    def position(self, column: Column, cells: Sequence[str]) -> int:
        """Where a column is, from 0, in a table whose first row holds ``cells``."""
        if not is_name(column):
            if not 1 <= int(column) <= len(cells):
                raise FileFormatError(
                    f"{self.text.name} has no column {column}: they run from 1 to {len(cells)}"
                )
            return int(column) - 1
        found = [place for place, cell in enumerate(cells) if cell.strip() == column] or [
            place for place, cell in enumerate(cells) if folded(cell) == folded(str(column))
        ]
        if len(found) != 1:
            raise FileFormatError(
                f"{self.text.name} has {len(found)} columns named {shown(column)}. Give a number"
            )
        return found[0]

    def doubtful_header(self, row: int, doubt: str) -> FileFormatError:
        remedy = "Give header=True (--header) or header=False (--no-header)"
        return self.text.error(self.top.line(row), f"cannot tell {doubt}. {remedy}")

    def _scanned(self, blocks: Iterator[Block]) -> Iterator[Rows]:
        quoted = True
        rest = Block(b"", 0)
        for block in chain(blocks, [None]):
            joined = (
                Block(rest.data + block.data, rest.first_line) if block and rest.data else block
            )
            final = block is None or len(rest.data) > MAX_ROW_BYTES
            found = _scan(self.text, joined or rest, self.separator, quoted=quoted, final=final)
            quoted, rest = found.rows.quote > 0, found.rest
            if found.rows.widths.max(initial=0) > MAX_COLUMNS:
                raise LimitError(f"{self.text.name}: a row may have at most {MAX_COLUMNS:,} fields")
            yield found.rows
            if len(rest.data) > MAX_ROW_BYTES and final:
                raise LimitError(
                    f"{self.text.name}, line {rest.first_line}: a row may take at most "
                    f"{MAX_ROW_BYTES >> 20} MiB. Is a quote left open?"
                )
            if found.outcome == fields.STRAY_QUOTE or (rest.data and block is None):
                raise self.text.error(rest.first_line, _QUOTE_PROBLEMS[found.outcome])


def is_name(column: Column) -> bool:
    """Digits are a column's number, since a command line cannot tell 2 from "2"."""
    return isinstance(column, str) and not column.isdecimal()


def folded(name: str) -> str:
    """A column name without regard to case, Unicode form, or how its words are joined."""
    words = unicodedata.normalize("NFKC", name[:200]).casefold().replace("_", " ").split()
    return " ".join(words)


def counts_from_zero(cells: Sequence[str]) -> bool:
    """Whether these are 0, 1, 2 and so on, as pandas names columns and rows that have no names."""
    return bool(cells) and all(cell == str(number) for number, cell in enumerate(cells))


def is_summary(cells: Sequence[str]) -> bool:
    """Whether a row calls itself a total or the like, as a spreadsheet's last row often does."""
    return any(map(_SUMMARY.fullmatch, cells))


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (", ..." if len(names) > 20 else "")


def commonest(values: Offsets) -> int:
    """The mode; of several, the greatest."""
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts == counts.max()][-1])


def _opening(text: Text) -> Block:
    """The first block, joined to the next ones if long rows leave it too few to judge by."""
    parts, size, lines = [], 0, 0
    for data, _ in text.blocks:
        parts.append(data)
        size, lines = size + len(data), lines + data.count(b"\n")
        if lines >= TOP_ROWS or size >= MAX_ROW_BYTES // 4:
            break
    return Block(b"".join(parts), 1)


def _checked(separator: str) -> str:
    separator = "\t" if separator in ("tab", r"\t") else separator
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n ':
        raise InputError(
            f"a separator is one ASCII character, not a quote, space or line end: {separator!r}"
        )
    return separator


def _find_separator(text: Text, block: Block) -> str:
    """The separator under which most lines belong to rows of one width."""

    def regular_lines(separator: str) -> int:
        if separator.encode() not in block.data:
            return 0
        found = _scan(text, block, separator, quoted=True, final=False)
        spans = np.diff(found.rows.index[:, 3], append=found.lines)
        split = (found.rows.widths > 1) & (found.rows.filled > 0)
        if not split.any():
            return 0
        return int(spans[split & (found.rows.widths == commonest(found.rows.widths[split]))].sum())

    scores = {separator: regular_lines(separator) for separator in _SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _scan(text: Text, block: Block, separator: str, *, quoted: bool, final: bool) -> Scan:
    """Scan a block. Tab-separated files often have no quoting, and then quote marks are text.

    That shows when quoting fails, or joins lines each of which is a whole row by itself.
    """
    found = fields.scan(text, block, separator, quoted=quoted)
    failed = found.outcome == fields.STRAY_QUOTE or (final and found.outcome == fields.OPEN_QUOTE)
    if separator != "\t" or not (failed or len(found.rows) < found.lines):
        return found
    plain = fields.scan(text, block, separator, quoted=False)
    widths = plain.rows.widths[plain.rows.filled > 0]
    # Title rows may be narrower, but only above the first full row.
    widths = widths[np.argmax(widths == commonest(widths)) :]
    if failed:
        every_field_quoted = block.data.startswith(b'"') and b'"\t"' in plain.rows.written(0)
        return found if every_field_quoted else plain
    lines_are_rows = widths.min() == widths.max() == found.rows.widths.max() > 1
    joined = np.flatnonzero(np.diff(found.rows.index[:, 3], append=found.lines) > 1)[0]
    opens_in_a_row = plain.rows.widths[found.rows.index[joined, 3]] == widths[0]
    return plain if lines_are_rows and opens_in_a_row else found
