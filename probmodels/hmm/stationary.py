"""The long-run distribution, and models that start in it."""

from contextlib import suppress

import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, exp, locked, normalize
from probmodels.emissions.distributions import Probabilities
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
    return Probabilities(
        locked(_solved(exp(parts.scores(transitions, NO_ROWS, states, states)))[0])
    )


@np.errstate(all="ignore")
def counts_with_start(matrix: Floats, starts: Floats, moves: Floats) -> Floats:
    """Transition counts, adjusted for what the first states say of a stationary chain.

    Their gradient is added as further counts, so that the usual update is at rest at the maximum.
    """
    start, fundamental = _solved(matrix)
    values = fundamental @ np.divide(starts, start, out=np.zeros(len(start)), where=start > 0)
    pull = start[:, np.newaxis] * matrix * (values - (matrix @ values)[:, np.newaxis])

    def fit(start: Floats, matrix: Floats) -> float:
        seen = np.append(starts, moves)
        return float(seen[seen > 0] @ np.log(np.append(start, matrix)[seen > 0]))

    least, inertia = fit(start, matrix) - 1e-9, 0.0
    for _ in range(_MOST_HALVINGS):  # Counts in proportion to the matrix shorten the step.
        counts = moves + pull + inertia * matrix
        better = np.where(counts.any(axis=1, keepdims=True), normalize(counts), matrix)
        if (counts >= 0).all() and fit(_solved(better)[0], better) >= least:
            return counts
        inertia = 4 * inertia + starts.sum()
    return moves + inertia * matrix


def _solved(matrix: Floats) -> tuple[Floats, Floats]:
    """The stationary distribution, and the fundamental matrix, which gives its derivative."""
    even = 1 / len(matrix)
    with suppress(np.linalg.LinAlgError):
        fundamental: Floats = np.linalg.inv(np.eye(len(matrix)) - matrix + even).astype(np.float64)
        start = even * fundamental.sum(axis=0)
        if abs(fundamental).max() < _WELL_CONDITIONED * start.min():
            return start, fundamental
    start = long_run_distribution(np.full(len(matrix), even), matrix)
    return start, np.linalg.pinv(np.eye(len(matrix)) - matrix + start).astype(np.float64)
