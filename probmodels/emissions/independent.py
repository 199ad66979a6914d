"""Mixed columns, each with an emission of its own, independent given the state."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import Never, Self, TypeVar, final

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels import parts as any_part
from probmodels.arrays import Floats, Ints, Value
from probmodels.emissions.family import checked_states
from probmodels.emissions.specification import Learnable, Recipe, Specification, drafted
from probmodels.errors import InputError, InputTypeError, ObservationError, plugin_name
from probmodels.parts import NO_ROWS, PartStatistics
from probmodels.protocols import Emission, Observations, Smoother
from probmodels.tables import Run, Table, as_table, columns_at

P = TypeVar("P")
R = TypeVar("R")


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
    ) -> "Recipe[Independent]":
        """For training: ``Independent.of(Gaussian, Categorical)``. Parts take one column each."""
        sizes = _widths(widths) or (1,) * len(parts)
        _require_width_each(parts, sizes)

        def draft(observations: Run, states: int) -> Independent:
            def one(part: Specification[Learnable], rows: Run) -> Learnable:
                return drafted(part, rows, states)

            return Independent(_each(one, parts, sizes, observations), sizes)

        return Recipe(draft, _covariates(parts), _lags(parts))

    def _each(self, call: Callable[[Emission[Never], Run], R], observations: Run) -> list[R]:
        return _each(call, self.parts, self._column_counts, observations)

    def _with(self, parts: Iterable[Emission[Never]]) -> Self:
        return type(self)(parts, self.widths)

    def log_likelihoods(self, observations: Observations[object], /) -> Floats:
        states = self.state_count or any_part.states_scored(
            self._each(lambda part, rows: (part, rows), observations)
        )
        return reduce(
            add, self._each(lambda part, own: any_part.scores(part, own, states), observations)
        )

    def statistics(self, observations: Observations[object], weights: Floats, /) -> PartStatistics:
        for part in self.parts:
            any_part.require_trainable(part)
        found = self._each(lambda part, own: any_part.statistics(part, own, weights), observations)
        return PartStatistics(tuple(found))

    def reestimated(
        self,
        statistics: PartStatistics,
        /,
        smoother: Smoother | None = None,
        frozen: Set[str] = frozenset(),
    ) -> Self:
        pairs = zip(self.parts, statistics.parts, strict=True)
        return self._with(any_part.reestimated(*pair, smoother, frozen) for pair in pairs)

    def sample(
        self, states: Ints, rng: np.random.Generator, rows: Run = NO_ROWS, /
    ) -> NDArray[np.generic]:
        """(time, columns): numbers if every part gives numbers, and otherwise Python objects."""
        states = checked_states(states, self.state_count or np.iinfo(np.int64).max)
        columns = self._each(lambda part, own: any_part.sample(part, states, rng, own), rows)
        numeric = all(column.dtype.kind in "biuf" for column in columns)
        return np.column_stack(columns if numeric else [c.astype(object) for c in columns])

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return np.hstack(self._each(lambda part, own: any_part.mean(part, own, weights), rows))

    def cumulative(self, rows: Run, weights: Floats, /) -> Floats:
        return np.hstack(
            self._each(lambda part, own: any_part.cumulative(part, own, weights), rows)
        )

    @property
    def symbol_tables(self) -> dict[int, tuple[Sequence[Hashable], Floats]]:
        return {
            first + feature: found
            for part, (first, _) in zip(self.parts, _edges(self._column_counts), strict=True)
            for feature, found in any_part.symbol_tables(part).items()
        }

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        found: dict[str, float] = {}
        for part, (first, stop) in zip(self.parts, _edges(self._column_counts), strict=True):
            own = columns[first:stop] or [f"column {at}" for at in range(first, stop)]
            named = any_part.estimates(part, states, own)
            found |= {f"{', '.join(own)}: {name}": value for name, value in named.items()}
        return found

    @cached_property
    def covariates(self) -> tuple[Hashable, ...]:
        return _covariates(self.parts)

    @cached_property
    def lags(self) -> int:
        return _lags(self.parts)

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
        return _Divided(tuple(self._each(any_part.prepared, observations)))

    def is_iterative(self, observations: Run, /) -> bool:
        return any(self._each(any_part.is_iterative, observations))

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        blocks = self._each(lambda part, own: any_part.coordinates(part, own, rng), observations)
        # A symbol's many directions would outvote a number: one of them is enough here.
        widths = self._column_counts
        return np.hstack([block[:, :width] for block, width in zip(blocks, widths, strict=True)])

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        return self._with(
            self._each(lambda part, own: any_part.seeded(part, own, labels, rng), observations)
        )

    def guarded(self, observations: Run, /) -> Self:
        return self._with(self._each(any_part.guarded, observations))


def _require_width_each(parts: Sequence[object], widths: Sequence[int]) -> None:
    if not parts or len(parts) != len(widths):
        raise InputError(f"there are {len(parts)} parts and {len(widths)} widths")


def _covariates(parts: Sequence[object]) -> tuple[Hashable, ...]:
    return tuple(dict.fromkeys(name for part in parts for name in any_part.covariates(part)))


def _lags(parts: Sequence[object]) -> int:
    return max(map(any_part.lags, parts))


def _edges(widths: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    return pairwise(accumulate(widths, initial=0))


def _each(
    call: Callable[[P, Run], R], parts: Sequence[P], widths: tuple[int, ...], observations: Run
) -> list[R]:
    """``call`` on each part and its rows. An error's feature is counted among all the columns."""
    found = []
    divided = _divided(observations, parts, widths)
    for part, rows, (first, stop) in zip(parts, divided, _edges(widths), strict=True):
        try:
            found.append(call(part, rows))
        except ObservationError as error:
            is_own = error.feature is not None and error.feature < stop - first
            feature = first + (error.feature or 0) if is_own else None
            raise ObservationError(error.problem, error.position, None, feature) from None
    return found


def _divided(observations: Run, parts: Sequence[object], widths: tuple[int, ...]) -> Sequence[Run]:
    """Each part's rows: single values if it takes one column and nothing else."""
    if isinstance(observations, _Divided):
        return observations.columns
    if observations is NO_ROWS:
        return [NO_ROWS] * len(parts)
    width, names = sum(widths), _covariates(parts)
    lagged = width * (1 + _lags(parts))
    table, divided = as_table(observations, lagged + len(names)), []
    for part, (first, stop) in zip(parts, _edges(widths), strict=True):
        own = [
            lag * width + at for lag in range(1 + any_part.lags(part)) for at in range(first, stop)
        ]
        own += [lagged + names.index(name) for name in any_part.covariates(part)]
        divided.append(columns_at(table, own))
    return divided
