"""A semiring of your own: find the path whose weakest link is strongest."""

import math

from probmodels import HMM
from probmodels.emissions import Categorical
from probmodels.semirings import Counting, MaxProduct
from probmodels.trellis import Compiled


class Bottleneck:
    zero, one = 0.0, 1.0

    def plus(self, a: float, b: float) -> float:
        return max(a, b)

    def times(self, a: float, b: float) -> float:
        return min(a, b)

    def lift(self, log_weight: float) -> float:
        return math.exp(log_weight)

    def prefers(self, a: float, b: float) -> bool:  # Optional: it makes a best path possible.
        return a > b


emission = Categorical([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]])
trellis = HMM([0.6, 0.4], [[0.3, 0.7], [0.8, 0.2]], emission).trellis([1, 2, 1, 0])

path, weakest = trellis.best_path(Bottleneck())
print(f"Of {trellis.total(Counting())} paths, {path} has the strongest weakest link: {weakest:.2f}")
print(f"Compiled, unchanged, for long sequences: {trellis.total(Compiled(Bottleneck())):.2f}")
print(f"The most probable path is {trellis.best_path(MaxProduct()).path}")
