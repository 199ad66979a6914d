"""Picks the reader that suits a source."""

import os
import re
from collections.abc import Iterator
from itertools import chain, repeat

from probmodels.errors import FileFormatError, InputError
from probmodels.files import json_lines, labelled
from probmodels.files.corpus import Batch, Corpus
from probmodels.files.folders import read_folder
from probmodels.files.source import Source, Text, open_text
from probmodels.files.table import Column, Table, is_name

TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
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
    columns, table_options = (text_column, label_column), (separator, header)

    def parse(text: Text) -> Iterator[Batch]:
        if json_lines.is_json(text):
            _refuse_options("JSON Lines", *table_options)
            keys = (None if key is None else str(key) for key in columns)
            return json_lines.batches(text, *keys)
        if labelled.FASTTEXT_LABEL.search(text.head.lstrip().partition("\n")[0]):
            if text_column is None and label_column is None and separator is None:
                return labelled.from_fasttext(text)
        elif not TABLE_NAME.search(text.name) and text_column is None:
            for kind, start in _OTHER_FORMATS.items():
                if start.match(text.head, 0, 20_000):
                    raise FileFormatError(f"{text.name} holds {kind}, not labelled texts")
        return labelled.from_table(text, text_column, label_column, separator, header)

    if labels is not None:
        _refuse_options("a file of texts with a file of labels", *columns, *table_options)
        return labelled.read_parallel(source, labels, encoding=encoding)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        _refuse_options("a folder", *columns, *table_options)
        return read_folder(source, encoding=encoding)
    return labelled.corpus_of(source, encoding, parse)


def read_column(
    source: Source,
    column: Column,
    *,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Iterator[str]:
    """One column of CSV or TSV, or one key of JSON Lines, such as texts to classify.

    A column that is given by number needs ``header`` given too.
    """
    with open_text(source, encoding) as text:
        if json_lines.is_json(text):
            _refuse_options("JSON Lines", separator)
            yield from json_lines.column(text, str(column))
            return
        if not is_name(column) and header is None:
            raise InputError(
                "name the column, or say whether the table has a header: "
                "header=True (--header) or header=False (--no-header)"
            )
        table = Table(text, separator)
        first = table.row_naming([str(column)]) if is_name(column) else 0
        place = table.position(column, table.top.cells(first))
        # In a table of one column, a blank line is how an empty cell is saved.
        alone = bool(table.top.widths[first] == 1)
        body = table.body(first, header=bool(header) or is_name(column), blanks=alone)
        cells = chain.from_iterable(rows.column(place) for rows in body)
        yield from _without_final_blanks(cells) if alone else cells


def _without_final_blanks(cells: Iterator[str]) -> Iterator[str]:
    blanks = 0
    for cell in cells:
        if cell.strip():
            yield from repeat("", blanks)
            yield cell
            blanks = 0
        else:
            blanks += 1


def _refuse_options(kind: str, *options: object) -> None:
    if any(option is not None for option in options):
        raise InputError(f"options for a table were given, but they do not apply to {kind}")
