"""Users' sequences joined end to end, with what is known of their states."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol, Self, TypeAlias

import attrs
import numpy as np
from typing_extensions import TypeVar

from probmodels.arrays import Ints
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.hmm.states import UNKNOWN, Forbidden, Known, StateIndex
from probmodels.protocols import Observations
from probmodels.tables import Run, Table, as_sequence, join
from probmodels.trellis.graph import lone_bounds

T = TypeVar("T")
#: What a trained model observes. An array does not say, and then the model accepts anything.
Observed = TypeVar("Observed", default=object)


class Frame(Protocol):
    """A column or a table of pandas, polars or Arrow."""

    def __array__(self) -> object: ...


#: One sequence. None, NaN and masked entries are missing observations.
Steps: TypeAlias = (
    Observations[T | None] | Table | Frame | Mapping[str, Observations[object] | Frame]
)


@attrs.define(eq=False)  # Freezing would add a tenth to the time of a small call.
class Sequences:
    """Sequence ``s`` is ``observations[bounds[s] : bounds[s + 1]]``."""

    observations: Run
    bounds: Ints
    #: A state's index, or ``UNKNOWN``, for each step.
    known: Ints | None = None
    #: The ruled-out cells of the flat (time, states) table, in order.
    forbidden: Ints | None = None
    #: Whether the caller gave one sequence, so that errors need not number it.
    alone: bool = False
    #: Once the columns are divided among a model's parts: those of its start and its transitions.
    covariates: tuple[Run, Run] | None = None
    #: Of the columns that the emission observes, for errors.
    names: tuple[Hashable, ...] = ()

    @classmethod
    def single(
        cls,
        observations: object,
        states: Sequence[object] = (),
        known: Known[object] | None = None,
        forbidden: Forbidden[object] | None = None,
        columns: Sequence[Hashable] = (),
    ) -> Self:
        """Of a table that has names, only any given ``columns`` are kept."""
        run = as_sequence(observations, columns)
        return cls(
            run,
            lone_bounds(len(run)),
            None if known is None else StateIndex(states).known(known, len(run)),
            None if forbidden is None else StateIndex(states).forbidden(forbidden, len(run)),
            True,
        )

    @classmethod
    def of(
        cls,
        sequences: object,
        states: Sequence[object] = (),
        known: Iterable[Known[object] | None] | None = None,
        forbidden: Iterable[Forbidden[object] | None] | None = None,
        columns: Sequence[Hashable] = (),
    ) -> Self:
        """``known`` and ``forbidden`` have an entry, or None, for each sequence."""
        run, bounds = join(sequences, columns)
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

    @classmethod
    def to_train(
        cls,
        sequences: object,
        states: Sequence[object] = (),
        known: Iterable[Known[object] | None] | None = None,
        columns: Sequence[Hashable] = (),
    ) -> Self:
        """Refuses one column or one list of letters, passed in place of a list of sequences."""
        joined = cls.of(sequences, states, known, None, columns)
        if not len(joined.observations):
            raise InputError("there are no observations to train on")
        if isinstance(sequences, np.ndarray) or isinstance(joined.observations, str):
            joined._refuse_single_steps()
        return joined

    @classmethod
    def to_fit(cls, sequences: object, columns: Sequence[Hashable] = ()) -> Self:
        """``to_train``, where no model and no labels would show up a mistaken shape."""
        if isinstance(sequences, cls):
            return sequences
        if isinstance(sequences, np.ndarray) and sequences.ndim == 2:
            raise InputError(
                f"an array of shape {sequences.shape} is ambiguous. Pass [array] for one sequence "
                "of vectors, or list(array) for one sequence a row"
            )
        joined = cls.to_train(sequences, columns=columns)
        joined._refuse_single_steps()
        return joined

    def _refuse_single_steps(self) -> None:
        if len(self.bounds) > 2 and (np.diff(self.bounds) == 1).all():
            raise InputError(
                f"these would be {len(self.observations):,} sequences of one step each. "
                "For one sequence, pass [observations]"
            )

    @property
    def first_steps(self) -> Ints:
        """The first step of each sequence that has one."""
        return self.bounds[:-1][self.bounds[1:] > self.bounds[:-1]]

    def placed(self, error: ObservationError) -> ObservationError:
        """An error whose position counts from the very first step, placed in its own sequence."""
        names = self.names or getattr(self.observations, "names", ())
        if error.feature is not None and error.feature < len(names):
            problem = f"in the column {names[error.feature]!r}, {error.problem}"
            error = type(error)(problem, error.position, error.sequence)
        return error if self.alone or error.sequence is not None else error.within(self.bounds)

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        try:
            yield
        except ObservationError as error:
            raise self.placed(error) from None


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
