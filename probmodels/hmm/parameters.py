"""Checks on the numbers that an HMM is made from."""

from numpy.typing import ArrayLike

from probmodels.arrays import Floats, as_floats, as_probabilities, locked, require
from probmodels.emissions.family import Family
from probmodels.errors import InputError, InputTypeError


def checked_parameters(
    start: ArrayLike, transitions: ArrayLike, end: ArrayLike | None, emission: object
) -> tuple[Floats, Floats, Floats | None]:
    """Locked copies of the start, transition and end weights."""
    first = as_probabilities(start, "start", 1)
    moves = as_probabilities(transitions, "transitions", 2)
    states = len(first)
    if moves.shape != (states, states):
        raise InputError(f"start has {states} states, but transitions has shape {moves.shape}")
    if isinstance(emission, type) or not hasattr(emission, "log_likelihoods"):
        raise InputTypeError(
            "emission must be an object with a log_likelihoods method, such as Categorical(B), "
            f"not {emission!r:.60}"
        )
    if isinstance(emission, Family) and emission.state_count != states:
        raise InputError(f"start has {states} states, but the emission has {emission.state_count}")
    if end is None:
        return first, moves, None
    last = as_floats(end, "end", 1)
    if len(last) != states:
        raise InputError(f"start has {states} states, but end has {len(last)}")
    require((last >= 0) & (last <= 1), last, "end", "end weights lie between 0 and 1")
    if not last.any():
        raise InputError("every end weight is 0, so no sequence could end")
    return first, moves, locked(last)
