"""Long sequences against the textbook recursions on logarithms, in long doubles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import HMM, baum_welch
from probmodels.arrays import log, normalize
from probmodels.emissions import Categorical, Gaussian
from probmodels.trellis import spans, windows

STEPS = 2_503


@pytest.fixture
def outcomes(monkeypatch):
    """Whether each sweep that was tried in windows could keep them."""
    found = []

    def spy(self, run=windows.Windows.run):
        found.append(out := run(self))
        return out

    monkeypatch.setattr(windows, "_LEAST_CELLS", 0)
    monkeypatch.setattr(windows.Windows, "run", spy)
    return found


def textbook(hmm, steps):
    """log alpha, log beta, the log total and the expected moves."""
    scores = hmm.emission.log_likelihoods(steps).astype(np.longdouble)
    moves, total = log(hmm.transitions), np.logaddexp.reduce
    alpha, beta = scores.copy(), np.zeros_like(scores)
    alpha[0] += log(hmm.start)
    beta[-1] = 0 if hmm.end is None else log(hmm.end)
    for step in range(1, len(scores)):
        alpha[step] += total(alpha[step - 1, :, None] + moves, axis=0)
        beta[-step - 1] = total(moves + scores[-step] + beta[-step], axis=1)
    whole = total(alpha[-1] + beta[-1])
    pairs = alpha[:-1, :, None] + moves + (scores + beta)[1:, None] - whole
    return [np.array(each, float) for each in (alpha, beta, whole, np.exp(pairs).sum(axis=0))]


def assert_exact(hmm, steps):
    with np.errstate(all="ignore"):
        alpha, beta, whole, moves = textbook(hmm, steps)
        shares = np.exp(alpha + beta - whole)
        filtered = normalize(np.exp(alpha - alpha.max(axis=1, keepdims=True)))
    assert hmm.log_likelihood(steps) == pytest.approx(whole, rel=1e-14)
    assert_allclose(hmm.forward(steps).log_alpha, alpha, rtol=1e-12)
    assert_allclose(hmm.backward(steps).log_beta, beta, rtol=1e-12, atol=1e-12)
    assert_allclose(hmm.posteriors(steps), shares, atol=1e-10)
    assert_allclose(hmm.filtered(steps), filtered, atol=1e-10)
    assert_allclose(hmm.filter().extend(steps), filtered[-1], atol=1e-10)
    assert_allclose(hmm.pair_posteriors(steps).sum(axis=0), moves, atol=1e-9)
    learnt = baum_welch(hmm, [steps], max_iterations=1).model.transitions
    assert_allclose(learnt, normalize(moves), atol=1e-10)

    delta = hmm.emission.log_likelihoods(steps).astype(np.longdouble)
    delta[0] += log(hmm.start)
    for step in range(1, len(delta)):
        delta[step] += (delta[step - 1, :, None] + log(hmm.transitions)).max(axis=0)
    best = float((delta[-1] + (0 if hmm.end is None else log(hmm.end))).max())
    decoded, (first, second) = hmm.viterbi(steps, table=True), hmm.best_paths(steps, 2)
    assert_allclose(decoded.log_delta, delta.astype(float), rtol=1e-12, atol=1e-12)
    assert first.path.tolist() == decoded.path.tolist()
    for found, weight in (decoded, best), (second, second.log_probability):
        assert found.log_probability == pytest.approx(weight, rel=1e-12)
        assert hmm.path_log_probability(steps, found.path) == pytest.approx(weight, rel=1e-12)


def sticky(states, stay):
    return np.where(np.eye(states, dtype=bool), stay, (1 - stay) / (states - 1))


@pytest.mark.parametrize("states", [2, 3, 5, 8, 13])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_chain_that_forgets_runs_in_windows(states, is_cut, outcomes, monkeypatch):
    if is_cut:
        monkeypatch.setattr(spans, "SPAN_CELLS", 1_100 * states)
        monkeypatch.setattr("probmodels.trellis.marginals._WHOLE_CELLS", 0)
    rng = np.random.default_rng(states)
    moves, end = rng.dirichlet(np.full(states, 5.0), states), rng.random(states)
    emission = Gaussian(rng.normal(0, 5, states), rng.uniform(0.5, 2, states))
    hmm = HMM(np.eye(states)[1], moves, emission, end=end)
    steps = rng.normal(0, 5, STEPS + states)
    steps[rng.random(len(steps)) < 0.05] = np.nan
    assert_exact(hmm, steps)
    assert len(outcomes) > 8
    assert any(len(out.pointers) for out in outcomes) == is_cut
    assert all(outcomes)


def test_states_that_a_symbol_rules_out(outcomes):
    moves = [[0.9, 0.1, 0], [0, 0.5, 0.5], [0.3, 0, 0.7]]
    hmm = HMM([1, 0, 0], moves, Categorical([[0.9, 0.1, 0], [0, 0.5, 0.5], [0.2, 0, 0.8]]))
    assert_exact(hmm, hmm.sample(STEPS, seed=0).observations)
    assert any(outcomes)


def test_a_slower_chain_takes_a_longer_margin(outcomes):
    hmm = HMM([0.5, 0.5], sticky(2, 0.95), Gaussian([0, 0.5], [1, 1]))
    assert_exact(hmm, hmm.sample(20_000, seed=0).observations)
    assert all(outcomes[:4])


@pytest.mark.parametrize("moves", [sticky(2, 0.8), sticky(2, 0.9999), np.eye(2), [[0, 1], [1, 0]]])
@pytest.mark.parametrize("trial_passes", [False, True])
def test_a_chain_that_remembers_runs_whole(moves, trial_passes, outcomes, monkeypatch):
    monkeypatch.setattr(spans, "SPAN_CELLS", 2_400)
    if trial_passes:  # It only saves time: the answer rests on the test at the joins.
        monkeypatch.setattr(windows, "_NEAR", np.inf)
    hmm = HMM([0.9, 0.1], moves, Gaussian([0, 0.01], [1, 1]))
    assert_exact(hmm, hmm.sample(STEPS, seed=0).observations)
    assert outcomes
    assert not any(outcomes)


def test_an_impossible_step_is_found(outcomes):
    hmm = HMM([0.5, 0.5], sticky(2, 0.6), Categorical([[0.9, 0.1, 0], [0.2, 0.8, 0]]))
    for position in 0, 5, 330, 1_000, STEPS - 1:
        steps = hmm.sample(STEPS, seed=0).observations.copy()
        steps[position] = 2
        assert hmm.log_likelihood(steps) == -np.inf
        with pytest.raises(ValueError, match=f"position {position}\\b"):
            hmm.posteriors(steps)


def test_sampled_paths_follow_the_posteriors(outcomes):
    hmm = HMM([0.5, 0.5], sticky(2, 0.7), Gaussian([0, 1], [1, 1]), end=[1, 0.1])
    steps = hmm.sample(STEPS, seed=0).observations
    shares = hmm.sample_paths(steps, 1_000, seed=0).mean(axis=0)
    assert all(outcomes)
    assert_allclose(shares, hmm.posteriors(steps)[:, 1], atol=0.075)


@pytest.mark.parametrize("position", [3, 335, 1_000, STEPS - 1])
@pytest.mark.parametrize("reading", [1e4, 1e9])
def test_a_wild_reading_leaves_the_rest_of_the_path_alone(position, reading, outcomes, monkeypatch):
    monkeypatch.setattr(spans, "SPAN_CELLS", 2_400)
    hmm = HMM([0.5, 0.5], sticky(2, 0.7), Gaussian([0, 1], [1, 1]))
    steps = hmm.sample(STEPS, seed=0).observations.copy()
    steps[position] = 30
    expected = hmm.viterbi(steps).path
    assert any(outcomes)
    steps[position] = reading
    assert hmm.viterbi(steps).path.tolist() == expected.tolist()
