"""Real numbers, or vectors whose features are independent given the state."""

from collections.abc import Callable, Set
from functools import cache, cached_property
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, locked, require, same_array
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import load, spread, store
from probmodels.emissions.constraints import POSITIVE, REAL
from probmodels.emissions.family import (
    LANES,
    UNVISITED,
    brief,
    checked_states,
    checked_weights,
    for_each_state,
    in_lanes,
    mixed,
    require_tied,
    score_table,
    state_rows,
)
from probmodels.emissions.floors import Floor, Floored, as_floor, require_one_each
from probmodels.emissions.moments import Moments, diagonal_moments, spreads_of
from probmodels.emissions.special import normal_cumulative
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
        """Centre, scale and peak: score = peak - ((x - centre) × scale)²."""
        variances = self.variances.reshape(self.state_count, -1)
        peaks = -0.5 * (np.log(2 * np.pi) + np.log(variances))
        return in_lanes(self.locations, np.sqrt(0.5) / np.sqrt(variances), peaks)

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        values = as_numbers(observations, self.feature_count)
        scores, cells = score_table(len(values), self.state_count)
        if not _scorer(self.feature_count == 1)(values, self._terms, self.state_count, cells):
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
            spreads, visited = spreads_of(
                statistics.scatter_about(means), statistics.weights, self.is_tied
            )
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


@cache
def _scorer(one_feature: bool) -> Callable[[Floats, Floats, int, Floats], bool]:
    def score(values: Floats, terms: Floats, states: int, scores: Floats) -> bool:
        """False if a value is infinite."""
        features, finite = 1 if one_feature else values.shape[1], True
        for step in range(len(values)):
            for first in range(0, states, LANES):
                total = spread(0.0, LANES)
                for feature in range(features):
                    value, at = values[step, feature], 3 * (first * features + feature * LANES)
                    finite &= abs(value) != np.inf
                    if value == value:
                        gap = (load(terms, at, LANES) - value) * load(terms, at + LANES, LANES)
                        total = total + (load(terms, at + 2 * LANES, LANES) - gap * gap)
                store(scores, step * states + first, total)
        return finite

    return one_signature(kernel(score))
