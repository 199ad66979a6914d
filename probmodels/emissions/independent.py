"""Mixed columns, each with an emission of its own, independent given the state."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self, final

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Floats, Ints
from probmodels.emissions import composite, estimation, scoring
from probmodels.emissions.blueprints import Blueprint, drafted
from probmodels.emissions.composite import PartStatistics
from probmodels.emissions.family import Family
from probmodels.emissions.missing import is_missing_step
from probmodels.emissions.observations import Run, as_sequence
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.protocols import Emission, Observations, Smoother


@attrs.frozen(eq=False)
class Columns(Sequence[Any]):
    """Observations already split among the parts."""

    runs: tuple[Run, ...]

    def __len__(self) -> int:
        return len(self.runs[0])

    def __getitem__(self, index: Any) -> Any:
        items = tuple(run[index] for run in self.runs)
        return Columns(items) if isinstance(index, slice) else items


def _parts(parts: Iterable[Emission[Any]]) -> tuple[Emission[Any], ...]:
    if not isinstance(parts, Iterable):
        raise InputTypeError("parts must be a list of emissions: Independent([first, second])")
    return tuple(map(composite.as_emission, parts))


def _widths(widths: Iterable[int] | None) -> tuple[int, ...] | None:
    if widths is None:
        return None
    given = tuple(widths) if isinstance(widths, Iterable) else (None,)
    if not all(isinstance(width, int | np.integer) and width > 0 for width in given):
        raise InputError(f"widths must be whole numbers, 1 or more, not {widths!r:.60}")
    return tuple(int(width) for width in given if width)


@final
@attrs.frozen(slots=False)
class Independent(Family):
    """Each step is a row such as ``(21.5, 3, "rain")``, whose columns go to ``parts`` in order.

    A built-in part takes as many columns as it has features, and a plugin takes one; ``widths``
    says otherwise.
    """

    parts: tuple[Emission[Any], ...] = attrs.field(converter=_parts)
    widths: tuple[int, ...] | None = attrs.field(default=None, converter=_widths)

    def __attrs_post_init__(self) -> None:
        counts = {part.state_count for part in self.parts if hasattr(part, "state_count")}
        if not counts:
            raise InputError("at least one part must be built in, or have a state_count")
        if len(counts) > 1:
            raise InputError(f"the parts differ in their numbers of states: {sorted(counts)}")
        _require_width_each(self.parts, self._column_counts)

    @classmethod
    def of(
        cls, *parts: Blueprint, widths: Iterable[int] | None = None
    ) -> Callable[[Run, int], Self]:
        """For training: ``Independent.of(Gaussian, Categorical)``. Parts take one column each."""
        sizes = _widths(widths) or (1,) * len(parts)
        _require_width_each(parts, sizes)

        def draft(observations: Run, states: int) -> Self:
            pairs = zip(parts, _split(observations, sizes), strict=True)
            return cls([drafted(part, run, states) for part, run in pairs], sizes)

        return draft

    @property
    def inner(self) -> tuple[Any, ...]:
        return self.parts

    @cached_property
    def _column_counts(self) -> tuple[int, ...]:
        return self.widths or tuple(getattr(part, "feature_count", 1) for part in self.parts)

    @property
    def state_count(self) -> int:
        return int(next(part.state_count for part in self.parts if hasattr(part, "state_count")))

    @cached_property
    def feature_count(self) -> int:
        return sum(self._column_counts)

    @property
    def parameter_names(self) -> frozenset[str]:
        return frozenset[str]().union(*map(composite.parameter_names, self.parts))

    @property
    def free_parameters(self) -> int:
        return sum(map(composite.free_parameters, self.parts))

    @property
    def locations(self) -> Floats:
        return np.hstack([part.locations for part in self.inner])

    def reordered(self, order: Ints, /) -> Self:
        return self._with(parts=[part.reordered(order) for part in self.inner])

    def _paired(self, observations: Run) -> Iterator[tuple[Any, Run]]:
        return zip(self.parts, _split(observations, self._column_counts), strict=True)

    def prepared(self, observations: Run, /) -> Columns:
        return Columns(tuple(scoring.prepared(*pair) for pair in self._paired(observations)))

    def has_latent_parts(self, observations: Run, /) -> bool:
        return any(estimation.has_latent_parts(*pair) for pair in self._paired(observations))

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        blocks = [estimation.coordinates(*pair, rng) for pair in self._paired(observations)]
        # A symbol's many directions would outvote a number: one of them is enough here.
        widths = self._column_counts
        return np.hstack([block[:, :width] for block, width in zip(blocks, widths, strict=True)])

    def seeded(self, observations: Run, labels: Ints, rng: np.random.Generator, /) -> Self:
        pairs = self._paired(observations)
        return self._with(parts=[estimation.seeded(*pair, labels, rng) for pair in pairs])

    def guarded(self, observations: Run, /) -> Self:
        return self._with(parts=[estimation.guarded(*pair) for pair in self._paired(observations)])

    def log_likelihoods(self, observations: Observations[object], /) -> Floats:
        scores = np.zeros((len(observations), self.state_count))
        for part, run in self._paired(observations):
            scores += scoring.log_scores(part, run, scores.shape[1])
        return scores

    def statistics(self, observations: Observations[object], weights: Floats, /) -> PartStatistics:
        for part in self.parts:
            scoring.require_trainable(part)
        pairs = self._paired(observations)
        return PartStatistics(tuple(scoring.statistics(*pair, weights) for pair in pairs))

    def reestimated(
        self,
        statistics: PartStatistics,
        /,
        smoother: Smoother | None = None,
        frozen: Set[str] = frozenset(),
    ) -> Self:
        pairs = zip(self.inner, statistics.parts, strict=True)
        return self._with(parts=[scoring.reestimated(*pair, smoother, frozen) for pair in pairs])

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        """(time, columns): numbers if every part gives numbers, and otherwise Python objects."""
        states = self._checked_states(states)
        columns = [composite.sample(part, states, rng) for part in self.parts]
        numeric = all(column.dtype.kind in "biuf" for column in columns)
        return np.column_stack(columns if numeric else [c.astype(object) for c in columns])


def _require_width_each(parts: Sequence[object], widths: Sequence[int]) -> None:
    if not parts or len(parts) != len(widths):
        raise InputError(f"there are {len(parts)} parts and {len(widths)} widths")


def _split(observations: Run, widths: tuple[int, ...]) -> tuple[Run, ...]:
    """Each part's observations: single values if it takes one column, and otherwise rows."""
    if isinstance(observations, Columns):
        return observations.runs
    edges = pairwise(accumulate(widths, initial=0))
    spans = [first if end == first + 1 else slice(first, end) for first, end in edges]
    observations, total = as_sequence(observations), sum(widths)
    if isinstance(observations, np.ndarray):
        if observations.shape[1:] == (total,):
            return tuple(observations[:, span] for span in spans)
        observations = observations.tolist()
    rows: list[Any] = list(observations)
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {total}):
        rows = [_row(step, total, position) for position, step in enumerate(rows)]
    return tuple([row[span] for row in rows] for span in spans)


def _row(step: Any, columns: int, position: int) -> Sequence[Any]:
    if is_missing_step(step):
        return [None] * columns
    row = step.tolist() if isinstance(step, np.ndarray) else step
    if not isinstance(row, list | tuple):
        row = [row]
    if len(row) != columns:
        raise ObservationError(f"{step!r:.60} is not a row of {columns} columns", position)
    return list(row)
