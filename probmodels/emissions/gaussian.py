"""Real numbers, or vectors whose features are independent given the state."""

import math
import sys
from collections.abc import Callable, Set
from functools import cache, cached_property
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, aligned, every, largest, locked, require, same_array
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import (
    IN_TURN,
    SLOTS,
    any_lane,
    choose,
    gather,
    repeated,
    scatter,
    spread,
    spread_each,
    stretch_of,
)
from probmodels.emissions.constraints import POSITIVE, REAL
from probmodels.emissions.family import (
    UNVISITED,
    brief,
    checked_states,
    checked_weights,
    for_each_state,
    mixed,
    require_tied,
    state_rows,
)
from probmodels.emissions.floors import Floor, Floored, as_floor, require_one_each
from probmodels.emissions.moments import Moments, diagonal_moments, spreads_of
from probmodels.emissions.special import normal_cumulative
from probmodels.errors import InputError
from probmodels.protocols import Observations
from probmodels.tables import Numbers, Run, as_numbers, refuse_infinite

_LARGEST = sys.float_info.max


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
    is_tied: bool = attrs.field(default=False, converter=bool, repr=False, kw_only=True)

    parameters: ClassVar = {"means": REAL, "variances": POSITIVE}

    def __attrs_post_init__(self) -> None:
        if self.means.shape != self.variances.shape:
            raise InputError(
                f"means have shape {self.means.shape}, but variances have {self.variances.shape}"
            )
        require_one_each(self.variance_floor, self.feature_count)
        if self.is_tied:
            require_tied(self.variances, "variances")

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Every state at the mean and variance of all the observations."""
        values = as_numbers(observations)
        whole = diagonal_moments(values, np.ones((len(values), 1)))
        variances = whole.pooled_variances()
        variances[variances == 0] = 1.0
        return cls(for_each_state(whole.means[0], states), for_each_state(variances, states))

    @classmethod
    def tied(cls) -> Callable[[Run, int], Self]:
        """For training: one variance for all the states."""
        return lambda observations, states: cls.draft(observations, states).evolved(is_tied=True)

    @property
    def shared(self) -> Set[str]:
        return {"variances"} if self.is_tied else set()

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return mixed(self.locations, weights)

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        values = as_numbers(rows, self.feature_count)[:, np.newaxis]
        variances = self.variances.reshape(self.locations.shape)
        return mixed(normal_cumulative(values, self.locations, variances), weights)

    @cached_property
    def _terms(self) -> Floats:
        """(centre, scale and peak; features; states): score = peak - ((x - centre) × scale)²."""
        variances = self.variances.reshape(self.state_count, -1).T
        peaks = -0.5 * (math.log(2 * math.pi) + np.log(variances))
        return np.array([self.locations.T, math.sqrt(0.5) / np.sqrt(variances), peaks])

    @cached_property
    def score_ceiling(self) -> float:
        return max(largest(self._terms[2]), 0.0) * self.feature_count

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        values, states = as_numbers(observations, self.feature_count), self.state_count
        rows, (length, features) = values, values.shape
        if length < SLOTS:
            rows = np.zeros((SLOTS, features))
            rows[:length] = values
        scores = aligned(len(rows) * states)
        score = _scorer(features == 1, states if states < SLOTS else 0)
        if not score(rows.ravel(), self._terms.ravel(), features, states, scores):
            refuse_infinite(values)
        return scores.reshape(-1, states)[:length]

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
            spreads, visited = spreads_of(
                statistics.scatter_about(means), statistics.weights, self.is_tied
            )
            floors = statistics.pooled_variances() * self.variance_floor
            # A constant feature has no scale: one variance for all keeps it from favouring a state.
            if not every(floors):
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


@cache
def _scorer(one_feature: bool, fixed_states: int) -> Callable[..., bool]:
    stretch = stretch_of(fixed_states or SLOTS)
    lanes = stretch * SLOTS

    def score(values: Floats, terms: Floats, features: int, states: int, scores: Floats) -> bool:
        """A step to each slot, and a stretch of states at once. False if a value is infinite."""
        features, states = 1 if one_feature else features, fixed_states or states
        length, size, infinite = len(values) // features, features * states, False
        for early in range(0, length, SLOTS):
            first = min(early, length - SLOTS)
            for low in range(0, states, stretch):
                state, total = min(low, states - stretch), spread(0.0, lanes)
                for feature in range(features):
                    at = feature * states + state
                    value = gather(values, IN_TURN, features, first * features + feature, 1, SLOTS)
                    infinite |= any_lane(value > _LARGEST) | any_lane(value < -_LARGEST)
                    copies = repeated(value, stretch)
                    gap = spread_each(terms, at, stretch, SLOTS) - copies
                    gap = gap * spread_each(terms, at + size, stretch, SLOTS)
                    term = spread_each(terms, at + 2 * size, stretch, SLOTS) - gap * gap
                    total = choose(copies != copies, total, total + term)
                scatter(scores, IN_TURN, states, first * states + state, total, SLOTS)
        return not infinite

    return one_signature(kernel(score))
