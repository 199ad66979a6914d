"""Summaries and stationary starts, against closed forms and published fits."""

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from probmodels import HMM, baum_welch, load, save
from probmodels.emissions import (
    Gamma,
    Gaussian,
    Poisson,
    Regression,
    StudentT,
    VonMises,
)
from probmodels.errors import InputError
from probmodels.hmm import choose_states, fit_hmm, split_sequences, summarize
from probmodels.transitions import Logistic
from tests.hmm.test_parts import Sticky

TRUTH = HMM("stationary", [[0.9, 0.1], [0.2, 0.8]], Gaussian([0, 30], [1, 4]))
SAMPLE = TRUTH.sample(1000, seed=0)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_with_well_parted_states_the_errors_have_closed_forms(unit):
    series = unit * SAMPLE.observations
    model = fit_hmm([series], 2, smoother=None).model
    summary, sizes = summarize(model, [series]), np.bincount(SAMPLE.path)
    for state, (size, variance) in enumerate(zip(sizes, model.emission.variances, strict=True)):
        mean, spread = (summary.parameters[f"{name}[{state}]"] for name in ("mean", "variance"))
        assert mean.standard_error == pytest.approx(np.sqrt(variance / size), rel=1e-3)
        assert mean.high - mean.value == pytest.approx(1.959964 * mean.standard_error, rel=1e-3)
        assert spread.standard_error == pytest.approx(variance * np.sqrt(2 / size), rel=1e-3)
        stay = summary.parameters[f"transition[{state}, {state}]"]
        assert stay.standard_error == pytest.approx(
            np.sqrt(stay.value * (1 - stay.value) / size), rel=3e-3
        )
    assert summary.aic == pytest.approx(14 - 2 * model.log_likelihood(series))
    assert summary.bic == pytest.approx(choose_states([series], [2], smoother=None).scores[2])
    assert_allclose(list(summary.shares.values()), sizes / 1000)


@pytest.mark.parametrize("options", [{}, {"smoother": None}])
def test_a_parameter_on_its_boundary_says_so(options):
    symbols = "aaaabbbbcccc" * 30
    summary = summarize(fit_hmm([symbols], 3, **options).model, [symbols])
    for name in "start[0]", "transition[0, 2]", "transition[1, 0]", "transition[2, 1]":
        assert summary.parameters[name][1:] == (None, None, None, "on its boundary")
    assert summary.parameters["transition[1, 2]"].standard_error == pytest.approx(
        np.sqrt(3 / 16 / 120), rel=0.02
    )
    assert "on its boundary" in repr(summary)


def test_it_serves_a_plugin_with_a_vector_and_shows_names_as_text():
    hmm = HMM([0.5, 0.5], Sticky(0.5), TRUTH.emission, states=["<b>", "\x1b"])
    summary = summarize(baum_welch(hmm, [SAMPLE.observations]).model, [SAMPLE.observations])
    stay = summary.parameters["stay"]
    assert stay.standard_error == pytest.approx(
        np.sqrt(stay.value * (1 - stay.value) / 999), rel=1e-3
    )
    assert "<b>" not in summary._repr_html_()
    assert "\x1b" not in repr(summary)


@pytest.mark.parametrize("length", [2, 5, 100])
def test_a_stationary_fit_is_the_direct_maximum(length):
    truth = HMM("stationary", [[0.9, 0.1], [0.3, 0.7]], Poisson([1, 6]))
    sequences = [truth.sample(length, seed=seed).observations for seed in range(300 // length)]
    fit = baum_welch(truth, sequences, tolerance=1e-10, max_iterations=2000)
    direct = minimize(
        lambda v: -truth.from_vector(v).log_likelihood_many(sequences).sum(), truth.to_vector()
    )
    assert np.diff(fit.log_likelihoods).min() > -1e-8
    assert fit.log_likelihoods[-1] == pytest.approx(-direct.fun, abs=1e-6)
    assert_allclose(fit.model.start, fit.model.start @ fit.model.transitions)


def test_a_stationary_start_is_saved_and_never_left_stale(tmp_path):
    for file in "a.model", "a.json":
        save(TRUTH, tmp_path / file)
        assert load(tmp_path / file).stationary
    with pytest.raises(InputError, match="not these transitions' stationary"):
        attrs.evolve(TRUTH, transitions=np.full((2, 2), 0.5))
    assert_allclose(attrs.evolve(TRUTH, start="stationary", transitions=np.eye(2)).start, 0.5)


def test_a_wild_reading_takes_a_gaussian_state_and_is_named_but_student_t_shrugs():
    series = SAMPLE.observations.copy()
    series[417] = 1e4
    fit = fit_hmm([series], 2)
    for shown in fit, summarize(fit.model, [series]):
        assert "the reading 10000.0, at position 417" in repr(shown)
    robust = fit_hmm([series], 2, StudentT)
    assert (robust.model.viterbi(series).path != SAMPLE.path).sum() <= 1
    assert robust.notes == ()


# Published fits: Stata's and statsmodels', moveHMM's and depmixS4's.


def errors(summary, *names):
    return [summary.parameters[name].standard_error for name in names]


def test_the_federal_funds_rate(public_data):
    table = pd.read_csv(public_data / "series/fedfunds.csv")
    rate, options = table["fedfunds"], {"start": "stationary", "smoother": None}
    model = fit_hmm([rate], 2, Gaussian.tied(), **options).model
    summary = summarize(model, [rate])
    assert (summary.log_likelihood, summary.aic) == pytest.approx((-508.6359, 1027.27), abs=5e-3)
    assert_allclose(model.emission.means, [3.7088, 9.5568], atol=5e-5)
    assert_allclose(errors(summary, "mean[0]", "mean[1]"), [0.1767, 0.3], rtol=0.02)
    assert_allclose(model.filtered(rate)[[0, 60, 100], 0], [0.99978, 0.10057, 0.00018], atol=1.5e-5)
    for states, covariates, best in (
        (2, (), -264.7107),
        (2, ("ogap", "inf"), -229.2561),
        (3, ("ogap", "inf"), -180.83),
    ):
        emission = {"fedfunds": Regression.on(*covariates, lags=1, tied=True)}
        assert fit_hmm([table], states, emission, **options).log_likelihoods[-1] > best - 1e-4


def test_the_elk(public_data):
    tracks = split_sequences(pd.read_csv(public_data / "series/elk.csv"), by="ID")
    emission = {"step": Gamma, "angle": VonMises}
    plain = fit_hmm(tracks, 2, emission, smoother=None)
    assert plain.log_likelihoods[-1] == pytest.approx(-1892.974, abs=5e-4)
    assert_allclose(plain.model.emission.parts[0].means, [0.374, 3.247], atol=6e-4)
    model = fit_hmm(tracks, 2, emission, transitions=Logistic.on("dist_water"), smoother=None).model
    summary = summarize(model, tracks)
    assert summary.log_likelihood == pytest.approx(-1884.747, abs=5e-4)
    slopes = [summary.parameters[f"transition[{move}]: dist_water"] for move in ("0, 1", "1, 0")]
    expected = [(-0.3664, -0.869, 0.137), (1.0587, 0.151, 1.966)]
    assert_allclose([(slope.value, slope.low, slope.high) for slope in slopes], expected, atol=2e-3)
    assert_allclose([slope.value for slope in slopes], [-0.3664, 1.0587], atol=1e-4)
    decoded = np.concatenate([each.path for each in model.viterbi_many(tracks)])
    assert np.bincount(decoded).tolist() == [545, 190]


def test_the_earthquakes(earthquakes):
    model = fit_hmm([earthquakes], 2, Poisson, smoother=None).model
    summary = summarize(model, [earthquakes])
    assert_allclose(
        errors(summary, "transition[1, 0]", "transition[0, 1]"), [0.0636, 0.0376], rtol=0.02
    )
    assert_allclose(
        errors(summary, "rate[0]", "rate[1]") / model.emission.rates, [0.0465, 0.0532], rtol=0.02
    )
    selection = choose_states([earthquakes], [2, 3], Poisson, start="stationary", smoother=None)
    assert selection.scores == pytest.approx({2: 703.33, 3: 700.98}, abs=0.01)
    forecast = selection.model.forecast(earthquakes, 30)
    assert_allclose(forecast.mean[[0, 1, 2, 9, 29]], [13.68, 14.13, 14.52, 16.36, 18.00], atol=0.01)
    assert (forecast.quantile(0.05)[0], forecast.quantile(0.95)[0]) == (8, 21)
