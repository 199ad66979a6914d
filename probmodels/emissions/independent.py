"""Mixed columns, each with an emission of its own, independent given the state."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Never, Self, final

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels import parts as any_part
from probmodels.arrays import Floats, Ints, Value
from probmodels.emissions.family import checked_states
from probmodels.emissions.specification import Learnable, Specification, drafted, reading_tables
from probmodels.errors import InputError, InputTypeError, plugin_name
from probmodels.parts import PartStatistics
from probmodels.protocols import Emission, Observations, Smoother
from probmodels.tables import Run, Table, as_table, columns_of


class _Divided(Table):
    """Rows that are already divided: each "column" is all that one part takes."""


def _parts(parts: Iterable[Emission[Never]]) -> tuple[Emission[Never], ...]:
    if not isinstance(parts, Iterable):
        raise InputTypeError("parts must be a list of emissions: Independent([first, second])")
    for part in (checked := tuple(parts)):
        any_part.require_part(part)
        if any_part.reads(part):
            raise InputError(f"parts take columns in order, so {plugin_name(part)} cannot name any")
    return checked


def _widths(widths: Iterable[int] | None) -> tuple[int, ...] | None:
    if widths is None:
        return None
    given = tuple(widths) if isinstance(widths, Iterable) else (None,)
    if not all(isinstance(width, int | np.integer) and width > 0 for width in given):
        raise InputError(f"widths must be whole numbers, 1 or more, not {widths!r:.60}")
    return tuple(int(width) for width in given if width)


@final
@attrs.frozen(slots=False)
class Independent(Value):
    """Each step is a row such as ``(21.5, 3, "rain")``, whose columns go to ``parts`` in order.

    A part takes its ``feature_count`` of columns, or else one; ``widths`` says otherwise.
    """

    parts: tuple[Emission[Never], ...] = attrs.field(converter=_parts)
    widths: tuple[int, ...] | None = attrs.field(default=None, converter=_widths)

    def __attrs_post_init__(self) -> None:
        if len(counts := set(map(any_part.state_count, self.parts)) - {None}) > 1:
            raise InputError(f"the parts differ in their numbers of states: {counts}")
        _require_width_each(self.parts, self._column_counts)

    @staticmethod
    def of(
        *parts: Specification[Learnable], widths: Iterable[int] | None = None
    ) -> Callable[[Run, int], "Independent"]:
        """For training: ``Independent.of(Gaussian, Categorical)``. Parts take one column each."""
        sizes = _widths(widths) or (1,) * len(parts)
        _require_width_each(parts, sizes)

        @reading_tables
        def draft(observations: Run, states: int) -> Independent:
            pairs = zip(parts, _divided(observations, sizes), strict=True)
            return Independent([drafted(part, run, states) for part, run in pairs], sizes)

        return draft

    def _paired(self, observations: Run) -> Iterator[tuple[Emission[Never], Run]]:
        return zip(self.parts, _divided(observations, self._column_counts), strict=True)

    def _with(self, parts: Iterable[Emission[Never]]) -> Self:
        return type(self)(parts, self.widths)

    def log_likelihoods(self, observations: Observations[object], /) -> Floats:
        pairs = list(self._paired(observations))
        states = self.state_count or any_part.states_scored(pairs)
        scores = np.zeros((len(pairs[0][1]), states))
        for part, run in pairs:
            scores += any_part.scores(part, run, states)
        return scores

    def statistics(self, observations: Observations[object], weights: Floats, /) -> PartStatistics:
        for part in self.parts:
            any_part.require_trainable(part)
        pairs = self._paired(observations)
        return PartStatistics(tuple(any_part.statistics(*pair, weights) for pair in pairs))

    def reestimated(
        self,
        statistics: PartStatistics,
        /,
        smoother: Smoother | None = None,
        frozen: Set[str] = frozenset(),
    ) -> Self:
        pairs = zip(self.parts, statistics.parts, strict=True)
        return self._with(any_part.reestimated(*pair, smoother, frozen) for pair in pairs)

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        """(time, columns): numbers if every part gives numbers, and otherwise Python objects."""
        states = checked_states(states, self.state_count or np.iinfo(np.int64).max)
        columns = [any_part.sample(part, states, rng) for part in self.parts]
        numeric = all(column.dtype.kind in "biuf" for column in columns)
        return np.column_stack(columns if numeric else [c.astype(object) for c in columns])

    def to_vector(self) -> Floats:
        return np.concatenate(list(map(any_part.to_vector, self.parts)))

    def from_vector(self, vector: Floats, /) -> Self:
        return self._with(any_part.from_vector(self.parts, vector))

    @cached_property
    def _column_counts(self) -> tuple[int, ...]:
        return self.widths or tuple(map(any_part.feature_count, self.parts))

    @cached_property
    def state_count(self) -> int | None:
        return next(filter(None, map(any_part.state_count, self.parts)), None)

    @property
    def reads_missing(self) -> bool:
        """Rows that are all missing would not show how many states there are."""
        return self.state_count is not None

    @property
    def feature_count(self) -> int:
        return sum(self._column_counts)

    @property
    def parameter_names(self) -> frozenset[str]:
        return frozenset[str]().union(*map(any_part.parameter_names, self.parts))

    @property
    def free_parameters(self) -> int:
        return sum(map(any_part.free_parameters, self.parts))

    @property
    def can_rule_out(self) -> bool:
        return any(map(any_part.can_rule_out, self.parts))

    @property
    def locations(self) -> Floats | None:
        known = [each for each in map(any_part.locations, self.parts) if each is not None]
        return np.hstack(known) if len(known) == len(self.parts) else None

    def reordered(self, order: Ints, /) -> Self:
        return self._with(any_part.reordered(part, order) for part in self.parts)

    def prepared(self, observations: Run, /) -> Run:
        if not self.reads_missing:
            return observations
        return _Divided(tuple(any_part.prepared(*pair) for pair in self._paired(observations)))

    def is_iterative(self, observations: Run, /) -> bool:
        return any(any_part.is_iterative(*pair) for pair in self._paired(observations))

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        blocks = [any_part.coordinates(*pair, rng) for pair in self._paired(observations)]
        # A symbol's many directions would outvote a number: one of them is enough here.
        widths = self._column_counts
        return np.hstack([block[:, :width] for block, width in zip(blocks, widths, strict=True)])

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        pairs = self._paired(observations)
        return self._with(any_part.seeded(*pair, labels, rng) for pair in pairs)

    def guarded(self, observations: Run, /) -> Self:
        return self._with(any_part.guarded(*pair) for pair in self._paired(observations))


def _require_width_each(parts: Sequence[object], widths: Sequence[int]) -> None:
    if not parts or len(parts) != len(widths):
        raise InputError(f"there are {len(parts)} parts and {len(widths)} widths")


def _divided(observations: Run, widths: tuple[int, ...]) -> tuple[Run, ...]:
    """Each part's observations: single values if it takes one column, and otherwise rows."""
    if isinstance(observations, _Divided):
        return observations.columns
    table = Table(as_table(observations, sum(widths)).columns)  # Without names, to go by position.
    edges = pairwise(accumulate(widths, initial=0))
    return tuple(columns_of(table, range(first, stop)) for first, stop in edges)
