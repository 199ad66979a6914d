"""The rules for labels in files: their spellings, and lists of them in one cell."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeAlias

from probmodels.errors import FileFormatError, LimitError
from probmodels.files.cells import as_cell
from probmodels.files.source import shown

#: A text's label or, with ``multilabel``, the set of them.
Target: TypeAlias = str | frozenset[str]

MAX_LABELS = 100_000
MAX_LABEL_LENGTH = 1_000
PREFIX = "__label__"
SEVERAL = (
    "For several labels a text, give multilabel=True (--multilabel); if a cell is always one "
    "label, multilabel=False (--no-multilabel)"
)

_WHOLE_WITH_DECIMALS = re.compile(r"(-?\d+)[.,]0{1,2}")
_INVISIBLE = "\ufeff\u200b\0"
_BETWEEN = re.compile(r"[,;|]")


class Labels:
    """The labels of one corpus. Spellings that differ in outer space or Unicode form are one.

    Where ``multilabel`` is None, a label that seems to list others is refused.
    """

    def __init__(self, multilabel: bool | None = False) -> None:
        self.multilabel = multilabel
        self._has_lists = False
        self._by_cell: dict[str, Target] = {}
        self._by_spelling: dict[str, str] = {}
        #: For each outline, its label and where that was first seen.
        self.first_seen: dict[str, tuple[str, str]] = {}

    def __contains__(self, cell: str) -> bool:
        return cell in self._by_cell

    def of_cells(self, cells: list[str], place_of: Callable[[int], str]) -> list[Target]:
        with suppress(KeyError):
            return list(map(self._by_cell.__getitem__, cells))
        found: dict[str, Target] = {}
        for row, cell in enumerate(cells):
            if cell not in found:
                found[cell] = self.of_cell(cell, "" if cell in self else place_of(row))
        return list(map(found.__getitem__, cells))

    def of_cell(self, cell: str, place: str) -> Target:
        if (target := self._by_cell.get(cell)) is not None:
            return target
        items = None if self.multilabel is False else _items(cell, place, bool(self.multilabel))
        if self.multilabel:
            parts = _BETWEEN.split(cell) if items is None else items
            target = self.of_spellings(filter(str.strip, parts), place)
        else:
            target = self.of_spellings([cell] if items is None else items or [""], place)
        if len(self._by_cell) < MAX_LABELS:
            self._by_cell[cell] = target
        return target

    def of_spellings(self, spellings: Iterable[str], place: str) -> Target:
        labels = [self.one(spelling, place) for spelling in spellings]
        if self.multilabel:
            self._has_lists |= len(labels) > 1
            return frozenset(labels)
        if len(labels) > 1:
            found = ", ".join(map(shown, labels[:5]))
            raise FileFormatError(f"{place}: a text has just one label, not {found}. {SEVERAL}")
        return labels[0]

    def one(self, spelling: str, place: str) -> str:
        return self._by_spelling.get(spelling) or self._add(spelling, place)

    def refuse_lists(self) -> None:
        """Once all are known: a label is a list if a part is a label, or all its parts recur."""
        seen = dict(self.first_seen.values())
        for label in seen if self.multilabel and not self._has_lists else ():
            if " " in label and seen.keys() >= set(label.split()):
                raise FileFormatError(
                    f"{seen[label]}: put commas between the labels {shown(label)}"
                )
        if self.multilabel is not None:
            return
        parts = {label: {part.strip() for part in _BETWEEN.split(label)} for label in seen}
        counts = Counter(part for each in parts.values() for part in each)
        for label, each in parts.items():
            if len(each) > 1 and (each & seen.keys() or all(counts[part] > 1 for part in each)):
                raise FileFormatError(
                    f"{seen[label]}: {shown(label)} seems to be a list of labels. {SEVERAL}"
                )

    def _add(self, spelling: str, place: str) -> str:
        if len(spelling) > MAX_LABEL_LENGTH or len(self._by_spelling) >= MAX_LABELS:
            raise LimitError(
                f"{place}: a corpus may have {MAX_LABELS:,} labels of {MAX_LABEL_LENGTH:,} "
                f"characters at most. Is {shown(spelling)} really a label?"
            )
        label = unicodedata.normalize("NFC", spelling.strip().strip(_INVISIBLE).strip())
        if not label:
            raise FileFormatError(f"{place}: the label is missing")
        form = unicodedata.normalize("NFKC", label)
        label = form if form.isascii() else label  # Full-width letters, no-break spaces.
        first, first_place = self.first_seen.setdefault(outline(form), (label, place))
        if unicodedata.normalize("NFKC", first) != form:
            raise FileFormatError(
                f"{place}: the labels {shown(label)} and {shown(first)} ({first_place}) "
                f"differ only in {difference(label, first)}. Spell them alike"
            )
        self._by_spelling[spelling] = first
        return first


def _items(cell: str, place: str, multilabel: bool) -> list[str] | None:
    """The labels in a cell that is a list in JSON or Python, or is marked as fastText does."""
    written = cell.strip()
    if written.count(PREFIX) > 1:
        return [part.strip(",;| ") for part in written.split(PREFIX)[1:]]
    if (
        written[:1] + written[-1:] not in ("[]", "{}", "()")
        or len(written) > 100 * MAX_LABEL_LENGTH
    ):
        return None
    # NumPy prints a list with no commas, which Python would read as one string.
    for parse, text in (json.loads, written), (ast.literal_eval, written.replace("' '", "','")):
        try:
            items = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(items, list | tuple | set):
            items = sorted(items, key=str)
            if not any(isinstance(item, list | tuple | dict) for item in items):
                return list(map(as_cell, items))
        elif not isinstance(items, dict):
            return None
        raise FileFormatError(f"{place}: {shown(cell)} is neither a label nor a list of labels")
    bare = written[0] == "[" and (multilabel or "," in written)
    return written[1:-1].split(",") if bare else None


def outline(label: str) -> str:
    """What is left of a label without its likely slips: case, quotes, a full stop, 1.0 for 1."""
    bare = unicodedata.normalize("NFKC", label).casefold().strip('"').rstrip(".")
    return (whole[1] if (whole := _WHOLE_WITH_DECIMALS.fullmatch(bare)) else bare) or label


def difference(label: str, other: str) -> str:
    """How two labels of one outline differ."""
    if label.casefold() == other.casefold():
        return "letter case"
    return "decimal places" if outline(label).lstrip("-").isdecimal() else "case or punctuation"
