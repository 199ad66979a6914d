"""What the built-in emissions have in common, beyond the protocols."""

from abc import abstractmethod
from collections.abc import Set
from functools import cached_property
from typing import Any, ClassVar, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from probmodels.arrays import Floats, Ints, Value, as_floats, require
from probmodels.emissions.missing import as_numbers
from probmodels.emissions.observations import Run
from probmodels.errors import InputError
from probmodels.protocols import Smoother

#: A state with less weight than this was never visited, and keeps its parameters.
UNVISITED = 1e-200


class Family(Value):
    """A built-in emission. It checks its own input and deals with missing values itself."""

    #: The fields that have one row for each state.
    _per_state: ClassVar[tuple[str, ...]]

    @property
    def state_count(self) -> int:
        return len(getattr(self, self._per_state[0]))

    @cached_property
    def feature_count(self) -> int:
        """How many values make one observation."""
        return int(getattr(self, self._per_state[0]).size // self.state_count)

    @property
    def inner(self) -> tuple[Any, ...]:
        """The emissions that this one is made of."""
        return ()

    @property
    def can_rule_out(self) -> bool:
        """Whether an estimate can give an observation probability zero."""
        return not self.inner or any(getattr(part, "can_rule_out", True) for part in self.inner)

    @property
    def parameter_names(self) -> frozenset[str]:
        """The names that training accepts in ``frozen``."""
        return frozenset(self._per_state)

    @property
    @abstractmethod
    def free_parameters(self) -> int:
        """How many numbers training estimates, for BIC."""

    @property
    @abstractmethod
    def locations(self) -> Floats:
        """(states, keys): where each state lies, for putting states in a stable order."""

    def prepared(self, observations: Run, /) -> Any:
        """The same observations in the form that is quickest to score again and again."""
        return as_numbers(observations, self.feature_count)

    @abstractmethod
    def log_likelihoods(self, observations: Run, /) -> Floats:
        """log P(observation | state) as (time, states); 0 at a missing step."""

    @abstractmethod
    def statistics(self, observations: Run, weights: Floats, /) -> Any:
        """Additive statistics; ``weights[t, i]`` is the share of step t given to state i."""

    def accumulated(self, total: Any, observations: Run, weights: Floats, /) -> Any:
        """``total`` plus these observations' statistics. It may be changed in place."""
        return total + self.statistics(observations, weights)

    @abstractmethod
    def reestimated(
        self, statistics: Any, /, smoother: Smoother | None = None, frozen: Set[str] = frozenset()
    ) -> Self:
        """The best fit to the statistics that leaves the ``frozen`` parameters as they are."""

    @abstractmethod
    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[Any]:
        """One observation for each of ``states``."""

    def has_latent_parts(self, observations: Run, /) -> bool:
        """Whether re-estimation must be repeated to reach the best fit to given weights."""
        return False

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        """Ready to be fitted to the labelled steps: any parts within a state are told apart."""
        return self

    def guarded(self, observations: Run, /) -> Self:
        """Ready for unlabelled data: no state can gain by shrinking on to a single value."""
        return self

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        """(time, any) numbers in which like steps lie close, for clustering. NaN is missing."""
        return as_numbers(observations)

    def reordered(self, order: Ints, /) -> Self:
        """The emission whose state i is this one's state ``order[i]``."""
        return self._with(**{name: getattr(self, name)[order] for name in self._per_state})

    def _with(self, **changes: object) -> Self:
        instance: Any = self
        changed: Self = attrs.evolve(instance, **changes)
        return changed

    def _checked_weights(self, weights: Floats, steps: int) -> Floats:
        weights = np.ascontiguousarray(weights, np.float64)
        if weights.shape != (steps, self.state_count):
            raise InputError(
                f"weights must have shape (time, states) = {steps, self.state_count}, "
                f"not {weights.shape}"
            )
        return weights

    def _checked_states(self, states: Ints) -> Ints:
        states = np.asarray(states)
        if states.ndim != 1 or (states.size and states.dtype.kind not in "iu"):
            raise InputError("states must be a one-dimensional array of whole numbers")
        valid = (states >= 0) & (states < self.state_count)
        require(valid, states, "states", f"there are only {self.state_count} states, from 0")
        return np.ascontiguousarray(states, np.int64)


def state_rows(values: ArrayLike, name: str, *dimensions: int) -> Floats:
    """A fresh copy of a finite parameter that has a row for each state."""
    array = as_floats(values, name, *dimensions)
    if not array.size:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    require(np.isfinite(array), array, name, "it must be finite")
    return array


def for_each_state(row: Floats, states: int) -> Floats:
    """One row of a parameter, repeated: (states, features), or (states,) for a single feature."""
    return np.repeat(row, states) if len(row) == 1 else np.tile(row, (states, 1))


def brief(array: Floats) -> str:
    """An array for a repr: its values if they are few, and otherwise its shape."""
    if array.size > 16:
        return f"<{' x '.join(map(str, array.shape))}>"
    rounded = [float(f"{value:.6g}") for value in array.flat]
    return str(np.reshape(rounded, array.shape).tolist())
