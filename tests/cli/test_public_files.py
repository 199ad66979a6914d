"""Every public data file, through the command that suits it."""

from itertools import pairwise

import pytest

from probmodels import load


@pytest.mark.parametrize(
    ("name", "options", "documents", "labels"),
    [
        ("airline/Tweets.csv", [], 14_640, ["negative", "neutral", "positive"]),
        ("sms/SMSSpamCollection", [], 5_574, ["ham", "spam"]),
        ("rt-polarity", ["--encoding", "latin-1"], 10_662, ["neg", "pos"]),
        ("thai", [], 26_737, ["neg", "neu", "pos", "q"]),
    ],
)
def test_corpora_are_read_whole(cli, public_data, name, options, documents, labels):
    summary = cli.json("train", public_data / name, *options, "-o", "m")
    assert (summary["documents"], summary["labels"]) == (documents, labels)
    assert cli.json("evaluate", "m", public_data / name, *options)["documents"] == documents


def test_the_airline_split(cli, public_data):
    train, test = (
        (
            public_data / f"airline/{part}_data.txt",
            "--labels",
            public_data / f"airline/{part}_labels.txt",
        )
        for part in ("train", "test")
    )
    cli("train", *train, "--tokenizer", "whitespace", "-o", "m")
    assert cli.json("evaluate", "m", *test)["accuracy"] == 5_333 / 7_320


def test_reuters(cli, public_data):
    summary = cli.json("train", public_data / "r8/r8-train-all-terms.txt", "-o", "m")
    measures = cli.json("evaluate", "m", public_data / "r8/r8-test-all-terms.txt")
    assert (summary["documents"], measures["documents"]) == (5_485, 2_189)
    assert measures["accuracy"] > 0.95


def test_the_treebank(cli, public_data):
    train, *held_out = (
        public_data / f"ewt/en_ewt-ud-{p}.conllu.gz" for p in ("train", "dev", "test")
    )
    assert len(cli.json("tagger", "train", train, "-o", "m")["tags"]) == 17
    measures = cli.json("tagger", "evaluate", "m", *held_out)
    assert measures["sentences"] == 2_001 + 2_077
    assert measures["accuracy"] > 0.9


def test_segments_tile_the_lambda_genome(cli, public_data):
    genome = public_data / "lambda/lambda_virus.fa"
    assert cli.json("hmm", "fit", genome, "--states", 2, "-o", "m")["steps"] == 48_502
    rows = [line.split("\t") for line in cli("hmm", "decode", "m", genome).splitlines()]
    assert (rows[0][1], rows[-1][2]) == ("0", "48502")
    assert all(one[2] == other[1] and one[3] != other[3] for one, other in pairwise(rows))


def test_earthquakes_reach_the_published_likelihood(cli, public_data):
    counts = public_data / "series/earthquakes.txt"
    options = "--emission", "poisson", "--states", 3, "--smoother", "maximum-likelihood"
    cli("hmm", "fit", counts, *options, "-o", "m")
    total = cli.json("hmm", "score", "m", counts)["log_likelihood"]
    assert total == pytest.approx(-328.52748, abs=1e-3)


def test_the_nile_falls_after_1898(cli, public_data):
    flow = public_data / "series/Nile.csv"
    cli("hmm", "fit", flow, "--states", 2, "--emission", "gaussian", "-o", "m")
    assert cli("hmm", "decode", "m", flow).split() == ["1"] * 28 + ["0"] * 72


def test_the_geyser_has_two_features(cli, public_data):
    options = "--states", 2, "--emission", "full-gaussian", "-o", "m"
    assert cli.json("hmm", "fit", public_data / "series/geyser.csv", *options)["steps"] == 299
    assert load("m").emission.means.shape == (2, 2)


def test_a_room_is_found_occupied_in_two_commands(cli, public_data):
    train, test = (public_data / f"occupancy/data{part}.txt" for part in ("training", "test"))
    assert "'Occupancy' could be" in cli.refusal("hmm", "fit", train, "-o", "m")
    cli("hmm", "fit", train, "--state-column", "Occupancy", "-o", "m")
    assert (
        cli.json("hmm", "evaluate", "m", test, "--state-column", "Occupancy")["accuracy"] >= 0.977
    )


def test_the_elk_reach_the_published_likelihood(cli, public_data):
    options = "--emission", "step=gamma", "--emission", "angle=von-mises", "--states", 2
    options += "--sequence-column", "ID", "--transitions-on", "dist_water"
    options += "--smoother", "maximum-likelihood", "-o", "m"
    facts = cli.json("hmm", "fit", public_data / "series/elk.csv", *options)
    assert facts["log_likelihood"] == pytest.approx(-1884.747, abs=0.01)


def test_adult_is_read_as_it_is_published(cli, public_data):
    train, test = (public_data / f"tables/adult-{part}.csv.gz" for part in ("train", "test"))
    cli("train", train, "--label-column", 15, "--tune", "-o", "m")
    assert cli.json("evaluate", "m", test, "--label-column", 15)["accuracy"] >= 0.86
