"""Weighted means and spreads that add without cancellation (Chan, Golub and LeVeque's update)."""

from typing import Self

import attrs
import numpy as np

from probmodels.arrays import Floats, same_array
from probmodels.emissions.family import UNVISITED

#: Steps that a kernel takes at once, transposed so that its loops run along time in the cache.
BLOCK = 256

_ROUNDING = 4e-16


@attrs.frozen
class Moments:
    """``weights`` and ``means`` are (states, features).

    ``scatter`` sums weighted squares about the means: (states, features), or with the products of
    different features too, (states, features, features).
    """

    weights: Floats = attrs.field(eq=same_array)
    means: Floats = attrs.field(eq=same_array)
    scatter: Floats = attrs.field(eq=same_array)

    @np.errstate(under="ignore")
    def __add__(self, other: Self, /) -> Self:
        weights = self.weights + other.weights
        share = other.weights / np.where(weights > 0, weights, 1.0)
        gap = other.means - self.means
        # Stepping from the heavier side keeps its digits when the lighter is far away or empty.
        own_share = self.weights / np.where(weights > 0, weights, 1.0)
        means = np.where(share < 0.5, self.means + gap * share, other.means - gap * own_share)
        scatter = self.scatter + other.scatter + self._products(gap, self.weights * share)
        return type(self)(weights, means, scatter)

    @np.errstate(under="ignore")
    def scatter_about(self, centres: Floats) -> Floats:
        """The scatter about other points than the means."""
        return self.scatter + self._products(self.means - centres, self.weights)

    @np.errstate(under="ignore")
    def pooled_variances(self) -> Floats:
        """Each feature's variance over all states; 0 if it is constant to within rounding."""
        totals = np.maximum(self.weights.sum(axis=0), UNVISITED)
        mean = (self.weights * self.means).sum(axis=0) / totals
        mean += (self.weights * (self.means - mean)).sum(axis=0) / totals  # Mends the rounding.
        scatter = (self.scatter + self._products(self.means - mean, self.weights)).sum(axis=0)
        variances: Floats = (scatter if scatter.ndim == 1 else scatter.diagonal()) / totals
        variances[variances <= np.square(_ROUNDING * mean)] = 0.0
        return variances

    def _products(self, gap: Floats, weights: Floats) -> Floats:
        if self.scatter.ndim == 2:
            return weights * gap * gap
        return (weights * gap)[:, :, None] * gap[:, None, :]


def load_block(values: Floats, first: int, steps: int, columns: Floats) -> bool:
    """For kernels: put some steps into the first rows of ``columns``. True if none is infinite."""
    block = values[first:]
    infinite = False
    for feature in range(values.shape[1]):
        for step in range(steps):
            columns[feature, step] = block[step, feature]
        for step in range(steps):
            infinite |= abs(columns[feature, step]) == np.inf
    return not infinite
