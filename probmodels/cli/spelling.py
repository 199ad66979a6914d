"""Files and arguments hold only text, while a model made in Python may have labels such as 7."""

from collections.abc import Hashable, Iterable


def by_spelling(values: Iterable[Hashable]) -> dict[str, Hashable]:
    """Each value under its text. Where two are spelt alike, the one that is text wins."""
    spellings = {str(value): value for value in sorted(values, key=lambda v: isinstance(v, str))}
    truths = {text.lower(): value for text, value in spellings.items() if isinstance(value, bool)}
    return truths | spellings


def respelt(texts: Iterable[str], values: Iterable[Hashable]) -> Iterable[Hashable]:
    """The texts, with the value in the place of each one that spells a value."""
    spellings = by_spelling(values)
    if all(isinstance(value, str) for value in spellings.values()):
        return texts
    return (spellings.get(text, text) for text in texts)
