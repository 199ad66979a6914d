"""Real numbers, or vectors whose features are independent given the state."""

from collections.abc import Set
from functools import cached_property
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, locked, require, same_array
from probmodels.compiled import fused_kernel
from probmodels.emissions.constraints import POSITIVE, REAL
from probmodels.emissions.family import (
    UNVISITED,
    brief,
    checked_states,
    checked_weights,
    for_each_state,
    state_rows,
)
from probmodels.emissions.floors import Floor, Floored, as_floor, require_one_each
from probmodels.emissions.moments import BLOCK, MANY_STATES, Moments, diagonal_moments, load_block
from probmodels.errors import InputError
from probmodels.protocols import Observations
from probmodels.tables import Numbers, Run, as_numbers, refuse_infinite


def _means(values: ArrayLike) -> Floats:
    return locked(state_rows(values, "means", 1, 2))


def _variances(values: ArrayLike) -> Floats:
    variances = state_rows(values, "variances", 1, 2)
    require(variances > 0, variances, "variances", "a variance must be above 0")
    return locked(variances)


@final
@attrs.frozen(slots=False)
class Gaussian(Floored):
    """``means`` and ``variances`` are both (states,), or both (states, features).

    Training takes no variance below ``variance_floor`` times that feature's variance over all the
    data, so the floor follows the data's units. It is one share, or one for each feature.
    """

    means: Floats = attrs.field(converter=_means, eq=same_array, repr=brief)
    variances: Floats = attrs.field(converter=_variances, eq=same_array, repr=brief)
    variance_floor: Floor = attrs.field(default=1e-12, converter=as_floor, repr=False, kw_only=True)

    parameters: ClassVar = {"means": REAL, "variances": POSITIVE}

    def __attrs_post_init__(self) -> None:
        if self.means.shape != self.variances.shape:
            raise InputError(
                f"means have shape {self.means.shape}, but variances have {self.variances.shape}"
            )
        require_one_each(self.variance_floor, self.feature_count)

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Every state at the mean and variance of all the observations."""
        values = as_numbers(observations)
        whole = diagonal_moments(values, np.ones((len(values), 1)))
        variances = whole.pooled_variances()
        variances[variances == 0] = 1.0
        return cls(for_each_state(whole.means[0], states), for_each_state(variances, states))

    @cached_property
    def _terms(self) -> Floats:
        """Centre, scale and peak, each (features, states): score = peak - ((x - centre) scale)²."""
        variances = self.variances.reshape(self.state_count, -1).T
        peaks = -0.5 * (np.log(2 * np.pi) + np.log(variances))
        return np.array([self.locations.T, np.sqrt(0.5) / np.sqrt(variances), peaks], order="C")

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        values = as_numbers(observations, self.feature_count)
        scores = np.empty((len(values), len(self.means)))
        if len(self.means) < MANY_STATES:
            scratch = np.empty((self.feature_count + 1, BLOCK))
            finite = _score_along_time(values, self._terms, scratch, scores)
        else:
            finite = _score_across_states(values, self._terms, scores)
        if not finite:
            refuse_infinite(values)
        return scores

    def statistics(self, observations: Observations[Numbers], weights: Floats, /) -> Moments:
        values = as_numbers(observations, self.feature_count)
        return diagonal_moments(values, checked_weights(weights, len(values), self.state_count))

    @np.errstate(under="ignore")
    def reestimated(self, statistics: Moments, /, frozen: Set[str] = frozenset()) -> Self:
        visited = statistics.weights > UNVISITED
        means, variances = self.locations, self.variances.reshape(visited.shape)
        if "means" not in frozen:
            means = np.where(visited, statistics.means, means)
        if "variances" not in frozen:
            spreads = statistics.scatter_about(means) / np.where(visited, statistics.weights, 1.0)
            floors = statistics.pooled_variances() * self.variance_floor
            # A constant feature has no scale: one variance for all keeps it from favouring a state.
            floors = np.where(floors > 0, floors, variances.min(axis=0))
            # Raising a variance that starts below the floor could lower the likelihood.
            floors = np.minimum(floors, variances)
            variances = np.where(visited, np.maximum(spreads, floors), variances)
        shape = self.means.shape
        return self.evolved(means=means.reshape(shape), variances=variances.reshape(shape))

    def sample(self, states: Ints, rng: np.random.Generator, /) -> Floats:
        states = checked_states(states, self.state_count)
        noise = rng.standard_normal((len(states), *self.means.shape[1:]))
        values: Floats = self.means[states] + noise * np.sqrt(self.variances)[states]
        return values


def _score(value: float, centre: float, scale: float, peak: float) -> float:
    distance = (value - centre) * scale
    score = peak - distance * distance
    return score if value == value else 0.0


@fused_kernel
def _score_along_time(values: Floats, terms: Floats, scratch: Floats, scores: Floats) -> bool:
    features = values.shape[1]
    totals = scratch[features]
    finite = True
    for first in range(0, len(values), BLOCK):
        steps = min(BLOCK, len(values) - first)
        finite &= load_block(values, first, steps, scratch)
        block = scores[first:]
        for state in range(scores.shape[1]):
            for step in range(steps):
                totals[step] = 0.0
            for feature in range(features):
                centre, scale = terms[0, feature, state], terms[1, feature, state]
                peak = terms[2, feature, state]
                for step in range(steps):
                    totals[step] += _score(scratch[feature, step], centre, scale, peak)
            for step in range(steps):
                block[step, state] = totals[step]
    return finite


@fused_kernel
def _score_across_states(values: Floats, terms: Floats, scores: Floats) -> bool:
    finite = True
    for step in range(len(values)):
        for state in range(scores.shape[1]):
            scores[step, state] = 0.0
        for feature in range(values.shape[1]):
            value = values[step, feature]
            finite &= abs(value) != np.inf
            centres, scales, peaks = terms[0, feature], terms[1, feature], terms[2, feature]
            for state in range(scores.shape[1]):
                scores[step, state] += _score(value, centres[state], scales[state], peaks[state])
    return finite
