"""Finds a labelled table's header, its text column and its label column."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from string import digits
from typing import NamedTuple

from probmodels.errors import FileFormatError
from probmodels.files.fields import Rows
from probmodels.files.source import shown
from probmodels.files.table import (
    MISSING,
    TOP_ROWS,
    Column,
    Table,
    commonest,
    counts_from_zero,
    folded,
    is_name,
    listed,
)

# The first name of each list wins over the others.
TEXT_NAMES = (
    *("text", "body", "comment", "content", "document", "message", "phrase", "review"),
    *("sentence", "sms", "tweet", "utterance"),
)
LABEL_NAMES = ("label", "category", "class", "intent", "polarity", "sentiment", "target", "topic")

_SAMPLE_ROWS = 2_000
_LETTER_SAMPLE_ROWS = 200
_COLUMNS_SAMPLED = 50
_NUMBER_OR_TIME = re.compile(r"[-+ ]*\d[\d.,:/ +-]*")
_LETTER = re.compile(r"[^\W\d_]")
_DATE = re.compile(r"\d{4}-\d\d-\d|\d\d?[./]\d\d?[./]\d{4}")
_NAME = re.compile(r"[^\W\d][\w.-]{0,30}(?<!\.)")


class Layout(NamedTuple):
    """The first row to read, whether it is a header, and the two columns, all counted from 0."""

    first_row: int
    header: bool
    text: int
    label: int


def find_layout(
    table: Table, text: Column | None, label: Column | None, header: bool | None
) -> Layout:
    """Settle whatever the caller left open, or say what must be given."""
    names = [str(column) for column in (text, label) if column is not None and is_name(column)]
    if header is False and names:
        raise FileFormatError(f"a table with no header has no column {listed(names)}")
    if header is not False:
        row = table.row_naming(names) if names else _likely_header(table)
        cells, below = table.top.cells(row), table.top[row + 1 : row + _SAMPLE_ROWS]
        sample = below if len(below) else table.top
        layout = Layout(row, True, *_choose(table, cells, sample, text, label))
        if names or (header and row == 0) or _is_header(table, layout, below, stated=bool(header)):
            return layout
        if header:
            return Layout(0, True, *_choose(table, table.top.cells(0), sample, text, label))
    full, sample = table.first_full_row(), table.top[:_SAMPLE_ROWS]
    layout = Layout(
        0, False, *_choose(table, [""] * int(table.top.widths[full]), sample, text, label)
    )
    if header is None and full > 0:
        first, *others = sample.column(layout.label)
        if first not in others and not sample.column(layout.text)[0].strip():
            raise table.text.error(
                table.top.line(0), "this looks like a title, but no header follows. Remove it"
            )
    return layout


def named_like(names: Sequence[str], usual: Sequence[str]) -> list[int]:
    """Which names are the best of these: ``usual[0]``, any of ``usual``, or one ending so."""
    words = [folded(name).split() for name in names]
    spellings = {name + plural for name in usual for plural in ("", "s")}
    return (
        [place for place, name in enumerate(words) if name == [usual[0]]]
        or [place for place, name in enumerate(words) if len(name) == 1 and name[0] in spellings]
        or [place for place, name in enumerate(words) if 1 < len(name) < 4 and name[-1] in usual]
    )


def _likely_header(table: Table) -> int:
    for row in range(min(len(table.top), TOP_ROWS)):
        cells = table.top.cells(row)
        if named_like(cells, TEXT_NAMES) and named_like(cells, LABEL_NAMES):
            return row
    return table.first_full_row()


def _choose(
    table: Table, names: list[str], sample: Rows, text: Column | None, label: Column | None
) -> tuple[int, int]:
    if len(names) < 2 or commonest(table.top.widths[-_SAMPLE_ROWS:]) < 2:
        raise FileFormatError(
            f"{table.text.name} has one column, so no labels. If they are in a file of their own, "
            "give it as labels= (--labels); if not, give separator= (--separator)"
        )
    texts = named_like(names, TEXT_NAMES) if text is None else [table.position(text, names)]
    labels = named_like(names, LABEL_NAMES) if label is None else [table.position(label, names)]
    if text is None:
        texts = [place for place in texts if [place] != labels]
        texts = texts or _richest(
            sample[:_LETTER_SAMPLE_ROWS], [p for p in range(len(names)) if [p] != labels]
        )
    if label is None:
        labels = [place for place in labels if [place] != texts]
        labels = labels or _repeating(sample, [p for p in range(len(names)) if [p] != texts])
    for role, found in ("text", texts), ("label", labels):
        if len(found) != 1:
            raise FileFormatError(
                f"{table.text.name}: cannot tell which column holds the {role}. Give its name or "
                f"number as {role}_column= (--{role}-column). The table begins "
                f"{listed(names if any(names) else sample.cells(0))}"
            )
    if texts == labels:
        raise FileFormatError(f"{table.text.name}: the text and the label are the same column")
    return texts[0], labels[0]


def _richest(sample: Rows, places: list[int]) -> list[int]:
    """The column with far more letters than any other, where repeated values count for little."""
    letters = {}
    for place in places:
        values = set(sample.column(place))
        variety = (len(values) / len(sample)) ** 2
        letters[place] = variety * sum(len(_LETTER.findall(cell, 0, 200)) for cell in values)
    most = max(letters.values())
    share = 1 if len(places) == 2 else 3
    return [place for place in places if letters[place] * share >= most > 0]


def _repeating(sample: Rows, places: list[int]) -> list[int]:
    """The columns that could hold labels: mostly filled, not dates, and not all different."""
    found = []
    for place in places:
        cells = [cell.strip() for cell in sample.column(place)]
        values = set(cells)
        if cells.count("") > len(cells) / 2 or all(map(_DATE.match, values)):
            continue
        # A handful of rows may well all differ, though if they are numbers they are row numbers.
        handful = 10 if any(map(_LETTER.search, values)) else 2
        if len(values) <= 0.8 * len(sample) or len(sample) <= handful:
            found.append(place)
    return found


def _is_header(table: Table, layout: Layout, below: Rows, *, stated: bool) -> bool:
    cells = table.top.cells(layout.first_row)
    text, label = cells[layout.text].strip(), cells[layout.label].strip()
    if counts_from_zero(cells if cells[0] or len(cells) == 2 else cells[1:]):
        return True
    texts = below.column(layout.text)
    counts = Counter(
        folded(cell)
        for cell, its_text in zip(below.column(layout.label), texts, strict=True)
        if its_text.strip() != text or folded(cell) != folded(label)  # Not a second header.
    )
    # Rows that have a label in common with those below are data, and may not pass for titles.
    above = table.top[: layout.first_row + 1].column(layout.label)
    if any(folded(cell) in counts for cell in above if cell.strip()) or above[-1] in above[:-1]:
        return False
    if stated or _reads_as_names(cells, layout, below, counts.keys()):
        return True
    # Every label below recurs, so one that does not is odd.
    odd = bool(counts) and min(counts.values()) > 1
    named = bool(_NAME.fullmatch(text) and _NAME.fullmatch(label))
    bare_words = sum(bool(_NAME.fullmatch(cell)) for cell in texts)
    if named and odd and len(below) >= 20 and bare_words <= len(texts) / 50:
        return True  # Both the only label of its kind, and a bare word above sentences.
    over_prose = named and bare_words < len(texts) / 2
    hinted = named_like([text], TEXT_NAMES) or named_like([label], LABEL_NAMES)
    if over_prose or _word_over_numbers(label, counts) or (odd and (hinted or len(below) >= 20)):
        doubt = f"whether {shown(label)} is a label or a column's name"
        raise table.doubtful_header(layout.first_row, doubt)
    return False


def _reads_as_names(cells: list[str], layout: Layout, below: Rows, labels: Collection[str]) -> bool:
    """Whether a row could hardly be data. One that merely has a label of its own could be."""
    text, label = cells[layout.text].strip(), cells[layout.label].strip()
    # Above "first class", "economy class" is no name.
    label_known = named_like([label], LABEL_NAMES) and not named_like(list(labels), LABEL_NAMES)
    text_known = named_like([text], TEXT_NAMES)
    if (text_known and label_known) or folded(text) in TEXT_NAMES or folded(label) in LABEL_NAMES:
        return True
    if _NAME.fullmatch(text) and _NAME.fullmatch(label):
        numbered = text.rstrip(digits) == label.rstrip(digits) and text != label  # As in v1, v2.
        if text_known or label_known or numbered:
            return True
    if (text_known or _NAME.fullmatch(text)) and _word_over_numbers(label, labels):
        return True
    return any(
        _word_over_numbers(cells[place], below[:_LETTER_SAMPLE_ROWS].column(place))
        for place in range(min(len(cells), _COLUMNS_SAMPLED))
        if place not in (layout.text, layout.label)
    )


def _word_over_numbers(cell: str, below: Collection[str]) -> bool:
    numbers = bool(below) and all(map(_NUMBER_OR_TIME.fullmatch, below))
    return numbers and bool(_LETTER.search(cell)) and cell.strip().lower() not in MISSING
