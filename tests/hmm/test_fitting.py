from itertools import islice

import attrs
import numpy as np
import pytest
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
    Regression,
)
from probmodels.errors import InputError, ObservationError
from probmodels.hmm import choose_states, fit_hmm
from probmodels.hmm.chain import Chain
from probmodels.hmm.initialization import Starts
from probmodels.hmm.sequences import Sequences
from probmodels.transitions import Logistic

SEPARATED = Gaussian([0, 6, 12], [1, 1, 1])
TABLE = [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]


@pytest.mark.parametrize("seed", range(5))
def test_states_differ_on_alternating_symbols(seed):
    fit = fit_hmm(["uv" * 50], 2, seed=seed)
    assert_allclose(fit.model.emission.probabilities, np.eye(2), atol=1e-3)
    assert fit.log_likelihoods[-1] > -0.1


@pytest.mark.parametrize(
    ("truth", "emission"),
    [
        (Gaussian(np.arange(8) * 4.0, np.ones(8)), None),
        (Gaussian([0, 0, 0], [1, 9, 100]), Gaussian),
        (Gaussian([0, 8, 1e4], [1, 1, 1]), Gaussian),
        (
            FullGaussian(np.zeros((2, 2)), [[[1, 0.8], [0.8, 1]], [[1, -0.8], [-0.8, 1]]]),
            FullGaussian,
        ),
        (Categorical([[1 / 6] * 6, [0.1] * 5 + [0.5]], range(1, 7)), Categorical),
        (Poisson([0.05, 3, 12]), Poisson),
        (Multinomial(TABLE, trials=3), Multinomial),
        (
            Mixture(np.full((2, 2), 0.5), Gaussian([0, 10, 5, 15], np.ones(4))),
            Mixture.of(Gaussian, 2),
        ),
        (
            Independent([Gaussian([0, 1], [1, 1]), Categorical(TABLE, "abc")]),
            Independent.of(Gaussian, Categorical),
        ),
    ],
)
def test_does_as_well_as_starting_from_the_truth(simulate, truth, emission):
    count = truth.state_count
    observations, _ = simulate(truth, 3000, stay=0.95)
    informed = HMM(np.full(count, 1 / count), np.eye(count) * 0.9 + 0.1 / count, truth)
    target = baum_welch(informed, [observations]).log_likelihoods[-1]
    fit = fit_hmm([observations], count, emission)
    assert fit.log_likelihoods[-1] > target - 1
    assert fit.log_likelihoods[-1] == pytest.approx(fit.model.log_likelihood(observations))


def test_finds_the_published_earthquake_model(earthquakes):
    fit = fit_hmm([earthquakes], 3, Poisson)
    assert_allclose(fit.model.emission.rates, [13.134, 19.713, 29.710], atol=0.02)
    assert fit.log_likelihoods[0] < fit.log_likelihoods[-1] - 1


@pytest.mark.parametrize("seed", range(8))
def test_finds_a_chain_of_states_that_differ_only_in_spread(seed):
    rng = np.random.default_rng(seed)
    moves = np.diag([0.9] * 7 + [1]) + 0.1 * np.eye(8, k=1)
    truth = HMM(np.eye(8)[0], moves, Gaussian(np.zeros(8), rng.permutation(4.0 ** np.arange(8))))
    sequences = [truth.sample(96, seed=rng).observations for _ in range(30)]
    assert fit_hmm(sequences, 8).log_likelihoods[-1] > truth.log_likelihood_many(sequences).sum()


def test_finds_the_best_known_models_of_four_states(public_data, earthquakes):
    assert fit_hmm([earthquakes], 4, Poisson).log_likelihoods[-1] > -326.295
    genome = "".join((public_data / "lambda/lambda_virus.fa").read_text().splitlines()[1:])
    assert fit_hmm([genome], 4).log_likelihoods[-1] > -66514.1


@pytest.mark.parametrize("shape", ["chain", "ring"])
@pytest.mark.parametrize("has_covariate", [False, True])
def test_clusters_are_matched_to_given_zeros(shape, has_covariate):
    rng = np.random.default_rng(0)
    order = rng.permutation(6) if shape == "ring" else np.arange(6)[::-1]
    moves = np.eye(6) * 0.9
    moves[order, [*order[1:], order[0 if shape == "ring" else -1]]] += 0.1
    start, means = np.eye(6)[order[0]], 5.0 * rng.permutation(6)
    truth = HMM(start, moves, Gaussian(means, np.ones(6)))
    tables = [
        {"y": truth.sample(80, seed=rng).observations, "x": rng.random(80)} for _ in range(10)
    ]
    transitions = Logistic.on("x", allowed=moves) if has_covariate else moves
    model = fit_hmm(tables, 6, {"y": Gaussian}, transitions=transitions, start=start).model
    assert_allclose(model.emission.parts[0].means, means, atol=0.4)
    assert_array_equal(model.transitions_at(tables[0])[0] > 0, moves > 0)


def test_clusters_are_matched_to_an_emissions_zeros(simulate):
    table = np.roll(np.eye(5) * 0.7 + np.roll(np.eye(5), 1, axis=1) * 0.3, 2, axis=0)
    fit = fit_hmm([simulate(Categorical(table), 2000)[0]], 5, Categorical((table > 0) / 2))
    learnt = fit.model.emission.probabilities
    assert_allclose(learnt[learnt.argmax(axis=1).argsort()], np.roll(table, -2, axis=0), atol=0.08)


def overlapping(simulate):
    return [simulate(Gaussian([0, 1.5], [1, 1]), 500, stay=0.7)[0]]


def test_acceleration_reaches_plain_ems_maximum_in_half_the_iterations(simulate):
    sequences, options = overlapping(simulate), {"restarts": 1, "smoother": None}
    start = fit_hmm(sequences, 2, max_iterations=0, **options).model
    plain = baum_welch(start, sequences, tolerance=1e-8, max_iterations=5000)
    fit = fit_hmm(sequences, 2, **options)
    assert fit.converged
    assert fit.iterations < plain.iterations / 2
    assert np.diff(fit.log_likelihoods).min() > -1e-9
    assert_allclose(fit.model.emission.means, plain.model.emission.means, atol=1e-3)


@attrs.frozen
class Levels:
    """Unit variances, and no vector."""

    means: np.ndarray

    def log_likelihoods(self, values):
        return -0.5 * np.subtract.outer(np.ravel(values), self.means) ** 2

    def statistics(self, values, weights):
        return np.array([np.ravel(values) @ weights, weights.sum(axis=0)])

    def reestimated(self, sums):
        return Levels(sums[0] / sums[1])


def test_a_plugin_without_a_vector_gets_plain_em(simulate):
    sequences, options = overlapping(simulate), {"smoother": None, "tolerance": 1e-5}
    start = fit_hmm(sequences, 2, Levels(np.zeros(2)), max_iterations=0, **options).model
    fit = fit_hmm(sequences, 2, Levels(np.zeros(2)), **options)
    plain = baum_welch(start, sequences, max_iterations=500, **options)
    assert fit.iterations > 10
    assert_allclose(fit.log_likelihoods, plain.log_likelihoods, rtol=1e-12)


@pytest.mark.parametrize("family", [Gaussian, FullGaussian])
@pytest.mark.parametrize("seed", range(4))
def test_no_leap_passes_a_variance_floor(family, seed):
    values = np.random.default_rng(seed).normal(0, 1.5, (150, 2)).round()
    emission = fit_hmm([values], 4, family).model.emission
    floors = values.var(axis=0) * emission.variance_floor
    if family is Gaussian:
        shares = emission.variances / floors
    else:
        shares = np.linalg.eigvalsh(emission.covariances / np.sqrt(np.outer(floors, floors)))
    assert shares.min() > 0.98


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_the_units_of_covariates_and_responses_change_nothing_else(unit):
    x = np.random.default_rng(0).normal(size=400)
    moves = Logistic([[[0, 0], [-2, 1]], [[-2, -1], [0, 0]]], ["x"])
    truth = HMM([0.5, 0.5], moves, Regression([[0, 1], [1, -1]], [1, 2], ["x"]), columns=["y"])
    y = truth.sample(400, seed=0, covariates={"x": x}).observations
    options = {"emission": {"y": Regression.on("x")}, "transitions": Logistic.on("x")}
    tables = {"x": x, "y": y}, {"x": (x + 50) * unit, "y": y / unit}
    plain, moved = (fit_hmm([table], 2, **options).model.posteriors(table) for table in tables)
    assert_allclose(moved, plain, atol=1e-5)


def test_a_new_sequence_may_start_in_any_state(simulate):
    model = fit_hmm([simulate(Gaussian([0, 50, 100], [1, 1, 1]), 300)[0]], 3).model
    assert model.log_likelihood_many([[0.0], [50.0], [100.0]]).min() > -10


def test_is_repeatable_and_orders_states_whatever_the_seed(simulate):
    values, states = simulate(SEPARATED, 500)
    assert fit_hmm([values], 3) == fit_hmm([values.tolist()], 3)
    for seed in range(4):
        assert (fit_hmm([values], 3, seed=seed).model.viterbi(values).path == states).mean() > 0.99


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e8)])
def test_units_and_offset_change_nothing_else(simulate, scale, offset):
    values, _ = simulate(Gaussian([0, 2, 5], [1, 1, 2]), 400)
    plain, moved = fit_hmm([values], 4).model, fit_hmm([values * scale + offset], 4).model
    assert_allclose((moved.emission.means - offset) / scale, plain.emission.means, atol=1e-4)
    assert_allclose(moved.emission.variances / scale**2, plain.emission.variances, rtol=1e-4)
    assert_allclose(moved.transitions, plain.transitions, atol=1e-4)


@pytest.mark.parametrize("family", [Gaussian, FullGaussian])
def test_a_wild_value_takes_one_state_and_spoils_no_other(simulate, family):
    values, _ = simulate(Gaussian([0, 4], [1, 1]), 600)
    values[5] = 999_999_999
    means = fit_hmm([values], 3, family).model.emission.means
    assert_allclose(means.ravel(), [0, 4, 999_999_999], atol=0.2)


@pytest.mark.parametrize("seed", range(6))
def test_a_wild_row_leaves_covariances_invertible(seed):
    values = np.random.default_rng(seed).normal(size=(200, 2))
    values[50] = 999_999_999_999
    fit = fit_hmm([values], 3, FullGaussian, restarts=3)
    path = fit.model.viterbi(values).path
    assert np.count_nonzero(path == path[50]) < 5


def test_rearranging_escapes_two_states_on_one_cluster(simulate):
    values, _ = simulate(Gaussian([0, 20, 26], [1, 1, 1]), 900)
    guess = HMM(np.full(3, 1 / 3), np.full((3, 3), 1 / 3), Gaussian([-1, 1, 23], [1, 1, 9]))
    stuck = baum_welch(guess, [values], max_iterations=30).model
    assert stuck.emission.means[1] < 5
    starts = Starts(
        Chain.uniform(3, stuck.emission), Sequences.of([values]), np.random.default_rng(0)
    )
    rivals = map(stuck._with, islice(starts.rearranged(stuck._chain), 3))
    freed = max(rivals, key=lambda hmm: hmm.log_likelihood(values))
    assert_allclose(np.sort(freed.emission.means), [0, 20, 26], atol=0.2)


def test_long_data_keeps_symbols_that_the_sample_missed(simulate):
    rolls, _ = simulate(Categorical(TABLE), 200_000, stay=0.98)
    rolls[300] = 3
    fit = fit_hmm([rolls], 2, Categorical)
    assert fit.converged
    assert_allclose(fit.model.emission.probabilities[:, :3], TABLE, atol=0.01)


def test_a_bad_step_in_long_data_is_placed():
    counts = np.ones(200_000)
    counts[150_000] = -1
    with pytest.raises(ObservationError, match="position 150000 of sequence 1"):
        fit_hmm([[1.0], counts], 2, Poisson([1, 2]))


@pytest.mark.parametrize("seed", range(10))
def test_bic_finds_three_states(simulate, seed):
    assert choose_states([simulate(SEPARATED, 600, seed)[0]]).states == 3


def test_rounded_readings_do_not_earn_a_state_each(simulate):
    values, _ = simulate(Gaussian([0, 12], [3, 3]), 1000)
    assert choose_states([values.round()], range(1, 5)).states == 2


def test_bic_counts_every_parameter(simulate):
    counts, _ = simulate(Poisson([13, 20, 30]), 200)
    selection = choose_states([counts], [3, 1, 2], Poisson, smoother=None)
    totals = np.array([selection.fits[states].model.log_likelihood(counts) for states in (1, 2, 3)])
    expected = -2 * totals + np.log(200) * np.array([1, 5, 11])
    assert_allclose(list(selection.scores.values()), expected)
    assert selection.model is selection.fits[selection.states].model
    assert "chosen" in repr(selection)


def test_bic_follows_from_the_published_earthquake_likelihoods(earthquakes):
    selection = choose_states([earthquakes], [3, 1, 2], Poisson, smoother=None)
    expected = [2 * 391.9189, 2 * 341.8787, 2 * 328.5275] + np.log(107) * np.array([1, 5, 11])
    assert_allclose(list(selection.scores.values()), expected, atol=0.01)


def test_held_out_data_may_start_elsewhere_and_hold_new_symbols(simulate):
    text = "".join(simulate(Categorical(TABLE, "abc"), 3000, stay=0.97)[0])
    held_out = [text[2000:] + "z"]
    selection = choose_states(iter([text[:2000]]), [1, 2], held_out=held_out)
    assert selection.states == 2
    assert selection.scores[2] == pytest.approx(selection.model.log_likelihood(held_out[0]))
    assert_array_equal(selection.model.emission.symbols, list("abcz"))


ROWS = np.random.default_rng(0).normal(size=(40, 2))
WORDS = ["sun", "rain", "sun", "sun", "rain", "fog"]


@pytest.mark.parametrize("steps", [ROWS, ROWS[:, :1].tolist(), [*"abab"]])
def test_one_sequence_is_not_taken_for_many(steps):
    for train in (lambda data: fit_hmm(data, 2), lambda data: choose_states(data, [2])):
        with pytest.raises(InputError, match=r"(?i)pass \[\w+\]"):
            train(steps)
        assert len(train([steps]).model.viterbi(steps).path) == len(steps)


@pytest.mark.parametrize(
    ("sequences", "emission"),
    [
        ([[[1], [2], [2], [4]], [[1], [3], [4]]], Categorical),
        ([[np.array([1]), np.array([2])], [np.array([2]), None]], Categorical),
        ([[["a"], ["b"]], [["b"], ["c"], ["a"]]], None),
        *(
            (np.random.default_rng(0).integers(4, size=(n, 10)).tolist(), Categorical)
            for n in (20, 21, 300)
        ),
        (ROWS.tolist(), None),
        (list(ROWS), None),
        (WORDS, None),
    ],
)
def test_fitting_and_inference_read_shapes_alike(sequences, emission):
    fit = fit_hmm(sequences, 2, emission)
    assert [len(best.path) for best in fit.model.viterbi_many(sequences)] == [*map(len, sequences)]
    assert fit.log_likelihoods[-1] == pytest.approx(fit.model.log_likelihood_many(sequences).sum())


def test_the_record_runs_from_the_winning_start(simulate):
    counts, _ = simulate(Poisson([13, 20, 30]), 200)
    fit = fit_hmm([counts], 3, Poisson)
    assert fit.log_likelihoods[0] < fit.log_likelihoods[-1] - 1
    assert fit.log_likelihoods[-1] == pytest.approx(fit.model.log_likelihood(counts))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_hmm([[1.0]], 0), "states must be a whole number"),
        (lambda: fit_hmm([[1.0]], 2, restarts=0), "restarts"),
        (lambda: fit_hmm([[1.0]], 10**7), "would need"),
        (lambda: fit_hmm(np.zeros((50, 3)), 2), "ambiguous"),
        (lambda: fit_hmm([[1.0]], 2, seed=-1), "seed must be"),
        (lambda: fit_hmm([[1e-170, 3e-170, 2e-170]], 2), "too small to square"),
        (
            lambda: choose_states([[1, 2]], [1], Poisson, held_out=[[1], [1, -2]]),
            "position 1 of sequence 1: in held_out, -2",
        ),
        (
            lambda: choose_states([[1, 2]], [1], Poisson([1]), held_out=[[1], [1, -2]]),
            "position 1 of sequence 1: in held_out, -2",
        ),
        (lambda: fit_hmm([[None, np.nan]], 2, Gaussian), "every step is missing"),
        (lambda: choose_states([[1.0]], 5), r"range\(1, 7\)"),
        (lambda: choose_states([[1.0]], [0, 1]), "a number of states"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
