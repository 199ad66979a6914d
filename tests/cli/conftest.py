import io
import json
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from probmodels import NaiveBayes, save
from probmodels.cli import main
from probmodels.files import read_corpus

DATA = Path(__file__).parents[2] / "data"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Commands:
    """Runs commands in this process. Calling it expects success, and gives standard output."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def outcome(self, *arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        stream = io.TextIOWrapper(io.BufferedReader(io.BytesIO(data)))
        self._monkeypatch.setattr(sys, "stdin", stream)
        return Outcome(main([str(argument) for argument in arguments]), *self._capsys.readouterr())

    def __call__(self, *arguments, stdin=""):
        status, out, err = self.outcome(*arguments, stdin=stdin)
        assert (status, err) == (0, "")
        return out

    def records(self, *arguments, stdin=""):
        lines = self(*arguments, "--json", stdin=stdin).splitlines()
        return [json.loads(line, parse_constant=pytest.fail) for line in lines]

    def json(self, *arguments, stdin=""):
        (record,) = self.records(*arguments, stdin=stdin)
        return record

    def refusal(self, *arguments, stdin=""):
        """The one line of a command that fails on purpose and changes no file."""
        before = _files()
        status, out, err = self.outcome(*arguments, stdin=stdin)
        assert status in (1, 2), err
        assert out == ""
        assert err.startswith("probmodels: ")
        assert err.removesuffix("\n").isprintable()
        assert _files() == before
        return err


def _files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Commands, run in a scratch folder that holds the weather model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delenv("PROBMODELS_TRACEBACK", raising=False)
    shutil.copy(DATA / "weather.json", tmp_path)
    return Commands(capsys, monkeypatch)


@pytest.fixture
def airline(cli):
    """The sample's four files, and the classifier that is saved as air.model."""
    shutil.copytree(DATA / "airline", ".", dirs_exist_ok=True)
    model = NaiveBayes.train(*read_corpus("train_data.txt", labels="train_labels.txt").streams())
    save(model, "air.model")
    return model


@pytest.fixture
def treebank(cli):
    shutil.copytree(DATA / "tagging", ".", dirs_exist_ok=True)
