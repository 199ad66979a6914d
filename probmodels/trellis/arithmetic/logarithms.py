"""Weights as logarithms: plain floats, and a split form for when a huge one would swallow the rest.

A sensor's error code can score -1e18, beside which a float has no digits left for what follows.
The split form is the pair ``(coarse, fine)``, which stands for ``coarse * GRAIN + fine``. Coarse
parts are whole numbers, so their sums are exact: in floats up to 2**53, and then in Python's own.
"""

import math
from fractions import Fraction

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled.lanes import Cells, choose
from probmodels.semirings import LogSum, Pair, Tropical
from probmodels.trellis.arguments import Operations, unused
from probmodels.trellis.arithmetic.base import Arithmetic, offset_weights
from probmodels.trellis.graph import Arcs, Lifted, Weights

#: A float of this size still tells log weights apart to 2e-7.
FLOAT_REACH = 2.0**30
_GRAIN = 2.0**20
_SPLIT_REACH = 2.0**52 * _GRAIN

_log_add = LogSum.plus


def checked_log(a: float, /) -> float:
    return a if abs(a) <= FLOAT_REACH or a == -math.inf else math.nan


def _negated(a: float, /) -> float:
    return -a


class Logarithms(Arithmetic):
    """Max-product as (max, +), in which nothing can underflow."""

    lanes = 16  # Sixteen vector registers hold that many maxima, with their backpointers.
    reach = FLOAT_REACH

    def __init__(self, semiring: Tropical, fallback: Arithmetic) -> None:
        operations = Operations(
            *(semiring.zero, semiring.one, semiring.plus, semiring.times, semiring.prefers),
            inverse=_negated,
            log=checked_log,
        )
        super().__init__(operations, fallback)

    def lift(self, weights: Weights) -> Lifted:
        return Lifted(weights.logs.ravel())

    def logs(self, cells: Floats) -> Floats:
        return cells


def _lead(a: Pair, b: Pair, /) -> float:
    return (a[0] - b[0]) * _GRAIN + (a[1] - b[1])


def _prefers(a: Pair, b: Pair, /) -> bool:
    return _lead(a, b) > 0.0


def _larger(a: Pair, b: Pair, /) -> Pair:
    b_leads = _prefers(b, a)
    return choose(b_leads, b[0], a[0]), choose(b_leads, b[1], a[1])


def _sum(a: Pair, b: Pair, /) -> Pair:
    high, low = (b, a) if _prefers(b, a) else (a, b)
    if low[1] == -math.inf:
        return high
    return high[0], _log_add(high[1], (low[0] - high[0]) * _GRAIN + low[1])


def _times(a: Pair, b: Pair, /) -> Pair:
    return a[0] + b[0], a[1] + b[1]


def _inverse(a: Pair, /) -> Pair:
    return -a[0], -a[1]


def _log(a: Pair, /) -> float:
    return a[0] * _GRAIN + a[1]


def _checked_log(a: Pair, /) -> float:
    return _log(a) if abs(_log(a)) <= _SPLIT_REACH or a[1] == -math.inf else math.nan


def _plain(a: Pair, /) -> float:
    return math.exp(_log(a)) if a[1] > -math.inf else 0.0


class SplitLogarithms(Arithmetic):
    """Max-product or sum-product on split logarithms. It falls back to Python's integers."""

    axes = (2,)

    def __init__(self, semiring: Tropical | LogSum, *, unbounded: bool = False) -> None:
        selective, nothing = isinstance(semiring, Tropical), 0 if unbounded else 0.0
        operations = Operations(
            *((nothing, -math.inf), (nothing, 0.0), _larger if selective else _sum, _times),
            prefers=_prefers if selective else unused,
            inverse=_inverse,
            plain=_plain,
            log=_log if unbounded else _checked_log,
            is_scaled=True,
        )
        super().__init__(operations, None if unbounded else type(self)(semiring, unbounded=True))
        if unbounded:
            self.dtype = np.object_
        else:
            self.reach, self.lanes = _SPLIT_REACH, 4 if selective else 1

    def lift(self, weights: Weights) -> Lifted:
        """Each row's largest coarse part is taken out, so that only forced losses add up."""
        if weights.logs.ndim == 1:  # A lattice's scores have no rows.
            return Lifted(self._split(weights), np.zeros(len(weights.logs)))
        pairs = self._split(weights).reshape(2, *weights.logs.shape)
        peaks = np.take_along_axis(pairs[0], weights.logs.argmax(axis=1, keepdims=True), axis=1)
        pairs[0] -= peaks
        return Lifted(pairs.reshape(2, -1), peaks.ravel().astype(np.float64) * _GRAIN)

    def lift_arcs(self, arcs: Arcs) -> Lifted:
        return Lifted(self._split(arcs.weights))

    def _split(self, weights: Weights) -> Cells:
        pairs = weights.exact
        if pairs is None:
            logs = weights.logs.ravel()
            coarse = np.rint(np.where(np.abs(logs) < _GRAIN, 0.0, logs) / _GRAIN)
            coarse[logs == -math.inf] = 0.0
            pairs = np.stack([coarse, logs - coarse * _GRAIN])
        pairs = pairs.astype(self.dtype)
        if self.dtype is np.object_:
            pairs[0] = list(map(int, pairs[0]))
        return pairs

    def logs(self, cells: Cells) -> Floats:
        coarse, fine = cells.astype(np.float64)
        with np.errstate(over="ignore"):
            logs: Floats = np.where(fine > -math.inf, coarse, 0.0) * _GRAIN + fine
        return logs

    def exact_log(self, value: Pair) -> Fraction:
        return Fraction(value[0]) * int(_GRAIN) + Fraction(value[1])

    def handed_over(self, row: Cells) -> Weights:
        leader = (0, -math.inf)
        for pair in zip(*row.tolist(), strict=True):
            leader = pair if _prefers(pair, leader) else leader
        if leader[1] == -math.inf:
            return Weights(self.logs(row)[np.newaxis])
        relative = row - np.array(leader, self.dtype)[:, np.newaxis]
        weights = offset_weights(self.logs(relative)[np.newaxis], _log(leader))
        weights.exact = relative
        return weights
