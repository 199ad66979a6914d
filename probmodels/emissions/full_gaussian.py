"""Vectors of real numbers whose features are correlated within a state."""

from collections.abc import Callable, Iterator, Set
from functools import cached_property
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, locked, require, same_array
from probmodels.compiled import fused_kernel
from probmodels.emissions.constraints import COVARIANCE, REAL
from probmodels.emissions.family import (
    UNVISITED,
    brief,
    checked_states,
    checked_weights,
    mixed,
    require_tied,
    state_rows,
)
from probmodels.emissions.floors import Floor, Floored, as_floor, require_one_each
from probmodels.emissions.gaussian import Gaussian
from probmodels.emissions.moments import BLOCK, Moments, diagonal_moments, load_block, spreads_of
from probmodels.emissions.special import normal_cumulative
from probmodels.errors import InputError
from probmodels.protocols import Observations
from probmodels.tables import Numbers, Run, as_numbers, refuse_infinite

_ASYMMETRY = 1e-6  # As a correlation; float32 rounding passes.
_THINNEST = 1e-12  # The least eigenvalue of a correlation matrix that rounding leaves intact.
_AT_FLOOR = 1 - 1e-6  # An eigenvalue of this share of the floor is on it, but for rounding.


def _means(values: ArrayLike) -> Floats:
    return locked(state_rows(values, "means", 2))


def _covariances(values: ArrayLike) -> Floats:
    matrices = state_rows(values, "covariances", 3)
    if matrices.shape[1] != matrices.shape[2]:
        raise InputError(f"covariances must be square, but their shape is {matrices.shape}")
    spreads = np.sqrt(np.abs(matrices.diagonal(axis1=1, axis2=2)))
    with np.errstate(under="ignore"):
        alike = abs(matrices - matrices.mT) <= _ASYMMETRY * spreads[:, None] * spreads[:, :, None]
        matrices = np.where(alike, (matrices + matrices.mT) / 2, matrices)
    require(alike, matrices, "covariances", "the entry across the diagonal differs")
    for state, matrix in enumerate(matrices):
        try:
            np.linalg.cholesky(matrix)
        except np.linalg.LinAlgError:
            raise InputError(f"covariances[{state}] is not positive definite") from None
    return locked(matrices)


@final
@attrs.frozen(slots=False)
class FullGaussian(Floored):
    """``means`` is (states, features) and ``covariances`` is (states, features, features).

    With each feature scaled by its spread over all the data, training takes the variance in no
    direction below ``variance_floor``. Missing features are integrated out.
    """

    means: Floats = attrs.field(converter=_means, eq=same_array, repr=brief)
    covariances: Floats = attrs.field(converter=_covariances, eq=same_array, repr=brief)
    # Higher than a diagonal one need be: a thinner direction is lost in the others' rounding.
    variance_floor: Floor = attrs.field(default=1e-9, converter=as_floor, repr=False, kw_only=True)
    is_tied: bool = attrs.field(default=False, converter=bool, repr=False, kw_only=True)

    parameters: ClassVar = {"means": REAL, "covariances": COVARIANCE}

    def __attrs_post_init__(self) -> None:
        if self.means.shape != self.covariances.shape[:2]:
            raise InputError(
                f"means have shape {self.means.shape}, "
                f"but covariances have {self.covariances.shape}"
            )
        require_one_each(self.variance_floor, self.feature_count)
        if self.is_tied:
            require_tied(self.covariances, "covariances")

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Every state at the means and variances of all the observations."""
        diagonal = Gaussian.draft(observations, states)
        variances = diagonal.variances.reshape(states, -1, 1)
        return cls(diagonal.locations, variances * np.eye(diagonal.feature_count))

    @classmethod
    def tied(cls) -> Callable[[Run, int], Self]:
        """For training: one covariance matrix for all the states."""
        return lambda observations, states: cls.draft(observations, states).evolved(is_tied=True)

    @property
    def shared(self) -> Set[str]:
        return {"covariances"} if self.is_tied else set()

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return mixed(self.locations, weights)

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        values = as_numbers(rows, self.feature_count)[:, np.newaxis]
        variances = self.covariances.diagonal(axis1=1, axis2=2)
        return mixed(normal_cumulative(values, self.locations, variances), weights)

    @cached_property
    def _density(self) -> tuple[Floats, Floats, Floats]:
        return _density(self.means, self.covariances)

    def is_iterative(self, observations: Run, /) -> bool:
        return bool(np.isnan(as_numbers(observations, self.feature_count)).any())

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        values = as_numbers(observations, self.feature_count)
        if np.isfinite(values).all():
            return _scores(values, self._density)
        scores = np.zeros((len(values), self.state_count))
        for steps, seen, part in _by_pattern(values):
            marginal = _density(self.means[:, seen], self.covariances[:, seen[:, None], seen])
            scores[steps] = _scores(part, marginal)
        return scores

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[Numbers], weights: Floats, /) -> Moments:
        values = as_numbers(observations, self.feature_count)
        weights = checked_weights(weights, len(values), self.state_count)
        if np.isfinite(values).all():
            return _moments(values, weights)
        total = _moments(values[:0], weights[:0])
        for steps, seen, part in _by_pattern(values):
            total += self._completed(_moments(part, weights[steps]), seen)
        return total

    def _completed(self, moments: Moments, seen: Ints) -> Moments:
        """Expected moments of all features, from those of the ``seen``, by regression on them."""
        rows = self.covariances[:, seen]
        slopes = np.linalg.solve(rows[:, :, seen], rows).mT
        slopes[:, seen] = np.eye(len(seen))
        residual = self.covariances - slopes @ rows
        residual[:, seen] = residual[:, :, seen] = 0.0
        means = self.means + (slopes @ (moments.means - self.means[:, seen])[:, :, None])[:, :, 0]
        means[:, seen] = moments.means
        weights = moments.weights[:, :1]
        scatter = slopes @ moments.scatter @ slopes.mT + weights[:, :, None] * residual
        return Moments(weights.repeat(self.feature_count, axis=1), means, scatter)

    @np.errstate(under="ignore")
    def reestimated(self, statistics: Moments, /, frozen: Set[str] = frozenset()) -> Self:
        visited = statistics.weights > UNVISITED
        means, covariances = self.means, self.covariances
        if "means" not in frozen:
            means = np.where(visited, statistics.means, means)
        if "covariances" not in frozen:
            scatter, weights = statistics.scatter_about(means), statistics.weights[:, :, None]
            spreads, visited = spreads_of(scatter, weights, self.is_tied)
            covariances = np.where(visited, self._floored(spreads, statistics), covariances)
        return self.evolved(means=means, covariances=covariances)

    def _floored(self, covariances: Floats, statistics: Moments) -> Floats:
        """Raise each eigenvalue to the floor, which is the best fit that obeys it."""
        floors = statistics.pooled_variances() * self.variance_floor
        # As in Gaussian: a constant feature keeps the least of its variances.
        least = self.covariances.diagonal(axis1=1, axis2=2).min(axis=0)
        roots = np.sqrt(np.where(floors > 0, floors, least))
        units = roots[:, None] * roots
        spreads, axes = np.linalg.eigh(covariances / units)
        # And a state that starts below the floor is not lifted to it.
        lowest = np.linalg.eigvalsh(self.covariances / units)[:, :1]
        is_below = (lowest > 0) & (lowest < _AT_FLOOR)
        lift = np.maximum(np.where(is_below, lowest, 1.0) - spreads, 0.0)
        floored: Floats = covariances + (axes * lift[:, None]) @ axes.mT * units
        return _invertible((floored + floored.mT) / 2)

    def sample(self, states: Ints, rng: np.random.Generator, /) -> Floats:
        states = checked_states(states, self.state_count)
        values = rng.standard_normal((len(states), self.feature_count))
        for state, (mean, factor, _) in enumerate(zip(*self._density, strict=True)):
            steps = np.flatnonzero(states == state)
            values[steps] = mean + values[steps] @ factor.T
        return values


def _invertible(covariances: Floats) -> Floats:
    """Widen any direction that is lost in the rounding of its own state's variances.

    The floor cannot: a state that holds a wild value may be vastly wider than the rest of the data.
    """
    variances = covariances.diagonal(axis1=1, axis2=2)
    roots = np.sqrt(variances)
    thinnest = np.linalg.eigvalsh(covariances / roots[:, None] / roots[:, :, None])[:, :1]
    ridges = np.maximum(_THINNEST - thinnest, 0.0) * variances
    widened: Floats = covariances + ridges[:, None] * np.eye(variances.shape[1])
    return widened


def _by_pattern(values: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For each set of features that is present somewhere: the steps, the features, their values."""
    refuse_infinite(values)
    present = ~np.isnan(values)
    patterns = np.packbits(present, axis=1)
    order = np.lexsort(patterns.T)
    changes = np.flatnonzero(np.diff(patterns[order], axis=0).any(axis=1)) + 1
    for steps in np.split(order, changes):
        if len(seen := np.flatnonzero(present[steps[0]])):
            yield steps, seen, np.ascontiguousarray(values[steps[:, None], seen])


def _density(means: Floats, covariances: Floats) -> tuple[Floats, Floats, Floats]:
    """Means, Cholesky factors, and the log density at each mean."""
    factors = np.ascontiguousarray(np.linalg.cholesky(covariances), np.float64)
    peaks = -np.log(np.sqrt(2 * np.pi) * factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    return np.array(means, order="C"), factors, peaks


def _scores(values: Floats, density: tuple[Floats, Floats, Floats]) -> Floats:
    scores = np.empty((len(values), len(density[0])))
    _score(values, *density, np.empty((2 * values.shape[1] + 1, BLOCK)), scores)
    return scores


def _moments(values: Floats, weights: Floats) -> Moments:
    diagonal = diagonal_moments(values, weights)
    scatter = np.zeros((*diagonal.means.shape, values.shape[1]))
    scratch = np.empty((2 * values.shape[1] + 1, BLOCK))
    _add_scatter(values, weights, diagonal.means, scratch, scatter)
    return Moments(diagonal.weights, diagonal.means, scatter)


@fused_kernel
def _score(
    values: Floats, means: Floats, factors: Floats, peaks: Floats, scratch: Floats, scores: Floats
) -> None:
    """Whitens a block of steps at a time, by forward substitution."""
    features = values.shape[1]
    whitened, totals = scratch[features:], scratch[2 * features]
    for first in range(0, len(values), BLOCK):
        steps = min(BLOCK, len(values) - first)
        load_block(values, first, steps, scratch)
        block = scores[first:]
        for state in range(len(means)):
            for step in range(steps):
                totals[step] = 0.0
            for feature in range(features):
                row, mean = whitened[feature], means[state, feature]
                for step in range(steps):
                    row[step] = scratch[feature, step] - mean
                for earlier in range(feature):
                    factor = factors[state, feature, earlier]
                    for step in range(steps):
                        row[step] -= factor * whitened[earlier, step]
                scale = 1 / factors[state, feature, feature]
                for step in range(steps):
                    row[step] *= scale
                    totals[step] += row[step] * row[step]
            for step in range(steps):
                # A distance that overflowed can have become NaN.
                distance = totals[step] if totals[step] < np.inf else np.inf
                block[step, state] = peaks[state] - 0.5 * distance


@fused_kernel
def _add_scatter(
    values: Floats, weights: Floats, means: Floats, scratch: Floats, scatter: Floats
) -> None:
    features = values.shape[1]
    gaps, shares = scratch[features:], scratch[2 * features]
    for first in range(0, len(values), BLOCK):
        steps = min(BLOCK, len(values) - first)
        load_block(values, first, steps, scratch)
        block = weights[first:]
        for state in range(len(means)):
            for step in range(steps):
                shares[step] = block[step, state]
            for feature in range(features):
                mean = means[state, feature]
                for step in range(steps):
                    gaps[feature, step] = scratch[feature, step] - mean
                for other in range(feature + 1):
                    total = 0.0
                    for step in range(steps):
                        total += shares[step] * gaps[feature, step] * gaps[other, step]
                    total += scatter[state, feature, other]
                    scatter[state, feature, other] = scatter[state, other, feature] = total
