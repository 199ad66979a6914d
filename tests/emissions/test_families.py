"""The families of single numbers, against SciPy's densities and against simulated truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from probmodels import HMM, baum_welch, load, parts, save
from probmodels.emissions import (
    Beta,
    Binomial,
    FullGaussian,
    Gamma,
    Gaussian,
    LogNormal,
    NegativeBinomial,
    Poisson,
    StudentT,
    VonMises,
)
from probmodels.errors import InputError, ObservationError
from probmodels.hmm import fit_hmm, train_supervised

CHAIN = [0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]]
FAMILIES = {
    "gamma": (Gamma([1, 9], [0.8, 3]), stats.gamma([0.8, 3], scale=[1 / 0.8, 3])),
    "log-normal": (LogNormal([0, 3], [1, 0.25]), stats.lognorm([1, 0.5], scale=np.exp([0, 3]))),
    "von Mises": (VonMises([-2.5, 0.5], [1.5, 6]), stats.vonmises([1.5, 6], loc=[-2.5, 0.5])),
    "beta": (Beta([0.7, 9], [2, 3]), stats.beta([0.7, 9], [2, 3])),
    "student": (StudentT([1, 9], [1, 2], [3, 5]), stats.t([3, 5], [1, 9], [1, 2])),
    "negative binomial": (
        NegativeBinomial([2, 30], [1.5, 6]),
        stats.nbinom([1.5, 6], [3 / 7, 1 / 6]),
    ),
    "binomial": (Binomial([0.2, 0.6], 12), stats.binom(12, [0.2, 0.6])),
    "poisson": (Poisson([2, 9]), stats.poisson([2, 9])),
    "gaussian": (Gaussian([1, 9], [4, 4], is_tied=True), stats.norm([1, 9], 2)),
}
ASKED = {"binomial": Binomial.out_of(12), "gaussian": Gaussian.tied()}


def drawn(name, steps):
    return HMM(*CHAIN, FAMILIES[name][0]).sample(steps, seed=1)


@pytest.mark.parametrize("name", FAMILIES)
def test_densities_means_and_distributions_are_scipys(name):
    (ours, theirs), values = FAMILIES[name], drawn(name, 200).observations
    density = (
        theirs.logpdf
        if hasattr(theirs, "logpdf") and hasattr(theirs.dist, "pdf")
        else theirs.logpmf
    )
    assert_allclose(ours.log_likelihoods(values), density(values[:, None]), rtol=1e-10)
    assert_allclose(ours.mean(np.zeros(2), np.eye(2))[:, 0], theirs.mean())
    below = theirs.cdf(values[:, None]) - (theirs.cdf(-np.pi) if name == "von Mises" else 0)
    assert_allclose(
        ours.cumulative(values, np.tile([0.3, 0.7], (200, 1)))[:, 0], below @ [0.3, 0.7]
    )


@pytest.mark.parametrize("name", FAMILIES)
def test_simulated_parameters_are_recovered_and_saved(name, tmp_path):
    truth = FAMILIES[name][0]
    model = fit_hmm(
        [drawn(name, 8000).observations], 2, ASKED.get(name, type(truth)), restarts=3
    ).model
    for parameter in truth.parameters:
        assert_allclose(getattr(model.emission, parameter), getattr(truth, parameter), 0.2, 0.05)
    for file in "a.model", "a.json":
        save(model, tmp_path / file)
        assert load(tmp_path / file) == model


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("is_frozen", [False, True])
def test_training_never_falls_and_rests_where_no_parameter_can_gain(name, is_frozen):
    truth, values = HMM(*CHAIN, FAMILIES[name][0]), drawn(name, 300).observations
    start = truth.from_vector(truth.to_vector() + 0.5)
    first = next(iter(truth.emission.parameters))
    fit = baum_welch(
        start, [values], frozen=[first] * is_frozen, tolerance=1e-11, max_iterations=3000
    )
    assert np.diff(fit.log_likelihoods).min() > -1e-9
    assert (
        np.array_equal(getattr(fit.model.emission, first), getattr(start.emission, first))
        == is_frozen
    )
    vector, own = fit.model.to_vector(), len(parts.to_vector(truth.emission))
    for step in np.eye(len(vector))[len(vector) - own + 2 * is_frozen :] * 1e-4:
        up, down = (fit.model.from_vector(vector + s).log_likelihood(values) for s in (step, -step))
        assert abs(up - down) / 2e-4 < 1e-3


def test_gamma_has_a_mass_at_zero_only_if_the_data_has_zeros():
    sample = HMM(*CHAIN, Gamma([1, 9], [2, 3], [0.3, 0.05])).sample(4000, seed=0)
    found = train_supervised([sample.observations], [sample.path], Gamma).emission
    assert_allclose(found.zeros, [0.3, 0.05], atol=0.03)
    assert_allclose(found.log_likelihoods([0.0]), np.log([found.zeros]))
    assert not fit_hmm([drawn("gamma", 100).observations], 2, Gamma).model.emission.zeros.any()


def test_a_tied_covariance_is_the_pooled_one():
    sample = HMM(*CHAIN, FullGaussian([[0, 0], [5, 5]], [np.eye(2), [[2, 1], [1, 2]]])).sample(
        300, seed=0
    )
    found = train_supervised([sample.observations], [sample.path], FullGaussian.tied()).emission
    gaps = sample.observations - found.means[sample.path]
    assert_allclose(found.covariances, [gaps.T @ gaps / 300] * 2)


def test_binomial_trials_can_be_a_column_and_are_never_guessed():
    trials = np.random.default_rng(0).integers(0, 20, 2000)
    sample = HMM(*CHAIN, Binomial([0.2, 0.7], "n")).sample(2000, covariates={"n": trials}, seed=0)
    model = fit_hmm([{"n": trials, "hits": sample.observations}], 2, Binomial.out_of("n")).model
    assert_allclose(model.emission.probabilities, [0.2, 0.7], atol=0.02)
    with pytest.raises(InputError, match="out_of"):
        fit_hmm([sample.observations], 2, Binomial)


@pytest.mark.parametrize(
    ("family", "bad"),
    [
        (Gamma, -1),
        (LogNormal, 0),
        (VonMises, 90),
        (Beta, 1),
        (StudentT, np.inf),
        (NegativeBinomial, 0.5),
        (Binomial.out_of(3), 4),
    ],
)
def test_a_value_outside_the_support_is_named_with_its_column_and_row(family, bad):
    good = 0.5 if family is Beta else 1
    table = {"level": [0.1, 0.2, 0.3], "y": [good, good, bad]}
    with pytest.raises(ObservationError, match="position 2 of sequence 0: in the column 'y', "):
        fit_hmm([table], 2, {"level": Gaussian, "y": family})


@pytest.mark.parametrize("family", [Gamma, LogNormal, VonMises, Beta, StudentT, NegativeBinomial])
@pytest.mark.parametrize("values", [[1] * 12, [1] * 6 + [2] * 6, [1, None, None, 2]], ids=str)
def test_data_without_spread_gets_a_finite_fit(family, values):
    scaled = [value and value / (3 if family is Beta else 1) for value in values]
    assert np.isfinite(fit_hmm([scaled], 2, family).log_likelihoods).all()
