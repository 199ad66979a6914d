"""The long-run distribution, and models that start in it."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, exp, locked, normalize
from probmodels.emissions.distributions import Probabilities, reestimated_rows
from probmodels.errors import InputError, plugin_name
from probmodels.parts import NO_ROWS, Part

# Enough squarings for a move of the smallest float's probability to have happened.
_MOST_SQUARINGS = 1200
_WELL_CONDITIONED = 1e7
_MOST_HALVINGS = 20


def long_run_distribution(start: Floats, transitions: Floats) -> Floats:
    """The share of time spent in each state: the stationary distribution that ``start`` reaches."""
    # Pausing half the time changes no share and removes any period. Squaring never subtracts, so
    # it stays accurate where states barely connect and a linear solve would not.
    power = (transitions + np.eye(len(start))) / 2
    with np.errstate(under="ignore"):
        for _ in range(_MOST_SQUARINGS):
            before, power = power, normalize(power @ power)
            if np.allclose(power, before, rtol=1e-12, atol=0):
                break
        return start @ power


def stationary_start(transitions: Part, states: int) -> Probabilities:
    """Of several stationary distributions, the one that an even start reaches."""
    if parts.reads(transitions):
        raise InputError(
            f"a stationary start needs fixed transitions, but {plugin_name(transitions)} reads "
            "covariates"
        )
    if isinstance(transitions, Probabilities):
        return Probabilities(_solved(transitions.probabilities)[0])
    return Probabilities(_solved(exp(parts.scores(transitions, NO_ROWS, states, states)))[0])


@np.errstate(all="ignore")
def counts_with_start(matrix: Floats, starts: Floats, moves: Floats) -> Floats:
    """Transition counts, adjusted for what the first states say of a stationary chain.

    Their gradient is added as further counts, so that the usual update is at rest at the maximum.
    """
    start, fundamental = _solved(matrix)
    values = fundamental @ np.divide(starts, start, out=np.zeros(len(start)), where=start > 0)
    pull = start[:, np.newaxis] * matrix * (values - (matrix @ values)[:, np.newaxis])

    seen = np.vstack([starts, moves])
    cells = seen > 0

    def fit(start: Floats, matrix: Floats) -> float:
        return float(seen[cells] @ np.log(np.concatenate([start[np.newaxis], matrix])[cells]))

    least, inertia = fit(start, matrix) - 1e-9, 0.0
    for _ in range(_MOST_HALVINGS):  # Counts in proportion to the matrix shorten the step.
        counts = moves + pull + inertia * matrix
        better = reestimated_rows(matrix, counts, None)
        if counts.min() >= 0 and fit(_solved(better)[0], better) >= least:
            return counts
        inertia = 4 * inertia + starts.sum()
    return moves + inertia * matrix


def _solved(matrix: Floats) -> tuple[Floats, Floats]:
    """The stationary distribution, and the fundamental matrix, which gives its derivative."""
    return _solved_once(matrix.tobytes(), len(matrix))


@lru_cache(maxsize=2)  # An iteration asks about the same matrix three times.
def _solved_once(cells: bytes, states: int) -> tuple[Floats, Floats]:
    matrix = np.frombuffer(cells).reshape(states, states)
    even = 1 / len(matrix)
    with suppress(np.linalg.LinAlgError):
        fundamental: Floats = np.linalg.inv(np.eye(len(matrix)) - matrix + even).astype(np.float64)
        start = even * fundamental.sum(axis=0)
        if abs(fundamental).max() < _WELL_CONDITIONED * start.min():
            return locked(start), fundamental
    start = long_run_distribution(np.full(len(matrix), even), matrix)
    return locked(start), np.linalg.pinv(np.eye(len(matrix)) - matrix + start).astype(np.float64)
