import csv
from collections import Counter

import pytest

from probmodels.files import read_conllu, read_corpus, read_fasta, read_numbers


def test_the_tweets_table_equals_the_csv_modules_reading(public_data):
    path = public_data / "airline/Tweets.csv"
    with path.open(encoding="utf-8", newline="") as file:
        expected = [(row["text"], row["airline_sentiment"]) for row in csv.DictReader(file)]
    assert len(expected) == 14_640
    assert list(read_corpus(path)) == expected


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("sms/SMSSpamCollection", 5_574),
        ("r8/r8-train-all-terms.txt", 5_485),
        ("r8/r8-test-all-terms.txt", 2_189),
    ],
)
def test_unquoted_tables_keep_every_line_and_quote_mark(public_data, name, count):
    lines = (public_data / name).read_text(encoding="utf-8").split("\n")[:-1]
    assert len(lines) == count
    assert [f"{label}\t{text}" for text, label in read_corpus(public_data / name)] == lines


@pytest.mark.parametrize("part", ["train", "test"])
def test_parallel_files(public_data, part):
    texts, labels = (public_data / f"airline/{part}_{name}.txt" for name in ("data", "labels"))
    assert len(list(read_corpus(texts, labels=labels))) == 7_320


def test_a_file_for_each_label(public_data):
    thai = Counter(read_corpus(public_data / "thai").lists()[1])
    assert thai == {"neg": 6_823, "neu": 14_561, "pos": 4_778, "q": 575}
    reviews = read_corpus(public_data / "rt-polarity", encoding="latin-1")
    assert Counter(reviews.lists()[1]) == {"neg": 5_331, "pos": 5_331}


@pytest.mark.parametrize(("part", "count"), [("train", 12_544), ("dev", 2_001), ("test", 2_077)])
def test_treebank(public_data, part, count):
    path = public_data / f"ewt/en_ewt-ud-{part}.conllu.gz"
    sentences = list(read_conllu(path))
    assert len(sentences) == count
    assert len({tag for sentence in sentences for _, tag in sentence}) == 17


def test_genome(public_data):
    (record,) = read_fasta(public_data / "lambda/lambda_virus.fa")
    assert len(record.sequence) == 48_502
    assert set(record.sequence) == set("ACGT")


@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("earthquakes.txt", (107,), 13),
        ("Nile.csv", (100,), 1120),
        ("geyser.csv", (299, 2), [80, 4.0166667]),
    ],
)
def test_series(public_data, name, shape, first):
    series = read_numbers(public_data / "series" / name)
    assert (series.shape, series[0].tolist()) == (shape, first)
