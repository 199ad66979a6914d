"""Typed array helpers, for the library and for plugins that must pass strict mypy."""

from collections.abc import Callable
from functools import partial
from typing import Self, TypeAlias, TypeVar, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.fields import declared_fields
from probmodels.memory import memory_limits

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Seed: TypeAlias = int | np.random.Generator | None

_Scalar = TypeVar("_Scalar", bound=np.generic)

_KEPT_WITHIN = 1e-12
_RENORMALIZED_WITHIN = 0.02 + _KEPT_WITHIN
# Less than the libraries themselves take. Limits can change, so a larger request looks them up.
_SMALL_REQUEST = 1 << 26
_CACHE_LINE = 64
#: Aligning a table takes a microsecond, which a smaller one seldom wins back.
ALIGNED_FROM = 1 << 12


def _equal(a: object, b: object) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.array_equal(cast(ArrayLike, a), cast(ArrayLike, b))
    try:
        return bool(a == b)
    except ValueError:  # A plugin's generated == has met an array.
        a, b = (declared_fields(each) or each for each in (a, b))
        if isinstance(a, dict) and isinstance(b, dict):
            return a.keys() == b.keys() and all(_equal(a[key], b[key]) for key in a)
        if isinstance(a, tuple | list) and isinstance(b, tuple | list):
            return len(a) == len(b) and all(map(_equal, a, b))
        raise


#: For ``attrs.field(eq=same_array)``: the generated equality cannot compare arrays, nor the
#: plugins that hold them.
same_array = attrs.cmp_using(eq=_equal, require_same_type=False)


class Value:
    """Base of frozen attrs classes that hold arrays.

    Copies and pickles go through ``__init__``, which locks the arrays again and leaves caches out.
    """

    __slots__ = ()

    def __reduce__(self) -> tuple[Callable[[], Self], tuple[()]]:
        fields = attrs.fields(cast(type[attrs.AttrsInstance], type(self)))
        arguments = {field.alias: getattr(self, field.name) for field in fields if field.init}
        return partial(type(self), **arguments), ()


@np.errstate(under="ignore")
def normalize(weights: Floats) -> Floats:
    """Scale the last axis to sum to 1. A row of zeros becomes uniform."""
    totals = weights.sum(axis=-1, keepdims=True)
    if not every(totals):
        weights = np.where(totals == 0, 1.0, weights)
        totals = np.where(totals == 0, weights.shape[-1], totals)
    shares: Floats = np.divide(weights, totals, dtype=np.float64, order="C")
    return shares


@np.errstate(divide="ignore")
def log(probabilities: Floats) -> Floats:
    """The natural logarithm, with a silent -inf for zero."""
    return np.log(probabilities)


@np.errstate(under="ignore")
def exp(logs: Floats) -> Floats:
    """The exponential, with a silent 0 for what is too small."""
    return np.exp(logs)


def log_sum_exp(logs: Floats) -> Floats:
    """log(sum(exp(logs))) over the last axis; -inf for a row of -inf."""
    peak = logs.max(axis=-1, keepdims=True, initial=-np.inf)
    peak[np.isinf(peak)] = 0.0
    totals: Floats = log(exp(logs - peak).sum(axis=-1)) + peak[..., 0]
    return totals


def every(values: NDArray[np.generic]) -> bool:
    """``values.all()``, which takes five times as long on a few."""
    return bool(np.count_nonzero(values) == values.size)


def largest(values: Floats) -> float:
    """The maximum: NaN if any value is, and -inf if there is none."""
    return values.item(values.argmax()) if values.size else -np.inf


def all_below(indices: Ints, limit: int) -> bool:
    """Whether contiguous indices all lie from 0 up to, but not including, ``limit``."""
    unsigned = indices.view(
        np.uint64
    )  # Negative numbers become huge, so one pass checks both ends.
    return not len(indices) or unsigned.item(unsigned.argmax()) < limit


def aligned(length: int, least: int = ALIGNED_FROM) -> Floats:
    """Empty cells. From ``least`` on they start on a cache line, so that no lanes straddle two."""
    if length < least:
        return np.empty(length)
    space = np.empty(length + _CACHE_LINE // 8)
    return space[-space.ctypes.data % _CACHE_LINE // 8 :][:length]


def locked(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Make an array that nobody else holds read-only, and return it."""
    array.flags.writeable = False
    return array


def as_floats(values: ArrayLike, name: str, *dimensions: int) -> Floats:
    """A fresh float64 copy of ``values``, which must have one of the given numbers of axes."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
        if isinstance(values, np.ndarray) and hasattr(values, "mask"):
            array[np.ma.getmaskarray(values)] = np.nan
    except OverflowError:
        raise InputError(f"{name} has a number that is too large for a float") from None
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"{name} must be numbers, in rows of equal length: {error}") from None
    if dimensions and array.ndim not in dimensions:
        wanted = " or ".join(map(str, dimensions))
        raise InputError(f"{name} must be {wanted}-dimensional, but its shape is {array.shape}")
    return array


def require(valid: Bools, values: NDArray[np.generic], name: str, rule: str) -> None:
    """Raise an error that names the first entry of ``values`` that is not ``valid``."""
    if not every(valid):
        index = np.unravel_index(np.argmin(valid), valid.shape)
        raise InputError(f"{_place(name, index)} is {values[index]}, but {rule}")


def as_probabilities(values: ArrayLike, name: str, *dimensions: int) -> Floats:
    """A locked copy whose last axis sums to 1.

    Rows within 1e-12 of 1 are kept to the bit, rows within 0.02 are renormalised (people type
    0.333), and others are refused.
    """
    array = as_floats(values, name, *dimensions)
    require(np.isfinite(array) & (array >= 0), array, name, "probabilities lie between 0 and 1")
    totals = array.sum(axis=-1, keepdims=True)
    gaps = np.abs(totals - 1)
    if (gaps > _RENORMALIZED_WITHIN).any():
        index = np.unravel_index(np.argmax(gaps > _RENORMALIZED_WITHIN), gaps.shape)
        raise InputError(f"{_place(name, index[:-1])} sums to {totals[index]:.6g}, not to 1")
    with np.errstate(under="ignore"):
        np.divide(array, totals, out=array, where=gaps > _KEPT_WITHIN)
    return locked(array)


def require_memory(size: int, purpose: str) -> None:
    """Refuse, before anything is allocated, ``size`` bytes that this process cannot hold."""
    if size > _SMALL_REQUEST:
        for limit, setter in sorted(memory_limits()):
            if size > limit:
                raise LimitError(
                    f"{purpose} would need {size / 1e9:,.1f} GB, and {setter} {limit / 1e9:,.1f} GB"
                )


def _place(name: str, index: tuple[np.intp, ...]) -> str:
    return f"{name}[{', '.join(map(str, index))}]" if index else name
