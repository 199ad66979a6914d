"""What every built-in emission promises."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import parts
from probmodels.emissions import (
    Beta,
    Binomial,
    Categorical,
    FullGaussian,
    Gamma,
    Gaussian,
    Independent,
    LogNormal,
    Mixture,
    Multinomial,
    NegativeBinomial,
    Poisson,
    StudentT,
    VonMises,
)
from probmodels.errors import InputError
from probmodels.protocols import Sampleable, Trainable

TABLE = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
TILTED = [[[1.0, 0.8], [0.8, 2.0]], [[3.0, -1.0], [-1.0, 1.0]]]
EMISSIONS = {
    "numbered": (Categorical(TABLE), 4),
    "named": (Categorical(TABLE, ["sun", "fog", "rain"]), 4),
    "scalar": (Gaussian([0, 5], [1, 4]), 4),
    "vector": (Gaussian([[0, 1], [5, -2]], [[1, 2], [4, 0.5]]), 8),
    "full": (FullGaussian([[0, 1], [5, -2]], TILTED), 10),
    "poisson": (Poisson([2, 9]), 2),
    "poissons": (Poisson([[2, 1], [9, 30]]), 4),
    "multinomial": (Multinomial(TABLE, trials=12), 4),
    "mixture": (Mixture([[0.3, 0.7], [0.5, 0.5]], Gaussian([0, 6, 2, 9], [1, 1, 2, 1])), 10),
    "independent": (Independent([Gaussian([0, 5], [1, 4]), Categorical(TABLE, "abc")]), 8),
    "tied": (Gaussian([0, 5], [2, 2], is_tied=True), 3),
    "tied full": (FullGaussian([[0, 1], [5, -2]], TILTED[:1] * 2, is_tied=True), 7),
    "gamma": (Gamma([1, 5], [0.8, 3]), 4),
    "gamma with zeros": (Gamma([1, 5], [0.8, 3], [0.3, 0.1]), 6),
    "gammas": (Gamma([[1, 2], [5, 1]], [[0.8, 2], [3, 9]]), 8),
    "log-normal": (LogNormal([0, 2], [1, 0.5]), 4),
    "von Mises": (VonMises([3, 0.5], [0.8, 6]), 4),
    "beta": (Beta([0.7, 9], [2, 3]), 4),
    "student": (StudentT([0, 5], [1, 2], [3, 8]), 6),
    "negative binomial": (NegativeBinomial([2, 20], [1.5, 6]), 4),
    "binomial": (Binomial([0.2, 0.6], 12), 2),
}


@pytest.fixture(params=EMISSIONS)
def emission(request):
    return EMISSIONS[request.param][0]


def drawn(emission, steps):
    rng = np.random.default_rng(1)
    states = rng.integers(2, size=steps)
    return states, emission.sample(states, rng)


def with_gaps(observations):
    mask = np.random.default_rng(2).random(observations.shape) < 0.25
    return np.ma.array(observations, mask=mask)


def refitted(emission, observations, weights):
    return emission.reestimated(emission.statistics(observations, weights))


@pytest.mark.parametrize(("emission", "count"), EMISSIONS.values(), ids=EMISSIONS)
def test_counts_its_free_parameters(emission, count):
    assert parts.free_parameters(emission) == count


def test_is_a_value(emission):
    assert isinstance(emission, Trainable)
    assert isinstance(emission, Sampleable)
    assert pickle.loads(pickle.dumps(emission)) == emission == copy.deepcopy(emission)
    assert emission.reordered(np.array([1, 0])) != emission
    assert len(repr(emission)) < 300


def test_every_container_scores_alike(emission):
    _, observations = drawn(emission, 20)
    expected = emission.log_likelihoods(observations)
    backwards = observations[::-1].copy()[::-1]
    forms = observations.tolist(), observations.astype(object), backwards
    for form in (*forms, emission.prepared(observations)):
        assert_array_equal(emission.log_likelihoods(form), expected)
        assert_array_equal(emission.log_likelihoods(form[3:9]), expected[3:9])
        assert emission.log_likelihoods(form[:0]).shape == (0, 2)


def test_every_kind_of_gap_scores_alike(emission):
    masked = with_gaps(drawn(emission, 50)[1])
    assert_array_equal(emission.log_likelihoods(masked), emission.log_likelihoods(masked.tolist()))
    assert_allclose(emission.log_likelihoods([None, np.nan]), 0, atol=1e-15)


def test_reordering_permutes_the_scores(emission):
    _, observations = drawn(emission, 20)
    swapped = emission.reordered(np.array([1, 0])).log_likelihoods(observations)
    assert_allclose(swapped[:, ::-1], emission.log_likelihoods(observations))


@pytest.mark.parametrize("gaps", [False, True])
def test_estimating_from_its_own_samples_gives_it_back(emission, gaps):
    states, observations = drawn(emission, 40_000)
    fitted = emission
    for _ in range(3):
        fitted = refitted(
            fitted, with_gaps(observations) if gaps else observations, np.eye(2)[states]
        )
    gap = fitted.log_likelihoods(observations) - emission.log_likelihoods(observations)
    assert 0 < np.abs(gap[np.arange(len(states)), states]).mean() < 0.025


def test_statistics_add(emission):
    observations = with_gaps(drawn(emission, 900)[1])
    weights = np.random.default_rng(3).dirichlet([1, 1], 900)
    first, empty, rest = (
        emission.statistics(observations[part], weights[part])
        for part in (slice(0, 1), slice(0, 0), slice(1, None))
    )
    whole = refitted(emission, observations, weights).log_likelihoods(observations)
    for total in (first + empty + rest, empty + (rest + first)):
        summed = emission.reestimated(pickle.loads(pickle.dumps(total)))
        assert_allclose(summed.log_likelihoods(observations), whole, rtol=1e-10, atol=1e-14)


def test_reestimating_never_lowers_the_weighted_score(emission):
    observations = with_gaps(drawn(emission, 300)[1])
    weights = np.random.default_rng(3).dirichlet([1, 1], 300)
    scores = []
    for _ in range(8):
        scores.append((weights * emission.log_likelihoods(observations)).sum())
        emission = refitted(emission, observations, weights)
    assert scores[1] > scores[0]
    assert np.diff(scores).min() > -1e-9


def test_a_state_without_weight_keeps_its_parameters(emission):
    _, observations = drawn(emission, 50)
    fitted = refitted(emission, observations, np.tile([1.0, 0.0], (50, 1)))
    before, after = emission.log_likelihoods(observations), fitted.log_likelihoods(observations)
    assert np.array_equal(after[:, 1], before[:, 1]) != getattr(emission, "is_tied", False)


def test_freezing_everything_changes_nothing(emission):
    states, observations = drawn(emission, 50)
    found = emission.statistics(observations, np.eye(2)[states])
    assert parts.reestimated(emission, found, frozen=emission.parameter_names) == emission


def test_refuses_weights_and_states_that_do_not_fit(emission):
    with pytest.raises(InputError, match="weights must have shape"):
        emission.statistics(drawn(emission, 5)[1], np.ones((4, 2)))
    with pytest.raises(InputError, match=r"states\[1\] is 2"):
        emission.sample(np.array([0, 2]), np.random.default_rng(0))
