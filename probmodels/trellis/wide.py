"""Sum-product on wide numbers, which cannot underflow: the form that is always exact.

A wide number ``(digits, power)`` stands for ``digits * (2**256)**power``. It does the work of a
logarithm with no ``exp`` or ``log`` on each arc, and its precision does not fall with its size.
"""

import math

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.compiled import Kernel
from probmodels.compiled.lanes import Cells, choose
from probmodels.semirings import Pair
from probmodels.trellis.rescaling import quick_exp

ZERO = (0.0, -math.inf)
ONE = (1.0, 0.0)

_BASE = 2.0**256
_LOG_BASE = math.log(_BASE)
_LARGEST_DIGITS = 2.0**128


def plus(a: Pair, b: Pair, /) -> Pair:
    if a[1] == b[1]:
        return a[0] + b[0], a[1]
    high, low = (a, b) if a[1] > b[1] else (b, a)
    return high[0] + choose(high[1] - low[1] == 1, low[0] / _BASE, 0.0), high[1]


def times(a: Pair, b: Pair, /) -> Pair:
    digits, power = a[0] * b[0], a[1] + b[1]
    if digits < 1 / _LARGEST_DIGITS:
        return digits * _BASE, power - 1
    if digits > _LARGEST_DIGITS:
        return digits / _BASE, power + 1
    return digits, power


def inverse(a: Pair, /) -> Pair:
    return 1 / a[0], -a[1]


def plain(a: Pair, /) -> float:
    """A wide probability as a float."""
    digits, power = a
    if power < -4:
        return 0.0
    while power < 0:
        digits, power = digits / _BASE, power + 1
    return digits


def lift(logs: Floats) -> Cells:
    pairs = np.empty(len(logs), np.complex128)
    _split_logs(logs, pairs.view(np.float64))
    return pairs


def to_logs(pairs: Cells) -> Floats:
    logs: Floats = log(pairs.real) + pairs.imag * _LOG_BASE
    return logs


def to_relative_logs(pairs: Cells) -> tuple[Floats, float]:
    """Logs and a part common to them all, kept apart so that their differences stay precise."""
    power = float(np.nan_to_num(pairs.imag.max(), neginf=0.0))
    return to_logs(pairs - complex(0, power)), power * _LOG_BASE


def _split(logs: Floats, pairs: Floats) -> None:
    for cell in range(len(logs)):
        power = np.rint(logs[cell] * (1 / _LOG_BASE))
        rest = logs[cell] - power * _LOG_BASE
        # Rounding leaves a meaningless rest in a logarithm as large as 1e18.
        digits = quick_exp(choose(abs(rest) < _LOG_BASE * 0.51, rest, 0.0))
        pairs[2 * cell] = choose(power > -math.inf, digits, 0.0)
        pairs[2 * cell + 1] = power


_split_logs = Kernel(_split, fastmath=("contract",))
