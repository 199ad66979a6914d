import sys
from pathlib import Path

import pytest

from probmodels import load
from probmodels.cli.failures import UsageError
from probmodels.cli.plugins import plugin
from probmodels.emissions import Poisson
from probmodels.files import registry
from probmodels.naive_bayes import Bernoulli, Multinomial
from probmodels.smoothers import AddLambda, WittenBell
from probmodels.tokenizers import CharacterNgrams, Regex, StopWords, Union, Whitespace, Words

TRAIN = "train", "train_data.txt", "--labels", "train_labels.txt", "-o", "m"
MODULE = """
def initials(text):
    return [word[0] for word in text.split()]

def broken(text):
    return 1 / 0
"""


@pytest.fixture
def mine(airline, monkeypatch):
    Path("my_plugins.py").write_text(MODULE)
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    yield
    sys.modules.pop("my_plugins", None)


@pytest.mark.parametrize(
    ("kind", "written", "expected"),
    [
        ("tokenizer", "words", Words()),
        ("tokenizer", "str.split", str.split),
        ("tokenizer", r'regex("\w+-words", fold = True)', Regex(r"\w+-words", fold=True)),
        ("tokenizer", r"regex(r'\bx\b')", Regex(r"\bx\b")),
        ("tokenizer", r"regex('\bx\b')", Regex(r"\bx\b")),
        ("tokenizer", "stop_words(['a', 'the'])", StopWords({"a", "the"})),
        ("tokenizer", "union([words, whitespace(True)])", Union((Words(), Whitespace(True)))),
        ("tokenizer", repr(CharacterNgrams(1, 3)), CharacterNgrams(1, 3)),
        ("smoother", "witten-bell", WittenBell()),
        ("smoother", "add-lambda(1e-3)", AddLambda(0.001)),
        ("variant", "BERNOULLI", Bernoulli()),
        ("variant", "multinomial('log')", Multinomial("log")),
        ("emission", "poisson", Poisson),
    ],
)
def test_names_and_arguments(kind, written, expected):
    assert plugin(kind, written) == expected


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("laplace", "Choose from absolute-discounting, add-lambda,"),
        ("add-lambda(-1)", "-1"),
        ("add-lambda(1, 2)", "argument"),
        ("add-lambda(1 + 1)", "takes NAME"),
        ("add-lambda(", "takes NAME"),
        ("0.5", "takes NAME"),
        ("", "takes NAME"),
        ("open('x')", "no smoother named 'open'"),
    ],
)
def test_what_cannot_be_understood(written, message):
    with pytest.raises(UsageError, match=message):
        plugin("smoother", written)


def test_a_module_is_imported_only_when_named(cli, mine):
    cli(*TRAIN, "--tokenizer", "my_plugins:initials")
    initials = sys.modules.pop("my_plugins").initials
    assert "--plugin tokenizer=MODULE:OBJECT" in cli.refusal("predict", "m", stdin="Thank you")
    assert "my_plugins" not in sys.modules
    expected = load("m", plugins={"tokenizer": initials}).predict_one("Thank you")
    for supplied in "my_plugins:initials", "tokenizer=my_plugins:initials":
        assert cli("predict", "m", "--plugin", supplied, stdin="Thank you") == f"{expected}\n"
    assert "my_plugins:initials" in cli.refusal("inspect", "m", "--plugin", "my_plugins:broken")


def test_an_entry_point_needs_no_flag_at_load(cli, mine, monkeypatch):
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    Path("mine-1.dist-info/entry_points.txt").write_text(
        "[probmodels.plugins]\nmine.initials = my_plugins:initials\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    cli(*TRAIN, "--tokenizer", "word-ngrams(1, 2, mine.initials)")
    del registry._registered["mine.initials"]
    assert "initials" in cli.json("inspect", "m")["tokenizer"]


def test_a_faulty_plugin_gets_one_line(cli, mine):
    assert "has no attribute 'absent'" in cli.refusal(*TRAIN, "--tokenizer", "my_plugins:absent")
    assert "No module named" in cli.refusal(*TRAIN, "--smoother", "absent:thing")
    status, _, message = cli.outcome(*TRAIN, "--tokenizer", "my_plugins:broken")
    assert (status, message.count("\n")) == (70, 1)
    assert "my_plugins.py, line 6: division by zero" in message
