"""Checks on what an HMM is made from."""

from collections.abc import Hashable, Iterable, Sized
from typing import cast

import attrs
from numpy.typing import ArrayLike

from probmodels import parts
from probmodels.arrays import Floats, as_floats, as_probabilities, locked, require
from probmodels.emissions.distributions import Probabilities
from probmodels.errors import InputError, InputTypeError, PluginError, plugin_name
from probmodels.hmm.chain import ROLES, Chain
from probmodels.hmm.stationary import stationary_start
from probmodels.parts import Part

_SUM_TOLERANCE = 1e-6  # Loose enough for a plugin that works in float32.


def checked_chain(
    start: object, transitions: object, emission: object, end: ArrayLike | None, names: object
) -> Chain:
    """Arrays become parts, over locked copies."""
    moves = as_part(transitions, "transitions", 2)
    first = moves if is_stationary(start) else as_part(start, "start", 1)
    if isinstance(emission, type) or not hasattr(emission, "log_likelihoods"):
        raise InputTypeError(
            "emission must be an object with a log_likelihoods method, such as Categorical(B), "
            f"not {emission!r:.60}"
        )
    counts = [*map(parts.state_count, (first, moves, emission))]
    states = next(filter(None, counts), len(names) if isinstance(names, Sized) else 0)
    if not states:
        raise InputError("no part has a state_count, so pass the states' names")
    if isinstance(moves, Probabilities) and (shape := moves.probabilities.shape) != (states,) * 2:
        raise InputError(f"start has {states} states, but transitions has shape {shape}")
    for role, count in zip(ROLES, counts, strict=True):
        if count not in (None, states):
            raise InputError(f"start has {states} states, but the {role} has {count}")
    if is_stationary(start):
        first = stationary_start(moves, states)
    chain = Chain(first, moves, cast(Part, emission), states, _checked_end(end, states))
    for role, part in ("start", first), ("transitions", moves):
        if isinstance(part, Probabilities) or parts.reads(part):
            continue
        if abs(chain.probabilities(role).sum(-1) - 1).max() > _SUM_TOLERANCE:
            raise PluginError(f"{plugin_name(part)} gives {role} that do not sum to 1")
    return chain


def is_stationary(start: object) -> bool:
    if isinstance(start, str) and start != "stationary":
        raise InputError(f'start must be probabilities or "stationary", not {start!r:.40}')
    return isinstance(start, str)


def with_options(chain: Chain, columns: Iterable[Hashable] | None, stationary: bool) -> Chain:
    if isinstance(columns, str) or not isinstance(columns, Iterable | None):
        raise InputTypeError(f"columns must be a list of names, not {columns!r:.40}")
    names = () if columns is None else tuple(columns)
    if not all(isinstance(name, Hashable) for name in names) or len(set(names)) < len(names):
        raise InputError(f"columns must be distinct names, not {names!r:.200}")
    if names and getattr(chain.emission, "feature_count", len(names)) != len(names):
        features = parts.feature_count(chain.emission)
        raise InputError(
            f"there are {len(names)} columns, but the emission has {features} features"
        )
    if stationary:
        expected = stationary_start(chain.transitions, chain.states).probabilities
        if abs(chain.probabilities("start") - expected).max() > _SUM_TOLERANCE:
            raise InputError(
                "the start is not these transitions' stationary distribution: "
                'give start="stationary", or stationary=False'
            )
    return attrs.evolve(chain, names=names, stationary=stationary) if names or stationary else chain


def unwrapped(part: Part) -> Part | Floats:
    """A part as users see it: a plain vector or matrix is that array."""
    return part.probabilities if isinstance(part, Probabilities) else part


def as_part(given: object, role: str, dimensions: int) -> Part:
    if not hasattr(given, "log_likelihoods"):
        return Probabilities(as_probabilities(cast(ArrayLike, given), role, dimensions))
    parts.require_part(given, role)
    return cast(Part, given)


def _checked_end(end: ArrayLike | None, states: int) -> Floats | None:
    if end is None:
        return None
    last = as_floats(end, "end", 1)
    if len(last) != states:
        raise InputError(f"start has {states} states, but end has {len(last)}")
    require((last >= 0) & (last <= 1), last, "end", "end weights lie between 0 and 1")
    if not last.any():
        raise InputError("every end weight is 0, so no sequence could end")
    return locked(last)
