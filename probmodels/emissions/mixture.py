"""Each state chooses among several components, as in a Gaussian mixture."""

from collections.abc import Hashable, Sequence, Set
from typing import ClassVar, Generic, Never, Self, cast, final

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypeVar

from probmodels import parts
from probmodels.arrays import Floats, Ints, Value, log, same_array
from probmodels.checks import require_whole
from probmodels.compiled import kernel
from probmodels.compiled.exponential import exponentiate
from probmodels.emissions.clustering import clustered, standardized
from probmodels.emissions.distributions import Probabilities, draw, probability_rows
from probmodels.emissions.estimation import started
from probmodels.emissions.family import brief, checked_states, checked_weights
from probmodels.emissions.specification import Learnt, Recipe, Specification, drafted
from probmodels.errors import InputError
from probmodels.parts import NO_ROWS, Part, PartStatistics
from probmodels.protocols import Emission, Observations, Smoother
from probmodels.tables import Run

Inner = TypeVar("Inner", bound=Emission[Never], covariant=True, default=Emission[Never])


def _weights(values: ArrayLike) -> Floats:
    return probability_rows(values, "mixture weights")


@final
@attrs.frozen(slots=False)
class Mixture(Value, Generic[Inner]):
    """``weights[i, k]`` is the chance that state i uses its component k.

    ``components`` is any one emission with a state for every component: state 0's come first, then
    state 1's, and so on.
    """

    weights: Floats = attrs.field(converter=_weights, eq=same_array, repr=brief)
    components: Inner

    reads_missing: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        parts.require_part(self.components)
        if (found := parts.state_count(self.components)) not in (None, self.weights.size):
            raise InputError(
                f"mixture weights of shape {self.weights.shape} need "
                f"{self.weights.size} components, but there are {found}"
            )

    @staticmethod
    def of(emission: Specification[Learnt], components: int) -> "Recipe[Mixture[Learnt]]":
        """For training: ``Mixture.of(Gaussian, 3)`` gives each state three Gaussians."""
        require_whole(components, "components")

        def draft(observations: Run, states: int) -> Mixture[Learnt]:
            inner = cast(Learnt, drafted(emission, observations, states * components))
            return Mixture(np.full((states, components), 1 / components), inner)

        return Recipe(draft, parts.covariates(emission), parts.lags(emission))

    def log_likelihoods(self, observations: Observations[object], /) -> Floats:
        _, totals, peaks = self._mixed(observations)
        peaks += np.log(totals, out=totals)
        return peaks

    def _mixed(self, observations: Run) -> tuple[Floats, Floats, Floats]:
        """Each component's weight over that of its state's heaviest, as (time, states, k).

        Then, for each step and state, their sum (at least 1) and the log weight of the heaviest.
        """
        scores = parts.scores(self.components, observations, self.weights.size)
        shares = np.empty((len(scores), *self.weights.shape))
        totals, peaks = np.empty(shares.shape[:2]), np.empty(shares.shape[:2])
        _subtract_peaks(log(self.weights), scores.reshape(shares.shape), shares, peaks)
        exponentiate(shares.reshape(-1), 0.0)
        _add_up(shares.reshape(totals.size, shares.shape[2]), totals.reshape(-1))
        return shares, totals, peaks

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[object], weights: Floats, /) -> PartStatistics:
        parts.require_trainable(self.components)
        shares, totals, _ = self._mixed(observations)
        counts = np.zeros(self.weights.shape)
        _weigh(checked_weights(weights, len(shares), self.state_count) / totals, shares, counts)
        shares = shares.reshape(len(shares), self.weights.size)
        return PartStatistics((counts, parts.statistics(self.components, observations, shares)))

    def reestimated(
        self,
        statistics: PartStatistics,
        /,
        smoother: Smoother | None = None,
        frozen: Set[str] = frozenset(),
    ) -> Self:
        counts, inner = statistics.parts
        choice = Probabilities(self.weights)
        if "weights" not in frozen:
            choice = parts.reestimated(choice, counts, smoother)
        components = parts.reestimated(self.components, inner, smoother, frozen)
        return type(self)(choice.probabilities, components)

    def sample(
        self, states: Ints, rng: np.random.Generator, rows: Run = NO_ROWS, /
    ) -> NDArray[np.generic]:
        states = checked_states(states, self.state_count)
        chosen = states * self.weights.shape[1] + draw(self.weights, states, rng)
        return parts.sample(self.components, chosen, rng, rows)

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return parts.mean(self.components, rows, self._of_components(weights))

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        return parts.cumulative(self.components, rows, self._of_components(weights))

    def _of_components(self, weights: Floats) -> Floats:
        return (weights[:, :, np.newaxis] * self.weights).reshape(len(weights), self.weights.size)

    @property
    def symbol_tables(self) -> dict[int, tuple[Sequence[Hashable], Floats]]:
        shares = self._of_components(np.eye(self.state_count))
        tables = parts.symbol_tables(self.components).items()
        return {feature: (symbols, shares @ table) for feature, (symbols, table) in tables}

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        each = [f"{state}.{k}" for state in states for k in range(self.weights.shape[1])]
        inner = parts.estimates(self.components, each, columns)
        return parts.named_cells("weight", self.weights.ravel(), each) | inner

    def to_vector(self) -> Floats:
        return np.append(Probabilities(self.weights).to_vector(), parts.to_vector(self.components))

    def from_vector(self, vector: Floats, /) -> Self:
        both: list[Part] = [Probabilities(self.weights), self.components]
        choice, components = parts.from_vector(both, vector)
        return type(self)(cast(Probabilities, choice).probabilities, cast(Inner, components))

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        points, each = standardized(self.coordinates(observations, rng)), self.weights.shape[1]
        chosen = labels * each
        for state in range(self.state_count):
            if len(steps := np.flatnonzero(labels == state)):
                chosen[steps] += clustered(points[steps], each, rng)
        # Even with labels for the states, there are none for the components.
        inner = parts.guarded(self.components, observations)
        return type(self)(
            self.weights, started(inner, observations, chosen, self.weights.size, rng)
        )

    @property
    def locations(self) -> Floats | None:
        if (places := parts.locations(self.components)) is None:
            return None
        means: Floats = self.weights[:, np.newaxis] @ places.reshape(*self.weights.shape, -1)
        return means[:, 0]

    def reordered(self, order: Ints, /) -> Self:
        rows = np.arange(self.weights.size).reshape(self.weights.shape)[order].ravel()
        return type(self)(self.weights[order], parts.reordered(self.components, rows))

    @property
    def state_count(self) -> int:
        return len(self.weights)

    @property
    def feature_count(self) -> int:
        return parts.feature_count(self.components)

    @property
    def parameter_names(self) -> frozenset[str]:
        return parts.parameter_names(self.components) | {"weights"}

    @property
    def free_parameters(self) -> int:
        return len(Probabilities(self.weights).to_vector()) + parts.free_parameters(self.components)

    @property
    def reads(self) -> tuple[Hashable, ...]:
        return parts.reads(self.components)

    @property
    def covariates(self) -> tuple[Hashable, ...]:
        return parts.covariates(self.components)

    @property
    def lags(self) -> int:
        return parts.lags(self.components)

    @property
    def can_rule_out(self) -> bool:
        return parts.can_rule_out(self.components)

    def prepared(self, observations: Run, /) -> Run:
        return parts.prepared(self.components, observations)

    def is_iterative(self, observations: Run, /) -> bool:
        return True

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        return parts.coordinates(self.components, observations, rng)

    def guarded(self, observations: Run, /) -> Self:
        return type(self)(self.weights, parts.guarded(self.components, observations))


@kernel
def _subtract_peaks(log_weights: Floats, scores: Floats, shares: Floats, peaks: Floats) -> None:
    for step in range(len(peaks)):
        for state in range(peaks.shape[1]):
            peak = -np.inf
            for component in range(scores.shape[2]):
                share = scores[step, state, component] + log_weights[state, component]
                shares[step, state, component], peak = share, max(peak, share)
            origin = peak if peak > -np.inf else 0.0
            for component in range(scores.shape[2]):
                shares[step, state, component] -= origin
            peaks[step, state] = peak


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
