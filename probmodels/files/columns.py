"""Finds a labelled table's text columns and its label column."""

import re
from collections.abc import Sequence

from probmodels.errors import FileFormatError
from probmodels.files.cells import IDS, KEYS, ROW_NUMBERS, folded, is_absent, is_date, is_number
from probmodels.files.table import Column, OpenTable, listed

# The first name of each list wins over the others.
TEXT_NAMES = (
    *("text", "body", "comment", "content", "document", "message", "phrase", "review"),
    *("sentence", "sms", "tweet", "utterance"),
)
LABEL_NAMES = (
    *("label", "category", "class", "intent", "polarity", "sentiment", "tag", "target", "topic"),
)
BARE_WORD = re.compile(r"[^\W\d][\w.-]{0,30}(?<!\.)")

_HANDFUL = 10


class NoTextError(FileFormatError):
    """A labelled table holds measurements and categories, and no text."""


def text_and_label(
    table: OpenTable, text: Sequence[Column], label: Column | None
) -> tuple[list[int], int]:
    """Each goes by what is given, else by its name, else by being the only column left."""
    if len(table.names) < 2:
        raise FileFormatError(
            f"{table.name} has one column, so no labels. If they are in a file of their own, "
            "give it as labels= (--labels); if not, give separator= (--separator)"
        )
    texts = list(map(table.position, text))
    labels = [] if label is None else [table.position(label)]
    if set(texts) & set(labels):
        raise FileFormatError(f"{table.name}: the text and the label are the same column")
    texts = texts or [place for place in named_like(table.names, TEXT_NAMES) if [place] != labels]
    labels = labels or [p for p in named_like(table.names, LABEL_NAMES) if p not in texts]
    free = [p for p in table.filled() if p not in texts + labels and not _is_key(table, p)]
    if not texts and not labels and len(free) == 2:
        # Labels repeat more than texts do. In a handful of rows, they may only have fewer words.
        variety = {
            p: (len(set(table.sample[p])), "".join(table.sample[p]).count(" ")) for p in free
        }
        labels = [place for place in free if variety[place] < max(variety.values())]
    if not texts and labels:
        _refuse_features(table, [p for p in features(table) if p not in labels])
    if not texts and not labels and len(free) > 2:
        raise _cannot_tell(table, "label")
    texts = texts or [
        p for p in free if p not in labels and not all(map(is_number, table.sample[p]))
    ]
    labels = labels or [place for place in free if place not in texts and _repeats(table, place)]
    for role, found in ("text", texts[:1] if text else texts), ("label", labels):
        if len(found) != 1:
            raise _cannot_tell(table, role)
    return texts, labels[0]


def label_place(table: OpenTable, label: Column | None) -> int:
    found = named_like(table.names, LABEL_NAMES) if label is None else [table.position(label)]
    if len(found) != 1:
        raise _cannot_tell(table, "label")
    return found[0]


def features(table: OpenTable) -> list[int]:
    """The columns that may describe a row: all but ids, row numbers and dates."""
    return [
        place
        for place in table.filled()
        if not (any(table.names) and folded(table.names[place]) in ROW_NUMBERS)
        and not re.fullmatch(IDS, table.names[place])
        and not all(map(is_date, table.sample[place]))
    ]


def is_free_text(cells: Sequence[str]) -> bool:
    """Whether most values differ, which categories do not, and are not numbers."""
    distinct = {cell for cell in cells if not is_absent(cell)}
    words = [cell.strip() for cell in distinct if not is_number(cell)]
    spaced = len(cells) > _HANDFUL or any(" " in word for word in words)
    return spaced and 2 * len(words) > sum(not is_absent(cell) for cell in cells)


def named_like(names: Sequence[str], usual: Sequence[str]) -> list[int]:
    """Which names are the best of these: ``usual[0]``, any of ``usual``, or one ending so."""
    words = [folded(name).split() for name in names]
    spellings = {form for name in usual for form in (name, f"{name}s", f"{name[:-1]}ies")}
    return (
        [place for place, name in enumerate(words) if name == [usual[0]]]
        or [place for place, name in enumerate(words) if len(name) == 1 and name[0] in spellings]
        or [place for place, name in enumerate(words) if 1 < len(name) < 4 and name[-1] in usual]
    )


def is_usual(name: str) -> bool:
    return folded(name) in TEXT_NAMES + LABEL_NAMES


def _refuse_features(table: OpenTable, places: list[int]) -> None:
    samples = [table.sample[place] for place in places]
    if any(map(is_free_text, samples)) or not samples:
        return
    if len(samples) > 1 or any(map(is_number, samples[0])):
        raise NoTextError(
            f"{table.name} has no column of text. Name one as text_column= (--text-column) or, to "
            "classify its rows, use MixedNaiveBayes (--table)"
        )


def _cannot_tell(table: OpenTable, role: str) -> FileFormatError:
    first = table.names if any(table.names) else [cells[0] for cells in table.sample]
    return FileFormatError(
        f"{table.name}: cannot tell which column holds the {role}. Give its name or "
        f"number as {role}_column= (--{role}-column). The table begins {listed(first)}"
    )


def _is_key(table: OpenTable, place: int) -> bool:
    """Row numbers, dates, and the stray cells beside a table."""
    name, cells = folded(table.names[place]), table.sample[place]
    if (name in KEYS and any(table.names)) or (cells and all(map(is_date, cells))):
        return True
    return len(table.names) > 2 and len(set(cells)) == len(cells) and all(map(is_number, cells))


def _repeats(table: OpenTable, place: int) -> bool:
    cells = table.sample[place]
    return len(set(cells)) < len(cells) or len(cells) <= _HANDFUL
