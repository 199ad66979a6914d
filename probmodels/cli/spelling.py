"""Files and arguments hold only text, while a model made in Python may have labels such as 7."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from functools import cache
from typing import TYPE_CHECKING

from probmodels.errors import InputError

if TYPE_CHECKING:
    from probmodels.tables import Run

_WHOLE = re.compile(r"(0|-?[1-9]\d{0,14})(\.0)?")


def with_numbers(symbols: "Run") -> "Run":
    """For a new model, symbols that are all whole numbers, or all booleans, become those."""
    from probmodels.files.frame import with_booleans

    spelt = {symbol for symbol in set(symbols) if isinstance(symbol, str)}
    if not all(map(_WHOLE.fullmatch, spelt)):
        return with_booleans(symbols)
    numbers: dict[object, int] = {text: int(text.removesuffix(".0")) for text in spelt}
    return list(map(numbers.get, symbols))


def by_spelling(values: Iterable[Hashable]) -> dict[str, Hashable]:
    """Each value under its text. Where two are spelt alike, the one that is text wins."""
    from probmodels.files.cells import BOOLEANS

    spellings = {str(value): value for value in sorted(values, key=lambda v: isinstance(v, str))}
    truths = {BOOLEANS[text]: value for text, value in spellings.items() if text in BOOLEANS}
    return {text: truths[it] for text, it in BOOLEANS.items() if it in truths} | spellings


def respelt(
    texts: Iterable[str | frozenset[str] | None], labels: Iterable[Hashable], what: str = "label"
) -> Iterable[Hashable]:
    """The texts, with the model's label for each that spells one. A near miss is refused."""
    from probmodels.files.labels import difference, outline

    spellings = by_spelling(labels)
    outlines = {outline(spelling): spelling for spelling in spellings}

    @cache
    def label_for(text: str | frozenset[str] | None) -> Hashable:
        if not isinstance(text, str):
            return text and frozenset(map(label_for, text))
        if text in spellings or (near := outlines.get(outline(text))) is None:
            return spellings.get(text, text)
        # Some programs end each row with a full stop, or write 1 as 1.0.
        same = unicodedata.normalize("NFKC", near) == unicodedata.normalize("NFKC", text)
        if same or near == text.removesuffix(".").removesuffix(".0"):
            return spellings[near]
        raise InputError(
            f"the {what} {text!r} and the model's {near!r} differ only in "
            f"{difference(text, near)}. Spell them alike"
        )

    return map(label_for, texts)
