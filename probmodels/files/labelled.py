"""Labelled texts in one file (a table, JSON Lines or fastText's lines) or in a parallel pair."""

import re
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from itertools import zip_longest

import numpy as np

from probmodels.errors import FileFormatError, InputError
from probmodels.files import json_lines
from probmodels.files.columns import Layout, find_layout
from probmodels.files.corpus import Batch, Corpus, Labels, batched
from probmodels.files.fields import Rows
from probmodels.files.source import Source, Text, name_of, open_text, shown
from probmodels.files.table import Column, Table, is_summary, listed

FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S*)[ \t]?")
_LONG_ROWS_CHECKED = 10  # In each block.


def read_table(
    source: Source,
    *,
    text_column: Column | None = None,
    label_column: Column | None = None,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """CSV or TSV. Columns go by name or by number from 1; what is not given is found if obvious."""
    return corpus_of(
        source,
        encoding,
        lambda text: from_table(text, text_column, label_column, separator, header),
    )


def read_json_lines(
    source: Source,
    *,
    text_key: str | None = None,
    label_key: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """One JSON object a line. Labels that are numbers or booleans become their JSON text."""
    return corpus_of(source, encoding, lambda text: json_lines.batches(text, text_key, label_key))


def read_fasttext(source: Source, *, encoding: str = "utf-8") -> Corpus:
    """Lines such as ``__label__spam Win a prize``, with one label each."""
    return corpus_of(source, encoding, from_fasttext)


def read_parallel(texts: Source, labels: Source, *, encoding: str = "utf-8") -> Corpus:
    """A file of texts and a file of their labels, line for line."""
    if texts == labels:
        raise InputError(f"the texts and the labels cannot both come from {name_of(texts)}")

    def read() -> Iterator[Batch]:
        with open_text(texts, encoding) as text_file, open_text(labels, encoding) as label_file:
            yield from batched(_parallel_pairs(text_file, label_file))

    return Corpus(name_of(texts), read)


def corpus_of(source: Source, encoding: str, parse: Callable[[Text], Iterable[Batch]]) -> Corpus:
    def read() -> Iterator[Batch]:
        with open_text(source, encoding) as text:
            yield from parse(text)

    return Corpus(name_of(source), read)


def from_table(
    text: Text,
    text_column: Column | None,
    label_column: Column | None,
    separator: str | None,
    header: bool | None,
) -> Iterator[Batch]:
    table = Table(text, separator)
    layout = find_layout(table, text_column, label_column, header)
    top = table.top.cells(layout.first_row)
    labels = Labels()
    summary = None
    for rows in table.body(layout.first_row, header=layout.header):
        texts, spellings = rows.column(layout.text), rows.column(layout.label)
        # A last row of totals would become a label of its own.
        unseen = spellings[-1] not in labels and spellings.index(spellings[-1]) == len(rows) - 1
        summary = rows.line(-1) if unseen and _is_total(rows.cells(-1), layout) else None
        found = labels.many(spellings, text.name, rows.line)
        if layout.header and (name := top[layout.label].strip()) in found:
            row = found.index(name)
            if texts[row].strip("\ufeff ") == top[layout.text].strip():
                raise text.error(rows.line(row), "the header is repeated here. Remove this line")
        _refuse_joined_rows(table, rows, layout, labels)
        yield texts, found
    if summary is not None:
        raise text.error(summary, "this row is a summary and not a labelled text. Remove it")


def _is_total(cells: list[str], layout: Layout) -> bool:
    """Whether a row holds a count, and beside it nothing or a word such as Total."""
    text, label = cells[layout.text].strip(), cells[layout.label].strip()
    counted = not (any(map(str.isalpha, text)) and any(map(str.isalpha, label)))
    return (counted and is_summary(cells)) or (not text and label.isdecimal())


def _refuse_joined_rows(table: Table, rows: Rows, layout: Layout, labels: Labels) -> None:
    """Two stray quotes make one valid field of all the rows between them."""
    separator = table.separator.encode()
    # Where many rows span lines, a program wrote the quotes, or the first few rows show the fault.
    for row in np.flatnonzero(rows.may_span_lines)[:_LONG_ROWS_CHECKED].tolist():
        written, width = rows.written(row), rows.widths[row]
        lines = (line.split(separator) for line in BytesIO(written) if line.strip())
        if b"\n" in written and all(
            len(cells) == width > layout.label
            and cells[layout.label].strip(b'"\n').decode(errors="replace") in labels
            for cells in lines
        ):
            last = rows.line(row) + written.count(b"\n")
            raise table.text.error(
                rows.line(row),
                f"quotes join this line and those up to line {last} into one row, though each is "
                "a labelled row by itself. Remove the stray quotes",
            )


def from_fasttext(text: Text) -> Iterator[Batch]:
    return batched(_fasttext_pairs(text))


def _fasttext_pairs(text: Text) -> Iterator[tuple[str, str]]:
    labels = Labels()
    for number, line in text.numbered_lines():
        parts = FASTTEXT_LABEL.split(line, maxsplit=2)
        if len(parts) == 3:
            yield parts[0].lstrip() + parts[2], labels.one(parts[1], text.name, number)
        elif len(parts) > 3:
            raise text.error(number, f"a text has just one label, not {listed(parts[1::2])}")
        elif line.strip():
            raise text.error(number, f"{shown(line)} has no __label__")


def _parallel_pairs(texts: Text, labels: Text) -> Iterator[tuple[str, str]]:
    known = Labels()
    pairs = zip_longest(texts.numbered_lines(), labels.numbered_lines(), fillvalue=(0, ""))
    for (text_line, text), (label_line, label) in pairs:
        if text_line and label.strip():
            yield text, known.one(label, labels.name, label_line)
        elif text.strip() or label.strip():
            break
    else:
        return
    # Count to the last line that is not blank: blank ones at the end mean nothing.
    number = max(text_line, label_line)
    counts = [number if line.strip() else number - 1 for line in (text, label)]
    for pair in pairs:
        counts = [n if line.strip() else last for (n, line), last in zip(pair, counts, strict=True)]
    if counts[0] == counts[1]:
        raise labels.error(number, "the label is missing")
    raise FileFormatError(
        f"{texts.name} has {counts[0]:,} lines, but {labels.name} has {counts[1]:,}. "
        f"The first without its partner is line {number:,}"
    )
