import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels.compiled.exponential import exponentiate
from probmodels.errors import ProbModelsError
from probmodels.semirings import Counting, SumProduct, Tropical
from probmodels.trellis import Lattice, Trellis
from tests.enumeration import Enumeration, random_logs

NEVER = -math.inf


def test_transitions_that_differ_at_each_step():
    swap, stay = [[NEVER, 0], [0, NEVER]], [[0, NEVER], [NEVER, 0]]
    trellis = Trellis(np.zeros((3, 2)), [swap, stay], [0, NEVER])
    assert trellis.best_path(Tropical()).path.tolist() == [0, 1, 1]


def test_an_empty_trellis_has_one_empty_path():
    for trellis in (Trellis(np.zeros((0, 2)), moves) for moves in (np.eye(2), np.zeros((0, 2, 2)))):
        assert (trellis.total(SumProduct()), trellis.total(Counting())) == (0, 1)
        assert trellis.best_path(Tropical()).path.tolist() == trellis.forward(Counting()) == []
        assert trellis.posteriors().shape == (0, 2)
        assert trellis.pair_posteriors().shape == (0, 2, 2)
        assert trellis.sample_paths(3).shape == (3, 0)


def test_sparse_arcs_in_any_order():
    rng = np.random.default_rng(0)
    scores, moves = random_logs(rng, 4, 4, zeros=0), random_logs(rng, 4, 4)
    sources, targets = np.divmod(rng.permutation(16), 4)
    trellis = Trellis.sparse(scores, sources, targets, moves[sources, targets])
    assert_allclose(trellis.posteriors(), Enumeration(scores, moves).posteriors)


def test_a_ring_of_a_quarter_of_a_million_states():
    states = np.arange(250_000)
    scores = np.zeros((3, len(states)))
    scores[1, -1] = 5
    trellis = Trellis.sparse(scores, states, np.roll(states, -1), np.zeros(len(states)))
    assert trellis.best_path(Tropical()).path.tolist() == [249_998, 249_999, 0]
    assert trellis.total(SumProduct()) == pytest.approx(math.log(249_999 + math.exp(5)))


def test_weights_above_one_do_not_overflow():
    trellis = Trellis(np.full((5000, 3), 700.0), np.full((3, 3), 800.0))
    assert trellis.total(SumProduct()) == pytest.approx(5000 * (700 + math.log(3)) + 4999 * 800)


def test_the_lowest_float_stands_for_log_zero():
    lowest = np.finfo(float).min
    trellis = Trellis([[0, lowest]] * 3, [[0, lowest], [lowest, lowest]])
    assert trellis.forward(SumProduct()) == [[0, NEVER]] * 3
    assert trellis.total(Counting()) == 1


def test_a_lattice_of_live_states_equals_its_full_trellis():
    rng = np.random.default_rng(0)
    moves = random_logs(rng, 4, 4, zeros=0)
    steps, arcs, sources, weights, scores, bounds = [0], [0], [], [], [], [0]
    lives, truths = [], []
    for length in (3, 0, 5, 1):
        table = random_logs(rng, length, 4, zeros=0.5)
        table[:, 2] = 0.3
        live = [np.flatnonzero(row > NEVER) for row in table]
        for step, states in enumerate(live):
            for state in states:
                before = live[step - 1] if step else []
                sources += range(len(before))
                weights += [moves[source, state] for source in before]
                arcs.append(len(sources))
                scores.append(table[step, state])
            steps.append(len(scores))
        bounds.append(len(steps) - 1)
        lives += live
        truths += [Enumeration(table, moves)] if length else []

    lattice = Lattice(steps, arcs, sources, weights, scores, bounds)
    assert_allclose(lattice.log_totals(), np.insert([truth.total for truth in truths], 1, 0))
    positions, best = lattice.viterbi()
    assert_allclose(best, np.insert([truth.best for truth in truths], 1, 0))
    assert [live[at] for live, at in zip(lives, positions, strict=True)] == [
        state for truth in truths for state in max(truth.weights, key=truth.weights.get)
    ]
    rows = np.concatenate([truth.posteriors for truth in truths])
    assert_allclose(lattice.posteriors(), np.concatenate(list(map(np.take, rows, lives))))
    assert_allclose([weight for _, weight in lattice.best_paths(5)[2]], truths[1].ranked[:5])


GOOD = {
    "steps": [0, 2, 3],
    "arcs": [0, 0, 0, 2],
    "sources": [0, 1],
    "log_weights": [0, 0],
    "log_scores": [0, 0, 0],
    "bounds": [0, 2],
}


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Trellis([[0, math.nan]], np.zeros((2, 2))), r"log_scores\[0, 1\] is nan"),
        (lambda: Trellis([[0]], [[math.inf]]), r"log_transitions\[0, 0\] is inf"),
        (lambda: Trellis([[0], [0]], np.zeros((2, 1, 1))), r"need \(1, 1, 1\)"),
        (lambda: Trellis([[0]], [[0]], [0, 0]), "log_start has shape"),
        (lambda: Trellis(np.zeros((2, 0)), []), "at least one state"),
        (lambda: Trellis.sparse([[0]], [0], [1], [0]), r"targets\[0\] is 1"),
        (lambda: Trellis.sparse([[0]], [0, 0], [0, 0], [0, 0]), "more than once"),
        (lambda: Lattice(**GOOD | {"sources": [0, 2]}), r"sources\[1\] is 2"),
        (lambda: Lattice(**GOOD | {"sources": [1, 1]}), "must rise"),
        (lambda: Lattice(**GOOD | {"bounds": [0, 1, 2]}), r"sources\[0\] is 0"),
        (lambda: Lattice(**GOOD | {"steps": [0, 3, 3]}), r"steps\[2\] is 3"),
        (lambda: Lattice(**GOOD | {"arcs": [0, 2]}), "arcs has shape"),
    ],
)
def test_bad_arrays_never_reach_a_kernel(build, message):
    with pytest.raises(ProbModelsError, match=message):
        build()


def test_the_vectorised_exponential_is_as_good_as_numpys():
    logs = np.append(-np.random.default_rng(0).random(100_000) * 599, [0, NEVER])
    expected = np.exp(logs)
    exponentiate(logs, 0.0)
    assert_allclose(logs, expected, rtol=7e-16)
