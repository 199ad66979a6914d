"""A column of times as values that sort."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.errors import InputError, ObservationError
from probmodels.tables.coding import numbered
from probmodels.tables.conversion import Run

_DATES = (
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(
        mark.join([*order, year])
        for mark in "/.-"
        for year in ("%Y", "%y")
        for order in (("%d", "%m"), ("%m", "%d"))
    ),
    *(
        f"%d{mark}{month}{mark}{year}"
        for mark in " -"
        for month in ("%b", "%B")
        for year in ("%Y", "%y")
    ),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%b %Y", "%B %Y", "%b-%y"),
    *("%Y-%m", "%Y/%m", "%m/%Y", "%YM%m", "%Ym%m"),
    *(f"%Y{mark}%m" for mark in ("Q", "-Q", " Q")),  # A quarter sorts as a month does.
)
_CLOCKS = "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p"
_FORMATS = *_DATES, *_CLOCKS, *(f"{date} {clock}" for date in _DATES for clock in _CLOCKS)


def as_times(column: Run, name: Hashable) -> NDArray[np.generic]:
    """Numbers and NumPy's times as they are, and for other values their ranks.

    Text is read in the one format that fits the whole column.
    """
    if isinstance(column, np.ndarray) and column.dtype.kind in "biufmM":
        return column
    distinct, codes = numbered(column)
    texts = cast(list[str], distinct)
    times = _parsed(texts, codes, name) if set(map(type, texts)) == {str} else texts
    try:
        rank_of = {time: rank for rank, time in enumerate(sorted(cast(set[str], set(times))))}
    except TypeError as error:
        raise InputError(f"the values of {name!r} cannot be put in order: {error}") from None
    return np.fromiter(map(rank_of.__getitem__, cast(list[str], times)), np.int64)[codes]


def _parsed(texts: list[str], codes: Ints, name: Hashable) -> list[object]:
    readings: list[list[object]] = []
    furthest = 0
    for read in _readers():
        times: list[object] = []
        with suppress(ValueError):
            for text in texts:
                times.append(read(text.strip()))
            readings.append(times)
        furthest = max(furthest, len(times))
        if readings and not isinstance(read, partial):
            break
    if not readings:
        problem = f"{texts[furthest]!r:.40} in {name!r} is not a time"
        raise ObservationError(
            problem + " like those before it" * (furthest > 0) + ". Write dates as 2024-01-31",
            int((codes == furthest).argmax()),
        )
    for text, *times in zip(texts, *readings, strict=True) if len(readings) > 1 else ():
        if len(set(times)) > 1:
            raise ObservationError(
                f"in {name!r}, the day and month of {text!r:.40} could be either way round. "
                "Write dates as 2024-01-31",
                int((codes == texts.index(text)).argmax()),
            )
    return readings[0]


def _readers() -> Iterator[Callable[[str], object]]:
    yield datetime.fromisoformat
    yield _finite
    yield from (partial(_formatted, form) for form in _FORMATS)


def _finite(text: str) -> float:
    if not np.isfinite(number := float(text)):
        raise ValueError
    return number


def _formatted(form: str, text: str) -> datetime:
    return datetime.strptime(text, form)
