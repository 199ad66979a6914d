"""Sum-product on plain floats: the fast form, and the test of when it is exact.

A row of weights is scaled up whenever it grows faint. That alone is not enough: a state can fade
to nothing beside the others and matter later. Whatever underflows in a step is below 2**-865, so
if every state then *arrives* above ``FLOOR``, the loss is far below rounding. If one does not, the
recurrence gives up and the caller repeats it on wide numbers. A state that arrives at exactly zero
is exempt where no weight is small enough for anything to have underflowed.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled import Kernel
from probmodels.compiled.lanes import Cells, choose, load, power_of_two, store

FAINT = 2.0**-256
FLOOR = 2.0**-700
#: Up to this many states, kernels are compiled for the exact count and work in registers.
FEW_STATES = 8

_LOG_FLOOR = math.log(FLOOR)
_LOG_HEADROOM = math.log(2.0**-1000 / FLOOR)
_LOG_NOTHING = -600.0
_LN2_HIGH, _LN2_LOW = 0.693145751953125, 1.4286068203094173e-06
_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


class Scaled(NamedTuple):
    """Rows of weights, each divided by its largest."""

    values: Floats
    log_peaks: Floats
    #: The log of the smallest value that is not truly zero.
    log_least: float


def scaled(logs: Floats) -> Scaled:
    """Exponentiate a (rows, states) table."""
    rows, size = logs.shape
    values, log_peaks = np.empty(logs.size), np.empty(rows)
    exponentiate = _exponentiator(size if size <= FEW_STATES else 0)
    return Scaled(values, log_peaks, exponentiate(logs.reshape(-1), size, values, log_peaks))


def zeros_are_exact(start: float, scores: float, transitions: float, end: float) -> bool:
    """Given each table's ``log_least``: can no weight above the floor underflow in one step?"""
    return start > _LOG_FLOOR and scores + min(transitions, end) > _LOG_HEADROOM


def rescue(row: Cells, size: int, exempt: float) -> float:
    """Scale a row so that its largest weight is 1. Returns the factor, or NaN if it is too late."""
    peak = 0.0
    for state in range(size):
        weight = load(row, state)
        if weight < FLOOR and weight != exempt:
            return math.nan
        peak = choose(weight > peak, weight, peak)
    factor = 1 / peak
    for state in range(size):
        store(row, state, load(row, state) * factor)
    return factor


def quick_exp(x: float) -> float:
    """exp(x) to within 2 ulp, and 0 below e**-600. Unlike libm's, it vectorises."""
    twos = np.rint(x * (1 / math.log(2.0)))
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    series = 0.0
    for coefficient in _SERIES:
        series = series * rest + coefficient
    return choose(x > _LOG_NOTHING, series * power_of_two(twos), 0.0)


@cache
def _exponentiator(fixed: int) -> Callable[[Floats, int, Floats, Floats], float]:
    def exponentiate(logs: Floats, states: int, values: Floats, log_peaks: Floats) -> float:
        size = fixed if fixed else states
        log_least = 0.0
        for row in range(len(log_peaks)):
            high, low = -math.inf, math.inf
            for state in range(size):
                x = load(logs, row * size + state)
                high = choose(x > high, x, high)
                x = choose(x > -math.inf, x, math.inf)
                low = choose(x < low, x, low)
            high = choose(high > -math.inf, high, 0.0)
            log_peaks[row] = high
            log_least = choose(low - high < log_least, low - high, log_least)
            for state in range(size):
                store(values, row * size + state, load(logs, row * size + state) - high)
        for cell in range(len(values)):
            values[cell] = quick_exp(values[cell])
        return log_least

    return Kernel(exponentiate, fastmath=("contract",))
