"""Saying which emission to learn, before there are any parameters."""

from collections.abc import Callable, Hashable, Sequence
from enum import Enum
from numbers import Integral, Number
from typing import ClassVar, Generic, Never, Protocol, Self, TypeAlias, cast

import attrs
import numpy as np
from typing_extensions import TypeVar

from probmodels import parts
from probmodels.arrays import Floats, Ints
from probmodels.emissions.categorical import Categorical
from probmodels.emissions.gaussian import Gaussian
from probmodels.errors import InputError, InputTypeError, PluginError, plugin_name
from probmodels.protocols import Classed, Observations
from probmodels.tables import Run, Table, as_numbers, is_missing_step, plain_step


class Learnable(Classed, Protocol):
    """A ``Trainable``, whatever its observations and statistics."""

    def log_likelihoods(self, observations: Observations[Never], /) -> Floats: ...
    def statistics(self, observations: Observations[Never], weights: Floats, /) -> object: ...
    def reestimated(self, statistics: Never, /) -> Self: ...


class Inferred(Learnable, Protocol):
    """The emission that is chosen from the data, and so takes whatever that held."""

    def log_likelihoods(self, observations: Observations[object], /) -> Floats: ...


Learnt = TypeVar("Learnt", bound=Learnable, covariant=True, default=Inferred)
Drafted = TypeVar("Drafted", covariant=True)


class Drafting(Protocol[Learnt]):
    """An emission's class, if it can size an instance to the data."""

    def draft(self, observations: Observations[Never], states: int, /) -> Learnt: ...


class Example(Protocol[Learnt]):
    """An emission itself. Pyright would refuse a class if the bare type variable stood here."""

    def reestimated(self, statistics: Never, /) -> Learnt: ...


#: Which emission to learn: a class, an instance that gives only the form (sizes, symbols, zeros),
#: or a function from the observations and the number of states to such an instance.
Specification: TypeAlias = (
    Drafting[Learnt] | Callable[[Observations[Never], int], Learnt] | Example[Learnt]
)


def drafted(
    specification: Specification[Learnable] | None, observations: Run, states: int
) -> Learnable:
    """An emission of the specified form, whose parameters are yet to be estimated."""
    if all(map(is_missing_step, observations)):
        raise InputError("there is nothing to learn an emission from: every step is missing")
    if isinstance(specification, str):
        raise InputTypeError(
            f"pass a class from probmodels.emissions, such as Poisson, not {specification!r:.40}"
        )
    asked: object = _usual_for(observations) if specification is None else specification
    if isinstance(asked, type):
        if not hasattr(asked, "draft"):
            name = plugin_name(asked)
            how = f"{name}.of(...)" if hasattr(asked, "of") else f"an instance, {name}(...)"
            raise PluginError(f"{name} cannot size itself to the data: pass {how}")
        asked = asked.draft(_shown_to(asked, observations), states)
    elif callable(asked) and not hasattr(asked, "log_likelihoods"):
        asked = asked(_shown_to(asked, observations), states)
    parts.require_trainable(asked)
    if (found := parts.state_count(asked)) not in (None, states):
        raise InputError(f"the emission has {found} states, not {states}")
    return cast(Learnable, asked)


@attrs.frozen
class Recipe(Generic[Drafted]):
    """A function that drafts a part from a table's typed columns, and says which it needs."""

    draft: Callable[[Run, int], Drafted]
    covariates: tuple[Hashable, ...] = ()
    lags: int = 0
    reads: tuple[Hashable, ...] = ()

    reads_missing: ClassVar[bool] = True

    def __call__(self, observations: Run, states: int, /) -> Drafted:
        return self.draft(observations, states)


def _shown_to(specification: object, observations: Run) -> Run:
    """A table keeps its typed columns only for a draft that deals with its own input."""
    if isinstance(observations, Table) and not getattr(specification, "reads_missing", False):
        return observations.stacked()
    return observations


def _usual_for(observations: Run) -> type:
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
            'such as {"speed": Gaussian, "kind": Categorical} for named columns, '
            "or Independent.of(Gaussian, Categorical)"
        )
    return Categorical


def refuse_ids(table: Table, bounds: Ints, constants: bool) -> None:
    """Whole numbers that are in order within every sequence; perhaps even if they never change."""
    for name, column in zip(table.names, table.columns, strict=False):
        if _kinds(column)[0] in ({"i"}, {"u"}):
            changes = np.diff(as_numbers(column, 1)[:, 0])
            varies = constants or (np.abs(changes) > 0).any()
            changes[bounds[(bounds > 0) & (bounds < len(column))] - 1] = np.nan
            compared = changes[~np.isnan(changes)]
            if varies and len(compared) and (compared.min() >= 0 or compared.max() <= 0):
                raise InputError(
                    f"the column {name!r} holds whole numbers in order, as ids and times do. Name "
                    "it in split_sequences, or say what to fit: emission={column: family, ...}"
                )


def _kinds(observations: Run) -> tuple[set[str], bool]:
    """NumPy's letter for each type of value that is present, and whether steps are vectors."""
    if isinstance(observations, str):
        return {"U"}, False
    if isinstance(observations, Table):
        kinds = (_kinds(column)[0] for column in observations.columns)
        return set[str]().union(*kinds), len(observations.columns) > 1
    if isinstance(observations, np.ndarray) and observations.dtype != object:
        return {observations.dtype.kind}, observations.size > len(observations)
    values: Sequence[object] = list(observations)
    types, vectors = set(map(type, values)), False
    if not types <= {str, int, bool} and (types != {float} or is_missing_step(values[0])):
        rows = [
            step if isinstance(step, list | tuple) else [step] for step in map(plain_step, values)
        ]
        vectors = max(map(len, rows)) > 1
        types = {type(value) for row in rows for value in row if not is_missing_step(value)}
    return set(map(_kind, types)), vectors


def _kind(found: type) -> str:
    if issubclass(found, bool | Enum) or not issubclass(found, Number):
        return "O"
    return "i" if issubclass(found, Integral) else "f"
