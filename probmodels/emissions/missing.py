"""What counts as a missing observation: None, NaN, pandas' NA, or a masked entry."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools, Floats
from probmodels.checks import is_missing
from probmodels.emissions.observations import Run, is_masked
from probmodels.errors import ObservationError

_NEVER_MISSING = {int, str, bool, bytes}
_NOT_NUMBERS = np.ndarray | complex | str | np.datetime64 | np.timedelta64


def is_missing_step(value: object) -> bool:
    """Whether one step is missing. A vector is when all of its features are."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, (list, tuple)):
        return len(value) > 0 and all(map(is_missing_step, value))
    return is_missing(value)


def without_missing(observations: Run) -> tuple[Run, Bools | None]:
    """The steps that are present, and a flag for each step; or None if all are present.

    Masked features of a step that is partly present become NaN, or None if they are not numbers.
    """
    if isinstance(observations, str):
        return observations, None
    if not isinstance(observations, np.ndarray):
        if set(map(type, observations)) <= _NEVER_MISSING:
            return observations, None
        flags = [not is_missing_step(step) for step in observations]
        if all(flags):
            return observations, None
        return [s for s, kept in zip(observations, flags, strict=True) if kept], np.array(flags)
    absent = _absent_entries(observations)
    if absent is None or not absent.any():
        return np.asarray(observations), None
    present = np.logical_not(absent.reshape(len(absent), -1).all(axis=1))
    kept, holes = np.asarray(observations)[present], absent[present]
    if holes.any():
        numeric = kept.dtype.kind in "biuf"
        filler = np.array(np.nan if numeric else None)
        kept = np.where(holes, filler, kept)
    return kept, present


def _absent_entries(array: NDArray[Any]) -> Bools | None:
    absent: Bools | None = None
    if array.dtype.kind == "f":
        absent = np.isnan(np.asarray(array))
    elif array.dtype.kind == "O":
        absent = np.vectorize(is_missing_step, otypes=[bool])(np.asarray(array))
    if is_masked(array):
        mask = np.ma.getmaskarray(array)
        return mask if absent is None else mask | absent
    return absent


def as_numbers(observations: Run, features: int | None = None) -> Floats:
    """Observations as C-ordered (time, features) floats, with NaN where they are missing.

    An array that already has this form is not copied.
    """
    try:
        array = np.asarray(observations)
    except ValueError:  # Ragged, perhaps because a missing step stands among vectors.
        array = _step_by_step(observations, features)
    if array.dtype.kind == "O" and set(map(type, array.flat)) <= {float, int, type(None)}:
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf" or not 0 < array.ndim < 3:
        array = _step_by_step(observations, features)
    elif is_masked(observations):
        array = np.where(np.ma.getmaskarray(np.asanyarray(observations)), np.nan, array)
    if array.ndim == 1:
        array = array[:, None]
    if features is not None and array.shape[1] != features:
        array = _step_by_step(observations, features)  # Raises, unless every step is missing.
    return np.ascontiguousarray(array, np.float64)


def _step_by_step(observations: Run, features: int | None) -> Floats:
    steps = observations
    if isinstance(steps, np.ndarray) and steps.dtype.kind not in "mM":  # Dates would become ints.
        steps = steps.tolist()
    if features is None:
        first = next((step for step in steps if not is_missing_step(step)), None)
        features = len(first) if isinstance(first, list | tuple | np.ndarray) else 1
    rows = [_vector(step, features, position) for position, step in enumerate(steps)]
    return np.array(rows, np.float64).reshape(len(rows), features)


def _vector(step: Any, features: int, position: int) -> list[float]:
    if is_missing_step(step):
        return [np.nan] * features
    values = step if isinstance(step, list | tuple | np.ndarray) else [step]
    if len(values) != features:
        raise ObservationError(
            f"{step!r:.60} has {len(values)} feature{'s' * (len(values) != 1)}, "
            f"but the emission has {features}. A sequence has shape (time, features), "
            "and a batch is a list of sequences",
            position,
        )
    for value in values:
        if not (
            (hasattr(value, "__float__") and not isinstance(value, _NOT_NUMBERS))
            or is_missing_step(value)
        ):
            raise ObservationError(f"{value!r:.60} is not a number", position)
    return [np.nan if is_missing_step(value) else float(value) for value in values]


def refuse_first(valid: Bools, values: Floats, rule: str) -> None:
    """Raise an error for the first of (time, features) ``values`` that is present and not valid."""
    faults = np.argwhere(~valid & ~np.isnan(values))
    if len(faults):
        position, feature = faults[0].tolist()
        within = f" (feature {feature})" if values.shape[1] > 1 else ""
        raise ObservationError(f"{values[position, feature]:.15g}{within} is not {rule}", position)


def refuse_infinite(values: Floats) -> None:
    """Raise an error that names the first infinite observation."""
    refuse_first(np.isfinite(values), values, "a finite number")
