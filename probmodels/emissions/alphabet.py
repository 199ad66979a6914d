"""Symbols to table rows, by a quick route for each kind of container."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import repeat, starmap

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints, all_below
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.labels import in_label_order, plain_label
from probmodels.tables import Run, is_masked, is_missing_step, plain_step, untabled

_UNKNOWN = -1
_WIDEST_TABLE = 1 << 21  # Above every code point.


class Rows(np.ndarray[tuple[int], np.dtype[np.int64]]):
    """Observations that have been looked up already. Slices keep the mark."""


class Alphabet:
    """Numbers ``symbols`` from 0. A missing step gets the number after the last."""

    def __init__(self, symbols: Sequence[Hashable], missing: Hashable) -> None:
        self.symbols = symbols
        self._missing = missing
        self._size = len(symbols)
        self._is_range = is_range(symbols)

    def rows(self, observations: Run) -> Ints:
        """Each step's number, checked."""
        if not isinstance(observations, (str, np.ndarray)):
            observations = untabled(observations)
        if isinstance(observations, str):
            rows = self._text_rows(observations)
        elif isinstance(observations, np.ndarray):
            if observations.ndim == 2 and observations.shape[1] == 1:
                observations = observations[:, 0]
            if type(observations) is Rows or self._holds_numbers(observations):
                rows = np.ascontiguousarray(observations, np.int64)
                if all_below(rows, self._size + (type(observations) is Rows)):
                    return rows
            rows = self._array_rows(observations)
        else:
            rows = self._listed_rows(observations)
        if not all_below(rows, self._size + 1):
            for position in np.flatnonzero(rows == _UNKNOWN).tolist():
                rows[position] = self._odd_row(observations[position], position)
        return rows

    def _holds_numbers(self, array: NDArray[np.generic]) -> bool:
        plain = type(array) is np.ndarray and array.ndim == 1
        return plain and self._is_range and array.dtype.kind in "biu" and array.dtype != np.uint64

    def _text_rows(self, text: str) -> Ints:
        if self._size < 128 and text.isascii():
            return np.frombuffer(text.encode().translate(self._byte_rows), np.int8).astype(np.int64)
        return self._character_rows.take(_code_points(text), mode="clip")

    def _array_rows(self, array: NDArray[np.generic]) -> Ints:
        data, kind = np.asarray(array), array.dtype.kind
        if array.ndim > 1:
            return np.full(len(array), _UNKNOWN)
        if data.dtype == "U1":
            rows = self._character_rows.take(data.view(np.uint32).astype(np.int64), mode="clip")
        elif kind in "biuf" and self._integer_rows is not None:
            origin, table = self._integer_rows
            with np.errstate(invalid="ignore"):
                whole = data.astype(np.int64, copy=False)
            rows = table.take(whole - origin, mode="clip")
            if kind in "uf":
                rows[whole != data] = _UNKNOWN
                rows[data != data] = self._size
        else:
            rows = self._listed_rows(data.tolist())
        if is_masked(array):
            rows[np.ma.getmaskarray(array)] = self._size
        return rows

    def _listed_rows(self, steps: Sequence[object]) -> Ints:
        try:
            found = map(self._row_of.get, steps, repeat(_UNKNOWN))
            return np.fromiter(found, np.int64, len(steps))
        except TypeError:  # Something unhashable.
            return np.full(len(steps), _UNKNOWN)

    def _odd_row(self, step: object, position: int) -> int:
        """The row of a step that no quick route knew."""
        if is_missing_step(step := _bare(step)):
            return self._size
        try:
            return self._row_of[step]
        except (KeyError, TypeError):
            problem = f"{step!r:.60} is not a symbol of this emission, {self._listing()}"
            raise ObservationError(problem, position, None, 0) from None

    def _listing(self) -> str:
        if self._is_range:
            return f"whose symbols are 0 to {self._size - 1}"
        shown = ", ".join(f"{symbol!r:.20}" for symbol in self.symbols[:8])
        return f"whose symbols are {shown}" + (f" and {self._size - 8:,} more") * (self._size > 8)

    @cached_property
    def _row_of(self) -> dict[Hashable, int]:
        rows: dict[Hashable, int] = {symbol: row for row, symbol in enumerate(self.symbols)}
        return rows | {None: self._size, self._missing: self._size}

    @cached_property
    def _character_rows(self) -> Ints:
        known = self._row_of.items()
        return _table({ord(s): row for s, row in known if isinstance(s, str) and len(s) == 1}, 0)

    @cached_property
    def _byte_rows(self) -> bytes:
        return self._character_rows.take(np.arange(256), mode="clip").astype(np.int8).tobytes()

    @cached_property
    def _integer_rows(self) -> tuple[int, Ints] | None:
        rows = {s: row for s, row in self._row_of.items() if isinstance(s, int | float)}
        whole = {int(s): row for s, row in rows.items() if isinstance(s, int)}
        if not whole or len(whole) < len(rows) or max(map(abs, whole)) > _WIDEST_TABLE:
            return None
        return min(whole) - 1, _table(whole, min(whole) - 1)

    @cached_property
    def array(self) -> NDArray[np.generic]:
        """The symbols, in an array that gives each back as it was."""
        kinds = set(map(type, self.symbols))
        if len(kinds) == 1 and kinds <= {int, float, bool, str}:
            array = np.array(self.symbols)
            if array.tolist() == list(self.symbols):
                return array
        return np.fromiter(self.symbols, object, self._size)


def as_symbols(symbols: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """Distinct symbols, as plain Python values."""
    if isinstance(symbols, set | frozenset) or not isinstance(symbols, Iterable):
        raise InputTypeError(f"symbols must be a sequence, in column order, not {symbols!r:.40}")
    names = tuple(symbols)
    if set(map(type, names)) <= {str, int} and len(set(names)) == len(names):
        return names  # Training comes this way at every iteration.
    names = tuple(map(plain_label, names))
    seen: set[Hashable] = set()
    for index, name in enumerate(names):
        if not isinstance(name, Hashable) or is_missing_step(name):
            raise InputError(f"symbols[{index}] is {name!r:.40}, which cannot be a symbol")
        if name in seen:
            raise InputError(f"symbols[{index}] is {name!r:.40}, which is there twice")
        seen.add(name)
    return names


def is_range(symbols: Sequence[Hashable]) -> bool:
    """Whether the symbols are 0, 1, 2, ..., and so need no names."""
    return isinstance(symbols, range) or all(
        type(symbol) is int and symbol == row for row, symbol in enumerate(symbols)
    )


def symbols_in(observations: Run) -> tuple[Hashable, ...]:
    """The distinct values that are not missing, ordered by type name and then by value."""
    run = untabled(observations)
    found: Iterable[object] = run
    if isinstance(run, str):
        found = map(chr, np.flatnonzero(np.bincount(_code_points(run))).tolist())
    elif isinstance(run, np.ndarray):
        found = _distinct(np.ma.compressed(run) if is_masked(run) else run.ravel()).tolist()
    try:
        distinct = set(found)
    except TypeError:
        distinct = set(starmap(_symbol, enumerate(run)))
    if not set(map(type, distinct)) <= {str, int}:
        distinct = {_whole(plain_label(value)) for value in distinct if not is_missing_step(value)}
    return in_label_order(distinct)


def _bare(step: object) -> object:
    """A step of one feature may come in a list or an array of its own."""
    step = plain_step(step)
    return plain_step(step[0]) if isinstance(step, list) and len(step) == 1 else step


def _symbol(position: int, step: object) -> Hashable:
    try:
        hash(symbol := None if is_missing_step(step) else _bare(step))
    except TypeError:
        raise ObservationError(f"{step!r:.60} is not one symbol", position) from None
    return symbol


def _distinct(values: NDArray[np.generic]) -> NDArray[np.generic]:
    if values.dtype == np.int64 and all_below(np.ascontiguousarray(values), _WIDEST_TABLE):
        return np.flatnonzero(np.bincount(values))
    return values if values.dtype == object else np.unique(values)


def _whole(value: Hashable) -> Hashable:
    """A column of integers with gaps in it arrives as floats."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _code_points(text: str) -> Ints:
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8).astype(np.int64)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)


def _table(rows: dict[int, int], origin: int) -> Ints:
    """Rows by code - origin, ending in an unknown for clipped look-ups to land on."""
    table = np.full(max(rows, default=origin) - origin + 2, _UNKNOWN)
    table[np.fromiter(rows, np.int64) - origin] = list(rows.values())
    return table
