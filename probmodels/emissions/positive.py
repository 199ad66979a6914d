"""Amounts, such as distances and durations: numbers that are never below zero."""

from collections.abc import Sequence
from typing import ClassVar, final

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Bools, Floats, same_array
from probmodels.emissions.constraints import POSITIVE, REAL, UNIT
from probmodels.emissions.family import brief
from probmodels.emissions.special import normal_cumulative
from probmodels.emissions.univariate import (
    Univariate,
    Update,
    by_state,
    pooled_mean,
    tightest,
)
from probmodels.tables import Run


def _masses(values: ArrayLike | None) -> Floats:
    return by_state([] if values is None else values)


@final
@attrs.frozen(slots=False)
class Gamma(Univariate):
    """A state gives exactly 0 with its chance in ``zeros``, and otherwise a gamma variate.

    That has its mean in ``means``, and the variance mean² / shape. ``zeros`` is 0 unless it is
    given, or the training data has zeros.
    """

    means: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    shapes: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    zeros: Floats = attrs.field(default=None, converter=_masses, eq=same_array, repr=brief)

    parameters: ClassVar = {"means": POSITIVE, "shapes": POSITIVE, "zeros": UNIT}
    support: ClassVar = "a finite number, 0 or more, as Gamma needs"

    def __attrs_post_init__(self) -> None:
        if not self.zeros.size:
            object.__setattr__(self, "zeros", by_state(np.zeros(self.means.shape)))
        super().__attrs_post_init__()

    @property
    def expected(self) -> Floats:
        return self.tables[0] * (1 - self.tables[2])

    @staticmethod
    def supports(values: Floats) -> Bools:
        return (values >= 0) & (values < np.inf)

    @staticmethod
    def guess(values: Floats) -> Sequence[float]:
        return values.mean() or 1.0, 1.0, np.count_nonzero(values == 0) / (len(values) + 1)

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        return np.cbrt(self._numbers(observations)[:, 0])  # Nearly Gaussian, whatever the shape.

    @staticmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import gammaln

        means, shapes, zeros = parameters
        rates = shapes / means
        constants = np.log1p(-zeros) + shapes * np.log(rates) - gammaln(shapes)
        above = constants + (shapes - 1) * np.log(values) - rates * values
        return np.where(values == 0, np.log(zeros), above)

    @staticmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        return (
            values,
            np.log(np.where(values > 0, values, 1.0)),
            np.sign(values),
            1 - np.sign(values),
        )

    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        from scipy.special import digamma, zeta

        mean, mean_log = means[:2] / means[2]
        # Short of 0 and 1, so that what the training data could hold stays possible in every state.
        update("zeros", np.where(self.tables[2] > 0, means[3].clip(1e-12, 1 - 1e-12), 0.0))
        centre = update("means", mean)
        above = weights * means[2]
        least = tightest(np.log(pooled_mean(mean, above)) - pooled_mean(mean_log, above))
        gap = np.maximum(np.log(centre) - mean_log + (mean / centre - 1), least)
        shapes = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        for _ in range(3):  # Minka's update, which has every digit by then.
            excess = np.log(shapes) - digamma(shapes) - gap
            shapes = 1 / (1 / shapes + excess / (shapes - shapes**2 * zeta(2, shapes)))
        update("shapes", shapes)

    @staticmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> Floats:
        means, shapes, zeros = parameters
        above = np.maximum(rng.gamma(shapes, means / shapes), np.finfo(np.float64).tiny)
        return np.where(rng.random(means.shape) < zeros, 0.0, above)

    @staticmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import gammainc

        means, shapes, zeros = parameters
        above = gammainc(shapes, values * (shapes / means))
        return np.where(values < 0, 0.0, zeros + (1 - zeros) * above)


@final
@attrs.frozen(slots=False)
class LogNormal(Univariate):
    """A value's natural logarithm is Gaussian, with ``log_means`` and ``log_variances``."""

    log_means: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    log_variances: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)

    parameters: ClassVar = {"log_means": REAL, "log_variances": POSITIVE}
    support: ClassVar = "a finite number above 0, as LogNormal needs. Gamma takes zeros"
    can_rule_out: ClassVar = False

    @property
    def expected(self) -> Floats:
        return np.exp(self.tables[0] + self.tables[1] / 2)

    @staticmethod
    def supports(values: Floats) -> Bools:
        return (values > 0) & (values < np.inf)

    @staticmethod
    def guess(values: Floats) -> Sequence[float]:
        return np.log(values).mean(), np.log(values).var() or 1.0

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        return np.log(self._numbers(observations)[:, 0])

    @staticmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats:
        (centres, variances), logs = parameters, np.log(values)
        return -logs - ((logs - centres) ** 2 / variances + np.log(2 * np.pi * variances)) / 2

    @staticmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        gaps = np.log(values) - parameters[0]
        return gaps, gaps**2

    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        (gap, square), before = means, self.tables[0]
        moved = update("log_means", before + gap) - before
        within = square - gap**2
        between = (before + gap - pooled_mean(before + gap, weights)) ** 2
        least = tightest(pooled_mean(within + between, weights))
        update("log_variances", np.maximum(within + (gap - moved) ** 2, least))

    @staticmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> Floats:
        return rng.lognormal(parameters[0], np.sqrt(parameters[1]))

    @staticmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        return normal_cumulative(np.log(np.maximum(values, 0.0)), *parameters)
