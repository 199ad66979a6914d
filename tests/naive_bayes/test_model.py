import copy
import enum
import itertools
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import NaiveBayes
from probmodels.errors import ImpossibleError, InputError, InputTypeError, LimitError, PluginError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial, cross_validate, unzip
from probmodels.smoothers import AddLambda, GoodTuring, MaximumLikelihood
from probmodels.tokenizers import Whitespace

TEXTS = ["a b b d", "a c d", "a c d c a", "c c e"]
LABELS = ["class1", "class1", "class2", "class2"]


@pytest.fixture
def model():
    return NaiveBayes.train(TEXTS, LABELS)


def test_worked_example(model):
    assert model.priors == {"class1": 0.5, "class2": 0.5}
    assert_allclose([model.theta("class1")[w] for w in "abcde"], np.array([3, 3, 2, 3, 1]) / 12)
    assert_allclose([model.theta("class2")[w] for w in "abcde"], np.array([3, 1, 5, 2, 2]) / 13)
    assert_allclose(
        model.log_scores(["d d a", "e c c b"]),
        [[-4.852030263919617, -5.903088603156555], [-8.147867129923947, -7.040921604977946]],
        rtol=1e-14,
    )
    assert model.predict(["d d a", "e c c b"]) == ["class1", "class2"]
    assert model.bag_of_words("d z d a") == {"d": 2, "a": 1}


def test_without_smoothing_zeros_are_exact():
    model = NaiveBayes.train(["x x y", "y z"], ["A", "B"], smoother=MaximumLikelihood())
    assert_allclose(model.predict_proba(["y", "x"]), [[0.4, 0.6], [1, 0]])
    assert model.log_scores(["x z"]).tolist() == [[-np.inf, -np.inf]]
    for call in model.predict, model.predict_proba:
        with pytest.raises(ImpossibleError, match=r"text 5000 .*Smoothing"):
            call(["x"] * 5000 + ["x z"])
    with pytest.raises(ImpossibleError):
        model.predict_one("x z")


def test_bernoulli_smooths_each_coin():
    model = NaiveBayes.train(["a", "b", "c"], [1, 2, 3], variant=Bernoulli())
    assert_allclose(model.thetas, (1 + np.eye(3)) / 3)


@pytest.mark.parametrize("smoother", [MaximumLikelihood(), AddLambda(0.3)])
def test_bernoulli_equals_the_product_of_its_coins(smoother):
    model = NaiveBayes.train(TEXTS, LABELS, variant=Bernoulli(), smoother=smoother)
    for present in itertools.product([False, True], repeat=5):
        text = " ".join(itertools.compress(model.vocabulary, present))
        joint = 0.5 * np.where(present, model.thetas, 1 - model.thetas).prod(axis=1)
        assert_allclose(np.exp(model.log_scores([f"{text} {text}"])[0]), joint)


def test_complement_refuses_infinite_evidence():
    with pytest.raises(InputError, match="needs smoothing"):
        NaiveBayes.train(TEXTS, LABELS, variant=Complement(), smoother=MaximumLikelihood())


@pytest.mark.parametrize("prior", [[0.9, 0.1], {"B": 0.1, "A": 0.9}, np.array([0.9, 0.1])])
def test_a_given_prior_is_used(prior):
    model = NaiveBayes.train(["blue", "red red"], ["B", "A"], prior=prior)
    assert model.predict_proba(["blue"])[0, 0] == pytest.approx(27 / 35)


def test_complement_adds_a_prior_only_when_asked():
    plain = NaiveBayes.train(["a", "a", "a", "b"], [0, 0, 0, 1], variant=Complement())
    assert plain.log_scores([""]).tolist() == [[0, 0]]
    for prior, wanted in ("learned", [0.75, 0.25]), ("uniform", [0.5, 0.5]), ([0, 1], [0, 1]):
        assert_allclose(np.exp(attrs.evolve(plain, prior=prior).log_scores([""]))[0], wanted)


def test_a_text_without_known_words_gets_the_prior():
    model = NaiveBayes.train(["a", "b", "c"], [0, 0, 1])
    assert_allclose(model.predict_proba(["", "z z"]), [[2 / 3, 1 / 3]] * 2)


@pytest.mark.parametrize("variant", [Multinomial("log", idf=True), Complement(), Bernoulli()])
def test_degenerate_corpora(variant):
    alone = NaiveBayes.train(["a b", "c"], ["only"] * 2, variant=variant)
    assert alone.predict_proba(["a", "z"]).tolist() == [[1], [1]]
    wordless = NaiveBayes.train(["", "", ""], [8, 3, 3], variant=variant)
    assert wordless.predict(["a"]) == [3]
    assert wordless.predict([]) == []
    assert wordless.predict_proba([]).shape == (0, 2)


def test_overwhelming_evidence_is_still_a_probability(model):
    with np.errstate(all="raise"):
        assert model.predict_proba(["b " * 10_000]).tolist() == [[1, 0]]


def test_temperature_and_offsets(model):
    tuned = attrs.evolve(model, temperature=4.0, offsets={"class2": 1.5})
    scores = tuned.log_scores(TEXTS)
    assert_allclose(scores, model.log_scores(TEXTS) + np.array([0, 1.5]))
    weights = np.exp(scores / 4)
    assert_allclose(tuned.predict_proba(TEXTS), weights / weights.sum(axis=1, keepdims=True))
    later = tuned.updated(["f"], ["class0"])
    assert (later.temperature, later.offsets) == (4.0, (("class2", 1.5),))


def test_labels_keep_their_type_and_order():
    Mood = enum.Enum("Mood", "SAD GLAD")
    model = NaiveBayes.train(list("abcdef"), ["7", 10, (1, 2), np.int64(7), True, 10])
    assert [repr(label) for label in model.labels] == ["True", "7", "10", "'7'", "(1, 2)"]
    assert model.predict(["c"]) == [(1, 2)]
    moods = NaiveBayes.train(["a", "b"], [Mood.SAD, Mood.GLAD])
    assert moods.predict(["a", "z"]) == [Mood.SAD, Mood.GLAD]


def test_columns_and_streams_train_alike(model):
    import pandas as pd
    import polars as pl

    for column in np.array, iter, tuple, pl.Series, lambda x: pd.Series(x, index=[9, 7, 8, 1]):
        assert NaiveBayes.train(column(TEXTS), column(LABELS)) == model
    assert NaiveBayes.train(*unzip(zip(TEXTS, LABELS, strict=True))) == model


def test_training_does_not_hold_the_corpus():
    class Text(str):
        pass

    alive, most = weakref.WeakValueDictionary(), 0

    def pairs():
        nonlocal most
        for number in range(60_000):
            alive[number] = text = Text("some words")
            most = max(most, len(alive))
            yield text, number % 3

    assert NaiveBayes.train(*unzip(pairs())).counts.words.tolist() == [[20_000] * 2] * 3
    assert most < 20_000


def test_documents_need_not_be_text():
    model = NaiveBayes.train([(1, 2), (3,)], ["low", "high"], tokenizer=lambda d: map(str, d))
    assert model.predict([(3, 3), (1,)]) == ["high", "low"]
    assert model.predict_one((2,)) == "low"


def test_a_model_is_a_value(model):
    scores = model.log_scores(TEXTS)
    for twin in pickle.loads(pickle.dumps(model)), copy.deepcopy(model):
        assert twin == model
        assert hash(twin) == hash(model)
        assert_array_equal(twin.log_scores(TEXTS), scores)
        assert not twin.counts.words.flags.writeable
    assert model != NaiveBayes.train(TEXTS, LABELS[::-1])
    assert model != attrs.evolve(model, tokenizer=Whitespace())
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        model.temperature = 2


@pytest.mark.parametrize(
    ("texts", "labels", "options", "message"),
    [
        ("ab", [1, 2], {}, "texts"),
        (["a", "b"], "xy", {}, "labels"),
        (["a", None], [1, 2], {}, r"texts\[1\]"),
        (["a", "b"], [1, None], {}, r"labels\[1\] is missing"),
        (["a"] * 5001, [1.0] * 5000 + [np.nan], {}, r"labels\[5000\] is missing"),
        (["a", "b"], [1, [2]], {}, r"labels\[1\] is a list"),
        (["a", "b"], [1, True], {}, "different types"),
        (["a"] * 5001, [1] * 5000 + [1.0], {}, "different types"),
        (["a"] * 9000, [1], {}, "9,000 texts but 1 labels"),
        (["a"], [1, 2, 3], {}, "1 texts but 3 labels"),
        (["a"], itertools.repeat(1), {}, "1 texts but more labels"),
        ([], [], {}, "no training documents"),
        (["a"], [1], {"weights": [0]}, "no training documents"),
        (["a", "b"], [1, 2], {"weights": [1, -1]}, r"weights\[1\] is -1"),
        (["a", "b"], [1, 2], {"weights": [1]}, "2 texts but 1 weights"),
        (["a", "b"], [1, 2], {"prior": [1.0]}, "1 numbers for the 2 labels"),
        (["a", "b"], [1, 2], {"prior": {1: 0.5, 3: 0.5}}, "no probability for the label 2"),
        (["a", "b"], [1, 2], {"prior": [0.5, 0.4]}, "sums to 0.9"),
        (["a", "b"], [1, 2], {"prior": "flat"}, "uniform"),
        (["a"], [1], {"variant": Bernoulli}, r"Bernoulli\(\)"),
        (["a"], [1], {"smoother": 1.0}, "smoother"),
        (["a"], [1], {"max_words": 0}, "max_words"),
        (["a"], [1], {"min_count": "2"}, "min_count"),
        (["a"], [1], {"weights": [0.5], "smoother": GoodTuring()}, "whole counts"),
    ],
)
def test_bad_input_is_named(texts, labels, options, message):
    with pytest.raises((InputError, InputTypeError), match=message):
        NaiveBayes.train(texts, labels, **options)


def test_a_broken_smoother_is_caught_in_training():
    def unnormalised(counts):
        return counts + 1

    with pytest.raises(PluginError, match="unnormalised"):
        NaiveBayes.train(TEXTS, LABELS, smoother=unnormalised)


@pytest.mark.parametrize(
    "change",
    [
        {"words": np.ones((2, 4))},
        {"words": np.full((2, 5), np.nan)},
        {"documents": [2, -1]},
        {"occurrences": np.ones(6)},
        {"document_frequency": np.ones(1)},
        {"labels": ("b", "a")},
        {"labels": ("a", "a")},
        {"labels": (None, "a")},
        {"vocabulary": tuple("abcde")},
    ],
)
def test_counts_are_validated(model, change):
    with pytest.raises((InputError, InputTypeError)):
        attrs.evolve(model.counts, **change)


@pytest.mark.parametrize(
    "change",
    [
        {"variant": Bernoulli()},
        {"variant": Multinomial(idf=True)},
        {"temperature": 0.0},
        {"temperature": np.nan},
        {"offsets": [0, np.inf]},
        {"counts": None},
    ],
)
def test_fields_are_validated(model, change):
    with pytest.raises((InputError, InputTypeError)):
        attrs.evolve(model, **change)


@pytest.mark.parametrize("labels", [1, 2, 4, 5, 37])
@pytest.mark.parametrize("variant", [Multinomial(), Complement("log", normalize=True), Bernoulli()])
def test_every_way_of_predicting_agrees(corpus, labels, variant):
    texts = [*corpus[0], " ".join(corpus[0])]
    model = NaiveBayes.train(texts, np.arange(len(texts)) % labels, variant=variant)
    scores = model.log_scores(texts)
    assert model.predict(texts) == scores.argmax(axis=1).tolist()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(model.predict_one, texts)) == model.predict(texts)
    assert_array_equal(model.log_scores(texts * 15, workers=2), np.tile(scores, (15, 1)))


def test_texts_are_not_mistaken_for_pairs():
    with pytest.raises(InputTypeError, match=r"pairs\[1\]"):
        NaiveBayes.train(*unzip([("a", 1), "ab"]))


def test_ids_taken_for_labels_are_refused_before_the_table_is_made():
    texts = [f"order{number} parcel{number}" for number in range(8000)]
    for call in NaiveBayes.train, cross_validate:
        with pytest.raises(LimitError, match="8,000 texts bring 8,000 different labels"):
            call(texts, range(8000))
    model = NaiveBayes.train(texts[:500], range(500))
    assert model.predict_one("parcel77") == 77
    with pytest.raises(LimitError, match="over 3,000 of these labels"):
        model.evaluate(texts, range(8000))


def test_a_stream_of_new_labels_is_refused_before_its_end():
    texts = (f"order{number}" for number in range(2_000_000))
    with pytest.raises(LimitError, match="are these ids"):
        NaiveBayes.train(texts, itertools.count())
    assert next(texts, None)


def test_a_function_that_is_no_smoother_is_named():
    with pytest.raises(PluginError, match=r"smoother str\.split cannot take an array"):
        NaiveBayes.train(TEXTS, LABELS, smoother=str.split)


@pytest.mark.parametrize("seed", [-1, 1.5, "seed"])
def test_a_bad_seed_is_named(model, seed):
    with pytest.raises(InputError, match="seed must be"):
        model.sample(seed=seed)
    with pytest.raises(InputError, match="seed must be"):
        cross_validate(TEXTS, LABELS, seed=seed)


@pytest.mark.parametrize("fold", [None, np.nan, [1], (np.arange(2), np.arange(2))])
def test_each_text_needs_the_name_of_a_fold(fold):
    with pytest.raises(InputError, match=r"folds\[2\]"):
        cross_validate(TEXTS, LABELS, folds=[0, 1, fold, 1])
