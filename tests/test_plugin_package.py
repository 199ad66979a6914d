"""The example package, built and installed as its users would have it."""

import json
import os
import shutil

import numpy as np
import pytest

from probmodels import load
from probmodels.files import MissingPluginError


@pytest.fixture(scope="module")
def installed(root, python, tmp_path_factory):
    """Runs an interpreter that has the package."""
    folder = tmp_path_factory.mktemp("plugins")
    source = shutil.copytree(root / "examples" / "plugin_package", folder / "source")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    python("-m", "pip", "install", *offline, "--target", folder / "site", source)
    path = os.pathsep.join(map(str, [folder / "site", root]))
    return lambda *arguments: python(*arguments, PYTHONPATH=path).stdout


def test_its_plugins_are_found_by_entry_point_and_pass_their_checks(installed):
    script = """
from probmodels import testing
from probmodels.files import load_entry_points

found = load_entry_points()
testing.check_tokenizer(found["extras.stems"]())
testing.check_smoother(found["extras.square-root"])
testing.check_emission(found["extras.exponential"]((1.0, 4.0)), [0.1, 2.5, 9.0, 0.7, 0.0, 3.2])
print(*sorted(found))
"""
    names = installed("-c", script).split()
    assert names == ["extras.exponential", "extras.square-root", "extras.stems"]


def test_a_classifier_is_trained_saved_and_loaded_with_them(installed, tmp_path):
    data, texts, model = tmp_path / "mail.csv", tmp_path / "new.txt", tmp_path / "mail.model"
    data.write_text("text,label\nwinning prizes,spam\nmeeting notes,ham\n")
    texts.write_text("winner\nmeets\n")
    options = "--tokenizer", "extras.stems(4)", "--smoother", "extras.square-root"
    installed("-m", "probmodels", "train", data, "-o", model, *options)
    answers = installed("-m", "probmodels", "predict", model, texts, "--json").splitlines()
    assert [json.loads(line)["label"] for line in answers] == ["spam", "ham"]
    script = """
import sys
from probmodels import load
from probmodels.files import load_entry_points

load_entry_points()
model = load(sys.argv[1])
print(model.tokenizer, model.smoother.__name__, *model.vocabulary)
"""
    assert installed("-c", script, model) == "Stems(length=4) square_root winn priz meet note\n"
    with pytest.raises(MissingPluginError) as caught:
        load(model)
    assert caught.value.missing == {"tokenizer": "extras.stems", "smoother": "extras.square-root"}


def test_an_hmm_is_fitted_saved_and_loaded_with_its_emission(installed, tmp_path):
    data, model = tmp_path / "waits.txt", tmp_path / "waits.model"
    slow = np.arange(300) // 100 == 1
    np.savetxt(data, np.random.default_rng(0).exponential(np.where(slow, 30.0, 1.0)))
    options = "--states", 2, "--emission", "extras.exponential"
    installed("-m", "probmodels", "hmm", "fit", data, "-o", model, *options)
    decoded = json.loads(installed("-m", "probmodels", "hmm", "decode", model, data, "--json"))
    states = np.array(decoded["states"])
    assert np.mean((states == states[150]) == slow) > 0.97
