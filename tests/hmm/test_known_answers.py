import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import HMM
from probmodels.emissions import Categorical, Gaussian
from probmodels.errors import ImpossibleError
from probmodels.semirings import Counting

STICKY = [[0.75, 0.25], [0.25, 0.75]]
COINS = Categorical([[0.9, 0.1], [0.2, 0.8]])
MODEL = HMM([0.5, 0.5], STICKY, COINS)
COURSE = [[0.3, 0.7], [0.8, 0.2]], [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]], [0.6, 0.4]


def near(value):
    return pytest.approx(value, abs=1e-6)


def test_best_paths_count_and_entropy():
    transitions, emissions, start = COURSE
    hmm, seen = HMM(start, transitions, Categorical(emissions)), [1, 2, 1, 0]
    best = hmm.best_paths(seen, 3)
    assert [each.states for each in best] == [[0, 1, 0, 0], [0, 1, 0, 1], [0, 1, 1, 0]]
    assert_allclose(np.exp([b.log_probability for b in best]), [0.0036288, 0.00169344, 0.0008064])
    assert hmm.trellis(seen).total(Counting()) == 16
    assert hmm.trellis([0] * 200).total(Counting()) == 2**200
    assert hmm.path_entropy(seen) == near(1.605379)


def test_a_long_sequence_does_not_underflow():
    best = MODEL.viterbi([0] * 5000)
    assert MODEL.log_likelihood([0] * 5000) == near(-1815.064698)
    assert best.segments == [(0, 0, 5000)]
    assert best.log_probability == near(-1965.618406)


def test_an_impossible_sequence_scores_minus_infinity_and_cannot_be_decoded():
    hmm = HMM([1, 0], np.eye(2), Categorical(np.eye(2)))
    assert hmm.log_likelihood([0, 1]) == hmm.forward([0, 1]).log_likelihood == -math.inf
    for ask in (hmm.viterbi, hmm.posteriors, hmm.path_entropy, hmm.filter().extend):
        with pytest.raises(ImpossibleError, match="position 1:"):
            ask([0, 1])
    for ask in (hmm.viterbi_many, hmm.posteriors_many):
        with pytest.raises(ImpossibleError, match="position 1 of sequence 2:"):
            ask([[0, 0], [], [0, 1, 0]])


def test_a_state_that_fades_can_come_back():
    hmm = HMM([0.5, 0.5], np.eye(2), Categorical([[0.9, 0.1], [0.1, 0.9]]))
    seen = [0] * 400 + [1] * 800
    assert hmm.log_likelihood(seen) == near(-1006.015597)
    assert_allclose(hmm.posteriors(seen)[:, 1], 1)


def test_a_faded_state_can_be_the_only_one_left():
    hmm = HMM([0.5, 0.5], np.eye(2), Categorical([[0.9, 0.1, 0], [0.1, 0.8, 0.1]]))
    assert hmm.log_likelihood([0] * 400 + [2]) == near(-924.029769)


def test_outliers():
    assert HMM([1, 0], np.eye(2), Gaussian([0, 60], [1, 1])).log_likelihood([0, 60]) == near(
        -1801.837877
    )
    hmm = HMM([0.5, 0.5], STICKY, Gaussian([0, 3], [1, 1]))
    assert hmm.log_likelihood([0, 103, 0]) == near(-5006.156984)


def test_left_to_right_posteriors():
    hmm = HMM([1, 0, 0], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]], Categorical(np.ones((3, 1))))
    assert_allclose(hmm.posteriors([0, 0, 0]), [[1, 0, 0], [0.5, 0.5, 0], [0.25, 0.5, 0.25]])


@pytest.mark.parametrize(
    "seen", [[0, None, 1], [0, math.nan, 1], np.ma.array([0, 7, 1], mask=[0, 1, 0])]
)
def test_a_missing_observation(seen):
    assert MODEL.log_likelihood(seen) == near(-1.528434)


def test_a_batch_with_an_empty_sequence():
    batch = [[0], [], [0, 1]]
    assert_allclose(np.exp(MODEL.log_likelihood_many(batch)), [0.55, 1, 0.18625])
    assert MODEL.viterbi_many(batch) == [MODEL.viterbi(each) for each in batch]
    assert MODEL.forward_many(batch) == [MODEL.forward(each) for each in batch]
    assert MODEL.viterbi([]).states == MODEL.viterbi([]).segments == []
    assert [table.shape for table in MODEL.posteriors_many(batch)] == [(1, 2), (0, 2), (2, 2)]


def test_end_weights():
    hmm = HMM([0.5, 0.5], STICKY, COINS, end=[0, 1])
    best = hmm.viterbi([0, 0])
    assert best.states == [0, 1]
    assert math.exp(best.log_probability) == pytest.approx(0.0225)
    assert math.exp(hmm.log_likelihood([0, 0])) == pytest.approx(0.0375)
    assert all(hmm.sample(5, seed=seed).path[-1] == 1 for seed in range(20))


@pytest.mark.parametrize("states", [2, 7, 21, 45])
@pytest.mark.parametrize("workers", [1, 3])
def test_ties_go_to_the_lowest_state(states, workers):
    flat = np.full((states, states), 1 / states)
    hmm = HMM(flat[0], flat, Categorical(np.ones((states, 1))))
    assert not hmm.viterbi([0] * 9).path.any()
    batch = np.zeros((100, 700), int)
    assert not any(each.path.any() for each in hmm.viterbi_many(batch, workers=workers))


def test_named_states_and_symbols():
    bases = Categorical([[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1]], symbols="ACGT")
    hmm = HMM([0.5, 0.5], STICKY, bases, states=("AT", "GC"))
    assert hmm.viterbi("ATTAGCCGC").segments == [("AT", 0, 4), ("GC", 4, 9)]
    assert hmm.log_likelihood("ATTG") == hmm.log_likelihood(list("ATTG"))
