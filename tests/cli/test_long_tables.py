"""Tables with names, ids, times, states and covariates, against the library's own answers."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from probmodels import HMM, baum_welch, load, save
from probmodels.emissions import Categorical, Gamma, Gaussian, Regression, VonMises
from probmodels.hmm import fit_hmm, split_sequences, summarize, train_supervised
from probmodels.transitions import Logistic

FIT = "hmm", "fit", "--states", 2, "--restarts", 2, "-o", "m"
BY_ID = "--sequence-column", "ID"
LEVELS = HMM(
    [0.9, 0.1],
    [[0.9, 0.1], [0.3, 0.7]],
    Gaussian([0, 3], [1, 1]),
    ("low", "high"),
    columns=["level"],
)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture
def herd(cli):
    """Three animals of forty days each, with the rows shuffled."""
    rng = np.random.default_rng(0)
    busy = np.arange(120) // 8 % 2
    frame = pd.DataFrame(
        {
            "ID": np.repeat([101, 102, 103], 40),
            "date": np.tile(pd.date_range("2024-01-01", periods=40).strftime("%Y-%m-%d"), 3),
            "level": rng.gamma(6, 0.1 + 0.5 * busy).round(3),
            "angle": rng.vonmises(0, 1 + 5 * busy).round(3),
            "ground": np.where(rng.random(120) < 0.2 + 0.6 * busy, "open", "wood"),
            "doing": np.array(["rest", "roam"])[busy],
        }
    ).sample(frac=1, random_state=0, ignore_index=True)
    frame.to_csv("herd.csv", index=False)
    return frame


def tracks(frame, *columns):
    return split_sequences(frame[["ID", "date", *columns]], by="ID", time="date")


def test_columns_are_matched_by_name(cli, herd):
    one = herd[["level", "angle"]]
    facts = cli.json(*FIT, stdin=one.to_csv(index=False))
    assert (facts["columns"], load("m").columns) == (["level", "angle"], ("level", "angle"))
    swapped = herd[["doing", "angle", "level"]].rename(columns=str.upper).to_csv(index=False)
    expected = list(map(str, load("m").viterbi(one).states))
    assert cli("hmm", "decode", "m", stdin=swapped).split() == expected
    assert (
        cli("hmm", "decode", "m", stdin=one.to_csv(index=False, header=False)).split() == expected
    )
    cli("hmm", "fit", "--start", "m", "-o", "again", stdin=swapped)
    assert load("again") == baum_welch(load("m"), [one]).model
    assert "no column 'angle'" in cli.refusal("hmm", "score", "m", stdin="level,x\n1,2\n")
    renamed = "--column", "b", "--column", "a"
    total = cli.json("hmm", "score", "m", *renamed, stdin="a,b\n1,2\n")["log_likelihood"]
    assert total == load("m").log_likelihood([[2, 1]])
    assert "mean level  mean angle" in cli("inspect", "m")


@pytest.mark.parametrize("ids", [(101, 102, 103), ("ann", "bo", "cy")])
@pytest.mark.parametrize("name", ["ID", "elk"])
@pytest.mark.parametrize("length", [6, 300])
def test_ids_are_sequences_or_are_asked_about(cli, ids, name, length):
    steps = np.random.default_rng(0).random(3 * length)
    table = pd.DataFrame({name: np.repeat(ids, length), "step": steps}).to_csv(index=False)
    message = cli.refusal(*FIT, stdin=table)
    assert f"'{name}'" in message
    assert "--sequence-column" in message
    facts = cli.json(*FIT, "--sequence-column", name, stdin=table)
    assert (facts["sequences"], facts["columns"]) == (3, ["step"])
    if name == "ID":
        assert "--sequence-column" in cli.refusal("hmm", "decode", "m", stdin=table)
        assert len(cli.json("hmm", "score", "m", "--as-is", stdin=table)["sequences"]) == 1


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("date", [f"2024-01-{day:02}" for day in (14, 13, 3, 2)]),
        ("when", ["14/01/2024", "13/01/2024", "03/01/2024", "02/01/2024"]),
        ("year", ["2004", "2003", "2002", "2001"]),
        (
            "date,time",
            ["2024-01-02,0:10", "2024-01-01,23:50", "2024-01-01,9:00", "2024-01-01,8:00"],
        ),
        ("year,month", ["2004,1", "2003,12", "2003,11", "2003,2"]),
    ],
)
def test_newest_first_is_read_oldest_first_and_answered_as_it_came(cli, name, times):
    save(LEVELS, "m")
    levels = [3.5, 1.6, 0.2, 1.7]
    table = f"{name},level\n" + "".join(map("{},{}\n".format, times, levels))
    rows = rows_of(cli("hmm", "decode", "m", "--csv", stdin=table))
    assert [",".join(map(row.get, name.split(","))) for row in rows] == times
    expected = LEVELS.posteriors(levels[::-1])[::-1, 1]
    assert [float(row["P(high)"]) for row in rows] == pytest.approx(expected, rel=1e-5)
    states = LEVELS.viterbi(levels[::-1]).states[::-1]
    assert cli.json("hmm", "decode", "m", stdin=table)["states"] == states
    lines = [line.split("\t") for line in cli("hmm", "decode", "m", stdin=table).splitlines()]
    assert [(",".join(line[:-1]), line[-1]) for line in lines] == list(
        zip(times, states, strict=True)
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            "2024-01-01,1\n\n2024-01-02,1\n2024-01-01,1\n",
            "line 5: the 'date' 2024-01-01 is repeated",
        ),
        ("01/02/2024,1\n02/01/2024,1\n", "line 2: in 'date', the day and month"),
        ("2024-01-01,1\n,1\n", "line 3: the 'date' is missing"),
    ],
)
def test_doubtful_times_are_refused_with_their_line(cli, rows, message):
    save(LEVELS, "m")
    assert message in cli.refusal("hmm", "score", "m", stdin="date,level\n" + rows)
    assert cli.json("hmm", "score", "m", "--as-is", stdin="date,level\n" + rows)["steps"] > 1


def test_a_clock_that_passes_midnight_is_left_in_order(cli):
    save(LEVELS, "m")
    facts = cli.json("hmm", "score", "m", stdin="time,level\n23:50,0\n23:55,0\n00:05,4\n")
    assert facts["log_likelihood"] == LEVELS.log_likelihood([0, 0, 4])


def test_answers_line_up_with_shuffled_rows(cli, herd):
    save(LEVELS, "m")
    smoothed, filtered = np.empty((2, len(herd)))
    for _, rows in herd.sort_values("date").groupby("ID"):
        smoothed[rows.index] = LEVELS.posteriors(rows["level"])[:, 1]
        filtered[rows.index] = LEVELS.filtered(rows["level"])[:, 1]
    for flags, expected in ((), smoothed), (["--filtered"], filtered):
        out = pd.read_csv(
            io.StringIO(cli("hmm", "decode", "m", "herd.csv", *BY_ID, "--csv", *flags))
        )
        assert out[["ID", "date", "level"]].equals(herd[["ID", "date", "level"]])
        assert out["P(high)"].tolist() == pytest.approx(expected, rel=1e-5)
    assert (out["state"] == "high").tolist() == (filtered > 0.5).tolist()


def test_an_emission_for_each_column_and_covariates_of_the_transitions(cli, herd):
    options = "--emission", "level=gamma", "--emission", "angle=von-mises"
    out = cli(*FIT, "herd.csv", *BY_ID, *options, "--transitions-on", "ground")
    data, moves = tracks(herd, "level", "angle", "ground"), Logistic.on("ground")
    fit = fit_hmm(data, 2, {"level": Gamma, "angle": VonMises}, transitions=moves, restarts=2)
    assert load("m") == fit.model
    assert "level, angle; ground as covariate; ID as sequence; date as time. Left: doing" in out
    assert "ground=wood" in out
    facts, expected = (
        cli.json("hmm", "summary", "m", "herd.csv", *BY_ID),
        summarize(fit.model, data),
    )
    assert facts["bic"] == expected.bic
    assert facts["parameters"] == {k: each._asdict() for k, each in expected.parameters.items()}
    herd.loc[5, "level"] = -1
    assert "line 7: " in cli.refusal("hmm", "score", "m", *BY_ID, stdin=herd.to_csv(index=False))
    Path("ahead.csv").write_text("ground\nwood\nopen\n")
    drawn = cli("hmm", "sample", "m", "--covariates", "ahead.csv").splitlines()
    assert (drawn[0], len(drawn)) == ("level,angle", 3)


def test_numbers_and_symbols_together(cli, herd):
    table = herd[["level", "ground"]].to_csv(index=False)
    assert "'ground' could be an id, a label or a measurement" in cli.refusal(*FIT, stdin=table)
    expected = fit_hmm([herd], 2, {"level": Gaussian, "ground": Categorical}, restarts=2)
    for options in (
        ("--column", "level", "--column", "ground"),
        ("--emission", "independent.of(gaussian, categorical)"),
    ):
        assert "P(ground=open)" in cli(*FIT, *options, stdin=table)
        total = cli.json("hmm", "score", "m", stdin=table)["log_likelihood"]
        assert total == pytest.approx(expected.log_likelihoods[-1])


@pytest.mark.parametrize("share", [1, 0.3])
def test_training_from_known_states_and_evaluating(cli, herd, share):
    some = herd.assign(doing=herd["doing"].where(herd.index < share * len(herd)))
    options = *BY_ID, "--state-column", "doing"
    cli("hmm", "fit", *options, "--column", "level", "-o", "m", stdin=some.to_csv(index=False))
    labels = [part["doing"] for part in tracks(some, "doing")]
    assert load("m") == train_supervised(tracks(herd, "level"), labels, Gaussian)
    decoded = cli("hmm", "decode", "m", "herd.csv", *BY_ID).split()[2::3]
    facts = cli.json("hmm", "evaluate", "m", "herd.csv", *options)
    assert facts["accuracy"] == np.mean(herd["doing"] == decoded) > 0.9
    assert facts["confusion"] == pd.crosstab(herd["doing"], np.array(decoded)).to_numpy().tolist()
    assert "decoded roam" in cli("hmm", "evaluate", "m", "herd.csv", *options, "--plot", "c.png")


def test_forecasts_of_a_regression(cli, herd):
    one = herd[herd["ID"] == 101].sort_values("date")
    one.to_excel("one.xlsx", index=False)
    cli(*FIT, "one.xlsx", "--stationary", "--emission", 'level=regression.on("angle", lags=1)')
    recipe = {"level": Regression.on("angle", lags=1)}
    model = fit_hmm([one], 2, recipe, start="stationary", restarts=2).model
    assert load("m") == model
    assert "--future" in cli.refusal("hmm", "forecast", "m", "one.xlsx")
    Path("ahead.csv").write_text("angle\n0.5\n-1\n")
    command = "hmm", "forecast", "m", "one.xlsx", "--future", "ahead.csv", "--quantile", 0.9
    expected = model.forecast(one, 2, future={"angle": [0.5, -1]})
    facts = cli.json(*command)
    assert (facts["mean"], facts["states"]) == (expected.mean.tolist(), expected.states.tolist())
    rows = rows_of(cli(*command, "--csv"))
    assert [float(row["90%"]) for row in rows] == pytest.approx(expected.quantile(0.9))


def test_forecasts_of_symbols(cli):
    expected = load("weather.json").forecast(["walk", "read"], 3).by_symbol[0]["shop"]
    rows = rows_of(cli("hmm", "forecast", "weather.json", "-n", 3, "--csv", stdin="walk read"))
    assert [float(row["P(shop)"]) for row in rows] == pytest.approx(expected)
    assert "P(shop)" in cli("hmm", "forecast", "weather.json", stdin="walk read")


def test_fasta_may_open_with_a_comment(cli):
    cli("hmm", "fit", "--states", 1, "-o", "m", stdin="; from the lab\n>x\nACGTAC\nGT\n")
    assert load("m").emission.symbols == tuple("ACGT")


@pytest.mark.parametrize("names", [("ada", "bo"), (7, 8)])
def test_an_id_under_any_name_is_not_silently_run_through(cli, names):
    save(LEVELS, "m")
    pd.DataFrame({"elk": np.repeat(names, 3), "level": [0.1, 0.2, 3.1] * 2}).to_csv(
        "t.csv", index=False
    )
    assert "'elk' parts the rows into blocks" in cli.refusal("hmm", "score", "m", "t.csv")
    for option, count in (["--sequence-column", "elk"], 2), (["--as-is"], 1):
        assert len(cli.json("hmm", "score", "m", "t.csv", *option)["sequences"]) == count


def stores():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Store": np.repeat(["N", "S"], 50), "Visits": rng.poisson(20, 100)})
    return frame.assign(Rain=rng.random(100), Open=rng.random(100) < 0.5, Total=np.arange(100))


@pytest.mark.parametrize(
    "options",
    [
        ["--emission", "visits=poisson", "--transitions-on", "rain"],
        ["--emission", "2=poisson", "--transitions-on", "open"],
        ["--emission", 'visits=regression.on("RAIN", lags=1)'],
        ["--emission", "visits=poisson", "--emission", "open=categorical"],
        ["--column", "total", "--column", "rain"],
    ],
)
def test_a_model_reads_in_python_the_table_that_the_command_fitted(cli, options):
    frame = stores()
    fit = cli.json(*FIT, "--sequence-column", "store", *options, stdin=frame.to_csv(index=False))
    total = load("m").log_likelihood_many(split_sequences(frame, by="Store")).sum()
    assert total == pytest.approx(fit["log_likelihood"])


def test_decoded_rows_have_their_id_once(cli):
    stores().to_csv("s.csv", index=False)
    cli(*FIT, "s.csv", "--sequence-column", "store", "--emission", "visits=poisson")
    decoded = cli("hmm", "decode", "m", "s.csv", "--sequence-column", "store", "--csv")
    assert decoded.startswith("step,Store,Visits,state,P(0),P(1)\n0,N,")


def test_slips_in_the_options_are_named(cli):
    stores()[:50].to_csv("s.csv", index=False)
    assert "no emission named" in cli.refusal(*FIT, "s.csv", "--emission", "univariate")
    assert '"rain"' in cli.refusal(*FIT, "s.csv", "--emission", "visits=regression.on(rain)")
    cli(*FIT, "s.csv", "--emission", "visits=poisson", "--transitions-on", "rain")
    assert "['Rain']: give their coming" in cli.refusal("hmm", "forecast", "m", "s.csv")
