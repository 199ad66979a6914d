"""The readers of labelled texts, and the choice of the one that suits a source."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, TypeAlias, TypedDict, Unpack, cast, overload

from probmodels.errors import FileFormatError, InputError
from probmodels.files import labelled
from probmodels.files.corpus import Batch, Columns, Corpus, batched
from probmodels.files.folders import read_folder
from probmodels.files.formats import Layout, refuse_options
from probmodels.files.labels import Labels, Target
from probmodels.files.records import Records, is_json, json_table
from probmodels.files.rows import RowTable
from probmodels.files.source import Binary, Source, Text, name_of, open_file, open_text
from probmodels.files.table import Blanks, Column, OpenTable, is_name, several, strings

_OTHER_FORMATS = {
    "CoNLL-U": re.compile(r"\s*(#.*\n)*1(-\d+)?(\t[^\t\n]*){9}\n(2|1)(-\d+)?(\t[^\t\n]*){9}\n"),
    "FASTA": re.compile(r"\s*(;.*\n)*>.*\n[A-Za-z]{20,}\n"),
}

_Batches: TypeAlias = Iterable[Batch[Target] | Columns]
_One: TypeAlias = Literal[False] | None
_Sets: TypeAlias = Corpus[frozenset[str]]
_Either: TypeAlias = Corpus[str] | Corpus[frozenset[str]] | Corpus[Target]


class _TableOptions(TypedDict, total=False):
    text_column: Column | Sequence[Column] | None
    label_column: Column | None
    separator: str | None
    header: bool | None
    sheet: str | None
    encoding: str


class _Options(_TableOptions, total=False):
    labels: Source | None


class _Keys(TypedDict, total=False):
    text_key: str | Sequence[str] | None
    label_key: str | None
    encoding: str


@overload
def read_corpus(
    source: Source, *, multilabel: _One = None, **options: Unpack[_Options]
) -> Corpus: ...
@overload
def read_corpus(
    source: Source, *, multilabel: Literal[True], **options: Unpack[_Options]
) -> _Sets: ...
def read_corpus(
    source: Source, *, multilabel: bool | None = None, **options: Unpack[_Options]
) -> _Either:
    """Labelled texts from a table, JSON, fastText's lines or a folder, whichever it is.

    With ``labels``, the source has a text a line, and that file has their labels. Several text
    columns are joined. With ``multilabel``, each text has a set of labels.
    """
    return any_corpus(source, multilabel, **options)


@overload
def read_table(
    source: Source, *, multilabel: _One = None, **options: Unpack[_TableOptions]
) -> Corpus: ...
@overload
def read_table(
    source: Source, *, multilabel: Literal[True], **options: Unpack[_TableOptions]
) -> _Sets: ...
def read_table(
    source: Source, *, multilabel: bool | None = None, **options: Unpack[_TableOptions]
) -> _Either:
    """A table in any format. Columns go by name or by number from 1."""
    return any_corpus(source, multilabel, True, **options)


@overload
def read_json_lines(
    source: Source, *, multilabel: _One = None, **keys: Unpack[_Keys]
) -> Corpus: ...
@overload
def read_json_lines(
    source: Source, *, multilabel: Literal[True], **keys: Unpack[_Keys]
) -> _Sets: ...
def read_json_lines(
    source: Source, *, multilabel: bool | None = None, **keys: Unpack[_Keys]
) -> _Either:
    """One JSON object a line, or an array of them. Other values than strings become their text."""
    return _json_corpus(source, multilabel, **keys)


@overload
def read_fasttext(source: Source, *, multilabel: _One = None, encoding: str = ...) -> Corpus: ...
@overload
def read_fasttext(source: Source, *, multilabel: Literal[True], encoding: str = ...) -> _Sets: ...
def read_fasttext(
    source: Source, *, multilabel: bool | None = None, encoding: str = "utf-8"
) -> _Either:
    """Lines such as ``__label__spam Win a prize``."""

    def read(labels: Labels) -> _Batches:
        with open_text(source, encoding) as text:
            yield from batched(labelled.fasttext_pairs(text, labels))

    return _corpus(source, multilabel, read)


@overload
def read_parallel(
    texts: Source, labels: Source, *, multilabel: _One = None, encoding: str = ...
) -> Corpus: ...
@overload
def read_parallel(
    texts: Source, labels: Source, *, multilabel: Literal[True], encoding: str = ...
) -> _Sets: ...
def read_parallel(
    texts: Source, labels: Source, *, multilabel: bool | None = None, encoding: str = "utf-8"
) -> _Either:
    """A file of texts and a file of their labels, line for line."""
    return any_corpus(texts, multilabel, labels=labels, encoding=encoding)


def read_column(
    source: Source,
    column: Column | Sequence[Column],
    *,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[str]:
    """One column of a table, or several joined, such as texts to classify.

    Columns that are given by number need ``header`` given too.
    """
    layout = Layout(separator=separator, header=header, sheet=sheet, encoding=encoding)

    def batches(columns: Sequence[Column]) -> Iterator[list[str]]:
        with layout.open(source, columns, "prose") as table:
            for texts, _ in text_batches(table, text_places(table, columns, header)):
                yield texts

    return chain.from_iterable(batches(several(column)))


def text_places(table: OpenTable, columns: Sequence[Column], header: bool | None) -> list[int]:
    if isinstance(table, RowTable) and header is None and not any(map(is_name, columns)):
        raise InputError(
            "name the column, or say whether the table has a header: "
            "header=True (--header) or header=False (--no-header)"
        )
    return list(map(table.position, columns))


def text_batches(
    table: OpenTable, places: Sequence[int], others: Sequence[int] = ()
) -> Iterator[tuple[list[str], list[list[str]]]]:
    """The texts at ``places``, joined, and the cells of the columns at ``others``."""
    # In a table of one column, a blank line is how an empty cell is saved.
    blanks = Blanks.MISSING if len(table.names) == 1 else Blanks.NOTHING
    for columns, _ in table.pieces([*places, *others], texts=places, blanks=blanks):
        yield labelled.joined(columns[: len(places)]), list(map(strings, columns[len(places) :]))


def any_corpus(
    source: Source,
    multilabel: bool | None,
    is_table: bool = False,
    /,
    *,
    labels: Source | None = None,
    text_column: Column | Sequence[Column] | None = None,
    label_column: Column | None = None,
    separator: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Corpus[Target]:
    """``read_corpus``, for a caller that learns only as it runs whether labels come in sets."""
    layout = Layout(separator=separator, header=header, sheet=sheet, encoding=encoding)
    texts, options = several(text_column), (text_column or None, label_column, separator, sheet)

    def read(known: Labels) -> _Batches:
        with open_file(source, encoding) as file:
            if not is_table and options == (None,) * len(options) and _is_fasttext(file):
                assert isinstance(file, Text)
                yield from batched(labelled.fasttext_pairs(file, known))
            else:
                table = layout.table(file, [*texts, label_column], "prose")
                yield from labelled.from_table(table, texts, label_column, known)

    def read_both(known: Labels) -> _Batches:
        assert labels is not None
        with open_text(source, encoding) as text_file, open_text(labels, encoding) as label_file:
            yield from batched(labelled.parallel_pairs(text_file, label_file, known))

    if labels is not None:
        refuse_options("a file of texts with a file of labels", *options, header)
        if source == labels:
            raise InputError(f"the texts and the labels cannot both come from {name_of(source)}")
        return _corpus(source, multilabel, read_both)
    if isinstance(folder := source, str | os.PathLike) and os.path.isdir(folder) and not is_table:
        refuse_options("a folder", *options, header, multilabel or None)
        return cast(Corpus[Target], read_folder(folder, encoding=encoding))
    return _corpus(source, multilabel, read)


def _json_corpus(
    source: Source,
    multilabel: bool | None,
    text_key: str | Sequence[str] | None = None,
    label_key: str | None = None,
    encoding: str = "utf-8",
) -> Corpus[Target]:
    def read(labels: Labels) -> _Batches:
        with open_text(source, encoding) as text:
            if not isinstance(table := json_table(text), Records):
                raise text.error(1, "this array holds no objects. Use read_table")
            yield from labelled.from_table(table, several(text_key), label_key, labels)

    return _corpus(source, multilabel, read)


def _corpus(
    source: Source, multilabel: bool | None, read: Callable[[Labels], _Batches]
) -> Corpus[Target]:
    def checked() -> _Batches:
        yield from read(labels := Labels(multilabel))
        labels.refuse_lists()

    return Corpus(name_of(source), checked)


def _is_fasttext(file: Text | Binary) -> bool:
    if isinstance(file, Binary) or is_json(file):
        return False
    for kind, start in _OTHER_FORMATS.items():
        if start.match(file.head, 0, 20_000) and not re.search(r"(?i)\.[ct]sv(\.gz)?$", file.name):
            raise FileFormatError(f"{file.name} holds {kind}, not labelled texts")
    return bool(labelled.FASTTEXT_LABEL.search(file.head.lstrip().partition("\n")[0]))
