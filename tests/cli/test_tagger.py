import csv
import io

import pytest

from probmodels import Tagger, load
from probmodels.cli.splitting import treebank_splitter
from probmodels.files import read_conllu


@pytest.fixture
def tagger(cli, treebank):
    cli("tagger", "train", "train.conllu", "-o", "m")
    return load("m", Tagger)


def test_training_and_updating_give_the_librarys_tagger(cli, tagger):
    assert tagger == Tagger.train(read_conllu("train.conllu"))
    cli("tagger", "train", "test.conllu", "--update", "m", "-o", "m")
    cli("tagger", "train", "train.conllu", "test.conllu", "-o", "both")
    assert load("m") == load("both") != tagger


def test_a_line_of_tags_for_each_line(cli, tagger):
    words = ["The", "flight", "left", "."]
    line = " ".join(map("/".join, zip(words, tagger.tag(words), strict=True)))
    assert cli("tagger", "tag", "m", stdin="The flight  left .\n\n") == f"{line}\n\n"
    splitter = "--tokenizer", r'regex("\w+|\S")'
    assert cli("tagger", "tag", "m", *splitter, stdin="The flight left.") == f"{line}\n"


def test_running_text_is_split_unless_a_tokenizer_is_named(cli, tagger):
    assert cli.json("tagger", "tag", "m", stdin="It left.")["words"] == ["It", "left", "."]
    options = "--tokenizer", "whitespace"
    assert cli.json("tagger", "tag", "m", *options, stdin="It left.")["words"] == ["It", "left."]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('"We don\'t," (he said)...', '" We do n\'t , " ( he said ) ...'),
        ("Mr. Li’s e.g., 3.5 o'clock?!", "Mr. Li ’s e.g. , 3.5 o'clock ?!"),
        ("do n't 's :) ... http://a.b/c", "do n't 's :) ... http://a.b/c"),
        ("I'd", "I'd"),
    ],
)
def test_words_are_split_as_the_training_data_was(line, words):
    assert treebank_splitter({"n't", "'s", "Mr."})(line) == words.split()


def test_confidences_as_json_and_csv(cli, tagger):
    expected = tagger.tag_with_confidence(["We", "=1+1"])
    blank, record = cli.records("tagger", "tag", "m", stdin="\nWe =1+1")
    assert blank["tags"] == []
    assert list(zip(record["tags"], record["confidences"], strict=True)) == expected
    rows = list(csv.reader(io.StringIO(cli("tagger", "tag", "m", "--csv", stdin="\nWe =1+1"))))
    assert rows[2][:3] == ["2", "'=1+1", expected[1][0]]


def test_evaluation_and_inspection(cli, tagger):
    expected = tagger.evaluate(read_conllu("test.conllu"))
    facts = cli.json("tagger", "evaluate", "m", "test.conllu")
    assert (facts["accuracy"], facts["words"]) == (expected.accuracy, expected.words)
    assert cli("tagger", "evaluate", "m", "test.conllu") == f"{expected}\n"
    assert cli.json("inspect", "m")["tags"] == list(tagger.tags)
    assert "NOUN" in cli("inspect", "m")


def test_the_wrong_kind_of_file(cli, tagger):
    assert "a sentence a line" in cli.refusal("tagger", "tag", "m", "test.conllu")
    assert "line 1" in cli.refusal("tagger", "train", "-", "-o", "m", stdin="The flight left")
    assert "holds a tagger, not a classifier" in cli.refusal("predict", "m")
