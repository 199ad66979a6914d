"""Bringing over a fitted hmmlearn model. Only its attributes are read, so nothing is imported."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np

from probmodels.arrays import Floats
from probmodels.emissions import Categorical, FullGaussian, Gaussian, Mixture, Multinomial, Poisson
from probmodels.errors import InputError, InputTypeError
from probmodels.hmm import HMM
from probmodels.protocols import Emission


def from_hmmlearn(model: object) -> HMM[object, int]:
    """The HMM that gives the same scores and posteriors as a fitted hmmlearn model."""
    kind = type(model)
    # A subclass may score in a way of its own, which its attributes would not show.
    if kind.__module__ != "hmmlearn.hmm" or kind.__name__ not in _EMISSIONS:
        raise InputTypeError(
            f"from_hmmlearn takes hmmlearn's {', '.join(_EMISSIONS)}, not a {kind.__name__}"
        )
    fitted: Any = model
    try:
        return HMM(fitted.startprob_, fitted.transmat_, _EMISSIONS[kind.__name__](fitted))
    except AttributeError as error:
        raise InputError(f"the {kind.__name__} is not fitted: {error}") from None


def _gaussian(model: Any) -> Emission[Any]:
    means = np.asarray(model.means_)
    states, features = means.shape
    model = copy(model)
    model.n_features = features  # Its covars_ needs this, which a model built by hand lacks.
    # These are full matrices whatever the type. A fitted spherical model repeats each of them.
    covariances = model.covars_.reshape(states, -1, features, features)[:, 0]
    if model.covariance_type in ("full", "tied"):
        return FullGaussian(means, covariances)
    return Gaussian(means, np.diagonal(covariances, axis1=1, axis2=2))


def _mixture(model: Any) -> Emission[Any]:
    states, components, features = np.shape(model.means_)
    means = np.reshape(model.means_, (states * components, features))
    spreads: Floats = np.asarray(model.covars_)
    if model.covariance_type == "tied":
        spreads = np.repeat(spreads, components, axis=0)
    if model.covariance_type in ("full", "tied"):
        return Mixture(model.weights_, FullGaussian(means, spreads.reshape(-1, features, features)))
    variances = np.broadcast_to(spreads.reshape(len(means), -1), means.shape)
    return Mixture(model.weights_, Gaussian(means, variances))


def _multinomial(model: Any) -> Emission[Any]:
    totals = np.unique(model.n_trials)  # None, one total, or one for each training step.
    return Multinomial(model.emissionprob_, totals.item() if len(totals) == 1 else None)


_EMISSIONS: dict[str, Callable[[Any], Emission[Any]]] = {
    "CategoricalHMM": lambda model: Categorical(model.emissionprob_),
    "GaussianHMM": _gaussian,
    "GMMHMM": _mixture,
    "MultinomialHMM": _multinomial,
    "PoissonHMM": lambda model: Poisson(model.lambdas_),
}
