import inspect
import json
import zipfile
from importlib import import_module

import attrs
import pytest

from probmodels import load, save
from probmodels.files import registry
from tests.files import records


def recorded(name):
    return json.loads((records.FOLDER / f"{name}.json").read_text())


@pytest.mark.parametrize("kind", ["classifier", "hmm", "tagger"])
def test_a_recorded_file_opens_whole_and_gives_its_answers(kind, tmp_path):
    path = records.FOLDER / f"{kind}.model"
    model = load(path)
    answers, expected = records.answers(kind, model), recorded("answers")[kind]
    assert answers["names"] == expected["names"]
    assert answers["numbers"] == pytest.approx(expected["numbers"], rel=1e-12)
    save(model, tmp_path / "again")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "again") as new:
        assert {n: new.read(n) for n in new.namelist()} == {n: old.read(n) for n in old.namelist()}


def test_stored_names_and_fields_are_as_recorded():
    assert records.stored_fields() == recorded("fields")


@pytest.mark.parametrize(
    ("module", "method"),
    [
        ("tokenizers", "__call__"),
        ("smoothers", "__call__"),
        ("emissions", "log_likelihoods"),
        ("naive_bayes", "linear"),
    ],
)
def test_every_public_plugin_has_a_stored_name(module, method):
    module = import_module(f"probmodels.{module}")
    public = [getattr(module, name) for name in module.__all__]
    plugins = [c for c in public if inspect.isclass(c) and attrs.has(c) and method in dir(c)]
    assert plugins
    assert [plugin for plugin in plugins if registry.stored_name(plugin) is None] == []
