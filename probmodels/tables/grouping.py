"""A long table as sequences: its rows grouped by subject, and put in time order."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Sized
from itertools import accumulate, pairwise

import numpy as np

from probmodels.arrays import Ints
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.tables.coding import Coded, as_coded, coded, numbered
from probmodels.tables.conversion import Run, Table, as_sequence
from probmodels.tables.missing import without_missing
from probmodels.tables.selection import as_table, taken
from probmodels.tables.times import as_times


def split_sequences(
    table: object, *, by: Hashable | list[Hashable] = None, time: Hashable = None
) -> list[Table]:
    """A table for each value of the column or columns ``by``, in order of first appearance.

    Rows are in the order of ``time``, or else as they came. Those columns can still be read by
    name, but no model takes them for observations. ``positions`` has each row's former place.
    """
    whole = as_table(as_coded(table))
    ids = [] if by is None else by if isinstance(by, list) else [by]
    keys = whole.select(dict.fromkeys(ids if time is None else [*ids, time]))
    rest = _without(whole, keys.names)
    order, bounds = sequence_order(whole, ids, time)
    rest, keys = _rows(rest, order), _rows(keys, order)
    ordered = Table(rest.columns, rest.names, whole.categorical, keys, order)
    return [ordered[first:stop] for first, stop in pairwise(bounds.tolist())]


def sequence_order(table: Table, ids: Sequence[Hashable], time: Hashable) -> tuple[Ints, Ints]:
    """The rows by sequence and then by time, and the offsets at which sequences start and end."""
    groups = np.zeros(len(table), np.int64)
    for name in ids:
        numbers = numbered(present(table.column(name), name))[1]
        groups = numbered(groups * len(table) + numbers)[1] if groups.any() else numbers
    bounds, shift = np.append(0, np.bincount(groups).cumsum()), len(table).bit_length()
    # With each row's place in its low bits, a plain sort does the work of a far slower argsort.
    order = np.left_shift(groups, shift, out=groups)
    order |= np.arange(len(table))
    order.sort()
    order &= (1 << shift) - 1
    if time is not None:
        _put_in_time_order(order, bounds, present(table.column(time), time), time)
    return order, bounds


def is_group_by(value: object) -> bool:
    return type(value).__name__.endswith("GroupBy")


def groups_of(grouped: object) -> Iterator[Run]:
    """The groups of a pandas or polars ``groupby``, in which its keys are no observations."""
    if hasattr(grouped, "ngroup") and (strays := grouped.ngroup().isna().to_numpy()).any():
        raise InputError(f"row {strays.argmax()} is in no group, since its key is missing")
    if not isinstance(grouped, Iterable):
        raise InputTypeError("these groups cannot be read one by one: use split_sequences")
    given = getattr(grouped, "keys" if hasattr(grouped, "ngroup") else "by", ())
    names = [_key_name(key) for key in _flat(given)]
    for run in _converted([rows for _, rows in grouped]):
        if isinstance(run, Table) and (own := [name for name in names if name in run.names]):
            rest = _without(run, own)
            run = Table(rest.columns, rest.names, run.categorical, run.select(own))
        yield run


def _converted(groups: Sequence[Sized]) -> Iterable[Run]:
    """Frames are converted as one, since each conversion costs as much as thousands of rows."""
    import narwhals

    if not groups or not narwhals.dependencies.is_into_dataframe(first := groups[0]):
        return map(as_sequence, groups)
    whole = as_sequence(narwhals.get_native_namespace(first).concat(groups))
    edges = pairwise(accumulate(map(len, groups), initial=0))
    return (whole[start:stop] for start, stop in edges)


def _flat(keys: object) -> list[object]:
    return (
        [key for each in keys for key in _flat(each)] if isinstance(keys, list | tuple) else [keys]
    )


def _key_name(key: object) -> object:
    """A key is a name, a pandas column or grouper, or a polars expression."""
    if hasattr(key, "meta") and hasattr(key.meta, "output_name"):
        return key.meta.output_name()
    return key if isinstance(key, str | int) else getattr(key, "name", getattr(key, "key", None))


def _without(table: Table, names: Sequence[Hashable]) -> Table:
    every = table.names or range(len(table.columns))
    if not (others := [name for name in every if name not in names]):
        raise InputError("the table holds only ids and times, and no observations")
    rest = table.select(others)
    return rest if table.names else Table(rest.columns)


def present(column: Run, name: Hashable) -> Run:
    """A column of ids or times, none of which may be missing. Any but an array comes coded."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        column, flags = without_missing(column)
    else:
        column = Coded(*coded(column))
        flags = without_missing(column.distinct)[1]
        flags = None if flags is None else flags[column.codes]
    if flags is not None and not flags.all():
        raise ObservationError(f"the {name!r} is missing", int(flags.argmin()))
    return column


def _put_in_time_order(order: Ints, bounds: Ints, column: Run, name: Hashable) -> None:
    times, together = as_times(column, name)[order], np.ones(len(order), np.bool_)
    together[bounds[:-1]] = False
    unrisen = np.append(False, np.less_equal(times[1:], times[:-1])) & together
    for group in np.flatnonzero(np.logical_or.reduceat(unrisen, bounds[:-1])).tolist():
        rows = slice(bounds[group], bounds[group + 1])
        ranked = times[rows][within := times[rows].argsort()]
        if (repeats := ranked[1:] == ranked[:-1]).any():
            earlier, later = order[rows][times[rows] == ranked[repeats.argmax()]][:2].tolist()
            raise ObservationError(
                f"the {name!r} {column[later]!s:.40} is repeated within one sequence, "
                f"{later - earlier:,} row{'s' * (later - earlier > 1)} after its first. "
                "If there are several subjects, name the column of their ids",
                later,
            )
        order[rows] = order[rows][within]


def _rows(table: Table, order: Ints) -> Table:
    """In that order, and with text as lists."""
    columns = table.columns
    if (order[1:] < order[:-1]).any():
        columns = tuple(taken(column, order) for column in columns)
    return Table(tuple(list(c) if isinstance(c, Coded) else c for c in columns), table.names)
