"""State names, and what users say about states at given positions."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from numbers import Integral
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.checks import is_missing
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.labels import plain_label
from probmodels.tables import as_sequence, listed

S = TypeVar("S")

#: States that are known: {position: state}, or a state or None for each position.
Known: TypeAlias = Mapping[int, S] | Sequence[S | None] | NDArray[np.generic]
#: States that are ruled out: {position: states}, or a boolean (time, states) array.
Forbidden: TypeAlias = Mapping[int, Iterable[S]] | NDArray[np.bool_]

UNKNOWN = -1


def as_names(states: Iterable[S] | None, count: int) -> tuple[S | int, ...]:
    if states is None:
        return tuple(range(count))
    if not isinstance(states, Iterable) or isinstance(states, Set):
        raise InputTypeError(f"states must be names in order, not {type(states).__name__}")
    names = tuple(map(plain_label, states))
    if len(names) != count:
        raise InputError(f"{len(names)} state names were given for {count} states")
    seen: set[object] = set()
    for index, name in enumerate(names):
        if is_missing(name) or not isinstance(name, Hashable):
            raise InputTypeError(f"states[{index}] is {name!r}, which cannot name a state")
        if name in seen:
            raise InputError(f"states[{index}] repeats the name {name!r}")
        seen.add(name)
    return names


class StateIndex:
    """Finds a state by its name or, where no name is a number, by its index too."""

    def __init__(self, names: Sequence[object]) -> None:
        self._names = names
        self._indices = {name: index for index, name in enumerate(names)}
        if not any(isinstance(name, int | float) for name in names):
            self._indices.update({index: index for index in range(len(names))})

    def known(self, known: Known[object], length: int) -> Ints:
        """A state's index, or ``UNKNOWN``, for each of ``length`` positions."""
        if isinstance(known, Mapping):
            indices = np.full(length, UNKNOWN)
            for position, state in known.items():
                indices[_position(position, length)] = self._index(state, position)
            return indices
        if not isinstance(known, Iterable) or isinstance(known, Set):
            raise InputTypeError(f"states must come one a step, not as {known!r:.40}")
        states = listed(as_sequence(known))
        if len(states) != length:
            raise InputError(f"{len(states)} states were given for {length} observations")
        try:
            return np.fromiter(map({None: UNKNOWN, **self._indices}.__getitem__, states), np.int64)
        except (KeyError, TypeError):
            return np.array([self._index(state, at) for at, state in enumerate(states)])

    def path(self, states: Known[object], length: int) -> Ints:
        """Like ``known``, with no position left open."""
        path = self.known(states, length)
        if (path == UNKNOWN).any():
            raise ObservationError("a path needs a state at every step", int(path.argmin()))
        return path

    def forbidden(self, forbidden: Forbidden[object], length: int) -> Ints:
        """The ruled-out cells of the flat (time, states) table, in order."""
        count = len(self._names)
        if not isinstance(forbidden, Mapping):
            try:
                mask = np.asarray(forbidden)
            except ValueError:  # Rows of unequal length.
                mask = np.array(forbidden, object)
            if mask.dtype != np.bool_ or mask.shape != (length, count):
                raise InputError(
                    f"forbidden must be {{position: states}} or a boolean array of shape "
                    f"{length, count}, not {mask.dtype} of shape {mask.shape}"
                )
            return np.flatnonzero(mask)
        cells = [
            _position(position, length) * count + index
            for position, states in forbidden.items()
            for state in self._several(states)
            if (index := self._index(state, position)) != UNKNOWN
        ]
        return np.array(sorted(cells), np.int64)

    def _several(self, states: object) -> Iterable[object]:
        # A str is never split: a misspelt name must not be read as the names of its letters.
        is_name = isinstance(states, str) or (isinstance(states, tuple) and states in self._names)
        return states if isinstance(states, Iterable) and not is_name else [states]

    def _index(self, state: object, position: int) -> int:
        if is_missing(state):
            return UNKNOWN
        if isinstance(state, Hashable) and state in self._indices:
            return self._indices[state]
        raise ObservationError(f"{state!r} is not one of the states {self._names!r:.120}", position)


def _position(position: object, length: int) -> int:
    if not isinstance(position, Integral) or not -length <= int(position) < length:
        raise InputError(f"position {position!r} is not within the {length} observations")
    return int(position) % length
