"""The one way in which models call an emission, whether it is built in or a plugin."""

from abc import abstractmethod
from collections.abc import Iterator, Set
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.emissions.family import Family
from probmodels.emissions.missing import without_missing
from probmodels.emissions.observations import Run
from probmodels.errors import InputError, ObservationError, PluginError, plugin_name
from probmodels.protocols import Emission, Smoother, Trainable

AnyTrainable = TypeVar("AnyTrainable", bound=Trainable[Any, Any])


class Tabulated:
    """An emission whose scores are rows of a table, so that none need be written out per step."""

    __slots__ = ()

    @property
    @abstractmethod
    def log_table(self) -> Floats:
        """(symbols + 1, states). The last row is zeros, for a missing step."""

    @abstractmethod
    def rows(self, observations: Run, /) -> Ints:
        """Each step's row of the table: checked, C-ordered, and perhaps the input itself."""


def log_scores(emission: Emission[Any], observations: Run, states: int) -> Floats:
    """Checked, C-ordered (time, states) log-likelihoods, with 0 at each missing step."""
    if isinstance(emission, Family):
        scores = emission.log_likelihoods(observations)
        if scores.shape[1] != states:
            raise InputError(f"the emission has {scores.shape[1]} states, not {states}")
        return scores
    kept, present = without_missing(observations)
    if not len(kept):
        return np.zeros((len(observations), states))
    with _placed_among(present):
        scores = _checked(emission, emission.log_likelihoods(kept), kept, states)
    if present is None:
        return scores
    padded = np.zeros((len(observations), states))
    padded[present] = scores
    return padded


def prepared(emission: Emission[Any], observations: Run) -> Run:
    """Observations converted once, for scoring many times. A plugin gets them as they came."""
    return emission.prepared(observations) if isinstance(emission, Family) else observations


def statistics(emission: Trainable[Any, Any], observations: Run, weights: Floats) -> Any:
    """An emission's statistics, or None if a plugin has nothing to see: it gets no missing step."""
    if isinstance(emission, Family):
        return emission.statistics(observations, weights)
    kept, present = without_missing(observations)
    if not len(kept):
        return None
    with _placed_among(present):
        found = emission.statistics(kept, weights if present is None else weights[present])
    # Adding tuples or lists would join them, and quietly train on the first piece alone.
    joins = getattr(type(found), "__add__", None) in (None, tuple.__add__, list.__add__)
    if joins:
        raise PluginError(
            f"{plugin_name(emission)}.statistics returned a {type(found).__name__}, but + must "
            "add statistics up: return an array, or an object with its own __add__"
        )
    return found


def accumulated(
    emission: Trainable[Any, Any], total: Any, observations: Run, weights: Floats
) -> Any:
    """A running ``total`` (None at first, and perhaps changed in place) plus a further piece."""
    if total is not None and isinstance(emission, Family):
        return emission.accumulated(total, observations, weights)
    return added(total, statistics(emission, observations, weights))


def added(first: Any, second: Any) -> Any:
    """The sum of two results of ``statistics``."""
    return second if first is None else first if second is None else first + second


def reestimated(
    emission: AnyTrainable,
    found: Any,
    smoother: Smoother | None = None,
    frozen: Set[str] = frozenset(),
) -> AnyTrainable:
    """The emission that best fits a sum of ``statistics``."""
    if found is None:
        return emission
    if isinstance(emission, Family):
        return emission.reestimated(found, smoother, frozen)
    better = emission.reestimated(found)
    if not hasattr(better, "log_likelihoods"):
        raise PluginError(
            f"{plugin_name(emission)}.reestimated must return the new emission, not {better!r:.40}"
        )
    return better


def require_trainable(emission: object) -> None:
    """Refuse an emission that cannot be estimated, naming what it lacks."""
    needed = ("log_likelihoods", "statistics", "reestimated")
    if lacking := [name for name in needed if not hasattr(emission, name)]:
        raise PluginError(
            f"{plugin_name(emission)} cannot be trained: it has no {' or '.join(lacking)} method"
        )


def _checked(emission: object, result: object, observations: Run, states: int) -> Floats:
    name = f"{plugin_name(emission)}.log_likelihoods"
    try:
        scores = np.asarray(result)
    except ValueError:
        raise PluginError(f"{name} returned rows of unequal length") from None
    if scores.dtype.kind not in "iuf":
        raise PluginError(f"{name} must return real numbers, not {result!r:.60}")
    if scores.shape != (len(observations), states):
        raise PluginError(
            f"{name} returned shape {scores.shape}, "
            f"but (time, states) is {len(observations), states}"
        )
    if not scores.max() < np.inf:
        step, state = np.argwhere(~(scores < np.inf))[0].tolist()
        raise PluginError(
            f"{name} returned {scores[step, state]} for the observation "
            f"{observations[step]!s:.60} in state {state}"
        )
    return np.array(scores, np.float64, order="C")  # A copy: the plugin may keep its own.


@contextmanager
def _placed_among(present: Bools | None) -> Iterator[None]:
    """Restate an error's position, which counts only the steps that are present."""
    try:
        yield
    except ObservationError as error:
        if present is None:
            raise
        position = int(np.flatnonzero(present)[error.position])
        raise ObservationError(error.problem, position) from None
