import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels import NaiveBayes, tune
from probmodels.errors import InputError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial

WHOLE = [Multinomial(), Bernoulli(), Complement("presence", idf=True)]
FRACTIONAL = [Multinomial("log"), Complement("log", idf=True, normalize=True, focus=True)]


@pytest.mark.parametrize("variant", WHOLE, ids=repr)
def test_the_model_is_the_one_that_never_saw_them(corpus, variant):
    texts, labels = corpus
    options = {"variant": variant, "max_words": 50}
    model = NaiveBayes.train([*texts, "odd words"], [*labels, "odd"], **options)
    rest = model.without(iter(["odd words", *texts[:150]]), iter(["odd", *labels[:150]]))
    assert rest == NaiveBayes.train(texts[150:], labels[150:], **options)


@pytest.mark.parametrize("variant", WHOLE + FRACTIONAL, ids=repr)
def test_rounding_neither_refuses_nor_leaves_a_trace(corpus, variant):
    texts, labels = (column[:120] for column in corpus)
    weights = np.random.default_rng(0).lognormal(0, 2, 120)
    model = NaiveBayes.train(texts, labels, variant=variant, weights=weights)
    for row in np.random.default_rng(1).permutation(115) + 5:
        model = model.without([texts[row]], [labels[row]], weights=[weights[row]])
    wanted = NaiveBayes.train(texts[:5], labels[:5], variant=variant, weights=weights[:5])
    assert (set(model.vocabulary), model.labels) == (set(wanted.vocabulary), wanted.labels)
    assert np.count_nonzero(model.counts.words) == np.count_nonzero(wanted.counts.words)
    assert_allclose(model.log_scores(texts), wanted.log_scores(texts))


def test_a_small_whole_count_survives_beside_a_huge_one():
    model = NaiveBayes.train(["a", "a", "b"], [0, 0, 1], weights=[1e12, 1, 1])
    assert model.without(["a"], [0], weights=[1e12]) == NaiveBayes.train(["a", "b"], [0, 1])


@pytest.mark.parametrize(
    ("variant", "texts", "labels", "message"),
    [
        (Multinomial(), ["a"], ["z"], "no label 'z'"),
        (Multinomial(), ["a new"], ["x"], "has not seen 'new'"),
        (Multinomial(), ["c"], ["x"], "'x' has fewer of 'c'"),
        (Multinomial(), ["a a a"], ["x"], "'x' has fewer of 'a'"),
        (Multinomial(), ["c a", ""], ["y", "y"], "'y' has fewer of 'a'|fewer texts"),
        (Multinomial(), ["c"], ["y"], "'y' had other texts"),
        (Bernoulli(), ["b"], ["x"], "'x' had other texts"),
        (Multinomial("log", normalize=True), ["b"], ["x"], "'x' has fewer of 'b'"),
        (Multinomial("log", normalize=True), ["a b d"], ["x"], "'d'"),
        (Multinomial(), ["a b", "a", "c d"], ["x", "x", "y"], "no training documents"),
    ],
)
def test_what_was_never_learnt_is_refused(variant, texts, labels, message):
    model = NaiveBayes.train(["a b", "a", "c d"], ["x", "x", "y"], variant=variant)
    with pytest.raises(InputError, match=message):
        model.without(texts, labels)


def test_costs_of_a_forgotten_label_go_with_it():
    model = NaiveBayes.train(list("abc"), list("xyz"), costs={("x", "y"): 2, ("x", "z"): 3})
    assert dict(model.without(["c"], ["z"]).costs) == {("x", "y"): 2}


def test_a_tuned_model_keeps_no_word_of_a_forgotten_text(corpus):
    texts, labels = corpus
    model = tune([*texts, "secret"], [*labels, "news"], tokenizers=[str.split]).model
    assert "secret" in model.correction.vocabulary
    rest = model.without(["secret"], ["news"])
    assert "secret" not in rest.correction.vocabulary
    assert_allclose(rest.predict_proba(["secret"]), rest.predict_proba([""]))
    undone = model.updated(["w1 fresh"], ["other"]).without(["w1 fresh"], ["other"])
    assert_allclose(undone.predict_proba(texts), model.predict_proba(texts))
