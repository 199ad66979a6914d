"""Every quantity against enumeration, whole and cut into spans of a few steps."""

import math

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import HMM
from probmodels.arrays import log
from probmodels.emissions import Categorical, Gaussian
from probmodels.errors import ImpossibleError
from probmodels.hmm.sequences import Sequences
from probmodels.trellis import marginals, spans
from tests.enumeration import Enumeration, log_space_passes, random_rows


def random_case(seed):
    rng = np.random.default_rng(seed)
    states, steps, zeros = rng.integers(1, 4), rng.integers(1, 7), rng.choice([0, 0.4])
    if seed % 2:
        emission, seen = (
            Categorical(random_rows(rng, states, 3, zeros)),
            rng.integers(3, size=steps),
        )
    else:
        spread = rng.choice([1, 15, 50])
        emission = Gaussian(rng.normal(size=states) * spread, np.ones(states))
        seen = rng.normal(size=steps) * spread
    start, *transitions, end = random_rows(rng, states + 2, states, zeros)
    return HMM(start, transitions, emission, end=None if seed % 3 else end), seen


def enumerated(hmm, seen, allowed=True):
    scores = np.where(allowed, hmm.emission.log_likelihoods(seen), -np.inf)
    end = None if hmm.end is None else log(hmm.end)
    return Enumeration(scores, log(hmm.transitions), log(hmm.start), end)


def close(value):
    return pytest.approx(value, rel=1e-12, abs=1e-10)


@pytest.mark.usefixtures("_pieces")
def test_every_quantity_equals_enumeration():
    for hmm, seen in map(random_case, range(200)):
        truth = enumerated(hmm, seen)
        assert hmm.log_likelihood(seen) == close(truth.total)
        assert hmm.forward(seen).log_likelihood == close(truth.total)
        assert hmm.backward(seen).log_likelihood == close(truth.total)
        if not truth.weights:
            continue
        best = hmm.viterbi(seen, table=True)
        assert best.log_probability == close(truth.best)
        assert truth.weights[tuple(best.path)] == close(truth.best)
        assert hmm.path_log_probability(seen, best.path) == close(truth.best)
        assert_allclose(hmm.posteriors(seen), truth.posteriors, atol=1e-10)
        assert_allclose(hmm.pair_posteriors(seen), truth.pairs, atol=1e-10)
        assert hmm.path_entropy(seen) == close(truth.entropy)
        assert [b.log_probability for b in hmm.best_paths(seen, 4)] == close(truth.ranked[:4])
        likeliest = hmm.posterior_decode(seen)
        assert truth.posteriors[range(len(seen)), likeliest.path] == close(truth.posteriors.max(1))
        assert likeliest.log_probability == close(truth.weights.get(tuple(likeliest.path), -np.inf))
        if hmm.end is None:
            assert best.log_delta[-1].max() == close(truth.best)


@pytest.mark.usefixtures("_pieces")
def test_expected_counts_equal_enumeration():
    for hmm, seen in map(random_case, range(150)):
        sequences = [seen, seen[:0], seen[::-1], seen[:1]]
        truths = [enumerated(hmm, each) for each in sequences if len(each)]
        if not all(truth.weights for truth in truths):
            continue
        joined = Sequences.of(sequences)
        batch = hmm._chain.batch(joined)
        pieces = marginals.marginal_pieces(batch)
        found = [span for piece in pieces for span in marginals.marginals(batch, piece, "summed")]
        for ours, theirs in [
            (lambda span: span.log_total, lambda truth: truth.total),
            (
                lambda span: span.states[span.openings].sum(axis=0),
                lambda truth: truth.posteriors[0],
            ),
            (lambda span: span.arcs, lambda truth: truth.pairs.sum(axis=0)),
        ]:
            assert_allclose(sum(map(ours, found)), sum(map(theirs, truths)), rtol=1e-12, atol=1e-10)
        table = np.concatenate([span.states for span in found])
        assert_allclose(table, np.concatenate([truth.posteriors for truth in truths]), atol=1e-10)
        assert [span.first for span in found] == np.cumsum([0, *(len(s.states) for s in found)])[
            :-1
        ].tolist()


@pytest.mark.usefixtures("_pieces")
def test_known_and_forbidden_states():
    for seed in range(80):
        hmm, seen = random_case(seed)
        rng, shape = np.random.default_rng(seed), (len(seen), len(hmm.states))
        step, state = (int(rng.integers(size)) for size in shape)
        mask = rng.random(shape) < 0.2
        allowed = ~mask
        allowed[step, np.arange(shape[1]) != state] = False
        truth = enumerated(hmm, seen, allowed)
        listed = {at: np.flatnonzero(row).tolist() for at, row in enumerate(mask)}
        each_step = [state if at == step else None for at in range(len(seen))]
        assert hmm.log_likelihood(seen, known=each_step, forbidden=listed) == close(truth.total)
        scores = hmm.log_likelihood_many(
            [seen, seen], known=[None, {step: state}], forbidden=[None, mask]
        )
        assert scores == close([hmm.log_likelihood(seen), truth.total])
        if truth.weights:
            facts = {"known": {step: state}, "forbidden": mask}
            assert hmm.viterbi(seen, **facts).log_probability == close(truth.best)
            assert hmm.best_paths(seen, 2, **facts)[0].log_probability == close(truth.best)
            assert_allclose(hmm.posteriors(seen, **facts), truth.posteriors, atol=1e-10)
            assert_allclose(hmm.pair_posteriors(seen, **facts), truth.pairs, atol=1e-10)
            assert hmm.path_entropy(seen, **facts) == close(truth.entropy)
            assert hmm.posterior_decode(seen, **facts).path[step] == state
            assert set(map(tuple, hmm.sample_paths(seen, 9, **facts))) <= set(truth.weights)
            forward, backward = hmm.forward(seen, **facts), hmm.backward(seen, **facts)
            shares = np.exp(forward.log_alpha + backward.log_beta - truth.total)
            assert_allclose(shares, truth.posteriors, atol=1e-10)
            assert hmm.forward_many([seen], known=[each_step], forbidden=[mask]) == [forward]


@pytest.mark.usefixtures("_pieces")
def test_the_filter_follows_the_forward_table():
    for hmm, seen in map(random_case, range(120)):
        alpha = hmm.forward(seen).log_alpha
        totals = np.logaddexp.reduce(alpha, axis=1)
        if totals[-1] == -math.inf:
            continue
        stepwise, chunked = hmm.filter(), hmm.filter()
        assert_allclose(stepwise.forecast(), hmm.start)
        for step, observation in enumerate(seen):
            assert_allclose(
                stepwise.update(observation), np.exp(alpha[step] - totals[step]), atol=1e-10
            )
            assert stepwise.log_likelihood == close(totals[step])
        for chunk in (seen[:1], [], seen[1:]):
            chunked.extend(chunk)
        assert (chunked.steps, chunked.log_likelihood) == (len(seen), close(totals[-1]))
        for steps in (1, 2, 37):
            ahead = stepwise.belief @ np.linalg.matrix_power(hmm.transitions, steps)
            assert_allclose(chunked.forecast(steps), ahead, atol=1e-10)


def test_the_filter_keeps_a_faded_state_and_survives_an_error():
    stream = HMM([0.5, 0.5], np.eye(2), Categorical([[0.9, 0.1, 0], [0.1, 0.8, 0.1]])).filter()
    for _ in range(400):
        stream.update(0)
    with pytest.raises(ValueError, match=r"position 401: .*9"):
        stream.extend([0, 9])
    assert stream.update(2).tolist() == [0, 1]
    assert stream.log_likelihood == pytest.approx(-924.029769)


@pytest.mark.usefixtures("_pieces")
def test_the_place_where_a_sequence_becomes_impossible():
    hmm = HMM([1, 0], np.eye(2), Categorical(np.eye(2)))
    for position in range(8):
        seen = [0] * position + [1] + [0] * 3
        stream = hmm.filter()
        for ask in (hmm.viterbi, hmm.posteriors, stream.extend):
            with pytest.raises(ImpossibleError, match=f"position {position}:"):
                ask(seen)
        stream.extend([0, 0])
        with pytest.raises(ImpossibleError, match=f"position {position + 2}:"):
            stream.extend(seen)
    with pytest.raises(ImpossibleError, match=r"position 6: .* may end it"):
        HMM([1, 0], np.eye(2), hmm.emission, end=[0, 1]).posteriors([0] * 7)


def test_a_long_left_to_right_sequence_moves_between_both_arithmetics(monkeypatch):
    monkeypatch.setattr(spans, "SPAN_CELLS", 300)
    monkeypatch.setattr(marginals, "_WHOLE_CELLS", 0)
    moves = np.array([[0.99, 0.01, 0], [0, 0.99, 0.01], [0, 0, 1]])
    hmm = HMM([1, 0, 0], moves, Gaussian([0, 3, 6], [1, 1, 1]))
    seen = np.repeat([0.0, 6, 0, 3, 6], [200, 150, 700, 200, 100])
    alpha, beta = log_space_passes(hmm.emission.log_likelihoods(seen), log(moves), log(hmm.start))
    total = np.logaddexp.reduce(alpha[-1])
    assert hmm.log_likelihood(seen) == close(total)
    assert_allclose(hmm.forward(seen).log_alpha, alpha, rtol=1e-12)
    assert_allclose(hmm.backward(seen).log_beta, beta, rtol=1e-12)
    assert_allclose(hmm.posteriors(seen), np.exp(alpha + beta - total), atol=1e-9)


@pytest.mark.parametrize("states", [2, 13, 64])
def test_agrees_with_hmmlearn_on_any_number_of_threads(states):
    rng = np.random.default_rng(states)
    start, *transitions = random_rows(rng, states + 1, states, zeros=0)
    hmm = HMM(start, transitions, Categorical(random_rows(rng, states, 9, zeros=0)))
    peer = CategoricalHMM(states, implementation="scaling")
    peer.startprob_, peer.transmat_ = hmm.start, hmm.transitions
    peer.emissionprob_ = hmm.emission.probabilities
    lengths = [200_000 // states, *rng.integers(1, 3000 // states, size=100)]
    sequences = [rng.integers(9, size=length) for length in lengths]
    column = np.concatenate(sequences)[:, None]

    scores, tables = hmm.log_likelihood_many(sequences), hmm.posteriors_many(sequences)
    paths = hmm.viterbi_many(sequences)
    assert scores.sum() == pytest.approx(peer.score(column, lengths), rel=1e-11)
    assert_allclose(np.concatenate(tables), peer.predict_proba(column, lengths), atol=1e-9)
    best = sum(each.log_probability for each in paths)
    assert best == pytest.approx(peer.decode(column, lengths)[0], rel=1e-11)
    assert hmm.path_log_probability(sequences[0], paths[0].path) == pytest.approx(
        paths[0].log_probability, rel=1e-11
    )

    assert_array_equal(hmm.log_likelihood_many(sequences, workers=2), scores)
    assert hmm.viterbi_many(sequences, workers=2) == paths
    assert all(map(np.array_equal, hmm.posteriors_many(sequences, workers=2), tables))


@pytest.mark.parametrize("states", [1, 2, 3, 4, 13])
@pytest.mark.parametrize("zeros", [0, 0.4])
def test_sequences_that_share_slots_give_what_they_give_alone(states, zeros):
    rng = np.random.default_rng(states)
    start, *transitions = random_rows(rng, states + 1, states, zeros)
    hmm = HMM(start, transitions, Categorical(random_rows(rng, states, 50, zeros)))
    lengths = [0, 1, *rng.integers(0, 120, size=29), 1, 0]
    sequences = [hmm.sample(length, seed=rng).observations for length in lengths]
    assert hmm.viterbi_many(sequences) == list(map(hmm.viterbi, sequences))
    assert hmm.log_likelihood_many(sequences) == close(list(map(hmm.log_likelihood, sequences)))
    tables = zip(
        sequences, hmm.forward_many(sequences), hmm.posteriors_many(sequences), strict=True
    )
    for seen, forward, posteriors in tables:
        assert_allclose(forward.log_alpha, hmm.forward(seen).log_alpha, rtol=1e-13)
        assert_allclose(posteriors, hmm.posteriors(seen), atol=1e-13)
