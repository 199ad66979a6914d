import inspect
import json
import zipfile
from importlib import import_module

import attrs
import numpy as np
import pytest

from probmodels import load, save
from probmodels.files import registry
from tests.files import records

FOLDERS = sorted(records.FOLDER.parent.glob("format_*"))


def recorded(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(
    "path",
    [path for folder in FOLDERS for path in sorted(folder.glob("*.model"))],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_a_recorded_file_opens_whole_and_gives_its_answers(path, tmp_path):
    model, expected = load(path), recorded(path.parent, "answers")[path.stem]
    answers = records.answers(path.stem, model)
    assert answers["names"] == expected["names"]
    assert answers["numbers"] == pytest.approx(expected["numbers"], rel=1e-12)
    save(model, tmp_path / "again")
    assert load(tmp_path / "again") == model
    old, new = members(path), members(tmp_path / "again")
    if path.parent != records.FOLDER:
        del old["header.json"]
        if "counts.words.npy" in old:  # Format 2 leaves out its zeros.
            with np.load(path) as archive:
                assert np.array_equal(archive["counts.words"], model.counts.words)
            del old["counts.words.npy"]
    assert {name: new[name] for name in old} == old


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_every_recorded_field_is_still_taken_and_later_ones_have_defaults(folder):
    for name, fields in recorded(folder, "fields").items():
        kind = registry.find(name)
        inspect.signature(getattr(kind, "from_arrays", kind)).bind(**dict.fromkeys(fields))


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
