"""Defaults that rule out no ordinary data, and numbers at the edge of what a float holds."""

import math

import numpy as np
import pytest

from probmodels import HMM
from probmodels.emissions import Categorical, Gaussian, Multinomial, Poisson
from probmodels.errors import InputError
from probmodels.hmm import fit_hmm, train_supervised
from probmodels.smoothers import AddLambda

COUNTS = [(1, 0), (0, 0), (2, 0), (7, 0), (9, 0), (8, 0)]


def test_a_count_that_training_never_saw_stays_possible():
    learnt = fit_hmm([COUNTS], 2, Poisson).model, train_supervised([COUNTS], ["aaabbb"], Poisson)
    for hmm in learnt:
        assert math.isfinite(hmm.log_likelihood([(1, 0), (8, 1)]))


def test_one_column_is_no_multinomial():
    with pytest.raises(InputError, match="Categorical"):
        fit_hmm([[0] * 20 + [2] * 20], 2, Multinomial)


@pytest.mark.parametrize(
    "sequences",
    [[[[1], [2], [2], [4]], [[1], [3], [4]]], *([list(range(10))] * n for n in (20, 21))],
)
def test_the_outer_level_is_the_sequences_in_fitting_and_inference(sequences):
    fit = fit_hmm(sequences, 2, Categorical, restarts=2)
    assert fit.model.log_likelihood_many(sequences).sum() == pytest.approx(fit.log_likelihoods[-1])


@pytest.mark.parametrize("rate", [1e6, 1e10, 1e15])
def test_a_huge_count_keeps_its_precision(rate):
    stirling = -0.5 * math.log(2 * math.pi * rate) - 1 / (12 * rate)
    assert Poisson([rate]).log_likelihoods([rate]).item() == pytest.approx(stirling, abs=1e-9)
    halves = Multinomial([[0.5, 0.5]]).log_likelihoods([[rate, rate]]).item()
    assert halves == pytest.approx(-0.5 * math.log(math.pi * rate) - 1 / (8 * rate), abs=1e-9)


def test_an_integer_past_every_float_gets_our_own_error():
    with pytest.raises(InputError, match=r"position 1: .* too large"):
        HMM([1], np.eye(1), Gaussian([0], [1])).viterbi([0, 10**400])
    with pytest.raises(InputError, match="pseudocount must be from 0"):
        AddLambda(10**400)
