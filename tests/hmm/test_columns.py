"""Models that remember their columns, and long tables cut into sequences."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import HMM, baum_welch, load, save
from probmodels.emissions import Categorical, FullGaussian, Gaussian, Independent, Mixture, Poisson
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.hmm import choose_states, fit_hmm, split_sequences, train_supervised

SAMPLE = HMM(
    [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([[0, 20], [5, 10]], np.ones((2, 2)))
).sample(60, seed=0)
SPEED, TEMP = SAMPLE.observations.T
KIND = np.array(["rest", "run"])[SAMPLE.path].tolist()
each_table = pytest.mark.parametrize(
    "table", [dict, pd.DataFrame, pl.DataFrame, pa.table], ids=["dict", "pandas", "polars", "arrow"]
)


@each_table
def test_columns_are_matched_by_name_in_every_call(table, tmp_path):
    model = fit_hmm([table({"speed": SPEED, "temp": TEMP})], 2).model
    swapped, array = table({"note": KIND, "temp": TEMP, "speed": SPEED}), SAMPLE.observations
    assert model.columns == ("speed", "temp")
    assert_array_equal(model.viterbi(swapped).path, SAMPLE.path)
    assert_allclose(model.posteriors_many([swapped, array])[0], model.posteriors(array))
    assert_allclose(model.filter().extend(swapped), model.filtered(array)[-1])
    assert_allclose(model.residuals(swapped), model.residuals(array))
    assert baum_welch(model, [swapped]).model == baum_welch(model, [array]).model
    with pytest.raises(InputError, match="no column 'temp', among"):
        model.viterbi(table({"speed": SPEED, "heat": TEMP}))
    for file in "a.model", "a.json":
        save(model, tmp_path / file)
        assert_array_equal(load(tmp_path / file).viterbi(swapped).path, SAMPLE.path)


def test_rows_with_names_are_matched_too():
    model = fit_hmm([{"speed": SPEED, "temp": TEMP}], 2).model
    frame, expected = (
        pd.DataFrame({"temp": TEMP, "speed": SPEED}),
        model.filtered(SAMPLE.observations),
    )
    assert_allclose(model.filtered(frame.to_dict("records")), expected)
    for row in frame.iloc[0], frame.iloc[0].to_dict(), next(frame.itertuples()):
        assert_allclose(model.filter().update(row), expected[0])


def test_without_names_columns_go_by_position():
    model = fit_hmm([pd.DataFrame(SAMPLE.observations)], 2).model
    assert model.columns is None
    assert_array_equal(model.viterbi({"a": SPEED, "b": TEMP}).path, SAMPLE.path)
    with pytest.raises(InputError, match=r"sequence 1 .* differ in their columns"):
        fit_hmm([{"a": SPEED}, {"b": TEMP}], 2)


@each_table
def test_a_mapping_gives_each_column_its_emission(table):
    rows = table({"id": np.arange(60), "kind": KIND, "speed": SPEED, "temp": TEMP})
    emission = {("speed", "temp"): FullGaussian, "kind": Categorical}
    for model in (
        choose_states([rows], [1, 2], emission).model,
        train_supervised([rows], [SAMPLE.path], emission),
    ):
        assert model.columns == ("speed", "temp", "kind")
        assert model.evaluate([rows], [SAMPLE.path]).accuracy == 1
    with pytest.raises(ObservationError, match="position 1: in the column 'kind', 'fly' is not"):
        model.viterbi([(0, 20, "rest"), (0, 20, "fly")])


def test_an_id_is_not_taken_for_a_measurement():
    with pytest.raises(InputError, match="'ID' holds whole numbers in order"):
        fit_hmm([{"ID": np.repeat([101, 102, 103], 20), "speed": SPEED}], 2)


@pytest.mark.parametrize("ids", [[103, 101, 102], ["c", "a", "b"]])
def test_groups_are_sequences_and_their_keys_are_not_fitted(ids):
    columns = {"ID": np.repeat(ids, 20).tolist(), "speed": SPEED}
    expected = fit_hmm(np.split(SPEED, 3), 2).log_likelihoods[-1]
    for groups in (
        split_sequences(columns, by="ID"),
        pd.DataFrame(columns).groupby("ID", sort=False),
        pd.DataFrame(columns).groupby(["ID"], sort=False)["speed"],
        pl.DataFrame(columns).group_by("ID", maintain_order=True),
        pl.DataFrame(columns).group_by(pl.col("ID"), maintain_order=True),
    ):
        assert fit_hmm(groups, 2).log_likelihoods[-1] == pytest.approx(expected)


@each_table
def test_rows_are_put_in_time_order_and_remember_their_places(table):
    days = [date(2024, 1, day) for day in (3, 1, 2, 2, 1)]
    rows = table({"who": list("babab"), "day": days, "x": [1.5, 2.5, 3.5, 4.5, 5.5]})
    first, second = split_sequences(rows, by="who", time="day")
    assert (list(first["x"]), list(second["x"])) == ([5.5, 3.5, 1.5], [2.5, 4.5])
    assert (first.positions.tolist(), first["who"], first.names) == ([4, 2, 0], ["b"] * 3, ("x",))


def test_several_columns_can_make_up_an_id():
    rows = {"site": [1, 1, 2, 1], "animal": list("abaa"), "x": [1, 2, 3, 4]}
    assert [part["x"] for part in split_sequences(rows, by=["site", "animal"])] == [
        [1, 4],
        [2],
        [3],
    ]


@pytest.mark.parametrize(
    "times",
    [
        ["2024-02-01", "2023-12-31T09:00"],
        ["13/01/2024", "31/12/2023"],
        ["1/13/2024 9:05 AM", "1/2/2024 10:00 PM"],
        ["2 Feb 2024", "10 Jan 2024"],
        ["2024Q1", "2023Q4"],
        ["2024-10", "2024-9"],
        ["10", "9"],
        ["10:00", "9:30"],
        pd.to_datetime(["2024-01-01 01:00", "2024-01-01 00:00"]).tz_localize("Europe/Paris"),
    ],
    ids=lambda times: str(times[0]),
)
def test_times_sort_as_times(times):
    (part,) = split_sequences(pd.DataFrame({"t": times, "x": [2, 1]}), time="t")
    assert list(part["x"]) == [1, 2]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2024", "02/01/2024"], "position 0: .* either way round"),
        (["2024-01-01", "2024-01-01 00:00"], "position 1: .* repeated"),
        ([1.0, None], "position 1: the 't' is missing"),
        (["2024-01-01", "soon"], "position 1: 'soon' in 't' is not a time"),
    ],
)
def test_doubtful_times_are_refused(times, message):
    with pytest.raises(ObservationError, match=message):
        split_sequences({"t": times, "x": [2, 1]}, time="t")


def test_no_row_is_lost_to_a_missing_id():
    frame = pd.DataFrame({"ID": ["a", None, "a"], "x": [0.5, 1.5, 2.5]})
    with pytest.raises(InputError, match="position 1: the 'ID' is missing"):
        split_sequences(frame, by="ID")
    with pytest.raises(InputError, match="row 1 is in no group"):
        fit_hmm(frame.groupby("ID"), 1)


@pytest.mark.parametrize("family", [None, Gaussian, FullGaussian, Mixture.of(Gaussian, 2)])
def test_ids_and_times_are_refused_whatever_family_would_cover_them(family):
    hours = {"hour": np.arange(60), "speed": SPEED}
    for tables in [hours], [hours, hours]:
        with pytest.raises(InputError, match="'hour' holds whole numbers in order"):
            fit_hmm(tables, 2, family)
    with pytest.raises(InputError, match="'id' holds whole numbers in order"):
        fit_hmm([{"id": [id] * 60, "speed": SPEED} for id in (5, 9, 7)], 2, family)


def test_whole_numbers_in_order_are_fitted_when_asked_for():
    table = {"rising": np.arange(60), "speed": SPEED}
    for emission in {("rising", "speed"): Gaussian}, Independent.of(Poisson, Gaussian):
        assert fit_hmm([table], 2, emission).model.columns == ("rising", "speed")
    assert fit_hmm([{"rising": np.arange(60)}], 2, Poisson).model.columns == ("rising",)
    counts = {"never": [0] * 60, "seen": SAMPLE.path}
    assert fit_hmm([counts], 2, Poisson).model.columns == ("never", "seen")


@each_table
def test_the_states_own_column_is_refused(table):
    rows, partly = table({"speed": SPEED, "state": SAMPLE.path}), [None, *SAMPLE.path[1:]]
    for labels in SAMPLE.path, partly:
        with pytest.raises(InputError, match="'state' holds the labels"):
            train_supervised([rows], [labels])
    assert train_supervised([rows], [SAMPLE.path], {"speed": Gaussian}).columns == ("speed",)
    assert train_supervised([table({"kind": KIND})], [KIND]).columns == ("kind",)


def test_slips_in_the_arguments_are_named():
    with pytest.raises(InputTypeError, match="pass the groupby itself"):
        fit_hmm(list(pd.DataFrame({"kind": KIND, "speed": SPEED}).groupby("kind")), 2)
    with pytest.raises(InputTypeError, match="such as Poisson, not 'poisson'"):
        fit_hmm([SPEED], 2, "poisson")
