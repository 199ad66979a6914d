"""The built-in semirings. Each turns the one trellis recurrence into a different algorithm."""

import math
from heapq import nlargest
from typing import TypeAlias

import attrs

from probmodels.checks import require_whole
from probmodels.compiled.lanes import choose

__all__ = [
    "Boolean",
    "Counting",
    "Entropy",
    "KBest",
    "LogSum",
    "MaxProduct",
    "SumProduct",
    "Tropical",
]

Pair: TypeAlias = tuple[float, float]


class _Products:
    """Weights as plain probabilities."""

    __slots__ = ()
    zero = 0.0
    one = 1.0

    @staticmethod
    def times(a: float, b: float, /) -> float:
        return a * b

    @staticmethod
    def lift(log_weight: float, /) -> float:
        return math.exp(log_weight)


class _Logarithms:
    """Weights as logarithms."""

    __slots__ = ()
    zero = -math.inf
    one = 0.0

    @staticmethod
    def times(a: float, b: float, /) -> float:
        return a + b

    @staticmethod
    def lift(log_weight: float, /) -> float:
        return log_weight


class _Maximum:
    __slots__ = ()

    @staticmethod
    def plus(a: float, b: float, /) -> float:
        return choose(b > a, b, a)

    @staticmethod
    def prefers(a: float, b: float, /) -> bool:
        return a > b


@attrs.frozen
class SumProduct(_Products):
    """The total weight of all paths: the forward algorithm. A trellis returns its logarithm."""

    @staticmethod
    def plus(a: float, b: float, /) -> float:
        return a + b


@attrs.frozen
class MaxProduct(_Products, _Maximum):
    """The weight of the best path: the Viterbi algorithm. A trellis returns its logarithm."""


@attrs.frozen
class LogSum(_Logarithms):
    """The logarithm of the total weight, computed on logarithms throughout."""

    @staticmethod
    def plus(a: float, b: float, /) -> float:
        high, low = (a, b) if a > b else (b, a)
        return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@attrs.frozen
class Tropical(_Logarithms, _Maximum):
    """The logarithm of the best path's weight: (max, +)."""


@attrs.frozen
class Counting:
    """The number of possible paths, as a Python integer, which cannot overflow."""

    zero = 0
    one = 1

    def plus(self, a: int, b: int, /) -> int:
        return a + b

    def times(self, a: int, b: int, /) -> int:
        return a * b

    def lift(self, log_weight: float, /) -> int:
        return int(log_weight > -math.inf)


@attrs.frozen
class Boolean:
    """Whether any path is possible."""

    zero = False
    one = True

    def plus(self, a: bool, b: bool, /) -> bool:
        return a or b

    def times(self, a: bool, b: bool, /) -> bool:
        return a and b

    def lift(self, log_weight: float, /) -> bool:
        return log_weight > -math.inf

    def prefers(self, a: bool, b: bool, /) -> bool:
        return a and not b


@attrs.frozen
class KBest:
    """The log weights of the ``k`` best paths, best first. ``best_paths`` gives the paths too."""

    k: int
    zero = ()
    one = (0.0,)

    def __attrs_post_init__(self) -> None:
        require_whole(self.k, "k")

    def plus(self, a: tuple[float, ...], b: tuple[float, ...], /) -> tuple[float, ...]:
        return tuple(nlargest(self.k, a + b))

    def times(self, a: tuple[float, ...], b: tuple[float, ...], /) -> tuple[float, ...]:
        return tuple(nlargest(self.k, [x + y for x in a for y in b]))

    def lift(self, log_weight: float, /) -> tuple[float, ...]:
        return (log_weight,) if log_weight > -math.inf else ()


@attrs.frozen
class Entropy:
    """Pairs of (log total weight, entropy in nats of the choice among those paths).

    This is the expectation semiring in a form that neither underflows nor cancels.
    """

    zero = (-math.inf, 0.0)
    one = (0.0, 0.0)

    @staticmethod
    def plus(a: Pair, b: Pair, /) -> Pair:
        (high, high_entropy), (low, low_entropy) = (a, b) if a[0] > b[0] else (b, a)
        if low == -math.inf:
            return high, high_entropy
        odds = math.exp(low - high)
        gain = math.log1p(odds)
        # The mean of the two entropies, plus that of the choice between the two sets of paths.
        shift = odds / (1 + odds) * (low_entropy - high_entropy + (high - low))
        return high + gain, high_entropy + shift + gain

    @staticmethod
    def times(a: Pair, b: Pair, /) -> Pair:
        log_weight = a[0] + b[0]
        return log_weight, (a[1] + b[1] if log_weight > -math.inf else 0.0)

    @staticmethod
    def lift(log_weight: float, /) -> Pair:
        return log_weight, 0.0
