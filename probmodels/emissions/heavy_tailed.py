"""Numbers and counts with more outliers than Gaussian and Poisson allow."""

from collections.abc import Sequence
from typing import ClassVar, final

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints, same_array
from probmodels.emissions.constraints import POSITIVE, REAL
from probmodels.emissions.family import brief
from probmodels.emissions.special import COUNT, is_count
from probmodels.emissions.univariate import (
    Univariate,
    Update,
    by_state,
    pooled_mean,
    uphill,
)
from probmodels.tables import Run

#: At so many degrees of freedom, or so large a size, no data tells them from the plain family.
_MOST_DEGREES, _LARGEST_SIZE = 1e6, 1e8


@final
@attrs.frozen(slots=False)
class StudentT(Univariate):
    """``means + scales × t``, where t has ``degrees`` of freedom. Outliers hardly move it."""

    means: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    scales: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    degrees: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)

    parameters: ClassVar = {"means": REAL, "scales": POSITIVE, "degrees": POSITIVE}
    can_rule_out: ClassVar = False

    def is_iterative(self, observations: Run, /) -> bool:
        return True

    @staticmethod
    def guess(values: Floats) -> Sequence[float]:
        gaps = np.abs(values - (middle := float(np.median(values))))
        return middle, float(1.35 * np.median(gaps) or gaps.mean() or 1.0), 4.0

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        values = self._numbers(observations)[:, 0]
        known = np.where(np.isnan(values).all(axis=0), 0.0, values)
        low, high = np.nanquantile(known, [0.02, 0.98], axis=0)
        return np.asarray(values.clip(low, high))

    @staticmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import betaln

        means, scales, degrees = parameters
        widths = scales * np.sqrt(degrees)
        peaks = -np.log(widths) - betaln(degrees / 2, 0.5)
        return np.asarray(peaks - (degrees + 1) * np.log(np.hypot(1.0, (values - means) / widths)))

    @staticmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        means, scales, degrees = parameters
        gaps = ((values - means) / scales).clip(-1e150, 1e150)
        trust = (degrees + 1) / (degrees + gaps**2)
        far = gaps**2 / (degrees + gaps**2)
        return trust, trust * gaps, far, far**2, np.log1p(gaps**2 / degrees)

    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        from scipy.special import digamma, zeta

        (trust, pull, far, far_squared, log_term), (centres, scales, degrees) = means, self.tables
        moved = (update("means", centres + scales * pull / trust) - centres) / scales
        variances = scales**2 * ((degrees + 1) * far - 2 * moved * pull + moved**2 * trust)
        between = (centres - pooled_mean(centres, weights)) ** 2
        least = np.minimum(1e-12 * pooled_mean(scales**2 + between, weights), scales**2)
        # Constant data gives no scale to take a share of.
        least = np.where(pooled_mean(far, weights) > 0, least, scales**2)
        update("scales", np.sqrt(np.maximum(variances, least)))
        half, next_half = degrees / 2, (degrees + 1) / 2
        slope = half * (digamma(next_half) - digamma(half) - log_term) - 0.5 + next_half * far
        bend = half**2 * (zeta(2, next_half) - zeta(2, half)) + 0.5 - far + next_half * far_squared
        better = degrees * np.exp(uphill(slope, slope + bend))
        update("degrees", better.clip(np.minimum(degrees, 0.5), np.maximum(degrees, _MOST_DEGREES)))

    @staticmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> Floats:
        means, scales, degrees = parameters
        return means + scales * rng.standard_t(degrees)

    @staticmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import stdtr

        means, scales, degrees = parameters
        return np.asarray(stdtr(degrees, (values - means) / scales))


@final
@attrs.frozen(slots=False)
class NegativeBinomial(Univariate):
    """Counts with the variance mean + mean² / size."""

    means: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    sizes: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)

    parameters: ClassVar = {"means": POSITIVE, "sizes": POSITIVE}
    support: ClassVar = COUNT
    can_rule_out: ClassVar = False

    def is_iterative(self, observations: Run, /) -> bool:
        return True

    @staticmethod
    def supports(values: Floats) -> Bools:
        return is_count(values)

    @staticmethod
    def guess(values: Floats) -> Sequence[float]:
        mean = values.mean() or 1.0
        return mean, mean**2 / max(values.var() - mean, mean / 4)

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        return np.cbrt(self._numbers(observations)[:, 0])

    @staticmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import betaln

        means, sizes = parameters
        ways = -betaln(sizes, values + 1) - np.log(sizes + values)
        return np.asarray(ways - sizes * np.log1p(means / sizes) - values * np.log1p(sizes / means))

    @staticmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        from scipy.special import digamma, zeta

        counts, places = np.unique(values, return_inverse=True)  # They are slow, and counts repeat.
        sizes, at = parameters[1], places.reshape(values.shape)
        shifted = sizes + counts[:, np.newaxis, np.newaxis]
        rises = digamma(shifted) - digamma(sizes), zeta(2, shifted) - zeta(2, sizes)
        return values, *(np.take_along_axis(rise, at, axis=0) for rise in rises)

    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        (mean, first, second), sizes = means, self.tables[1]
        centres = update("means", np.maximum(mean, 1e-12))
        excess = (centres - mean) / (sizes + centres)
        slope = sizes * (first - np.log1p(centres / sizes) + excess)
        bend = sizes**2 * (second + (centres / sizes - excess) / (sizes + centres))
        better = sizes * np.exp(uphill(slope, slope + bend))
        update("sizes", better.clip(np.minimum(sizes, 1e-6), np.maximum(sizes, _LARGEST_SIZE)))

    @staticmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> Ints:
        means, sizes = parameters
        return rng.poisson(rng.gamma(sizes, means / sizes))

    @staticmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import betainc

        means, sizes = parameters
        counts = np.floor(values.clip(0, 2.0**53))
        return np.where(values < 0, 0.0, betainc(sizes, counts + 1, sizes / (sizes + means)))
