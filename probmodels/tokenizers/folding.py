"""Case folding and Unicode normalisation, so that two spellings of a word are one token."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import regex

_APOSTROPHES = "’ʼ´\u1ffd"
# Compatibility forms would turn ™ into letters, and cut the Thai and Lao vowel AM in two.
_KEPT = r"[\p{Extended_Pictographic}\u0e33\u0eb3]"

#: Above every combining class.
NEVER = 255


@cache
def pattern(source: str) -> "regex.Pattern[str]":
    """A compiled expression. The ``regex`` package is imported when the first one is needed."""
    import regex

    return regex.compile(source, regex.V1 | regex.DOTALL)


class _Folded(dict[int, str]):
    """For ``str.translate``: each character's folded form, worked out when it is first met."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in _APOSTROPHES:
            character = "'"
        elif not pattern(_KEPT).match(character):
            for _ in range(2):  # Either step can make work for the other.
                character = unicodedata.normalize("NFKC", character.casefold())
        self[point] = character.replace("ʼ", "'")
        return self[point]


_FOLDED = _Folded()


def fold(text: str) -> str:
    """Case-fold, replace compatibility forms and curly apostrophes, and compose (NFC)."""
    if text.isascii():
        return text.lower()
    # Sorting a run of marks takes quadratic time, so very long runs are sorted in pieces.
    pieces = pattern(r"\p{M}{30}\K(?=\p{M})").split(text.translate(_FOLDED))
    return "".join([unicodedata.normalize("NFC", piece) for piece in pieces])


def exposure(folded: str) -> tuple[int, int]:
    """Ranks (lead, trail) that tell when folded characters can simply be put side by side.

    If composing would change a pair, the trail of the first exceeds the lead of the second.
    """
    first, last = folded[0], folded[-1]
    if folded.isascii() or pattern(r"\p{Unified_Ideograph}+").fullmatch(folded):
        return NEVER, 2  # A safe answer for the commonest characters, without the search below.
    seconds = _second_halves()
    lead = 1 if first in seconds else 1 + (unicodedata.combining(first) or NEVER - 1)
    trail = unicodedata.combining(unicodedata.normalize("NFD", last)[-1])
    composes = not unicodedata.is_normalized("NFC", last + last.join(seconds))
    return lead, 1 + (trail or composes)


@cache
def _second_halves() -> str:
    """Every character that can compose with the one before it."""
    planes = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return "".join(pattern(r"\p{NFC_Quick_Check=Maybe}").findall(planes))
