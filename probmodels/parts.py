"""An HMM is three parts: a start, transitions and an emission. This is how the library uses one.

Built-in parts and plugins are called alike, through these functions, which check what comes back
and hold the default for each optional member in ``probmodels.protocols``. A part that is made of
others calls them in the same way.
"""

import inspect
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import accumulate, pairwise, product
from operator import attrgetter
from typing import Never, Self, TypeAlias, TypeVar, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools, Floats, Ints, all_below, largest, locked
from probmodels.errors import (
    InputError,
    MissingMemberError,
    ObservationError,
    PluginError,
    plugin_name,
)
from probmodels.fields import declared_fields
from probmodels.protocols import Additive, Emission, Smoother, Tabulated, Transitions
from probmodels.tables import Run, Table, as_numbers, as_table, taken, untabled, without_missing

#: Any part at all: emissions and starts have the same one method.
Part: TypeAlias = Transitions[Never]
P = TypeVar("P", bound=Part)
R = TypeVar("R")

#: What a start or transitions is given if it reads no column.
NO_ROWS = locked(np.empty((0, 0)))
_FLOAT = np.dtype(np.float64)


def require_part(part: object, role: str = "an emission") -> None:
    if isinstance(part, type) or not hasattr(part, "log_likelihoods"):
        raise PluginError(f"{role} is an instance with a log_likelihoods method, not {part!r:.60}")


def state_count(part: object) -> int | None:
    return getattr(part, "state_count", None)


def feature_count(part: object) -> int:
    """How many columns it takes within ``Independent``."""
    return getattr(part, "feature_count", 1)


def reads(part: object) -> tuple[Hashable, ...]:
    return _names(_declared(part, "reads", ()))


def covariates(part: object) -> tuple[Hashable, ...]:
    return _names(_declared(part, "covariates", ()))


def lags(part: object) -> int:
    return _declared(part, "lags", 0)


def _declared(part: object, name: str, default: R) -> R:
    """Of a part, or of a class that will draft one, whose properties have no value yet."""
    value = getattr(part, name, default)
    return default if isinstance(part, type) and hasattr(value, "__get__") else value


def _is_own(part: object, short_cut: str) -> bool:
    """One that is inherited or forwarded would know nothing of the part's own methods."""
    return short_cut in vars(type(part))


def is_conditional(part: object) -> bool:
    return bool(covariates(part) or lags(part))


def _names(columns: Sequence[Hashable]) -> tuple[Hashable, ...]:
    return (columns,) if isinstance(columns, str | int) else tuple(columns)


def prepared(part: Part, rows: Run) -> Run:
    return _optional(part, "prepared", rows, rows)


# Scoring and sampling.


def scores(part: Part, rows: Run, *states: int) -> Floats:
    """Checked, C-ordered (time, *states) log weights, with 0 at each missing step. Do not change
    them in place: the part may keep them. ``NO_ROWS`` gives no time axis.
    """
    return scores_and_peak(part, rows, states)[0]


def scores_and_peak(part: Part, rows: Run, states: tuple[int, ...]) -> tuple[Floats, float]:
    score = cast("Emission[object]", part).log_likelihoods
    if rows is NO_ROWS or getattr(part, "reads_missing", False):
        return _checked(part, score(rows), rows, states)
    kept, present = _evidence(part, rows)
    if not len(kept):
        return np.zeros((len(rows), *states)), 0.0
    with _placed_among(present):
        table, peak = _checked(part, score(kept), kept, states)
    if present is None:
        return table, peak
    padded = np.zeros((len(rows), *states))
    padded[present] = table
    return padded, max(peak, 0.0)


def _evidence(part: Part, rows: Run) -> tuple[Run, Bools | None]:
    """A step is none if it is missing, or if anything that it depends on is."""
    if is_conditional(part):
        table = as_table(rows)
        gaps = [flags for c in table.columns if (flags := without_missing(c)[1]) is not None]
        if gaps and not (present := np.logical_and.reduce(gaps)).all():
            kept = Table(tuple(taken(column, np.flatnonzero(present)) for column in table.columns))
            return without_missing(kept)[0], present
    return without_missing(rows)


def _checked(
    part: Part, result: object, rows: Run, states: tuple[int, ...]
) -> tuple[Floats, float]:
    table, shape = result, states if rows is NO_ROWS else (len(rows), *states)
    if type(table) is not np.ndarray or table.dtype is not _FLOAT or not table.flags.c_contiguous:
        table = _as_scores(part, result)
    if table.shape != shape:
        axes = ", ".join(["time"] * (rows is not NO_ROWS) + ["states"] * len(states))
        raise _fault(part, f"returned shape {table.shape}, but ({axes}) is {shape}")
    # A class may vouch for its scores, which saves a pass over them.
    is_vouched = _is_own(part, "score_ceiling")
    peak: float = attrgetter("score_ceiling")(part) if is_vouched else largest(table)
    if not peak < math.inf:
        cell = tuple(np.argwhere(~(table < np.inf))[0].tolist())
        row = "" if rows is NO_ROWS else f" for the observation {rows[cell[0]]!s:.60}"
        raise _fault(part, f"returned {table[cell]}{row} in state {cell[-1]}")
    return table, peak


def _as_scores(part: Part, result: object) -> Floats:
    try:
        table = np.asarray(result)
    except ValueError:
        raise _fault(part, "returned rows of unequal length") from None
    if table.dtype.kind not in "iuf":
        raise _fault(part, f"must return real numbers, not {result!r:.60}")
    return np.asarray(table, _FLOAT, "C")


def _fault(part: Part, problem: str) -> PluginError:
    return PluginError(f"{plugin_name(part)}.log_likelihoods {problem}")


def log_table(part: Part, states: int) -> Floats | None:
    """The checked table of a ``Tabulated`` emission."""
    if not (hasattr(part, "log_table") and hasattr(part, "table_rows")):
        return None
    return _checked(part, part.log_table, range(len(part.log_table)), (states,))[0]


def table_rows(part: Part, rows: Run, table: Floats) -> Ints:
    """Kernels read the table by them, so they are checked, unless the part vouches for them."""
    found = cast("Tabulated", part).table_rows(rows)
    if not getattr(part, "checks_table_rows", False):
        found = np.ascontiguousarray(found, np.int64)
        if found.shape != (len(rows),) or not all_below(found, len(table)):
            raise PluginError(
                f"{plugin_name(part)}.table_rows must give each step a row of log_table"
            )
    return found


def states_scored(pairs: Iterable[tuple[Part, Run]]) -> int:
    """The number of states, from parts that do not say: the first with a step present shows it."""
    for part, rows in pairs:
        if len(kept := without_missing(rows)[0]):
            return int(np.shape(cast("Emission[object]", part).log_likelihoods(kept[:1]))[-1])
    raise InputError("every step is missing, and no part has a state_count")


def sample(
    part: Part, states: Ints, rng: np.random.Generator, rows: Run = NO_ROWS
) -> NDArray[np.generic]:
    """One observation for each state. Only a conditional part needs ``rows``."""
    if not hasattr(part, "sample"):
        raise MissingMemberError(f"{plugin_name(part)} cannot be sampled: it has no sample method")
    given = (_shown(part, rows),) if is_conditional(part) else ()
    drawn = np.asarray(part.sample(states, rng, *given))
    if drawn.shape[:1] != states.shape:
        raise PluginError(
            f"{plugin_name(part)}.sample returned shape {drawn.shape} for {len(states)} steps"
        )
    return drawn


def sample_series(
    part: Part, paths: Ints, rng: np.random.Generator, rows: Run, before: Run
) -> NDArray[np.generic] | None:
    """(time, paths) observations that follow those ``before``, if it can draw all steps at once."""
    if not _is_own(part, "sample_series"):
        return None
    return np.asarray(_required(part, "sample_series")(paths, rng, rows, before))


def _shown(part: Part, rows: Run) -> Run:
    return rows if getattr(part, "reads_missing", False) else untabled(rows)


# Forecasts.


def mean(part: Part, rows: Run, weights: Floats) -> Floats:
    found: Floats = _required(part, "mean")(_shown(part, rows), weights)
    return np.reshape(found, (len(weights), np.size(found) // (len(weights) or 1)))


def cumulative(part: Part, rows: Run, weights: Floats) -> Floats:
    found: Floats = _required(part, "cumulative")(_shown(part, rows), weights)
    return np.reshape(found, (len(weights), np.size(found) // (len(weights) or 1)))


def symbol_tables(part: Part) -> Mapping[int, tuple[Sequence[Hashable], Floats]]:
    """For each feature that is a symbol: the symbols, and their (states, symbols) probabilities."""
    return getattr(part, "symbol_tables", {})


# Training.


@attrs.frozen(eq=False)
class PartStatistics:
    """The statistics of several parts, which add part by part."""

    parts: tuple[Additive | None, ...]

    def __add__(self, other: Self, /) -> Self:
        return type(self)(tuple(map(added, self.parts, other.parts)))


def require_trainable(part: object) -> None:
    needed = ("log_likelihoods", "statistics", "reestimated")
    if lacking := [name for name in needed if not hasattr(part, name)]:
        raise PluginError(
            f"{plugin_name(part)} cannot be trained: it has no {' or '.join(lacking)} method"
        )


def statistics(part: Part, rows: Run, weights: Floats) -> Additive | None:
    """None if the part has nothing to see, since every step is missing."""
    summarize: Callable[[Run, Floats], Additive] = _required(part, "statistics")
    if rows is NO_ROWS or getattr(part, "reads_missing", False):
        found = summarize(rows, weights)
    else:
        kept, present = _evidence(part, rows)
        if not len(kept):
            return None
        with _placed_among(present):
            found = summarize(kept, weights if present is None else weights[present])
    # Adding tuples or lists would join them, and quietly train on the first stretch alone.
    if getattr(type(found), "__add__", None) in (None, tuple.__add__, list.__add__):
        raise PluginError(
            f"{plugin_name(part)}.statistics returned a {type(found).__name__}, but + must "
            "add statistics up: return an array, or an object with its own __add__"
        )
    return found


def accumulated(part: Part, total: Additive | None, rows: Run, weights: Floats) -> Additive | None:
    """A running ``total`` (None at first, and perhaps changed in place) plus a further stretch."""
    if total is not None and hasattr(part, "accumulated") and getattr(part, "reads_missing", False):
        return cast(Additive, part.accumulated(total, rows, weights))
    return added(total, statistics(part, rows, weights))


def added(first: Additive | None, second: Additive | None) -> Additive | None:
    return second if first is None else first if second is None else first + second


def reestimated(
    part: P,
    found: Additive | None,
    smoother: Smoother | None = None,
    frozen: Set[str] = frozenset(),
) -> P:
    """The part that best fits a sum of ``statistics``, with its ``frozen`` parameters kept."""
    own = frozen & (names := parameter_names(part)) if frozen else frozen
    if found is None or (own and own == names and "frozen" not in _options(part)):
        return part
    if own and "frozen" not in _options(part):
        raise PluginError(f"to freeze {min(own)!r}, {plugin_name(part)}.reestimated needs `frozen`")
    offered = {"smoother": smoother, "frozen": own}
    options = {name: offered[name] for name in _options(part)}
    better: P = _required(part, "reestimated")(found, **options)
    if not hasattr(better, "log_likelihoods"):
        raise PluginError(
            f"{plugin_name(part)}.reestimated must return the new part, not {better!r:.40}"
        )
    return better


def parameter_names(part: Part) -> frozenset[str]:
    """What can be frozen within a part. By default its fields, if it takes ``frozen``."""
    if hasattr(part, "parameter_names"):
        return frozenset(part.parameter_names)
    return frozenset(declared_fields(part) or () if "frozen" in _options(part) else ())


def _options(part: Part) -> frozenset[str]:
    """The optional arguments that its ``reestimated`` takes."""
    method = getattr(part, "reestimated", None)
    return frozenset() if method is None else _options_of(getattr(method, "__func__", method))


@lru_cache(maxsize=256)
def _options_of(function: Callable[..., object]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters) & {"smoother", "frozen"}


# Parameters as one vector.


def to_vector(part: Part) -> Floats:
    return np.array(_required(part, "to_vector")(), np.float64).ravel()


def has_vector(part: Part) -> bool:
    try:
        to_vector(part)
    except MissingMemberError:
        return False
    return True


def from_vector(parts: Sequence[P], vector: Floats) -> list[P]:
    """Each of ``parts`` from its stretch of the vector that theirs make, end to end."""
    edges = [0, *accumulate(len(to_vector(part)) for part in parts)]
    if (vector := np.asarray(vector, np.float64)).shape != (edges[-1],):
        raise InputError(f"the vector has shape {vector.shape}, not {(edges[-1],)}")
    pairs = zip(parts, pairwise(edges), strict=True)
    return [_required(part, "from_vector")(vector[first:stop]) for part, (first, stop) in pairs]


def estimates(part: Part, states: Sequence[str], columns: Sequence[str]) -> dict[str, float]:
    """Its parameters on their natural scale, by name."""
    if callable(method := getattr(part, "estimates", None)):
        return dict(method(states, columns))
    found: dict[str, float] = {}
    for name, value in (declared_fields(part) or {"vector": to_vector(part)}).items():
        with suppress(ValueError):  # Ragged.
            if (array := np.asarray(value)).dtype.kind == "f":
                found |= named_cells(name, array, states)
    return found


def named_cells(name: str, array: Floats, *axes: Sequence[str]) -> dict[str, float]:
    """Each cell as ``name[row, column]``, by the names of those ``axes`` that have them."""
    labels = [
        axes[at] if at < len(axes) and len(axes[at]) == size else list(map(str, range(size)))
        for at, size in enumerate(array.shape)
    ]
    places = (f"[{', '.join(cell)}]" if cell else "" for cell in product(*labels))
    return {
        name + place: value for place, value in zip(places, array.ravel().tolist(), strict=True)
    }


def free_parameters(part: Part) -> int:
    """How many numbers training estimates, for BIC. By default, the length of the vector."""
    if isinstance(count := getattr(part, "free_parameters", None), int | np.integer):
        return int(count)
    if not hasattr(part, "to_vector"):
        raise PluginError(
            f"BIC needs {plugin_name(part)} to have to_vector, or a whole number named "
            "free_parameters"
        )
    return len(to_vector(part))


# Starting values.


def can_rule_out(part: Part) -> bool:
    return bool(getattr(part, "can_rule_out", True))


def coordinates(part: Part, rows: Run, rng: np.random.Generator) -> Floats:
    """By default the observations themselves, if they are numbers."""
    if callable(method := getattr(part, "coordinates", None)):
        return cast(Floats, method(rows, rng))
    try:
        numbers = as_numbers(rows)
    except ObservationError:
        return rng.standard_normal((len(rows), 1))
    return np.where(np.isinf(numbers), np.nan, numbers)


def guarded(part: P, rows: Run) -> P:
    return _optional(part, "guarded", part, rows)


def seeded(part: P, rows: Run, labels: Ints, rng: np.random.Generator) -> P:
    return _optional(part, "seeded", part, rows, labels, rng)


def near(part: P, probabilities: Floats) -> P:
    """A start or transitions as like these as its form allows. By default, as it is."""
    return _optional(part, "near", part, probabilities)


def is_iterative(part: Part, rows: Run) -> bool:
    return _optional(part, "is_iterative", False, rows)


def locations(part: Part) -> Floats | None:
    """None if its states are to be left in the order in which they were found."""
    return getattr(part, "locations", None) if hasattr(part, "reordered") else None


def reordered(part: P, order: Ints) -> P:
    return cast(P, _required(part, "reordered")(order))


def _optional(part: Part, name: str, default: R, *arguments: object) -> R:
    method = getattr(part, name, None)
    return cast(R, method(*arguments)) if callable(method) else default


def _required(part: Part, name: str) -> Callable[..., R]:
    if not callable(method := getattr(part, name, None)):
        raise MissingMemberError(f"{plugin_name(part)} has no {name} method")
    return cast("Callable[..., R]", method)


@contextmanager
def _placed_among(present: Bools | None) -> Iterator[None]:
    """Restate an error's position, which counts only the steps that are present."""
    try:
        yield
    except ObservationError as error:
        if present is None:
            raise
        position = int(np.flatnonzero(present)[error.position])
        raise error.shifted(position - error.position) from None
