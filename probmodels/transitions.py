"""Transitions that depend on covariates."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import (
    Bools,
    Floats,
    Ints,
    Value,
    as_floats,
    locked,
    log,
    require,
    same_array,
)
from probmodels.compiled import fused_kernel
from probmodels.compiled.exponential import exponentiate
from probmodels.emissions import linear
from probmodels.emissions.family import brief, state_rows
from probmodels.emissions.linear import Covariate, Curvature, Encoded
from probmodels.emissions.moments import BLOCK
from probmodels.emissions.specification import Recipe
from probmodels.errors import InputError
from probmodels.protocols import Observations
from probmodels.tables import Run, as_table

__all__ = ["Covariate", "Logistic"]


def _coefficients(values: ArrayLike) -> Floats:
    return locked(state_rows(values, "coefficients", 3))


def _allowed(values: ArrayLike | None) -> Bools | None:
    if values is None:
        return None
    allowed = as_floats(values, "allowed", 2) > 0
    require(
        allowed.sum(axis=1) > 0, allowed.sum(axis=1), "the moves allowed", "each state needs one"
    )
    return locked(allowed)


@final
@attrs.frozen(slots=False)
class Logistic(Value):
    """``coefficients[i, j]`` has an intercept and a slope for each term, for the move from i to j.

    Their sum is its log odds against any move whose coefficients are 0. Training keeps those of
    staying at 0. A move that is 0 in the matrix ``allowed`` is impossible.
    """

    coefficients: Floats = attrs.field(converter=_coefficients, eq=same_array, repr=brief)
    terms: tuple[Covariate, ...] = attrs.field(converter=linear.as_covariates)
    allowed: Bools | None = attrs.field(default=None, converter=_allowed, eq=same_array, repr=False)

    reads_missing: ClassVar[bool] = True  # Its covariates have been checked for gaps already.

    def __attrs_post_init__(self) -> None:
        shape = self.state_count, self.state_count, len(self.term_names)
        if not self.terms:
            raise InputError("Logistic needs a covariate. Without one, use a plain matrix")
        if self.coefficients.shape != shape:
            raise InputError(f"coefficients have shape {self.coefficients.shape}, not {shape}")
        if self._possible.shape != shape[:2]:
            raise InputError(f"allowed has shape {self._possible.shape}, not {shape[:2]}")

    @classmethod
    def on(
        cls,
        *covariates: Hashable,
        allowed: ArrayLike | None = None,
        categorical: Iterable[Hashable] = (),
    ) -> Recipe[Self]:
        """For training. Text columns are categories, and so are those named in ``categorical``."""
        declared = linear.column_names(covariates, categorical)
        if not covariates:
            raise InputError('Logistic.on needs the name of a column, as in Logistic.on("hour")')

        def draft(rows: Run, states: int) -> Self:
            terms = linear.covariates_in(as_table(rows), covariates, declared)
            width = 1 + sum(len(term.term_names) for term in terms)
            return cls(np.zeros((states, states, width)), terms, allowed)

        return Recipe(draft, reads=covariates)

    @property
    def reads(self) -> tuple[Hashable, ...]:
        return tuple(term.name for term in self.terms)

    @property
    def term_names(self) -> list[str]:
        """What each entry of ``coefficients[i, j]`` multiplies."""
        return ["intercept", *(name for term in self.terms for name in term.term_names)]

    @property
    def state_count(self) -> int:
        return len(self.coefficients)

    @cached_property
    def _possible(self) -> Bools:
        every = np.ones((self.state_count,) * 2, np.bool_)
        return every if self.allowed is None else self.allowed

    @cached_property
    def _free(self) -> Bools:
        """All possible moves but each state's reference: staying, or else its first."""
        states, free = np.arange(self.state_count), self._possible.copy()
        free[states, np.where(free.diagonal(), states, free.argmax(axis=1))] = False
        return free

    @cached_property
    def _standardizer(self) -> Floats:
        return linear.standardizer(self.terms)

    @cached_property
    def _standard(self) -> Floats:
        return self.coefficients @ self._standardizer

    @cached_property
    def _barred(self) -> Floats:
        """With an intercept of -inf for each move that is impossible."""
        standard = self._standard.copy()
        standard[~self._possible, 0] = -np.inf
        return standard

    def _with(self, standard: Floats) -> Self:
        return type(self)(linear.in_units(standard, self._standardizer), self.terms, self.allowed)

    def prepared(self, rows: Run, /) -> Floats:
        if type(rows) is Encoded:
            return rows
        table = as_table(rows, len(self.terms))
        return linear.design(self.terms, table.columns, len(table)).view(Encoded)

    def _odds(self, terms: Floats) -> tuple[Floats, Floats, Floats]:
        """Each move's log odds against its source's likeliest, those odds, and their sums.

        Time comes last, so that sums over a few states run along whole rows.
        """
        states = self.state_count
        logs, odds = np.empty((2, states, states, len(terms)))
        _predict(self._barred, np.ascontiguousarray(terms.T), logs, odds)
        exponentiate(odds.reshape(-1), 0.0)
        return logs, odds, np.ones(states) @ odds

    def log_likelihoods(self, rows: Observations[object], /) -> Floats:
        logs, _, sums = self._odds(np.asarray(self.prepared(rows)))
        scores = np.empty((logs.shape[2], *logs.shape[:2]))
        _by_step(logs, np.log(sums), scores)
        return scores

    @np.errstate(under="ignore")
    def statistics(self, rows: Observations[object], weights: Floats, /) -> Curvature:
        terms, states = np.asarray(self.prepared(rows)), self.state_count
        (_, chances, sums), (steps, width) = self._odds(terms), terms.shape
        moves = weights.reshape(steps, states**2)
        departures = np.eye(states).repeat(states, axis=1) @ moves.T
        # With the root of the departures in it, a table times its transpose is the cross term.
        chances *= ((roots := np.sqrt(departures)) / sums)[:, np.newaxis]
        rooted = (chances[:, :, np.newaxis] * terms.T.copy()).reshape(states, states * width, steps)
        chances *= roots[:, np.newaxis]
        expected = chances.reshape(states**2, steps) @ linear.products(terms)
        blocks = (
            expected.reshape(states, states, width, 1, width) * np.eye(states)[:, None, :, None]
        )
        free = self._free.repeat(width, axis=1)
        information = blocks.reshape(states, -1, states * width) - rooted @ rooted.mT
        return Curvature(
            (moves.T @ terms - expected[:, :width]).reshape(states, -1) * free,
            information * free[:, np.newaxis] * free[:, :, np.newaxis],
            np.abs(terms.T.copy()).max(axis=1, initial=0.0),
            np.empty(0),
        )

    def reestimated(self, statistics: Curvature, /) -> Self:
        step = statistics.newton_step().reshape(self.coefficients.shape)
        # Two moves' log odds against each other change by at most the two largest changes.
        change = np.sort(np.abs(step) @ statistics.reach)[:, -2:].sum(axis=1)
        return self._with(self._standard + step * linear.guarded_share(change)[:, None, None])

    def is_iterative(self, rows: Run, /) -> bool:
        return True

    def near(self, matrix: Floats, /) -> Self:
        """With no slopes, and the intercepts of a matrix that has no zeros."""
        standard, logs = np.zeros(self.coefficients.shape), log(matrix)
        references = logs[self._possible & ~self._free]
        standard[:, :, 0] = (logs - references[:, np.newaxis]) * self._free
        return self._with(standard)

    def reordered(self, order: Ints, /) -> Self:
        both = np.ix_(order, order)
        allowed = None if self.allowed is None else self.allowed[both]
        return type(self)(self.coefficients[both], self.terms, allowed)

    def to_vector(self) -> Floats:
        return self._standard[self._free].ravel()

    def from_vector(self, vector: Floats, /) -> Self:
        standard = self._standard.copy()
        standard[self._free] = vector.reshape(-1, standard.shape[2])
        return self._with(standard)

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        return {
            f"transition[{states[i]}, {states[j]}]: {name}": value
            for i, j in np.argwhere(self._free).tolist()
            for name, value in zip(self.term_names, self.coefficients[i, j].tolist(), strict=True)
        }


@fused_kernel
def _predict(coefficients: Floats, terms: Floats, logs: Floats, copies: Floats) -> None:
    """Each (source, target, time) predictor, less its source's greatest. It is written twice."""
    for source in range(len(logs)):
        peaks = copies[source, len(logs) - 1]
        for target in range(len(logs)):
            row, own = logs[source, target], coefficients[source, target]
            for step in range(len(row)):
                row[step] = own[0]
            for term in range(1, len(terms)):
                for step in range(len(row)):
                    row[step] += own[term] * terms[term, step]
            for step in range(len(row)):
                peaks[step] = row[step] if target == 0 or row[step] > peaks[step] else peaks[step]
        for target in range(len(logs)):
            row = logs[source, target]
            for step in range(len(row)):
                row[step] -= peaks[step]
            for step in range(len(row)):
                copies[source, target, step] = row[step]


@fused_kernel
def _by_step(logs: Floats, log_sums: Floats, scores: Floats) -> None:
    for first in range(0, len(scores), BLOCK):
        for source in range(len(logs)):
            for target in range(len(logs)):
                row, below = logs[source, target, first:], log_sums[source, first:]
                block = scores[first : first + BLOCK]
                for step in range(len(block)):
                    block[step, source, target] = row[step] - below[step]
