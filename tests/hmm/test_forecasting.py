"""The filter, forecasts and residuals, against sums that are done by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from probmodels import HMM
from probmodels.emissions import (
    Categorical,
    Gamma,
    Gaussian,
    Independent,
    Mixture,
    Poisson,
    Regression,
    VonMises,
)
from probmodels.errors import InputError, PluginError
from probmodels.transitions import Logistic
from tests.hmm.test_huge_scores import Exact, random_case

START, MATRIX = np.array([0.6, 0.4]), np.array([[0.9, 0.1], [0.2, 0.8]])
NORMALS = Gaussian([0, 5], [1, 4])


@pytest.mark.usefixtures("_pieces")
def test_the_filtered_table_never_looks_ahead_even_past_a_huge_score():
    for hmm, seen in map(random_case, range(60)):
        for steps in (seen, seen.clip(-3, 3)):
            expected = [Exact(hmm, steps, t + 1).marginals()[0][-1] for t in range(len(steps))]
            assert_allclose(hmm.filtered(steps), expected, atol=1e-6)


def test_end_weights_play_no_part_in_it():
    ended = HMM(START, MATRIX, NORMALS, end=[0, 1])
    assert_allclose(ended.filtered([0, 1]), HMM(START, MATRIX, NORMALS).filtered([0, 1]))


def test_a_forecast_is_the_mixture_under_the_moved_belief():
    hmm, seen = HMM(START, MATRIX, NORMALS), [0.1, 4.0, 6.0]
    forecast = hmm.forecast(seen, 3)
    states = [hmm.posteriors(seen)[-1] @ np.linalg.matrix_power(MATRIX, n) for n in (1, 2, 3)]
    assert_allclose(forecast.states, states)
    assert_allclose(forecast.mean, np.dot(states, [0, 5]))
    for q in 0.001, 0.5, 0.99:
        below = stats.norm([0, 5], [1, 2]).cdf(forecast.quantile(q)[:, None])
        assert_allclose((below * states).sum(axis=1), q)
    assert_allclose(hmm.forecast([], 2).states, [START, START @ MATRIX])


def test_quantiles_of_counts_are_whole_of_amounts_can_be_zero_and_of_angles_lie_in_one_turn():
    assert HMM([1], [[1]], Poisson([7.5])).forecast([3]).quantile(0.9) == stats.poisson(7.5).ppf(
        0.9
    )
    assert HMM([1], [[1]], Gamma([2], [1], [0.3])).forecast([1]).quantile(0.25) == 0
    angles = HMM([0.5, 0.5], np.full((2, 2), 0.5), VonMises([3, -3], [9, 9])).forecast([3])
    assert abs(angles.mean) == pytest.approx(np.pi)
    assert angles.quantile(0.25) == pytest.approx(-angles.quantile(0.75))


def test_symbols_get_probabilities_beside_the_numbers():
    weather = Categorical([[0.9, 0.1], [0.3, 0.7]], ["dry", "wet"])
    hmm = HMM(START, MATRIX, Independent([weather, NORMALS]), columns=["sky", "level"])
    forecast = hmm.forecast([("wet", 4.0)], 2)
    assert_allclose(forecast.probabilities, forecast.states @ weather.probabilities)
    assert_allclose(forecast.by_symbol["sky"]["wet"], forecast.probabilities[:, 1])
    assert (forecast.columns, forecast.mean.shape) == (("level",), (2,))
    assert repr(forecast).split()[:3] == ["step", "level", "mean"]
    with pytest.raises(InputError, match="use probabilities"):
        HMM(START, MATRIX, weather).forecast(["dry"]).quantile(0.5)


def test_the_future_brings_the_covariates_of_the_moves():
    moves = Logistic([[[0, 0], [0, 3]], [[0, -3], [0, 0]]], ["x"])
    hmm, past = HMM(START, moves, NORMALS), {"y": [0.0], "x": [0.0]}
    first, second = hmm.transitions_at({"x": [1, -1]})
    expected = hmm.filtered(past)[-1] @ first @ second
    assert_allclose(hmm.forecast(past, 2, future={"x": [1, -1]}).states[1], expected)
    with pytest.raises(InputError, match=r"needs future=, with \['x'\]"):
        hmm.forecast(past, 2)


def test_after_lags_it_is_the_autoregressions_own_forecast():
    hmm = HMM([1], [[1]], Regression([[1, 0.5, 0.2, 2]], [1], ["x"], lags=2))
    forecast = hmm.forecast({"y": [9.0, 4, 2], "x": [0, 0, 0]}, 3, future={"x": [1, 0, 0]})
    assert forecast.mean[0] == pytest.approx(4.8, abs=1e-12)
    assert_allclose(forecast.mean, [4.8, 3.8, 3.86], atol=0.02)
    spreads = np.sqrt(np.cumsum([1, 0.5**2, 0.45**2]))
    assert_allclose(
        forecast.quantile(0.9), forecast.mean + stats.norm.ppf(0.9) * spreads, atol=0.03
    )


def test_a_plugin_that_can_be_sampled_is_forecast_by_simulation():
    members = {
        "log_likelihoods": lambda _, x: NORMALS.log_likelihoods(x),
        "sample": lambda _, *a: NORMALS.sample(*a),
    }
    plugin, exact = (HMM(START, MATRIX, e) for e in (type("Plugin", (), members)(), NORMALS))
    assert_allclose(plugin.forecast([1], 2).mean, exact.forecast([1], 2).mean, atol=0.03)
    assert_allclose(
        plugin.forecast([1]).quantile(0.3), exact.forecast([1]).quantile(0.3), atol=0.03
    )
    with pytest.raises(PluginError, match="no cumulative"):
        plugin.residuals([1])


def test_a_residual_is_the_normal_score_of_the_forecast_one_step_ahead():
    hmm, seen = HMM(START, MATRIX, Poisson([2, 9])), [1, 12, None, 3]
    for step, found in enumerate(hmm.residuals(seen)):
        count = np.nan if seen[step] is None else seen[step]
        middle = stats.poisson([2, 9]).cdf([[count - 1], [count]]).mean(axis=0)
        assert_allclose(found, stats.norm.ppf(hmm.forecast(seen[:step]).states[0] @ middle))


@pytest.mark.parametrize(
    "emission",
    [
        Mixture([[0.5, 0.5], [0.9, 0.1]], Gaussian([-3, 3, 0, 10], [1, 1, 1, 4])),
        Independent([Gamma([1, 5], [1, 3]), VonMises([3, 0], [1, 4])]),
        Regression([[0, 0.5], [4, -0.3]], [1, 2], lags=1),
    ],
    ids=["mixture", "two columns", "lagged"],
)
def test_under_the_true_model_residuals_are_standard_normal(emission):
    hmm = HMM(START, MATRIX, emission)
    residuals = hmm.residuals(hmm.sample(20_000, seed=0).observations)[1:]
    assert np.min(stats.kstest(residuals, "norm").pvalue) > 0.01


def test_a_wild_reading_has_a_finite_residual():
    assert_array_equal(np.round(HMM(START, MATRIX, NORMALS).residuals([1e9, -1e9])), [8, -8])
