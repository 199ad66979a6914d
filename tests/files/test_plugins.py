import dataclasses
import datetime
import enum
import subprocess
import sys

import attrs
import numpy as np
import pytest

from probmodels import HMM, NaiveBayes, load, save
from probmodels.emissions import Independent
from probmodels.errors import InputError, InputTypeError, PluginError
from probmodels.files import MissingPluginError, load_entry_points, register, registry
from probmodels.smoothers import AddLambda
from probmodels.tokenizers import Mapped
from tests.files import records


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def stem(word):
    return word[:3]


def flat(counts):
    return AddLambda(9)(counts)


@dataclasses.dataclass(frozen=True)
class Prefixes:
    length: int

    def __call__(self, text):
        return [word[: self.length] for word in text.split()]


@attrs.frozen
class Decay:
    rates: tuple

    def log_likelihoods(self, observations):
        return np.log(self.rates) - np.outer(observations, self.rates)


class Mood(enum.Enum):
    SAD = 1
    GLAD = 2


def trained(labels=("a", "b"), **options):
    return NaiveBayes.train(["walking home", "running late"], labels, **options)


def test_unregistered_plugins_are_supplied_as_the_error_says(path):
    model = trained(tokenizer=Mapped(stem), smoother=flat)
    save(model, path)
    with pytest.raises(MissingPluginError) as caught:
        load(path)
    assert 'plugins={"tokenizer.function": ..., "smoother": ...}' in str(caught.value)
    assert caught.value.missing["smoother"] == f"{__name__}:flat"
    assert load(path, plugins={"tokenizer.function": stem, "smoother": flat}) == model
    with pytest.raises(InputError, match="no plugin supplied as 'variant'"):
        load(path, plugins={"tokenizer.function": stem, "smoother": flat, "variant": flat})


@pytest.mark.parametrize("supplied", [Decay, Decay((9.0, 9.0))])
def test_an_unregistered_plugin_gets_its_learned_fields_back(path, supplied):
    model = HMM([0.5, 0.5], np.eye(2), Decay((1.0, 3.0)))
    save(model, path)
    assert load(path, plugins={"emission": supplied}) == model
    with pytest.raises(InputTypeError, match="JSON cannot hold this HMM's Decay"):
        save(model, path.with_suffix(".json"))


def test_a_plugin_whose_fields_cannot_be_stored_is_supplied_whole(path):
    tokenizer = Prefixes(datetime.date.today())
    save(attrs.evolve(trained(), tokenizer=tokenizer), path)
    assert load(path, plugins={"tokenizer": tokenizer}).tokenizer is tokenizer


def test_registered_plugins_load_unaided_wherever_they_are_registered(path):
    for name, plugin in ("my.prefixes", Prefixes), ("my.flat", flat):
        assert register(name, plugin) is plugin
    model = trained(tokenizer=Prefixes(2), smoother=flat)
    save(model, path)
    assert load(path) == model
    del registry._registered["my.prefixes"]
    with pytest.raises(MissingPluginError, match=r"my\.prefixes"):
        load(path)


def test_a_name_has_one_owner():
    register("mine", stem)
    register("mine", stem)
    for name in "mine", "tokenizers.Words", "str.split":
        with pytest.raises(InputError, match="already taken"):
            register(name, flat)


def test_labels_of_the_users_own_types(path):
    model = trained(list(Mood))
    save(model, path)
    assert load(path, plugins={f"{__name__}:Mood": Mood}) == model
    with pytest.raises(InputTypeError, match="of type date"):
        save(trained([datetime.date.min, datetime.date.max]), path)


def test_entry_points_are_loaded_by_the_program_and_never_by_a_file(write, path, monkeypatch):
    write("def shout(text):\n    return text.upper().split()\n", "site/shouting.py")
    write("Name: shouting\nVersion: 1\n", "site/shouting-1.dist-info/METADATA")
    entries = "site/shouting-1.dist-info/entry_points.txt"
    write("[probmodels.plugins]\nshouting = shouting:shout\n", entries)
    monkeypatch.syspath_prepend(path.parent / "site")
    save(trained(tokenizer=load_entry_points()["shouting"]), path)
    del sys.modules["shouting"], registry._registered["shouting"]
    with pytest.raises(MissingPluginError):
        load(path)
    assert "shouting" not in sys.modules
    load_entry_points()
    assert "HOME" in load(path).counts.vocabulary
    del sys.modules["shouting"]
    write("[probmodels.plugins]\nbroken = shouting:whisper\n", entries)
    with pytest.raises(PluginError, match="'broken'"):
        load_entry_points()


@pytest.mark.parametrize(
    ("kind", "others"),
    [("classifier", "hmm emissions tagging"), ("hmm", "naive_bayes tokenizers tagging")],
)
def test_loading_one_kind_imports_no_other(kind, others):
    script = "import sys, probmodels; probmodels.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, records.FOLDER / f"{kind}.model"]
    modules = subprocess.check_output(command, text=True).split()
    assert not {f"probmodels.{other}" for other in others.split()} & set(modules)


@dataclasses.dataclass(frozen=True)
class Tabled:
    table: np.ndarray

    def log_likelihoods(self, rows):
        return self.table[rows]


def test_models_compare_though_a_plugins_own_equality_fails_on_arrays(tmp_path):
    def models(table):
        chain = [0.5, 0.5], np.eye(2)
        return HMM(*chain, Tabled(table)), HMM(*chain, Independent([Tabled(table)]))

    register("tests.tabled", Tabled)
    for model, other in zip(models(np.eye(2)), models(-np.eye(2)), strict=True):
        save(model, tmp_path / "m")
        assert load(tmp_path / "m") == model != other
