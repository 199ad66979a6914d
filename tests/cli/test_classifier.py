import csv
import gzip
import io
from pathlib import Path

import pytest

from probmodels import NaiveBayes, load, save, tune
from probmodels.files import read_corpus, read_lines
from probmodels.naive_bayes import Complement
from probmodels.smoothers import AddLambda, MaximumLikelihood
from probmodels.tokenizers import Tweets, WordNgrams

TRAIN = "train_data.txt", "--labels", "train_labels.txt"
TEST = "test_data.txt", "--labels", "test_labels.txt"
TABLE = "id,verdict,words\n1,good,lovely crew\n2,bad,late again\n3,bad,lost bag\n"


def lists(part):
    return read_corpus(f"{part}_data.txt", labels=f"{part}_labels.txt").lists()


def test_training_gives_the_librarys_model(cli, airline):
    assert "216 documents, 3 labels" in cli("train", *TRAIN, "-o", "new.model")
    assert load("new.model") == airline


def test_settings_reach_the_model(cli, airline):
    cli(
        *("train", *TRAIN, "-o", "new.model", "--prior", "uniform", "--min-count", 2),
        *("--tokenizer", "word-ngrams(1, 2, tweets)", "--smoother", "AddLambda(0.5)"),
        *("--variant", "complement(idf=True)", "--max-words", 300),
    )
    assert load("new.model") == NaiveBayes.train(
        *lists("train"),
        tokenizer=WordNgrams(1, 2, Tweets()),
        smoother=AddLambda(0.5),
        variant=Complement(idf=True),
        prior="uniform",
        min_count=2,
        max_words=300,
    )


def test_a_gzipped_table_on_standard_input(cli):
    columns = "--text-column", "words", "--label-column", 2
    summary = cli.json("train", "-", "-o", "m", *columns, stdin=gzip.compress(TABLE.encode()))
    assert summary == {
        "documents": 3,
        "labels": ["bad", "good"],
        "words": 6,
        "columns": ["words"],
        "column_roles": {"words": "text", "verdict": "label"},
        "columns_left": ["id"],
    }


def test_updating_in_place_equals_training_at_once(cli, airline):
    cli("train", *TEST, "--update", "air.model", "-o", "air.model")
    (texts, labels), (more_texts, more_labels) = lists("train"), lists("test")
    assert load("air.model") == NaiveBayes.train(texts + more_texts, labels + more_labels)


def test_tuning_keeps_a_named_tokenizer(cli, airline):
    out = cli("train", *TRAIN, "-o", "new.model", "--tune", "--tokenizer", "tweets")
    assert load("new.model") == tune(*lists("train"), tokenizers=[Tweets()]).model
    assert "Tweets()" in out


def test_evaluation_matches_the_predictions(cli, airline):
    predicted = cli("predict", "air.model", "test_data.txt").splitlines()
    right = sum(map(str.__eq__, predicted, read_lines("test_labels.txt")))
    measures = cli.json("evaluate", "air.model", *TEST)
    assert (measures["accuracy"], measures["documents"]) == (right / 54, 54)
    assert f"{right / 54:.2%}" in cli("evaluate", "air.model", *TEST)


def test_labels_that_are_not_text_are_matched_by_spelling(cli):
    save(NaiveBayes.train(["good", "bad"], [1, 0]), "m")
    Path("more.csv").write_text("text,label\ngood,1\nbad,0\ngood,1\n")
    assert cli.json("evaluate", "m", "more.csv")["accuracy"] == 1
    assert cli.json("train", "more.csv", "--update", "m", "-o", "m")["labels"] == [0, 1]
    assert cli.json("explain", "m", "good", "--against", 0)["rival"] == 0
    assert cli.json("predict", "m", stdin="good")["label"] == 1


def test_one_prediction_for_each_line_blank_ones_too(cli, airline):
    texts = ["thank you", "", "   ", "lost\x0cmy\u2028bag", "no final line end"]
    assert cli("predict", "air.model", stdin="\r\n".join(texts)).split() == airline.predict(texts)
    assert cli("predict", "air.model", stdin="") == ""


def test_probabilities_as_json_and_csv(cli, airline):
    texts = ["thank you, crew", 'a "late" flight']
    expected = airline.predict_proba(texts)
    records = cli.records("predict", "air.model", stdin="\n".join(texts))
    assert [list(record["probabilities"].values()) for record in records] == expected.tolist()
    assert [record["label"] for record in records] == airline.predict(texts)
    out = cli("predict", "air.model", "--csv", stdin="\n".join(texts))
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["text"] for row in rows] == texts
    assert [float(row["P(neutral)"]) for row in rows] == pytest.approx(expected[:, 1], rel=1e-5)


def test_predicting_a_column_into_a_file(cli, airline):
    Path("new.csv").write_text(TABLE)
    assert "--text-column" in cli.refusal("predict", "air.model", "new.csv")
    assert cli("predict", "air.model", "new.csv", "--text-column", "words", "-o", "out.txt") == ""
    texts = ["lovely crew", "late again", "lost bag"]
    assert Path("out.txt").read_text().split() == airline.predict(texts)


def test_an_explanation_adds_up(cli, airline):
    facts = cli.json("explain", "air.model", "-", stdin="late again,\nlost bag zzq")
    shares = sum(part["share"] for part in facts["contributions"])
    assert facts["baseline"] + shares == pytest.approx(facts["margin"])
    assert (facts["label"], facts["skipped"]) == ("negative", ["zzq"])


def test_without_smoothing(cli):
    save(NaiveBayes.train(["x x y", "y z"], ["A", "B"], smoother=MaximumLikelihood()), "m")
    assert cli.json("explain", "m", "x")["margin"] == "Infinity"
    message = cli.refusal("predict", "m", "-o", "out", stdin="y\n" * 600_000 + "x z\n")
    assert "text 600001 is impossible" in message


def test_inspection(cli, airline):
    facts = cli.json("inspect", "air.model", "--top", 2)
    assert (facts["kind"], facts["documents"], facts["tokenizer"]) == ("classifier", 216, "Words()")
    words = [word for word, _ in airline.informative_words(2)["positive"]]
    assert list(facts["informative_words"]["positive"]) == words
    assert ", ".join(words) in cli("inspect", "air.model")


def test_plots_are_written_in_the_format_named(cli, airline):
    cli("evaluate", "air.model", *TEST, "--plot", "a.PNG", "--plot-reliability", "b.pdf")
    cli("explain", "air.model", "late again", "--plot", "c.svg")
    assert Path("a.PNG").read_bytes().startswith(b"\x89PNG")
    assert Path("b.pdf").read_bytes().startswith(b"%PDF")
    assert "Why negative?" in Path("c.svg").read_text()


def test_predicting_a_key_of_json_lines(cli, airline):
    lines = '{"body": "thank you", "note": "lost bag"}\n{"body": "lost bag"}\n'
    expected = airline.predict(["thank you", "lost bag"])
    assert cli("predict", "air.model", "--text-column", "body", stdin=lines).split() == expected


@pytest.mark.parametrize("command", ["evaluate air.model -", "train - --update air.model -o m"])
def test_a_label_that_nearly_spells_the_models_is_refused(cli, airline, command):
    message = cli.refusal(*command.split(), stdin="text,label\nthank you,Positive\n")
    assert "'Positive' and the model's 'positive' differ only in letter case" in message
