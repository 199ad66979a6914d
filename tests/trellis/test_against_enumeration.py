import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels.errors import ImpossibleError
from probmodels.semirings import (
    Boolean,
    Counting,
    Entropy,
    KBest,
    LogSum,
    MaxProduct,
    SumProduct,
    Tropical,
)
from probmodels.trellis import Trellis
from tests.enumeration import Enumeration, log_space_passes, random_logs


def random_arrays(seed):
    """Fixed or changing transitions, with zeros, and weights mild or too far apart to rescale."""
    rng = np.random.default_rng(seed)
    states, steps = rng.integers(1, 5), rng.integers(1, 6)
    options = {"zeros": rng.choice([0, 0.15, 0.4]), "spread": rng.choice([1, 1, 60, 400, 3000])}
    moves = (steps - 1, states, states) if seed % 3 == 0 else (states, states)
    shapes = (steps, states), moves, (states,), (states,)
    return [random_logs(rng, *shape, **options) for shape in shapes]


@pytest.fixture(scope="module")
def cases():
    arrays = map(random_arrays, range(400))
    return [(Trellis(*each), Enumeration(*each)) for each in arrays]


@pytest.fixture(scope="module")
def possible(cases):
    found = [(trellis, truth) for trellis, truth in cases if truth.weights]
    assert 200 < len(found) < len(cases)
    return found


@pytest.mark.parametrize(
    ("semiring", "answer"),
    [
        (SumProduct(), lambda truth: truth.total),
        (LogSum(), lambda truth: truth.total),
        (MaxProduct(), lambda truth: truth.best),
        (Tropical(), lambda truth: truth.best),
        (Counting(), lambda truth: len(truth.weights)),
        (Boolean(), lambda truth: bool(truth.weights)),
        (KBest(4), lambda truth: tuple(truth.ranked[:4])),
        (Entropy(), lambda truth: (truth.total, truth.entropy)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_total(cases, semiring, answer):
    for trellis, truth in cases:
        assert trellis.total(semiring) == pytest.approx(answer(truth), rel=1e-12, abs=1e-11)


@pytest.mark.parametrize("semiring", [SumProduct(), LogSum(), MaxProduct(), Counting(), Entropy()])
def test_forward_and_backward_meet_in_the_total(cases, semiring):
    on_logs = {SumProduct: LogSum(), MaxProduct: Tropical()}.get(type(semiring), semiring)
    for trellis, _ in cases[:150]:
        for rows in zip(trellis.forward(semiring), trellis.backward(semiring), strict=True):
            total = on_logs.zero
            for before, after in zip(*rows, strict=True):
                total = on_logs.plus(total, on_logs.times(before, after))
            assert total == pytest.approx(trellis.total(semiring), rel=1e-11, abs=1e-10)


def test_every_entry_of_the_tables_is_exact_however_faint():
    for seed in range(1, 600, 3):
        arrays = random_arrays(seed)
        alpha, beta = log_space_passes(*arrays)
        assert_allclose(Trellis(*arrays).forward(SumProduct()), alpha, rtol=1e-12, atol=1e-11)
        assert_allclose(Trellis(*arrays).backward(SumProduct()), beta, rtol=1e-12, atol=1e-11)


def test_best_path(possible):
    for trellis, truth in possible:
        path, weight = trellis.best_path(MaxProduct())
        assert weight == pytest.approx(truth.best)
        assert truth.weights[tuple(path)] == pytest.approx(truth.best)
        assert tuple(trellis.best_path(Boolean()).path) in truth.weights


@pytest.mark.parametrize("k", [1, 3, 2000])
def test_best_paths(possible, k):
    for trellis, truth in possible[:120]:
        found = trellis.best_paths(k)
        assert len({tuple(path) for path, _ in found}) == len(found)
        assert_allclose([weight for _, weight in found], truth.ranked[:k], atol=1e-9)
        assert_allclose([truth.weights[tuple(path)] for path, _ in found], truth.ranked[:k])


def test_posteriors(possible):
    for trellis, truth in possible:
        assert_allclose(trellis.posteriors(), truth.posteriors, atol=1e-11)
        assert_allclose(trellis.pair_posteriors(), truth.pairs, atol=1e-11)
        assert trellis.entropy() == pytest.approx(truth.entropy, abs=1e-10)


def test_sampled_paths_follow_the_posterior(possible):
    draws = 3000
    for trellis, truth in possible[:40]:
        seen = Counter(map(tuple, trellis.sample_paths(draws, seed=1).tolist()))
        assert seen.keys() <= truth.shares.keys()
        for path, share in truth.shares.items():
            assert abs(seen[path] - draws * share) < 3 + 5 * math.sqrt(draws * share)


@pytest.mark.parametrize(
    "ask",
    [
        lambda trellis: trellis.best_path(Tropical()),
        lambda trellis: trellis.best_path(Boolean()),
        lambda trellis: trellis.best_paths(2),
        lambda trellis: trellis.sample_paths(2),
        Trellis.posteriors,
        Trellis.pair_posteriors,
        Trellis.entropy,
    ],
)
def test_a_trellis_with_no_path_has_no_best_answer(cases, ask):
    for trellis, truth in cases:
        if not truth.weights:
            with pytest.raises(ImpossibleError, match="position"):
                ask(trellis)


@pytest.mark.parametrize("states", [7, 13, 21, 32, 45, 300])
@pytest.mark.parametrize(("zeros", "spread"), [(0, 1), (0.3, 1), (0.93, 1), (0.3, 500)])
def test_every_layout_agrees_with_log_space_loops(states, zeros, spread):
    rng = np.random.default_rng(states)
    moves = random_logs(rng, states, states, zeros=zeros)
    np.fill_diagonal(moves, 0.0)
    scores = random_logs(rng, 120 if states < 100 else 8, states, zeros=zeros / 2, spread=spread)
    scores[:, 1] = -1.0
    trellis = Trellis(scores, moves)
    alpha, beta = log_space_passes(scores, moves, 0.0)
    total = np.logaddexp.reduce(alpha[-1])
    assert trellis.total(SumProduct()) == pytest.approx(total, rel=1e-12)
    assert_allclose(trellis.posteriors(), np.exp(alpha + beta - total), atol=1e-9)

    delta = scores[0]
    for row in scores[1:]:
        delta = (delta[:, None] + moves).max(axis=0) + row
    path, weight = trellis.best_path(Tropical())
    assert weight == pytest.approx(delta.max())
    walked = scores[range(len(path)), path].sum() + moves[path[:-1], path[1:]].sum()
    assert walked == pytest.approx(weight)
