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
    exp,
    locked,
    log,
    require,
    same_array,
)
from probmodels.compiled.exponential import exponentiate
from probmodels.emissions import linear
from probmodels.emissions.family import brief, state_rows
from probmodels.emissions.linear import Covariate, Curvature, Encoded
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

    def _with(self, standard: Floats) -> Self:
        return type(self)(linear.in_units(standard, self._standardizer), self.terms, self.allowed)

    def prepared(self, rows: Run, /) -> Floats:
        if type(rows) is Encoded:
            return rows
        table = as_table(rows, len(self.terms))
        return linear.design(self.terms, table.columns, len(table)).view(Encoded)

    def log_likelihoods(self, rows: Observations[object], /) -> Floats:
        terms, states = np.asarray(self.prepared(rows)), self.state_count
        # Time comes last, so that sums over a few states run along whole rows.
        odds = (self._standard.reshape(states**2, -1) @ terms.T).reshape(states, states, len(terms))
        odds[~self._possible] = -np.inf
        odds -= odds.max(axis=1, keepdims=True)
        exponentiate((shares := odds.copy()).reshape(-1), 0.0)
        odds -= np.log(shares.sum(axis=1, keepdims=True))
        return np.ascontiguousarray(odds.transpose(2, 0, 1))

    @np.errstate(under="ignore")
    def statistics(self, rows: Observations[object], weights: Floats, /) -> Curvature:
        terms, states = np.asarray(self.prepared(rows)), self.state_count
        chances, moves = (
            t.transpose(1, 2, 0).copy() for t in (exp(self.log_likelihoods(rows)), weights)
        )
        free = self._free[:, :, np.newaxis]
        expected = moves.sum(axis=1, keepdims=True) * chances * free
        covariances = expected[:, :, None] * (
            np.eye(states)[:, :, None] - (chances * free)[:, None]
        )
        width = terms.shape[1]
        blocks = (covariances @ linear.products(terms)).reshape(*[states] * 3, width, width)
        return Curvature(
            ((moves * free - expected) @ terms).reshape(states, -1),
            blocks.transpose(0, 1, 3, 2, 4).reshape(states, states * width, -1),
            np.abs(terms).max(axis=0, initial=0.0),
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
