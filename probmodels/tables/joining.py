"""Many sequences as one run. The outer level is always the sequences, and the next their steps."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set, Sized
from functools import reduce
from itertools import chain
from operator import iadd
from typing import cast

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.errors import InputError, InputTypeError
from probmodels.tables.conversion import (
    NUMERIC,
    Run,
    Table,
    as_sequence,
    is_masked,
    listed,
    untabled,
)
from probmodels.tables.grouping import groups_of, is_group_by


def join(sequences: object, columns: Sequence[Hashable] = ()) -> tuple[Run, Ints]:
    """The run, and the offsets at which each sequence starts and the last one ends.

    ``columns`` is as for ``as_sequence``.
    """
    if is_group_by(sequences):
        sequences = groups_of(sequences)
    if isinstance(sequences, str | bytes) or hasattr(sequences, "columns"):
        raise _not_a_batch(f"a {type(sequences).__name__} is a single sequence")
    if isinstance(sequences, np.ndarray) and sequences.ndim > 1:
        array = sequences if is_masked(sequences) else np.asarray(sequences)
        count, length, *features = array.shape
        return as_sequence(array.reshape(count * length, *features)), np.arange(count + 1) * length
    if not isinstance(sequences, Iterable) or isinstance(sequences, Mapping | Set):
        raise _not_a_batch(f"{type(sequences).__name__} is not a list")
    parts: list[Run] = list(sequences)
    forms = set(map(type, parts))
    if forms == {tuple} and len(parts[0]) == 2 and hasattr(parts[0][1], "columns"):
        raise InputTypeError("these are pairs of a key and a table: pass the groupby itself")
    if forms == {np.ndarray} and (joined := _join_alike(cast(list[NDArray[np.generic]], parts))):
        return joined
    is_records = columns and any(type(p) is list and p and isinstance(p[0], Mapping) for p in parts)
    if not (plain := forms <= {str, list, tuple} and not is_records):
        parts = [_member(part, index, columns) for index, part in enumerate(parts)]
    bounds = _bounds(parts)
    if len(parts) == 1:
        return as_sequence(parts[0]), bounds
    if forms == {str}:
        return "".join(cast(list[str], parts)), bounds
    return reduce(iadd, parts, []) if plain else _concatenated(parts), bounds


def _join_alike(arrays: list[NDArray[np.generic]]) -> tuple[Run, Ints] | None:
    """The usual case, with no Python loop: arrays of one type whose steps have one shape."""
    try:
        bounds, whole = _bounds(arrays), arrays[0]
        if len(arrays) > 1:
            whole = np.concatenate(arrays, dtype=whole.dtype, casting="no")
    except (TypeError, ValueError):
        return None
    return as_sequence(whole), bounds


def _concatenated(parts: Sequence[Run]) -> Run:
    filled = {index: part for index, part in enumerate(parts) if len(part)}
    tables = {index: part for index, part in filled.items() if isinstance(part, Table)}
    if tables and len(tables) == len(filled):
        return _joined_tables(tables)
    runs = {index: untabled(part) for index, part in filled.items()}
    arrays = {index: run for index, run in runs.items() if isinstance(run, np.ndarray)}
    if arrays and len(arrays) == len(runs):
        _require_alike({index: array.shape for index, array in arrays.items()})
        if _share_a_type(alike := list(arrays.values())):
            joined: Run = (np.ma if any(map(is_masked, alike)) else np).concatenate(alike)
            return joined
    return list(chain.from_iterable(map(listed, runs.values())))


def _share_a_type(arrays: list[NDArray[np.generic]]) -> bool:
    """Whether joining loses nothing: NumPy would turn numbers into text, or round integers."""
    kinds = {array.dtype.kind for array in arrays}
    whole = (array.astype(np.float64) for array in arrays if array.dtype.kind in "iu")
    return len(kinds) == 1 or (
        kinds <= set(NUMERIC) and not any((np.abs(array) >= 2.0**53).any() for array in whole)
    )


def _joined_tables(tables: Mapping[int, Table]) -> Table:
    """Tables with names go by name, and any others by position."""
    first = next(iter(tables.values()))
    for index, table in tables.items():
        if first.names and table.names and (odd := set(first.names) ^ set(table.names)):
            raise InputError(
                f"sequence {index} and an earlier one differ in their columns: "
                f"only one has {min(odd, key=str)!r}"
            )
    _require_alike({index: (len(table), len(table.columns)) for index, table in tables.items()})
    ordered = (
        table.select(first.names) if first.names and table.names not in ((), first.names) else table
        for table in tables.values()
    )
    columns = tuple(map(_concatenated, zip(*(table.columns for table in ordered), strict=True)))
    keys = {index: table.keys for index, table in tables.items() if table.keys is not None}
    joined_keys = _joined_tables(keys) if len(keys) == len(tables) else None
    return Table(columns, first.names, first.categorical, joined_keys)


def _require_alike(shapes: Mapping[int, tuple[int, ...]]) -> None:
    first = next(iter(shapes.values()))
    for index, shape in shapes.items():
        if shape[1:] != first[1:]:
            raise InputError(
                f"sequence {index} has shape {shape}, but an earlier one has shape {first}: "
                "sequences may differ only in length"
            )


def _bounds(parts: Sequence[Sized]) -> Ints:
    return np.fromiter(chain((0,), map(len, parts)), np.int64, len(parts) + 1).cumsum()


def _member(sequence: object, index: int, columns: Sequence[Hashable]) -> Run:
    try:
        return as_sequence(sequence, columns)
    except InputError as error:
        raise InputError(f"sequence {index}: {error}") from None
    except InputTypeError:
        raise _not_a_batch(f"item {index} is {sequence!r:.40}") from None


def _not_a_batch(reason: str) -> InputTypeError:
    return InputTypeError(
        f"a list of sequences is needed, and {reason}. For one sequence, pass [observations]"
    )
