"""An upgrade of Python or of ``regex`` must not change the tokens that a saved model finds."""

import hashlib
import sys
import unicodedata

import pytest
import regex

from probmodels.tokenizers import Batch, Tweets, Whitespace, Words
from probmodels.tokenizers.characters import category
from probmodels.tokenizers.folding import exposure, fold

EVERY_CHARACTER = "".join(map(chr, range(sys.maxunicode + 1)))
KNOWN = "".join(c for c in EVERY_CHARACTER if unicodedata.category(c) not in ("Cn", "Co", "Cs"))


def known_with(property):
    return regex.findall(rf"\p{{{property}}}", KNOWN)


@pytest.mark.parametrize(
    ("tokenizer", "recorded"),
    [
        (Words(), "85b0f4817fc0"),
        (Tweets(), "5266d9abea04"),
        (Whitespace(fold=True), "daa3661275ef"),
    ],
    ids=["Words", "Tweets", "Whitespace"],
)
def test_characters_are_read_as_recorded(tokenizer, recorded):
    # Unicode 3.2 is the one repertoire that every Python can list. Ideographs are all alike.
    old = [c for c in KNOWN if unicodedata.ucd_3_2_0.category(c) != "Cn"]
    chosen = [c for c in old if not unicodedata.name(c, "").startswith("CJK UNIFIED")]
    chosen += EVERY_CHARACTER[0x1F300:0x1FB00]
    texts = [f"{c} a{c}b {c}.{c} กา{c}กก 😀{c}😀 漢{c} #{c}a www.a{c}b" for c in chosen]
    tokens = " ".join(tokenizer.spans(Batch(texts)).strings())
    assert hashlib.sha256(tokens.encode()).hexdigest()[:12] == recorded


def test_only_the_regex_tokenizer_needs_the_regex_package(python):
    source = r"""
import sys
sys.modules["regex"] = None
from probmodels.tokenizers import CharacterNgrams, StopWords, Tweets, Union, WordNgrams
parts = StopWords(["\xc9"], Tweets()), WordNgrams(2, 2), CharacterNgrams(9, 9)
print(ascii(Union(parts)("E\u0301 \u2605")))
"""
    expected = ["★", "é ★", " é ", " ★ "]
    assert python("-c", source).stdout.strip() == ascii(expected)


@pytest.mark.parametrize("major", "LMN")
def test_another_unicode_version_agrees_on_the_categories_that_are_looked_up(major):
    # regex follows Unicode sooner than Python does, so this warns of a change before it arrives.
    unknown_to_regex = set(known_with("Cn"))
    ours = [c for c in KNOWN if category(c) == major and c not in unknown_to_regex]
    assert ours == known_with(major)


def test_white_space_is_as_recorded():
    spaces = "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
    assert set(filter(str.isspace, KNOWN)) == {*spaces, *EVERY_CHARACTER[0x2000:0x200B]}


def test_every_emoji_is_a_token_in_its_own_form_even_before_it_is_assigned():
    emoji = regex.findall(r"\p{Extended_Pictographic}", EVERY_CHARACTER)
    emoji = [each for each in emoji if each != "🅬"]  # The raised letters MR, listed until 17.0.
    assert Words()("x".join(emoji))[::2] == emoji


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("\U00011f04\U00011f12\U00011f34", "\U00011f04\U00011f12\U00011f34"),  # Kawi, from 15.0.
        ("\U000323b0\U000323b1", "\U000323b0 \U000323b0\U000323b1 \U000323b1"),  # Han, from 17.0.
        (
            "1\u20c1a\U0001cc00b\uffffc",
            "1 a b c",
        ),  # A currency, a sprite, a non-character.
    ],
)
def test_characters_newer_than_python_are_read_by_their_block(text, tokens):
    assert Words()(text) == tokens.split()


def test_the_scanner_knows_every_character_that_composes_with_the_one_before():
    seconds = [c for c in known_with("NFC_Quick_Check=Maybe") if fold(c) == c]
    assert {exposure(c)[0] for c in seconds} == {1}
