"""A response that depends on covariates and on its own past, in another way in each state."""

from collections.abc import Hashable, Iterable, Sequence, Set
from functools import cached_property
from typing import ClassVar, Literal, Self, TypeAlias, final, get_args

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from probmodels.arrays import Floats, Ints, exp, locked, require, same_array
from probmodels.checks import require_whole
from probmodels.compiled import kernel
from probmodels.emissions import linear, special
from probmodels.emissions.binomial import Trials, as_trials, require_successes
from probmodels.emissions.constraints import POSITIVE, REAL
from probmodels.emissions.family import (
    brief,
    checked_states,
    checked_weights,
    mixed,
    require_tied,
    state_rows,
)
from probmodels.emissions.floors import Floor, Floored, as_floor
from probmodels.emissions.linear import Covariate, Curvature, Encoded
from probmodels.emissions.moments import spreads_of
from probmodels.emissions.specification import Recipe
from probmodels.errors import InputError
from probmodels.parts import NO_ROWS, named_cells
from probmodels.protocols import Observations
from probmodels.tables import Run, as_numbers, as_table, refuse_first, refuse_infinite

Response: TypeAlias = Literal["gaussian", "binomial", "poisson"]

_MOST_LAGS = 1000
_LARGEST_LOG_RATE = 40.0  # Past any count that a float can hold.


def _coefficients(values: ArrayLike) -> Floats:
    return locked(state_rows(values, "coefficients", 2))


def _variances(values: ArrayLike | None) -> Floats | None:
    if values is None:
        return None
    variances = state_rows(values, "variances", 1)
    require(variances > 0, variances, "variances", "a variance must be above 0")
    return locked(variances)


def _check_form(family: object, lags: int, is_tied: bool, trials: Trials) -> None:
    if family not in get_args(Response):
        raise InputError(f"family must be one of {get_args(Response)}, not {family!r}")
    require_whole(lags, "lags", least=0)
    if lags > _MOST_LAGS:
        raise InputError(f"lags can be at most {_MOST_LAGS:,}")
    if (is_tied and family != "gaussian") or (trials != 1 and family != "binomial"):
        raise InputError(
            "only a gaussian response has variances to tie, and only a binomial trials"
        )


@final
@attrs.frozen(slots=False)
class Regression(Floored):
    """A row of ``coefficients`` has a state's intercept, then one for each lag and each term.

    Their sum is the mean of a "gaussian" response, which also has ``variances``; the log odds of a
    "binomial" one's ``trials``; or the log rate of a "poisson" one.
    """

    coefficients: Floats = attrs.field(converter=_coefficients, eq=same_array, repr=brief)
    variances: Floats | None = attrs.field(default=None, converter=_variances, eq=same_array)
    terms: tuple[Covariate, ...] = attrs.field(default=(), converter=linear.as_covariates)
    lags: int = attrs.field(default=0, kw_only=True)
    family: Response = attrs.field(default="gaussian", kw_only=True)
    trials: Trials = attrs.field(default=1, converter=as_trials, repr=False, kw_only=True)
    is_tied: bool = attrs.field(default=False, converter=bool, repr=False, kw_only=True)
    #: The response's own centre and scale, which are those of its lags too.
    response: Covariate = attrs.field(default=Covariate("lag"), repr=False, kw_only=True)
    variance_floor: Floor = attrs.field(default=1e-12, converter=as_floor, repr=False, kw_only=True)

    parameters: ClassVar = {"coefficients": REAL, "variances": POSITIVE}
    feature_count: ClassVar[int] = 1

    def __attrs_post_init__(self) -> None:
        _check_form(self.family, self.lags, self.is_tied, self.trials)
        states, width = self.coefficients.shape
        if width != len(self._standardizer):
            names = self.term_names
            raise InputError(f"coefficients have {width} columns, for the terms {names!r:.200}")
        if (0 if self.variances is None else len(self.variances)) != states * (
            self.family == "gaussian"
        ):
            raise InputError(
                "a gaussian response needs a variance for each state, and no other does"
            )
        if self.is_tied and self.variances is not None:
            require_tied(self.variances, "variances")
        _ = self._standard

    @classmethod
    def on(
        cls,
        *covariates: Hashable,
        lags: int = 0,
        family: Response = "gaussian",
        tied: bool = False,
        trials: Trials = 1,
        categorical: Iterable[Hashable] = (),
    ) -> Recipe[Self]:
        """For training. ``tied`` gives all states one variance.

        Text columns are categories, and so are those named in ``categorical``.
        """
        _check_form(family, lags, tied, trials := as_trials(trials))
        declared = linear.column_names(covariates, categorical)
        names = (*[trials] * isinstance(trials, str), *covariates)

        def draft(rows: Run, states: int) -> Self:
            table = as_table(rows)
            if len(table.columns) != 1 + lags + len(names):
                raise InputError("a regression has one response: name it, as {column: Regression}")
            refuse_infinite(values := as_numbers(table.columns[0], 1))
            response, terms = (
                Covariate.of("lag", values[:, 0]),
                linear.covariates_in(table, covariates, declared),
            )
            coefficients = np.zeros((states, 1 + lags + sum(len(t.term_names) for t in terms)))
            level = {"gaussian": response.centre, "poisson": np.log(max(response.centre, 1e-3))}
            coefficients[:, 0] = level.get(family, 0.0)
            variances = np.full(states, response.scale**2) if family == "gaussian" else None
            return cls(
                coefficients,
                variances,
                terms,
                lags=lags,
                family=family,
                trials=trials,
                is_tied=tied,
                response=response,
            )

        return Recipe(draft, names, lags)

    @property
    def covariates(self) -> tuple[Hashable, ...]:
        return *[self.trials] * isinstance(self.trials, str), *(term.name for term in self.terms)

    @property
    def term_names(self) -> list[str]:
        """What each column of ``coefficients`` multiplies."""
        lags = (f"lag {lag + 1}" for lag in range(self.lags))
        return ["intercept", *lags, *(name for term in self.terms for name in term.term_names)]

    @property
    def state_count(self) -> int:
        return len(self.coefficients)

    @cached_property
    def _standardizer(self) -> Floats:
        return linear.standardizer((self.response,) * self.lags + self.terms)

    @cached_property
    def _standard(self) -> Floats:
        return self.coefficients @ self._standardizer

    @property
    def locations(self) -> Floats:
        return self._standard

    def reordered(self, order: Ints, /) -> Self:
        variances = None if self.variances is None else self.variances[order]
        return self.evolved(coefficients=self.coefficients[order], variances=variances)

    def prepared(self, observations: Run, /) -> Floats:
        """(time, 2 + terms): the response, the trials and the design."""
        if type(observations) is Encoded:
            return observations
        table = as_table(observations, 1 + self.lags + len(self.covariates))
        response, *others = table.columns
        trials = (
            others.pop(self.lags)
            if isinstance(self.trials, str)
            else np.full(len(table), self.trials)
        )
        values, totals = as_numbers(response, 1), as_numbers(trials, 1)
        if len(values) and self.lags:
            refuse_infinite(values)  # Or it would be blamed on a later step's lag.
        terms = linear.design([*[self.response] * self.lags, *self.terms], others, len(table))
        return np.hstack([values, totals, terms]).view(Encoded)

    def _evidence(self, observations: Run) -> tuple[Floats, Floats, Floats, Floats]:
        """Whether each step is whole, its response, trials and design: all zeros, if it is not."""
        rows = np.asarray(self.prepared(observations))
        values, trials = rows[:, :1], rows[:, 1:2]
        if self.family == "binomial":
            require_successes(values, trials)
        elif self.family == "poisson":
            refuse_first(special.is_count(values), values, special.COUNT)
        elif np.isinf(values).any():
            refuse_infinite(values)
        whole = ~np.isnan(rows @ np.ones((rows.shape[1], 1)))
        rows = np.where(whole, rows, 0.0)
        return whole * 1.0, rows[:, :1], rows[:, 1:2], rows[:, 2:]

    def _means(self, terms: Floats) -> Floats:
        """(time, states): each state's mean response, to one trial."""
        return self._linked(terms @ self._standard.T)

    def _linked(self, predictors: Floats) -> Floats:
        if self.family == "gaussian":
            return predictors
        if self.family == "binomial":
            with np.errstate(under="ignore", invalid="ignore"):  # A missing term gives NaN.
                return np.exp(-np.logaddexp(0.0, -predictors))
        return exp(np.minimum(predictors, _LARGEST_LOG_RATE))

    @np.errstate(under="ignore", over="ignore")
    def log_likelihoods(self, observations: Observations[object], /) -> Floats:
        whole, values, trials, terms = self._evidence(observations)
        predictors = terms @ self._standard.T
        if self.variances is not None:
            squares = (values - predictors) ** 2 / self.variances
            return whole * -0.5 * (squares + np.log(2 * np.pi * self.variances))
        if self.family == "binomial":
            ways = special.log_choose(trials, values)
            return ways + values * predictors - trials * np.logaddexp(0.0, predictors)
        from scipy.special import gammaln

        return np.asarray(whole * (values * predictors - np.exp(predictors) - gammaln(values + 1)))

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[object], weights: Floats, /) -> Curvature:
        whole, values, trials, terms = self._evidence(observations)
        weights = checked_weights(weights, len(values), self.state_count) * whole
        means = self._means(terms)
        residuals = values - trials * means
        if self.family == "gaussian":
            curvatures = weights
        else:
            curvatures = (
                weights * means * (trials * (1 - means) if self.family == "binomial" else 1)
            )
        information = (curvatures.T @ linear.products(terms)).reshape(
            self.state_count, -1, terms.shape[1]
        )
        pulls = weights * residuals
        sums = whole[:, 0] @ np.array([weights, pulls * residuals])
        return Curvature(pulls.T @ terms, information, np.abs(terms).max(axis=0, initial=0.0), sums)

    @np.errstate(under="ignore")
    def reestimated(self, statistics: Curvature, /, frozen: Set[str] = frozenset()) -> Self:
        coefficients, variances = self.coefficients, self.variances
        step = np.zeros(coefficients.shape)
        if "coefficients" not in frozen:
            step = statistics.newton_step()  # For a gaussian response, that is the whole way.
            if variances is None:
                step *= linear.guarded_share(np.abs(step) @ statistics.reach)[:, np.newaxis]
            coefficients = linear.in_units(self._standard + step, self._standardizer)
        if variances is not None and "variances" not in frozen:
            weights, squares = statistics.sums
            scatter = squares - (step * statistics.gradient).sum(axis=1)
            spreads, visited = spreads_of(scatter, weights, self.is_tied)
            floor = np.minimum(np.multiply(self.variance_floor, self.response.scale**2), variances)
            variances = np.where(visited, np.maximum(spreads, floor), variances)
        return self.evolved(coefficients=coefficients, variances=variances)

    def is_iterative(self, observations: Run, /) -> bool:
        return self.family != "gaussian"

    def guarded(self, observations: Run, /) -> Self:
        return super().guarded(np.asarray(self.prepared(observations))[:, :1])

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        """The response; or how far each step pulls one fit to them all, in some direction."""
        whole, values, trials, terms = self._evidence(observations)
        points = values / np.maximum(trials, 1)
        if terms.shape[1] > 1 and rng.random() < 0.7:
            points = points - terms @ np.linalg.lstsq(terms, points, rcond=None)[0]
            points *= terms @ rng.standard_normal((terms.shape[1], 1)) if rng.random() < 0.5 else 1
        return np.where(whole > 0, points, np.nan)

    def sample(
        self, states: Ints, rng: np.random.Generator, rows: Run = NO_ROWS, /
    ) -> NDArray[np.generic]:
        """A lag that is missing, as at the start, is taken to be the response's centre."""
        states = checked_states(states, self.state_count)
        predictors, trials = self._along(states[:, np.newaxis], rows)
        return np.asarray(self._drawn(predictors[:, 0], states, trials, rng))

    def sample_series(
        self, paths: Ints, rng: np.random.Generator, rows: Run, before: Run, /
    ) -> NDArray[np.generic]:
        """(time, paths) draws, each of which is a lag of the next, after the responses ``before``.

        It is ``sample`` a step at a time, for (time, paths) states and ``rows`` that have no lags.
        """
        lags, centre = self.lags, self.response.centre
        predictors, trials = self._along(paths, rows)
        recent = np.append(np.full(lags, np.nan), as_numbers(before, 1))[-lags:, np.newaxis]
        past = np.nan_to_num(recent, nan=centre).repeat(paths.shape[1], axis=1)
        if self.variances is not None:  # The noise adds to the lags' share, whatever that is.
            predictors = np.asarray(self._drawn(predictors, paths, trials, rng))
        series, slopes = np.vstack([past, predictors]), self.coefficients[:, 1 : 1 + lags].copy()
        if self.variances is not None:
            _add_lags(series, paths, slopes, centre, 0, len(paths))
            if not np.isfinite(series).all():
                raise InputError("the lags make this series grow past the largest float")
            return series[lags:]
        steps = series[lags:, 0] if paths.shape[1] == 1 else series[lags:]  # Scalars are quicker.
        for step, states in enumerate(paths):
            _add_lags(series, paths, slopes, centre, step, step + 1)
            steps[step] = self._drawn(steps[step], states, trials[step], rng)
        return series[lags:].astype(np.int64)

    def _along(self, paths: Ints, rows: Run) -> tuple[Floats, Floats]:
        """The predictors of (time, paths) states, and each step's trials."""
        known = self.prepared(np.zeros(len(paths)) if rows is NO_ROWS else rows)
        known = np.nan_to_num(np.asarray(known))
        return np.take_along_axis(known[:, 2:] @ self._standard.T, paths, axis=1), known[:, 1]

    def _drawn(
        self, predictors: Floats, states: Ints, trials: Floats, rng: np.random.Generator
    ) -> ArrayLike:
        if self.variances is not None:
            return predictors + np.sqrt(self.variances)[states] * rng.standard_normal(states.shape)
        if self.family == "poisson":
            return rng.poisson(self._linked(predictors))
        return rng.binomial(trials.astype(np.int64), self._linked(predictors))

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        known = np.asarray(self.prepared(rows))
        return mixed(self._means(known[:, 2:])[:, :, np.newaxis], weights) * known[:, 1:2]

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        known = np.asarray(self.prepared(rows))
        values, means = known[:, :1], self._means(known[:, 2:])
        if self.variances is not None:
            by_state = special.normal_cumulative(values, means, self.variances)
        elif self.family == "poisson":
            by_state = special.poisson_cumulative(values, means)
        else:
            by_state = special.binomial_cumulative(values, known[:, 1:2], means)
        return mixed((by_state + 0 * means)[:, :, np.newaxis], weights)  # Missing terms give NaN.

    def to_vector(self) -> Floats:
        if self.variances is None:
            return self._standard.ravel()
        return np.append(self._standard, np.log(self.variances[: 1 if self.is_tied else None]))

    def from_vector(self, vector: Floats, /) -> Self:
        standard, logs = vector[: self.coefficients.size], vector[self.coefficients.size :]
        coefficients = linear.in_units(
            standard.reshape(self.coefficients.shape), self._standardizer
        )
        variances = np.full(self.state_count, exp(logs)) if len(logs) else None
        return self.evolved(coefficients=coefficients, variances=variances)

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        found: dict[str, float] = {}
        for name, column in zip(self.term_names, self.coefficients.T, strict=True):
            found |= named_cells(name, column, states)
        if self.variances is None:
            return found
        return found | named_cells("variance", self.variances[0 if self.is_tied else ...], states)


@kernel
def _add_lags(
    series: Floats, paths: Ints, slopes: Floats, centre: float, first: int, stop: int
) -> None:
    """Add to each of these steps what its lags predict. ``series`` opens with the first one's."""
    lags = slopes.shape[1]
    for step in range(first, stop):
        for path in range(paths.shape[1]):
            for lag in range(lags):
                earlier = series[lags + step - 1 - lag, path] - centre
                series[lags + step, path] += slopes[paths[step, path], lag] * earlier
