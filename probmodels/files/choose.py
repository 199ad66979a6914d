"""Picks the reader of labelled texts that suits a source."""

import os
import re
from collections.abc import Iterator

from probmodels.errors import FileFormatError, InputError
from probmodels.files import labelled
from probmodels.files.corpus import Batch, Corpus
from probmodels.files.folders import read_folder
from probmodels.files.source import Source, Text
from probmodels.files.table import Column

_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_OTHER_FORMATS = {
    "CoNLL-U": re.compile(r"\s*(#.*\n)*1(-\d+)?(\t[^\t\n]*){9}\n(2|1)(-\d+)?(\t[^\t\n]*){9}\n"),
    "FASTA": re.compile(r"\s*>.*\n[A-Za-z]{20,}\n"),
}


def read_corpus(
    source: Source,
    *,
    labels: Source | None = None,
    text_column: Column | None = None,
    label_column: Column | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """Labelled texts from a table, JSON Lines, fastText's lines or a folder, whichever it is.

    With ``labels``, the source has a text a line, and that file has their labels.
    """

    def refuse_options(kind: str, *options: object) -> None:
        if any(option is not None for option in (*options, separator, header)):
            raise InputError(f"options for a table were given, but they do not apply to {kind}")

    def parse(text: Text) -> Iterator[Batch]:
        if _JSON_NAME.search(text.name) or _JSON_START.match(text.head):
            refuse_options("JSON Lines")
            keys = (None if key is None else str(key) for key in (text_column, label_column))
            return labelled.from_json_lines(text, *keys)
        if labelled.FASTTEXT_LABEL.search(text.head.lstrip().partition("\n")[0]):
            if text_column is None and label_column is None and separator is None:
                return labelled.from_fasttext(text)
        elif not _TABLE_NAME.search(text.name) and text_column is None:
            for kind, start in _OTHER_FORMATS.items():
                if start.match(text.head, 0, 20_000):
                    raise FileFormatError(f"{text.name} holds {kind}, not labelled texts")
        return labelled.from_table(text, text_column, label_column, separator, header)

    if labels is not None:
        refuse_options("a file of texts with a file of labels", text_column, label_column)
        return labelled.read_parallel(source, labels, encoding=encoding)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        refuse_options("a folder", text_column, label_column)
        return read_folder(source, encoding=encoding)
    return labelled.corpus_of(source, encoding, parse)
