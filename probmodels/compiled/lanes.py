"""Operations that let one loop run on a single Python value or on a row of SIMD lanes.

Each is defined here for one lane. Compiled, a ``width`` above 1 makes a vector, on which ``+``,
``-``, ``*``, ``<``, ``>``, ``!=`` and ``&`` work lane by lane. Widths and counts are constants.
"""

import math
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from probmodels.compiled import primitive

T = TypeVar("T")

#: A flat array of numbers or objects. Two rows of floats hold a pair of floats in each column.
Cells: TypeAlias = NDArray[Any]
#: What a cell holds, or a row of lanes: a type that only Numba knows.
Value: TypeAlias = Any

#: The rows of a table that are worked on side by side.
SLOTS = 8
IN_TURN = np.arange(SLOTS)

_lowered = primitive("lanes_llvm")


def stretch_of(columns: int) -> int:
    """How many of a table's columns to gather at once. The last stretch may overlap another."""
    return min(1 << columns.bit_length() - 1, SLOTS)


@_lowered
def load(cells: Cells, at: int, width: int = 1) -> Value:
    """``width`` cells from ``at`` on."""
    return cells[at] if cells.ndim == 1 else tuple(cells[:, at])


@_lowered
def store(cells: Cells, at: int, value: object) -> None:
    cells[at if cells.ndim == 1 else (..., at)] = value


@_lowered
def spread(value: T, width: int) -> T:
    """``value`` in each of ``width`` lanes."""
    return value


@_lowered
def spread_each(cells: Cells, at: int, count: int, width: int) -> Value:
    """``count`` cells from ``at`` on, each in ``width`` lanes, side by side."""
    return load(cells, at)


@_lowered
def gather(cells: Cells, rows: Cells, stride: int, at: int, count: int, slots: int) -> Value:
    """``count`` cells, from ``at`` on, of each of ``slots`` rows that lie ``stride`` apart.

    They come transposed: each row's first cell, then each one's second. Counts are powers of two.
    """
    return load(cells, rows[0] * stride + at)


@_lowered
def scatter(cells: Cells, rows: Cells, stride: int, at: int, value: object, slots: int) -> None:
    """Put back what ``gather`` would take."""
    store(cells, rows[0] * stride + at, value)


@_lowered
def lane(value: Value, at: int) -> Value:
    return value


@_lowered
def repeated(value: T, count: int) -> T:
    """``count`` copies of a row of lanes, side by side."""
    return value


@_lowered
def choose(condition: bool, if_true: T, if_false: T) -> T:
    """A conditional without a branch."""
    return if_true if condition else if_false


@_lowered
def any_lane(condition: bool) -> bool:
    return condition


@_lowered
def local(cells: Cells, length: int) -> Cells:
    """``length`` cells of the same kind, compiled into registers; for 0, ``cells`` itself."""
    return np.empty((*cells.shape[:-1], length), cells.dtype) if length else cells


@_lowered
def power_of_two(exponent: float) -> float:
    """For a whole exponent up to 1023. Below -1022, and for NaN, it is 0."""
    return math.ldexp(1.0, int(exponent)) if exponent > -1023 else 0.0


@_lowered
def binary_exponent(value: float) -> float:
    """floor(log2(value)) for a positive normal float, and -1023 for 0."""
    return math.frexp(value)[1] - 1.0 if value else -1023.0
