"""From what users ask for to a model of that form, whose parameters are yet to be estimated."""

from collections.abc import Mapping
from typing import Literal, TypeAlias, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from probmodels import parts
from probmodels.arrays import Floats, as_floats, normalize, require, require_memory
from probmodels.emissions import Independent
from probmodels.emissions.specification import Learnable, Recipe, Specification, drafted, refuse_ids
from probmodels.errors import InputError
from probmodels.hmm.chain import Chain
from probmodels.hmm.columns import Columns, Names
from probmodels.hmm.parameters import checked_chain, is_stationary
from probmodels.hmm.sequences import Sequences
from probmodels.protocols import Transitions
from probmodels.tables import Table

Moving = TypeVar("Moving", bound=Floats | Transitions, covariant=True, default=Floats)
#: A family for each column. A tuple of names gives one family several.
ByColumn: TypeAlias = (
    Mapping[str, Specification[Learnable]]
    | Mapping[str | int | tuple[str, ...], Specification[Learnable]]
)
#: "stationary", or probabilities, of which only the zeros count.
Beginning: TypeAlias = Literal["stationary"] | ArrayLike | None


@attrs.frozen
class Outline:
    """The arguments of ``fit_hmm`` that give a model its form."""

    emission: object
    transitions: object
    start: object
    observed: Names

    @staticmethod
    def of(emission: object, transitions: object, start: object) -> "Outline":
        if not isinstance(emission, Mapping):
            return Outline(emission, transitions, start, ())
        groups = [key if isinstance(key, tuple) else (key,) for key in emission]
        names = tuple(name for group in groups for name in group)
        if not names or len(set(names)) < len(names):
            raise InputError(
                f"emission must name each of its columns once, not {list(names)!r:.200}"
            )
        recipe = Independent.of(*emission.values(), widths=map(len, groups))
        return Outline(recipe, transitions, start, names)

    @property
    def columns(self) -> Columns:
        return Columns.of(self.start, self.transitions, self.emission, self.observed)

    def drafted(self, raw: Sequences, states: int) -> tuple[Chain, Sequences]:
        """A chain whose states are all alike, and the sequences divided among its parts."""
        require_memory(64 * states**2, f"transitions between {states:,} states")
        columns, names, unnamed = self.columns, self.columns.observed, Table(())
        if not names and isinstance(raw.observations, Table):
            names = (unnamed := columns.observations(raw.observations)).names
        divided = columns.divided(raw)
        with divided.placing_errors():
            asked = cast(Specification[Learnable] | None, self.emission)
            emission = drafted(asked, divided.observations, states)
            # A family takes all the columns that there are, unless it was made for just so many.
            is_sized = emission is asked or isinstance(emission, Independent)
            if len(unnamed.names) > 1 and not is_sized:
                refuse_ids(unnamed, raw.bounds, constants=asked is None)
            transitions = self._transitions(raw, states)
        stationary = is_stationary(self.start)
        start = _even(None if stationary else self.start, "start", (states,))
        chain = checked_chain(start, transitions, emission, None, range(states))
        if chain.states != states:
            raise InputError(f"the parts have {chain.states} states, not {states}")
        chain = attrs.evolve(chain, names=names, stationary=stationary)
        for part in chain.parts:
            parts.require_trainable(part)
        if chain.columns != attrs.evolve(columns, observed=names):
            divided = chain.columns.divided(raw)  # Only the draft could say what it reads.
        return chain.with_parts(chain.parts), divided

    def _transitions(self, raw: Sequences, states: int) -> object:
        if isinstance(self.transitions, type):
            name = self.transitions.__name__
            raise InputError(f'transitions must be an instance, or such as {name}.on("column")')
        if isinstance(self.transitions, Recipe):
            table = self.columns.named(raw.observations, self.columns.wanted)
            return self.transitions(table.select(self.transitions.reads), states)
        return _even(self.transitions, "transitions", (states, states))


def _even(given: object, role: str, shape: tuple[int, ...]) -> object:
    """A part as it is; or equal probabilities, but for any zeros that are given."""
    if hasattr(given, "log_likelihoods"):
        return given
    weights = np.ones(shape) if given is None else as_floats(cast(ArrayLike, given), role)
    if weights.shape != shape:
        raise InputError(f"{role} has shape {weights.shape}, but {shape[0]} states need {shape}")
    require(weights >= 0, weights, role, "a probability is 0 or more")
    if not weights.any(axis=-1).all():
        raise InputError(f"{role} has a row of zeros")
    return normalize(np.sign(weights))


def has_zeros(chain: Chain) -> bool:
    """Whether the start or the transitions rule anything out, and so tell the states apart."""
    tables = (getattr(p, "probabilities", getattr(p, "allowed", None)) for p in chain.parts[:2])
    return any(table is not None and not np.all(table) for table in tables)
