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
from probmodels.compiled.direct import one_signature
from probmodels.compiled.exponential import split_exp
from probmodels.compiled.lanes import Cells, choose, load, local, power_of_two, store
from probmodels.semirings import Tropical

FAINT = 2.0**-256
FLOOR = 2.0**-700
#: Up to this many states, kernels are compiled for the exact count and work in registers.
FEW_STATES = 8

#: A weight at the floor survives being multiplied by two that are no smaller than this.
LOG_SLIGHT = math.log(2.0**-150)

_larger = Tropical.plus
_LOG_NOTHING = -600.0


class Scaled(NamedTuple):
    """Rows of weights, each divided by its largest."""

    values: Floats
    log_peaks: Floats
    #: Whether any value is slight without being truly zero.
    slight: bool


def scaled(logs: Floats) -> Scaled:
    """Exponentiate a (rows, states) table."""
    rows, size = logs.shape
    values, log_peaks = np.empty(logs.size), np.empty(rows)
    exponentiate = _exponentiator(size if size <= FEW_STATES else 0)
    return Scaled(values, log_peaks, exponentiate(logs.ravel(), size, values, log_peaks))


def rescue(rows: Cells, at: int, size: int, exempt: float) -> float:
    """Scale a row so that its largest weight is 1. Returns the factor, or NaN if it is too late."""
    peak = 0.0
    for state in range(size):
        weight = load(rows, at + state)
        if weight < FLOOR and weight != exempt:
            return math.nan
        peak = choose(weight > peak, weight, peak)
    factor = 1 / peak
    for state in range(size):
        store(rows, at + state, load(rows, at + state) * factor)
    return factor


@cache
def _exponentiator(fixed: int) -> Callable[[Floats, int, Floats, Floats], bool]:
    width = 1 if fixed else 4

    def exponentiate(logs: Floats, states: int, values: Floats, log_peaks: Floats) -> bool:
        size, lanes = fixed if fixed else states, local(values, width)
        for row in range(len(log_peaks)):
            # The last lanes may overlap those before, which harms neither loop.
            first, last = row * size, (row + 1) * size - width
            highs = load(logs, last, width)
            for at in range((size - 1) // width):
                highs = _larger(highs, load(logs, first + at * width, width))
            store(lanes, 0, highs)
            high = load(lanes, 0)
            for lane in range(1, width):
                high = _larger(high, load(lanes, lane))
            log_peaks[row] = high = choose(high > -math.inf, high, 0.0)
            store(values, last, load(logs, last, width) - high)
            for at in range((size - 1) // width):
                cell = first + at * width
                store(values, cell, load(logs, cell, width) - high)
        slight = 0
        for cell in range(len(values)):
            slight += (values[cell] < LOG_SLIGHT) & (values[cell] > -math.inf)
            digits, power = split_exp(values[cell])
            values[cell] = choose(values[cell] > _LOG_NOTHING, digits * power_of_two(power), 0.0)
        return slight > 0

    return one_signature(Kernel(exponentiate, fastmath=("contract",)))
