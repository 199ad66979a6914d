"""Checks on the arrays that users bring to the engine, whose kernels trust every index."""

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, as_floats, require
from probmodels.errors import InputError, InputTypeError

# Far beyond any real weight, and small enough that no sum of them overflows.
_LARGEST_LOG = 1e290


def as_log_weights(values: ArrayLike, name: str, *dimensions: int) -> Floats:
    logs = as_floats(values, name, *dimensions)
    require(logs < _LARGEST_LOG, logs, name, "a log weight is a number below 1e290, or -inf")
    logs[logs < -_LARGEST_LOG] = -np.inf  # Such as the lowest float, standing in for log 0.
    return logs


def as_indices(values: ArrayLike, name: str, limit: int | Ints) -> Ints:
    """A fresh row of whole numbers from 0 up to, but not including, ``limit``."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputTypeError(f"{name} must be one row of whole numbers")
    if isinstance(limit, np.ndarray):
        require_shape(array, name, limit.shape)
    indices = array.astype(np.int64)
    require((indices >= 0) & (indices < limit), array, name, "that is out of range")
    return indices


def as_offsets(values: ArrayLike, name: str, end: int, *, least_gap: int = 0) -> Ints:
    """Offsets that rise from 0 to ``end``."""
    offsets = as_indices(values, name, end + 1)
    if not len(offsets) or offsets[0] != 0 or offsets[-1] != end:
        raise InputError(f"{name} must run from 0 to {end}")
    rule = "offsets must rise" if least_gap else "offsets must not fall"
    require(np.diff(offsets, prepend=-1) >= least_gap, offsets, name, rule)
    return offsets


def require_shape(array: Floats | Ints, name: str, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}, but the other arrays need {shape}")
