"""What kind of thing a character is, by a rule that an upgrade does not change.

Unicode revises its emoji, script and line-breaking properties, so those are written out as ranges.
All that is looked up is the first letter of the general category, and in Python's own tables.
"""

import unicodedata
from bisect import bisect
from enum import IntEnum


class Ranges:
    """A set of characters, written as ascending hexadecimal code points and ranges of them."""

    def __init__(self, listed: str) -> None:
        self._edges: list[int] = []
        for each in listed.split():
            first, _, last = each.partition("-")
            self._edges += int(first, 16), int(last or first, 16) + 1

    def __contains__(self, character: str) -> bool:
        return bisect(self._edges, ord(character)) % 2 == 1


class Kind(IntEnum):
    """The part that a character plays in ``Words``."""

    OTHER = 0
    LETTER = 1  # Or digit.
    LETTERS = 2  # One character that folds to several.
    MARK = 3
    LINK = 4
    DOT = 5
    INVISIBLE = 6
    SYMBOL = 7
    JOINER = 8
    MODIFIER = 9
    KEYCAP = 10
    FLAG_HALF = 11
    IDEOGRAPH = 12
    CONSONANT = 13
    LEADING_VOWEL = 14
    VOWEL_SIGN = 15
    STACKER = 16


# The first entry that holds a character decides.
_LISTED = {
    Kind.LINK: Ranges("27 5F"),
    Kind.DOT: Ranges("2E"),
    Kind.JOINER: Ranges("200D"),
    Kind.KEYCAP: Ranges("20E3"),
    Kind.MODIFIER: Ranges("1F3FB-1F3FF E0020-E007F"),  # Skin tones, and the tags of regional flags.
    Kind.FLAG_HALF: Ranges("1F1E6-1F1FF"),
    # Unicode's default-ignorable characters, but for the zero-width space, which parts words.
    Kind.INVISIBLE: Ranges(
        "AD 34F 61C 115F-1160 17B4-17B5 180B-180F 200C-200F 202A-202E 2060-206F 3164 FE00-FE0F "
        "FEFF FFA0 FFF0-FFF8 1BCA0-1BCA3 1D173-1D17A E0000-E0FFF"
    ),
    # The blocks of arrows, technical signs, shapes, dingbats and pictographs, with their room to
    # grow but without the dingbat brackets and digits; and the few emoji that lie outside them.
    Kind.SYMBOL: Ranges(
        "A9 AE 203C 2049 2122 2139 2190-21FF 2300-23FF 24C2 25A0-2767 2794-27BF 2934-2935 "
        "2B00-2BFF 3030 303D 3297 3299 1F000-1F0FF 1F10D-1FAFF 1FC00-1FFFD"
    ),
    Kind.LEADING_VOWEL: Ranges("E40-E44 EC0-EC4 19B5-19B7 19BA AAB5-AAB6 AAB9 AABB-AABC"),
    Kind.STACKER: Ranges("1039 17D2 1A60"),
    # Vowel signs that Unicode counts as letters.
    Kind.VOWEL_SIGN: Ranges("E30 E32-E33 E45 EB0 EB2-EB3 19B0-19C0 AAB1 AABA AABD"),
}

# The blocks of Thai, Lao, Myanmar, Khmer, the Tai scripts and Ahom.
_UNSPACED = Ranges(
    "E00-EFF 1000-109F 1780-17FF 1950-19DF 1A20-1AAF A9E0-A9FF AA60-AADF 11700-1174F"
)
_HAN_AND_KANA = Ranges(
    "3005-30FF 31F0-31FF 3400-9FFF F900-FAFF 16FE3 16FF2-16FFF 1AFF0-1B16F 20000-3FFFD"
)
_KEPT_FOR_SCRIPTS = Ranges("370-1FFF 2C00-2DFF A4D0-D7FF 10000-1CBFF 1DF00-1EFFF 20000-3FFFD")


def category(character: str) -> str:
    """L for a letter, M for a mark, N for a number, and so on."""
    found = unicodedata.category(character)
    # Most that a later Python will find there are letters, and so will be read as they are now.
    return "L" if found == "Cn" and character in _KEPT_FOR_SCRIPTS else found[0]


def kind_of(character: str) -> Kind:
    """The kind of one folded character."""
    for kind, listed in _LISTED.items():
        if character in listed:
            return kind
    match category(character):
        case "M":
            return Kind.VOWEL_SIGN if character in _UNSPACED else Kind.MARK
        case "L" if character in _UNSPACED:
            return Kind.CONSONANT
        case "L" | "N":
            return Kind.IDEOGRAPH if character in _HAN_AND_KANA else Kind.LETTER
    return Kind.OTHER
