import dask.bag
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

import probmodels.dask
from probmodels import HMM, baum_welch, load, save
from probmodels.emissions import Gaussian
from probmodels.errors import InputError, ObservationError
from probmodels.hmm import choose_states, fit_hmm, train_supervised
from probmodels.testing import check_transitions
from probmodels.transitions import Covariate, Logistic

SLOPES = np.array([[0, 1.0, -0.5], [-1, 0, 0.5], [0.8, 0, 0]])
LOGISTIC = Logistic(np.dstack([2 * np.eye(3) - 2, SLOPES]), ["x"])
TRUTH = HMM(np.full(3, 1 / 3), LOGISTIC, Gaussian([0, 6, 12], [1, 1, 1]))


def simulated(steps, truth=TRUTH):
    x = np.random.default_rng(0).normal(size=steps)
    sample = truth.sample(steps, covariates={"x": x}, seed=1)
    return {"y": sample.observations, "x": x}, sample.path


def test_its_scores_are_a_softmax_and_it_keeps_the_contract():
    x = np.array([-900, -1, 0, 2.5, 900])
    expected = log_softmax(2 * np.eye(3) - 2 + SLOPES * x[:, None, None], axis=2)
    assert_allclose(LOGISTIC.log_likelihoods(x), expected, atol=1e-14)
    check_transitions(LOGISTIC, {"x": np.linspace(-2, 2, 30)})


def test_with_known_states_each_row_is_a_multinomial_regression_on_the_row_moved_into():
    table, path = simulated(3000)
    found = train_supervised([table], [path], transitions=Logistic.on("x")).transitions
    for state, rows in enumerate(found.coefficients):
        moved = np.flatnonzero(path[:-1] == state) + 1
        peer = LogisticRegression(C=np.inf, tol=1e-10).fit(table["x"][moved, None], path[moved])
        expected = np.column_stack([peer.intercept_, peer.coef_])
        assert_allclose(rows, expected - expected[state], atol=1e-3)


def test_it_is_fitted_chosen_and_saved(tmp_path):
    table, _ = simulated(3000)
    selection = choose_states([table], [2, 3, 4], transitions=Logistic.on("x"), restarts=3)
    assert_allclose(selection.model.transitions.coefficients, LOGISTIC.coefficients, atol=0.4)
    for file in "a.model", "a.json":
        save(selection.model, tmp_path / file)
        assert load(tmp_path / file) == selection.model


def test_a_long_sequence_is_searched_in_a_sample_with_its_covariates():
    table, _ = simulated(70_000)
    found = fit_hmm([table], 3, transitions=Logistic.on("x"), restarts=1).model.transitions
    assert_allclose(found.coefficients, LOGISTIC.coefficients, atol=0.1)


def test_training_from_afar_never_falls_and_is_the_same_on_dask():
    table, _ = simulated(400)
    start = HMM(TRUTH.start, Logistic(-6 * LOGISTIC.coefficients, ["x"]), TRUTH.emission)
    fit = baum_welch(start, [table] * 2, max_iterations=15)
    assert np.diff(fit.log_likelihoods).min() > 0
    spread = probmodels.dask.baum_welch(
        start, dask.bag.from_sequence([table] * 2), max_iterations=15
    )
    assert_allclose(spread.log_likelihoods, fit.log_likelihoods)


def test_structural_zeros_are_kept():
    allowed = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    table, _ = simulated(
        600, HMM([1, 0, 0], Logistic(LOGISTIC.coefficients, ["x"], allowed), TRUTH.emission)
    )
    model = fit_hmm([table], 3, transitions=Logistic.on("x", allowed=allowed)).model
    assert np.array_equal(model.transitions_at({"x": [0.3]})[0] > 0, allowed)
    assert_allclose(np.sort(model.emission.means), [0, 6, 12], atol=0.3)


def test_units_collinearity_and_constants_change_no_fit():
    table, _ = simulated(500)
    odd = {"y": table["y"], "x": 1e-9 * table["x"], "t": 1e15 + 1e9 * table["x"], "c": np.ones(500)}
    plain = fit_hmm([table], 3, transitions=Logistic.on("x"))
    fit = fit_hmm([odd], 3, transitions=Logistic.on("x", "t", "c"))
    assert fit.log_likelihoods[-1] == pytest.approx(plain.log_likelihoods[-1], abs=1e-3)


def test_a_category_that_decides_every_move_gives_a_finite_fit():
    light = ["day"] * 10 + ["night"] * 10
    table = {"y": np.tile(np.repeat([0.0, 5], 10), 5) + np.sin(np.arange(100)), "light": light * 5}
    model = fit_hmm([table], 2, transitions=Logistic.on("light")).model
    assert model.transitions.terms == (Covariate("light", ("day", "night")),)
    assert_allclose(
        model.transitions_at({"light": ["day", "night"]})[:, :, 1], [[0, 0], [1, 1]], atol=1e-3
    )


def test_bad_covariates_are_named():
    table = {"y": [0.0, 1.0, 2.0], "x": [0.0, None, 1.0]}
    with pytest.raises(
        ObservationError, match="position 1 of sequence 0: the covariate 'x' is missing"
    ):
        fit_hmm([table], 2, transitions=Logistic.on("x"))
    with pytest.raises(ObservationError, match="position 2: in the covariate 'x', inf is not"):
        TRUTH.viterbi(table | {"x": [0, 1, np.inf]})
    with pytest.raises(InputError, match="stationary start needs fixed transitions"):
        fit_hmm([table | {"x": [0, 1, 2]}], 2, transitions=Logistic.on("x"), start="stationary")
