"""A base class that derives a part's optional members from a list of its parameters.

The built-in parts inherit it, and so may a plugin. The library never asks whether a part does.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import cached_property
from typing import ClassVar, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, Value, as_floats, require
from probmodels.emissions.constraints import Constraint, tied
from probmodels.errors import InputError
from probmodels.parts import named_cells
from probmodels.tables import Run, as_numbers

#: A state with less weight than this was never visited, and keeps its parameters.
UNVISITED = 1e-200


class Family(Value):
    """For a frozen attrs class that takes numbers, and deals with missing ones itself."""

    #: The fields that training estimates. Each is an array with a row for each state.
    parameters: ClassVar[Mapping[str, Constraint]]
    reads_missing: ClassVar[bool] = True

    @property
    def parameter_names(self) -> frozenset[str]:
        return frozenset(self.parameters)

    @property
    def shared(self) -> Set[str]:
        """The parameters that all states have in common."""
        return frozenset()

    @property
    def _constraints(self) -> dict[str, Constraint]:
        return {name: tied(c) if name in self.shared else c for name, c in self.parameters.items()}

    @property
    def _values(self) -> list[Floats]:
        return [getattr(self, name) for name in self.parameters]

    @cached_property
    def state_count(self) -> int:
        return len(self._values[0])

    @cached_property
    def feature_count(self) -> int:
        """How many values make one observation."""
        return self._values[0].size // self.state_count

    @property
    def locations(self) -> Floats:
        return self._values[0].reshape(self.state_count, -1)

    def reordered(self, order: Ints, /) -> Self:
        return self.evolved(**{name: getattr(self, name)[order] for name in self.parameters})

    def prepared(self, observations: Run, /) -> Run:
        return as_numbers(observations, self.feature_count)

    @cached_property
    def _vectors(self) -> list[Floats]:
        pairs = zip(self._constraints.values(), self._values, strict=True)
        return [constraint.to_vector(value) for constraint, value in pairs]

    def to_vector(self) -> Floats:
        return np.concatenate(self._vectors)

    def from_vector(self, vector: Floats, /) -> Self:
        changes = {}
        for (name, constraint), own in zip(self._constraints.items(), self._vectors, strict=True):
            changes[name] = constraint.from_vector(vector[: len(own)], getattr(self, name))
            vector = vector[len(own) :]
        return self.evolved(**changes)

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        found: dict[str, float] = {}
        for name, value in zip(self.parameters, self._values, strict=True):
            cells, axes = (value[0], ()) if name in self.shared else (value, (states,))
            singular = name.replace("ies", "y").removesuffix("s")
            found |= named_cells(singular, cells, *axes, columns, columns)
        return found

    def evolved(self, **changes: object) -> Self:
        evolve: Callable[..., Self] = attrs.evolve  # Only the subclasses are attrs classes.
        return evolve(self, **changes)


def checked_weights(weights: Floats, steps: int, states: int) -> Floats:
    """For a kernel, which checks no bounds."""
    weights = np.ascontiguousarray(weights, np.float64)
    if weights.shape != (steps, states):
        raise InputError(
            f"weights must have shape (time, states) = {steps, states}, not {weights.shape}"
        )
    return weights


def checked_states(states: Ints, count: int) -> Ints:
    states = np.asarray(states)
    if states.ndim != 1 or (states.size and states.dtype.kind not in "iu"):
        raise InputError("states must be a one-dimensional array of whole numbers")
    valid = (states >= 0) & (states < count)
    require(valid, states, "states", f"there are only {count} states, from 0")
    return np.ascontiguousarray(states, np.int64)


def state_rows(values: ArrayLike, name: str, *dimensions: int) -> Floats:
    """A fresh copy of a finite parameter that has a row for each state."""
    array = as_floats(values, name, *dimensions)
    if not array.size:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    require(np.isfinite(array), array, name, "it must be finite")
    return array


def require_tied(rows: Floats, name: str) -> None:
    require(rows == rows[0], rows, name, "they are tied, so every state's must be the first's")


def mixed(by_state: Floats, weights: Floats) -> Floats:
    """(time, features), from values for each (time, state, feature) or each (state, feature)."""
    mixture: Floats = weights[:, np.newaxis] @ by_state
    return mixture[:, 0]


def for_each_state(row: Floats, states: int) -> Floats:
    """One row of a parameter, repeated: (states, features), or (states,) for a single feature."""
    return np.repeat(row, states) if len(row) == 1 else np.tile(row, (states, 1))


def brief(array: Floats) -> str:
    """An array for a repr: its values if they are few, and otherwise its shape."""
    if array.size > 16:
        return f"<{' x '.join(map(str, array.shape))}>"
    rounded = [float(f"{value:.6g}") for value in array.flat]
    return str(np.reshape(rounded, array.shape).tolist())
