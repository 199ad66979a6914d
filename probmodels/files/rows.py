"""A table that comes as rows of text, from a delimited file or a workbook's sheet."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from probmodels.errors import FileFormatError
from probmodels.files.cells import is_number
from probmodels.files.delimited import SAMPLE_ROWS, Delimited, Rows
from probmodels.files.header import Top, column, commonest, filled
from probmodels.files.source import shown
from probmodels.files.table import Blanks, OpenTable, Piece

_SUMMARY = re.compile(r"\s*(?:grand )?(?:totals?|sum|count|mean|average):?\s*", re.IGNORECASE)
_LONG_ROWS_CHECKED = 10  # In each block.
_FIRST, _LAST = itemgetter(0), itemgetter(-1)


class RowTable(OpenTable):
    """``wanted``, ``header`` and ``prose`` are as in ``Top.header``."""

    def __init__(
        self,
        name: str,
        rows: Iterable[Rows],
        wanted: Sequence[str],
        header: bool | None,
        *,
        prose: bool,
        unit: str = "line",
    ) -> None:
        self.name, self.unit = name, unit
        self._separator = rows.separator if isinstance(rows, Delimited) else ""
        self._blocks = iter(rows)
        head = next((block for block in self._blocks if any(map(filled, block.cells))), None)
        if head is None:
            raise FileFormatError(f"{name} is empty")
        kept = list(islice((n for n, row in enumerate(head.cells) if filled(row)), SAMPLE_ROWS))
        top = Rows(
            self._uncommented([list(head.cells[n]) for n in kept]), [head.lines[n] for n in kept]
        )

        def quoted(line: int) -> bool:
            if not isinstance(rows, Delimited):
                return False
            text, first = rows.opening
            return all(s.startswith('"') for s in text.split("\n", line + 1)[line - first :][:2])

        names, data = Top(top, quoted, self.error).header(wanted, header, prose)
        self._header = names and top.cells[data - 1]
        self._model_line = top.lines[data - bool(names)]
        self._width = len(names or top.cells[data])
        self._least = filled(names or top.cells[data])
        start = kept[data - 1] + 1 if names else kept[data]
        self._blocks = chain([Rows(head.cells[start:], head.lines[start:])], self._blocks)
        names = [names[0].removeprefix("# "), *names[1:]] if names else [""] * self._width
        super().__init__(name, names, [column(top.cells[data:], n) for n in range(self._width)])

    def pieces(
        self, places: Sequence[int], *, texts: Collection[int] = (), blanks: Blanks = Blanks.NOTHING
    ) -> Iterator[Piece]:
        gaps: list[int] = []
        last = None
        for rows in self._blocks:
            regular = set(map(len, rows.cells)) == {self._width} and not gaps
            firsts, joined = map(_FIRST, rows.cells), map("".join, rows.cells)
            if not (regular and (all(map(str.strip, firsts)) or all(map(str.strip, joined)))):
                rows = self._evened(rows, blanks, gaps, begun=last is not None)
            if rows.cells:
                self._refuse_faults(last := rows)
                yield Piece([list(map(itemgetter(n), rows.cells)) for n in places], rows.lines)
        if last is not None and self._is_summary(last.cells[-1]):
            raise self.error(last.lines[-1], "this row is a summary and not data. Remove it")

    def _uncommented(self, top: list[list[str]]) -> list[list[str]]:
        """Between spaces, a comment is a header if it has a word for each column, as in NumPy."""
        if self._separator != " ":
            return top
        width = commonest(map(len, top[len(top) // 2 :]))
        return [
            row if row[0] != "#" else row[1:] if len(row) == width + 1 else [" ".join(row)]
            for row in top
        ]

    def _evened(self, rows: Rows, blanks: Blanks, gaps: list[int], *, begun: bool) -> Rows:
        """The rows of data, all of one width. ``gaps`` are empty rows that no data follows yet."""
        cells: list[Sequence[str]] = []
        lines: list[int] = []
        for row, line in zip(*rows, strict=True):
            # pandas writes a lone missing value as "", which is not a blank line.
            lone = self._width == 1 and list(row) == [""] and bool(self._separator)
            if not (lone or "".join(row).strip()):
                counts = blanks is Blanks.MISSING or (
                    blanks is Blanks.DOUBTFUL and (begun or cells)
                )
                if counts and max(len(row), 1) == self._width:
                    gaps.append(line)
                continue
            if gaps and blanks is Blanks.DOUBTFUL:
                raise self.error(gaps[0], "the row is empty. Remove it, or write NaN if missing")
            if len(row) != self._width:
                if len(row) < self._least or filled(row) > self._width:
                    raise self._uneven(row, line)
                row = [*row, *[""] * self._width][: self._width]
            cells += [*[[""] * self._width] * len(gaps), row]
            lines += [*gaps, line]
            gaps.clear()
        return Rows(cells, lines)

    def _uneven(self, row: Sequence[str], line: int) -> FileFormatError:
        hint = f". A field that holds {self._separator!r} must be in quotes"
        if self._width == 1 and is_number(",".join(row)):
            hint = ". For a decimal comma, give decimal= (--decimal)"
        return self.error(
            line,
            f"{shown((self._separator or ',').join(row))} has {len(row)} field(s), but {self.unit} "
            f"{self._model_line} has {self._width}{hint * (len(row) > self._width)}",
        )

    def _refuse_faults(self, rows: Rows) -> None:
        if self._width > 1 and self._header:
            first, *rest = self._header
            for at, row in enumerate(rows.cells) if rest[-1] in map(_LAST, rows.cells) else ():
                if list(row) in ([first, *rest], ["\ufeff" + first, *rest]):
                    line = rows.lines[at]
                    raise self.error(line, "the header is repeated here. Remove this line")
        if not self._separator or self._width == 1:
            return
        # Two stray quotes make one valid field of all the rows between them. Where many rows span
        # lines, a program wrote the quotes, or the first few rows show the fault.
        spanning = rows.lines[-1] - rows.lines[0] >= len(rows.lines)
        long = np.flatnonzero(np.diff(rows.lines) > 1)[:_LONG_ROWS_CHECKED] if spanning else ()
        for at in (*long, -1):
            written = self._separator.join(rows.cells[at]).split("\n")
            within = [line.split(self._separator) for line in written if line.strip()]
            if len(within) > 1 and all(len(cells) == self._width for cells in within):
                known = (set(column(within, n)) <= set(self.sample[n]) for n in range(self._width))
                if any(known):
                    raise self.error(
                        rows.lines[at],
                        f"quotes join this line and those up to line "
                        f"{rows.lines[at] + len(written) - 1} into one row, though each is a "
                        "row by itself. Remove the stray quotes",
                    )

    def _is_summary(self, row: Sequence[str]) -> bool:
        """Whether a row holds only numbers, and a word such as Total that no other row has."""
        words = [n for n, cell in enumerate(row) if cell.strip() and not is_number(cell)]
        if len(words) != 1 or self._width == 1 or not _SUMMARY.fullmatch(word := row[words[0]]):
            return False
        return word not in self.sample[words[0]][:-1]
