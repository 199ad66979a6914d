"""Labelled texts as a file for each label, or a folder for each label."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from probmodels.errors import FileFormatError, LimitError
from probmodels.files.corpus import Batch, Corpus, batched
from probmodels.files.labels import Labels
from probmodels.files.source import MAX_ROW_LENGTH, open_text, shown

_NOT_DATA = re.compile(
    r"\..*|__MACOSX|Thumbs\.db|desktop\.ini|(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE
)
_LABELLED_ALREADY = re.compile(
    r".*\.([ct]sv|jsonl?|conllu|parquet|xlsx)|(.*[-_.])?labels(\.txt)?", re.I
)
_LABELLED_LINES = re.compile(r"(?:(?:\S+\t|__label__).*\n)+")


def read_folder(folder: str | os.PathLike[str], *, encoding: str = "utf-8") -> Corpus:
    """A subfolder for each label with a text in each file, or a file for each with a text a line.

    Labels come in order of name. Hidden files, and a README or licence at the top, are left out.
    """

    def read() -> Iterator[Batch]:
        entries = sorted(e for e in Path(folder).iterdir() if not _NOT_DATA.fullmatch(e.name))
        files = [entry for entry in entries if not entry.is_dir()]
        if files and len(files) < len(entries):
            raise FileFormatError(
                f"{folder} holds both folders and files, such as {shown(files[0].name)}. "
                "Keep to a folder for each label, or a file for each label"
            )
        if len(entries) < 2:
            raise FileFormatError(f"{folder} needs a file or a folder for each of 2 or more labels")
        return _from_files(files, encoding) if files else batched(_documents(entries, encoding))

    return Corpus(os.fspath(folder), read)


def _from_files(files: list[Path], encoding: str) -> Iterator[Batch]:
    names = [Path(re.sub(r"(?i)\.gz$", "", file.name)) for file in files]
    # Either pos.txt and neg.txt, or reviews.pos and reviews.neg, or sci.med and sci.space.
    if all(name.suffix.lower() in ("", ".txt") for name in names):
        spellings = [name.stem for name in names]
    elif len({name.stem for name in names}) == 1:
        spellings = [name.suffix[1:] for name in names]
    elif len({name.suffix.lower() for name in names}) == 1:
        spellings = [name.stem for name in names]
    else:
        spellings = [re.sub(r"(?i)\.txt$", "", name.name) for name in names]
    for file, name in zip(files, names, strict=True):
        if _LABELLED_ALREADY.fullmatch(name.name):
            raise _not_one_label(file)
    labels = Labels()
    for file, spelling in zip(files, spellings, strict=True):
        label = labels.one(spelling, str(file))
        with open_text(file, encoding) as text:
            if _LABELLED_LINES.fullmatch(text.head, 0, text.head.find("\n", 20_000) + 1 or 1 << 30):
                raise _not_one_label(file)
            if not text.head.strip():
                raise FileFormatError(f"{file} is empty, so the label {shown(label)} has no texts")
            for _, lines in text.line_batches():
                texts = list(filter(str.strip, lines))
                yield texts, [label] * len(texts)


def _not_one_label(file: Path) -> FileFormatError:
    return FileFormatError(
        f"{file} does not look like the texts of one label. "
        "Give the path of the file to read, not of its folder"
    )


def _documents(folders: list[Path], encoding: str) -> Iterator[tuple[str, str]]:
    labels = Labels()
    for folder in folders:
        label = labels.one(folder.name, str(folder))
        if not (files := list(_files_under(folder))):
            raise FileFormatError(f"{folder} is empty, so the label {shown(label)} has no texts")
        for file in files:
            yield _document(file, encoding), label


def _files_under(folder: str | Path) -> Iterator[str]:
    # Not os.walk, which passes over folders that it cannot read.
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith(".") and entry.name not in ("Thumbs.db", "desktop.ini"):
            yield from _files_under(entry.path) if entry.is_dir() else [entry.path]


def _document(file: str, encoding: str) -> str:
    parts, size = [], 0
    with open_text(file, encoding) as text:
        for block in text.blocks:
            if (size := size + len(block.text)) > MAX_ROW_LENGTH:
                raise LimitError(f"{file}: a text may have at most {MAX_ROW_LENGTH:,} characters")
            parts.append(block.text)
    return "".join(parts).removesuffix("\n")
