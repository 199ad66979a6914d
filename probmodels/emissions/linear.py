"""What regressions and logistic transitions share: covariates as terms, and Newton's step.

Coefficients are kept in the covariates' own units. They are estimated on standardised terms, so
that the units change nothing.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Self

import attrs
import numpy as np

from probmodels.arrays import Floats, Value, locked
from probmodels.checks import as_number
from probmodels.emissions.alphabet import Alphabet, as_symbols, symbols_in
from probmodels.errors import InputError, InputTypeError, LimitError, ObservationError
from probmodels.tables import Run, Table, as_numbers, is_missing_step, plain_step, refuse_infinite

_MOST_LEVELS = 200
_COLLINEAR = 1e-11  # A direction with this share of the greatest curvature is left alone.


class Encoded(np.ndarray[tuple[int, int], np.dtype[np.float64]]):
    """Rows that have been turned into terms already. Slices keep the mark."""


def _levels(levels: Iterable[Hashable] | None) -> tuple[Hashable, ...] | None:
    return None if levels is None else as_symbols(levels)


@attrs.frozen(slots=False)
class Covariate(Value):
    """A column of numbers, which is one term; or of ``levels``, each but the first a term."""

    name: Hashable
    levels: tuple[Hashable, ...] | None = attrs.field(default=None, converter=_levels)
    centre: float = attrs.field(default=0.0, repr=False)
    scale: float = attrs.field(default=1.0, repr=False)

    def __attrs_post_init__(self) -> None:
        numbers = as_number(self.centre, "centre"), as_number(self.scale, "scale")
        if not np.isfinite(numbers).all() or self.scale <= 0 or self.levels == ():
            raise InputError(f"the covariate {self.name!r} needs a level, or a scale above 0")

    @classmethod
    def of(cls, name: Hashable, column: Run, is_categorical: bool = False) -> Self:
        """Numbers, if the column has any and is not declared to hold categories."""
        first = next((value for value in column if not is_missing_step(value)), 0.0)
        if is_categorical or not hasattr(plain_step(first), "__float__"):
            if len(levels := symbols_in(column)) > _MOST_LEVELS:
                raise LimitError(
                    f"the covariate {name!r} has {len(levels):,} levels, and at most "
                    f"{_MOST_LEVELS} are taken. If they are times, give them as numbers"
                )
            return cls(name, levels or None)
        values = cls(name).terms(column)
        if not len(values := values[~np.isnan(values)]) or values.min() == values.max():
            return cls(name, None, float(values[0]) if len(values) else 0.0)
        centre, reach = float(values.mean()), float(np.ptp(values))
        return cls(name, None, centre, reach * float(((values - centre) / reach).std()))

    @property
    def term_names(self) -> list[str]:
        if self.levels is None:
            return [str(self.name)]
        return [f"{self.name}={level}" for level in self.levels[1:]]

    def terms(self, column: Run) -> Floats:
        """(time, terms), standardised. NaN is missing."""
        try:
            if self.levels is None:
                refuse_infinite(values := as_numbers(column, 1))
                return (values - self.centre) / self.scale
            return self._indicators.take(self._alphabet.rows(column), axis=0)
        except ObservationError as error:
            problem = error.problem
            if self.levels is not None:
                problem = f"{column[error.position]!r:.40} is not among {self.levels!r:.200}"
            raise ObservationError(
                f"in the covariate {self.name!r}, {problem}", error.position
            ) from None

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(self.levels or (), None)

    @cached_property
    def _indicators(self) -> Floats:
        table = np.eye(len(self.term_names) + 2)[:, 1:-1]
        table[-1] = np.nan
        return table


def as_covariates(given: Iterable[Covariate | Hashable]) -> tuple[Covariate, ...]:
    """A bare name is a column of numbers."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputTypeError(f"covariates must be a list of names, not {given!r:.40}")
    return tuple(each if isinstance(each, Covariate) else Covariate(each) for each in given)


def column_names(names: Sequence[Hashable], categorical: Iterable[Hashable]) -> frozenset[Hashable]:
    """Checks the arguments of an ``on``, and returns the names that are ``categorical``."""
    for at, name in enumerate(names):
        if not isinstance(name, str | int) or name in names[:at]:
            raise InputError(
                f"name each covariate once, as an argument of its own, not {name!r:.40}"
            )
    declared = frozenset([categorical] if isinstance(categorical, str) else categorical)
    if strange := declared - set(names):
        raise InputError(f"{min(strange, key=str)!r} is categorical, but not among the covariates")
    return declared


def covariates_in(
    table: Table, names: Sequence[Hashable], categorical: frozenset[Hashable]
) -> tuple[Covariate, ...]:
    """From the table's last columns."""
    columns = table.columns[len(table.columns) - len(names) :]
    return tuple(
        Covariate.of(name, column, name in categorical | table.categorical)
        for name, column in zip(names, columns, strict=True)
    )


def design(covariates: Sequence[Covariate], columns: Sequence[Run], steps: int) -> Floats:
    """(time, terms): a column of ones, and then each covariate's terms."""
    terms = (each.terms(column) for each, column in zip(covariates, columns, strict=True))
    return np.hstack([np.ones((steps, 1)), *terms])


@lru_cache(maxsize=16)  # Training makes many parts on the same covariates.
def standardizer(covariates: tuple[Covariate, ...]) -> Floats:
    """Coefficients in the covariates' units, times this matrix, are those of the ``design``."""
    terms = [(each.centre, each.scale) for each in covariates for _ in each.term_names]
    centres, scales = np.transpose([(1.0, 1.0), *terms])
    matrix = np.diag(scales)
    matrix[:, 0] = centres
    return locked(matrix)


def in_units(coefficients: Floats, matrix: Floats) -> Floats:
    """The inverse of multiplying by the ``standardizer``."""
    natural = coefficients / matrix.diagonal()
    natural[..., 0] -= natural[..., 1:] @ matrix[1:, 0]
    return natural


@attrs.frozen(eq=False)
class Curvature:
    """For each state, its log-likelihood's gradient and information at the present coefficients."""

    gradient: Floats
    information: Floats
    #: The largest magnitude of each term, which bounds what a step can do to any predictor.
    reach: Floats
    #: Any further sums.
    sums: Floats

    def __add__(self, other: Self, /) -> Self:
        return type(self)(
            self.gradient + other.gradient,
            self.information + other.information,
            np.maximum(self.reach, other.reach),
            self.sums + other.sums,
        )

    @np.errstate(under="ignore")
    def newton_step(self) -> Floats:
        """(states, coefficients). Of the steps that collinear terms allow, the shortest."""
        variances = self.information.diagonal(axis1=1, axis2=2)
        scales = 1 / np.sqrt(np.where(variances > 1e-100, variances, np.inf))
        spreads, axes = np.linalg.eigh(self.information * scales[:, None] * scales[:, :, None])
        spreads[spreads <= _COLLINEAR * spreads[:, -1:]] = np.inf
        along = ((self.gradient * scales)[:, None] @ axes) / spreads[:, None]
        step: Floats = scales * (along @ axes.mT)[:, 0]
        return step


def guarded_share(change: Floats) -> Floats:
    """The share of a Newton step that is sure to gain, if it moves no predictor by over ``change``.

    Logistic and Poisson curvature grows at most as fast as the exponential of that (Bach 2010).
    """
    return np.divide(np.log1p(change), change, out=np.ones(change.shape), where=change > 0)


def products(terms: Floats) -> Floats:
    """(time, terms²): each term times each."""
    return (terms[:, :, None] * terms[:, None]).reshape(len(terms), terms.shape[1] ** 2)
