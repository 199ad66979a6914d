"""Picking columns out of a sequence's rows, by name or by position."""

from collections.abc import Container, Hashable, Iterable, Sequence
from itertools import count
from typing import cast

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.checks import is_missing
from probmodels.errors import ObservationError
from probmodels.tables.coding import Coded
from probmodels.tables.conversion import Run, Table, as_sequence, is_masked, listed, plain_step
from probmodels.tables.missing import is_missing_step, without_missing

_COMPARED = 256  # Rows at a time. Nearly every column differs within the first.


def as_table(observations: Run, width: int | None = None) -> Table:
    """Any rows as columns. There must be ``width`` of them; by default, as in the first row."""
    run = as_sequence(observations)
    if isinstance(run, Table) and width in (None, len(run.columns)):
        return run
    if isinstance(run, np.ndarray) and run.ndim == 2 and width in (None, run.shape[1]):
        return Table(tuple(run[:, place] for place in range(run.shape[1])))
    if isinstance(run, np.ndarray) and run.ndim == 1 and run.dtype != object and width in (None, 1):
        return Table((run,))
    rows = cast(list[Sequence[object]], listed(run))
    if width is None:
        first = next((row for row in map(plain_step, rows) if not is_missing_step(row)), None)
        width = len(first) if isinstance(first, list | tuple) else 1
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {width}):
        rows = [_row(step, width, position) for position, step in enumerate(rows)]
    return Table(tuple([row[place] for row in rows] for place in range(width)))


def _row(step: object, width: int, position: int) -> Sequence[object]:
    if is_missing_step(row := plain_step(step)):
        return [None] * width
    values = row if isinstance(row, list | tuple) else [row]
    if len(values) != width:
        raise ObservationError(f"{step!r:.60} is not a row of {width} columns", position)
    return values


def columns_of(table: Table, wanted: Iterable[Hashable]) -> Run:
    """One column as it is, or several as a table."""
    chosen = table.select(wanted)
    return chosen.columns[0] if len(chosen.columns) == 1 else chosen


def columns_at(table: Table, places: Sequence[int]) -> Run:
    """``columns_of`` by position alone."""
    if len(places) == 1:
        return table.columns[places[0]]
    names = tuple(table.names[place] for place in places) if table.names else ()
    return Table(tuple(table.columns[place] for place in places), names, table.categorical)


def copy_of(labels: Run, table: Table, exempt: Container[Hashable] = ()) -> Hashable:
    """Which of several columns equals the labels wherever they are present, or None."""

    def agrees(column: Run, first: int) -> bool:
        own, wanted = (listed(run[first : first + _COMPARED]) for run in (column, labels))
        return all(
            is_missing(label) or (_is_value(value) and value == label)
            for value, label in zip(own, wanted, strict=True)
        )

    for name, column in zip(table.names or count(), table.columns, strict=False):
        stretches = range(0, len(labels), _COMPARED)
        if name not in exempt and all(agrees(column, first) for first in stretches):
            return name if len(table.columns) > 1 else None
    return None


def _is_value(value: object) -> bool:
    return isinstance(value, Hashable) and not is_missing(value)


def taken(column: Run, steps: Ints) -> Run:
    if isinstance(column, np.ndarray):
        return column[steps]
    if isinstance(column, Coded):
        return column.at(steps)
    if len(steps) >= len(column):  # An array then repays its making.
        return listed(np.fromiter(column, np.object_, len(column))[steps])
    return list(map(column.__getitem__, steps.tolist()))


def lagged(column: Run, ages: Ints, lag: int) -> Run:
    """Each step's value of ``lag`` steps before: missing where its sequence is not that old."""
    earlier, gaps = taken(column, np.maximum(np.arange(len(ages)) - lag, 0)), ages < lag
    if not isinstance(earlier, np.ndarray):
        return [None if gap else value for gap, value in zip(gaps.tolist(), earlier, strict=True)]
    if earlier.dtype.kind == "f" and not is_masked(earlier):
        return np.where(gaps, np.nan, earlier)
    return np.ma.masked_where(gaps, earlier, copy=False)


def without_gaps(
    table: Table, wanted: Sequence[Hashable], steps: Ints | None = None
) -> NDArray[np.generic]:
    """``columns_of`` as one array, at all steps or some. A missing value is an error."""
    picked = []
    for name in wanted:
        column = table.column(name) if steps is None else taken(table.column(name), steps)
        values, present = without_missing(column)
        if present is not None and not present.all():
            gap = int(present.argmin() if steps is None else steps[present.argmin()])
            raise ObservationError(f"the covariate {name!r} is missing", gap)
        picked.append(_typed(values))
    return picked[0] if len(picked) == 1 else Table(tuple(picked)).stacked()


def _typed(values: Run) -> NDArray[np.generic]:
    if isinstance(values, np.ndarray) and values.dtype != np.object_:
        return values
    if set(map(type, plain := list(map(plain_step, values)))) <= {bool, int, float}:
        return np.array(plain)
    return np.fromiter(plain, np.object_, len(plain))
