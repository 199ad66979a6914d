"""What users' type checkers see."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TYPED = Path(__file__).with_name("typed")


@pytest.fixture(scope="module")
def mypy_errors(root):
    """By file name and line."""
    options = "--follow-imports=silent", "--output=json", "--cache-dir=.mypy_cache/users"
    command = [sys.executable, "-m", "mypy", "--strict", *options, TYPED]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    errors = {"accepted.py": {}, "rejected.py": {}}
    for report in map(json.loads, done.stdout.splitlines()):
        if report["severity"] == "error":
            errors[Path(report["file"]).name][report["line"]] = report["message"]
    return errors


def test_types_flow_through(mypy_errors):
    assert mypy_errors["accepted.py"] == {}


def test_wrong_plugins_and_arguments_are_rejected(mypy_errors):
    lines = dict(enumerate((TYPED / "rejected.py").read_text().splitlines(), 1))
    marked = {line for line in lines.values() if line.endswith("# rejected")}
    assert {lines[number] for number in mypy_errors["rejected.py"]} == marked


def test_the_examples_pass_pyright(root):
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    done = subprocess.run([*command, "examples"], cwd=root, capture_output=True, text=True)
    report = json.loads(done.stdout)
    assert report["generalDiagnostics"] == []
    assert report["summary"]["filesAnalyzed"] == len(list((root / "examples").rglob("*.py")))
