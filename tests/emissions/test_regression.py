"""Regression emissions, against least squares, scikit-learn's linear models and enumeration."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from probmodels import HMM, load, save
from probmodels.emissions import Categorical, Covariate, Independent, Mixture, Regression
from probmodels.errors import InputError, ObservationError
from probmodels.hmm import fit_hmm, summarize, train_supervised
from probmodels.testing import check_emission
from tests.enumeration import Enumeration

CHAIN = [0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]]
TRUTHS = {
    "gaussian": Regression([[0, 0.5, 2], [4, -0.3, -1]], [1, 0.5], ["x"], lags=1),
    "binomial": Regression([[-2, 0.5, 3], [2, -0.5, -2]], None, ["x"], lags=1, family="binomial"),
    "poisson": Regression(
        [[0, -0.1, 0.5], [2.5, -0.02, -0.3]], None, ["x"], lags=1, family="poisson"
    ),
}
PEERS = {
    "gaussian": LinearRegression(),
    "binomial": LogisticRegression(C=np.inf, tol=1e-10),
    "poisson": PoissonRegressor(alpha=0, tol=1e-10, solver="newton-cholesky"),
}


def simulated(family, steps, seed=0):
    x = np.random.default_rng(seed).normal(size=steps)
    sample = HMM(*CHAIN, TRUTHS[family]).sample(steps, covariates={"x": x}, seed=seed + 1)
    return {"x": x, "y": sample.observations}, sample.path


@pytest.mark.parametrize("family", TRUTHS)
def test_with_known_states_each_fit_is_the_peers(family):
    table, path = simulated(family, 1500)
    found = train_supervised([table], [path], Regression.on("x", lags=1, family=family)).emission
    terms = np.column_stack([table["y"][:-1], table["x"][1:]])
    for state, row in enumerate(found.coefficients):
        peer = PEERS[family].fit(terms[path[1:] == state], table["y"][1:][path[1:] == state])
        assert_allclose(row, np.append(peer.intercept_, peer.coef_), atol=1e-4)


@pytest.mark.parametrize("family", TRUTHS)
def test_simulated_parameters_are_recovered_and_saved(family, tmp_path):
    table, _ = simulated(family, 4000)
    fit = fit_hmm([table], 2, {"y": Regression.on("x", lags=1, family=family)})
    assert np.diff(fit.log_likelihoods).min() > -1e-3
    assert_allclose(
        fit.model.emission.parts[0].coefficients, TRUTHS[family].coefficients, 0.15, 0.3
    )
    for file in "a.model", "a.json":
        save(fit.model, tmp_path / file)
        assert load(tmp_path / file) == fit.model


@pytest.mark.parametrize("family", TRUTHS)
def test_it_keeps_the_emission_contract(family):
    table, _ = simulated(family, 200)
    check_emission(
        TRUTHS[family], np.column_stack([table["y"][1:], table["y"][:-1], table["x"][1:]])
    )


@pytest.mark.usefixtures("_pieces")
def test_lags_stay_within_a_sequence_and_gaps_are_no_evidence():
    hmm = HMM(*CHAIN, TRUTHS["gaussian"])
    y, x = np.array([1, 2, np.nan, 0, 1, 3, 2]), np.array([0, 1, 0, 1, np.nan, 2, -1])
    means = (
        np.column_stack([np.ones(7), np.append(np.nan, y[:-1]), x]) @ hmm.emission.coefficients.T
    )
    scores = np.nan_to_num(stats.norm(means, np.sqrt([1, 0.5])).logpdf(y[:, None]))
    truth, table = Enumeration(scores, np.log(CHAIN[1]), np.log(CHAIN[0])), {"y": y, "x": x}
    assert np.count_nonzero(scores[:, 0]) == 3
    assert_allclose(hmm.log_likelihood_many([table] * 3), truth.total)
    assert_allclose(hmm.posteriors(table), truth.posteriors)
    stream = hmm.filter()
    stream.update({"y": 1.0, "x": 0.0})
    stream.extend({"y": y[1:5], "x": x[1:5]})
    for row in pd.DataFrame(table)[5:].itertuples(index=False):
        stream.update(row)
    assert stream.log_likelihood == pytest.approx(truth.total)


class OneStepAtATime:
    """A regression with only the members that any plugin with lags has."""

    def __init__(self, regression):
        for name in "log_likelihoods", "sample", "lags", "covariates", "state_count":
            setattr(self, name, getattr(regression, name))


@pytest.mark.parametrize("family", TRUTHS)
def test_a_whole_series_is_drawn_as_its_steps_would_be(family):
    table, _ = simulated(family, 200)
    fitted = fit_hmm([table], 2, {"y": Regression.on("x", lags=3, family=family)}, restarts=1).model
    plugin = Independent([OneStepAtATime(*fitted.emission.parts)])
    stepwise = HMM(fitted.start, fitted.transitions, plugin, columns=["y"])
    ours, theirs = (hmm.sample(200, covariates=table, seed=3) for hmm in (fitted, stepwise))
    assert_allclose(ours.observations, theirs.observations, atol=1e-9, strict=True)
    past, future = {"y": [1, None], "x": [0, 1]}, {"x": [1, 0, -1, 0]}
    ours, theirs = (hmm.forecast(past, 4, future=future) for hmm in (fitted, stepwise))
    assert_allclose(ours.mean, theirs.mean)
    assert_allclose(ours.quantile(0.7), theirs.quantile(0.7))


def test_a_sample_that_overflows_is_refused():
    with pytest.raises(InputError, match="the lags make this series grow"):
        HMM([1], [[1]], Regression([[0, 3]], [1], lags=1)).sample(2000, seed=0)


def test_a_plain_series_regresses_on_its_own_past():
    series = (
        HMM([1], [[1]], Regression([[1, 0.5, -0.3]], [1], lags=2)).sample(3000, seed=0).observations
    )
    model = fit_hmm([series], 1, Regression.on(lags=2)).model
    assert_allclose(model.emission.coefficients, [[1, 0.5, -0.3]], atol=0.06)
    stream = model.filter()
    for value in series[:9]:
        stream.update(value)
    assert stream.log_likelihood == pytest.approx(model.log_likelihood(series[:9]))


def test_units_change_nothing():
    table, _ = simulated("gaussian", 400)
    plain, odd = (
        fit_hmm([{"y": table["y"], "x": x}], 2, Regression.on("x", lags=1))
        for x in (table["x"], 1e12 + 1e7 * table["x"])
    )
    assert odd.log_likelihoods[-1] == pytest.approx(plain.log_likelihoods[-1], abs=1e-6)
    assert_allclose(
        1e7 * odd.model.emission.coefficients[:, 2], plain.model.emission.coefficients[:, 2], 1e-6
    )


def test_collinear_and_constant_covariates_change_no_fit_and_are_called_undetermined():
    table, _ = simulated("gaussian", 300)
    plain = fit_hmm([table], 2, Regression.on("x", lags=1))
    table |= {"twice": 2 * table["x"] + 1, "always": np.full(300, 7.0)}
    fit = fit_hmm([table], 2, Regression.on("x", "twice", "always", lags=1))
    assert fit.log_likelihoods[-1] == pytest.approx(plain.log_likelihoods[-1], abs=1e-3)
    found = summarize(fit.model, [table]).parameters
    assert {found[f"{name}[0]"].standard_error for name in ("x", "twice", "always")} == {None}
    expected = summarize(plain.model, [table]).parameters["lag 1[0]"].standard_error
    assert found["lag 1[0]"].standard_error == pytest.approx(expected, rel=0.01)


def test_perfect_separation_gives_a_finite_fit_without_false_precision():
    table = {"x": np.linspace(-1, 1, 40), "y": np.repeat([0, 1], 20)}
    fit = fit_hmm([table], 1, Regression.on("x", family="binomial"))
    assert -0.01 < fit.log_likelihoods[-1] <= 0
    assert summarize(fit.model, [table]).parameters["x[0]"].standard_error is None


def test_categories_become_terms():
    kinds = pd.Categorical([3, 1, 2] * 20)
    frame = pd.DataFrame({"kind": kinds, "y": np.tile([30.0, 10, 25], 20) + np.repeat([1, -1], 30)})
    for table, options in (frame, {}), (frame.astype(int), {"categorical": "kind"}):
        model = fit_hmm([table], 1, {"y": Regression.on("kind", **options)}).model
        assert_allclose(model.emission.parts[0].coefficients, [[10, 15, 20]])
    with pytest.raises(
        ObservationError, match="position 1: in the covariate 'kind', 4 is not among"
    ):
        model.viterbi({"y": [1.0, 2.0], "kind": [1, 4]})
    assert Regression([[0, 1]], [1], [Covariate("day", "ab")]).term_names == ["intercept", "day=b"]


def test_it_composes_with_other_columns_and_in_a_mixture():
    table, path = simulated("gaussian", 600)
    table["mood"] = np.array(["calm", "wild"])[path].tolist()
    regression = Regression.on("x", lags=1)
    model = fit_hmm(
        [table], 2, {"mood": Categorical, "y": Mixture.of(regression, 2)}, restarts=2
    ).model
    assert_array_equal(model.viterbi(table).path, path)
    assert model.sample(5, covariates={"x": np.zeros(5)}).observations.shape == (5, 2)
    assert np.isfinite(model.forecast(table, 2, future={"x": [0, 1]}).mean).all()


def test_two_responses_are_refused():
    with pytest.raises(InputError, match="one response"):
        fit_hmm([{"a": [1.0, 2], "b": [2.0, 1], "x": [0.0, 1]}], 1, Regression.on("x"))
