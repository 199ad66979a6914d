"""What an emission made of other emissions needs from them. They may be plugins."""

from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.emissions import scoring
from probmodels.emissions.family import Family
from probmodels.errors import PluginError, plugin_name
from probmodels.protocols import Emission, Sampleable


@attrs.frozen(eq=False)
class PartStatistics:
    """The statistics of several parts, which add part by part."""

    parts: tuple[Any, ...]

    def __add__(self, other: Self, /) -> Self:
        return type(self)(tuple(map(scoring.added, self.parts, other.parts)))


def as_emission(emission: Emission[Any]) -> Emission[Any]:
    """Refuse what is no emission."""
    if isinstance(emission, type) or not hasattr(emission, "log_likelihoods"):
        raise PluginError(
            f"an emission is an instance with a log_likelihoods method, not {emission!r:.60}"
        )
    return emission


def parameter_names(emission: object) -> frozenset[str]:
    """What can be frozen within an emission. A plugin is frozen whole or not at all."""
    return emission.parameter_names if isinstance(emission, Family) else frozenset()


def free_parameters(emission: object) -> int:
    """How many numbers training estimates in an emission."""
    count = getattr(emission, "free_parameters", None)
    if not isinstance(count, int | np.integer):
        raise PluginError(
            f"BIC needs {plugin_name(emission)} to have a whole number named free_parameters"
        )
    return int(count)


def is_orderable(emission: object) -> bool:
    """Whether ``locations`` and ``reordered`` work, which needs built-ins throughout."""
    return isinstance(emission, Family) and all(map(is_orderable, emission.inner))


def sample(emission: object, states: Ints, rng: np.random.Generator) -> NDArray[Any]:
    """One observation for each state."""
    if not isinstance(emission, Sampleable):
        raise PluginError(f"{plugin_name(emission)} cannot be sampled: it has no sample method")
    return np.asarray(emission.sample(states, rng))
