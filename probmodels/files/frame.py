"""A whole table, with each column as numbers or as text."""

import unicodedata
from array import array
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Floats
from probmodels.errors import FileFormatError
from probmodels.files.cells import (
    BOOLEANS,
    KEYS,
    MISSING,
    NO_NUMBER,
    folded,
    is_number,
    plain_number,
)
from probmodels.files.formats import Layout
from probmodels.files.source import Source, shown
from probmodels.files.table import Blanks, Cells, Column, OpenTable, several, strings
from probmodels.tables import Run, Table, as_numbers, is_masked

_JUDGED, _TEXTS_SHARED = 1_000, 200_000


def read_frame(
    source: Source,
    columns: Column | Sequence[Column] | None = None,
    *,
    text_columns: Column | Sequence[Column] | None = None,
    missing: Collection[str] = MISSING,
    separator: str | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Table:
    """A table's columns with their names: by default, all but row numbers that have no name.

    Whole numbers are integers, masked where missing; other numbers are floats, with NaN; text and
    booleans are lists, with None. ``text_columns`` stay text whatever they hold. ``missing`` are
    the cells, besides empty ones, that stand for no value.
    """
    wanted, as_text = several(columns), several(text_columns)
    layout = Layout(
        separator=separator, header=header, decimal=decimal, sheet=sheet, encoding=encoding
    )
    with layout.open(source, wanted + as_text) as table:
        places = list(map(table.position, wanted)) or data_columns(table)
        texts = list(map(table.position, as_text))
        return Frame(table, places, decimal, texts=texts, missing=missing).whole()


def data_columns(table: OpenTable) -> list[int]:
    """All but the row numbers that R and pandas write without a name."""
    return [
        place
        for place in table.filled()
        if table.names[place]
        or not (any(table.names) and all(cell.strip().isdecimal() for cell in table.sample[place]))
    ]


def holds_numbers(cells: Collection[str], missing: Collection[str] = ()) -> bool | None:
    """Whether a column is meant as numbers, so that any other cell is a fault. None if empty."""
    present = [
        cell
        for cell in map(str.strip, dict.fromkeys(cells))
        if cell.lower() not in NO_NUMBER and cell not in missing
    ][:_JUDGED]
    numbers = sum(map(is_number, present))
    return 0 < numbers >= min(len(present) - 1, 0.8 * len(present)) if present else None


def with_booleans(cells: Run) -> Run:
    """Text that is all true, false or missing becomes booleans."""
    values = cast(dict[object, object], {None: None, **BOOLEANS})
    try:
        return list(map(values.__getitem__, cells))
    except KeyError:
        return cells


class Frame:
    """Types an open table's columns. Each is settled by the first block in which it has values."""

    def __init__(
        self,
        table: OpenTable,
        places: Sequence[int],
        decimal: str | None,
        *,
        texts: Collection[int] = (),
        numbers: Collection[int] = (),
        missing: Collection[str] = MISSING,
    ) -> None:
        self._table, self._places, self._missing = table, places, {"", *missing}
        self._numeric = dict.fromkeys(numbers, True) | dict.fromkeys(texts, False)
        self._as_text = set(texts)
        self._marks = dict.fromkeys(places if decimal else (), decimal or "")
        self._grouped = False  # Whether some column surely has thousands marks.
        self._lines: list[Sequence[int]] = []
        self._texts: dict[str, str | None] = {}  # So that a value that recurs is held once.
        self._codes = [float(code) for cell in missing if (code := plain_number(cell, "."))]
        self._gaps = dict.fromkeys([*self._missing, *MISSING], "nan")

    def whole(self) -> Table:
        if not (pieces := list(self.pieces())):
            raise FileFormatError(f"{self._table.name} holds no rows of data")
        columns = []
        for place, parts in zip(self._places, zip(*pieces, strict=True), strict=True):
            column = _joined(parts, numeric := self._numeric.get(place, False))
            columns.append(column if numeric or place in self._as_text else with_booleans(column))
        names = map(self._table.title, self._places) if any(self._table.names) else ()
        return Table(tuple(columns), tuple(names))

    def place(self, row: int) -> str:
        """Where a row that has been read is in the file."""
        return self._table.place(int(next(islice(chain.from_iterable(self._lines), row, None))))

    def pieces(self) -> Iterator[list[Run]]:
        totals = _Totals()
        for columns, lines in self._table.pieces(self._places, blanks=self._blanks()):
            pairs = list(zip(self._places, columns, strict=True))
            self._settle({p: cells for p, cells in pairs if isinstance(cells, list)}, lines)
            typed = [self._typed(place, cells, lines) for place, cells in pairs]
            totals.add(typed, lines[-1])
            unbroken = lines[-1] - lines[0] == len(lines) - 1
            self._lines.append(range(lines[0], lines[-1] + 1) if unbroken else array("q", lines))
            yield typed
        if line := totals.summary():
            raise self._table.error(line, "this row is a summary and not data. Remove it")

    def _blanks(self) -> Blanks:
        """Where a row has only measurements, an empty one may be a missing step."""
        table, places = self._table, self._table.filled()
        numeric = (self._numeric.get(p) or holds_numbers(table.sample[p]) for p in places)
        keyed = len(places) > 1 and any(folded(name) in KEYS for name in table.names if name)
        if all(numeric) and not keyed:
            return Blanks.DOUBTFUL
        return Blanks.MISSING if len(table.names) == 1 else Blanks.NOTHING

    def _settle(self, columns: dict[int, list[str]], lines: Sequence[int]) -> None:
        """Find which columns hold numbers, and their decimal marks."""
        doubtful = {}
        for place, cells in columns.items():
            if place not in self._numeric:
                if (numeric := holds_numbers(cells, self._missing)) is None:
                    continue
                self._numeric[place] = numeric
            if self._numeric[place] and place not in self._marks and _has_marks("".join(cells)):
                marked = [cell for cell in cells if _has_marks(cell) and cell not in self._missing]
                fits = ([mark for mark in ".," if plain_number(cell, mark)] for cell in marked)
                if sure := next((marks for marks in fits if len(marks) == 1), None):
                    self._marks[place] = sure[0]
                    self._grouped |= {".", ","} <= set("".join(marked))
                elif marked and is_number(marked[0]):
                    doubtful[place] = marked[0]
        # 1.234 and 1,234 are read as the other columns show marks to be used. A point is usual.
        mark = "," if "," in self._marks.values() else "."
        for place, cell in doubtful.items():
            if mark not in cell and not self._grouped:
                raise self._table.error(
                    lines[columns[place].index(cell)],
                    f"{shown(cell)} could have a thousands mark or a decimal mark. "
                    "Give the decimal mark as decimal= (--decimal)",
                )
            self._marks[place] = mark

    def _typed(self, place: int, cells: Cells, lines: Sequence[int]) -> Run:
        if not self._numeric.get(place, not isinstance(cells, list)):
            cells = strings(cells)
            if len(self._texts) > _TEXTS_SHARED:
                self._texts.clear()
            with suppress(KeyError):
                return list(map(self._texts.__getitem__, cells))
            for cell in set(cells).difference(self._texts):
                self._texts[cell] = None if (text := _tidy(cell)) in self._missing else text
            return list(map(self._texts.__getitem__, cells))
        self._numeric[place] = True
        numbers = self._numbers(place, cells, lines)
        # A code such as -999 is missing however it is written.
        if self._codes and (gaps := np.isin(numbers, self._codes)).any():
            return cast(Run, np.ma.masked_where(gaps, numbers))
        return numbers

    def _numbers(self, place: int, cells: Cells, lines: Sequence[int]) -> NDArray[np.generic]:
        if not isinstance(cells, list):
            if not np.isinf(cells).any():
                return cells
            cells = strings(cells)
        mark = self._marks.get(place, ".")
        # Most columns have no gaps to respell, but a code for one would pass for a number.
        attempts = cells, map(self._gaps.get, cells, cells)
        for attempt in attempts[bool(self._codes) :] if mark == "." else ():
            with suppress(ValueError):
                if not np.isinf(numbers := _parsed(list(attempt))).any():
                    return numbers
        spelt = {cell: self._plain(cell, mark) for cell in set(cells)}
        numbers = _parsed(list(map(spelt.__getitem__, cells)))
        if (faults := np.isinf(numbers)).any():
            row = int(faults.argmax())
            raise self._table.error(
                lines[row],
                f"{shown(cells[row])} is not a finite number, in the column "
                f"{shown(self._table.title(place))}. Write numbers with no units and one kind of "
                "decimal mark, and NaN for a missing one",
            )
        return numbers

    def _plain(self, cell: str, mark: str) -> str:
        if cell.strip().lower() in NO_NUMBER or cell.strip() in self._missing:
            return "nan"
        return plain_number(cell, mark) or "inf"


class _Totals:
    """Follows each column's sum, to know a last row of totals even where nothing calls it so."""

    def __init__(self) -> None:
        self._line = 0
        self._columns: dict[int, tuple[float, float, float]] = {}  # Sum, peak, and the last value.

    def add(self, columns: list[Run], line: int) -> None:
        self._line = line
        for place, column in enumerate(columns):
            if isinstance(column, np.ndarray):
                total, peak, last = self._columns.get(place, (0.0, 0.0, 0.0))
                values = np.nan_to_num(np.append(last, as_numbers(column)))
                with np.errstate(all="ignore"):
                    total += float(values[:-1].sum())
                self._columns[place] = (
                    total,
                    max(peak, np.abs(values[:-1]).max()),
                    float(values[-1]),
                )

    def summary(self) -> int:
        # Small counts often equal the sum of those before them, but then they do not stand out.
        return self._line * any(
            abs(last - total) <= 1e-3 * abs(last) and abs(last) / 4 > peak
            for total, peak, last in self._columns.values()
        )


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip()).replace("\u00a0", " ")


def _has_marks(text: str) -> bool:
    return "." in text or "," in text


def _parsed(cells: list[str]) -> NDArray[np.generic]:
    """Integers if no cell is written as a fraction, and all fit in 64 bits."""
    if "_" in (written := "".join(cells)):  # Python would read 1_000.
        raise ValueError
    floats: Floats = np.fromiter(map(float, cells), np.float64, len(cells))
    if "." in written or "e" in written or "E" in written:
        return floats
    gaps = np.isnan(floats)
    filled = np.where(gaps, 0, floats)
    if (largest := np.abs(filled).max()) >= 2.0**63:
        return floats
    whole = filled.astype(np.int64)
    if largest >= 2.0**53:
        whole[~gaps] = [int(cell) for cell, gap in zip(cells, gaps, strict=True) if not gap]
    return np.ma.masked_array(whole, gaps) if gaps.any() else whole


def _joined(parts: Sequence[Run], numeric: bool) -> Run:
    if not numeric:
        return list(chain.from_iterable(parts))
    arrays = [
        part if isinstance(part, np.ndarray) else np.ma.masked_array([0] * len(part), True)
        for part in parts
    ]
    joined = (np.ma if any(map(is_masked, arrays)) else np).concatenate(arrays)
    return cast(Run, np.ma.filled(joined, np.nan) if joined.dtype.kind == "f" else joined)
