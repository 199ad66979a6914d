"""Containers, symbols and missing steps."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from probmodels.emissions import Categorical, Gaussian, Independent
from probmodels.errors import InputError, InputTypeError, ObservationError, PluginError
from probmodels.parts import scores, statistics
from probmodels.tables import as_sequence, join

COIN = Categorical([[0.9, 0.1], [0.2, 0.8]])
DNA = Categorical([[0.1, 0.2, 0.3, 0.4]], "ACGT", missing="N")


def uniform(symbols, **options):
    return Categorical([np.full(len(symbols), 1 / len(symbols))], symbols, **options)


@pytest.mark.parametrize(
    "observations",
    [
        [0, None, 1],
        (0.0, np.nan, 1.0),
        [False, pd.NA, True],
        [[0], [None], [1]],
        np.array([0, np.nan, 1], np.float32),
        np.array([[0], [np.nan], [1]]),
        np.ma.array([0, 99, 1], mask=[0, 1, 0]),
        pd.Series([0, None, 1], dtype="Int64"),
        pl.Series([0, None, 1]),
    ],
    ids=repr,
)
def test_each_way_of_writing_a_gap(observations):
    assert COIN.table_rows(as_sequence(observations)).tolist() == [0, 2, 1]


@pytest.mark.parametrize(
    "form", [str, list, iter, lambda s: np.array(list(s)), lambda s: pd.Series(list(s))]
)
def test_named_symbols_and_a_declared_missing_one(form):
    assert DNA.table_rows(as_sequence(form("TANGC"))).tolist() == [3, 0, 4, 2, 1]
    with pytest.raises(ObservationError, match=r"position 2: 'a' is not a symbol.*'A', 'C'"):
        DNA.table_rows(as_sequence(form("TAaGC")))


@pytest.mark.parametrize("bad", [-1, 2, 0.5, np.inf, 2**40, 2**63 - 1])
@pytest.mark.parametrize("form", [list, np.array])
def test_a_symbol_out_of_range_is_named(bad, form):
    with pytest.raises(ObservationError, match=f"position 1: {bad} is not a symbol"):
        COIN.table_rows(form([0, bad, 1]))


@given(
    st.lists(st.characters() | st.integers(-300, 300) | st.integers(), min_size=2, unique=True),
    st.data(),
)
def test_every_route_finds_the_same_rows(names, data):
    emission = uniform(names[:-1], missing=names[-1])
    steps = data.draw(st.lists(st.sampled_from(names)))
    assert emission.table_rows(steps).tolist() == list(map(names.index, steps))
    text = "".join(step for step in steps if isinstance(step, str))
    assert emission.table_rows(text).tolist() == list(map(names.index, text))
    numbers = [step for step in steps if isinstance(step, int) and abs(step) < 2**63]
    assert emission.table_rows(np.array(numbers, np.int64)).tolist() == list(
        map(names.index, numbers)
    )


def test_digits_are_not_mistaken_for_row_numbers():
    with pytest.raises(ObservationError, match="1 is not a symbol"):
        uniform("123456").table_rows(np.array([1, 2]))


def test_samples_give_symbols_back_as_they_were():
    sample = uniform(["7", 7, (1, 2)]).sample(np.zeros(60, int), np.random.default_rng(0))
    assert set(sample) == {"7", 7, (1, 2)}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_data_frame_is_one_sequence_of_rows(frame):
    emission = Independent([Gaussian([0], [1]), DNA])
    table = as_sequence(frame({"level": [0.5, None], "base": [None, "G"]}))
    expected = emission.log_likelihoods([(0.5, None), (None, "G")])
    assert_array_equal(emission.log_likelihoods(table), expected)


@pytest.mark.parametrize("thing", [3, None, np.float64(1), np.array(1), {1, 2}, {0: 1}])
def test_refuses_what_is_no_sequence(thing):
    with pytest.raises(InputTypeError, match="one item a step"):
        as_sequence(thing)


@pytest.mark.parametrize(
    ("sequences", "steps"),
    [
        (["AC", "", "G"], ["A", "C", "G"]),
        ([[1, 2], (), [3]], [1, 2, 3]),
        ([np.array([1, 2]), np.array([]), np.array([3], np.int8)], [1, 2, 3]),
        ([np.array([1, 2]), np.array([]), np.array(["x"])], [1, 2, "x"]),
        ([np.ma.array([1, 2], mask=[0, 1]), np.array([]), np.array([3])], [1, None, 3]),
        ([np.ma.array([1, 2], mask=[0, 1]), [], pd.Series([3])], [1, None, 3]),
        ([np.ma.array([1, 2], mask=[0, 1]), "", [3]], [1, None, 3]),
        ([np.ones((2, 2)), [], np.ones((1, 2))], [[1, 1]] * 3),
    ],
)
def test_joining_keeps_every_step_as_it_was(sequences, steps):
    run, bounds = join(iter(sequences))
    assert (run.tolist() if isinstance(run, np.ndarray) else list(run)) == steps
    assert bounds.tolist() == [0, 2, 2, 3]


def test_joining_copies_neither_one_sequence_nor_an_array_of_them():
    batch = np.zeros((4, 3, 2))
    run, bounds = join(batch)
    assert np.shares_memory(run, batch)
    assert bounds.tolist() == [0, 3, 6, 9, 12]
    assert np.shares_memory(join([batch[0]])[0], batch)


@pytest.mark.parametrize("single", ["ACGT", [0, 1], np.zeros(3), pd.DataFrame({"a": [1]}), 4])
def test_one_sequence_is_not_a_batch(single):
    with pytest.raises(InputTypeError, match=r"pass \[observations\]"):
        join(single)


def test_sequences_must_agree_in_features():
    with pytest.raises(InputError, match="sequence 1 has shape"):
        join([np.zeros((3, 2)), np.zeros((3, 4))])


class Plugin:
    def __init__(self, score):
        self.log_likelihoods = score


@pytest.mark.parametrize(
    "observations",
    [[1.0, None, 2.0], np.array([1, np.nan, 2]), np.ma.array([1, 7, 2], mask=[0, 1, 0])],
)
def test_a_plugin_never_sees_a_missing_step(observations):
    plugin = Plugin(lambda steps: np.outer(steps, [-1, -2]))
    assert_allclose(scores(plugin, observations, 2), [[-1, -2], [0, 0], [-2, -4]])


def test_a_plugin_sees_a_masked_feature_as_nan():
    plugin = Plugin(lambda steps: -np.nansum(steps, axis=1, keepdims=True))
    masked = np.ma.array([[1, 50], [50, 50]], mask=[[0, 1], [1, 1]])
    assert scores(plugin, masked, 1).tolist() == [[-1], [0]]


def test_a_plugins_own_error_is_placed_among_all_steps():
    with pytest.raises(ObservationError, match="position 2"):
        scores(Plugin(COIN.log_likelihoods), [None, 0, 5], 2)


@pytest.mark.parametrize(
    "result", ["oops", None, [[0.0]], [[0.0, np.nan]], [[np.inf, 0.0]], [[0.0], [0.0, 0.0]]]
)
def test_a_broken_plugin_is_named(result):
    with pytest.raises(PluginError, match=r"Plugin\.log_likelihoods"):
        scores(Plugin(lambda steps: result), [1], 2)


def test_statistics_that_would_be_joined_and_not_added_are_refused():
    plugin = Plugin(None)
    plugin.statistics = lambda steps, weights: (weights.sum(), 1.0)
    with pytest.raises(PluginError, match="returned a tuple"):
        statistics(plugin, [1], np.ones((1, 1)))
