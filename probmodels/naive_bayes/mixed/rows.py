"""A classifier's table: its columns by name or position, and the labels and weights of its rows."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from typing import Protocol, TypeAlias, cast

import numpy as np

from probmodels.arrays import Floats, Ints, all_below, as_floats, require
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.labels import Label, LabelIndex, plain_label
from probmodels.tables import Run, Table, as_sequence, as_table, listed, untabled, without_missing
from probmodels.tokenizers import iterate


class Frame(Protocol):
    """A data frame of pandas, polars or Arrow."""

    @property
    def columns(self) -> object: ...


#: A data frame, a dict of columns, a (rows, columns) array, or rows that are sequences or dicts.
Tabular: TypeAlias = Frame | Mapping[str, Iterable[object]] | Iterable[Iterable[object]]
#: A dict, a pandas Series, a table of one row, or values in the order of the columns.
Row: TypeAlias = Frame | Iterable[object]

_FEW_CODES = 1 << 12


def _is_frame(table: object) -> bool:
    return hasattr(type(table), "columns")  # A pandas Series has its index as attributes.


def table_of(table: Tabular) -> Table:
    if isinstance(table, Mapping):
        names = tuple(table)
        for name, column in table.items():
            if isinstance(column, str | bytes) or not isinstance(column, Iterable):
                raise InputTypeError(
                    f"column {name!r} must hold a value for each row, not {column!r:.40}. "
                    "For one row, use predict_one"
                )
        run = as_sequence({str(name): table[name] for name in names})
        return Table(as_table(run).columns, names)
    if isinstance(table, str | bytes) or not (isinstance(table, Iterable) or _is_frame(table)):
        raise InputTypeError(
            f"a table is a data frame, a dict of columns or rows, not {table!r:.40}"
        )
    run = as_sequence(table)
    if isinstance(run, list) and run and all(isinstance(row, Mapping) for row in run):
        records = cast(list[Mapping[Hashable, object]], run)
        keys = tuple(dict.fromkeys(chain.from_iterable(records)))
        return Table(tuple([record.get(key) for record in records] for key in keys), keys)
    try:
        return as_table(run)
    except ObservationError as error:
        raise InputError(f"row {error.position}: {error.problem}") from None


def table_of_one(row: Row) -> Table:
    if hasattr(row, "items") and not _is_frame(row):
        return table_of([dict(row.items())])
    is_table = _is_frame(row) or getattr(row, "ndim", 1) == 2
    if len(table := table_of(cast(Tabular, row if is_table else [row]))) != 1:
        raise InputError(f"one row is needed, and this table has {len(table):,}")
    return table


def declared_categories(table: Tabular) -> set[Hashable]:
    """The columns whose dtype says that they are categories, even if those are numbers."""
    if isinstance(table, Table) or not _is_frame(table):
        return set()
    import narwhals

    frame = narwhals.from_native(table, eager_only=True, pass_through=True)
    schema = frame.schema if isinstance(frame, narwhals.DataFrame) else {}
    return {name for name, kind in schema.items() if kind in (narwhals.Categorical, narwhals.Enum)}


def numbered(labels: Iterable[Label], index: LabelIndex[Label], rows: int) -> Ints:
    """Each row's number in ``index``."""
    quick = hasattr(labels, "__array__")
    values = listed(untabled(labels)) if quick else list(iterate(labels, "labels"))
    if len(values) != rows:
        raise InputError(f"there are {rows:,} rows but {len(values):,} labels")
    return index.numbers(cast(list[Label], values))


def row_weights(weights: Iterable[float] | None, rows: int) -> Floats:
    if weights is None:
        return np.ones(rows)
    amounts = as_floats(cast(list[float], untabled(weights)), "weights", 1)
    if len(amounts) != rows:
        raise InputError(f"there are {rows:,} rows but {len(amounts):,} weights")
    valid = np.isfinite(amounts) & (amounts >= 0)
    require(valid, amounts, "weights", "weights are finite and 0 or more")
    return amounts


def coded(column: Run) -> tuple[list[Hashable], Ints]:
    """Distinct values, and each row's place among them. Some may be missing, or in no row."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        values, present = without_missing(column)
        array = np.asarray(values)
        if array.dtype.kind == "i" and all_below(codes := array.astype(np.int64), _FEW_CODES):
            distinct: list[Hashable] = list(range(codes.max(initial=0) + 1))
        else:
            unique, codes = np.unique(array, return_inverse=True)
            distinct = unique.tolist()
        if present is None:
            return distinct, codes
        padded = np.full(len(column), len(distinct))
        padded[present] = codes
        return [*distinct, None], padded
    places: dict[object, int] = defaultdict(count().__next__)
    steps = column if isinstance(column, list) else listed(column)
    try:
        codes = np.fromiter(map(places.__getitem__, steps), np.int64, len(steps))
    except TypeError:
        row = next((i for i, step in enumerate(steps) if not isinstance(step, Hashable)), 0)
        raise ObservationError(f"{steps[row]!r:.60} is not one value", row) from None
    return list(map(plain_label, places)), codes


def taken(column: Run, rows: Ints) -> Run:
    if isinstance(column, np.ndarray):
        return column[rows]
    return list(map(column.__getitem__, rows.tolist()))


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
