"""A base for families of single numbers, which then need only their mathematics."""

from abc import abstractmethod
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from probmodels.arrays import Bools, Floats, Ints, as_floats, locked, require
from probmodels.emissions.constraints import POSITIVE, UNIT
from probmodels.emissions.family import (
    UNVISITED,
    Family,
    checked_states,
    checked_weights,
    for_each_state,
    mixed,
    state_rows,
)
from probmodels.errors import InputError
from probmodels.protocols import Observations
from probmodels.tables import Numbers, Run, as_numbers, refuse_first

#: Takes a parameter's name and its best value, and returns the value that it will have.
Update: TypeAlias = Callable[[str, Floats], Floats]


def by_state(values: ArrayLike) -> Floats:
    """A converter for parameters. They are checked together, where their names are known."""
    return locked(as_floats(values, "a parameter", 1, 2))


class Univariate(Family):
    """Each parameter is (states,), or (states, features) for several independent values a step.

    The abstract methods get values as (time, 1, features), and parameters as (states, features) in
    the order of ``parameters``. NumPy's warnings are off in them.
    """

    #: What an error says that a value must be.
    support: ClassVar[str] = "a finite number"

    @staticmethod
    def supports(values: Floats) -> Bools:
        return np.isfinite(values)

    @staticmethod
    @abstractmethod
    def guess(values: Floats) -> Sequence[float]:
        """Rough parameters, from some values of one feature."""

    @staticmethod
    @abstractmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats: ...

    @staticmethod
    @abstractmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        """The functions of a value whose weighted means are enough to fit the parameters."""

    @abstractmethod
    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        """Call ``update`` for each parameter. ``means`` has a (states, features) table a term."""

    @staticmethod
    @abstractmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> NDArray[np.generic]: ...

    @staticmethod
    @abstractmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        """The cumulative distribution function, of any real values."""

    @property
    def expected(self) -> Floats:
        """The (states, features) means. By default, the first parameter."""
        return self.tables[0]

    def __attrs_post_init__(self) -> None:
        first, shape = next(iter(self.parameters)), self._values[0].shape
        for (name, constraint), value in zip(self.parameters.items(), self._values, strict=True):
            state_rows(value, name)
            if value.shape != shape:
                raise InputError(f"{first} have shape {shape}, but {name} have {value.shape}")
            if constraint is POSITIVE:
                require(value > 0, value, name, "it must be above 0")
            elif constraint is UNIT:
                require((value >= 0) & (value <= 1), value, name, "it lies between 0 and 1")

    @cached_property
    def tables(self) -> list[Floats]:
        return [value.reshape(self.state_count, -1) for value in self._values]

    @property
    def locations(self) -> Floats:
        return self.expected

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Every state at a guess from all the observations."""
        values = cls._checked(as_numbers(observations))
        guesses = np.transpose([cls._guessed(column) for column in values.T])
        build: Callable[..., Self] = cls
        return build(*(for_each_state(row, states) for row in guesses))

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        if not self.is_iterative(observations):
            return self
        values, tables = as_numbers(observations, self.feature_count), np.array(self.tables)
        for state, feature in np.ndindex(*tables.shape[1:]):
            if len(np.unique(own := values[labels == state, feature])) > 2:
                tables[:, state, feature] = self._guessed(own)
        shaped = tables.reshape(-1, *self._values[0].shape)
        return self.evolved(**dict(zip(self.parameters, shaped, strict=True)))

    def is_iterative(self, observations: Run, /) -> bool:
        return False

    @classmethod
    def _checked(cls, values: Floats) -> Floats:
        if not (valid := cls.supports(values)).all():
            refuse_first(valid, values, cls.support)
        return values

    @classmethod
    @np.errstate(all="ignore")
    def _guessed(cls, column: Floats) -> Sequence[float]:
        present = column[~np.isnan(column)]
        return cls.guess(present if len(present) else np.full(1, 0.5))

    def _numbers(self, observations: Run) -> Floats:
        return self._checked(as_numbers(observations, self.feature_count))[:, np.newaxis]

    @np.errstate(all="ignore")
    def log_likelihoods(self, observations: Observations[Numbers], /) -> Floats:
        values = self._numbers(observations)
        scores = np.where(np.isnan(values), 0.0, self.log_density(values, *self.tables))
        return scores[:, :, 0] if self.feature_count == 1 else np.einsum("tsf->ts", scores)

    @np.errstate(all="ignore")
    def statistics(self, observations: Observations[Numbers], weights: Floats, /) -> Floats:
        """The weights, and then each term's weighted sum, as (1 + terms, states, features)."""
        values = self._numbers(observations)
        weights, gaps = checked_weights(weights, len(values), self.state_count), np.isnan(values)
        sums = []
        for term in np.ones(values.shape), *self.terms(values, *self.tables):
            known = np.where(gaps, 0.0, term)
            shared = known.shape[1] == 1
            sums.append(
                weights.T @ known[:, 0] if shared else np.einsum("ts,tsf->sf", weights, known)
            )
        return np.array(sums)

    @np.errstate(all="ignore")
    def reestimated(self, statistics: Floats, /, frozen: Set[str] = frozenset()) -> Self:
        weights, tables = statistics[0], dict(zip(self.parameters, self.tables, strict=True))

        def update(name: str, best: Floats) -> Floats:
            if name not in frozen:
                tables[name] = np.where(
                    (weights > UNVISITED) & np.isfinite(best), best, tables[name]
                )
            return tables[name]

        self.fit(update, weights, statistics[1:] / weights)
        shape = self._values[0].shape
        return self.evolved(**{name: table.reshape(shape) for name, table in tables.items()})

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        states = checked_states(states, self.state_count)
        return self.draw(rng, *(value[states] for value in self._values))

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return mixed(self.expected, weights)

    @np.errstate(all="ignore")
    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        values = as_numbers(rows, self.feature_count)[:, np.newaxis]
        return mixed(self.distribution(values, *self.tables), weights)


def pooled_mean(means: Floats, weights: Floats) -> Floats:
    """Each feature's mean over all the states."""
    return np.asarray(np.nansum(means * weights, axis=0) / weights.sum(axis=0))


def tightest(spread: Floats) -> Floats:
    """The least spread for a state, given that of all the data: a single value would have none."""
    return np.maximum(1e-6 * spread, 1e-13)


def uphill(slope: Floats, curvature: Floats) -> Floats:
    """One guarded Newton step (Lange 1995), for a logarithm: never downhill, and never above 1."""
    step: Floats = slope / np.maximum(np.abs(curvature), np.abs(slope))
    return step
