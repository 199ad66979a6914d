"""Whole numbers of events: Poisson counts, and multinomial counts of a known total."""

import math
from functools import cached_property, lru_cache
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Bools, Floats, Ints, locked, log, normalize, require, same_array
from probmodels.checks import require_whole
from probmodels.compiled import fused_kernel
from probmodels.compiled.lanes import choose, load, spread, store
from probmodels.emissions.constraints import POSITIVE
from probmodels.emissions.distributions import Proportions, probability_rows
from probmodels.emissions.family import (
    UNVISITED,
    Family,
    brief,
    checked_states,
    checked_weights,
    for_each_state,
    mixed,
    state_rows,
)
from probmodels.emissions.special import COUNT, binomial_cumulative, is_count, poisson_cumulative
from probmodels.errors import InputError
from probmodels.protocols import Observations, Smoother
from probmodels.smoothers import smooth
from probmodels.tables import Numbers, Run, as_numbers, refuse_first

_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(1024)])
_LARGEST = 2.0**53
# Past this count, the terms of the usual formula cancel to fewer than nine decimals.
_LARGE = 2.0**18
#: How many states the scoring kernel takes at once.
_LANES = 4


def _rates(values: ArrayLike) -> Floats:
    rates = state_rows(values, "rates", 1, 2)
    require(rates >= 0, rates, "rates", "a rate cannot be negative")
    return locked(rates)


def _trials(trials: int | None) -> int | None:
    if trials is None:
        return None
    require_whole(trials, "trials", least=0)
    return int(trials)


@final
@attrs.frozen(slots=False)
class Poisson(Family):
    """``rates`` is (states,), or (states, features) for several independent counts a step."""

    rates: Floats = attrs.field(converter=_rates, eq=same_array, repr=brief)

    parameters: ClassVar = {"rates": POSITIVE}

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Every state at the mean of all the observations, or at 1 where that is 0."""
        counts = as_numbers(observations)
        one = cls(for_each_state(np.ones(counts.shape[1]), 1))
        whole = one.reestimated(one.statistics(counts, np.ones((len(counts), 1))))
        means = whole.locations[0]
        return cls(for_each_state(np.where(means > 0, means, 1.0), states))

    @cached_property
    def _terms(self) -> Floats:
        return _in_lanes(log(self.locations), self.locations)

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        counts = as_numbers(observations, self.feature_count)
        return np.sqrt(np.abs(counts))  # Roots spread alike at every rate.

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        counts = as_numbers(observations, self.feature_count)
        scores, large = _scores(counts, self._terms, self.state_count, given_total=False)
        if len(large):
            scores[large] = _log_poissons(counts[large, np.newaxis], self.locations)
        return scores

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[Numbers], weights: Floats, /) -> Floats:
        """Weighted events and weighted steps, as (2, states, features)."""
        counts = as_numbers(observations, self.feature_count)
        weights = checked_weights(weights, len(counts), self.state_count)
        present = _present(counts)
        return np.array([weights.T @ np.where(present, counts, 0.0), weights.T @ (present * 1.0)])

    @np.errstate(under="ignore")
    def reestimated(self, statistics: Floats, /, smoother: Smoother | None = None) -> Self:
        """No rate falls below the chance that ``smoother`` gives an event that no step has had."""
        events, steps = statistics
        rates = np.divide(events, steps, out=self.locations.copy(), where=steps > UNVISITED)
        if smoother is not None:
            unseen = smooth(smoother, np.stack([steps, np.zeros(steps.shape)], axis=-1))[..., 1]
            np.maximum(rates, unseen, out=rates, where=(steps > UNVISITED) & (self.locations > 0))
        return self.evolved(rates=rates.reshape(self.rates.shape))

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return mixed(self.locations, weights)

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        counts = as_numbers(rows, self.feature_count)[:, np.newaxis]
        return mixed(poisson_cumulative(counts, self.locations), weights)

    def sample(self, states: Ints, rng: np.random.Generator, /) -> Ints:
        return np.asarray(
            rng.poisson(self.rates[checked_states(states, self.state_count)]), np.int64
        )


@final
@attrs.frozen(slots=False)
class Multinomial(Proportions):
    """Each step counts how often each category came up; ``probabilities`` is (states, categories).

    Totals may differ from step to step. ``trials`` is the total that ``sample`` draws. A step with
    some counts missing is scored on how the rest divide among their own categories.
    """

    probabilities: Floats = attrs.field(converter=probability_rows, eq=same_array, repr=brief)
    trials: int | None = attrs.field(default=None, converter=_trials)

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Uniform rows, with ``trials`` set if every complete step has the same total."""
        counts = as_numbers(observations)
        if counts.shape[1] < 2:
            raise InputError(
                "Multinomial takes a count for each of several categories, and these steps have "
                "one value each. For one symbol a step use Categorical, or for one count Poisson"
            )
        totals = np.unique(counts[_present(counts).all(axis=1)].sum(axis=1))
        trials = int(totals[0]) if len(totals) == 1 else None
        return cls(normalize(np.ones((states, counts.shape[1]))), trials)

    @cached_property
    def _terms(self) -> Floats:
        logs = log(self.probabilities)
        return _in_lanes(logs, np.zeros(logs.shape))

    def is_iterative(self, observations: Run, /) -> bool:
        return bool(np.isnan(as_numbers(observations, self.feature_count)).any())

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        return np.sqrt(normalize(np.abs(as_numbers(observations, self.feature_count))))

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        counts = as_numbers(observations, self.feature_count)
        scores, large = _scores(counts, self._terms, self.state_count, given_total=True)
        if (gaps := np.isnan(counts)).any():
            steps = gaps.any(axis=1)
            totals, shares = self._observed_parts(counts[steps])
            scores[steps] -= totals * np.log(shares)
        if len(large):  # Independent Poisson counts, given their total.
            totals, shares = self._observed_parts(counts[large])
            rates = (totals / shares)[:, :, np.newaxis] * self.probabilities
            whole = _log_poissons(totals, totals)[:, np.newaxis]
            scores[large] = _log_poissons(counts[large, np.newaxis], rates) - whole
        return scores

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[Numbers], weights: Floats, /) -> Floats:
        """Expected counts, as (states, categories)."""
        counts = as_numbers(observations, self.feature_count)
        weights = checked_weights(weights, len(counts), self.state_count)
        if (present := _present(counts)).all():
            return weights.T @ counts
        # For every count seen, a state expects unseen ones in proportion to their probability.
        totals, shares = self._observed_parts(counts)
        unseen = (weights * totals / shares).T @ (1.0 - present) * self.probabilities
        expected: Floats = weights.T @ np.where(present, counts, 0.0) + unseen
        return expected

    def _observed_parts(self, counts: Floats) -> tuple[Floats, Floats]:
        """Each step's total, and each state's probability of that step's observed categories."""
        shares = ~np.isnan(counts) @ self.probabilities.T
        return np.nansum(counts, axis=1, keepdims=True), np.where(shares > 0, shares, 1.0)

    @property
    def _total(self) -> int:
        if self.trials is None:
            raise InputError("this needs a total a step: Multinomial(probabilities, trials=n)")
        return self.trials

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return mixed(self._total * self.probabilities, weights)

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        counts = as_numbers(rows, self.feature_count)[:, np.newaxis]
        return mixed(binomial_cumulative(counts, self._total, self.probabilities), weights)

    def sample(self, states: Ints, rng: np.random.Generator, /) -> Ints:
        return rng.multinomial(
            self._total, self.probabilities[checked_states(states, self.state_count)]
        )


def _present(counts: Floats) -> Bools:
    """Which entries are present. Those must be counts."""
    if not (valid := is_count(counts)).all():
        refuse_first(valid, counts, COUNT)
    return valid


def _in_lanes(*terms: Floats) -> Floats:
    """(states, features) terms as a kernel reads them: by block of states, feature, term, lane."""
    stacked = np.array(terms)
    return stacked.take(_lane_order(*stacked.shape))


@lru_cache(maxsize=16)
def _lane_order(terms: int, states: int, features: int) -> Ints:
    cells = np.arange(terms * states * features).reshape(terms, states, features)
    padded = cells.take(np.arange(states + -states % _LANES), axis=1, mode="clip")
    return padded.reshape(terms, -1, _LANES, features).transpose(1, 3, 0, 2).ravel()


def _scores(counts: Floats, terms: Floats, states: int, given_total: bool) -> tuple[Floats, Ints]:
    """The scores, and the steps whose counts are too large for those to be precise."""
    cells = np.empty(len(counts) * states + _LANES)  # With room for a last block to overrun.
    scores = cells[:-_LANES].reshape(len(counts), states)
    if (most := _score(counts, terms, states, _LOG_FACTORIALS, given_total, cells)) < 0:
        _present(counts)
    return scores, np.flatnonzero((counts > _LARGE).any(axis=1) if most > _LARGE else ())


@np.errstate(all="ignore")
def _log_poissons(counts: Floats, rates: Floats) -> Floats:
    """Summed over the last axis, in Loader's saddle-point form, in which no large terms cancel."""
    from scipy.special import gammaln, kl_div, xlogy

    excess = (rates - counts) / counts
    near = counts * (excess - np.log1p(excess))
    deviance = np.where(np.abs(excess) < 0.5, near, kl_div(counts, rates))
    series = 0.5 * np.log(2 * np.pi * counts) + 1 / (12 * counts)
    direct = gammaln(counts + 1) - xlogy(counts, counts) + counts
    logs: Floats = -np.nansum(deviance + np.where(counts > 1e4, series, direct), axis=-1)
    return logs


def _log_factorial(count: float, table: Floats) -> float:
    return float(table[np.uint64(count)]) if count < len(table) else math.lgamma(count + 1)


@fused_kernel
def _score(
    counts: Floats, terms: Floats, states: int, table: Floats, given_total: bool, scores: Floats
) -> float:
    """Sums count x terms[0] - terms[1] - log(count!) over features.

    Returns the largest total, or -1 if a value is no count.
    """
    most = 0.0
    for step in range(len(counts)):
        total = shared = 0.0
        for feature in range(counts.shape[1]):
            count = counts[step, feature]
            if count == count:
                if not (0 <= count <= _LARGEST and count == np.floor(count)):
                    return -1.0
                total += count
                shared -= _log_factorial(count, table)
        most = max(most, total)
        if given_total:
            shared += _log_factorial(total, table)
        for first in range(0, states, _LANES):
            score = spread(shared, _LANES)
            for feature in range(counts.shape[1]):
                count, at = counts[step, feature], 2 * (first * counts.shape[1] + feature * _LANES)
                # Selected, not multiplied: 0 × log 0 is 0 here, and NaN compares false.
                score = choose(count > 0, score + load(terms, at, _LANES) * count, score)
                score = choose(count >= 0, score - load(terms, at + _LANES, _LANES), score)
            store(scores, step * states + first, score)
    return most
