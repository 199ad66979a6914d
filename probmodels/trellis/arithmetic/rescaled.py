"""Sum-product on plain floats, each row divided by its largest: the fast form.

``trellis.scaling`` keeps the rows in range, and tests whether the result is exact.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from probmodels.arrays import Floats, aligned, log
from probmodels.compiled import Kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.exponential import exponentiate
from probmodels.compiled.lanes import choose, load, local, store
from probmodels.semirings import SumProduct, Tropical
from probmodels.trellis.arguments import Operations
from probmodels.trellis.arithmetic.base import Arithmetic
from probmodels.trellis.graph import Arcs, Graph, Lifted, Weights
from probmodels.trellis.layouts import FEW_STATES
from probmodels.trellis.scaling import LOG_TINY
from probmodels.trellis.structure import Grid

_larger = Tropical.plus
_TINY = math.exp(LOG_TINY)
_GRAIN = 2.0**-16
_FADING_STEPS = 1000


def _inverse(a: float, /) -> float:
    return 1 / a


def _plain(a: float, /) -> float:
    return a


def _rounded_up(log_scale: float) -> float:
    """To a number with so few digits that adding one at every step rounds nothing."""
    return max(log_scale, np.ceil(min(log_scale, 1e15) / _GRAIN) * _GRAIN)


class Rescaled(Arithmetic):
    lanes = 32  # Sixteen vector registers hold that many running sums.

    def __init__(self, semiring: SumProduct, fallback: Arithmetic) -> None:
        operations = Operations(
            *(semiring.zero, semiring.one, semiring.plus, semiring.times),
            inverse=_inverse,
            plain=_plain,
            log=math.log,
            is_scaled=True,
            underflows=True,
        )
        super().__init__(operations, fallback)

    def suits(self, graph: Graph) -> bool:
        """Of the many states that a long left-to-right path leaves behind, one is sure to fade."""
        grid = graph.arcs.structure
        if not isinstance(grid, Grid):
            return False
        is_long = len(graph.rows) > _FADING_STEPS * (len(graph.bounds) - 1)
        return not (is_long and grid.states > FEW_STATES and grid.is_one_way)

    def lift(self, weights: Weights) -> Lifted:
        rows, states = weights.logs.shape
        values, peaks = aligned(rows * states), np.empty(rows)
        subtract_peaks = _peak_subtractor(states if states <= FEW_STATES else 0)
        subtract_peaks(weights.logs.ravel(), states, values, peaks)
        return Lifted(values, peaks, exponentiate(values, LOG_TINY))

    def lift_arcs(self, arcs: Arcs) -> Lifted:
        """No state hands on more than it holds, in either direction, so nothing overflows."""
        structure, peak = arcs.structure, arcs.weights.largest
        if peak == -math.inf:
            return Lifted(np.zeros(arcs.weights.logs.size))
        most = arcs.highest[arcs.columns[: len(structure.sources)]] - peak
        exponentiate(most, LOG_TINY)
        sums = np.bincount(structure.sources, most), np.bincount(structure.targets, most)
        log_growth = math.log(max(each.item(each.argmax()) for each in sums))
        values = arcs.weights.logs.ravel() - (log_scale := float(_rounded_up(peak + log_growth)))
        return Lifted(values, np.array([log_scale]), exponentiate(values, LOG_TINY))

    def logs(self, cells: Floats) -> Floats:
        return log(cells)

    def shares(self, row: Floats) -> Floats:
        with np.errstate(under="ignore"):
            return row / sum(row.tolist())

    def handed_over(self, row: Floats) -> Weights:
        """The row is already lifted: it is in range, and what is 0 is truly so."""
        listed = row.tolist()
        weights = Weights(np.array([[math.log(x) if x else -math.inf for x in listed]]), 0.0)
        weights.lifted[self] = Lifted(row, has_tiny=min(filter(None, listed), default=1.0) < _TINY)
        return weights


@cache
def _peak_subtractor(fixed_states: int) -> Callable[[Floats, int, Floats, Floats], None]:
    width = 1 if fixed_states else 4

    def subtract_peaks(logs: Floats, states: int, values: Floats, peaks: Floats) -> None:
        size, lanes = fixed_states if fixed_states else states, local(values, width)
        for row in range(len(peaks)):
            # The last lanes may overlap those before, which harms neither loop.
            first, last = row * size, (row + 1) * size - width
            highs = load(logs, last, width)
            for at in range((size - 1) // width):
                highs = _larger(highs, load(logs, first + at * width, width))
            store(lanes, 0, highs)
            high = load(lanes, 0)
            for lane in range(1, width):
                high = _larger(high, load(lanes, lane))
            peaks[row] = high = choose(high > -math.inf, _rounded_up(high), 0.0)
            store(values, last, load(logs, last, width) - high)
            for at in range((size - 1) // width):
                cell = first + at * width
                store(values, cell, load(logs, cell, width) - high)

    return one_signature(Kernel(subtract_peaks))
