"""Sum-product on wide numbers, which cannot underflow: the form that is always exact.

A wide number ``(digits, power)`` stands for ``digits * 2**power``. It does the work of a logarithm
with no ``exp`` or ``log`` on each arc, and its precision does not fall with its size.
"""

import math

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.compiled import Kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.exponential import split_exp
from probmodels.compiled.lanes import binary_exponent, choose, power_of_two
from probmodels.semirings import Pair

ZERO = (0.0, -math.inf)
ONE = (1.0, 0.0)


def plus(a: Pair, b: Pair, /) -> Pair:
    power = choose(b[1] > a[1], b[1], a[1])
    return b[0] * power_of_two(b[1] - power) + a[0] * power_of_two(a[1] - power), power


def times(a: Pair, b: Pair, /) -> Pair:
    return a[0] * b[0], a[1] + b[1]


def tidy(a: Pair, /) -> Pair:
    """The same number with its digits between 1 and 2. Once a step keeps them in range."""
    excess = binary_exponent(a[0])
    return a[0] * power_of_two(excess * -1.0), a[1] + excess


def inverse(a: Pair, /) -> Pair:
    return 1 / a[0], -a[1]


def plain(a: Pair, /) -> float:
    """A wide probability as a float."""
    return a[0] * power_of_two(a[1])


def lift(logs: Floats) -> Floats:
    pairs = np.empty((2, len(logs)))
    _lift(logs, pairs[0], pairs[1])
    return pairs


def to_logs(pairs: Floats) -> Floats:
    logs: Floats = log(pairs[0]) + pairs[1] * math.log(2)
    return logs


def to_relative_logs(pairs: Floats) -> tuple[Floats, float]:
    """Logs and a part common to them all, kept apart so that their differences stay precise."""
    power = float(pairs[1].max())
    power = power if power > -math.inf else 0.0
    return to_logs(pairs - [[0], [power]]), power * math.log(2)


def _split_all(logs: Floats, digits: Floats, powers: Floats) -> None:
    for cell in range(len(logs)):
        near_one, power = split_exp(logs[cell])
        # Rounding leaves meaningless digits in a logarithm as large as 1e16.
        near_one = choose((near_one > 0.5) & (near_one < 2.0), near_one, 1.0)
        digits[cell], powers[cell] = choose(power > -math.inf, near_one, 0.0), power


_lift = one_signature(Kernel(_split_all, fastmath=("contract",)))
