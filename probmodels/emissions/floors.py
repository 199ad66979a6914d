"""Variance floors, as shares of each feature's variance over all the data."""

from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, as_floats, require
from probmodels.emissions.family import Family
from probmodels.errors import InputError
from probmodels.tables import Run, as_numbers

Floor: TypeAlias = float | tuple[float, ...]

_COARSEST = 0.05  # A few far-apart values are levels, and not the steps of a coarse instrument.


class Floored(Family):
    """An emission with a density that is never zero, and variances that must be kept from it."""

    variance_floor: Floor

    @property
    def can_rule_out(self) -> bool:
        return False

    def guarded(self, observations: Run, /) -> Self:
        floor = _fitted_to_resolution(
            self.variance_floor, as_numbers(observations, self.feature_count)
        )
        return self.evolved(variance_floor=floor)


def as_floor(floor: ArrayLike) -> Floor:
    """A checked ``variance_floor``."""
    if type(floor) is float and 0 < floor <= 1:
        return floor
    shares = as_floats(floor, "variance_floor", 0, 1)
    valid = np.asarray((shares > 0) & (shares <= 1))
    require(valid, shares, "variance_floor", "it is a share of the data's variance, above 0")
    return tuple(shares.tolist()) if shares.ndim else float(shares)


def require_one_each(floor: Floor, features: int) -> None:
    """Refuse floors that do not match the features."""
    if isinstance(floor, tuple) and len(floor) != features:
        raise InputError(f"variance_floor has {len(floor)} values, for {features} features")


def _fitted_to_resolution(floor: Floor, values: Floats) -> Floor:
    """A floor at which a state gains nothing by shrinking on to one value.

    At that floor, the peak density times the usual gap between neighbouring values is 1.
    """
    pairs = zip(np.broadcast_to(floor, values.shape[1]).tolist(), values.T, strict=True)
    return as_floor(np.squeeze([_share(*pair) for pair in pairs]))


@np.errstate(under="ignore")
def _share(floor: float, column: Floats) -> float:
    column = column[np.isfinite(column)]
    gaps = np.diff(np.unique(column))
    if not len(gaps):
        return floor
    if not (spread := float(column.std())):
        raise InputError("the observations are too small to square: use a smaller unit")
    # A few wild values can be nearly all of the variance, and must not set the floor for the rest.
    bulk = float(np.ptp(np.quantile(column, [0.01, 0.99]))) / spread
    resolution = (float(np.median(gaps)) / spread) ** 2 / (2 * np.pi)
    return max(floor * min(bulk**2 or 1.0, 1.0), min(resolution, _COARSEST))
