"""Opens a table with the reader that suits its content."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Literal

import attrs

from probmodels.errors import InputError
from probmodels.files.binary import ArrowTable, sheet_rows
from probmodels.files.cells import is_absent, is_number
from probmodels.files.delimited import Delimited, Rows
from probmodels.files.records import is_json, json_table
from probmodels.files.rows import RowTable
from probmodels.files.source import WORKBOOK, Binary, Source, Text, open_file
from probmodels.files.table import Column, OpenTable, is_name


@attrs.frozen(kw_only=True)
class Layout:
    """What a caller says about a table. Whatever is None is found out."""

    separator: str | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = attrs.field(default=None)
    sheet: str | None = None
    encoding: str = "utf-8"

    @decimal.validator
    def _is_mark(self, _: object, decimal: object) -> None:
        if decimal not in (None, ".", ","):
            raise InputError(f'decimal must be "." or ",", not {decimal!r}')

    @contextmanager
    def open(
        self,
        source: Source,
        columns: Iterable[Column | None],
        holds: Literal["prose", "series", "anything"] = "anything",
    ) -> Iterator[OpenTable]:
        with open_file(source, self.encoding) as file:
            yield self.table(file, columns, holds)

    def table(
        self,
        file: Text | Binary,
        columns: Iterable[Column | None],
        holds: Literal["prose", "series", "anything"],
    ) -> OpenTable:
        """The names among ``columns`` help to find the header."""
        names = [str(column) for column in columns if column is not None and is_name(column)]
        prose = holds == "prose"
        if isinstance(file, Binary) or is_json(file):
            kind = file.kind if isinstance(file, Binary) else "JSON"
            refuse_options(kind, self.separator, None if kind == WORKBOOK else self.sheet)
            found: OpenTable | Rows
            if isinstance(file, Text):
                found, unit = json_table(file), "record"
            else:
                found = sheet_rows(file, self.sheet) if kind == WORKBOOK else ArrowTable(file)
                unit = "row"
            if isinstance(found, Rows):
                return RowTable(file.name, [found], names, self.header, prose=prose, unit=unit)
            refuse_options(kind, None if self.header else self.header)
            return found
        refuse_options("a text file", self.sheet)
        if holds == "series" and not self.header and (line := self._one_line(file)):
            return RowTable(file.name, [line], (), False, prose=False)
        rows = Delimited(file, self.separator, self.decimal, prose)
        return RowTable(file.name, rows, names, self.header, prose=prose)

    def _one_line(self, text: Text) -> Rows | None:
        """A file with a single line of numbers is one column."""
        line = text.head.strip()
        if not line or "\n" in line:
            return None
        blocks = [next(text.blocks)]
        blocks += next(([block] for block in text.blocks if block.text.strip()), [])
        text.blocks = chain(blocks, text.blocks)
        marks = [mark for mark in ";,\t" if mark in line and mark != self.decimal]
        cells = line.rstrip(marks[0]).split(marks[0]) if marks else line.split()
        if len(blocks) > 1 or not (is_absent(cells[0]) or is_number(cells[0])):
            return None
        number = text.head.count("\n", 0, text.head.index(line)) + 1
        return Rows([[cell.strip() or "NaN"] for cell in cells], [number] * len(cells))


def refuse_options(kind: str, *options: object) -> None:
    if any(option is not None for option in options):
        raise InputError(f"options for a table were given, but they do not apply to {kind}")
