"""Costs, the likeliest labels, and the classifier of a table's rows."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from probmodels import MixedNaiveBayes, MultiLabelNaiveBayes, NaiveBayes, load, save, tune
from probmodels.emissions import Categorical, Poisson
from probmodels.naive_bayes import Bins, tune_table
from probmodels.tokenizers import Words

TEXTS = ["thank you, crew", "lost my bag", "what time"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_the_likeliest_labels_in_every_form(cli, airline):
    command, stdin, best = (
        ("predict", "air.model", "--top", 2),
        "\n".join(TEXTS),
        airline.top(TEXTS, 2),
    )
    records = cli.records(*command, stdin=stdin)
    assert [[tuple(each.values()) for each in record["top"]] for record in records] == best
    lines = [line.split("\t") for line in cli(*command, stdin=stdin).splitlines()]
    assert [line[::2] for line in lines] == [[label for label, _ in row] for row in best]
    rows = rows_of(cli(*command, "--csv", stdin=stdin))
    assert [float(row["probability 2"]) for row in rows] == pytest.approx(
        [row[1][1] for row in best], rel=1e-5
    )


def test_a_label_that_is_not_likely_enough_is_left_blank(cli, airline):
    least = float(np.median(airline.predict_proba(TEXTS).max(axis=1))) - 1e-9
    expected = airline.predict(TEXTS, min_probability=least)
    assert expected.count(None) == 1
    command, stdin = ("predict", "air.model", "--min-probability", least), "\n".join(TEXTS)
    assert cli(*command, stdin=stdin).splitlines() == [label or "" for label in expected]
    assert [record["label"] for record in cli.records(*command, stdin=stdin)] == expected
    rows = rows_of(cli(*command, "--top", 9, "--csv", stdin=stdin))
    assert [(row["label 1"] or None, row["label 3"]) for row in rows] == [(y, "") for y in expected]


def test_costs_change_decisions_in_every_form_and_no_probability(cli):
    Path("mail.csv").write_text("text,label\nwin cash,spam\nwin a game,ham\nwin now,spam\n")
    cli("train", "mail.csv", "-o", "plain")
    cli("train", "mail.csv", "-o", "wary", "--cost", "ham:spam=20")
    plain, wary = (cli.json("predict", model, stdin="win") for model in ("plain", "wary"))
    assert (plain["label"], wary["label"]) == ("spam", "ham")
    assert plain["probabilities"] == wary["probabilities"]
    assert rows_of(cli("predict", "wary", "--csv", stdin="win"))[0]["label"] == "ham"
    assert "20 for ham taken as spam" in cli("inspect", "wary")
    assert "TRUTH:PREDICTION" in cli.refusal("train", "mail.csv", "-o", "m", "--cost", "ham=2")
    assert "'eggs' is not" in cli.refusal("train", "mail.csv", "-o", "m", "--cost", "ham:eggs=2")


def test_text_columns_are_joined_and_reported(cli):
    Path("t.csv").write_text("id,title,body,stars,label\n1,Late,lost bag,1,neg\n2,Ta,fine,5,pos\n")
    both = "--text-column", "title", "--text-column", "body"
    out = cli("train", "t.csv", *both, "-o", "m")
    assert "Columns read: title, body as text; label as label. Left: id, stars" in out
    assert load("m") == NaiveBayes.train(["Late lost bag", "Ta fine"], ["neg", "pos"])
    assert cli.json("evaluate", "m", "t.csv")["columns_left"] == ["id", "title", "stars"]
    assert cli("predict", "m", "t.csv", *both).split() == ["neg", "pos"]


def test_several_labels_a_text(cli):
    texts = ["wheat and grain", "oil price", "grain for oil", "nothing here"] * 5
    texts = [f"{text} {n}" for n, text in enumerate(texts)]
    sets = [{"grain"}, {"oil"}, {"grain", "oil"}, set()] * 5
    rows = (f'{text},"{",".join(labels)}"\n' for text, labels in zip(texts, sets, strict=True))
    Path("news.csv").write_text("text,tags\n" + "".join(rows))
    assert cli.json("train", "news.csv", "--multilabel", "-o", "m")["documents"] == 20
    model = MultiLabelNaiveBayes.train(texts, sets)
    assert load("m") == model
    assert cli.json("evaluate", "m", "news.csv")["micro_f1"] == model.evaluate(texts, sets).micro_f1
    stdin = "\n".join(texts[:4])
    assert cli("predict", "m", stdin=stdin) == "grain\noil\ngrain,oil\n\n"
    assert cli.records("predict", "m", stdin=stdin)[2]["labels"] == ["grain", "oil"]
    assert rows_of(cli("predict", "m", "--csv", stdin=stdin))[2]["label"] == "grain,oil"
    assert cli("predict", "m", "--min-probability", 0, stdin="nothing") == "grain,oil\n"
    assert cli.json("explain", "m", "wheat", "--label", "oil")["rival"] == "not oil"
    assert cli.json("inspect", "m")["priors"] == {"grain": 0.5, "oil": 0.5}
    cli("train", "news.csv", "--update", "m", "-o", "m")
    assert load("m") == model.updated(texts, sets)
    assert "micro F1" in cli("train", "news.csv", "--multilabel", "--tune", "-o", "m")
    assert load("m") == tune(texts, sets, multilabel=True).model


@pytest.fixture
def birds(cli):
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=90)
    frame = pd.DataFrame(
        {
            "bird_id": [f"b{n}" for n in range(90)],
            "mass": (rng.normal(size=90) + 2 * kind).round(2),
            "island": np.where(rng.random(90) < 0.2 + 0.6 * kind, "north", "south"),
            "eggs": rng.poisson(1 + 3 * kind),
            "species": np.array(["gull", "tern"])[kind],
        }
    )
    frame.loc[3, "mass"] = frame.loc[4, "island"] = None
    frame.to_csv("birds.csv", index=False)
    return frame


FEATURES, LABEL = ["mass", "island", "eggs"], ("--label-column", "species")


def test_a_table_with_no_text_trains_the_librarys_model_of_rows(cli, birds):
    facts = cli.json("train", "birds.csv", *LABEL, "-o", "m")
    assert (facts["columns"], facts["columns_left"]) == (FEATURES, ["bird_id"])
    model = MixedNaiveBayes.train(birds[FEATURES], birds["species"])
    assert load("m") == model
    accuracy = model.evaluate(birds, birds["species"]).accuracy
    assert cli.json("evaluate", "m", "birds.csv", *LABEL)["accuracy"] == accuracy
    assert cli.json("inspect", "m")["families"] == model.families
    assert "island" in cli("inspect", "m")
    facts = cli.json("explain", "m", "birds.csv", "--row", 7)
    assert facts["margin"] == pytest.approx(model.explain(birds.iloc[6]).margin)
    assert "no row 91" in cli.refusal("explain", "m", "birds.csv", "--row", 91)
    assert "--table" in cli.refusal("train", "-", *LABEL, "-o", "m", stdin=birds.to_csv())


def test_rows_are_matched_by_name_and_answered_beside_their_ids(cli, birds):
    save(model := MixedNaiveBayes.train(birds[FEATURES], birds["species"]), "m")
    birds[["eggs", "bird_id", "island", "mass"]].to_parquet("new.parquet")
    rows = rows_of(cli("predict", "m", "new.parquet", "--csv"))
    assert [(row["bird_id"], row["label"]) for row in rows] == list(
        zip(birds["bird_id"], model.predict(birds), strict=True)
    )
    assert "no column 'eggs'" in cli.refusal("predict", "m", stdin="mass,island\n1,north\n")
    slip = "mass,island,eggs\n1,North,2\n"
    assert "'North' and the model's 'north'" in cli.refusal("predict", "m", stdin=slip)
    assert "line 2: 'heavy'" in cli.refusal("predict", "m", stdin=slip.replace("1", "heavy"))


def test_families_tuning_and_updating(cli, birds):
    birds["notes"] = [f"seen by {kind} watcher {n}" for n, kind in enumerate(birds["species"])]
    birds.to_csv("birds.csv", index=False)
    options = "--family", "eggs=poisson", "--family", "mass=bins(3)", "--family", "island=none"
    cli("train", "birds.csv", *LABEL, *options, "--text-column", "notes", "-o", "m")
    families = {"mass": Bins(3), "eggs": Poisson, "notes": Words()}
    assert load("m") == MixedNaiveBayes.train(
        birds[[*families]], birds["species"], columns=families
    )
    cli("train", "birds.csv", *LABEL, "--column", "eggs", "--family", "eggs=categorical", "-o", "m")
    expected = MixedNaiveBayes.train(
        birds[["eggs"]], birds["species"], columns={"eggs": Categorical}
    )
    assert load("m") == expected
    cli("train", "birds.csv", *LABEL, "--update", "m", "-o", "m")
    assert load("m") == expected.updated(birds, birds["species"])
    facts = cli.json("train", "birds.csv", *LABEL, "--table", "--tune", "-o", "m")
    assert load("m") == tune_table(birds[FEATURES], birds["species"]).model
    assert facts["columns_left"] == ["bird_id", "notes"]


def test_a_table_without_a_header_goes_by_number(cli, birds):
    birds[[*FEATURES, "species"]].to_csv("bare.csv", index=False, header=False)
    cli("train", "bare.csv", "--label-column", 4, "-o", "m")
    expected = MixedNaiveBayes.train(birds[FEATURES], birds["species"]).predict(birds)
    unlabelled = birds[FEATURES].to_csv(index=False, header=False)
    assert cli("predict", "m", stdin=unlabelled).split() == expected
    stops = Path("bare.csv").read_text().replace("\n", ".\n")
    facts = cli.json("evaluate", "m", "-", "--label-column", 4, stdin=stops)
    assert facts["accuracy"] == np.mean(birds["species"] == expected)


@pytest.mark.parametrize("family", [[], ["--family", "member=categorical"]])
def test_booleans_are_one_thing_in_every_format_and_in_python(cli, family):
    frame = pd.DataFrame({"member": [True, False] * 10, "label": [True, False] * 9 + [False, True]})
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    frame.to_json("t.jsonl", orient="records", lines=True)
    cli("train", "t.csv", "--table", *family, "-o", "m")
    assert load("m").predict(frame[:2]) == ["True", "False"]
    for name in "t.csv", "t.parquet", "t.jsonl":
        assert cli.json("evaluate", "m", name)["accuracy"] == 0.9


def test_answers_in_csv_keep_the_other_columns(cli):
    Path("new.csv").write_text('id,text,label,size,note\n007,lost bag,old,1.5,"a, b"\n8,hi,,9,=1\n')
    save(NaiveBayes.train(["lost bag", "hi"], ["bad", "good"]), "texts")
    save(MixedNaiveBayes.train({"size": [1, 2, 8, 9]}, ["bad", "bad", "good", "good"]), "rows")
    for model in "texts", "rows":
        rows = rows_of(cli("predict", model, "new.csv", "--csv"))
        assert [[row[name] for name in ("id", "label", "input label", "note")] for row in rows] == [
            ["007", "bad", "old", "a, b"],
            ["8", "good", "", "'=1"],
        ]
    assert cli("predict", "texts", "new.csv") == "bad\ngood\n"
    assert "row 1 is impossible under every label. The column 'size'" in cli.refusal(
        "predict", "rows", stdin="size\n1e200\n"
    )
