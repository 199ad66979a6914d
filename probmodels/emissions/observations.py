"""The containers that people keep observations in, brought to a few sliceable forms."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import reduce
from itertools import chain
from operator import iadd
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.errors import InputError, InputTypeError
from probmodels.protocols import Observations

#: A str, an array (perhaps masked) or a list, with time along the first axis.
Run: TypeAlias = Observations[Any]

#: One step of a numeric emission: a number or a vector, with None for what is missing.
Numbers: TypeAlias = float | Sequence[float | None] | NDArray[np.generic] | None

_NUMERIC = set("biuf")


def as_sequence(observations: object) -> Run:
    """One sequence as a str, array or list. Those three are not copied."""
    if isinstance(observations, (str, list)):
        return observations
    if type(observations) is np.ndarray and observations.ndim:
        return observations
    if isinstance(observations, bytes | bytearray):
        return np.frombuffer(observations, np.uint8)
    if hasattr(observations, "__array__"):
        if (array := _as_array(observations)).ndim:
            return array
    elif isinstance(observations, Iterable) and not isinstance(observations, Mapping | Set):
        return list(observations)
    raise InputTypeError(
        "observations must be a sequence with one item a step, "
        f"not {type(observations).__name__} {observations!r:.40}"
    )


def join(sequences: object) -> tuple[Run, Ints]:
    """Many sequences as one run, and the offsets at which each starts and the last one ends."""
    if isinstance(sequences, str | bytes) or hasattr(sequences, "columns"):
        raise _not_a_batch(f"a {type(sequences).__name__} is a single sequence")
    if isinstance(sequences, np.ndarray) and sequences.ndim > 1:
        array = _as_array(sequences)
        count, length, *features = array.shape
        return array.reshape(count * length, *features), np.arange(count + 1) * length
    if not isinstance(sequences, Iterable) or isinstance(sequences, Mapping | Set):
        raise _not_a_batch(f"{type(sequences).__name__} is not a list")
    parts: list[Any] = list(sequences)
    forms = set(map(type, parts))
    if forms == {np.ndarray} and (joined := _join_alike(parts)):
        return joined
    if not (plain := forms <= {str, list, tuple}):
        parts = [_member(part, index) for index, part in enumerate(parts)]
    bounds = _bounds(parts)
    if len(parts) == 1:
        return as_sequence(parts[0]), bounds
    if forms == {str}:
        return "".join(parts), bounds
    return reduce(iadd, parts, []) if plain else _concatenated(parts), bounds


def _as_array(values: object) -> NDArray[Any]:
    return np.asanyarray(values) if is_masked(values) else np.asarray(values)


def is_masked(observations: object) -> bool:
    """Whether this is a masked array. Plain input never pays for importing ``numpy.ma``."""
    return isinstance(observations, np.ndarray) and hasattr(observations, "mask")


def _join_alike(arrays: list[NDArray[Any]]) -> tuple[Run, Ints] | None:
    """The usual case, with no Python loop: arrays of one type whose steps have one shape."""
    try:
        if len(arrays) == 1:
            return arrays[0], _bounds(arrays)
        return np.concatenate(arrays, dtype=arrays[0].dtype, casting="no"), _bounds(arrays)
    except (TypeError, ValueError):
        return None


def _concatenated(parts: list[Any]) -> Run:
    filled = [part for part in parts if len(part)]
    if not filled or not all(isinstance(part, np.ndarray) for part in filled):
        return _chained(filled)
    for index, part in enumerate(parts):
        if len(part) and part.shape[1:] != filled[0].shape[1:]:
            raise InputError(
                f"sequence {index} has shape {part.shape}, but an earlier one has shape "
                f"{filled[0].shape}: sequences may differ only in length"
            )
    kinds = {part.dtype.kind for part in filled}
    if len(kinds) > 1 and not kinds <= _NUMERIC:  # NumPy would turn the numbers into text.
        return _chained(filled)
    joined: Run = (np.ma if any(map(is_masked, filled)) else np).concatenate(filled)
    return joined


def _chained(parts: list[Any]) -> list[Any]:
    # A masked array's tolist() puts None where it is masked.
    lists = (part.tolist() if isinstance(part, np.ndarray) else part for part in parts)
    return list(chain.from_iterable(lists))


def _bounds(parts: list[Any]) -> Ints:
    return np.fromiter(chain((0,), map(len, parts)), np.int64, len(parts) + 1).cumsum()


def _member(sequence: object, index: int) -> Run:
    try:
        return as_sequence(sequence)
    except InputTypeError:
        raise _not_a_batch(f"item {index} is {sequence!r:.40}") from None


def _not_a_batch(reason: str) -> InputTypeError:
    return InputTypeError(
        f"a list of sequences is needed, and {reason}. For one sequence, pass [observations]"
    )
