"""Densities and distribution functions that several emissions share. SciPy loads on first use."""

import numpy as np

from probmodels.arrays import Bools, Floats

COUNT = "a count: a whole number, 0 or more"


def is_count(values: Floats) -> Bools:
    return np.asarray((values >= 0) & (values <= 2.0**53) & (np.floor(values) == values))


@np.errstate(all="ignore")
def normal_cumulative(values: Floats, means: Floats, variances: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr((values - means) / np.sqrt(variances)))


def poisson_cumulative(values: Floats, rates: Floats) -> Floats:
    from scipy.special import gammaincc

    return np.where(values < 0, 0.0, gammaincc(np.floor(values.clip(0, 2.0**53)) + 1, rates))


def binomial_cumulative(values: Floats, trials: Floats | int, chances: Floats) -> Floats:
    from scipy.special import betainc

    counts = np.floor(values)
    inside = betainc(np.maximum(trials - counts, 1), np.maximum(counts + 1, 1), 1 - chances)
    return np.where(counts < 0, 0.0, np.where(counts >= trials, 1.0, inside))


def log_choose(trials: Floats, counts: Floats) -> Floats:
    from scipy.special import betaln

    return np.asarray(-np.log1p(trials) - betaln(trials - counts + 1, counts + 1))
