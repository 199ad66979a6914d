"""Every way of arranging the work gives the answers of a plain forward-backward on logarithms."""

import numpy as np
import pytest
from scipy.special import logsumexp

from probmodels import HMM
from probmodels.emissions import Gaussian


def plain(hmm, values):
    """The log-likelihood, the posteriors, the pair posteriors and the best path's log weight."""
    with np.errstate(divide="ignore"):
        start, moves = np.log(hmm.start), np.log(hmm.transitions)
    scores = hmm.emission.log_likelihoods(values)
    alpha, beta, delta = scores.copy(), np.zeros_like(scores), start + scores[0]
    alpha[0] += start
    for t in range(1, len(values)):
        alpha[t] += logsumexp(alpha[t - 1][:, None] + moves, axis=0)
        beta[-t - 1] = logsumexp(moves + scores[-t] + beta[-t], axis=1)
        delta = (delta[:, None] + moves).max(axis=0) + scores[t]
    total = logsumexp(alpha[-1])
    pairs = alpha[:-1, :, None] + moves + (scores + beta)[1:, None]
    with np.errstate(under="ignore"):
        return total, np.exp(alpha + beta - total), np.exp(pairs - total), delta.max()


@pytest.mark.parametrize("states", [3, 11, 13])
def test_a_ragged_batch_with_empty_sequences(states):
    rng = np.random.default_rng(states)
    rows = rng.dirichlet(np.ones(states), states + 1)
    hmm = HMM(rows[0], rows[1:], Gaussian(rng.normal(0, 1, states), np.ones(states)))
    lengths = rng.permutation([0, 0, 1, 2, *rng.integers(100, 400, 17)])
    sequences = [rng.normal(0, 2, length) for length in lengths]
    found = zip(
        sequences,
        hmm.log_likelihood_many(sequences),
        hmm.posteriors_many(sequences),
        hmm.viterbi_many(sequences),
        strict=True,
    )
    for values, total, table, decoding in found:
        if not len(values):
            assert (total, len(table), len(decoding.path)) == (0, 0, 0)
            continue
        expected, posteriors, _, best = plain(hmm, values)
        assert total == pytest.approx(expected, rel=1e-12)
        assert table == pytest.approx(posteriors, abs=1e-10)
        assert hmm.path_log_probability(values, decoding.path) == pytest.approx(best, rel=1e-12)


@pytest.mark.parametrize(("states", "band"), [(3, 1), (10, 1), (21, 2), (40, 3)])
def test_left_to_right_states_that_underflow(states, band):
    moves = np.triu(np.tril(np.ones((states, states)), band)) + 9 * np.eye(states)
    emission = Gaussian(5.0 * np.arange(states), np.ones(states))
    hmm = HMM(np.eye(states)[0], moves / moves.sum(axis=1, keepdims=True), emission)
    values = np.roll(hmm.sample(200, seed=states).observations, 15)  # The end comes first.
    total, posteriors, pairs, _ = plain(hmm, values)
    assert hmm.log_likelihood(values) == pytest.approx(total, rel=1e-12)
    assert np.abs(hmm.posteriors(values) - posteriors).max() < 1e-8
    assert np.abs(hmm.pair_posteriors(values) - pairs).max() < 1e-8
