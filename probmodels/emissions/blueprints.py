"""Saying which emission to learn, before there are any parameters."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from probmodels.emissions import scoring
from probmodels.emissions.categorical import Categorical
from probmodels.emissions.gaussian import Gaussian
from probmodels.emissions.missing import is_missing_step
from probmodels.emissions.observations import Run
from probmodels.errors import InputError, PluginError, plugin_name
from probmodels.protocols import Trainable


class Drafting(Protocol):
    """An emission's class, if it can size an instance to the data."""

    def draft(self, observations: Run, states: int, /) -> Trainable[Any, Any]: ...


#: Which emission to learn: a class, an instance that gives only the form (sizes, symbols, zeros),
#: or a function from the observations and the number of states to such an instance.
Blueprint: TypeAlias = Drafting | Trainable[Any, Any] | Callable[[Run, int], Trainable[Any, Any]]


def drafted(blueprint: Blueprint | None, observations: Run, states: int) -> Trainable[Any, Any]:
    """An emission of the blueprint's form, whose parameters are yet to be estimated."""
    if all(map(is_missing_step, observations)):
        raise InputError("there is nothing to learn an emission from: every step is missing")
    if blueprint is None:
        blueprint = _usual_for(observations)
    emission: Any = blueprint
    if isinstance(blueprint, type):
        if not hasattr(blueprint, "draft"):
            name = plugin_name(blueprint)
            how = f"{name}.of(...)" if hasattr(blueprint, "of") else f"an instance, {name}(...)"
            raise PluginError(f"{name} cannot size itself to the data: pass {how}")
        emission = blueprint.draft(observations, states)
    elif callable(blueprint) and not hasattr(blueprint, "log_likelihoods"):
        emission = blueprint(observations, states)
    scoring.require_trainable(emission)
    if (found := getattr(emission, "state_count", states)) != states:
        raise InputError(f"the emission has {found} states, not {states}")
    trainable: Trainable[Any, Any] = emission
    return trainable


def _usual_for(observations: Run) -> Drafting:
    """Gaussian for real numbers and Categorical for other values. Anything doubtful is refused."""
    kinds, vectors = _kinds(observations)
    if "f" in kinds and kinds <= set("fiu"):
        return Gaussian
    if kinds and kinds <= set("iu"):
        raise InputError(
            "whole numbers could be symbols, counts or measurements: "
            "pass emission=Categorical, Poisson or Gaussian"
        )
    if vectors or "f" in kinds:
        raise InputError(
            "the observations are not all real numbers, nor single symbols: pass emission=, "
            "such as Independent.of(Gaussian, Categorical) for mixed columns"
        )
    return Categorical


def _kinds(observations: Run) -> tuple[set[str], bool]:
    """NumPy's letter for each type of value that is present, and whether steps are vectors."""
    if isinstance(observations, str):
        return {"U"}, False
    if isinstance(observations, np.ndarray):
        if observations.dtype != object:
            return {observations.dtype.kind}, observations[0].size > 1
        observations = observations.tolist()
    values: Sequence[Any] = observations
    types = set(map(type, values))
    if vectors := not types.isdisjoint({list, tuple, np.ndarray}):
        values = [value for step in values if not is_missing_step(step) for value in _listed(step)]
        types = set(map(type, values))
    if not types <= {str, int, bool} and (types != {float} or is_missing_step(values[0])):
        types = {type(value) for value in values if not is_missing_step(value)}
    return {_kind(found) for found in types}, vectors


def _kind(found: type) -> str:
    return np.dtype(found).kind if issubclass(found, int | float | np.generic) else "O"


def _listed(step: Any) -> list[Any]:
    return list(step) if isinstance(step, list | tuple | np.ndarray) else [step]
