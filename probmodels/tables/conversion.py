"""The one conversion: from whatever holds a sequence to a str, a list, an array or a ``Table``."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import TYPE_CHECKING, Self, TypeAlias, cast, overload

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.errors import InputError, InputTypeError
from probmodels.protocols import Observations

if TYPE_CHECKING:
    from narwhals import Series
    from narwhals.typing import IntoSeries

#: One sequence, with time along the first axis. An array may be masked where values are missing.
Run: TypeAlias = Observations[object]

#: Converts one column of a data frame.
Convert: TypeAlias = "Callable[[Series[IntoSeries]], Run]"

NUMERIC = "biuf"


@attrs.frozen(eq=False, repr=False)
class Table(Sequence[tuple[object, ...]]):
    """Columns of one length, each of its own type. A name gives a column, and a number a row."""

    columns: tuple[Run, ...]
    #: Empty if the columns have none.
    names: tuple[Hashable, ...] = ()
    #: The names of the columns that were declared to hold categories, even if those are numbers.
    categorical: frozenset[Hashable] = frozenset()
    #: The ids and times that its rows were grouped and ordered by. They are read only by name.
    keys: "Table | None" = None
    #: After ``split_sequences``: each row's position in the table that was split.
    positions: Ints | None = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @overload
    def __getitem__(self, index: int) -> tuple[object, ...]: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    @overload
    def __getitem__(self, index: str) -> Run: ...
    def __getitem__(self, index: int | slice | str) -> Run:
        if isinstance(index, slice):
            columns = tuple(column[index] for column in self.columns)
            keys = None if self.keys is None else self.keys[index]
            positions = None if self.positions is None else self.positions[index]
            return type(self)(columns, self.names, self.categorical, keys, positions)
        if isinstance(index, str):
            return self.column(index)
        return tuple(plain_step(column[index]) for column in self.columns)

    def column(self, name: Hashable) -> Run:
        """By name, or else by position."""
        if name in self.names:
            return self.columns[self.names.index(name)]
        if self.keys is not None and name in self.keys.names:
            return self.keys.column(name)
        if isinstance(name, int) and 0 <= name < len(self.columns):
            return self.columns[name]
        if self.names:
            raise no_column(name, self.names)
        raise InputError(
            f"there is no column {name!r}: these rows have {len(self.columns)}, without names. "
            "To name them, pass a data frame or a dict of columns"
        )

    def select(self, names: Iterable[Hashable]) -> "Table":
        wanted = tuple(names)
        return Table(tuple(map(self.column, wanted)), wanted, self.categorical)

    def __repr__(self) -> str:
        columns = reprlib.repr(list(self.names)) if self.names else len(self.columns)
        return f"<Table of {len(self):,} rows, columns {columns}>"

    def stacked(self) -> NDArray[np.generic]:
        """(time, columns): numbers if every column has numbers, and otherwise Python objects."""
        arrays = [c for c in self.columns if isinstance(c, np.ndarray) and c.dtype.kind in NUMERIC]
        if arrays and len(arrays) == len(self.columns):
            stack = (np.ma if any(map(is_masked, arrays)) else np).column_stack
            return cast(NDArray[np.generic], stack(arrays))
        stacked = np.empty((len(self), len(self.columns)), np.object_)
        for place, column in enumerate(self.columns):
            stacked[:, place] = np.fromiter(listed(column), np.object_, len(self))
        return stacked


def no_column(name: Hashable, names: Iterable[Hashable]) -> InputError:
    return InputError(f"there is no column {name!r}, among {list(names)!r:.200}")


def as_sequence(
    observations: object, columns: Sequence[Hashable] = (), convert: "Convert | None" = None
) -> Run:
    """One sequence. A str, a list, an ordinary array and a ``Table`` are not copied.

    Of a table that has names, only the given ``columns`` are converted, in their order.
    """
    if isinstance(observations, (str, list)):
        if columns and observations and isinstance(observations[0], Mapping):
            return from_records(cast(list[Mapping[Hashable, object]], observations), columns)
        return observations
    if isinstance(observations, np.ndarray):
        if observations.ndim and observations.dtype.kind not in "TV":
            return np.asarray(observations) if type(observations) is np.matrix else observations
        if observations.ndim:
            return _unusual_array(observations, columns)
    elif isinstance(observations, Table):
        return observations.select(columns) if columns and observations.names else observations
    elif isinstance(observations, bytes | bytearray):
        return np.frombuffer(observations, np.uint8)
    elif isinstance(observations, Mapping):
        if observations and all(isinstance(name, str) for name in observations):
            return from_columns(observations, columns, convert)
    elif hasattr(observations, "__array__") or hasattr(observations, "__arrow_c_stream__"):
        if not isinstance(observations, np.generic) and getattr(observations, "ndim", 1) != 0:
            return _foreign(observations, columns, convert or plain_column)
    elif isinstance(observations, Iterable) and not isinstance(observations, Set):
        return list(observations)
    raise InputTypeError(
        "observations must be a sequence with one item a step, "
        f"not {type(observations).__name__} {observations!r:.40}"
    )


def untabled(observations: object) -> Run:
    """``as_sequence``, with a table as one (time, columns) array."""
    run = as_sequence(observations)
    return run.stacked() if type(run) is Table else run


def plain_step(step: object) -> object:
    """One step as a Python value or a list of them, with None wherever it was masked or null."""
    if not hasattr(step, "__array__"):
        return step
    if isinstance(step, np.ndarray | np.generic):
        return step if step.dtype.kind in "mM" else step.tolist()  # Dates would become integers.
    return listed(untabled(step)) if getattr(step, "ndim", 1) else np.asarray(step).item()


def listed(run: Run) -> list[object]:
    if isinstance(run, np.ndarray) and run.dtype.kind not in "mM":
        steps: list[object] = run.tolist()  # With None where it is masked.
        return steps
    return list(run)


def is_masked(observations: object) -> bool:
    """Whether this is a masked array. Plain input never pays for importing ``numpy.ma``."""
    return isinstance(observations, np.ndarray) and hasattr(observations, "mask")


def _unusual_array(array: NDArray[np.generic], wanted: Sequence[Hashable]) -> Run:
    """Variable-width strings, or records."""
    if array.dtype.names is None or array.ndim > 1:
        return listed(array)
    records = cast(NDArray[np.void], array)
    return from_columns({name: records[name] for name in array.dtype.names}, wanted)


def _chosen(names: Sequence[Hashable], wanted: Sequence[Hashable]) -> tuple[Hashable, ...]:
    for name in wanted:
        if name not in names:
            raise no_column(name, names)
    return tuple(wanted or names)


def from_records(rows: list[Mapping[Hashable, object]], wanted: Sequence[Hashable] = ()) -> Table:
    names = _chosen(list(dict.fromkeys(chain.from_iterable(rows))), wanted)
    return Table(tuple([row.get(name) for row in rows] for name in names), names)


def from_columns(
    given: Mapping[Hashable, object], wanted: Sequence[Hashable], convert: "Convert | None" = None
) -> Table:
    runs = {name: as_sequence(given[name], (), convert) for name in _chosen(list(given), wanted)}
    if len(set(map(len, runs.values()))) > 1:
        lengths = ", ".join(f"{name!r} has {len(run):,}" for name, run in runs.items())
        raise InputError(f"the columns differ in length: {lengths:.300}")
    return Table(tuple(runs.values()), tuple(runs))


def _foreign(values: object, wanted: Sequence[Hashable], convert: Convert) -> Run:
    """A column or a table of pandas, polars or Arrow; or else anything that gives an array."""
    import narwhals  # Only a program that has such values pays for it.

    if (arrow := narwhals.dependencies.get_pyarrow()) is not None:  # It takes only chunked forms.
        if isinstance(values, arrow.Array):
            values = arrow.chunked_array([values])
        elif isinstance(values, arrow.RecordBatch):
            values = arrow.table(values)
    if (pandas := narwhals.dependencies.get_pandas()) is not None and isinstance(
        values, pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        values = pandas.Series(values)
    try:
        wrapped = narwhals.from_native(
            values, allow_series=True, eager_only=True, pass_through=True
        )
    except narwhals.exceptions.DuplicateError as error:
        raise InputError(f"two columns have one name: {error}") from None
    if isinstance(wrapped, narwhals.DataFrame):
        if wrapped.columns == cast(list[str], list(range(wrapped.shape[1]))):  # pandas' default.
            return Table(tuple(map(convert, wrapped.iter_columns())))
        names = _chosen(wrapped.columns, wanted)
        series = [wrapped.get_column(cast(str, name)) for name in names]
        declared = (s.name for s in series if s.dtype in (narwhals.Categorical, narwhals.Enum))
        return Table(tuple(map(convert, series)), names, frozenset(declared))
    if isinstance(wrapped, narwhals.Series):
        return convert(wrapped)
    return as_sequence(np.asarray(values))


def plain_column(series: "Series[IntoSeries]") -> Run:
    """Numbers as an array that keeps their kind and every digit, and all else as a list."""
    import narwhals

    dtype = series.dtype
    if dtype.is_float() or dtype.is_decimal():
        floats: NDArray[np.float64] = series.cast(narwhals.Float64).to_numpy()
        return _with_whole_numbers_restored(floats) if _hides_integers(series) else floats
    if dtype == narwhals.Datetime:
        return series.to_numpy()
    if not dtype.is_integer() and dtype != narwhals.Boolean:
        values: list[object] = series.to_list()
        for position in np.flatnonzero(series.is_null().to_numpy()).tolist():
            values[position] = None
        return values
    if not series.null_count():
        return series.to_numpy()
    filled = series.fill_null(0 if dtype.is_integer() else False).to_numpy()
    return np.ma.masked_array(filled, series.is_null().to_numpy())


def _hides_integers(series: "Series[IntoSeries]") -> bool:
    """pandas turns a column of integers into plain floats as soon as one is missing."""
    return getattr(series.to_native(), "dtype", None) is np.dtype(np.float64)


@np.errstate(invalid="ignore")
def _with_whole_numbers_restored(floats: NDArray[np.float64]) -> Run:
    if (floats[:64] % 1 > 0).any() or not (gaps := np.isnan(floats)).any():
        return floats
    whole = np.where(np.abs(floats) < 2.0**53, floats, 0.0).astype(np.int64)
    return np.ma.masked_array(whole, gaps) if (gaps | (whole == floats)).all() else floats
