import math

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from scipy.stats import entropy

from probmodels import NaiveBayes
from probmodels.display import printable, text_table
from probmodels.errors import InputError, LimitError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from probmodels.smoothers import AddLambda, MaximumLikelihood
from probmodels.tokenizers import (
    CharacterNgrams,
    Mapped,
    StopWords,
    Tweets,
    Union,
    Whitespace,
    WordNgrams,
    Words,
)

TEXTS = ["a b b d", "a c d", "a c d c a", "c c e"]
LABELS = ["one", "one", "two", "two"]
VARIANTS = [Multinomial(), Bernoulli(), Complement("log", idf=True, normalize=True, focus=True)]


def test_shares_are_log_ratios():
    explanation = NaiveBayes.train(TEXTS, LABELS).explain("d z a d z")
    assert (explanation.label, explanation.rival, explanation.skipped) == ("one", "two", ("z",))
    assert explanation.contributions == (
        ("d", 2, pytest.approx(2 * math.log((3 / 12) / (2 / 13)))),
        ("a", 1, pytest.approx(math.log((3 / 12) / (3 / 13)))),
    )


@pytest.mark.parametrize("variant", VARIANTS, ids=repr)
def test_shares_add_up_to_the_margin(corpus, variant):
    texts, labels = corpus
    model = NaiveBayes.train(texts[:300], labels[:300], variant=variant, min_count=3)
    model = attrs.evolve(model, offsets=[0.1, 0.2, 0.4], temperature=2)
    for text, against in zip(texts[300:], [None, "travel"] * 50, strict=True):
        told, probabilities = model.explain(text, against=against), model.predict_proba([text])[0]
        rival = np.sort(probabilities)[-2] if against is None else probabilities[2]
        assert told.label == model.predict_one(text)
        assert told.probability == probabilities.max()
        assert told.margin == pytest.approx(math.log(told.probability / rival))
        assert f"({rival:.3f}) by {told.margin:.4f} in log odds" in str(told)
        assert told.baseline + sum(c.share for c in told.contributions) == pytest.approx(
            told.margin
        )
        assert set(told.skipped) == set(text.split()) - set(model.vocabulary)


@pytest.mark.parametrize("variant", [Multinomial(), Multinomial(focus=True), Bernoulli()])
def test_an_impossible_rival_is_infinitely_far_behind(variant):
    model = NaiveBayes.train(["x y", "y z"], [1, 2], variant=variant, smoother=MaximumLikelihood())
    told = model.explain("x y")
    assert told.margin == told.baseline + sum(c.share for c in told.contributions) == math.inf


def test_a_single_label_has_no_rival():
    told = NaiveBayes.train(["a"], [1]).explain("a")
    assert (told.rival, told.margin, told.probability) == (1, 0, 1)


def test_users_text_stays_text():
    nasty = "\x1b[31m<b>\u202e"
    model = NaiveBayes.train([nasty, "b"], [nasty, "b"], tokenizer=Whitespace())
    for report in model.explain(f"{nasty} {nasty}x"), model.evaluate([nasty], [nasty]):
        assert r"\x1b[31m<b>\u202e" in str(report)
        assert all(line.isprintable() for line in str(report).split("\n"))
        assert "&lt;b&gt;" in report._repr_html_()
        assert "<b>" not in report._repr_html_()


def test_tables_align_wide_and_combining_characters():
    table = text_table(["word", "n"], [["中文", 1], ["e\u0301", 20]])
    assert table.split("\n") == ["word   n", "中文   1", "e\u0301     20"]
    assert printable("👩\u200d🚀\n\ud800") == "👩\u200d🚀\\n\\ud800"


def test_informative_words():
    model = NaiveBayes.train(TEXTS, LABELS)
    assert model.informative_words(1) == {
        "one": [("b", pytest.approx(math.log((3 / 12) / (1 / 13))))],
        "two": [("c", pytest.approx(math.log((5 / 13) / (2 / 12))))],
    }
    assert [word for word, _ in model.informative_words()["one"]] == ["b", "d", "a"]


@pytest.mark.parametrize("variant", [Multinomial(), Bernoulli(), Complement()], ids=repr)
def test_a_words_lead_is_what_it_adds_to_the_log_odds(variant):
    model = attrs.evolve(NaiveBayes.train(TEXTS, LABELS, variant=variant), temperature=0.4)
    [(word, lead)] = model.informative_words(1)["one"]
    without, with_word = logit(model.predict_proba(["", word])[:, 0])
    assert lead == pytest.approx(with_word - without)


@pytest.mark.parametrize("kind", [Multinomial, Complement])
def test_focus_scales_each_word_by_its_concentration(corpus, kind):
    plain = NaiveBayes.train(*corpus, variant=kind(), prior="uniform")
    thetas = attrs.evolve(plain, variant=Multinomial()).thetas
    factors = np.sqrt(1 - entropy(thetas, base=3))[:, np.newaxis]
    focused = attrs.evolve(plain, variant=kind(focus=True))
    words = list(plain.vocabulary)
    assert_allclose(
        focused.log_scores(words) + math.log(3), factors * (plain.log_scores(words) + math.log(3))
    )


@pytest.mark.parametrize("variant", [Multinomial(), Bernoulli()])
def test_samples_follow_the_model(variant):
    model = NaiveBayes.train(TEXTS, LABELS, variant=variant, prior=[0.3, 0.7], min_count=2)
    drawn = model.sample(20_000, seed=1)
    assert drawn == model.sample(20_000, seed=1)
    assert drawn[:20] != model.sample(20, seed=2)
    documents, labels = zip(*drawn, strict=True)
    refit = NaiveBayes.train(
        documents, labels, tokenizer=list, variant=variant, smoother=AddLambda(0)
    )
    assert refit.priors == pytest.approx(model.priors, abs=0.015)
    for label in model.labels:
        assert refit.theta(label) == pytest.approx(model.theta(label), abs=0.02)


def test_coins_are_independent():
    model = NaiveBayes.train(TEXTS, LABELS, variant=Bernoulli())
    drawn = model.sample(20_000, label="two", seed=0)
    present = model.document_counts(" ".join(tokens) for tokens, _ in drawn).toarray()
    assert_allclose(np.corrcoef(present.T), np.eye(5), atol=0.03)


def test_sampling_options():
    model = NaiveBayes.train(TEXTS, LABELS)
    assert {(len(t), label) for t, label in model.sample(9, label="two", length=4)} == {(4, "two")}
    assert np.mean([len(t) for t, _ in model.sample(5000, seed=0)]) == pytest.approx(
        15 / 4, abs=0.1
    )
    assert model.sample(0) == []
    with pytest.raises(InputError, match="not one of the labels"):
        model.sample(label="three")
    with pytest.raises(InputError, match="no generative story"):
        attrs.evolve(model, variant=Complement()).sample()
    with pytest.raises(LimitError):
        model.sample(10**13)


@pytest.mark.parametrize(
    "tokenizer",
    [
        WordNgrams(1, 3),
        WordNgrams(2, 2, Tweets()),
        CharacterNgrams(1, 4),
        CharacterNgrams(4, 6, across_words=True),
        CharacterNgrams(2, 3, Words()),
        CharacterNgrams(2, 3, Whitespace()),
        Union([WordNgrams(), CharacterNgrams()]),
        StopWords(["the bag"], WordNgrams()),
        Mapped(str.upper, WordNgrams()),
    ],
    ids=repr,
)
@pytest.mark.parametrize(
    "text", ["", "a", "The bag, the BAG arrived!! @crew", "航班很好 ไม่ดีเลย ß 👍🏽", "zzz bag"]
)
def test_gathering_onto_words_loses_nothing(tokenizer, text):
    texts = ["the bag arrived late!! a", "lovely @crew, the best", "航班很好 👍🏽", "ไม่ดีเลย ß"]
    model = NaiveBayes.train(texts, [0, 1, 1, 0], tokenizer=tokenizer)
    words, tokens = model.explain(text), model.explain(text, by_token=True)
    assert {c.token for c in tokens.contributions} == set(model.bag_of_words(text))
    assert words.margin == tokens.margin
    assert words.baseline + sum(c.share for c in words.contributions) == pytest.approx(words.margin)
    assert all(
        c.token.casefold() in text.casefold() or " " in c.token or "@" in c.token
        for c in words.contributions
    )


def test_an_ngram_is_divided_among_its_words():
    texts = ["not good", "very good", "bag arrived, at last"]
    model = NaiveBayes.train(texts, [0, 1, 1], tokenizer=WordNgrams())
    share = {c.token: c.share for c in model.explain(texts[0], by_token=True).contributions}
    told = model.explain("not good sadly")
    assert told.contributions == (
        ("not", 1, pytest.approx(share["not"] + share["not good"] / 2)),
        ("good", 1, pytest.approx(share["good"] + share["not good"] / 2)),
    )
    assert told.skipped == ("sadly",)

    model = NaiveBayes.train(texts, [0, 1, 1], tokenizer=Union([WordNgrams(), CharacterNgrams()]))
    told = model.explain("Arriving, arriving qq")
    assert {c[:2] for c in told.contributions} == {("arriving", 2), (",", 1)}
    assert told.skipped == ("qq",)
