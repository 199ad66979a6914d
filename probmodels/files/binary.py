"""Parquet and Feather through pyarrow, and workbooks through calamine: the ``tables`` extra."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import numpy as np

from probmodels.errors import FileFormatError, needs_extra
from probmodels.files.cells import as_cell
from probmodels.files.delimited import SAMPLE_ROWS, Rows
from probmodels.files.source import PARQUET, Binary, shown
from probmodels.files.table import Blanks, Cells, OpenTable, Piece, listed, strings
from probmodels.tables import as_sequence

_TOGETHER, _TEXTS_TOGETHER = 10_000, 1_000
_TEXT = "string", "large_string", "string_view"


class ArrowTable(OpenTable):
    """Only the columns that are asked for are read, a batch at a time."""

    unit = "row"

    def __init__(self, file: Binary) -> None:
        with needs_extra("tables"):
            from pyarrow import ArrowException, ipc, parquet
        self._file, self._errors = file, (ArrowException, OSError, ValueError)
        with _damage(file, *self._errors):
            if file.kind == PARQUET:
                # With a buffer, a column is streamed and not held for a whole row group.
                self._reader = parquet.ParquetFile(
                    file.stream, buffer_size=1 << 20, pre_buffer=False
                )
                self._fields = self._reader.schema_arrow.names
            else:
                self._reader = ipc.open_file(file.stream)
                self._fields = self._reader.schema.names
            first = next(self._batches(range(len(self._fields)), SAMPLE_ROWS), [])
            sample = [strings(_cells(each)) for each in first] or [[] for _ in self._fields]
        # pandas stores an index that has no name under this one.
        names = ["" if name == "__index_level_0__" else name.strip() for name in self._fields]
        super().__init__(file.name, names, sample)

    def pieces(
        self, places: Sequence[int], *, texts: Collection[int] = (), blanks: Blanks = Blanks.NOTHING
    ) -> Iterator[Piece]:
        done = 0
        with _damage(self._file, *self._errors):
            for columns in self._batches(places, _TEXTS_TOGETHER if texts else _TOGETHER):
                for place, values in zip(places, columns, strict=True):
                    if place in texts and values.type.num_fields:
                        problem = f"{shown(self.title(place))} holds {values.type}, not one value"
                        raise self.error(done + 1, problem)
                rows = range(done + 1, (done := done + len(columns[0])) + 1)
                yield Piece(list(map(_cells, columns)), rows)

    def _batches(self, places: Sequence[int], size: int) -> Iterator[list[Any]]:
        if self._file.kind == PARQUET:
            names = [self._fields[place] for place in places]
            for batch in self._reader.iter_batches(size, columns=names, use_threads=False):
                yield [batch.column(name) for name in names]
            return
        for batch in map(self._reader.get_batch, range(self._reader.num_record_batches)):
            for start in range(0, len(batch), size):
                yield [batch.column(place).slice(start, size) for place in places]


def _cells(values: Any) -> Cells:
    from pyarrow import types

    if types.is_integer(values.type) or types.is_floating(values.type):
        if values.null_count:
            return cast(Cells, as_sequence(values))
        numbers = np.from_dlpack(values)  # to_numpy would import pandas.
        return numbers.astype(np.float64) if numbers.dtype.kind == "f" else numbers
    if types.is_dictionary(values.type):
        words = dict(enumerate(strings(_cells(values.dictionary))))
        return [words.get(index, "") for index in values.indices.to_pylist()]
    cells = (values.cast("string") if types.is_temporal(values.type) else values).to_pylist()
    is_text = str(values.type) in _TEXT and not values.null_count
    return cast(Cells, cells) if is_text else list(map(as_cell, cells))


def sheet_rows(file: Binary, sheet: str | None) -> Rows:
    """The named sheet, or the only visible one that holds more than notes."""
    with needs_extra("tables"):
        import python_calamine as calamine
    with _damage(file, calamine.CalamineError), calamine.load_workbook(file.stream) as book:
        visible = calamine.SheetVisibleEnum.Visible
        names = [each.name for each in book.sheets_metadata if each.visible == visible]
        if sheet is not None:
            names = [sheet] if sheet in book.sheet_names else []
        found = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        found = [each for each in found if each.height] or found[:1]
        found = [each for each in found if not _is_notes(each.to_python(nrows=50))] or found
        if len(found) != 1:
            raise FileFormatError(
                f"{file.name} has the sheets {listed(book.sheet_names)}. "
                "Name one with sheet= (--sheet)"
            )
        # By default, a cell such as #DIV/0! would come as an empty one.
        rows = found[0].to_python(preserve_errors=True)
        first = (found[0].start or (0, 0))[0] + 1
    cells = [[as_cell(getattr(value, "value", value)) for value in row] for row in rows]
    return Rows(cells, range(first, first + len(cells)))


def _is_notes(rows: Sequence[Sequence[object]]) -> bool:
    """A few lines of text in one column."""
    return len(rows) <= 10 and all(len(row) == 1 and isinstance(row[0], str) for row in rows)


@contextmanager
def _damage(file: Binary, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except FileFormatError:
        raise
    except errors as error:
        raise FileFormatError(f"{file.name} is {file.kind} that cannot be read: {error}") from None
