import csv
import io
import re
import shutil
from pathlib import Path

import pytest

from probmodels import Tagger, load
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


def test_raw_french_is_split_by_a_saved_tagger_as_its_treebank_is(cli):
    rows = "1 Il PRON,2 boit VERB,3 l' DET,4 eau NOUN,5-6 du _,5 de ADP,6 le DET,7 puits NOUN"
    lines = ("{}\t{}\t_\t{}".format(*row.split()) + "\t_" * 6 for row in rows.split(","))
    cli("tagger", "train", "-", "-o", "m", stdin="\n".join(lines))
    record = cli.json("tagger", "tag", "m", stdin="Il boit l'eau du lac.")
    assert record["words"] == ["Il", "boit", "l'", "eau", "de", "le", "lac", "."]
    assert "spans" not in record


def test_entities_from_a_file_of_columns(cli):
    Path("news.txt").write_text("1 Ann B-PER x\n2 Lee I-PER x\n3 left O x\n\n1 Rome B-LOC x\n")
    assert "--word-column" in cli.refusal("tagger", "train", "news.txt", "-o", "m")
    columns = "--word-column", 2, "--tag-column", 3
    cli("tagger", "train", "news.txt", *columns, "-o", "m")
    assert cli.json("tagger", "tag", "m", stdin="Ann Lee left")["spans"] == [["PER", 0, 2]]
    test = "Ann\tB-PER\nLee\tI-PER\nleft\tO\n\nRome\tB-PER\n"
    facts = cli.json("tagger", "evaluate", "m", "-", stdin=test)
    assert (facts["span_f1"], facts["accuracy"]) == (0.5, 0.75)
    expected = {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    assert facts["span_scores"]["PER"] == expected
    assert cli("tagger", "evaluate", "m", "-", stdin=test).startswith("spans ")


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
    assert "span_f1" not in facts
    assert cli("tagger", "evaluate", "m", "test.conllu") == f"{expected}\n"
    assert cli.json("inspect", "m")["tags"] == list(tagger.tags)
    assert "NOUN" in cli("inspect", "m")


def test_the_wrong_kind_of_file(cli, tagger):
    assert "a sentence a line" in cli.refusal("tagger", "tag", "m", "test.conllu")
    assert "line 1" in cli.refusal("tagger", "train", "-", "-o", "m", stdin="Left")
    assert "holds a tagger, not a classifier" in cli.refusal("predict", "m")


def test_the_manuals_commands(cli, root):
    shutil.copytree(root / "data", "data")
    page = (root / "docs/tagging.md").read_text(encoding="utf-8")
    for echoed, command in re.findall(r'(?m)^\$ (?:echo "(.*)" \| )?probmodels (.*)', page):
        printed = cli(*command.split(), stdin=echoed)
    assert f"\n{printed}```" in page


def test_training_says_which_columns_it_read(cli, tagger):
    Path("t.txt").write_text("Oslo NNP B-LOC\nsleeps VBZ O\n")
    told = cli.json("tagger", "train", "t.txt", "-o", "n")
    assert (told["column_roles"], told["columns_left"]) == ({"1": "text", "3": "tag"}, ["2"])
    assert "FORM as text; UPOS as tag" in cli("tagger", "train", "train.conllu", "-o", "n")
