"""Saving and loading models."""

import os
from collections.abc import Hashable, Mapping
from typing import IO, TYPE_CHECKING, TypeAlias, TypeVar, overload

from probmodels.errors import FileFormatError, InputError, InputTypeError
from probmodels.files import registry
from probmodels.files.archive import Archive, write_archive
from probmodels.files.atomic import write_atomically
from probmodels.files.source import shown
from probmodels.files.values import Decoder, Encoder

if TYPE_CHECKING:
    from probmodels.hmm import HMM
    from probmodels.naive_bayes import MixedNaiveBayes, MultiLabelNaiveBayes, NaiveBayes
    from probmodels.tagging import Tagger

Model: TypeAlias = (
    "NaiveBayes[Hashable] | MixedNaiveBayes[Hashable] | MultiLabelNaiveBayes[Hashable] "
    "| HMM[object, Hashable] | Tagger"
)
Kind = TypeVar("Kind")

FORMAT = "probmodels"
#: Format 2 only adds classes, and fields whose defaults mean what format 1 meant without them.
#: A classifier's counts are stored without their zeros, and are still read as a whole table too.
VERSION = 2

_HMM = "hmm.HMM"
_KINDS = {
    "naive_bayes.NaiveBayes": "a classifier",
    _HMM: "an HMM",
    "naive_bayes.MixedNaiveBayes": "a classifier of tables",
    "naive_bayes.MultiLabelNaiveBayes": "a multi-label classifier",
    "tagging.Tagger": "a tagger",
}


def save(model: object, path: str | os.PathLike[str]) -> None:
    """Save a classifier, HMM or tagger. If anything fails, the file is left as it was.

    An HMM that is given a name ending in ``.json`` is written as JSON that people can edit.
    """
    kind = registry.stored_name(type(model))
    if kind not in _KINDS:
        hint = ". Save its .model" if hasattr(model, "model") else ", and then the path"
        raise InputTypeError(
            f"save takes a classifier, HMM or Tagger, not {type(model).__name__}{hint}"
        )
    _check_path(path)
    with write_atomically(path) as file:
        if kind == _HMM and os.fspath(path).lower().endswith(".json"):
            from probmodels.files.hmm_json import write_hmm  # It imports the HMM's modules.

            write_hmm(file, model)
        else:
            encoder = Encoder()
            header = {"format": FORMAT, "version": VERSION, "model": encoder.encode(model)}
            write_archive(file, header, encoder.arrays)


@overload
def load(path: str | os.PathLike[str], *, plugins: Mapping[str, object] | None = None) -> Model: ...
@overload
def load(
    path: str | os.PathLike[str], kind: type[Kind], *, plugins: Mapping[str, object] | None = None
) -> Kind: ...
def load(
    path: str | os.PathLike[str],
    kind: type | None = None,
    *,
    plugins: Mapping[str, object] | None = None,
) -> object:
    """Open a model file, or an HMM written as JSON. With ``kind``, any other kind is refused.

    ``plugins`` supplies those that were not registered, by their place in the model, as in
    ``{"tokenizer": my_function}``. Nothing in a file is ever run, or imported by name.
    """
    _check_path(path)
    wanted = None if kind is None else registry.stored_name(getattr(kind, "__origin__", kind))
    if kind is not None and wanted not in _KINDS:
        raise InputTypeError(f"kind must be a model's class, such as HMM, not {kind!r}")
    with open(path, "rb") as file:
        try:
            return _read(file, wanted, plugins or {})
        except InputError as error:
            if len(error.args) == 1:
                error.args = (f"cannot load {os.fspath(path)}: {error}",)
            raise


def _read(file: IO[bytes], wanted: str | None, plugins: Mapping[str, object]) -> object:
    start = file.read(1024)
    if start.startswith(b"PK"):
        archive = Archive(file)
        match archive.header():
            case {"format": str(name), "version": int(version)} if (
                name == FORMAT and version > VERSION
            ):
                raise FileFormatError(
                    f"it has format {shown(version)}, from a newer probmodels. This one reads "
                    f"up to format {VERSION}: upgrade it"
                )
            case {"format": str(name), "version": 1 | 2, "model": {"name": str(kind)} as model} if (
                name == FORMAT
            ):
                _check_kind(kind, wanted)
                return Decoder(archive, plugins).whole(model)
        raise FileFormatError("its header is not that of a model file")
    if b"{" not in start:
        raise FileFormatError("it is not a model file" if start else "it is empty")
    from probmodels.files.hmm_json import read_hmm

    model = read_hmm(start, file)
    _check_kind(_HMM, wanted)
    if plugins:
        raise InputError("an HMM written as JSON needs no plugins")
    return model


def _check_kind(kind: str, wanted: str | None) -> None:
    if kind not in _KINDS:
        raise FileFormatError(f"it holds {shown(kind)}, which is not a kind of model")
    if wanted is not None and kind != wanted:
        raise FileFormatError(f"it holds {_KINDS[kind]}, not {_KINDS[wanted]}")


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"path must be a str or a Path, not {type(path).__name__}")
