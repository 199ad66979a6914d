"""Each state chooses among several components, as in a Gaussian mixture."""

from collections.abc import Callable, Set
from functools import cached_property
from typing import Any, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from probmodels.arrays import Floats, Ints, log, same_array
from probmodels.checks import require_whole
from probmodels.compiled import Kernel, kernel
from probmodels.compiled.exponential import split_exp
from probmodels.compiled.lanes import choose, power_of_two
from probmodels.emissions import composite, estimation, scoring
from probmodels.emissions.blueprints import Blueprint, drafted
from probmodels.emissions.clustering import clustered, standardized
from probmodels.emissions.composite import PartStatistics
from probmodels.emissions.distributions import as_table, draw, free_entries, reestimated_rows
from probmodels.emissions.family import Family, brief
from probmodels.emissions.observations import Run
from probmodels.errors import InputError
from probmodels.protocols import Emission, Observations, Smoother

_LOG_NOTHING = -700.0  # Near the least that a float holds in full.


def _weights(values: ArrayLike) -> Floats:
    return as_table(values, "mixture weights")


@final
@attrs.frozen(slots=False)
class Mixture(Family):
    """``weights[i, k]`` is the chance that state i uses its component k.

    ``components`` is any one emission with a state for every component: state 0's come first, then
    state 1's, and so on.
    """

    weights: Floats = attrs.field(converter=_weights, eq=same_array, repr=brief)
    components: Emission[Any] = attrs.field(converter=composite.as_emission)

    _per_state = ("weights",)

    def __attrs_post_init__(self) -> None:
        found = getattr(self.components, "state_count", self.weights.size)
        if found != self.weights.size:
            raise InputError(
                f"mixture weights of shape {self.weights.shape} need "
                f"{self.weights.size} components, but there are {found}"
            )

    @classmethod
    def of(cls, emission: Blueprint, components: int) -> Callable[[Run, int], Self]:
        """For training: ``Mixture.of(Gaussian, 3)`` gives each state three Gaussians."""
        require_whole(components, "components")

        def draft(observations: Run, states: int) -> Self:
            inner = drafted(emission, observations, states * components)
            return cls(np.full((states, components), 1 / components), inner)

        return draft

    @property
    def inner(self) -> tuple[Any]:
        return (self.components,)

    @cached_property
    def feature_count(self) -> int:
        return getattr(self.components, "feature_count", 1)

    @property
    def parameter_names(self) -> frozenset[str]:
        return composite.parameter_names(self.components) | {"weights"}

    @property
    def free_parameters(self) -> int:
        return free_entries(self.weights) + composite.free_parameters(self.components)

    @property
    def locations(self) -> Floats:
        places = self.inner[0].locations.reshape(*self.weights.shape, -1)
        return np.asarray((self.weights[:, :, None] * places).sum(axis=1))

    def reordered(self, order: Ints, /) -> Self:
        rows = np.arange(self.weights.size).reshape(self.weights.shape)[order].ravel()
        return type(self)(self.weights[order], self.inner[0].reordered(rows))

    def prepared(self, observations: Run, /) -> Run:
        return scoring.prepared(self.components, observations)

    def has_latent_parts(self, observations: Run, /) -> bool:
        return True

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        return estimation.coordinates(self.components, observations, rng)

    def guarded(self, observations: Run, /) -> Self:
        return self._with(components=estimation.guarded(self.components, observations))

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        points, each = standardized(self.coordinates(observations, rng)), self.weights.shape[1]
        chosen = labels * each
        for state in range(self.state_count):
            if len(steps := np.flatnonzero(labels == state)):
                chosen[steps] += clustered(points[steps], each, rng)
        # Even with labels for the states, there are none for the components.
        inner = estimation.guarded(self.components, observations)
        inner = estimation.started(inner, observations, chosen, self.weights.size, rng)
        return self._with(components=inner)

    def log_likelihoods(self, observations: Observations[object], /) -> Floats:
        _, totals, peaks = self._mixed(observations)
        peaks += np.log(totals, out=totals)
        return peaks

    def _mixed(self, observations: Run) -> tuple[Floats, Floats, Floats]:
        """Each component's weight over that of its state's heaviest, as (time, states, k).

        Then, for each step and state, their sum (at least 1) and the log weight of the heaviest.
        """
        shares = scoring.log_scores(self.components, observations, self.weights.size)
        shares = shares.reshape(len(shares), *self.weights.shape)
        totals, peaks = np.empty(shares.shape[:2]), np.empty(shares.shape[:2])
        _subtract_peaks(log(self.weights), shares, peaks)
        _exponentiate(shares.reshape(-1))
        _add_up(shares.reshape(totals.size, shares.shape[2]), totals.reshape(-1))
        return shares, totals, peaks

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[object], weights: Floats, /) -> PartStatistics:
        scoring.require_trainable(self.components)
        shares, totals, _ = self._mixed(observations)
        counts = np.zeros(self.weights.shape)
        _weigh(self._checked_weights(weights, len(shares)) / totals, shares, counts)
        shares = shares.reshape(len(shares), self.weights.size)
        return PartStatistics((counts, scoring.statistics(self.inner[0], observations, shares)))

    def reestimated(
        self,
        statistics: PartStatistics,
        /,
        smoother: Smoother | None = None,
        frozen: Set[str] = frozenset(),
    ) -> Self:
        counts, inner = statistics.parts
        weights = self.weights
        if "weights" not in frozen:
            weights = reestimated_rows(weights, counts, smoother)
        return type(self)(weights, scoring.reestimated(self.inner[0], inner, smoother, frozen))

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        states = self._checked_states(states)
        chosen = states * self.weights.shape[1] + draw(self.weights, states, rng)
        return composite.sample(self.components, chosen, rng)


@kernel
def _subtract_peaks(log_weights: Floats, scores: Floats, peaks: Floats) -> None:
    for step in range(len(peaks)):
        for state in range(peaks.shape[1]):
            peak = -np.inf
            for component in range(scores.shape[2]):
                scores[step, state, component] += log_weights[state, component]
                peak = max(peak, scores[step, state, component])
            origin = peak if peak > -np.inf else 0.0
            for component in range(scores.shape[2]):
                scores[step, state, component] -= origin
            peaks[step, state] = peak


def _exponentiate_each(cells: Floats) -> None:
    """A pass of its own, so that it vectorises however few components there are."""
    for cell in range(len(cells)):
        digits, power = split_exp(cells[cell])
        cells[cell] = choose(cells[cell] > _LOG_NOTHING, digits * power_of_two(power), 0.0)


# Not a fused kernel: regrouping would undo the two-part subtraction in split_exp.
_exponentiate = Kernel(_exponentiate_each, fastmath=("contract",))


@kernel
def _add_up(shares: Floats, totals: Floats) -> None:
    for row in range(len(totals)):
        total = 0.0
        for component in range(shares.shape[1]):
            total += shares[row, component]
        totals[row] = max(total, 1.0)


@kernel
def _weigh(weights: Floats, shares: Floats, counts: Floats) -> None:
    for step in range(len(weights)):
        for state in range(weights.shape[1]):
            for component in range(counts.shape[1]):
                shares[step, state, component] *= weights[step, state]
                counts[state, component] += shares[step, state, component]
