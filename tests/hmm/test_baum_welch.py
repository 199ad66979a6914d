import itertools
import pickle

import attrs
import numpy as np
import pytest
from hmmlearn import hmm as hmmlearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import HMM, baum_welch
from probmodels.emissions import (
    Categorical,
    FullGaussian,
    Gaussian,
    Independent,
    Mixture,
    Multinomial,
    Poisson,
)
from probmodels.errors import ImpossibleError, InputError, ObservationError, PluginError
from probmodels.hmm import fit_hmm, train_supervised
from probmodels.hmm.expectation_maximization import expectations, maximized
from probmodels.hmm.sequences import Sequences
from probmodels.smoothers import AddLambda

START, MOVES = [0.6, 0.4], [[0.8, 0.2], [0.3, 0.7]]
TABLE = [[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]]
MEANS, TILTED = [[0.0, 1.0], [3.0, -1.0]], [[[1, 0.5], [0.5, 2]], [[2, -1], [-1, 1]]]
EMISSIONS = [
    Categorical(TABLE, "abc"),
    Gaussian(MEANS, [[1, 2], [2, 1]]),
    FullGaussian(MEANS, TILTED),
    Poisson([2, 7]),
    Multinomial(TABLE, trials=6),
    Mixture([[0.4, 0.6], [0.5, 0.5]], Gaussian([0, 3, 5, 9], [1, 1, 1, 2])),
    Independent([Gaussian([0, 2], [1, 1]), Poisson([1, 4]), Categorical(TABLE, "abc")]),
]
each_emission = pytest.mark.parametrize("emission", EMISSIONS, ids=lambda e: type(e).__name__)


@pytest.mark.parametrize(
    ("rates", "first", "last", "fitted"),
    [
        ([10, 30], -413.27542, -341.87870, [15.421, 26.018]),
        ([10, 20, 30], -342.90781, -328.52748, [13.134, 19.713, 29.710]),
    ],
)
def test_reproduces_zucchini_and_macdonalds_earthquakes(earthquakes, rates, first, last, fitted):
    n = len(rates)
    hmm = HMM(np.full(n, 1 / n), 0.1 + np.eye(n) * (1 - 0.1 * n), Poisson(rates))
    fit = baum_welch(hmm, [earthquakes], tolerance=1e-9)
    assert fit.converged
    assert_allclose([fit.log_likelihoods[0], fit.log_likelihoods[-1]], [first, last], atol=1e-5)
    assert_allclose(fit.model.emission.rates, fitted, atol=1e-3)


@pytest.mark.parametrize(
    ("emission", "peer", "options", "names"),
    [
        (Categorical(TABLE), "CategoricalHMM", {}, {"probabilities": "emissionprob_"}),
        (
            EMISSIONS[1],
            "GaussianHMM",
            {"covars_prior": 0},
            {"means": "means_", "variances": "_covars_"},
        ),
        (
            EMISSIONS[2],
            "GaussianHMM",
            {"covars_prior": 0, "covariance_type": "full"},
            {"means": "means_", "covariances": "_covars_"},
        ),
        (Poisson([[2, 1], [7, 3]]), "PoissonHMM", {}, {"rates": "lambdas_"}),
        (EMISSIONS[4], "MultinomialHMM", {"n_trials": 6}, {"probabilities": "emissionprob_"}),
    ],
)
def test_iterates_equal_hmmlearns(simulate, emission, peer, options, names):
    observations, _ = simulate(emission, 400)
    theirs = getattr(hmmlearn, peer)(2, n_iter=7, tol=-np.inf, init_params="", **options)
    theirs.startprob_, theirs.transmat_ = np.array(START), np.array(MOVES)
    for ours, name in names.items():
        setattr(theirs, name, getattr(emission, ours).copy())
    theirs.fit(observations.reshape(400, -1), [150, 1, 249])
    sequences = np.split(observations, [150, 151])
    fit = baum_welch(HMM(START, MOVES, emission), sequences, max_iterations=7, tolerance=None)
    assert_allclose(fit.log_likelihoods[:-1], theirs.monitor_.history, rtol=1e-10)
    assert_allclose(fit.model.start, theirs.startprob_, atol=1e-9)
    assert_allclose(fit.model.transitions, theirs.transmat_, atol=1e-9)
    for ours, name in names.items():
        assert_allclose(getattr(fit.model.emission, ours), getattr(theirs, name), atol=1e-9)


@each_emission
@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), steps=st.integers(1, 60), gaps=st.sampled_from([0, 0.3]))
def test_never_lowers_the_likelihood(simulate, emission, seed, steps, gaps):
    observations, _ = simulate(emission, steps, seed)
    mask = np.random.default_rng(seed).random(observations.shape) < gaps
    sequences = np.array_split(np.ma.array(observations, mask=mask), 3)
    hmm = HMM(START, MOVES, emission, end=[1.0, 0.4])
    fit = baum_welch(hmm, sequences, max_iterations=12, tolerance=None)
    assert np.diff(fit.log_likelihoods).min() > -1e-4
    assert fit.log_likelihoods[-1] == pytest.approx(fit.model.log_likelihood_many(sequences).sum())


def test_one_iteration_with_known_states_equals_enumeration():
    hmm = HMM(START, MOVES, Categorical(TABLE), states=("x", "y"))
    steps = [0, 2, None, 1, 2]
    moves, emitted = np.zeros((2, 2)), np.zeros((2, 3))
    for path in itertools.product(range(2), [1], range(2), range(2), [0]):
        seen = [(state, step) for state, step in zip(path, steps, strict=True) if step is not None]
        weight = START[path[0]] * np.prod([MOVES[i][j] for i, j in itertools.pairwise(path)])
        weight *= np.prod([TABLE[state][step] for state, step in seen])
        np.add.at(moves, (path[:-1], path[1:]), weight)
        np.add.at(emitted, tuple(zip(*seen, strict=True)), weight)
    for known in ({1: "y", 4: "x"}, [None, "y", None, None, "x"]):
        fit = baum_welch(hmm, [steps], known=[known], max_iterations=1)
        assert fit.log_likelihoods[0] == pytest.approx(np.log(moves.sum() / 4))
        assert_allclose(fit.model.transitions, moves / moves.sum(1, keepdims=True))
        assert_allclose(fit.model.emission.probabilities, emitted / emitted.sum(1, keepdims=True))
        assert fit.model.states == ("x", "y")
        longer = baum_welch(hmm, [steps], known=[known], max_iterations=2)
        assert fit.log_likelihoods[1] == pytest.approx(longer.log_likelihoods[1])


@pytest.mark.parametrize("sequences", [[[1, 3], [11, 13]], [[11, 13], [1, 3]]])
def test_variance_spans_the_sequences(sequences):
    emission = baum_welch(HMM([1], [[1]], Gaussian([0], [1])), sequences).model.emission
    assert_allclose([emission.means, emission.variances], [[7], [26]])


@pytest.mark.parametrize(
    ("emission", "observations"),
    [
        (Gaussian([0, 3, 50], [1, 1, 900]), [2, 2, 2, 2, 90]),
        (Gaussian([0, 3, 1e6], [1, 1, 1]), [0.1, 3.2, 0.4, 2.9, -0.3]),
        (Gaussian([[0, 1], [3, 7], [5, 8]], np.ones((3, 2))), [[x, 0.1] for x in range(9)]),
        (FullGaussian([[0, 1], [3, 7], [5, 8]], [np.eye(2)] * 3), [[x, 0.1] for x in range(9)]),
        (FullGaussian([[0, 1], [3, 7], [5, 8]], [np.eye(2)] * 3), [[x, 2 * x] for x in range(9)]),
        (Gaussian([0, 3, 5], [1, 1, 1]), [4.0] * 9),
        (Poisson([1, 2, 3]), [0] * 9),
    ],
)
def test_degenerate_data_leaves_a_model_that_decodes(emission, observations):
    hmm = HMM(np.full(3, 1 / 3), np.full((3, 3), 1 / 3), emission)
    with np.errstate(all="raise"):
        fits = baum_welch(hmm, [observations]), fit_hmm([observations], 3, type(emission))
    for fit in fits:
        assert np.isfinite(fit.log_likelihoods).all()
        assert np.isfinite(fit.model.viterbi(observations).log_probability)


@pytest.mark.parametrize("family", [Gaussian, FullGaussian])
@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e9, 0), (1, 1e9), (1e-3, -4e3)])
def test_units_and_offset_change_nothing_else(simulate, family, scale, offset):
    values, _ = simulate(EMISSIONS[1], 300)
    values[100:130, 0] = 3.0  # A stuck sensor, which takes one state to the floor.
    means, spreads = np.array([[0, 1], [4, -1], [3, 0.0]]), np.array([[1, 1], [1, 1], [1e-4, 1]])

    def trained(scale, offset):
        scales = np.array([scale, 1.0])
        variances = spreads * scales**2
        second = variances if family is Gaussian else variances[:, :, None] * np.eye(2)
        hmm = HMM(np.full(3, 1 / 3), np.eye(3) * 0.7 + 0.1, family(means * scales + offset, second))
        moved = values * scales + offset
        fit = baum_welch(hmm, [moved], max_iterations=15, tolerance=None)
        return fit.log_likelihoods[-1] + 300 * np.log(scale), fit.model.posteriors(moved)

    (score, posteriors), (expected_score, expected) = trained(scale, offset), trained(1.0, 0.0)
    assert score == pytest.approx(expected_score, abs=1e-3)
    assert_allclose(posteriors, expected, atol=1e-4)


def test_says_truthfully_why_it_stopped(simulate):
    sequences = [simulate(Poisson([2, 12]), 200)[0]]
    hmm = HMM(START, MOVES, Poisson([30, 31]))
    for limit in (0, 1):
        cut = baum_welch(hmm, sequences, max_iterations=limit)
        assert (cut.converged, cut.stopped_by, cut.iterations) == (False, "max_iterations", limit)
    done = baum_welch(hmm, sequences)
    assert done.converged
    assert np.diff(done.log_likelihoods)[-1] < 1e-6 < np.diff(done.log_likelihoods)[-2]
    assert baum_welch(hmm, sequences, max_iterations=done.iterations).converged
    endless = baum_welch(done.model, sequences, max_iterations=9, tolerance=None)
    assert (endless.converged, endless.iterations) == (False, 9)


def test_a_likelihood_that_smoothing_lowers_has_not_converged():
    hmm = baum_welch(HMM(START, MOVES, Categorical(TABLE)), [[0, 1, 2, 2, 0] * 4]).model
    fit = baum_welch(hmm, [[0, 1, 2, 2, 0] * 4], smoother=AddLambda(5), max_iterations=1)
    assert fit.log_likelihoods[1] < fit.log_likelihoods[0]
    assert not fit.converged


def test_a_callback_sees_each_iteration_and_can_stop(simulate):
    seen = []

    def watch(progress):
        seen.append(progress)
        if progress.iteration == 3:
            raise StopIteration

    hmm = HMM(START, MOVES, Poisson([30, 31]))
    fit = baum_welch(hmm, [simulate(Poisson([2, 12]), 200)[0]], callback=watch)
    assert (fit.stopped_by, fit.converged) == ("callback", False)
    assert tuple(progress.log_likelihood for progress in seen) == fit.log_likelihoods[1:]
    assert seen[-1].model == fit.model


@pytest.mark.parametrize("frozen", ["start", "transitions", "emission", "probabilities"])
def test_frozen_parameters_and_zeros_survive_a_smoother(frozen):
    moves = [[0.7, 0.3, 0], [0, 0.9, 0.1], [0, 0, 1]]
    hmm = HMM([0.7, 0.3, 0], moves, Categorical([[0.9, 0.1, 0], [0.2, 0.5, 0.3], [0, 0.3, 0.7]]))
    model = baum_welch(
        hmm, [[0, 0, 1, 1, 2, 2], [1, 2]], smoother=AddLambda(1), frozen=frozen
    ).model
    tables = [(m.start, m.transitions, m.emission.probabilities) for m in (hmm, model)]
    kept = {"start": 0, "transitions": 1}.get(frozen, 2)
    for index, (before, after) in enumerate(zip(*tables, strict=True)):
        assert_array_equal(before == 0, after == 0)
        assert np.array_equal(before, after) == (index == kept)


def test_variances_are_taken_about_frozen_means():
    for emission in (Gaussian([[0]], [[1]]), FullGaussian([[0]], [[[1]]])):
        fitted = baum_welch(HMM([1], [[1]], emission), [[1, 3]], frozen="means").model.emission
        assert_allclose(attrs.astuple(fitted)[1].ravel(), [5])


@each_emission
def test_counts_of_partitions_add_up(simulate, emission):
    hmm = HMM(START, MOVES, emission)
    sequences = [simulate(emission, steps, steps)[0] for steps in (30, 1, 70_000, 12)]
    a, b, c, d = (expectations(hmm._chain, Sequences.of([s])) for s in sequences)
    total = pickle.loads(pickle.dumps((d + a) + (b + c)))
    fit = baum_welch(hmm, sequences, max_iterations=1, workers=2)
    assert total.log_likelihood == pytest.approx(fit.log_likelihoods[0], rel=1e-12)
    summed = hmm._with(maximized(hmm._chain, total, None)).log_likelihood_many(sequences).sum()
    assert summed == pytest.approx(fit.log_likelihoods[1], rel=1e-12)


@attrs.frozen
class Exponential:
    means: tuple

    def log_likelihoods(self, observations):
        return -np.outer(observations, np.reciprocal(self.means)) - np.log(self.means)

    def statistics(self, observations, weights):
        return np.array([np.asarray(observations) @ weights, weights.sum(axis=0)])

    def reestimated(self, statistics):
        return Exponential(tuple(statistics[0] / statistics[1]))


def test_a_plugin_trains_in_every_way_from_two_more_methods():
    states = np.arange(6000) // 100 % 2
    waits = np.random.default_rng(0).exponential(np.array([1.0, 8.0])[states]).tolist()
    waits[::7] = [None] * len(waits[::7])
    plugin = Exponential((2.0, 3.0))
    for model in (
        baum_welch(HMM(START, MOVES, plugin), [waits]).model,
        train_supervised([waits], [states], plugin),
        fit_hmm([waits], 2, plugin).model,
    ):
        assert_allclose(sorted(model.emission.means), [1, 8], rtol=0.06)


def test_an_untrainable_plugin_is_named_unless_it_is_frozen():
    class Fixed:
        log_likelihoods = staticmethod(Categorical(TABLE).log_likelihoods)

    hmm = HMM(START, MOVES, Fixed())
    with pytest.raises(PluginError, match="Fixed cannot be trained: it has no statistics"):
        baum_welch(hmm, [[0, 1]])
    assert baum_welch(hmm, [[0, 0, 0]], frozen="emission").model.start[0] > 0.99


@pytest.mark.parametrize(
    ("sequences", "options", "error", "message"),
    [
        ([[0], [], [1, 7]], {}, ObservationError, "position 1 of sequence 2: 7"),
        ([[], []], {}, InputError, "no observations"),
        (np.zeros((9, 1), int), {}, InputError, r"pass \[observations\]"),
        ([[0], [0, 2]], {}, ImpossibleError, "sequence 1"),
        ([[0]], {"frozen": ["means"]}, InputError, "cannot freeze 'means'"),
        ([[0]], {"max_iterations": 2.5}, InputError, "max_iterations"),
        ([[0]], {"tolerance": np.nan}, InputError, "tolerance"),
    ],
)
def test_bad_input_is_named(sequences, options, error, message):
    with pytest.raises(error, match=message):
        baum_welch(HMM(START, MOVES, Categorical([[0.5, 0.5, 0]] * 2)), sequences, **options)


def test_a_covariance_just_under_the_floor_is_not_lifted():
    emission = FullGaussian([[0], [2]], [[[0.09995]], [[0.2]]], variance_floor=0.1)
    fitted = emission.reestimated(emission.statistics([0.0, 2.0], np.eye(2)))
    assert fitted.covariances.ravel() == pytest.approx([0.09995, 0.1])
