import copy
import pickle
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from probmodels import NaiveBayes, load, save
from probmodels.errors import InputError, InputTypeError, LimitError, PluginError
from probmodels.tokenizers import (
    Batch,
    CharacterNgrams,
    Mapped,
    Regex,
    StopWords,
    Tweets,
    Union,
    VocabularyBuilder,
    Whitespace,
    WordNgrams,
    Words,
)

TEXT = st.text("ab é漢😀\0\ud800", max_size=30)
ORDERS = st.tuples(st.integers(1, 5), st.integers(1, 5)).map(sorted).map(tuple)
STORABLE = [
    Tweets(),
    Regex(r"\w+", fold=True),
    WordNgrams(1, 3, StopWords(["a"], Tweets())),
    CharacterNgrams(1, 3, WordNgrams(), across_words=True),
    Union([Words(), CharacterNgrams(), Whitespace()]),
]


@given(TEXT, ORDERS, st.sampled_from([Whitespace(), str.split]))
def test_word_ngrams_are_scikit_learns(text, orders, base):
    peer = CountVectorizer(tokenizer=str.split, token_pattern=None, ngram_range=orders)
    assert WordNgrams(*orders, base)(text) == peer.build_analyzer()(text)


@given(TEXT, ORDERS)
def test_character_ngrams_are_scikit_learns(text, orders):
    peer = CountVectorizer(analyzer="char_wb", ngram_range=orders)
    assert CharacterNgrams(*orders)(text) == peer.build_analyzer()(text)


@given(TEXT, ORDERS)
def test_character_ngrams_across_words_are_scikit_learns(text, orders):
    tidy = " ".join(text.split())
    expected = CountVectorizer(analyzer="char", ngram_range=orders).build_analyzer()(tidy)
    whole = [tidy] if tidy else []
    assert CharacterNgrams(*orders, across_words=True)(text) == (expected or whole)


@pytest.mark.parametrize(
    "tokenizer", [*STORABLE, WordNgrams(tokenizer=Mapped(str.upper))], ids=repr
)
@given(texts=st.lists(st.text("ab é漢😀\0@#:)", max_size=20), max_size=5))
def test_a_batch_gives_what_each_text_gives(tokenizer, texts):
    builder = VocabularyBuilder()
    ids, bounds = builder.encode(tokenizer, Batch(texts))
    words = builder.build()
    found = [[words[word] for word in ids[start:stop]] for start, stop in pairwise(bounds)]
    assert found == list(map(tokenizer, texts))


@pytest.mark.parametrize("tokenizer", STORABLE, ids=repr)
def test_tokenizers_are_values(tokenizer, tmp_path):
    model = NaiveBayes.train(["@You a b :)", "c d"], [0, 1], tokenizer=tokenizer)
    save(model, tmp_path / "model")
    stored = load(tmp_path / "model").tokenizer
    for twin in stored, pickle.loads(pickle.dumps(tokenizer)), copy.deepcopy(tokenizer):
        assert twin == tokenizer
        assert hash(twin) == hash(tokenizer)
        assert twin("@You a b :)") == tokenizer("@You a b :)")


def test_stages_work_over_any_kind_of_document():
    assert WordNgrams(2, 2, StopWords(["2"], lambda row: map(str, row)))((1, 2, 3)) == ["1 3"]


def test_empty_tokens_of_a_plugin_are_tokens():
    assert WordNgrams(1, 2, lambda text: text.split(","))("a,") == ["a", "", "a "]
    assert CharacterNgrams(2, 3, lambda _: [""], across_words=True)("") == []


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("@JetBlue #Fail, #1 me@mail.com", "@jetblue #fail 1 me mail com"),
        (
            "see http://t.co/AbC?x=1&amp;y=2. (www.a.org/b)",
            "see http://t.co/AbC?x=1&y=2 www.a.org/b",
        ),
        ("late:( :-D ;)) xD ^_^ note:Do 10:30", "late :( :-D ;)) xD ^_^ note do 10 30"),
        ("I &lt;3 you &amp; don&#39;t &lt;30", "i <3 you don't 30"),
        ("#a★ www.a.b/★ @می\u200cرود #\u0301a", "#a ★ www.a.b/ ★ @می\u200cرود a"),
        ("é@a #１ #１é :)é ก:) www.é.fr\xa0x", "é a 1 #1é é ก :) www.é.fr x"),
        ("#भारत😀 https://a.b/c😀", "#भारत 😀 https://a.b/c 😀"),
    ],
)
def test_tweets(text, tokens):
    assert Tweets()(text) == tokens.split()


def test_tweets_does_not_backtrack():
    assert Tweets()("http://a.b/c" + "?" * 500_000) == ["http://a.b/c"]
    assert len(Tweets()("#" + "1" * 500_000)) == 1
    assert Tweets()("&" * 200_000 + " ^" + "_" * 200_000) == []
    assert len(Tweets()("www." * 100_000)) == 1


def test_regex_gives_whole_matches():
    assert Regex(r"(\d{1,3}\.){3}\d{1,3}|\d{4}(-\d{2}){2}")("on 2015-02-24") == ["2015-02-24"]
    assert Regex(r"(\p{Lu})\w*")("Élan and Zeal") == ["Élan", "Zeal"]
    assert Regex(r"[a-z]*", fold=True)("ＡB, ß") == ["ab", "ss"]


def test_stop_words_follow_the_tokenizers_folding():
    assert StopWords(["The", "don’t"])("THE cats don't") == ["cats"]
    assert StopWords({"US"}, Whitespace())("US us") == ["us"]
    assert WordNgrams(2, 2, StopWords(["of"]))("out of time") == ["out time"]


def test_mapped_asks_once_for_each_token_and_drops_empty_answers():
    asked = []

    def stem(token):
        asked.append(token)
        return None if token == "a" else token.removesuffix("s")

    tokenizer = Mapped(stem)
    assert tokenizer("cats a cats s") + tokenizer("cats") == ["cat"] * 3
    assert asked == ["cats", "a", "s"]


def test_union_keeps_the_order_of_its_parts():
    assert Union([Words(), str.split])("A b!") == ["a", "b", "A", "b!"]


def test_a_subclass_with_its_own_call_is_obeyed():
    class Shouting(Words):
        def __call__(self, text):
            return [word.upper() for word in super().__call__(text)]

    model = NaiveBayes.train(["a", "b"], [0, 1], tokenizer=Shouting())
    assert list(model.vocabulary) == ["A", "B"]
    assert model.predict_one("b") == 1


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: WordNgrams(0, 2), InputError, "1 <= shortest <= longest"),
        (lambda: CharacterNgrams(3, 2), InputError, "not 3 and 2"),
        (lambda: WordNgrams(1, 10**9), LimitError, "at most 32"),
        (lambda: WordNgrams(Words()), InputTypeError, "shortest, longest, tokenizer"),
        (lambda: WordNgrams(tokenizer=Words), InputTypeError, "pass an instance"),
        (lambda: Regex("("), InputError, "not a regular expression"),
        (lambda: Regex("a{100000000}"), LimitError, "counted repeats"),
        (lambda: Regex("((a{1000}){1000}){1000}"), LimitError, "counted repeats"),
        (lambda: Regex(None), InputTypeError, "must be a string"),
        (lambda: StopWords("english"), InputTypeError, "a single string"),
        (lambda: StopWords([1]), InputTypeError, "must be strings"),
        (lambda: Mapped({}), InputTypeError, "needs a function"),
        (lambda: Mapped(len)("ab"), PluginError, r"len returned 2 \(int\) for the token 'ab'"),
        (lambda: Union([]), InputError, "at least one"),
        (lambda: Union(["words"]), InputTypeError, "must be callable"),
    ],
)
def test_bad_settings_are_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()
