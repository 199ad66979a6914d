import copy
import math
import pickle
import tracemalloc

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import HMM
from probmodels.emissions import Categorical, Gaussian
from probmodels.errors import LimitError, ProbModelsError

STICKY = [[0.75, 0.25], [0.25, 0.75]]
COINS = Categorical([[0.9, 0.1], [0.2, 0.8]])
MODEL = HMM([0.5, 0.5], STICKY, COINS, states=("fair", "bent"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"start": [-0.5, 1.5]}, r"start\[0\] is -0.5"),
        ({"start": [0.5, math.nan]}, r"start\[1\] is nan"),
        ({"start": []}, "start sums to 0"),
        ({"transitions": [[1, 0], [0.4, 0.5]]}, r"transitions\[1\] sums to 0.9"),
        ({"transitions": np.eye(3)}, r"2 states, but transitions has shape \(3, 3\)"),
        ({"transitions": [[1], [0.5, 0.5]]}, "transitions must be numbers"),
        ({"emission": Categorical(np.eye(3))}, "the emission has 3"),
        ({"emission": np.eye(2)}, r"such as Categorical\(B\)"),
        ({"states": ["a", "a"]}, r"states\[1\] repeats"),
        ({"states": ["a"]}, "1 state names were given for 2"),
        ({"states": {"a", "b"}}, "in order"),
        ({"end": [0, 2]}, r"end\[1\] is 2"),
        ({"end": [0, 0]}, "no sequence could end"),
    ],
)
def test_bad_parameters_are_named(changes, message):
    with pytest.raises(ProbModelsError, match=message):
        attrs.evolve(MODEL, **changes)


@pytest.mark.parametrize("symbol", [-1, 2, 0.5])
def test_a_bad_symbol_is_named_with_its_place(symbol):
    with pytest.raises(ValueError, match=rf"position 2: .*{symbol}"):
        MODEL.log_likelihood([0, 1, symbol])
    with pytest.raises(ValueError, match=rf"position 70000 of sequence 1: .*{symbol}"):
        MODEL.viterbi_many([[0], [0] * 70_000 + [symbol]])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: MODEL.viterbi([0, 1], known={1: "odd"}), "position 1: 'odd' is not one of"),
        (lambda: MODEL.viterbi([0, 1], known={2: "fair"}), "position 2 is not within"),
        (lambda: MODEL.viterbi([0, 1], known=["fair"]), "1 states were given for 2"),
        (lambda: MODEL.viterbi([0, 1], forbidden=np.zeros((2, 2))), "boolean array"),
        (lambda: MODEL.viterbi_many([[0]], known=[None, None]), "2 entries"),
        (lambda: MODEL.viterbi_many([[0]], known=[["odd"]]), "position 0 of sequence 0"),
        (lambda: MODEL.viterbi_many([0, 1]), r"pass \[observations\]"),
        (lambda: MODEL.viterbi_many([[0]], workers=0), "workers"),
        (lambda: MODEL.viterbi([0]).log_delta, "table=True"),
        (lambda: MODEL.path_log_probability([0, 1], ["fair", None]), "position 1"),
        (lambda: MODEL.best_paths([0], 0), "k must"),
        (lambda: MODEL.sample(-1), "length must"),
        (lambda: MODEL.filter().forecast(0), "steps must"),
    ],
)
def test_bad_arguments_are_named(ask, message):
    with pytest.raises(ProbModelsError, match=message):
        ask()


def test_rows_as_people_type_them_are_renormalised_and_exact_ones_are_kept():
    typed, single = [0.333] * 3, np.full((3, 3), 1 / 3, np.float32)
    hmm = HMM(typed, single, Categorical(np.eye(3)))
    assert_allclose([hmm.start, *hmm.transitions], 1 / 3, rtol=1e-15)
    assert HMM([0.1, 0.2, 0.7], single, hmm.emission).start.tolist() == [0.1, 0.2, 0.7]


def test_a_model_is_a_value():
    transitions = np.array(STICKY)
    hmm = attrs.evolve(MODEL, transitions=transitions)
    transitions[:] = 0
    assert hmm == MODEL != attrs.evolve(MODEL, end=[1, 1])
    for twin in (hmm, copy.deepcopy(hmm), pickle.loads(pickle.dumps(hmm))):
        assert twin.viterbi([0, 1, 1]) == MODEL.viterbi([0, 1, 1])
        assert not twin.transitions.flags.writeable
    paths = hmm.viterbi_many([[0], [1, 1]])
    assert pickle.loads(pickle.dumps(paths)) == [paths[0], paths[-1]] == paths[:]


def test_a_state_is_forbidden_by_its_whole_name():
    assert MODEL.viterbi([0, 0], forbidden={-1: "fair"}).states == ["fair", "bent"]


def test_samples_follow_the_model():
    sample = MODEL.sample(40_000, seed=3)
    assert sample == MODEL.sample(40_000, seed=3)
    assert np.mean(np.diff(sample.path) == 0) == pytest.approx(0.75, abs=0.01)
    assert sample.observations[sample.path == 1].mean() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("start", "transitions", "shares"),
    [
        ([1, 0], [[0.3, 0.7], [0.8, 0.2]], [8 / 15, 7 / 15]),
        ([1, 0], [[0, 1], [1, 0]], [0.5, 0.5]),
        ([1, 0], [[1, 1e-30], [3e-30, 1]], [0.75, 0.25]),
        ([1, 0, 0], [[0.5, 0.1, 0.4], [0, 1, 0], [0, 0, 1]], [0, 0.2, 0.8]),
    ],
)
def test_stationary_distribution(start, transitions, shares):
    hmm = HMM(start, transitions, Categorical(np.eye(len(start))))
    assert_allclose(hmm.stationary_distribution(), shares, atol=1e-12)


def peak_bytes(call, observations):
    call(observations)  # Compiling takes memory too.
    tracemalloc.start()
    call(observations)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_follows_the_job():
    hmm, steps = HMM([0.5, 0.5], STICKY, Gaussian([0, 1], [1, 1])), 4_000_000
    seen, working_space = np.broadcast_to(0.5, steps), 12e6
    assert peak_bytes(hmm.log_likelihood, seen) < working_space
    assert peak_bytes(hmm.filter().extend, seen) < working_space
    assert peak_bytes(hmm.viterbi, seen) < steps * (2 + 8) + working_space
    assert peak_bytes(hmm.posteriors, seen) < steps * 2 * 8 + 2 * working_space


@pytest.mark.parametrize(
    "name", ["viterbi", "posteriors", "forward", "backward", "pair_posteriors"]
)
def test_tables_that_cannot_fit_are_refused_with_their_size(name):
    with pytest.raises(LimitError, match=r"would need [\d,.]+ GB"):
        getattr(MODEL, name)(np.broadcast_to(0, 10**13))


def test_the_callers_error_settings_make_no_difference():
    hmm = HMM([1, 0], [[1, 1e-320], [0.5, 0.5]], Gaussian([0, 60], [1, 1]))
    with np.errstate(all="raise"):
        assert hmm.posteriors([0, 60, 0]).argmax(axis=1).tolist() == [0, 1, 0]
        assert hmm.pair_posteriors([0, 60]).argmax() == 1
        assert hmm.filter().extend([0, 60]).argmax() == 1


def test_any_mark_of_a_missing_value_leaves_a_state_unknown():
    pandas = pytest.importorskip("pandas")
    known = pandas.Series(["bent", None, "fair"], dtype="string")
    assert MODEL.viterbi([0, 1, 1], known=known) == MODEL.viterbi([0, 1, 1], known={0: 1, 2: 0})
    with pytest.raises(ProbModelsError, match="cannot name a state"):
        attrs.evolve(MODEL, states=["fair", pandas.NA])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.viterbi([0], forbidden={0: "bant"}), "'bant' is not one of the states"),
        (lambda: MODEL.viterbi([0, 0], forbidden=[[True], [True, False]]), "forbidden must be"),
        (lambda: MODEL.sample(3, seed="a"), "seed must be"),
        (lambda: MODEL.sample(True), "length must be"),
    ],
)
def test_a_bad_option_is_named(call, message):
    with pytest.raises(ProbModelsError, match=message):
        call()


def test_a_pickled_filter_carries_on_by_itself():
    stream = MODEL.filter()
    stream.extend([0, 1])
    resumed = pickle.loads(pickle.dumps(stream))
    resumed.update(1)
    assert (stream.steps, resumed.steps) == (2, 3)
    assert resumed.log_likelihood == pytest.approx(MODEL.log_likelihood([0, 1, 1]))
