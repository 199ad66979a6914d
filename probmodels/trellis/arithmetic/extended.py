"""Sum-product on extended-range numbers, which cannot underflow.

The pair ``(digits, power)`` stands for ``digits * 2**power``. It does the work of a logarithm with
no ``exp`` or ``log`` on each arc, so it vectorises.
"""

import math

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.compiled import Kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.exponential import split_exp
from probmodels.compiled.lanes import binary_exponent, choose, power_of_two
from probmodels.semirings import Pair
from probmodels.trellis.arguments import Operations
from probmodels.trellis.arithmetic.base import Arithmetic, offset_weights
from probmodels.trellis.arithmetic.logarithms import FLOAT_REACH, checked_log
from probmodels.trellis.graph import Lifted, Weights

_LOG_2 = math.log(2)


def _plus(a: Pair, b: Pair, /) -> Pair:
    power = choose(b[1] > a[1], b[1], a[1])
    return b[0] * power_of_two(b[1] - power) + a[0] * power_of_two(a[1] - power), power


def _times(a: Pair, b: Pair, /) -> Pair:
    return a[0] * b[0], a[1] + b[1]


def _tidy(a: Pair, /) -> Pair:
    """The same number with its digits between 1 and 2."""
    excess = binary_exponent(a[0])
    return a[0] * power_of_two(excess * -1.0), a[1] + excess


def _inverse(a: Pair, /) -> Pair:
    return 1 / a[0], -a[1]


def _plain(a: Pair, /) -> float:
    return a[0] * power_of_two(a[1])


def _log(a: Pair, /) -> float:
    return checked_log(math.log(a[0]) + a[1] * _LOG_2)


class Extended(Arithmetic):
    axes, lanes, reach = (2,), 4, FLOAT_REACH

    def __init__(self, fallback: Arithmetic) -> None:
        operations = Operations(
            *((0.0, -math.inf), (1.0, 0.0), _plus, _times),
            inverse=_inverse,
            plain=_plain,
            log=_log,
            tidy=_tidy,
        )
        super().__init__(operations, fallback)

    def lift(self, weights: Weights) -> Lifted:
        pairs = np.empty((2, weights.logs.size))
        _lift(weights.logs.ravel(), pairs[0], pairs[1])
        return Lifted(pairs)

    def logs(self, cells: Floats) -> Floats:
        logs: Floats = log(cells[0]) + cells[1] * _LOG_2
        return logs

    def handed_over(self, row: Floats) -> Weights:
        power = float(row[1].max())
        power = power if power > -math.inf else 0.0
        return offset_weights(self.logs(row - [[0], [power]])[np.newaxis], power * _LOG_2)


def _split_all(logs: Floats, digits: Floats, powers: Floats) -> None:
    for cell in range(len(logs)):
        near_one, power = split_exp(logs[cell])
        # Rounding leaves meaningless digits in a logarithm as large as 1e16.
        near_one = choose((near_one > 0.5) & (near_one < 2.0), near_one, 1.0)
        digits[cell], powers[cell] = choose(power > -math.inf, near_one, 0.0), power


_lift = one_signature(Kernel(_split_all, fastmath=("contract",)))
