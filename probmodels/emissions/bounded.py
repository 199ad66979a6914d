"""Angles and proportions: numbers within a fixed range."""

from collections.abc import Sequence
from typing import ClassVar, final

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, same_array
from probmodels.emissions.constraints import POSITIVE, REAL
from probmodels.emissions.family import brief, mixed
from probmodels.emissions.univariate import (
    Univariate,
    Update,
    by_state,
    pooled_mean,
    tightest,
)
from probmodels.tables import Run


def _wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


@final
@attrs.frozen(slots=False)
class VonMises(Univariate):
    """Angles in radians, gathered about ``means``. A concentration near 0 is no preference."""

    means: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    concentrations: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)

    parameters: ClassVar = {"means": REAL, "concentrations": POSITIVE}
    support: ClassVar = "an angle in radians, from -2π to 2π"
    can_rule_out: ClassVar = False

    @staticmethod
    def supports(values: Floats) -> Bools:
        return np.abs(values) <= 6.284  # Allows for 2π rounded up.

    @staticmethod
    def guess(values: Floats) -> Sequence[float]:
        return 0.0, 1.0

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        angles = self._numbers(observations)[:, 0] + rng.uniform(0, np.pi)
        return np.hstack([np.cos(angles), np.sin(angles)])

    @staticmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import i0e

        means, concentrations = parameters
        peaks = -np.log(2 * np.pi * i0e(concentrations))
        return np.asarray(peaks + concentrations * (np.cos(values - means) - 1))

    @staticmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        return np.cos(values), np.sin(values)

    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        from scipy.special import i0e, i1e

        cosine, sine = means
        centre = update("means", np.arctan2(sine, cosine))
        least = tightest(1 - np.hypot(*(pooled_mean(each, weights) for each in means)))
        length = (cosine * np.cos(centre) + sine * np.sin(centre)).clip(1e-9, 1 - least)
        kappa = length * (2 - length**2) / (1 - length**2)
        for _ in range(4):
            ratio = i1e(kappa) / i0e(kappa)
            # Past 1e5 the slope is lost in rounding, and the first guess is already right.
            kappa -= np.where(kappa < 1e5, (ratio - length) / (1 - ratio**2 - ratio / kappa), 0.0)
        update("concentrations", kappa)

    @staticmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> Floats:
        return rng.vonmises(parameters[0], parameters[1])

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        """The mean direction."""
        from scipy.special import i0e, i1e

        means, concentrations = self.tables
        lengths = i1e(concentrations) / i0e(concentrations)
        return np.arctan2(*(mixed(lengths * part(means), weights) for part in (np.sin, np.cos)))

    @staticmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        """From -π to π. Angles a turn above or below that range are brought into it."""
        from scipy.stats import vonmises  # Slow to import, but scipy.special lacks it.

        means, concentrations = parameters
        within = np.where(np.abs(values) > np.pi + 1e-9, _wrapped(values), values)
        ends = (vonmises.cdf(angle - means, concentrations) for angle in (within, -np.pi))
        return np.asarray(np.subtract(*ends)).clip(0, 1)


@final
@attrs.frozen(slots=False)
class Beta(Univariate):
    """Proportions between 0 and 1, with the mean alpha / (alpha + beta)."""

    alphas: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)
    betas: Floats = attrs.field(converter=by_state, eq=same_array, repr=brief)

    parameters: ClassVar = {"alphas": POSITIVE, "betas": POSITIVE}
    support: ClassVar = "strictly between 0 and 1, as Beta needs"
    can_rule_out: ClassVar = False

    @property
    def expected(self) -> Floats:
        return self.tables[0] / (self.tables[0] + self.tables[1])

    @staticmethod
    def supports(values: Floats) -> Bools:
        return (values > 0) & (values < 1)

    @staticmethod
    def guess(values: Floats) -> Sequence[float]:
        return 1.0, 1.0

    @staticmethod
    def log_density(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import betaln

        alphas, betas = parameters
        powers = (alphas - 1) * np.log(values) + (betas - 1) * np.log1p(-values)
        return np.asarray(powers - betaln(alphas, betas))

    @staticmethod
    def terms(values: Floats, *parameters: Floats) -> Sequence[Floats]:
        return np.log(values), np.log1p(-values)

    def fit(self, update: Update, weights: Floats, means: Floats) -> None:
        from scipy.special import digamma, zeta

        # The two geometric means add up to less than 1, by more as the values spread more.
        least = tightest(1 - np.exp([pooled_mean(each, weights) for each in means]).sum(axis=0))
        logs = means - np.log(np.maximum(np.exp(means).sum(axis=0) / (1 - least), 1.0))
        guesses = 0.5 + np.exp(logs) / (2 * (1 - np.exp(logs).sum(axis=0)))
        both = np.array([update(*pair) for pair in zip(self.parameters, guesses, strict=True)])
        free = both == guesses
        for _ in range(40):  # Newton's method, on a Hessian that is a diagonal plus a constant.
            slopes = logs - digamma(both) + digamma(both.sum(axis=0))
            inverse, shared = free / zeta(2, both), zeta(2, both.sum(axis=0))
            pull = (slopes * inverse).sum(axis=0) / (1 / shared - inverse.sum(axis=0))
            before, both = both, np.maximum(both + (slopes + pull) * inverse, both / 4)
            if not (np.abs(both - before) > 1e-9 * both).any():
                break
        for pair in zip(self.parameters, both, strict=True):
            update(*pair)

    @staticmethod
    def draw(rng: np.random.Generator, *parameters: Floats) -> Floats:
        return rng.beta(parameters[0], parameters[1]).clip(np.finfo(np.float64).tiny, 1 - 2.0**-53)

    @staticmethod
    def distribution(values: Floats, *parameters: Floats) -> Floats:
        from scipy.special import betainc

        return np.asarray(betainc(*parameters, values.clip(0, 1)))
