"""Labelled texts in one file (a table, JSON Lines or fastText's lines) or in a parallel pair."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

from probmodels.errors import FileFormatError, InputError
from probmodels.files.columns import LABEL_NAMES, TEXT_NAMES, find_layout, named_like
from probmodels.files.corpus import Batch, Corpus, Labels, batched
from probmodels.files.source import Source, Text, name_of, open_text, shown
from probmodels.files.table import Column, Table, folded, is_name, listed

FASTTEXT_LABEL = re.compile(r"__label__(?<!\S__label__)(\S*)[ \t]?")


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


def read_column(
    source: Source,
    column: Column,
    *,
    separator: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Iterator[str]:
    """One column of CSV or TSV, such as texts to classify. A number needs ``header`` given too."""
    if not is_name(column) and header is None:
        raise InputError(
            "name the column, or say whether the table has a header: "
            "header=True (--header) or header=False (--no-header)"
        )
    with open_text(source, encoding) as text:
        table = Table(text, separator)
        first = table.row_naming([str(column)]) if is_name(column) else 0
        place = table.position(column, table.top.cells(first))
        for rows in table.body(first, header=bool(header) or is_name(column)):
            yield from rows.column(place)


def read_json_lines(
    source: Source,
    *,
    text_key: str | None = None,
    label_key: str | None = None,
    encoding: str = "utf-8",
) -> Corpus:
    """One JSON object a line. Labels that are numbers or booleans become their JSON text."""
    return corpus_of(source, encoding, lambda text: from_json_lines(text, text_key, label_key))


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
    for rows in table.body(layout.first_row, header=layout.header):
        texts = rows.column(layout.text)
        found = labels.many(rows.column(layout.label), text.name, rows.line)
        if layout.header and (name := top[layout.label].strip()) in found:
            row = found.index(name)
            if texts[row].strip("\ufeff ") == top[layout.text].strip():
                raise text.error(rows.line(row), "the header is repeated here. Remove this line")
        yield texts, found


def from_json_lines(text: Text, text_key: str | None, label_key: str | None) -> Iterator[Batch]:
    return batched(_json_pairs(text, text_key, label_key))


def from_fasttext(text: Text) -> Iterator[Batch]:
    return batched(_fasttext_pairs(text))


def _json_pairs(
    text: Text, text_key: str | None, label_key: str | None
) -> Iterator[tuple[str, str]]:
    labels = Labels()
    keys = None
    for number, record in _json_objects(text):
        keys = keys or (
            _json_key(text, number, list(record), text_key, TEXT_NAMES),
            _json_key(text, number, list(record), label_key, LABEL_NAMES),
        )
        document, label = record.get(keys[0]), record.get(keys[1])
        if not isinstance(document, str):
            found = "missing" if document is None else f"{shown(document)}, not a string"
            raise text.error(number, f"the text, {shown(keys[0])}, is {found}")
        if not isinstance(label, str):
            label = _json_label(text, number, label)
        yield document, labels.one(label, text.name, number)


def _json_objects(text: Text) -> Iterator[tuple[int, dict[str, object]]]:
    decode = json.JSONDecoder().raw_decode
    for number, line in text.numbered_lines():
        if line := line.strip():
            try:
                record, end = decode(line)
            except (ValueError, RecursionError):
                record, end = None, 0
            if end != len(line) or not isinstance(record, dict):
                raise text.error(
                    number, f"JSON Lines has one whole JSON object a line, unlike {shown(line)}"
                )
            yield number, record


def _json_key(
    text: Text, number: int, keys: list[str], given: str | None, usual: tuple[str, ...]
) -> str:
    if given is None:
        found = [keys[place] for place in named_like(keys, usual)]
    else:
        found = [given] if given in keys else [key for key in keys if folded(key) == folded(given)]
    if len(found) != 1:
        problem = "cannot tell which key holds" if given is None else f"no key {shown(given)} holds"
        raise text.error(
            number,
            f"{problem} the {usual[0]}. Name one of {listed(keys)} (--{usual[0]}-column)",
        )
    return found[0]


def _json_label(text: Text, number: int, label: object) -> str:
    if isinstance(label, list | dict):
        raise text.error(number, f"the label is {shown(label)}, but a text has just one")
    if label is None or label != label:  # Python writes a missing number as NaN.
        return ""
    return json.dumps(int(label) if isinstance(label, float) and label.is_integer() else label)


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
