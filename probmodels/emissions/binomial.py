"""Successes out of a number of trials, which is fixed or given by a column."""

from collections.abc import Hashable
from typing import ClassVar, Self, TypeAlias, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, locked, require, same_array
from probmodels.checks import require_whole
from probmodels.emissions.constraints import UNIT
from probmodels.emissions.distributions import reestimated_rows
from probmodels.emissions.family import (
    Family,
    brief,
    checked_states,
    checked_weights,
    mixed,
    state_rows,
)
from probmodels.emissions.special import COUNT, binomial_cumulative, is_count, log_choose
from probmodels.emissions.specification import Recipe
from probmodels.errors import InputError
from probmodels.parts import NO_ROWS
from probmodels.protocols import Observations, Smoother
from probmodels.tables import Numbers, Run, as_numbers, refuse_first

#: A number, or the name of the column that has each step's.
Trials: TypeAlias = int | str


def as_trials(trials: Trials) -> Trials:
    if isinstance(trials, str):
        return trials
    require_whole(trials, "trials")
    return int(trials)


def require_successes(successes: Floats, trials: Floats) -> None:
    """Each is (time, 1)."""
    valid = is_count(successes) & ~(successes > trials)
    refuse_first(valid, successes, "a whole number of successes, from 0 to the number of trials")
    refuse_first(is_count(trials), trials, f"a number of trials, which is {COUNT}")


def _chances(values: ArrayLike) -> Floats:
    chances = state_rows(values, "probabilities", 1)
    require((chances >= 0) & (chances <= 1), chances, "probabilities", "they lie between 0 and 1")
    return locked(chances)


@final
@attrs.frozen(slots=False)
class Binomial(Family):
    """``probabilities`` has each state's chance of success in one trial."""

    probabilities: Floats = attrs.field(converter=_chances, eq=same_array, repr=brief)
    trials: Trials = attrs.field(default=1, converter=as_trials)

    parameters: ClassVar = {"probabilities": UNIT}

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """For steps of 0 or 1."""
        if (counts := as_numbers(observations)).shape[1] > 1 or (counts > 1).any():
            raise InputError(
                "Binomial must be told the number of trials: pass Binomial.out_of(10), "
                'or Binomial.out_of("column")'
            )
        return cls(np.full(states, 0.5))

    @classmethod
    def out_of(cls, trials: Trials) -> Recipe[Self]:
        """For training: with this many trials at each step, or as many as this column says."""
        covariates = cls(np.zeros(1), trials).covariates
        return Recipe(lambda _, states: cls(np.full(states, 0.5), trials), covariates)

    @property
    def covariates(self) -> tuple[Hashable, ...]:
        return (self.trials,) if isinstance(self.trials, str) else ()

    def prepared(self, observations: Run, /) -> Floats:
        return as_numbers(observations, 1 + len(self.covariates))

    def _read(self, rows: Run) -> tuple[Floats, Floats]:
        values = self.prepared(rows)
        trials = values[:, 1:] if self.covariates else np.full(values.shape, float(self.trials))
        return values[:, :1], trials

    def _outcomes(self, rows: Run) -> Floats:
        """Successes and failures, as (2, time, 1). A missing step has none of either."""
        require_successes(*(read := self._read(rows)))
        both = np.array([read[0], read[1] - read[0]])
        return np.where(np.isnan(both[1]), 0.0, both)

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        successes, trials = self._read(observations)
        return np.asarray((successes + 0.5) / (np.abs(trials) + 1))

    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        from scipy.special import xlog1py, xlogy

        (successes, failures), chances = self._outcomes(observations), self.probabilities
        ways = log_choose(successes + failures, successes)
        return np.asarray(ways + xlogy(successes, chances) + xlog1py(failures, -chances))

    @np.errstate(under="ignore")
    def statistics(self, observations: Observations[Numbers], weights: Floats, /) -> Floats:
        """Expected successes and failures, as (states, 2)."""
        outcomes = self._outcomes(observations)[:, :, 0]
        return (outcomes @ checked_weights(weights, outcomes.shape[1], self.state_count)).T

    def reestimated(self, statistics: Floats, /, smoother: Smoother | None = None) -> Self:
        current = np.column_stack([self.probabilities, 1 - self.probabilities])
        return self.evolved(probabilities=reestimated_rows(current, statistics, smoother)[:, 0])

    def sample(self, states: Ints, rng: np.random.Generator, rows: Run = NO_ROWS, /) -> Ints:
        trials = self._read(rows)[1][:, 0].astype(np.int64) if self.covariates else int(self.trials)
        chances = self.probabilities[checked_states(states, self.state_count)]
        return np.asarray(rng.binomial(trials, chances))

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return mixed(self.locations, weights) * self._read(rows)[1]

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        by_state = binomial_cumulative(*self._read(rows), self.probabilities)
        return mixed(by_state[:, :, np.newaxis], weights)
