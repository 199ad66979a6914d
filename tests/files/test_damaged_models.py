import copy
import io
import json
import pickle
import random
import struct
import sys
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from probmodels import HMM, NaiveBayes, Tagger, load, save
from probmodels.errors import FileFormatError, LimitError, ProbModelsError
from probmodels.files import MissingPluginError
from tests.files import records
from tests.files.test_round_trips import EMISSIONS, ROWS, SMOOTHERS, TEXTS, TOKENIZERS

KINDS = ["classifier", "hmm", "tagger"]


def original(kind):
    return (records.FOLDER / f"{kind}.model").read_bytes()


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(members.pop("header.json")), members


def repacked(header, members, compression=zipfile.ZIP_STORED):
    """A file whose checksums are right, whatever it holds."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", compression) as archive:
        archive.writestr("header.json", header if isinstance(header, str) else json.dumps(header))
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_the_identical_model_or_our_error(write, mutations, kind):
    data, rng = original(kind), random.Random(0)
    model = load(write(data))
    flips = [rng.randrange(len(data)) for _ in range(300)]
    flipped = [data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :] for at in flips]
    for damaged in [*flipped, *mutations(data, 300)]:
        try:
            loaded = load(write(damaged))
        except ProbModelsError:
            continue
        assert loaded == model
    for size in range(0, len(data), 37):
        with pytest.raises(FileFormatError, match="cannot load"):
            load(write(data[:size]))


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2,
    0.5,
    10**12,
    10**400,
    "",
    "x",
    [],
    [1, 1],
    [[]],
    {},
    {"float": "nan"},
]
ODD_VALUES += [{"name": "str.split"}, {"name": "tokenizers.Words", "fields": {}}]


def altered_header(header, rng):
    header = copy.deepcopy(header)
    places, parents = [], [header["model"]]
    for parent in parents:
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            if key not in ("array", "dtype", "name") or rng.random() < 0.1:
                places.append((parent, key))
            if isinstance(parent[key], dict | list):
                parents.append(parent[key])
    parent, key = rng.choice(places)
    if rng.random() < 0.1:
        del parent[key]
    else:
        parent[key] = rng.choice(ODD_VALUES)
    return header


def altered_array(data, rng):
    array = np.load(io.BytesIO(data))
    if rng.random() < 0.3 or not array.size:
        return npy(rng.choice([array[:-1], array[:0], array.T.copy(), array[None], array[::-1]]))
    with np.errstate(all="ignore"):
        odd = np.array(rng.choice([0, 1, -1, 200, 2.0**31 - 1, 1e308, np.nan])).astype(array.dtype)
    array.flat[rng.randrange(array.size)] = odd
    return npy(array)


def exercise(model, observations):
    if isinstance(model, NaiveBayes):
        assert np.allclose(model.predict_proba(TEXTS).sum(axis=1), 1)
    elif isinstance(model, Tagger):
        assert len(model.tag(["the", "cats", "run", "dog"])) == 4
    else:
        assert not np.isnan(model.log_likelihood(observations))
        assert len(model.viterbi(observations).path) == len(observations)


def varied_models():
    yield from ((model, "bcba") for model in records.models().values())
    yield from [(records.models()["tagger"], None)] * 2
    for tokenizer, smoother in zip(TOKENIZERS, SMOOTHERS, strict=False):
        yield NaiveBayes.train(TEXTS, [1, 2, 1, 2], tokenizer=tokenizer, smoother=smoother), None
    for emission in EMISSIONS:
        observations = emission.sample(np.array([0, 1, 1]), np.random.default_rng(0))
        yield HMM([0.2, 0.8], ROWS, emission, end=[1, 0.5]), observations


def test_false_contents_under_true_checksums_give_a_working_model_or_our_error(write, tmp_path):
    rng, worked = random.Random(0), 0
    for model, observations in varied_models():
        save(model, tmp_path / "model")
        header, members = unpacked((tmp_path / "model").read_bytes())
        for _ in range(40):
            name = rng.choice(list(members))
            for data in (
                repacked(altered_header(header, rng), members),
                repacked(header, {**members, name: altered_array(members[name], rng)}),
            ):
                try:
                    exercise(load(write(data)), observations)
                except ProbModelsError:
                    continue
                worked += 1
    assert worked > 50


def test_damaged_json_gives_a_working_hmm_or_our_error(write, mutations):
    for data in mutations((Path(__file__).parents[2] / "data/weather.json").read_bytes(), 600):
        try:
            exercise(load(write(data)), ["walk", "read"])
        except ProbModelsError:
            continue


def test_other_versions_kinds_and_files_are_named(write):
    header, members = unpacked(original("hmm"))
    with pytest.raises(FileFormatError, match="format 3, from a newer probmodels"):
        load(write(repacked({**header, "version": 3}, members)))
    with pytest.raises(FileFormatError, match="holds an HMM, not a classifier"):
        load(write(original("hmm")), NaiveBayes)
    np.savez(arrays := io.BytesIO(), a=[1])
    for other in arrays.getvalue(), pickle.dumps([1]), b"text,label\n":
        with pytest.raises(FileFormatError, match="not a model file"):
            load(write(other))


@pytest.mark.parametrize("key", ["name", "unregistered"])
@pytest.mark.parametrize("name", ["bystander.Thing", "bystander:Thing", "hmm.baum_welch"])
def test_nothing_is_imported_because_a_file_names_it(write, tmp_path, monkeypatch, key, name):
    write("class Thing: ...", "bystander.py")
    monkeypatch.syspath_prepend(tmp_path)
    header, members = unpacked(original("hmm"))
    header["model"]["fields"]["emission"] = {key: name, "fields": {}}
    with pytest.raises(MissingPluginError):
        load(write(repacked(header, members)))
    assert "bystander" not in sys.modules


def test_an_array_of_pickles_is_refused(write):
    header, members = unpacked(original("hmm"))
    header["model"]["fields"]["start"]["dtype"] = "|O"
    members["start.npy"] = npy(np.array([0.6, 0.4], dtype=object))
    with pytest.raises(FileFormatError, match="not a plain array"):
        load(write(repacked(header, members)))


def oversized_files():
    header, members = unpacked(original("hmm"))
    start = members["start.npy"]
    vast = start.replace(b"(2,), }" + b" " * 11, b"(900000000000,), }")
    yield repacked(header, {**members, "start.npy": vast}), "does not fit its shape"
    yield repacked(header, {**members, "start.npy": npy(np.zeros((10**9, 0)))}), "is empty, yet"
    zeros = {**members, "start.npy": npy(np.zeros(4_000_000))}
    yield repacked(header, zeros, zipfile.ZIP_DEFLATED), "not compressed"
    data = bytearray(repacked(header, members))
    struct.pack_into("<II", data, data.rindex(b"PK\1\2") + 20, 2**31, 2**31)
    yield bytes(data), "declares 2,147"
    yield repacked(" " * (33 << 20), members), "at most 32 MiB"
    yield repacked("[" * 100_000, members), "nested too deeply"
    yield b'{"start": ' + b"[" * 100_000, "at most 50 deep"
    yield repacked(header, {f"{n}.npy": b"" for n in range(10_001)}), "at most 10,000 arrays"
    fields = header["model"]["fields"]
    fields["end"] = fields["start"]
    yield repacked(header, members), "used twice"
    fields["end"] = json.loads("[" * 60 + "]" * 60)
    yield repacked(header, members), "at most 50 deep"
    header, members = unpacked(original("classifier"))
    header["model"]["fields"]["tokenizer"]["fields"]["longest"] = 10**9
    yield repacked(header, members), "n-grams are at most"
    pattern = {"pattern": "((a{1000}){1000}){1000}"}
    header["model"]["fields"]["tokenizer"] = {"name": "tokenizers.Regex", "fields": pattern}
    yield repacked(header, members), "2,000,000"


def test_declared_sizes_are_refused_before_they_are_allocated(write):
    load(records.FOLDER / "classifier.model")  # Imports are not what is measured.
    for data, message in oversized_files():
        path = write(data)
        tracemalloc.start()
        try:
            with pytest.raises((LimitError, FileFormatError), match=message):
                load(path)
            assert tracemalloc.get_traced_memory()[1] < 50_000_000
        finally:
            tracemalloc.stop()
