"""Weighted means and spreads that add without cancellation (Chan, Golub and LeVeque's update)."""

from typing import Self

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, every, same_array
from probmodels.compiled import fused_kernel, kernel
from probmodels.emissions.family import UNVISITED
from probmodels.errors import InputError
from probmodels.tables import refuse_infinite

#: Steps that a kernel takes at once, transposed so that its loops run along time in the cache.
BLOCK = 256
#: From this many states on, a loop across them is long enough to vectorise.
MANY_STATES = 32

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

    def pooled_variances(self) -> Floats:
        """Each feature's variance over all states; 0 if it is constant to within rounding."""
        scatter = self.scatter if self.scatter.ndim == 2 else self.scatter.diagonal(0, 1, 2).copy()
        variances = np.empty(self.means.shape[1])
        _pool(self.weights, self.means, scatter, variances)
        return variances

    def _products(self, gap: Floats, weights: Floats) -> Floats:
        if self.scatter.ndim == 2:
            return weights * gap * gap
        return (weights * gap)[:, :, None] * gap[:, None, :]


def spreads_of(scatter: Floats, weights: Floats, is_tied: bool) -> tuple[Floats, Bools]:
    """Each state's variances, pooled if they are tied; and which have any weight behind them."""
    if is_tied:
        scatter, weights = (
            t.sum(axis=0, keepdims=True).repeat(len(t), 0) for t in (scatter, weights)
        )
    visited = weights > UNVISITED
    return scatter / np.where(visited, weights, 1.0), visited


def diagonal_moments(values: Floats, weights: Floats) -> Moments:
    """The moments of each feature by itself, over the steps at which it is present."""
    features, states = values.shape[1], weights.shape[1]
    if states < MANY_STATES:
        sums = np.zeros((3, states, features))
        _moments_along_time(values, weights, np.empty((features + 1, BLOCK)), sums)
    else:
        by_feature = np.zeros((features, 4, states))
        _moments_across_states(values, weights, by_feature)
        sums = by_feature.transpose(1, 2, 0)[:3].copy()
    if not every(np.isfinite(sums)):
        refuse_infinite(values)
        raise InputError("the observations are too large to square: use a larger unit")
    return Moments(*sums)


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


@kernel
def _pool(weights: Floats, means: Floats, scatter: Floats, variances: Floats) -> None:
    for feature in range(len(variances)):
        total = mean = squares = 0.0
        for state in range(len(weights)):
            total += weights[state, feature]
        total = max(total, UNVISITED)
        for _ in range(2):  # The second pass mends the rounding.
            drift = 0.0
            for state in range(len(weights)):
                drift += weights[state, feature] * (means[state, feature] - mean)
            mean += drift / total
        for state in range(len(weights)):
            gap = means[state, feature] - mean
            squares += scatter[state, feature] + weights[state, feature] * gap * gap
        variances[feature] = squares / total if squares / total > (_ROUNDING * mean) ** 2 else 0.0


@fused_kernel
def _moments_along_time(values: Floats, weights: Floats, scratch: Floats, sums: Floats) -> None:
    """Two passes over each block, which is then merged into ``sums`` as in ``Moments``."""
    features = values.shape[1]
    shares = scratch[features]
    for first in range(0, len(values), BLOCK):
        steps = min(BLOCK, len(values) - first)
        load_block(values, first, steps, scratch)
        block = weights[first:]
        for state in range(weights.shape[1]):
            for step in range(steps):
                shares[step] = block[step, state]
            for feature in range(features):
                weight = total = 0.0
                for step in range(steps):
                    value = scratch[feature, step]
                    weight += shares[step] * (value == value)
                    total += shares[step] * (value if value == value else 0.0)
                if not weight > UNVISITED:
                    continue
                mean = total / weight
                drift = scatter = 0.0
                for step in range(steps):
                    value = scratch[feature, step]
                    gap = value - mean if value == value else 0.0
                    drift += shares[step] * gap
                    scatter += shares[step] * gap * gap
                mean += drift / weight
                scatter = max(scatter - drift / weight * drift, 0.0)
                earlier, gap = sums[0, state, feature], mean - sums[1, state, feature]
                share = weight / (earlier + weight)
                sums[0, state, feature] += weight
                sums[1, state, feature] += gap * share
                sums[2, state, feature] += scatter + earlier * share * gap * gap


@fused_kernel
def _moments_across_states(values: Floats, weights: Floats, sums: Floats) -> None:
    """Two passes over all the steps. ``sums`` is (features, weight/mean/scatter/drift, states)."""
    states = weights.shape[1]
    for feature in range(values.shape[1]):
        weight, mean = sums[feature, 0], sums[feature, 1]
        scatter, drift = sums[feature, 2], sums[feature, 3]
        for step in range(len(values)):
            value = values[step, feature]
            if value == value:
                for state in range(states):
                    weight[state] += weights[step, state]
                    mean[state] += weights[step, state] * value
        for state in range(states):
            mean[state] /= max(weight[state], UNVISITED)
        for step in range(len(values)):
            value = values[step, feature]
            if value == value:
                for state in range(states):
                    gap = value - mean[state]
                    drift[state] += weights[step, state] * gap
                    scatter[state] += weights[step, state] * gap * gap
        for state in range(states):
            shift = drift[state] / max(weight[state], UNVISITED)
            mean[state] += shift
            scatter[state] = max(scatter[state] - shift * drift[state], 0.0)
