import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks.corpora import labelled
from probmodels import NaiveBayes
from probmodels.errors import LimitError
from probmodels.tokenizers import Batch, Whitespace, Words, scanner
from probmodels.tokenizers.folding import fold

ANY_CHARACTER = st.characters(exclude_categories=())
# Characters that fold, compose, reorder, join or separate, where a table could go wrong.
AWKWARD = st.sampled_from(
    "aAe1 .'_\n\0\ud800\x1c\x85\xa0\xadßİǰΣςᾳͅﬁ…½¨’™ﷺｶﾞか\u3099漢ー\u0301\u0316\u0323\u0344éẹ"
    "\u1100\u1161\u11a8가ㅋㅠनड\u093c\u09c7\u09be\u0f73\u0f71เกาำ\u0e38\u0e48\u17d2ក"
    "\u200b\u200c\u200d\ufe0f\u20e3👩🏽❤🇹🇭"
)
TEXTS = st.text(AWKWARD, max_size=12) | st.text(ANY_CHARACTER | AWKWARD)
EVERY_CHARACTER = [chr(point) for point in range(sys.maxunicode + 1)]


def in_one_batch(tokenizer, texts):
    spans = tokenizer.spans(Batch(texts))
    tokens = spans.strings()
    return [tokens[start:stop] for start, stop in pairwise(spans.bounds)]


@settings(max_examples=300)
@given(st.lists(TEXTS))
def test_whitespace_is_str_split(texts):
    expected = [text.split() for text in texts]
    assert in_one_batch(Whitespace(), texts) == expected
    assert list(map(Whitespace(), texts)) == expected


def test_whitespace_knows_every_space():
    text = "x".join(c for c in EVERY_CHARACTER if c.isspace() or ord(c) < 0x3100)
    assert Whitespace()(text) == text.split()


@settings(max_examples=500)
@given(st.lists(TEXTS))
@example(["x" * 63 + "e\u0301", "e" * 200 + "\u0301"])
def test_the_compiled_folding_is_that_of_python(texts):
    assert in_one_batch(Whitespace(fold=True), texts) == [fold(text).split() for text in texts]
    words = in_one_batch(Words(), texts)
    assert words == in_one_batch(Words(), list(map(fold, texts)))
    assert words == list(map(Words(), texts))


def test_every_character_with_another_form_folds_alike_in_both_forms():
    changing = [c for c in EVERY_CHARACTER[:0xAC80] + EVERY_CHARACTER[0xF900:0x20000]
                if unicodedata.normalize("NFKD", c.casefold()) != c]  # fmt: skip
    composed = [f"a{c}b" for c in changing]
    decomposed = [unicodedata.normalize("NFD", text) for text in composed]
    expected = [fold(text).split() for text in composed]
    assert in_one_batch(Whitespace(fold=True), composed) == expected
    assert in_one_batch(Whitespace(fold=True), decomposed) == expected


@settings(max_examples=300)
@given(st.text("abZ19 .,'_-!\n"))
def test_ascii_words_are_those_of_an_expression(text):
    expression = r"(?:[a-z0-9]\.(?=[a-z0-9]))*+[a-z0-9]+(?:['_][a-z0-9]+)*"
    assert Words()(text) == regex.findall(expression, text.lower())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, WORLD!! (again)", "hello world again"),
        ("don't DON’T 'quoted' dogs'", "don't don't quoted dogs"),
        ("U.S. late.Again well-known __ a_b", "u.s late again well known a_b"),
        ("किताब पानी", "किताब पानी"),
        ("café cafe\u0301 CAFÉ", "café café café"),
        ("Straße ＡＢＣ ﬁn ΟΔΟΣ οδος", "strasse abc fin οδοσ οδοσ"),
        (unicodedata.normalize("NFD", "한국어 Việt"), "한국어 việt"),
        ("co\xadoperate \u200fשלום\u200e a\u200bb", "cooperate שלום a b"),
        ("🇹🇭🇺🇸🇫", "🇹🇭 🇺🇸 🇫"),
        ("ok👨‍👩‍👧👍🏽😀😀no", "ok 👨‍👩‍👧 👍🏽 😀 😀 no"),
        ("❤\ufe0f❤ coke™ 1\ufe0f\u20e32\ufe0f\u20e3", "❤ ❤ coke ™ 1\u20e3 2\u20e3"),
        ("★★★★★ ♡ ♪", "★ ★ ★ ★ ★ ♡ ♪"),
        ("☆ok✓ a→b ●♫⌘ 🀀🂡", "☆ ok ✓ a → b ● ♫ ⌘ 🀀 🂡"),
        ("5° $1 a+b≤c ─│ ❨d❩ \ufffd", "5 1 a b c d"),
        ("🄰🅰 ①❶", "a 🅰 1❶"),
        ("我喜欢。好abc", "我 我喜 喜 喜欢 欢 好 abc"),
        ("ｶﾞｽ", "ガ ガス ス"),
        ("กินข้าวกันไหม ดี", "กินข้าว ข้าวกัน กันไหม ดี"),
        ("a\0b\ud800c", "a b c"),
        (" ?! \u0301", ""),
    ],
)
def test_words(text, tokens):
    assert Words()(text) == tokens.split()


def test_a_flag_made_of_tags_is_one_token():
    scotland = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    assert Words()(scotland * 2) == [scotland, scotland]


def test_nothing_joins_across_documents():
    texts = ["e", "\u0301x", "🇹", "🇭", "it'", "s", "", "我", "们", "a\nb\0"]
    expected = [["e"], ["x"], ["🇹"], ["🇭"], ["it"], ["s"], [], ["我"], ["们"], ["a", "b"]]
    assert in_one_batch(Words(), texts) == expected


@pytest.mark.parametrize("length", range(1019, 1027))
def test_texts_around_the_size_of_the_short_buffers(length):
    assert Words()("㍿" * length) == Words()("株式会社" * length)
    assert Words()("ﬃ" * length) == ["ffi" * length]
    assert len(Words()("😀" * length)) == length
    assert len(Words()("𠀀" * length)) == 2 * length - 1


def test_huge_tokens_are_kept_whole():
    token = "x" * 10_000_000
    model = NaiveBayes.train([token, token[1:] + "y"], ["a", "b"])
    assert list(model.vocabulary) == [token, token[1:] + "y"]
    assert model.predict([token[1:] + "y"]) == ["b"]


def test_an_endless_run_of_unsorted_marks_is_one_token():
    # Normalising this in one piece would take minutes.
    (token,) = Words()("x" + "\u0301\u0316" * 300_000)
    assert len(token) == 600_001


@pytest.mark.parametrize("letters", range(1, 7))
def test_marks_are_sorted_thirty_at_a_time_wherever_they_start(letters):
    word, above, below = "x" * letters, "\u0301", "\u0316"
    assert fold(word + above * 29 + below) == word + below + above * 29
    assert fold(word + above * 30 + below) == word + above * 30 + below


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(scanner, "LONGEST_TEXT", 10)
    with pytest.raises(LimitError, match=r"texts\[1\] is over 10 characters"):
        NaiveBayes.train(["a", "b" * 11], [0, 1])


def test_a_string_that_misreports_its_length_is_read_as_it_is():
    class Odd(str):
        def __len__(self):
            return 1000

    assert in_one_batch(Words(), [Odd("a b"), "c"]) == [["a", "b"], ["c"]]


def test_threads_can_meet_new_characters_together():
    texts = [f"{chr(point)} Word{point}" for point in range(0x5000, 0x5400)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(Words(), texts)) == [text.lower().split() for text in texts]


@pytest.mark.parametrize(("name", "least"), [("airline", 0.7664), ("thai", 0.6355)])
def test_the_default_classifier_matches_scikit_learns(public_data, name, least):
    split = labelled(name, public_data)
    model = NaiveBayes.train(split.train_texts, split.train_labels)
    assert model.evaluate(split.test_texts, split.test_labels).accuracy >= least


def test_chinese_words_are_found_in_new_sentences():
    model = NaiveBayes.train(["我很喜欢这部电影", "我很讨厌这部电影"], ["good", "bad"])
    assert model.predict(["大家都喜欢他", "他讨厌下雨"]) == ["good", "bad"]
