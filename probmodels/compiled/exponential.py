"""An exponential for kernels. Unlike the C library's, it vectorises."""

import math

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled import Kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import choose, power_of_two

# ln 2 in two parts, the first so short that its multiples are exact.
_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06
_SERIES = tuple(1 / math.factorial(power) for power in range(14))
_LOG_NOTHING = -600.0


def split_exp(x: float) -> tuple[float, float]:
    """``(digits, power)`` such that exp(x) is ``digits * 2**power``, to within 2 ulp."""
    power = np.rint(x * (1 / math.log(2.0)))
    rest = x - power * _LN2_HIGH - power * _LN2_LOW
    # The odd and even terms are summed side by side, which halves the wait on each product.
    square, even, odd = rest * rest, _SERIES[12], _SERIES[13]
    for term in range(10, 0, -2):
        even, odd = even * square + _SERIES[term], odd * square + _SERIES[term + 1]
    return 1 + (rest + square * (even + odd * rest)), power


def _exponentiate(cells: Floats, log_least: float) -> bool:
    count = 0
    for cell in range(len(cells)):
        count += (cells[cell] < log_least) & (cells[cell] > -math.inf)
        digits, power = split_exp(cells[cell])
        cells[cell] = choose(cells[cell] > _LOG_NOTHING, digits * power_of_two(power), 0.0)
    return count > 0


#: Turns a flat table of logarithms, none above 0, into weights; those below e**-600 become 0.
#: Tells whether any finite logarithm was below ``log_least``. Regrouping would undo ``split_exp``.
exponentiate = one_signature(Kernel(_exponentiate, fastmath=("contract",)))
