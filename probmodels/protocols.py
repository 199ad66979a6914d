"""What a plugin must offer. Nothing need inherit from these: having the members is enough."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Never, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints

W = TypeVar("W")
Obs = TypeVar("Obs")
Doc_contra = TypeVar("Doc_contra", contravariant=True, default=str)
Obs_contra = TypeVar("Obs_contra", contravariant=True)
Rows_contra = TypeVar("Rows_contra", contravariant=True, default=Never)

#: One observation a step. An array is not a ``Sequence``, so it is named apart.
Observations: TypeAlias = Sequence[Obs] | NDArray[np.generic]


class Tokenizer(Protocol[Doc_contra]):
    """Turns a document into tokens. A plain function such as ``str.split`` qualifies."""

    def __call__(self, document: Doc_contra, /) -> Iterable[str]: ...


class Smoother(Protocol):
    """Turns ``counts[context, ..., outcome]`` into probabilities of the same shape.

    The last axis of the result sums to 1. Counts may be fractional, and a row may be all zero.
    """

    def __call__(self, counts: Floats, /) -> Floats: ...


class Pointwise(Protocol):
    """Optional, for a smoother that looks at one count at a time. Zeros are then nearly free."""

    def fraction(self, counts: Floats, totals: Floats, outcomes: int, /) -> tuple[Floats, Floats]:
        """Each probability's numerator, from ``counts``, and denominator, from ``totals``."""
        ...


class Semiring(Protocol[W]):
    """An arithmetic for the trellis: ``times`` extends a path and ``plus`` gathers paths.

    Both are associative, ``plus`` commutes, ``times`` distributes over it, and ``zero``
    annihilates. ``times`` need not commute: its left operand is always the earlier in time.
    """

    @property
    def zero(self) -> W: ...
    @property
    def one(self) -> W: ...
    def plus(self, a: W, b: W, /) -> W: ...
    def times(self, a: W, b: W, /) -> W: ...
    def lift(self, log_weight: float, /) -> W:
        """The value of one weight, given as a logarithm. -inf lifts to ``zero``."""
        ...


@runtime_checkable
class Selective(Semiring[W], Protocol[W]):
    """A semiring whose ``plus`` picks one operand, so that a best path exists."""

    def prefers(self, a: W, b: W, /) -> bool:
        """Whether ``a`` is strictly better than ``b``."""
        ...


# An HMM is three parts. Each turns rows into log weights, by a method of the same name.


class Classed(Protocol):
    """Any object. Naming the member lets mypy infer an HMM's class of emission from a protocol."""

    if TYPE_CHECKING:

        @property  # type: ignore[misc]
        def __class__(self) -> type[Self]: ...


@runtime_checkable
class Emission(Classed, Protocol[Obs_contra]):
    """How states produce observations. This one method gives an HMM all its inference."""

    def log_likelihoods(self, observations: Observations[Obs_contra], /) -> Floats:
        """log P(observation | state) as (time, states). Each row depends on its own step alone."""
        ...


@runtime_checkable
class Transitions(Protocol[Rows_contra]):
    """How states follow one another, where a plain matrix will not do."""

    def log_likelihoods(self, covariates: Rows_contra, /) -> Floats:
        """log P(target | source) for the move into each row, as (time, source, target).

        A part that ``reads`` no column is given no rows, and returns one (source, target) matrix.
        """
        ...


@runtime_checkable
class Start(Protocol[Rows_contra]):
    """Where sequences begin, where a plain vector will not do."""

    def log_likelihoods(self, covariates: Rows_contra, /) -> Floats:
        """log P(state) for each sequence's first row, as (sequences, states).

        A part that ``reads`` no column is given no rows, and returns one (states,) vector.
        """
        ...


# All that follows is optional, for any part. ``probmodels.parts`` has the defaults.


class Additive(Protocol):
    """Statistics: those of two data sets add up to those of both."""

    def __add__(self, other: Self, /) -> Self: ...


Statistics = TypeVar("Statistics", bound=Additive)


@runtime_checkable
class Trainable(Emission[Obs_contra], Protocol[Obs_contra, Statistics]):
    """A part that can be estimated from weighted rows."""

    def statistics(self, observations: Observations[Obs_contra], weights: Floats, /) -> Statistics:
        """Summarise rows. ``weights`` has the shape of their scores, and a share for each."""
        ...

    def reestimated(self, statistics: Statistics, /) -> Self:
        """The part that fits the statistics best.

        If it has an argument named ``smoother``, that is the caller's, or None. If it has one named
        ``frozen``, that is the set of the fields that must stay as they are.
        """
        ...


@runtime_checkable
class Sampleable(Protocol):
    """An emission that can generate observations. States are drawn by their parts' scores."""

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        """One observation for each of ``states``."""
        ...


@runtime_checkable
class Parametric(Protocol):
    """A part whose parameters map to and from numbers that are free to take any value."""

    def to_vector(self) -> Floats: ...
    def from_vector(self, vector: Floats, /) -> Self: ...


class Selecting(Protocol):
    """A part that picks its columns. An emission that does not gets those that no part reads."""

    @property
    def reads(self) -> Sequence[Hashable]:
        """By name, or by position."""
        ...


class Conditional(Protocol):
    """An emission that depends on more than the state. Either member is of use alone.

    Its rows hold the observation, then those of the ``lags`` steps before, latest first, and then
    the ``covariates``. Its ``sample`` gets such rows as a third argument, without observations.
    """

    @property
    def covariates(self) -> Sequence[Hashable]: ...
    @property
    def lags(self) -> int: ...


class Predictive(Protocol):
    """An emission that gives exact forecasts, and residuals. Results are (time, numeric features).

    ``weights`` is (time, states): each step's mixture of the states.
    """

    def mean(self, rows: Observations[object], weights: Floats, /) -> Floats: ...
    def cumulative(self, rows: Observations[object], weights: Floats, /) -> Floats:
        """P(a feature is at most its value in the row), for any real value. NaN if missing."""
        ...


class Describing(Protocol):
    """A ``Parametric`` part that names its parameters for ``summarize``. By default, its fields."""

    def estimates(
        self, states: Sequence[str], columns: Sequence[str], /
    ) -> Mapping[str, float]: ...


class Preparing(Protocol):
    """An emission that deals with its own input."""

    @property
    def reads_missing(self) -> bool:
        """Whether it is given missing steps too, and scores them 0."""
        ...

    def prepared(self, observations: Observations[object], /) -> Observations[object]:
        """The same steps, in the form that is quickest to score again and again."""
        ...


class Tabulated(Protocol):
    """An emission whose scores are rows of a table, so that none need be written out per step."""

    @property
    def log_table(self) -> Floats:
        """(rows, states)."""
        ...

    def table_rows(self, observations: Observations[object], /) -> Ints:
        """Each step's row of the table. It is given missing steps too.

        Its answer is checked, unless a true ``checks_table_rows`` promises contiguous int64 rows
        that are in range. A broken promise can crash the process.
        """
        ...


class Accumulating(Protocol[Statistics]):
    """A part whose statistics are too large to make afresh for each stretch of the data."""

    def accumulated(
        self, total: Statistics, observations: Observations[object], weights: Floats, /
    ) -> Statistics:
        """``total`` plus these rows' statistics. It may be changed in place."""
        ...


class Initializing(Protocol):
    """An emission that helps ``fit_hmm`` to guess its parameters. Each member is of use alone."""

    @property
    def can_rule_out(self) -> bool:
        """False if no estimate gives any observation probability zero."""
        ...

    def coordinates(
        self, observations: Observations[object], rng: np.random.Generator, /
    ) -> Floats:
        """(time, any) numbers in which like steps lie close, for clustering. NaN is missing."""
        ...

    def guarded(self, observations: Observations[object], /) -> Self:
        """Ready for unlabelled data: no state can gain by shrinking on to a single value."""
        ...

    def seeded(
        self, observations: Observations[object], labels: Ints, rng: np.random.Generator, /
    ) -> Self:
        """Ready to be fitted to the labelled steps: any components of a state are told apart."""
        ...

    def is_iterative(self, observations: Observations[object], /) -> bool:
        """Whether ``reestimated`` only improves the fit, and must be repeated to reach the best."""
        ...


class Orderable(Protocol):
    """An emission whose states ``fit_hmm`` can put in a stable order."""

    @property
    def locations(self) -> Floats | None:
        """(states, keys) to sort them by."""
        ...

    def reordered(self, order: Ints, /) -> Self:
        """The emission whose state i is this one's state ``order[i]``."""
        ...
