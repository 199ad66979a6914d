"""Each emission's scores, against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

from probmodels.emissions import (
    Categorical,
    FullGaussian,
    Gaussian,
    Independent,
    Mixture,
    Multinomial,
    Poisson,
)
from probmodels.errors import InputError, ObservationError


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("states", [1, 2, 7, 31, 32, 65])
@pytest.mark.parametrize("features", [1, 3])
def test_gaussian_skips_missing_features(rng, states, features):
    means, variances = rng.normal(size=(states, features)), rng.uniform(0.1, 9, (states, features))
    values = rng.normal(size=(601, features))
    values[rng.random(values.shape) < 0.2] = np.nan
    expected = np.nansum(stats.norm.logpdf(values[:, None], means, np.sqrt(variances)), axis=2)
    assert_allclose(Gaussian(means, variances).log_likelihoods(values), expected, rtol=1e-12)


def test_gaussian_keeps_its_digits_at_a_large_offset():
    near = Gaussian([0, 3], [1, 2]).log_likelihoods([0.5, 2.25])
    far = Gaussian([1e12, 1e12 + 3], [1, 2]).log_likelihoods([1e12 + 0.5, 1e12 + 2.25])
    assert_array_equal(near, far)


def test_full_gaussian_integrates_missing_features_out(rng):
    means, roots = rng.normal(size=(3, 4)), rng.normal(size=(3, 4, 4))
    covariances = roots @ roots.mT + np.eye(4)
    emission = FullGaussian(means, covariances)
    values = rng.normal(size=(300, 4))
    complete = [
        stats.multivariate_normal(*pair).logpdf(values)
        for pair in zip(means, covariances, strict=True)
    ]
    assert_allclose(emission.log_likelihoods(values), np.transpose(complete), rtol=1e-11)
    values[rng.random(values.shape) < 0.4] = np.nan
    for row, scores in zip(values, emission.log_likelihoods(values), strict=True):
        seen = ~np.isnan(row)
        expected = [
            stats.multivariate_normal.logpdf(row[seen], m[seen], c[seen][:, seen])
            if seen.any()
            else 0
            for m, c in zip(means, covariances, strict=True)
        ]
        assert_allclose(scores, expected, rtol=1e-11)


def test_poisson_with_zero_rates_large_counts_and_gaps():
    rates = np.array([[0.0, 2.0], [3.5, 5000.0]])
    counts = np.array([[0, 0], [1, 1023], [0, 1024], [np.nan, 5100], [4, np.nan]])
    expected = np.nansum(stats.poisson.logpmf(counts[:, None], rates), axis=2)
    assert_allclose(Poisson(rates).log_likelihoods(counts), expected, rtol=1e-11)


def test_multinomial_includes_its_coefficient():
    probabilities = [[0.5, 0.5, 0.0], [0.2, 0.3, 0.5]]
    counts = [[2, 1, 0], [0, 0, 0], [1, 0, 4], [900, 700, 0]]
    expected = [[stats.multinomial.logpmf(c, sum(c), p) for p in probabilities] for c in counts]
    assert_allclose(Multinomial(probabilities).log_likelihoods(counts), expected, rtol=1e-11)


def test_multinomial_scores_a_partial_step_among_its_observed_categories():
    scores = Multinomial([[0.2, 0.3, 0.5], [0, 0, 1]]).log_likelihoods([[2, 1, None], None])
    assert_allclose(scores, [[stats.binom.logpmf(2, 3, 0.4), -np.inf], [0, 0]])


def test_mixture_adds_its_components_even_far_from_all(rng):
    weights, means = np.array([[0.3, 0.7], [1.0, 0.0]]), np.array([[0.0, 4.0], [9.0, 2.0]])
    values = np.array([0.5, 3.0, 500.0])
    expected = special.logsumexp(stats.norm.logpdf(values[:, None, None], means), 2, weights)
    mixture = Mixture(weights, Gaussian(means.ravel(), np.ones(4)))
    assert_allclose(mixture.log_likelihoods(values), expected, rtol=1e-12)


def test_mixture_of_impossible_components_is_impossible():
    scores = Mixture([[0.5, 0.5], [0.5, 0.5]], Poisson([0, 0, 0, 1])).log_likelihoods([1])
    assert_allclose(scores, [[-np.inf, np.log(0.5) - 1]])


def test_independent_parts_multiply():
    place, calls = Gaussian([[0, 1], [2, 3]], np.ones((2, 2))), Poisson([1, 5])
    sky = Categorical([[0.9, 0.1], [0.2, 0.8]], ["sun", "rain"])
    rows = [(0.5, 1.5, 2, "sun"), None, (None, 2.0, 7, None)]
    expected = (
        place.log_likelihoods([(0.5, 1.5), None, (None, 2.0)])
        + calls.log_likelihoods([2, None, 7])
        + sky.log_likelihoods(["sun", None, None])
    )
    assert_allclose(Independent([place, calls, sky]).log_likelihoods(rows), expected)
    assert_array_equal(expected[1], 0)


GAUSSIAN, WIDE = Gaussian([0, 1], [1, 1]), Gaussian(np.arange(40), np.ones(40))
PAIRS = FullGaussian([[0, 0]], [np.eye(2)])


@pytest.mark.parametrize(
    ("emission", "observations", "message"),
    [
        (GAUSSIAN, [0.0] * 300 + [np.inf], "position 300: inf is not a finite"),
        (WIDE, [0.0, -np.inf], "position 1: -inf is not a finite"),
        (GAUSSIAN, [1.0, "2"], "position 1: '2' is not a number"),
        (GAUSSIAN, np.array([1j]), "position 0: 1j is not a number"),
        (GAUSSIAN, np.array(["2020-01-01"], "M8[ns]"), "position 0: .* is not a number"),
        (GAUSSIAN, np.zeros((3, 2)), "has 2 features, but the emission has 1"),
        (PAIRS, [[0, 0], [1, 2, 3]], "position 1: .* has 3 features"),
        (PAIRS, [[0, 0], [1, np.inf]], r"position 1: inf \(feature 1\)"),
        (Poisson([1]), [1, -1], "position 1: -1 is not a count"),
        (Poisson([1]), [1, 2, 0.5], "position 2: 0.5 is not a count"),
        (Poisson([1]), [np.inf], "position 0: inf is not a count"),
        (Multinomial([[0.5, 0.5]]), [[1, 1], [1, 0.5]], r"position 1: 0.5 \(feature 1\)"),
        (Independent([GAUSSIAN, GAUSSIAN]), [(1, 2), (1,)], "position 1: .* row of 2 columns"),
    ],
)
def test_bad_observations_are_named_with_their_place(emission, observations, message):
    with pytest.raises(ObservationError, match=message):
        emission.log_likelihoods(observations)
    with pytest.raises(ObservationError, match=message):
        emission.statistics(observations, np.ones((len(observations), emission.state_count)))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Categorical([[0.5, 0.4]]), r"\[0\] sums to 0.9"),
        (lambda: Categorical([[1.5, -0.5]]), r"\[0, 1\] is -0.5"),
        (lambda: Categorical([[np.nan, 1]]), r"\[0, 0\] is nan"),
        (lambda: Categorical([0.5, 0.5]), "2-dimensional"),
        (lambda: Categorical([[0.5, 0.5]], "ABC"), "3 symbols.* 2 columns"),
        (lambda: Categorical([[0.5, 0.5]], "AA"), "there twice"),
        (lambda: Categorical([[0.5, 0.5]], ["A", None]), "cannot be a symbol"),
        (lambda: Categorical([[0.5, 0.5]], missing=1), "both a symbol and the missing"),
        (lambda: Gaussian([0, 1], [1, 0]), r"variances\[1\] is 0"),
        (lambda: Gaussian([0, np.nan], [1, 1]), r"means\[1\] is nan"),
        (lambda: Gaussian([0, 1], [1]), "shape"),
        (lambda: Gaussian([], []), "empty"),
        (lambda: Gaussian([0], [1], variance_floor=0), "variance_floor"),
        (lambda: FullGaussian([[0, 0]], [[[1, 2], [2, 1]]]), r"\[0\] is not positive definite"),
        (lambda: FullGaussian([[0, 0]], [[[1, 0.5], [0, 1]]]), r"\[0, 0, 1\] is 0.5"),
        (lambda: FullGaussian([[0, 0]], [np.eye(3)]), "shape"),
        (lambda: Poisson([1, -2]), r"rates\[1\] is -2"),
        (lambda: Multinomial([[1.0]], trials=2.5), "trials"),
        (lambda: Mixture([[0.5, 0.5]], Poisson([1, 2, 3])), "need 2 components"),
        (lambda: Mixture([[1.0]], Poisson), "an emission is an instance"),
        (lambda: Independent([Poisson([1]), Poisson([1, 2])]), "numbers of states"),
        (lambda: Independent([Poisson([1])], widths=[1, 1]), "1 parts and 2 widths"),
    ],
)
def test_bad_parameters_are_named_with_their_place(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_typed_and_single_precision_rows_are_renormalised():
    for row in ([0.333] * 3, np.full(3, 1 / 3, np.float32)):
        assert_allclose(Categorical([row]).probabilities, 1 / 3, rtol=1e-15)


@pytest.mark.parametrize("states", [3, 40])
def test_gaussian_estimates_are_weighted_moments_at_any_offset(rng, states):
    values, weights = rng.integers(-50, 50, (700, 2)) / 8, rng.random((700, states))
    values[rng.random(values.shape) < 0.2] = np.nan
    weights[:, -1] = 0
    emission = Gaussian(np.zeros((states, 2)), np.ones((states, 2)))
    fitted = emission.reestimated(emission.statistics(values + 2.0**30, weights))
    for state, feature in np.ndindex(states - 1, 2):
        seen = ~np.isnan(values[:, feature])
        column, shares = values[seen, feature], weights[seen, state]
        mean, variance = np.average(column, weights=shares), np.cov(column, ddof=0, aweights=shares)
        assert_allclose(fitted.means[state, feature] - 2.0**30, mean, atol=1e-6)
        assert_allclose(fitted.variances[state, feature], variance, rtol=1e-8)
    assert_array_equal([fitted.means[-1], fitted.variances[-1]], [[0, 0], [1, 1]])


def test_a_column_or_frame_is_scored_by_position():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"sky": ["b", np.nan], "heat": [1.0, 2.0]}, index=[5, 6])
    sky = Categorical([[0.9, 0.1]], "ab")
    both = Independent([sky, Gaussian([0], [1])])
    assert sky.log_likelihoods(frame.sky).ravel() == pytest.approx([np.log(0.1), 0])
    assert both.log_likelihoods(frame) == pytest.approx(both.log_likelihoods([("b", 1), (None, 2)]))
