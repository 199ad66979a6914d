"""Case folding and Unicode normalisation, so that two spellings of a word are one token.

Unicode promises never to change how an assigned character folds, decomposes or combines.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np

from probmodels.tokenizers.characters import Ranges

_APOSTROPHES = "’ʼ´\u1ffd"
# Compatibility forms would cut the Thai and Lao vowel AM in two, and spell out emoji such as ™.
_KEPT = Ranges(
    "E33 EB3 203C 2049 2122 2139 24C2 3297 3299 1F201-1F202 1F21A 1F22F 1F232-1F23A 1F250-1F251"
)
_IDEOGRAPHS = Ranges("3400-9FFF 20000-3FFFD")
_MOST_MARKS = 30
# No mark is a word character to ``re``, and an overlong run leaves five in a one-in-six sample.
_MAYBE_MARKS = re.compile(r"\W{5,}")

#: Above every combining class.
NEVER = 255


class _Folded(dict[int, str]):
    """For ``str.translate``: each character's folded form, worked out when it is first met."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in _APOSTROPHES:
            character = "'"
        elif character not in _KEPT:
            for _ in range(2):  # Either step can make work for the other.
                character = unicodedata.normalize("NFKC", character.casefold())
        self[point] = character.replace("ʼ", "'")
        return self[point]


_FOLDED = _Folded()


def fold(text: str) -> str:
    """Case-fold, replace compatibility forms and curly apostrophes, and compose (NFC)."""
    if text.isascii():
        return text.lower()
    text = text.translate(_FOLDED)
    if not _MAYBE_MARKS.search(text[:: _MOST_MARKS // 5]):
        return unicodedata.normalize("NFC", text)
    return "".join([unicodedata.normalize("NFC", piece) for piece in _pieces(text)])


def _pieces(text: str) -> Iterator[str]:
    """The text, cut within very long runs of marks: sorting a run takes quadratic time."""
    start = 0
    for run in _MAYBE_MARKS.finditer(text):
        marks = 0
        for position in range(*run.span()):
            marks = marks + 1 if unicodedata.combining(text[position]) else 0
            if marks > _MOST_MARKS:
                yield text[start:position]
                start, marks = position, 1
    yield text[start:]


def exposure(folded: str) -> tuple[int, int]:
    """Ranks (lead, trail) that tell when folded characters can simply be put side by side.

    If composing would change a pair, the trail of the first exceeds the lead of the second.
    """
    first, last = folded[0], folded[-1]
    if folded.isascii() or (first in _IDEOGRAPHS and last in _IDEOGRAPHS):
        return NEVER, 2  # A safe answer for the commonest characters, without the search below.
    seconds = _second_halves()
    joins = unicodedata.normalize("NFD", first)[0] in seconds
    lead = 1 if joins else 1 + (unicodedata.combining(first) or NEVER - 1)
    trail = unicodedata.combining(unicodedata.normalize("NFD", last)[-1])
    composes = not unicodedata.is_normalized("NFC", last + last.join(seconds))
    return lead, 1 + (trail or composes)


@cache
def _second_halves() -> str:
    """Every character that can compose with the one before it."""
    points = np.r_[0xC0:0x3400, 0x10000:0x20000].astype("<u4")  # Between them, only Hangul does.
    composites = filter(unicodedata.decomposition, points.tobytes().decode("utf-32-le"))
    seconds = {
        int(unicodedata.decomposition(composite).split()[-1], 16)
        for composite in composites
        if unicodedata.is_normalized("NFKC", composite)
    }
    hangul = *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)  # These compose by rule, not by table.
    return "".join(map(chr, seconds.union(hangul)))
