"""A long table as sequences: its rows grouped by subject, and put in time order."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np

from probmodels.arrays import Ints
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.tables.conversion import Run, Table, as_sequence, listed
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
    whole = as_table(as_sequence(table))
    ids = [] if by is None else by if isinstance(by, list) else [by]
    keys = whole.select(dict.fromkeys(ids if time is None else [*ids, time]))
    rest = _without(whole, keys.names)
    groups = np.zeros(len(whole), np.int64)
    for name in ids:
        numbers = _numbered(_present(keys, name))
        groups = _numbered(groups * len(whole) + numbers) if groups.any() else numbers
    if time is None:
        order = _by_group(groups)
    else:
        order = _in_time_order(groups, _present(keys, time), time)
    if (order[1:] < order[:-1]).any():
        rest, keys = _rows(rest, order), _rows(keys, order)
    ordered = Table(rest.columns, rest.names, whole.categorical, keys, order)
    edges = pairwise([0, *np.bincount(groups).cumsum().tolist()])
    return [ordered[first:stop] for first, stop in edges]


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
    for _, rows in grouped:
        run = as_sequence(rows)
        if isinstance(run, Table) and (own := [name for name in names if name in run.names]):
            rest = _without(run, own)
            run = Table(rest.columns, rest.names, run.categorical, run.select(own))
        yield run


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


def _present(table: Table, name: Hashable) -> Run:
    values, present = without_missing(table.column(name))
    if present is not None and not present.all():
        raise ObservationError(f"the {name!r} is missing", int(present.argmin()))
    return values


def _numbered(column: Run) -> Ints:
    """Each value's number, in order of first appearance."""
    if isinstance(column, np.ndarray) and column.dtype != object:
        distinct = np.unique(column)  # Asking it for places too would sort the rows' indices.
        numbers, firsts = distinct.searchsorted(column), np.full(len(distinct), len(column))
        np.minimum.at(firsts, numbers, np.arange(len(column)))
        return firsts.argsort().argsort()[numbers]
    values = listed(column)
    number_of = dict(zip(dict.fromkeys(values), count()))
    return np.fromiter(map(number_of.__getitem__, values), np.int64, len(values))


def _by_group(groups: Ints) -> Ints:
    """NumPy sorts keys of up to 16 bits in linear time."""
    return np.argsort(groups.astype(np.min_scalar_type(groups.max(initial=0))), kind="stable")


def _in_time_order(groups: Ints, column: Run, name: Hashable) -> Ints:
    order, bounds = _by_group(groups), np.append(0, np.bincount(groups).cumsum())
    times, together = as_times(column, name)[order], np.ones(len(order), np.bool_)
    together[bounds[:-1]] = False
    falls = np.flatnonzero(together[1:] & np.less(times[1:], times[:-1]))
    for group in np.unique(bounds.searchsorted(falls, "right") - 1).tolist():
        rows = slice(bounds[group], bounds[group + 1])
        within = times[rows].argsort(kind="stable")
        order[rows], times[rows] = order[rows][within], times[rows][within]
    if len(repeats := np.flatnonzero(together[1:] & (times[1:] == times[:-1]))):
        earlier, later = order[repeats[0] : repeats[0] + 2].tolist()
        raise ObservationError(
            f"the {name!r} {column[later]!s:.40} is repeated within one sequence, "
            f"{later - earlier:,} row{'s' * (later - earlier > 1)} after its first. "
            "If there are several subjects, name the column of their ids",
            later,
        )
    return order


def _rows(table: Table, order: Ints) -> Table:
    return Table(tuple(taken(column, order) for column in table.columns), table.names)
