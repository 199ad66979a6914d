"""What a plugin must offer. Nothing need inherit from these: having the members is enough."""

from collections.abc import Iterable, Sequence
from typing import Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints

W = TypeVar("W")
Obs = TypeVar("Obs")
Doc_contra = TypeVar("Doc_contra", contravariant=True, default=str)
Obs_contra = TypeVar("Obs_contra", contravariant=True)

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


@runtime_checkable
class Emission(Protocol[Obs_contra]):
    """How states produce observations. This one method gives an HMM all its inference."""

    def log_likelihoods(self, observations: Observations[Obs_contra], /) -> Floats:
        """log P(observation | state) as (time, states). Each row depends on its own step alone."""
        ...


class Additive(Protocol):
    """Statistics: those of two data sets add up to those of both."""

    def __add__(self, other: Self, /) -> Self: ...


Statistics = TypeVar("Statistics", bound=Additive)


@runtime_checkable
class Trainable(Emission[Obs_contra], Protocol[Obs_contra, Statistics]):
    """An emission that can be estimated from weighted observations."""

    def statistics(self, observations: Observations[Obs_contra], weights: Floats, /) -> Statistics:
        """Summarise observations; ``weights[t, i]`` is the share of step t given to state i."""
        ...

    def reestimated(self, statistics: Statistics, /) -> Self:
        """The emission that fits the statistics best."""
        ...


@runtime_checkable
class Sampleable(Protocol):
    """An emission that can generate observations."""

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        """One observation for each of ``states``."""
        ...
