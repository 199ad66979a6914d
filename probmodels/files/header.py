"""Tells a table's titles and header from its data, going by its first rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from probmodels.errors import FileFormatError
from probmodels.files.cells import KEYS, folded, is_absent, is_date, is_number
from probmodels.files.columns import BARE_WORD, LABEL_NAMES, TEXT_NAMES, is_usual, named_like
from probmodels.files.delimited import Rows
from probmodels.files.source import shown

#: How far down a header is looked for.
TOP_ROWS = 50

_ENOUGH_ROWS = 20
# A mistyped number, a dash or a spreadsheet's error must not pass for a name.
_NAME = re.compile(r"(?!#[A-Z/0]+[!?]$|(?i:missing)$)(?:[\W_]*[^\W\d_]|[%$€£°#]$)")
_UNIT = re.compile(
    r"|-|[(\[].*[)\]]|(?!#)\S*[/°%²³$€£]\S*|[kMGhdcmµun]?(?:[mgslLtWVAJN]|Wh|Pa|Hz|mol|bar)[23]?"
    r"|[KCFh]|min|pp[mb]|[br]pm|dB|ft|in|lbs?|mph|lux|USD|EUR|GBP|(?i:deg\w*|count|percent|units?)"
)


class Header(NamedTuple):
    """The columns' names, none if there is no header, and the first row of data."""

    names: list[str]
    data: int


class Top:
    """The first rows that are not blank. ``quoted`` says whether a line opens with a quote."""

    def __init__(
        self,
        rows: Rows,
        quoted: Callable[[int], bool],
        error: Callable[[int, str], FileFormatError],
    ) -> None:
        self.rows = [[cell.strip() for cell in row] for row in rows.cells]
        self._lines, self._quoted, self._error = rows.lines, quoted, error
        lower = self.rows[len(self.rows) // 2 :]
        self._width, self._full = commonest(map(len, lower)), commonest(map(filled, lower))
        #: The columns of numbers or dates, above which a word stands out.
        self._typed = [place for place in range(self._width) if _has_values(lower, place)]

    def header(self, wanted: Sequence[str], stated: bool | None, prose: bool) -> Header:
        """``wanted`` are names that it should have. In ``prose``, a row of words may be data."""
        if stated is False:
            return Header([], self._after_notes())
        top = range(min(len(self.rows), TOP_ROWS))
        found = self._above_values(top)
        if wanted and not _holds(found.names if found else [], wanted):
            row = next((row for row in top if _holds(self.rows[row], wanted)), None)
            found = found if row is None else self._at(row, stated)
        if prose and not wanted and not (found and _is_usual(found.names)):
            row = next((row for row in top if _is_usual(self.rows[row])), None)
            found = found if row is None else self._at(row, stated)
        if found and prose and not (wanted or stated) and len(self._typed) == 1:
            names = list(filter(None, found.names))
            hinted = named_like(names, TEXT_NAMES) or named_like(names, LABEL_NAMES)
            if not (hinted or all(map(BARE_WORD.fullmatch, names))):
                raise self._doubt(found.data - 1, f"whether {shown(names[-1])} is a column's name")
        if found:
            return found
        first = next(row for row, cells in enumerate(self.rows) if filled(cells) >= self._full)
        if stated or self._is_header(first, prose and not wanted):
            titled = not (self._has_data_above(first) or (stated and self._recurs(first)))
            return self._at(first if titled or not stated else 0, stated)
        if prose and first > (notes := self._after_notes()) and not self._recurs(notes):
            raise self._error(self._lines[notes], "this looks like a title, but no header follows")
        return Header([], self._after_notes())

    def _above_values(self, top: range) -> Header | None:
        """Words above numbers or dates: one row of them, or several."""
        first = None
        for row in top:
            cells = self._aligned(row)
            if self._is_words(cells) and filled(cells) > self._typed[-1] and not self._recurs(row):
                # Below a header, only a gap shows that it was a title.
                above = self.rows[row - 1]
                noted = len(above) < len(cells) or above[0].startswith("# ")
                if first is None or noted or self._follows_gap(row):
                    first = row
            elif any(map(_is_value, self._typed_cells(cells))) and (
                first is not None or filled(cells) >= self._full
            ):
                break
        if first is None or self._has_data_above(first):
            return None
        return self._at(first, True, alone=False)

    def _at(self, row: int, stated: bool | None, *, alone: bool = True) -> Header:
        """The header that begins at a row, with any rows of units or of further names."""
        if not stated and self._has_data_above(row):
            raise self._error(self._lines[row], "this header has data above it. Move or remove it")
        end = row + 1
        while end < len(self.rows) - 1 and self._continues(end):
            end += 1
        rows = [self._aligned(each) for each in range(row, end)]
        return Header(rows[0] if alone or len(rows) == 1 else _merged(rows), end)

    def _continues(self, row: int) -> bool:
        cells = self.rows[row]
        undated = any(
            not cell and is_date(last) for cell, last in zip(cells, self.rows[-1], strict=False)
        )
        if (
            undated and "-" in cells and not any(map(_is_value, cells))
        ):  # Units, where there are none.
            return True
        if not self._is_words(cells) or cells == self.rows[row - 1] or self._recurs(row):
            return False
        # One word, however often, may be a faulty number.
        words = {cell for cell in self._typed_cells(cells) if not is_absent(cell)}
        named = len(words) > 1 or folded(cells[0]) in KEYS - {""}
        return named or all(map(_UNIT.fullmatch, cells))

    def _is_header(self, row: int, doubting: bool) -> bool:
        """For a row that is not plainly words above values."""
        cells, below = self.rows[row], self.rows[row + 1 :]
        numbered = cells[1:] if not cells[0] else cells
        if numbered == list(map(str, range(len(numbered)))):  # As pandas names columns.
            if not cells[0] or any(not _is_value(cell) for each in below for cell in each if cell):
                return not self._recurs(row) or not cells[0] or len(self._typed) < self._width
            values = [cell for each in below for cell in each if cell]
            if len(values) >= 4 and all("." in cell for cell in values):
                raise self._doubt(row, "whether this row names the columns")
            return False
        if self._typed and (cells[0] or self._typed != [0]):
            named = folded(cells[0]) in KEYS - {""} or (
                0 not in self._typed and _are_years(cells[1:])
            )
            if named and not self._recurs(row):
                return True
            odd = [c for c in self._typed_cells(cells) if not (is_absent(c) or _is_value(c))]
            if odd and not self._recurs(row):
                raise self._doubt(row, f"whether {shown(odd[0])} is a column's name")
            return False
        return not self._recurs(row) and (not doubting or self._names_prose(row))

    def _names_prose(self, row: int) -> bool:
        """Whether a row that shares no value with those below is a header, and no rare label."""
        cells, below = [cell for cell in self.rows[row] if cell], self.rows[row + 1 :]
        bare = all(map(BARE_WORD.fullmatch, cells))
        numbered = len({cell.rstrip("0123456789") for cell in cells}) == 1 < len(set(cells))
        hints = named_like(cells, TEXT_NAMES), named_like(cells, LABEL_NAMES)
        if any(map(is_usual, cells)) or all(hints) or (bare and (numbered or any(hints))):
            return True
        counts = [Counter(column(below, place)).values() for place in range(self._full)]
        odd = bool(below) and any(min(count) > 1 for count in counts)  # All other labels recur.
        sentences = all(" " in "".join(each) for each in below)
        if bare and odd and sentences and len(below) >= _ENOUGH_ROWS:
            return True
        if (
            below
            and self._width > 1
            and (bare or any(hints) or (odd and len(below) >= _ENOUGH_ROWS))
        ):
            raise self._doubt(row, f"whether {shown(cells[-1])} is data or a column's name")
        return False

    def _aligned(self, row: int) -> list[str]:
        """R writes no name above its row names, so that its header is one field short."""
        cells, below = self.rows[row], self.rows[row + 1 :]
        if len(cells) != self._width - 1 or {len(each) for each in below} != {self._width}:
            return cells
        names = column(below, 0)
        if len(set(names)) < len(names) or not any(column(below, len(cells))) or not all(cells):
            return cells
        counting = names == [str(number + 1) for number in range(len(names))]
        unquoted = (
            len(cells) > 1 and len(cells) in self._typed and (counting or 0 not in self._typed)
        )
        return ["", *cells] if unquoted or self._quoted(self._lines[row]) else cells

    def _typed_cells(self, cells: list[str]) -> list[str]:
        return [cells[place] for place in self._typed if place < len(cells)]

    def _is_words(self, cells: list[str]) -> bool:
        # "inf" tells nothing: it is infinity, and also the usual name for inflation.
        words = [c for c in self._typed_cells(cells) if not (is_absent(c) or c.lower() == "inf")]
        return any(map(_NAME.match, words)) and not any(map(_is_value, words))

    def _recurs(self, row: int, below: int | None = None) -> bool:
        """Whether a word of this row comes again in its column, other than in a later header."""
        cells = self.rows[row]
        rest = self.rows[(below or row) + 1 :]
        rows = rest[:1] + [each for each in rest if each != cells]
        return any(
            cell and (below or not _is_value(cell)) and cell in column(rows, place)
            for place, cell in enumerate(cells[:TOP_ROWS])
        )

    def _has_data_above(self, row: int) -> bool:
        full = [above for above in range(row) if filled(self.rows[above]) >= self._full]
        last = Counter(self.rows[above][self._full - 1] for above in full)
        return (
            any(self._recurs(above, row) for above in full)
            or max(last.values(), default=0) > 1
            or (bool(full) and row == len(self.rows) - 1)
        )

    def _follows_gap(self, row: int) -> bool:
        breaks = "".join(self.rows[row - 1]).count("\n")
        return self._lines[row] > self._lines[row - 1] + breaks + 1

    def _after_notes(self) -> int:
        """Where there is no header, only comments and a title with a gap below it are not data."""
        for row, cells in enumerate(self.rows[:-1]):
            short = filled(cells) < self._full and not any(map(_is_value, cells))
            if not (short and (cells[0].startswith("#") or self._follows_gap(row + 1))):
                return row
        return len(self.rows) - 1

    def _doubt(self, row: int, doubt: str) -> FileFormatError:
        remedy = "Give header=True (--header) or header=False (--no-header)"
        return self._error(self._lines[row], f"cannot tell {doubt}. {remedy}")


def filled(cells: Sequence[str]) -> int:
    """A row's width, less the blank fields that end it."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def column(rows: Iterable[Sequence[str]], place: int) -> list[str]:
    return [row[place] if place < len(row) else "" for row in rows]


def commonest(values: Iterable[int]) -> int:
    """The mode; of several, the greatest."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _are_years(cells: list[str]) -> bool:
    first = int(cells[0]) if re.fullmatch(r"(19|20)\d\d", cells[0]) else 0
    return first > 0 and len(cells) > 1 and cells == [str(first + n) for n in range(len(cells))]


def _has_values(rows: list[list[str]], place: int) -> bool:
    present = [cell for cell in column(rows, place) if not is_absent(cell)][-_ENOUGH_ROWS:]
    return 2 * sum(map(_is_value, present)) >= len(present) > 0


def _holds(cells: Sequence[str], names: Sequence[str]) -> bool:
    return set(map(folded, names)) <= set(map(folded, cells))


def _is_usual(cells: Sequence[str]) -> bool:
    both = named_like(cells, TEXT_NAMES) and named_like(cells, LABEL_NAMES)
    return bool(both) and (any(map(is_usual, cells)) or all(map(BARE_WORD.fullmatch, cells)))


def _merged(rows: list[list[str]]) -> list[str]:
    """The names in the row that tells most columns apart; where it fails, those of all the rows."""
    best = max(rows, key=lambda row: (len(set(row) - {""}), folded(row[0]) in KEYS - {""}))
    names = []
    for place, name in enumerate(best):
        stack = " ".join(filter(None, column(rows, place)))
        names.append(name if name and best.count(name) == 1 else stack)
    if filled(rows[-1]) == 1 < len(names):  # pandas gives the name of the index a row of its own.
        names[0] = rows[-1][0]
    return names
