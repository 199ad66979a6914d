import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import corpora


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def tweets():
    """Six hundred made-up texts, and their labels."""
    texts, labels = corpora.tweets(600)
    return texts, [f"mood {label}" for label in labels]


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """Runs a new interpreter outside the checkout, expects success, and gives its output."""
    folder = tmp_path_factory.mktemp("elsewhere")

    def run(*arguments, **environment):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=folder,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run
