"""CSV and its kin: finds the separator, and has ``csv`` split the rows."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import chain, dropwhile
from typing import NamedTuple

from probmodels.errors import InputError, LimitError
from probmodels.files.cells import is_absent, is_number, plain_number
from probmodels.files.source import MAX_ROW_LENGTH, Block, Text

MAX_COLUMNS = 100_000
#: How many rows are looked at, to settle a table's layout.
SAMPLE_ROWS = 200

# A tie goes to the first: commas also turn up within texts and numbers.
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=([\t;,|])"?[\t;,| ]*\n', re.IGNORECASE)
_OPEN = "a quote opens in this row and never closes"
_STRAY = (
    "a quoted field in this row goes on after its closing quote. "
    'Put the whole field in quotes, and double ("") each quote within it'
)
# The csv module has one limit on fields for the whole process, which is put back after each block.
_field_limit = threading.Lock()


class Rows(NamedTuple):
    """Some rows, blank ones included, and the line on which each begins."""

    cells: Sequence[Sequence[str]]
    lines: Sequence[int]


class _Split(NamedTuple):
    rows: Rows
    #: The line after the last whole row, and what is wrong with the row that begins there.
    end: int
    problem: str | None


class Delimited:
    """One pass over a file's rows. Unless it is ``prose``, spaces may part its columns too."""

    def __init__(self, text: Text, separator: str | None, decimal: str | None, prose: bool) -> None:
        self._text, self._quoted, self._padded = text, True, False
        self.opening = first = _opening(text)
        if declared := _SEPARATOR_LINE.match(first.text):
            self.opening = first = Block(first.text[declared.end() :], 2)
            separator = separator or declared[1]
        lines = first.text.split("\n", SAMPLE_ROWS)[:-1]
        self.separator = _checked(separator) if separator else self._found(lines, decimal, prose)
        rows = self._split(Block("\n".join(lines), 1), self.separator, quoted=False).rows.cells
        spaced = [row[-1].startswith(" ") for row in rows if len(row) > 1]
        self._padded = self.separator != "\t" and 4 * sum(spaced) > 3 * len(spaced)

    def __iter__(self) -> Iterator[Rows]:
        rest, tried = Block("", 0), 0
        for block in chain([self.opening], self._text.blocks, [None]):
            if block:
                rest = Block(rest.text + block.text, rest.first_line) if rest.text else block
            final = block is None or (tried > 0 and len(rest.text) > MAX_ROW_LENGTH)
            if len(rest.text) < 2 * tried and not final:
                continue  # A long quoted field is not split again for every block.
            rows, end, problem = self._either_way(rest, self.separator, final=final)
            if max(map(len, rows.cells), default=0) > MAX_COLUMNS:
                raise LimitError(
                    f"{self._text.name}: a row may have {MAX_COLUMNS:,} fields at most"
                )
            yield rows
            rest = Block(rest.text.split("\n", end - rest.first_line)[-1] if problem else "", end)
            if (tried := len(rest.text)) > MAX_ROW_LENGTH and problem == _OPEN:
                raise LimitError(
                    f"{self._text.name}, line {end}: a row may have at most {MAX_ROW_LENGTH:,} "
                    "characters. Is a quote left open?"
                )
            if problem == _STRAY or (problem and block is None):
                raise self._text.error(end, problem)

    def _found(self, lines: list[str], decimal: str | None, prose: bool) -> str:
        """The separator under which most lines belong to rows of one width."""
        lines = [*dropwhile(lambda line: line.startswith("# "), lines)] or lines
        sample = Block("\n".join([*lines, ""]), 1)
        lines = [line for line in lines if line.strip()] or [""]
        if not prose and _is_one_column(lines):
            return "\t"
        commas_in_numbers = decimal == "," and '"' not in sample.text
        candidates = _SEPARATORS.replace(",", "" if commas_in_numbers else ",")
        candidates += " " * (not prose and _may_be_spaced(lines))

        def regular_lines(separator: str) -> int:
            (cells, lines), end, _ = self._either_way(sample, separator, final=False)
            self._quoted, spans = True, Counter[int]()
            for row, line, following in zip(cells, lines, [*lines[1:], end], strict=False):
                spans[len(row)] += (following - line) * any(row)
            unsplit, most = spans.pop(1, 0), max(spans.values(), default=0)
            return most if unsplit < 2 * most else 0

        scores = {each: regular_lines(each) for each in candidates if each in sample.text}
        return max(scores, key=scores.__getitem__) if any(scores.values()) else "\t"

    def _either_way(self, block: Block, separator: str, *, final: bool) -> _Split:
        """Tab-separated files often have no quoting, and from then on quote marks are text.

        That shows when quoting fails, or joins lines each of which is a whole row by itself.
        """
        found = self._split(block, separator, quoted=self._quoted)
        (cells, lines), end, problem = found
        failed = problem == _STRAY or (final and problem == _OPEN)
        if separator != "\t" or not (failed or len(cells) < end - block.first_line):
            return found
        plain = self._split(block, separator, quoted=False)
        if failed:
            self._quoted = bool(re.match(r'"[^\n]*"\t"', block.text))  # Every field is in quotes.
        else:
            joined = next(n for n, row in zip(lines, cells, strict=True) if "\n" in "".join(row))
            widths = {len(row) for row in plain.rows.cells[joined - block.first_line :] if any(row)}
            self._quoted = widths != {max(map(len, cells))} or widths == {1}
        return found if self._quoted else plain

    def _split(self, block: Block, separator: str, *, quoted: bool) -> _Split:
        lines: Iterable[str] = StringIO(block.text)
        if separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=self._padded or separator == " ",
            strict=True,
        )
        first, problem = block.first_line, None
        # Unlike lists, tuples of text are soon left out of the garbage collector's passes.
        rows, cells = map(tuple, reader), list[Sequence[str]]()
        starts = [first]
        with _field_limit:
            limit = csv.field_size_limit(len(block.text) + 1)
            try:
                if not quoted or '"' not in block.text:  # Each line is a row.
                    cells += rows
                    return _Split(
                        Rows(cells, range(first, first + len(cells))), first + len(cells), None
                    )
                for row in rows:
                    cells.append(row)
                    starts.append(first + reader.line_num)
            except csv.Error as error:
                problem = _OPEN if "end of data" in str(error) else _STRAY
            finally:
                csv.field_size_limit(limit)
        return _Split(Rows(cells, starts[:-1]), starts[-1], problem)


def _opening(text: Text) -> Block:
    """The first block, joined to the next ones if long rows leave it too few to judge by."""
    joined = ""
    for block in text.blocks:
        joined += block.text
        if joined.count("\n") >= SAMPLE_ROWS or len(joined) >= MAX_ROW_LENGTH // 4:
            break
    return Block(joined, 1)


def _checked(separator: str) -> str:
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"a separator is one character, not a quote or line end: {separator!r}")
    return separator


def _is_one_column(lines: list[str]) -> bool:
    """Whether one name stands above numbers with thousands marks, such as 1.203,77."""
    name, *below = lines
    return (
        not (is_number(name) or re.search(r"[,;\t]", name))
        and all(is_absent(line) or plain_number(line, ",") for line in below)
        and any(re.search(r"\d[. \u00a0\u202f]\d{3}" + "," * (" " in name), line) for line in below)
    )


def _may_be_spaced(lines: list[str]) -> bool:
    last = re.sub(r'"[^"]*"', "0", lines[-1][:10_000]).split()
    numbers = [is_absent(word) or is_number(word) for word in last]
    if len(last) < 2 or any(word[-1] in ",;" for word in last) or not any(numbers):
        return False
    return all(numbers) or len(lines[0][:10_000].split()) == len(last)
