"""Sequences joined end to end, and cut again into pieces that fit the processor's cache."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeVar

import attrs
import numpy as np

from probmodels.arrays import Ints
from probmodels.emissions.observations import Run, as_sequence, join
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.hmm.states import UNKNOWN, Forbidden, Known, StateIndex

T = TypeVar("T")

#: The size of a piece's table. Larger ones fall out of cache; smaller ones spend longer in Python.
PIECE_CELLS = 1 << 17
_UNCUT = range(1)


class Span(NamedTuple):
    """Steps ``first`` to ``stop`` of a batch, with the bounds of its sequences counted from 0."""

    first: int
    stop: int
    bounds: Ints


class Piece(NamedTuple):
    """Whole sequences that run together, or one long sequence that runs as several spans.

    Each span after the first begins on the last step of the one before.
    """

    sequences: slice
    whole: Span
    cuts: range

    def span(self, number: int) -> Span:
        if len(self.cuts) == 1:
            return self.whole
        first = self.cuts[number]
        stop = min(first + self.cuts.step + 1, self.whole.stop)
        return Span(first, stop, np.array([0, stop - first]))


@attrs.define(eq=False)  # Freezing would add a tenth to the time of a small call.
class Batch:
    """Sequence ``s`` is ``observations[bounds[s] : bounds[s + 1]]``."""

    observations: Run
    bounds: Ints
    #: A state's index, or ``UNKNOWN``, for each step.
    known: Ints | None = None
    #: The ruled-out cells of the flat (time, states) table, in order.
    forbidden: Ints | None = None
    #: Whether the caller gave one sequence, so that errors need not number it.
    alone: bool = False

    @classmethod
    def single(
        cls,
        observations: object,
        states: Sequence[object],
        known: Known[object] | None = None,
        forbidden: Forbidden[object] | None = None,
    ) -> Self:
        run = as_sequence(observations)
        return cls(
            run,
            np.array([0, len(run)]),
            None if known is None else StateIndex(states).known(known, len(run)),
            None if forbidden is None else StateIndex(states).forbidden(forbidden, len(run)),
            True,
        )

    @classmethod
    def of(
        cls,
        sequences: object,
        states: Sequence[object],
        known: Iterable[Known[object] | None] | None = None,
        forbidden: Iterable[Forbidden[object] | None] | None = None,
    ) -> Self:
        """``known`` and ``forbidden`` have an entry, or None, for each sequence."""
        run, bounds = join(sequences)
        if known is None and forbidden is None:
            return cls(run, bounds)
        index, edges = StateIndex(states), bounds.tolist()
        indices = None if known is None else np.full(len(run), UNKNOWN)
        cells = [np.empty(0, np.int64)]
        givens = zip(
            _each(known, "known", edges), _each(forbidden, "forbidden", edges), strict=True
        )
        for sequence, (its_known, its_forbidden) in enumerate(givens):
            first, stop = edges[sequence : sequence + 2]
            try:
                if indices is not None and its_known is not None:
                    indices[first:stop] = index.known(its_known, stop - first)
                if its_forbidden is not None:
                    cells.append(index.forbidden(its_forbidden, stop - first) + first * len(states))
            except ObservationError as error:
                raise ObservationError(error.problem, error.position, sequence) from None
            except (InputError, InputTypeError) as error:
                raise type(error)(f"sequence {sequence}: {error}") from None
        return cls(run, bounds, indices, None if forbidden is None else np.concatenate(cells))

    @property
    def whole(self) -> Span:
        return Span(0, len(self.observations), self.bounds)

    def pieces(self, states: int, longest: int = 0) -> list[Piece]:
        """The batch in order. A sequence of up to ``longest`` steps is never cut."""
        bounds, length = self.bounds, len(self.observations)
        if length * states <= PIECE_CELLS:
            return [Piece(slice(0, len(bounds) - 1), Span(0, length, bounds), _UNCUT)]
        pieces, low, steps = [], 0, _piece_steps(states)
        while low < len(bounds) - 1:
            first = bounds.item(low)
            high = max(int(bounds.searchsorted(first + steps, "right")) - 1, low + 1)
            stop = bounds.item(high)
            whole = Span(first, stop, bounds[low : high + 1] - first)
            cuts = _UNCUT if stop - first <= max(steps, longest) else range(first, stop - 1, steps)
            pieces.append(Piece(slice(low, high), whole, cuts))
            low = high
        return pieces

    def restated(self, error: ObservationError, first: int = 0) -> ObservationError:
        """An error whose position counts from step ``first``, placed within its own sequence."""
        step = first + error.position
        sequence = int(self.bounds.searchsorted(step, "right")) - 1
        position = step - self.bounds.item(sequence)
        return type(error)(error.problem, position, None if self.alone else sequence)


def _piece_steps(states: int) -> int:
    """With many states, room for several sequences abreast is worth a table eight times larger."""
    return max(PIECE_CELLS // states, min(PIECE_CELLS // 16, 8 * PIECE_CELLS // states), 1)


def _each(values: Iterable[T] | None, name: str, edges: list[int]) -> Sequence[T | None]:
    count = len(edges) - 1
    if values is None:
        return [None] * count
    if not isinstance(values, Iterable) or isinstance(values, dict | str):
        raise InputTypeError(f"{name} must be a list with an entry, or None, for each sequence")
    entries = list(values)
    if len(entries) != count:
        raise InputError(f"{name} has {len(entries)} entries, but there are {count} sequences")
    return entries
