"""Bad input gives one line and a failing status, and leaves every file as it was."""

import os
import shlex
from pathlib import Path

import pytest

TRAIN = "train train_data.txt --labels train_labels.txt"
EVALUATE = "evaluate air.model test_data.txt --labels test_labels.txt"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian", "No such command"),
        ("train train_data.txt", "--output"),
        ("predict air.model --jsno", "--jsno"),
        ("predict air.model --json --csv", "choose one of --csv and --json"),
        ("predict air.model --no-header --separator , ", "without --text-column"),
        ("predict air.model --no-header", "without --text-column"),
        ("predict absent.model", "absent.model: No such file"),
        ("predict train_data.txt", "not a model file"),
        ("predict weather.json", "holds an HMM, not a classifier"),
        ("predict air.model . -o train_data.txt", "is inside"),
        ("predict air.model test_data.txt -o ./test_data.txt", "is an input"),
        ("predict air.model test_data.txt -o air.model", "is an input"),
        ("explain air.model late --against angry", "'angry' is not one of the labels"),
        ("explain air.model late --plot why.docx", ".png, .svg or .pdf"),
        ("explain air.model late --plot ''", "name a file"),
        ("inspect .", "Is a directory"),
        (f"{TRAIN} -o train_labels.txt", "is an input"),
        (f"{TRAIN} -o nowhere/m", "its folder does not exist"),
        (f"{TRAIN} -o .", "this is a folder"),
        (f"{TRAIN} -o -", "a file of its own"),
        (f"{TRAIN} -o air.model --encoding klingon", "not a known text encoding"),
        (f"{TRAIN} -o m --tune --smoother witten-bell", "--smoother cannot be used with --tune"),
        (f"{TRAIN} -o m --update air.model --min-count 0", "--min-count cannot be used"),
        (f"{TRAIN} -o m --max-words 0", "--max-words"),
        ("train - --labels - -o m", "only once"),
        ("train - -o air.model", "standard input is empty"),
        ("train train_data.txt --labels test_labels.txt -o air.model", "216"),
        (f"{EVALUATE} --plot a.png --plot-reliability ./a.png", "the same file"),
        ("hmm score air.model", "holds a classifier, not an HMM"),
        ("hmm score weather.json", "holds no symbols"),
        ("hmm decode weather.json test_data.txt -o air.model", "is not a symbol"),
        ("hmm fit test_labels.txt --states 0 -o m", "--states takes"),
        ("hmm fit test_labels.txt --states 5-2 -o m", "--states takes"),
        ("hmm fit test_labels.txt --states 99999999 -o m", "would need"),
        ("hmm fit test_labels.txt --emission poisson -o m", "no column of numbers"),
        ("hmm fit test_labels.txt --frozen start -o m", "without --start"),
        ("hmm fit test_labels.txt --start weather.json -o weather.json", "is an input"),
        ("hmm sample weather.json --length 99999999999999", "would need"),
    ],
)
def test_refused(cli, airline, command, message):
    assert message in cli.refusal(*shlex.split(command))


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(cli, airline, link):
    link("test_data.txt", "alias")
    assert "is an input" in cli.refusal("predict", "air.model", "test_data.txt", "-o", "alias")


def test_a_fault_late_in_the_input_leaves_the_output_whole(cli, airline):
    Path("out.txt").write_text("earlier results")
    texts = b"a good line\n" * 200_000 + b"caf\xe9\n"
    message = cli.refusal("predict", "air.model", "-o", "out.txt", stdin=texts)
    assert "line 200001" in message
    assert message.endswith("with --encoding\n")


def test_a_file_name_cannot_steer_the_terminal(cli):
    assert r"\x1b[2J\n[bold]" in cli.refusal("inspect", "\x1b[2J\n[bold]")


def test_a_folder_in_latin_1_needs_the_flag(cli):
    Path("reviews").mkdir()
    Path("reviews/film.neg").write_text("a cliché\n", encoding="latin-1")
    Path("reviews/film.pos").write_text("a delight\n", encoding="latin-1")
    message = cli.refusal("train", "reviews", "-o", "m")
    assert "film.neg" in message
    assert "--encoding" in message
    assert cli.json("train", "reviews", "--encoding", "latin-1", "-o", "m")["documents"] == 2


def test_texts_and_labels_of_different_lengths(cli):
    Path("texts").write_text("a text\n" * 7320)
    message = cli.refusal("train", "texts", "--labels", "-", "-o", "m", stdin="neutral\n" * 123)
    assert "7,320" in message
    assert "123" in message
