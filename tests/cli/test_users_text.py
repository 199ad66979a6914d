"""Text that a terminal, a spreadsheet or a plot might obey is only shown."""

import csv
import io
from pathlib import Path

import pytest

from probmodels import HMM, NaiveBayes, save
from probmodels.cli.output import csv_cell
from probmodels.emissions import Categorical
from probmodels.tokenizers import Whitespace

ODD = ["=1+1", "<b>", "[bold]", "$\\x{$", "\x1b[31mred", "\u202eevil", "100%s"]


@pytest.fixture
def models(cli):
    save(NaiveBayes.train(ODD, ODD, tokenizer=Whitespace()), "classifier")
    uniform = [1 / len(ODD)] * len(ODD)
    rows = [uniform] * len(ODD)
    save(HMM(uniform, rows, Categorical(rows, ODD), states=ODD), "hmm")
    Path("odd.txt").write_text("\n".join(ODD), encoding="utf-8")
    Path("ddo.txt").write_text("\n".join(reversed(ODD)), encoding="utf-8")


@pytest.mark.parametrize(
    "command",
    [
        "predict classifier odd.txt",
        "predict classifier odd.txt --csv",
        "predict classifier odd.txt --json",
        "evaluate classifier odd.txt --labels ddo.txt --plot p.png",
        "explain classifier - --plot p.png",
        "inspect classifier",
        "inspect hmm",
        "hmm decode hmm odd.txt --csv --plot p.png --plot-trellis q.png",
        "hmm sample hmm --seed 0",
        "hmm fit odd.txt --format symbols --states 1 -o m",
    ],
)
def test_markup_is_kept_and_controls_are_escaped(cli, models, command):
    out = cli(*command.split(), stdin=" ".join(ODD))
    assert all(line.isprintable() for line in out.split("\n"))
    assert all(text in out for text in ("=1+1", "<b>", "[bold]", "[31mred", "100%s"))


@pytest.mark.parametrize(
    "command", ["predict classifier odd.txt", "hmm decode hmm odd.txt", "hmm sample hmm --seed 0"]
)
def test_no_csv_cell_is_a_formula(cli, models, command):
    cells = [
        cell for row in csv.reader(io.StringIO(cli(*command.split(), "--csv"))) for cell in row
    ]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("@user", "'@user"),
        (" +1+1", "' +1+1"),
        ("-2+3", "'-2+3"),
        ("-1", "-1"),
        ("\t=1", r"\t=1"),
        ("a;=1", '"a;=1"'),
        ('say "hi"', '"say ""hi"""'),
    ],
)
def test_csv_cells(text, cell):
    assert csv_cell(text) == cell
