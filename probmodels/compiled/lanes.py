"""Operations that let one loop run on a single Python value or on a row of SIMD lanes.

Each is defined here for one lane. Compiled, a ``width`` above 1 makes a vector, on which ``+``,
``*``, ``<``, ``>``, ``!=`` and ``&`` work lane by lane. Widths must be compile-time constants.
"""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from probmodels.compiled import primitive

T = TypeVar("T")

#: A flat array of floats, of objects, or of pairs of floats stored as complex numbers.
Cells: TypeAlias = NDArray[Any]

_lowered = primitive("lanes_llvm")


@_lowered
def load(cells: Cells, at: int, width: int = 1) -> Any:
    """``width`` cells from ``at`` on. Compiled, a complex cell comes as a pair of floats."""
    return cells[at]


@_lowered
def store(cells: Cells, at: int, value: object) -> None:
    cells[at] = value


@_lowered
def spread(value: T, width: int) -> T:
    """``value`` in each of ``width`` lanes."""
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
    """``length`` cells of the same type, compiled into registers; for 0, ``cells`` itself."""
    return np.empty(length, cells.dtype) if length else cells


@_lowered
def power_of_two(exponent: float) -> float:
    """For a whole exponent from -1022 to 1023. Compiled, it vectorises."""
    return float(2.0**exponent)
