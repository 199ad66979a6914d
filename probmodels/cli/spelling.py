"""Files and arguments hold only text, while a model made in Python may have labels such as 7."""

import unicodedata
from collections.abc import Hashable, Iterable
from functools import cache

from probmodels.errors import InputError


def by_spelling(values: Iterable[Hashable]) -> dict[str, Hashable]:
    """Each value under its text. Where two are spelt alike, the one that is text wins."""
    spellings = {str(value): value for value in sorted(values, key=lambda v: isinstance(v, str))}
    truths = {text.lower(): value for text, value in spellings.items() if isinstance(value, bool)}
    return truths | spellings


def respelt(texts: Iterable[str], labels: Iterable[Hashable]) -> Iterable[Hashable]:
    """The texts, with the model's label for each that spells one. A near miss is refused."""
    from probmodels.files.labels import difference, outline

    spellings = by_spelling(labels)
    outlines = {outline(spelling): spelling for spelling in spellings}

    @cache
    def label_for(text: str) -> Hashable:
        if text in spellings or (near := outlines.get(outline(text))) is None:
            return spellings.get(text, text)
        if unicodedata.normalize("NFKC", near) == unicodedata.normalize("NFKC", text):
            return spellings[near]
        raise InputError(
            f"the label {text!r} and the model's {near!r} differ only in "
            f"{difference(text, near)}. Spell them alike"
        )

    return map(label_for, texts)
