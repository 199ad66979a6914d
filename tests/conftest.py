import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

# Seeded and quick. No deadline: the first example may compile a kernel.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)  # Before -m selects by marker.
def pytest_collection_modifyitems(items):
    for item in items:
        if "public_data" in item.fixturenames:
            item.add_marker(pytest.mark.public_data)


@pytest.fixture(scope="session")
def public_data():
    """For checks of public figures only. Tests of behaviour use data that is shipped or made."""
    if not (folder := os.environ.get("PROBMODELS_DATA")):
        pytest.skip("it checks a figure on public data, and PROBMODELS_DATA names no folder")
    return Path(folder)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def tweets(root):
    """Six hundred texts and their labels: the sample's, each with some made-up rare words."""
    texts, labels = (
        (root / f"data/airline/train_{part}.txt").read_text(encoding="utf-8").splitlines()
        for part in ("data", "labels")
    )
    rng = np.random.default_rng(0)
    rows = rng.integers(len(texts), size=600)

    def varied(text):
        """Most words go, so that copies of a text differ and its label is left in doubt."""
        kept = [word for word in text.split() if rng.random() < 0.4]
        return " ".join([*kept, *(f"é{rank}" for rank in rng.zipf(1.3, 4))])

    return [varied(texts[row]) for row in rows], [labels[row] for row in rows]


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
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(params=["whole", "cut"])
def _pieces(request, monkeypatch):
    """Runs a test on whole sequences, and again on spans of a few steps."""
    if request.param == "cut":
        monkeypatch.setattr("probmodels.trellis.spans.SPAN_CELLS", 4)
        monkeypatch.setattr("probmodels.trellis.marginals._WHOLE_CELLS", 0)
