"""One huge score, as a sensor's error code gives, must not swallow the differences after it."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import HMM, baum_welch
from probmodels.arrays import log
from probmodels.emissions import Gaussian
from tests.enumeration import random_rows

G = Gaussian([0, 5], [1, 2])
STICKY = HMM([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], G)
READINGS = 9999.0, 999999999.0, 2147483647.0, -1e12, 1e19, 3.4e38, -1e100

pytestmark = pytest.mark.usefixtures("_pieces")


class Exact:
    """Every path's log weight as an exact sum of the floats that the parts give."""

    def __init__(self, hmm, seen, steps=None):
        scores, moves = hmm.emission.log_likelihoods(seen)[:steps], log(hmm.transitions)
        self.shape, self.weights = scores.shape, {}
        for path in itertools.product(range(scores.shape[1]), repeat=len(scores)):
            terms = [log(hmm.start)[path[0]], *scores[range(len(path)), path]]
            terms += [moves[pair] for pair in itertools.pairwise(path)]
            if min(terms) > -math.inf:
                self.weights[path] = sum(map(Fraction, terms))
        best = max(self.weights.values())
        self.losses = {path: best - weight for path, weight in self.weights.items()}
        total = math.fsum(math.exp(-loss) for loss in self.losses.values())
        self.shares = {path: math.exp(-loss) / total for path, loss in self.losses.items()}
        self.total = float(best) + math.log(total)

    def marginals(self):
        steps, states = self.shape
        single, pairs = np.zeros(self.shape), np.zeros((steps - 1, states, states))
        for path, share in self.shares.items():
            single[range(steps), path] += share
            pairs[range(steps - 1), path[:-1], path[1:]] += share
        return single, pairs


def random_case(seed):
    rng = np.random.default_rng(seed)
    states = rng.integers(2, 4)
    start, *transitions = random_rows(rng, states + 1, states, rng.choice([0, 0.4]))
    seen = rng.normal(size=rng.integers(2, 7)) * 2
    wild = rng.choice(len(seen), rng.integers(1, 3), replace=False)
    seen[wild] = rng.choice(READINGS, len(wild))
    emission = Gaussian(rng.normal(size=states), rng.choice([1, 2], states))
    return HMM(start, transitions, emission), seen


def test_an_error_code_leaves_the_later_steps_alone():
    seen = [2147483647, 5, 5, 5]
    assert_array_equal(STICKY.viterbi(seen).path, [1, 1, 1, 1])
    assert STICKY.path_entropy(seen) < 1e-3
    assert STICKY.sample_paths(seen, 200, seed=0).mean() > 0.99


def test_a_forced_state_forgets_its_huge_score():
    hmm = HMM([1, 0], [[0.9, 0.1], [0, 1]], G)
    found = hmm.posteriors([1e9, 0, 0, 5, 5])
    assert_allclose(found, hmm.posteriors([0, 0, 0, 5, 5]), atol=1e-12)
    assert_allclose(found[:, 1], [0, 0, 0.0015, 1, 1], atol=2e-4)


def test_one_code_in_a_long_sequence_acts_as_any_decisive_reading():
    seen = STICKY.sample(1000, seed=0).observations.copy()
    tame = seen.copy()
    seen[300], tame[300] = 999999999, 60
    assert_array_equal(STICKY.viterbi(seen).path, STICKY.viterbi(tame).path)
    assert_allclose(STICKY.posteriors(seen), STICKY.posteriors(tame), atol=1e-9)


def test_every_quantity_equals_exact_enumeration():
    for hmm, seen in map(random_case, range(120)):
        truth = Exact(hmm, seen)
        single, pairs = truth.marginals()
        assert hmm.log_likelihood(seen) == pytest.approx(truth.total, rel=1e-12)
        assert truth.losses[tuple(hmm.viterbi(seen).path)] < 1e-6
        assert_allclose(hmm.posteriors(seen), single, atol=1e-6)
        assert_allclose(hmm.pair_posteriors(seen), pairs, atol=1e-6)
        entropy = -math.fsum(p * math.log(p) for p in truth.shares.values() if p)
        assert hmm.path_entropy(seen) == pytest.approx(entropy, abs=1e-5)
        ranked = sorted(truth.losses.values())[:6]
        found = [truth.losses[tuple(each.path)] for each in hmm.best_paths(seen, 6)]
        assert [float(a - b) for a, b in zip(found, ranked, strict=True)] == pytest.approx(
            [0] * len(ranked), abs=1e-6
        )


def test_sampled_paths_follow_the_exact_posteriors():
    for seed, (hmm, seen) in enumerate(map(random_case, range(40))):
        paths = hmm.sample_paths(seen, 2000, seed=seed)
        shares = (paths[:, :, None] == np.arange(len(hmm.states))).mean(axis=0)
        assert_allclose(shares, Exact(hmm, seen).marginals()[0], atol=0.05)


def test_the_filter_is_exact_at_every_step():
    for hmm, seen in map(random_case, range(60)):
        stream = hmm.filter()
        for steps, reading in enumerate(seen, 1):
            expected = Exact(hmm, seen, steps).marginals()[0][-1]
            assert_allclose(stream.update(reading), expected, atol=1e-6)
        assert_allclose(hmm.filter().extend(seen), expected, atol=1e-6)


def test_a_batch_gives_each_sequence_its_own_answer():
    for hmm, seen in map(random_case, range(30)):
        batch = [np.clip(seen, -3, 3), seen, seen[::-1]] * 3
        answers = zip(batch, hmm.viterbi_many(batch), hmm.posteriors_many(batch), strict=True)
        for own, decoding, table in itertools.islice(answers, 3):
            truth = Exact(hmm, own)
            assert truth.losses[tuple(decoding.path)] < 1e-6
            assert_allclose(table, truth.marginals()[0], atol=1e-6)


def test_training_counts_the_exact_transitions():
    for hmm, seen in map(random_case, range(40)):
        counts = Exact(hmm, seen).marginals()[1].sum(axis=0)
        found = baum_welch(hmm, [seen], max_iterations=1, frozen="emission").model.transitions
        used = counts.sum(axis=1) > 1e-3
        assert_allclose(found[used], counts[used] / counts[used].sum(1, keepdims=True), atol=1e-4)
