"""A classifier's table: its columns by name or position, and the labels and weights of its rows."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Protocol, TypeAlias, cast

import numpy as np

from probmodels.arrays import Floats, Ints, as_floats, require
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.labels import Label, LabelIndex
from probmodels.tables import Table, as_coded, as_table, coded, listed, taken, untabled
from probmodels.tables.coding import coded_column
from probmodels.tables.conversion import from_columns, from_records
from probmodels.tokenizers import iterate


class Frame(Protocol):
    """A data frame of pandas, polars or Arrow."""

    @property
    def columns(self) -> object: ...


#: A data frame, a dict of columns, a (rows, columns) array, or rows that are sequences or dicts.
Tabular: TypeAlias = Frame | Mapping[str, Iterable[object]] | Iterable[Iterable[object]]
#: A dict, a pandas Series, a table of one row, or values in the order of the columns.
Row: TypeAlias = Frame | Iterable[object]


def is_frame(table: object) -> bool:
    return hasattr(type(table), "columns")  # A pandas Series has its index as attributes.


def table_of(table: Tabular) -> Table:
    """Unlike a sequence's, its columns may have any names, and its rows may be dicts."""
    if isinstance(table, Mapping):
        for name, column in table.items():
            if isinstance(column, str | bytes) or not isinstance(column, Iterable):
                raise InputTypeError(
                    f"column {name!r} must hold a value for each row, not {column!r:.40}. "
                    "For one row, use predict_one"
                )
        return from_columns(cast(Mapping[Hashable, object], table), (), coded_column)
    if isinstance(table, str | bytes) or not (isinstance(table, Iterable) or is_frame(table)):
        raise InputTypeError(
            f"a table is a data frame, a dict of columns or rows, not {table!r:.40}"
        )
    if is_frame(table) and any(hasattr(type(table), name) for name in ("collect", "compute")):
        raise InputTypeError("a lazy frame must be collected first")
    if isinstance(run := as_coded(table), Table) and run is not table:
        return Table(run.columns, run.names or tuple(range(len(run.columns))))
    if isinstance(run, list) and run and all(isinstance(row, Mapping) for row in run):
        return from_records(run)
    first = run[0] if isinstance(run, list) and run else None
    try:
        return as_table(run, len(first) if isinstance(first, list | tuple) else None)
    except ObservationError as error:
        raise InputError(f"row {error.position}: {error.problem}") from None


def table_of_one(row: Row) -> Table:
    if hasattr(row, "items") and not is_frame(row):
        return table_of([dict(row.items())])
    is_table = is_frame(row) or getattr(row, "ndim", 1) == 2
    if len(table := table_of(cast(Tabular, row if is_table else [row]))) != 1:
        raise InputError(f"one row is needed, and this table has {len(table):,}")
    return table


def numbered(labels: Iterable[Label], index: LabelIndex[Label], rows: int) -> Ints:
    """Each row's number in ``index``."""
    quick = hasattr(labels, "__array__")
    values = untabled(as_coded(labels)) if quick else list(iterate(labels, "labels"))
    if len(values) != rows:
        raise InputError(f"there are {rows:,} rows but {len(values):,} labels")
    with suppress(InputError):  # Going row by row, below, finds the place of the fault.
        distinct, codes = coded(values)
        seen = np.flatnonzero(np.bincount(codes))
        numbers = np.zeros(len(distinct), np.int64)
        numbers[seen] = index.numbers(cast(list[Label], taken(distinct, seen)))
        if getattr(values, "dtype", None) != np.object_ and not isinstance(values, list):
            return numbers[codes]  # Objects go on, since 1 and True would share a code.
    return index.numbers(cast(list[Label], listed(values)))


def row_weights(weights: Iterable[float] | None, rows: int) -> Floats:
    if weights is None:
        return np.ones(rows)
    amounts = as_floats(cast(list[float], untabled(weights)), "weights", 1)
    if len(amounts) != rows:
        raise InputError(f"there are {rows:,} rows but {len(amounts):,} weights")
    valid = np.isfinite(amounts) & (amounts >= 0)
    require(valid, amounts, "weights", "weights are finite and 0 or more")
    return amounts


@contextmanager
def in_column(name: Hashable, first_row: int = 0) -> Iterator[None]:
    """Have an error name the column, and the row if it knows it."""
    try:
        yield
    except ObservationError as error:
        row = first_row + error.position
        raise InputError(f"column {name!r}, row {row}: {error.problem}") from None
    except (InputError, InputTypeError) as error:
        if len(error.args) == 1:
            error.args = (f"column {name!r}: {error}",)
        raise
