"""What inference returns."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, overload

import attrs
import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, same_array
from probmodels.errors import InputError

State = TypeVar("State", default=int)
T_co = TypeVar("T_co", covariant=True)


@attrs.frozen
class Forward:
    log_likelihood: float
    #: log P(observations up to t, state at t), as (time, states).
    log_alpha: Floats = attrs.field(eq=same_array)


@attrs.frozen
class Backward:
    log_likelihood: float
    #: log P(observations after t | state at t), as (time, states).
    log_beta: Floats = attrs.field(eq=same_array)


class Segment(NamedTuple, Generic[State]):
    """A run of one state, from ``start`` up to but not including ``end``."""

    state: State
    start: int
    end: int


@attrs.frozen
class StatePath(Generic[State]):
    #: Each step's state, as an index into the model's states.
    path: Ints = attrs.field(eq=same_array)
    _names: tuple[State, ...] = attrs.field(repr=False)

    @property
    def states(self) -> list[State]:
        """Each step's state, by name."""
        return list(map(self._names.__getitem__, self.path.tolist()))

    @property
    def segments(self) -> list[Segment[State]]:
        starts = np.flatnonzero(np.diff(self.path, prepend=-1))
        edges = [*starts.tolist(), len(self.path)]
        names = map(self._names.__getitem__, self.path[starts].tolist())
        return list(map(Segment, names, edges, edges[1:]))


@attrs.frozen
class Decoding(StatePath[State]):
    #: log P(path, observations).
    log_probability: float
    _log_delta: Floats | None = attrs.field(default=None, eq=False, repr=False)

    @property
    def log_delta(self) -> Floats:
        """The log probability of the best path to each state, as (time, states)."""
        if self._log_delta is None:
            raise InputError("the table was not kept: call viterbi(observations, table=True)")
        return self._log_delta


@attrs.frozen
class Sample(StatePath[State]):
    observations: NDArray[np.generic] = attrs.field(eq=same_array)


class Results(Sequence[T_co]):
    """A result for each sequence of a batch. All are computed, and they share one array.

    Each is wrapped when it is read: on short sequences that costs more than the inference.
    """

    def __init__(self, bounds: Ints, wrap: Callable[[int, slice], T_co]) -> None:
        self._bounds = bounds
        self._wrap = wrap

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @overload
    def __getitem__(self, index: int) -> T_co: ...
    @overload
    def __getitem__(self, index: slice) -> list[T_co]: ...
    def __getitem__(self, index: int | slice) -> T_co | list[T_co]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return self._wrap(chosen, slice(self._bounds[chosen], self._bounds[chosen + 1]))

    def __iter__(self) -> Iterator[T_co]:
        edges = self._bounds.tolist()
        return map(self._wrap, range(len(self)), map(slice, edges, edges[1:]))

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, list | Results) else NotImplemented

    def __reduce__(self) -> tuple[type[list[object]], tuple[list[T_co]]]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return repr(list(self)) if len(self) <= 10 else f"<{len(self):,} results>"
