"""Observations as floats, for the emissions that take numbers."""

import struct
from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import SupportsFloat, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools, Floats
from probmodels.errors import ObservationError
from probmodels.tables.conversion import NUMERIC, Run, is_masked, plain_step, untabled
from probmodels.tables.missing import is_missing_step

#: One step of a numeric emission: a number or a vector, with None for what is missing.
Numbers: TypeAlias = float | Sequence[float | None] | NDArray[np.generic] | None

_FLOAT = np.dtype(np.float64)
_PLAIN = {float, int, bool, NoneType, np.float64, np.float32, np.int64}
_NOT_NUMBERS = complex | np.datetime64 | np.timedelta64


def as_numbers(observations: Run, features: int | None = None) -> Floats:
    """Observations as C-ordered (time, features) floats, with NaN where they are missing.

    An array that already has this form is not copied.
    """
    array = observations
    if type(array) is not np.ndarray or array.dtype is not _FLOAT:
        array = _at_once(observations := untabled(observations))
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2 or array.shape[1] != (features or array.shape[1]):
        array = _step_by_step(observations, features)
    return np.ascontiguousarray(array, _FLOAT)


def _at_once(run: Run) -> NDArray[np.generic]:
    """NumPy's own conversion, where that can lose no mask and read no text as a number.

    Otherwise an array with no axes.
    """
    try:
        if isinstance(run, np.ndarray):
            if run.dtype.kind in NUMERIC:
                return np.where(np.ma.getmaskarray(run), np.nan, run) if is_masked(run) else run
            types = set(map(type, run.flat))
        elif (types := set(map(type, run))) <= _PLAIN:
            if NoneType in types:
                return np.fromiter(run, _FLOAT, len(run))
            return np.frombuffer(struct.pack(f"{len(run)}d", *run))  # Three times as fast.
        elif types == {np.ndarray}:
            return _at_once(np.array(run))
        elif types <= {list, tuple}:
            types = set(map(type, chain.from_iterable(cast(Sequence[Sequence[object]], run))))
        return np.array(run if types <= _PLAIN else 0, _FLOAT)
    except (ValueError, OverflowError, struct.error):  # Ragged rows, or a huge integer.
        return np.array(0)


def _step_by_step(run: Run, features: int | None) -> Floats:
    steps = list(map(plain_step, run))
    if features is None:
        first = next((step for step in steps if not is_missing_step(step)), None)
        features = len(first) if isinstance(first, list | tuple) else 1
    rows = [_vector(step, features, position) for position, step in enumerate(steps)]
    return np.array(rows, np.float64).reshape(len(rows), features)


def _vector(step: object, features: int, position: int) -> list[float]:
    if is_missing_step(step):
        return [np.nan] * features
    values = step if isinstance(step, list | tuple) else [step]
    if len(values) != features:
        raise ObservationError(
            f"{step!r:.60} has {len(values)} feature{'s' * (len(values) != 1)}, "
            f"but the emission has {features}. A sequence has shape (time, features), "
            "and a batch is a list of sequences",
            position,
        )
    return [_number(plain_step(value), position, at) for at, value in enumerate(values)]


def _number(value: object, position: int, feature: int) -> float:
    if is_missing_step(value):
        return np.nan
    if not hasattr(value, "__float__") or isinstance(value, _NOT_NUMBERS):
        raise ObservationError(f"{value!r:.60} is not a number", position, None, feature)
    try:
        return float(cast(SupportsFloat, value))
    except OverflowError:
        raise ObservationError(
            "the number is too large for a float", position, None, feature
        ) from None


def refuse_first(valid: Bools, values: Floats, rule: str) -> None:
    """Raise an error for the first of (time, features) ``values`` that is present and not valid."""
    faults = np.argwhere(~valid & ~np.isnan(values))
    if len(faults):
        position, feature = faults[0].tolist()
        within = f" (feature {feature})" if values.shape[1] > 1 else ""
        raise ObservationError(
            f"{values[position, feature]:.15g}{within} is not {rule}", position, None, feature
        )


def refuse_infinite(values: Floats) -> None:
    """Raise an error that names the first infinite observation."""
    refuse_first(np.isfinite(values), values, "a finite number")
