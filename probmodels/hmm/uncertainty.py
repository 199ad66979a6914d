"""Standard errors and intervals, from the curvature of a log-likelihood at its maximum.

The curvature is found by differences, so that any part with a parameter vector is served.
"""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Bools, Floats
from probmodels.errors import InputError

#: Each step is sized to cost this much log-likelihood: far above rounding, yet still quadratic.
_DROP = 1e-3
#: So many steps are about a standard error. Without a fall by then, there is no peak that way.
_FAR, _LEAST_FALL = 25, 0.01
#: In units of one coordinate's own curvature, less than this is lost in the differences' error.
_FLAT = 1e-5

BOUNDARY = "on its boundary"


class Estimate(NamedTuple):
    """If the data gives a parameter no standard error, ``note`` says why."""

    value: float
    standard_error: float | None
    low: float | None
    high: float | None
    note: str = ""


def estimates(
    log_likelihood: Callable[[Floats], float],
    natural: Callable[[Floats], Floats],
    vector: Floats,
    z: float,
) -> list[Estimate | None]:
    """For each of the ``natural`` parameters; None for one that ``vector`` has no hold on.

    An interval runs ``z`` standard errors each way through the vector, and so stays in range.
    """
    peak, values = log_likelihood(vector), natural(vector)

    def fall(step: Floats) -> float:
        with suppress(InputError):  # A step so long that some parameter is out of range.
            return peak - log_likelihood(vector + step)
        return 1e300

    longest = 1e6 * np.abs(vector).max(initial=1.0)
    steps = np.diag([_step_size(fall, axis, longest) for axis in np.eye(len(vector))])

    def far_falls(ways: Floats) -> Floats:
        """(2, ways): the lesser and the greater fall, far along each."""
        return np.sort([[fall(sign * _FAR * way) for way in ways] for sign in (-1, 1)], axis=0)

    is_open = far_falls(steps)[0] < _LEAST_FALL
    spreads, axes = np.linalg.eigh(_information(fall, steps, is_open))
    ways = (axes / np.sqrt(np.maximum(spreads / (2 * _DROP), 1e-3))).T @ steps
    is_flat = (spreads < _FLAT * 2 * _DROP) | (far_falls(ways)[0] < _LEAST_FALL)
    # A boundary is flat one way only, though the other way may be long.
    lesser, greater = far_falls(100 * ways[is_flat])
    is_edge = is_flat.copy()
    is_edge[is_flat] = greater > 1 + 10 * np.abs(lesser)
    variances = 1 / np.maximum(spreads, _FLAT * 2 * _DROP)
    slopes = np.array([natural(vector + s / 8) - natural(vector - s / 8) for s in steps]) * 4

    found: list[Estimate | None] = []
    for at, (value, slope) in enumerate(
        zip(values.tolist(), slopes.reshape(-1, len(values)).T, strict=True)
    ):
        loads = slope @ axes
        shares = loads**2 * variances
        if not (np.abs(slope) > 1e-13 * abs(value)).any():
            found.append(None)
        elif shares[is_flat].sum() >= shares[~is_flat].sum():  # Both may have underflowed.
            # A probability can be so near its edge that even a long step does not bring it back.
            is_stuck = min(abs(value), abs(value - 1)) + np.abs(slope).max() < 1e-9
            note = (
                BOUNDARY if is_stuck or is_edge[shares.argmax()] else "not determined by the data"
            )
            found.append(Estimate(value, None, None, None, note))
        else:
            error = float(np.sqrt(shares[~is_flat].sum()))
            way = z / error * (axes @ (loads * variances * ~is_flat)) @ steps
            low, high = sorted(natural(vector + sign * way).item(at) for sign in (-1, 1))
            found.append(Estimate(value, error, low, high))
    return found


def _step_size(fall: Callable[[Floats], float], axis: Floats, longest: float) -> float:
    """The step along an axis that costs about ``_DROP``; or 1, if none does."""
    size, too_short, too_long = 1e-2, 0.0, longest
    for _ in range(30):
        drop = abs(fall(size * axis) + fall(-size * axis)) / 2
        if _DROP / 2 < drop < _DROP * 2:
            return size
        too_short, too_long = (size, too_long) if drop < _DROP else (too_short, size)
        size *= float(np.clip(np.sqrt(_DROP / max(drop, 1e-300)), 1e-2, 1e2))
        if not too_short < size < too_long:
            size = float(np.sqrt(too_short * too_long))
    return 1.0


def _information(fall: Callable[[Floats], float], steps: Floats, is_open: Bools) -> Floats:
    """Minus the Hessian, in units of the steps. An axis without a peak has none."""
    information, closed = np.zeros(steps.shape), np.flatnonzero(~is_open).tolist()
    for i in closed:
        information[i, i] = fall(steps[i]) + fall(-steps[i])
    for i, j in combinations(closed, 2):
        both = fall(steps[i] + steps[j]) + fall(-steps[i] - steps[j])
        information[i, j] = information[j, i] = (both - information[i, i] - information[j, j]) / 2
    return information
