"""Finds a labelled table's text columns and its label column."""

import re
from collections.abc import Sequence

from probmodels.errors import FileFormatError
from probmodels.files.cells import KEYS, folded, is_date, is_number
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
    texts = texts or [
        p for p in free if p not in labels and not all(map(is_number, table.sample[p]))
    ]
    labels = labels or [place for place in free if place not in texts and _repeats(table, place)]
    for role, found in ("text", texts[:1] if text else texts), ("label", labels):
        if len(found) != 1:
            first = table.names if any(table.names) else [cells[0] for cells in table.sample]
            raise FileFormatError(
                f"{table.name}: cannot tell which column holds the {role}. Give its name or "
                f"number as {role}_column= (--{role}-column). The table begins {listed(first)}"
            )
    return texts, labels[0]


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


def _is_key(table: OpenTable, place: int) -> bool:
    """Row numbers, dates, and the stray cells beside a table."""
    name, cells = folded(table.names[place]), table.sample[place]
    if (name in KEYS and any(table.names)) or (cells and all(map(is_date, cells))):
        return True
    return len(table.names) > 2 and len(set(cells)) == len(cells) and all(map(is_number, cells))


def _repeats(table: OpenTable, place: int) -> bool:
    cells = table.sample[place]
    return len(set(cells)) < len(cells) or len(cells) <= _HANDFUL
