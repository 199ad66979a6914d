import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import HMM
from probmodels.emissions import Categorical, FullGaussian, Gaussian, Independent, Mixture, Poisson
from probmodels.errors import InputError
from probmodels.hmm import train_supervised
from probmodels.smoothers import MaximumLikelihood


def test_counts_nothing_across_sequences():
    hmm = train_supervised(["aab", "", "bb"], ["PPQ", "", "PQ"], smoother=MaximumLikelihood())
    assert hmm.states == ("P", "Q")
    assert_allclose(hmm.start, [1, 0])
    assert_allclose(hmm.transitions, [[1 / 3, 2 / 3], [0.5, 0.5]])
    assert hmm.emission == Categorical([[2 / 3, 1 / 3], [0, 1]], "ab")


def test_adds_one_by_default_over_declared_states_and_symbols():
    emission = Categorical.over("abc", missing="?")
    hmm = train_supervised(["a?b"], ["PPQ"], emission, states="QPR")
    assert hmm.states == ("Q", "P", "R")
    assert_allclose(hmm.start, [1 / 4, 2 / 4, 1 / 4])
    assert_allclose(hmm.transitions[1], [2 / 5, 2 / 5, 1 / 5])
    assert_allclose(hmm.emission.probabilities * 12, [[3, 6, 3], [6, 3, 3], [4, 4, 4]])


def test_gaussians_are_each_labels_moments_even_far_from_zero(simulate):
    values, states = simulate(Gaussian([[0, 1], [4, 2], [9, 9]], np.ones((3, 2))), 90_000)
    values += 1e9
    for family in (Gaussian, FullGaussian):
        emission = train_supervised([values], [states], family).emission
        for state in range(3):
            own = values[states == state] - 1e9
            assert_allclose(emission.means[state] - 1e9, own.mean(axis=0), atol=1e-6)
            covariance = np.cov(own.T, bias=True)
            if family is Gaussian:
                assert_allclose(emission.variances[state], covariance.diagonal(), atol=1e-7)
            else:
                assert_allclose(emission.covariances[state], covariance, atol=1e-7)


def test_mixtures_are_fitted_within_each_state(simulate):
    truth = Mixture([[0.3, 0.7], [0.5, 0.5]], Gaussian([0, 4, 2, 9], [1, 1, 1, 1]))
    values, states = simulate(truth, 8000)
    fitted = train_supervised([values], [states], Mixture.of(Gaussian, 2)).emission
    assert_allclose(np.sort(fitted.components.means.reshape(2, 2)), [[0, 4], [2, 9]], atol=0.15)
    assert_allclose(np.sort(fitted.weights), truth.weights, atol=0.03)


def test_mixed_columns():
    rows = [(1.0, 2, "sun"), (3.0, None, "sun"), (9.0, 7, "rain"), (11.0, 9, None)]
    emission = Independent.of(Gaussian, Poisson, Categorical)
    hmm = train_supervised([rows], [[8, 8, 3, 3]], emission, smoother=MaximumLikelihood())
    assert hmm.states == (3, 8)
    assert hmm.emission.parts == (
        Gaussian([10, 2], [1, 1]),
        Poisson([8, 2]),
        Categorical(np.eye(2), ["rain", "sun"]),
    )


@pytest.mark.parametrize(
    ("sequences", "labels", "options", "message"),
    [
        (["ab", "a"], ["PQ"], {}, "2 sequences, but labels for 1"),
        (["ab", "a"], ["PQ", "PP"], {}, "sequence 1 has 1 observations, but 2 labels"),
        (["ab"], [[None, None]], {}, "every label is missing"),
        (["ab"], ["PZ"], {"states": "PQ"}, "position 1 of sequence 0: the label 'Z'"),
        ([[1.0], [np.inf]], ["P", "Q"], {}, "position 0 of sequence 1: inf"),
        ([[1, 2]], ["PQ"], {}, "symbols, counts or measurements"),
        ([[(1.5, "a")]], ["P"], {}, "Independent.of"),
        (["ab"], ["PQ"], {"emission": Mixture}, r"Mixture\.of"),
        ([[1, 2]], ["PQ"], {"emission": Poisson([1])}, "1 states, not 2"),
    ],
)
def test_bad_input_is_named(sequences, labels, options, message):
    with pytest.raises(InputError, match=message):
        train_supervised(sequences, labels, **options)


def test_unlabelled_steps_are_learnt_from_too():
    sample = HMM([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], Gaussian([0, 5], [1, 1])).sample(
        2000, seed=0
    )
    labels = np.array(["low", "high"])[sample.path].tolist()
    few = [label if step % 100 == 0 else None for step, label in enumerate(labels)]
    model = train_supervised([sample.observations], [few])
    assert_allclose(model.transitions, [[0.8, 0.2], [0.1, 0.9]], atol=0.04)
    evaluation = model.evaluate([sample.observations], [labels])
    right = np.mean(np.array(model.viterbi(sample.observations).states) == labels)
    assert evaluation.accuracy == right > 0.99
    assert model.evaluate([sample.observations], [few]).steps == 20
