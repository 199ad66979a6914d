"""Series of numbers: a column for each feature and a row for each step."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Literal

import numpy as np

from probmodels.arrays import Floats
from probmodels.errors import FileFormatError, InputError
from probmodels.files.fields import Rows
from probmodels.files.numeric_columns import (
    MEANT_AS_NUMBER,
    SAMPLE_ROWS,
    find_series,
    only_missing,
)
from probmodels.files.source import Block, Source, Text, open_text, shown
from probmodels.files.table import MISSING, Column, Table, is_summary

_SURELY_DECIMAL_COMMA = re.compile(r"[-+−]?(?:\d+,(?:\d{1,2}|\d{4,})|(?:0|\d{4,}),\d+)(?:[eE].*)?")
_PLAIN = r"(?:[-+−]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan?|inf)"
_SPACED_NUMBERS = re.compile(rf"{_PLAIN}[ \t]* [ \t]*{_PLAIN}(?:\s|$)", re.IGNORECASE)
_TYPOGRAPHIC = str.maketrans("−－．", "--.")


def read_numbers(
    source: Source,
    *,
    columns: Column | Sequence[Column] | None = None,
    separator: str | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8",
) -> Floats:
    """A series as (time,), or (time, features) for several columns. NaN marks what is missing.

    By default every column of numbers is read, except one that only counts rows or time.
    """
    pieces = stream_numbers(
        source,
        columns=columns,
        separator=separator,
        header=header,
        decimal=decimal,
        encoding=encoding,
    )
    return np.concatenate(list(pieces))


def stream_numbers(
    source: Source,
    *,
    columns: Column | Sequence[Column] | None = None,
    separator: str | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8",
) -> Iterator[Floats]:
    """The same series in consecutive pieces, for files that outgrow memory."""
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal must be "." or ",", not {decimal!r}')
    wanted = [columns] if isinstance(columns, str | int) else list(columns or ())
    with open_text(source, encoding) as text:
        empty = True
        for piece in _pieces(text, wanted, separator, header, decimal):
            empty = False
            yield piece
        if empty:
            raise FileFormatError(f"{text.name} holds no numbers")


def _pieces(
    text: Text,
    wanted: list[Column],
    separator: str | None,
    header: bool | None,
    decimal: str | None,
) -> Iterator[Floats]:
    if not (wanted or header) and (series := _series_on_one_line(text, decimal)) is not None:
        yield series
        return
    lines = [line.strip() for line in text.head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]]
    lines = [line for line in lines if line][-5:]
    spaced = any(map(_SPACED_NUMBERS.match, lines)) and not {*",;"} & {*lines[-1]}
    if separator == " " or (separator is None and spaced):
        text, separator = Text(text.name, map(_tabs_for_spaces, text.blocks)), "\t"
    elif decimal == "," and separator is None and "\t" not in text.head:
        separator = ";"
    table = Table(text, separator)
    first, header, places = find_series(table, wanted, header)
    sample = table.top[first + header : first + SAMPLE_ROWS]
    cells = [cell.strip() for place in places for cell in sample.column(place)]
    if decimal is None and not any("." in cell for cell in cells):
        decimal = "," if any(map(_SURELY_DECIMAL_COMMA.fullmatch, cells)) else "."
    others = set() if wanted else set(range(table.top.widths[first])) - set(places)
    idle = [place for place in sorted(others) if only_missing(sample.column(place))]
    totals = _Totals()
    for rows in _steps(table, first, header):
        for place in idle:
            if any(map(MEANT_AS_NUMBER.fullmatch, map(str.strip, set(rows.column(place))))):
                raise FileFormatError(
                    f"{text.name}: column {place + 1} starts empty and has numbers further down. "
                    "Say which columns to read with columns= (--column)"
                )
        values = [_floats(text, rows.column(place), decimal, rows) for place in places]
        totals.add(rows, values)
        yield values[0] if len(values) == 1 else np.column_stack(values)
    totals.refuse_summary()


class _Totals:
    """Follows each column's sum, to know a last row of totals even where nothing calls it so."""

    def __init__(self) -> None:
        self._rows: Rows | None = None
        self._last = self._sums = self._peaks = np.zeros(1)

    def add(self, rows: Rows, columns: list[Floats]) -> None:
        values = np.nan_to_num(columns)
        before = values[:, :-1]
        with np.errstate(all="ignore"):
            self._sums = self._sums + self._last + before.sum(axis=1)
        peaks = np.maximum(np.abs(self._last), np.abs(before).max(axis=1, initial=0))
        self._rows, self._last, self._peaks = rows, values[:, -1], np.maximum(self._peaks, peaks)

    def refuse_summary(self) -> None:
        if (rows := self._rows) is None:
            return
        # Small counts often equal the sum of those before them, but then they do not stand out.
        with np.errstate(all="ignore"):
            summed = np.isclose(self._last, self._sums, rtol=1e-3, atol=0)
            summed &= np.abs(self._last) > 4 * self._peaks
        if summed.any() or is_summary(rows.cells(-1)):
            raise rows.text.error(rows.line(-1), "this row is a summary and not a step. Remove it")


def _series_on_one_line(text: Text, decimal: str | None) -> Floats | None:
    line = text.head.strip()
    if not line or "\n" in line:
        return None
    blocks = [next(text.blocks)]
    blocks += next(([block] for block in text.blocks if block.data.strip()), [])
    text.blocks = chain(blocks, text.blocks)
    marks = [mark for mark in ";,\t" if mark in line and mark != decimal]
    cells = line.rstrip(marks[0]).split(marks[0]) if marks else line.split()
    if len(blocks) > 1 or not MEANT_AS_NUMBER.fullmatch(cells[0].strip() or "0"):
        return None
    return _floats(text, cells, decimal, text.head.count("\n", 0, text.head.index(line)) + 1)


def _tabs_for_spaces(block: Block) -> Block:
    lines = block.data.split(b"\n")
    tabbed = (b"\t".join(line.removeprefix(b"# ").split()) for line in lines)
    return Block(b"\n".join(tabbed), block.first_line)


def _steps(table: Table, first: int, header: bool) -> Iterator[Rows]:
    """The rows of data. An empty one among them may be a missing step, so it cannot be skipped."""
    width = table.top.widths[first]
    gap, last = None, None
    for rows in table.body(first, header=header, blanks=True):
        steps = rows.filled > 0
        for row in np.flatnonzero(~steps & (rows.sizes == 2)).tolist():
            steps[row] = rows.written(row) == b'""'  # How pandas writes a lone missing value.
        begun = np.logical_or.accumulate(steps) | (last is not None)
        if gap is None and (gaps := begun & ~steps & (rows.widths == width)).any():
            gap = rows.line(int(gaps.argmax()))
        if steps.any():
            last = rows[steps]
            if gap is not None and gap < last.line(-1):
                raise table.text.error(gap, "the row is empty. Remove it, or write NaN if missing")
            yield last


def _floats(text: Text, cells: list[str], decimal: str | None, place: Rows | int) -> Floats:
    if decimal != ",":
        with suppress(ValueError):
            values = np.fromiter(map(float, cells), np.float64, len(cells))
            if not np.isinf(values).any():
                return values
    values = np.fromiter((_float(cell, decimal) for cell in cells), np.float64, len(cells))
    if np.isinf(values).any():
        row = int(np.isinf(values).argmax())
        raise text.error(
            place if isinstance(place, int) else place.line(row),
            f"{shown(cells[row])} is not a finite number. Write numbers with no units or thousands "
            "marks, NaN for a missing one, and give decimal= (--decimal) for a decimal comma",
        )
    return values


def _float(cell: str, decimal: str | None) -> float:
    """The number in a cell: NaN if it is missing, and infinity if it cannot be read."""
    if cell.strip().lower() in MISSING:
        return math.nan
    if decimal == ",":
        if "." in cell:
            return math.inf
        cell = cell.replace(",", ".")
    try:
        return float(cell if cell.isascii() else cell.translate(_TYPOGRAPHIC))
    except ValueError:
        return math.inf
