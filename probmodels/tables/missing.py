"""What counts as a missing observation: None, NaN, a null, pandas' NA, or a masked entry."""

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools
from probmodels.checks import is_missing
from probmodels.tables.conversion import NUMERIC, Run, is_masked, plain_step, untabled

_NEVER_MISSING = {int, str, bool, bytes}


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
    run = untabled(observations)
    if isinstance(run, np.ndarray):
        absent = absent_entries(run)
        if absent is None or not absent.any():
            return np.asarray(run), None
        present = np.logical_not(absent.reshape(len(absent), -1).all(axis=1))
        return _filled(np.asarray(run)[present], absent[present]), present
    if isinstance(run, str) or set(map(type, run)) <= _NEVER_MISSING:
        return run, None
    flags = np.array([not is_missing_step(step) for step in run], np.bool_)
    kept = [_unmasked(step) for step, flag in zip(run, flags.tolist(), strict=True) if flag]
    return kept, None if len(kept) == len(run) else flags


def absent_entries(array: NDArray[np.generic]) -> Bools | None:
    """Which entries are missing; None if none can be."""
    absent: Bools | None = None
    if array.dtype.kind in "fmM":
        absent = np.isnan(np.asarray(array))
    elif array.dtype.kind == "O":
        absent = np.vectorize(is_missing_step, otypes=[bool])(np.asarray(array))
    if is_masked(array):
        mask = np.ma.getmaskarray(array)
        return mask if absent is None else mask | absent
    return absent


def _filled(array: NDArray[np.generic], holes: Bools) -> NDArray[np.generic]:
    if not holes.any():
        return array
    return np.where(holes, np.array(np.nan if array.dtype.kind in NUMERIC else None), array)


def _unmasked(step: object) -> object:
    if isinstance(step, np.ndarray) and is_masked(step):
        return _filled(np.asarray(step), np.ma.getmaskarray(step))
    if isinstance(step, list | tuple) and any(map(is_masked, step)):
        return list(map(plain_step, step))
    return step
