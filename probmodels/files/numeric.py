"""Series of numbers: a column for each feature and a row for each step."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import groupby
from typing import Literal

import numpy as np

from probmodels.arrays import Floats
from probmodels.errors import FileFormatError
from probmodels.files.cells import (
    CALENDAR,
    IDS,
    KEYS,
    TIMES,
    folded,
    is_absent,
    is_date,
    plain_number,
)
from probmodels.files.formats import Layout
from probmodels.files.frame import Frame, holds_numbers
from probmodels.files.source import Source, shown
from probmodels.files.table import Column, OpenTable, several
from probmodels.tables import Run, Table, as_numbers, coded

_IDENTIFIER = re.compile(
    f"{IDS}|(?i:animal|individual|participant|patient|sequence|session|subject|track|user)"
)
_REMEDY = "Use read_frame and split_sequences or, to take the rows as they are, give columns="
_LONG_RUN = 10


def read_numbers(
    source: Source,
    *,
    columns: Column | Sequence[Column] | None = None,
    separator: str | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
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
        sheet=sheet,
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
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Floats]:
    """The same series in consecutive pieces, for files that outgrow memory."""
    wanted = several(columns)
    layout = Layout(
        separator=separator, header=header, decimal=decimal, sheet=sheet, encoding=encoding
    )
    with layout.open(source, wanted, "series") as table:
        places = list(map(table.position, wanted)) or _one_series(table)
        left = [] if wanted else table.others_at(places)
        groupings = [place for place in left if not is_time(table, place)]
        watch = Watch(table, left, groupings, _REMEDY)
        frame = Frame(table, places + watch.places, decimal, numbers=places, texts=watch.places)
        piece = None
        for piece in frame.pieces():
            watch.check(piece[len(places) :])
            numbers = as_numbers(Table(tuple(piece[: len(places)])))
            yield numbers[:, 0] if len(places) == 1 else numbers
        if piece is None:
            raise FileFormatError(f"{table.name} holds no numbers")
        watch.finish()


def measurements(
    table: OpenTable, taken: Collection[int] = (), groups: Sequence[Hashable] = ()
) -> list[int]:
    """The columns of numbers, less those ``taken`` and those that count rows or time."""
    free = [place for place in table.filled() if place not in taken]
    if not (numeric := [place for place in free if holds_numbers(table.sample[place])]):
        raise FileFormatError(f"{table.name} holds no column of numbers")
    measured = [place for place in numeric if not is_counter(table, place, groups)]
    for place in measured if len(measured) > 1 else ():
        if _runs_like_time(table.sample[place]):
            raise FileFormatError(
                f"{table.name}: cannot tell whether column {place + 1} is a measurement or "
                "only counts rows or time. Say which columns to read with columns= (--column)"
            )
    return measured or numeric[-1:]


class Watch:
    """Follows the columns that are left out, but may further down prove to matter.

    Any of ``groupings`` is taken for an id, whatever its name, if it parts the rows into blocks.
    """

    def __init__(
        self, table: OpenTable, left: Collection[int], groupings: Collection[int], remedy: str
    ) -> None:
        self._table, self._remedy = table, remedy
        self._last: dict[int, Sequence[object]] = {}
        self._suspects = [
            place
            for place in left
            if is_identifier(table, place) or all(map(is_absent, table.sample[place]))
        ]
        #: How many runs of rows each value has had.
        self._runs = {
            place: Counter[object]()
            for place in groupings
            if not any(map(is_absent, table.sample[place])) and is_in_blocks(table.sample[place])
        }
        self._rows = 0
        self.places = list(dict.fromkeys([*self._suspects, *self._runs]))

    def check(self, texts: Sequence[Run]) -> None:
        name = self._table.name
        self._rows += len(texts[0]) if texts else 0
        for place, column in zip(self.places, texts, strict=True):
            last = self._last.get(place, ())
            cells = [*last, *(cell for cell in column if cell is not None)]
            self._last[place] = cells[-2:]
            if place in self._runs:
                self._runs[place].update(value for value, _ in groupby(cells))
                self._runs[place].subtract(set(last))  # They were counted before.
            if place not in self._suspects:
                continue
            if is_identifier(self._table, place):
                if 1 < len(set(cells)) < len(cells):
                    title = shown(self._table.title(place))
                    raise FileFormatError(
                        f"{name}: {title} seems to name sequences. {self._remedy}"
                    )
            elif holds_numbers(list(map(str, cells))):
                raise FileFormatError(
                    f"{name}: column {place + 1} starts empty and has numbers further down. "
                    "Say which columns to read with columns= (--column)"
                )

    def finish(self) -> None:
        for place, runs in self._runs.items():
            if 1 < len(runs) == runs.total() <= self._rows / 2:
                raise FileFormatError(
                    f"{self._table.name}: {shown(self._table.title(place))} parts the rows into "
                    f"blocks, so it could be an id. {self._remedy}"
                )


def is_in_blocks(cells: Run) -> bool:
    """Whether values repeat, each in one unbroken run of rows."""
    distinct, codes = coded(cells)
    return 1 + np.count_nonzero(np.diff(codes)) == len(distinct) <= len(codes) / 2


def is_counter(table: OpenTable, place: int, groups: Sequence[Hashable] = ()) -> bool:
    """Whether a column is named as ids are; or as row numbers or times, and runs as they do.

    ``groups`` has the sequence of each row of the sample.
    """
    name = folded(table.names[place])
    if not any(table.names) or name not in KEYS - {"id"}:
        return is_identifier(table, place)
    values = _values(table.sample[place])
    if name == "step" and (values % 1 > 0).any():  # Such as an animal takes.
        return False
    ids = np.array(list(map(groups.index, groups)) or [0] * len(values), np.int64)
    order = ids.argsort(kind="stable")
    steps = np.diff(values[order])[np.diff(ids[order]) == 0]
    return name in CALENDAR or bool((steps > 0).all() or (steps < 0).all())


def is_identifier(table: OpenTable, place: int) -> bool:
    return bool(_IDENTIFIER.fullmatch(table.names[place]))


def is_time(table: OpenTable, place: int, groups: Sequence[Hashable] = ()) -> bool:
    cells = [cell for cell in table.sample[place] if not is_absent(cell)]
    if cells and all(map(is_date, cells)):
        return True
    return folded(table.names[place]) in TIMES and is_counter(table, place, groups)


def is_cyclic(table: OpenTable, place: int) -> bool:
    """Whether a column of times comes round again, as hours and months do."""
    hour = re.match(r"\s*\d\d?:", table.sample[place][0])
    return bool(hour) or folded(table.names[place]) in CALENDAR - {"year"}


def _one_series(table: OpenTable) -> list[int]:
    places = measurements(table)
    clocks = [place for place in table.others_at(places) if is_time(table, place)]
    if not all(is_cyclic(table, place) for place in clocks):
        _refuse_repeated_times(table, clocks, table.others_at(places + clocks))
    for place in clocks[:1]:
        cells = [cell.strip() for cell in table.sample[place]]
        by_year = all(re.match(r"\d{4}(\D|$)", cell) for cell in cells)
        if by_year and cells == sorted(cells, reverse=True) != sorted(cells):
            raise FileFormatError(f"{table.name} has its newest row first. {_REMEDY}")
    return places


def _refuse_repeated_times(table: OpenTable, clocks: list[int], others: list[int]) -> None:
    """Neighbours may share a coarse time, unless another column then tells them apart."""
    times = list(zip(*(table.sample[place] for place in clocks), strict=True))
    rows = [row for row, time in enumerate(times) if not any(map(is_absent, time))]
    if (distinct := len({times[row] for row in rows})) == len(rows):
        return
    for place in others:
        ids = table.sample[place]
        if len(set(ids)) <= len(rows) / 2 and len({(ids[r], times[r]) for r in rows}) == len(rows):
            title = shown(table.title(place))
            raise FileFormatError(f"{table.name}: {title} seems to name sequences. {_REMEDY}")
    if sum(1 for _ in groupby(times[row] for row in rows)) > distinct:
        raise FileFormatError(f"{table.name} goes back to a time that it has had. {_REMEDY}")


def _values(cells: list[str]) -> Floats:
    return np.array([plain_number(c, ".") or plain_number(c, ",") or "nan" for c in cells], float)


def _runs_like_time(cells: list[str]) -> bool:
    """Row numbers, years or a clock, going by the values alone."""
    values = _values(cells)
    if len(values) < 3 or not (np.abs(values) < 1e20).all() or values[0] == values[-1]:
        return False
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    whole = all(cell.strip().isdecimal() for cell in cells)
    if len(values) < _LONG_RUN:
        return whole and bool((steps == 1).all())
    years = values.min() >= 1000 and values.max() <= 2200  # They repeat in a monthly series.
    steady = whole and (steps >= (0 if years else 1)).all()
    return bool(steady or np.allclose(steps, steps[0], rtol=0.05, atol=0))
