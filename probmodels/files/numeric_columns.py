"""Finds a numeric table's header, and the columns that hold its measurements."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from probmodels.errors import FileFormatError
from probmodels.files.fields import Rows
from probmodels.files.source import shown
from probmodels.files.table import (
    MISSING,
    TOP_ROWS,
    Column,
    Table,
    commonest,
    counts_from_zero,
    folded,
    is_name,
)

SAMPLE_ROWS = 200
_COUNTERS = frozenset(
    {"", "#", "day", "date", "id", "index", "month", "row", "rownames", "step", "t", "time"}
    | {"timestamp", "unnamed: 0", "week", "year"}
)
_NAME = re.compile(r"(?!#[A-Z/0]+[!?]$|(?i:missing)$)[\W_]*[^\W\d_]")
_LONG_RUN = 10
# Wider than what is accepted, so that a column of prices is refused instead of passed over.
MEANT_AS_NUMBER = re.compile(
    r"[-+−($€£ ]{0,3}(?!\d+\.\d+\.\d{4}$)"
    r"(?:[.,]?\d[\d.,'\s]*(?:e[-+]?\d+)?|inf(?:inity)?)[-)%$€£]?",
    re.IGNORECASE,
)


def find_series(
    table: Table, wanted: list[Column], stated: bool | None
) -> tuple[int, bool, list[int]]:
    """The first row to read, whether it is a header, and the columns to take."""
    top = table.top
    if names := [str(column) for column in wanted if is_name(column)]:
        first = table.row_naming(names)
        return first, True, [table.position(column, top.cells(first)) for column in wanted]
    sample = top[:SAMPLE_ROWS]
    width = commonest(sample.widths)
    meant = np.array(
        [
            [bool(MEANT_AS_NUMBER.fullmatch(cell.strip())) for cell in sample.column(place)]
            for place in range(width)
        ]
    ) & (sample.widths >= width)
    # A number or two in the title rows do not make a column of numbers.
    numeric = meant[:, len(sample) // 2 :].any(axis=1) | (meant.sum(axis=1) > 2)
    if not numeric.any():
        raise FileFormatError(f"{table.text.name} holds no column of numbers")
    first, header = _first_row(
        top, np.flatnonzero(numeric).tolist(), int(meant[numeric].any(0).argmax())
    )
    if stated is not None:
        first, header = first if stated else 0, stated
    elif header:
        _require_names(table, first, np.flatnonzero(numeric).tolist())
    else:
        header = _is_numbered_header(table, first)
    cells = top.cells(first)
    if wanted:
        return first, header, [table.position(column, cells) for column in wanted]
    below = top[first + header : first + SAMPLE_ROWS]
    places = np.flatnonzero(numeric[: len(cells)]).tolist()
    measured = [p for p in places if not (header and _is_counter(cells[p], below.column(p)))]
    for place in measured if len(measured) > 1 else ():
        if _looks_like_time(below.column(place)):
            raise FileFormatError(
                f"{table.text.name}: cannot tell whether column {place + 1} is a measurement or "
                "only counts rows or time. Say which columns to read with columns= (--column)"
            )
    return first, header, measured or places[-1:]


def _first_row(top: Rows, numeric: Sequence[int], first_number: int) -> tuple[int, bool]:
    """The header if there is one above the first number, and otherwise the first row of data."""
    header = None
    for row in range(min(first_number, TOP_ROWS)):
        cells = top.cells(row)
        names = [cells[place] if place < len(cells) else "" for place in numeric]
        if len(cells) <= numeric[-1] or cells[0].startswith("# ") or only_missing(names):
            continue
        # Below a header, only a gap shows that it was a title. Otherwise this is faulty data.
        gap = row > 0 and top.line(row) > top.line(row - 1) + 1
        if header is None or gap or not all(map(str.strip, top.cells(header)[1 : numeric[-1] + 1])):
            header = row
    if header is not None:
        return header, True
    comments = (row for row in range(len(top)) if not top.written(row).startswith(b"# "))
    return next(comments, 0), False


def _require_names(table: Table, row: int, numeric: Sequence[int]) -> None:
    """A mistyped number, a dash or a spreadsheet's error must not pass for a header."""
    cells = table.top.cells(row)
    names = [cells[place].strip() for place in numeric]
    if not any(map(_NAME.match, names)):
        raise table.doubtful_header(row, f"whether {shown(names[0])} is a column's name")


def _is_numbered_header(table: Table, row: int) -> bool:
    """Whether a row of numbers names columns: by year, say, or from 0 as pandas does."""
    cells, below = table.top.cells(row), table.top[row + 1 : row + SAMPLE_ROWS]
    if folded(cells[0]) in _COUNTERS - {""}:
        return True
    if not cells[0] and counts_from_zero(cells[1:]) and counts_from_zero(below.column(0)):
        return True
    if counts_from_zero(cells) and len(cells) * len(below) >= 4:
        values = [cell for place in range(len(cells)) for cell in below.column(place)]
        if all("." in cell for cell in values if cell):
            raise table.doubtful_header(row, "whether this row names the columns")
    return False


def only_missing(cells: list[str]) -> bool:
    return all(cell.strip().lower() in MISSING for cell in cells)


def _is_counter(name: str, cells: list[str]) -> bool:
    with suppress(ValueError):
        values = [float(cell) for cell in cells]
        rising, falling = (all(s * a < s * b for a, b in pairwise(values)) for s in (1, -1))
        calendar = folded(name) in ("day", "month", "week", "year")
        return folded(name) in _COUNTERS and (rising or falling or calendar)
    return False


def _looks_like_time(cells: list[str]) -> bool:
    """Row numbers, years or a clock, going by the values alone."""
    try:
        values = np.array([float(cell.replace(",", ".")) for cell in cells])
    except ValueError:
        return False
    if len(values) < 3 or not (np.abs(values) < 1e20).all() or values[0] == values[-1]:
        return False
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    whole = all(cell.strip().isdecimal() for cell in cells)
    if len(values) < _LONG_RUN:
        return whole and bool((steps == 1).all())
    years = values.min() >= 1000 and values.max() <= 2200  # They repeat in a monthly series.
    steady = whole and (steps >= (0 if years else 1)).all()
    return bool(steady or np.allclose(steps, steps[0], rtol=0.05, atol=0))
