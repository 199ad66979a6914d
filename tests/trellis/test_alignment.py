"""States that share score columns, and arcs that run in bands."""

import itertools
import math
import pickle
import runpy
import string
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels.errors import ImpossibleError, ProbModelsError
from probmodels.semirings import Counting, MaxProduct, SumProduct, Tropical
from probmodels.trellis import Compiled, Trellis, spans
from probmodels.trellis.viterbi import viterbi as best_paths_of
from tests.enumeration import log_space_passes, random_logs


class Plain(Tropical):
    """A subclass runs as a user's semiring does."""


@pytest.fixture
def ctc(root):
    return runpy.run_path(root / "examples/forced_alignment.py")["ctc_trellis"]


def viterbi(scores, moves):
    delta, pointers = scores[0], []
    for row in scores[1:]:
        paths = delta[:, np.newaxis] + moves
        pointers.append(paths.argmax(axis=0))
        delta = paths.max(axis=0) + row
    path = [delta.argmax()]
    for best in reversed(pointers):
        path.append(best[path[-1]])
    return path[::-1], delta.max()


def band(rng, states, offsets):
    """Whole numbers, so that many paths tie."""
    moves = np.full((states, states), -math.inf)
    for offset in offsets:
        moves[np.eye(states, k=offset, dtype=bool) & (rng.random(moves.shape) < 0.9)] = 0
    return moves + rng.integers(-2, 1, moves.shape)


def listed(scores, moves, **options):
    arcs = np.nonzero(moves > -math.inf)
    return Trellis.sparse(scores, *arcs, moves[arcs], **options)


@pytest.mark.parametrize(("states", "spread"), [(3, 1), (3, 400), (20, 1), (70, 1), (70, 400)])
def test_shared_columns_answer_as_their_copies_do(states, spread, monkeypatch):
    monkeypatch.setattr(spans, "SPAN_CELLS", 64)
    rng = np.random.default_rng(states)
    scores, columns = random_logs(rng, 12, 6, zeros=0, spread=spread), rng.integers(1, 6, states)
    scores[:, 0] = 1e200  # No state reads it.
    moves = band(rng, states, range(-1, 2) if states > 50 else range(-9, 9))
    shared = pickle.loads(pickle.dumps(listed(scores, moves, columns=columns)))
    copied, edge = Trellis(scores[:, columns], moves), np.zeros(states)
    alpha, beta = log_space_passes(scores[:, columns], moves, edge, edge)
    assert shared.shape == (12, states)
    assert_allclose(shared.forward(SumProduct()), alpha, atol=1e-9)
    assert_allclose(shared.backward(SumProduct()), beta, atol=1e-9)
    for ask in (
        lambda trellis: trellis.posteriors(),
        lambda trellis: trellis.pair_posteriors(),
        lambda trellis: trellis.entropy(),
        lambda trellis: trellis.sample_paths(5, seed=0),
        lambda trellis: trellis.best_path(MaxProduct()).path,
        lambda trellis: [weight for _, weight in trellis.best_paths(4)],
        lambda trellis: trellis.forward(Plain()),
        lambda trellis: float(trellis.total(Counting())),
    ):
        assert_allclose(ask(shared), ask(copied), atol=1e-9)


@pytest.mark.parametrize(
    ("states", "offsets"), [(33, [0, 1]), (96, [-3, 0, 2]), (300, [0, 127]), (300, [-128, 0, 128])]
)
def test_a_bands_best_path_in_each_arithmetic(states, offsets, monkeypatch):
    monkeypatch.setattr(spans, "SPAN_CELLS", 256)
    rng = np.random.default_rng(0)
    scores, moves = rng.integers(-2, 1, (20, states)) * 1.0, band(rng, states, offsets)
    (path, weight), trellis = viterbi(scores, moves), listed(scores, moves)
    assert trellis._graph.arcs.structure.is_banded
    semirings = [MaxProduct(), Plain(), *([Compiled(Plain())] if states == 96 else [])]
    for semiring in semirings:
        found = trellis.best_path(semiring)
        assert (found.path.tolist(), found.weight) == (path, weight)
    assert Trellis(scores, [moves] * 19).best_path(MaxProduct()).path.tolist() == path
    for found, log_weight in trellis.best_paths(5):
        assert scores[range(20), found].sum() + moves[found[:-1], found[1:]].sum() == log_weight
    for huge in -(2.0**40), -1e40:
        scores[7] = np.where(np.arange(states) == path[7], huge, 2 * huge)
        assert listed(scores, moves).best_path(MaxProduct()).path.tolist() == path


def test_a_bands_spans_may_differ_from_its_batch(monkeypatch):
    """Where transitions vary, a batch allows for every arc, and each span has only its own."""
    monkeypatch.setattr(spans, "SPAN_CELLS", 256)
    rng = np.random.default_rng(0)
    scores, moves = rng.normal(size=(20, 64)), band(rng, 64, [0, 1])
    batch = Trellis(scores, moves)._batch
    batch.structure = Trellis(scores, np.zeros((64, 64)))._batch.structure
    assert best_paths_of(batch)[0].tolist() == viterbi(scores, moves)[0]


@pytest.mark.parametrize("labels", [[], [1], [1, 1], [2, 1, 1], [1, 2, 1, 2]])
def test_ctc_sums_the_frames_that_collapse_to_the_labels(ctc, labels):
    scores = np.random.default_rng(0).normal(size=(6, 3))
    weights = [
        scores[range(6), frames].sum()
        for frames in itertools.product(range(3), repeat=6)
        if [label for label, _ in itertools.groupby(frames) if label] == labels
    ]
    trellis = ctc(scores, labels, blank=0)
    assert trellis.total(SumProduct()) == pytest.approx(np.logaddexp.reduce(weights))
    assert trellis.best_path(MaxProduct()).weight == pytest.approx(max(weights))


def test_too_few_frames_have_no_alignment(ctc):
    trellis = ctc(np.zeros((40, 2)), [1] * 30, blank=0)
    assert trellis.total(SumProduct()) == -math.inf
    for semiring in MaxProduct(), Plain():
        with pytest.raises(ImpossibleError, match="39"):
            trellis.best_path(semiring)


def test_an_alignment_holds_a_byte_for_each_frame_and_state(ctc):
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(4000, 30)), rng.integers(1, 30, 1000)
    ctc(scores[:200], labels[:50], blank=0).best_path(MaxProduct())
    tracemalloc.start()
    ctc(scores, labels, blank=0).best_path(MaxProduct())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * 4000 * 2001


@pytest.mark.parametrize(
    ("columns", "message"),
    [([0, 2], r"columns\[1\] is 2"), ([-1], "out of range"), ([], "empty"), ([0.5], "whole")],
)
def test_bad_columns(columns, message):
    with pytest.raises(ProbModelsError, match=message):
        Trellis.sparse([[0, 0]], [0], [0], [0], columns=columns)


def test_a_line_of_handwriting(ctc, public_data):
    scores = np.loadtxt(public_data / "ctc/line_scores.csv", delimiter=";", usecols=range(80))
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    alphabet = " !\"#&'()*+,-./0123456789:;?" + string.ascii_uppercase + string.ascii_lowercase
    labels = list(map(alphabet.index, "the fake friend of the family, like the"))
    trellis = ctc(scores, labels, blank=79)
    assert -trellis.total(SumProduct()) == pytest.approx(28.090721774903226, rel=1e-12)
    assert trellis.best_path(MaxProduct()).weight == pytest.approx(-35.499256365246374, rel=1e-12)
