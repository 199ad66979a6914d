import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from probmodels import NaiveBayes
from probmodels.errors import ImpossibleError, InputError, InputTypeError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from probmodels.sklearn import NaiveBayesClassifier, TokenCounter
from probmodels.smoothers import AddLambda, MaximumLikelihood, WittenBell
from probmodels.tokenizers import CharacterNgrams, Whitespace, WordNgrams


def peer(learner):
    return make_pipeline(CountVectorizer(analyzer=str.split), learner)


@pytest.mark.parametrize(
    ("variant", "learner"),
    [(None, MultinomialNB()), (Complement(), ComplementNB()), (Bernoulli(), BernoulliNB())],
)
def test_answers_equal_scikit_learns(tweets, variant, learner):
    (texts, labels), weights = tweets, np.random.default_rng(0).uniform(0.5, 2, 400)
    ours = NaiveBayesClassifier(tokenizer=Whitespace(), variant=variant)
    ours.fit(texts[:400], labels[:400], weights)
    step = f"{type(learner).__name__.lower()}__sample_weight"
    theirs = peer(learner).fit(texts[:400], labels[:400], **{step: weights})
    assert_array_equal(ours.classes_, theirs.classes_, strict=True)
    assert_array_equal(ours.predict(texts[400:]), theirs.predict(texts[400:]), strict=True)
    for method in "predict_proba", "predict_log_proba":
        expected = getattr(theirs, method)(texts[400:])
        assert_allclose(getattr(ours, method)(texts[400:]), expected, atol=1e-9)


def test_cross_validation_and_a_search_over_a_plugins_field_equal_scikit_learns(tweets):
    ours, theirs = NaiveBayesClassifier(tokenizer=Whitespace()), peer(MultinomialNB())
    assert_array_equal(cross_val_score(ours, *tweets), cross_val_score(theirs, *tweets))
    grid, options = [0.1, 0.5, 2.0], {"cv": 3, "scoring": "neg_log_loss"}
    found = GridSearchCV(ours, {"smoother__pseudocount": grid}, **options).fit(*tweets)
    expected = GridSearchCV(theirs, {"multinomialnb__alpha": grid}, **options).fit(*tweets)
    assert_allclose(found.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"])
    best = expected.best_params_["multinomialnb__alpha"]
    assert found.best_estimator_.model_.smoother == AddLambda(best)


def test_a_search_over_whole_plugins_inside_a_pipeline_on_a_data_frame(tweets):
    frame = pd.DataFrame({"text": tweets[0], "label": tweets[1]}, index=range(600, 0, -1))
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows["text"]), NaiveBayesClassifier())
    grid = {
        "naivebayesclassifier__smoother": [WittenBell(), AddLambda(1e6)],
        "naivebayesclassifier__variant": [Multinomial(), Bernoulli()],
    }
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(frame, frame["label"])
    chosen = {key.split("__")[1]: value for key, value in search.best_params_.items()}
    assert search.best_estimator_[-1].model_ == NaiveBayes.train(*tweets, **chosen)
    assert len(set(search.cv_results_["mean_test_score"])) > 2


def test_nested_parameters_reach_any_depth_and_survive_cloning():
    estimator = NaiveBayesClassifier().set_params(
        tokenizer__tokenizer__fold=True,
        tokenizer=WordNgrams(tokenizer=Whitespace()),
        tokenizer__longest=3,
        variant__idf=True,
        max_words=7,
    )
    copy = clone(estimator)
    assert copy.tokenizer == WordNgrams(1, 3, Whitespace(fold=True))
    assert (copy.variant, copy.max_words) == (Multinomial(idf=True), 7)
    assert copy.get_params()["tokenizer__tokenizer__fold"] is True
    assert NaiveBayesClassifier().get_params()["variant__idf"] is False
    with pytest.raises(InputError, match=r"no parameter 'alpha'; it has \['pseudocount'\]"):
        estimator.set_params(smoother__alpha=1)


@pytest.mark.parametrize(("shortest", "longest"), [([1], [1, 3]), ([6, 7], [8])])
def test_a_grid_may_hold_fields_that_are_valid_only_together(tweets, shortest, longest):
    grid = {"tokenizer__shortest": shortest, "tokenizer__longest": longest}
    estimator = NaiveBayesClassifier(tokenizer=CharacterNgrams())
    search = GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(*tweets)
    expected = [
        cross_val_score(NaiveBayesClassifier(tokenizer=CharacterNgrams(*orders)), *tweets, cv=2)
        for orders in itertools.product(shortest, longest)
    ]
    assert_allclose(search.cv_results_["mean_test_score"], np.mean(expected, axis=1))


@pytest.mark.parametrize("kind", [NaiveBayesClassifier, TokenCounter])
def test_fields_change_together_at_any_depth_or_not_at_all(kind):
    estimator = kind(tokenizer=WordNgrams(2, 3, CharacterNgrams()))
    orders = {"shortest": 1, "longest": 1, "tokenizer__shortest": 1, "tokenizer__longest": 1}
    estimator.set_params(**{f"tokenizer__{name}": value for name, value in orders.items()})
    with pytest.raises(InputError, match="not 4 and 3"):
        estimator.set_params(min_count=9, tokenizer__longest=3, tokenizer__shortest=4)
    with pytest.raises(InputError, match="no parameter 'tokeniser'"):
        estimator.set_params(min_count=9, tokeniser__longest=3)
    assert (estimator.tokenizer, estimator.min_count) == (
        WordNgrams(1, 1, CharacterNgrams(1, 1)),
        0,
    )


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("binary", [False, True])
def test_calibration_mends_overconfidence(tweets, method, binary):
    # Naive Bayes takes each repetition for fresh evidence.
    texts, labels = [f"{text} " * 4 for text in tweets[0]], np.array(tweets[1])
    labels = labels == labels[0] if binary else labels
    estimator = NaiveBayesClassifier(smoother=AddLambda(0.01))
    losses = [
        log_loss(labels[400:], each.fit(texts[:400], labels[:400]).predict_proba(texts[400:]))
        for each in (CalibratedClassifierCV(estimator, method=method, cv=3), estimator)
    ]
    assert losses[0] < 0.7 * losses[1]


def test_decisions_are_log_odds_that_do_not_saturate():
    three = NaiveBayesClassifier().fit(["a a b", "b c", "c c a"], [3, 8, 9])
    assert_allclose(three.decision_function(["a", "b c"]), logit(three.predict_proba(["a", "b c"])))
    two = NaiveBayesClassifier().fit(["a a b", "b c"], [3, 8])
    assert_allclose(two.decision_function(["a"]), logit(two.predict_proba(["a"])[:, 1]))
    long = ["a " * 5000, "a " * 6000]
    assert 0 < three.decision_function(long)[0, 0] < three.decision_function(long)[1, 0] < np.inf
    assert np.isfinite(three.predict_log_proba(long)).all()
    with np.errstate(all="raise"):
        assert np.isfinite(three.decision_function(["a " * n for n in range(1, 4000, 13)])).all()


def test_an_impossible_text_is_refused_and_never_nan():
    estimator = NaiveBayesClassifier(smoother=MaximumLikelihood()).fit(["x y", "y z"], ["A", "B"])
    for method in estimator.predict_log_proba, estimator.decision_function, estimator.predict:
        with pytest.raises(ImpossibleError, match="text 1"):
            method(["y", "x z"])


def test_partial_fits_add_up_to_one_fit_even_as_labels_arrive(tweets):
    labels, texts = map(list, zip(*sorted(zip(tweets[1], tweets[0], strict=True)), strict=True))
    estimator = NaiveBayesClassifier(min_count=2)
    for first in range(0, 600, 100):
        estimator.partial_fit(texts[first : first + 100], labels[first : first + 100])
        estimator = pickle.loads(pickle.dumps(estimator))
    assert estimator.model_ == NaiveBayes.train(texts, labels, min_count=2)
    assert estimator.classes_.tolist() == sorted(set(labels))
    assert estimator.fit(["new"], ["only"]).model_ == NaiveBayes.train(
        ["new"], ["only"], min_count=2
    )


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (pd.Series([2, 1], dtype="Int64"), [2, 1]),
        (pd.Series([True, False], dtype="boolean"), [True, False]),
        (pd.Series(["y", "x"], dtype="category"), ["y", "x"]),
        (iter([2.0, 1.0]), [2.0, 1.0]),
    ],
)
def test_predictions_have_the_labels_type(labels, expected):
    found = NaiveBayesClassifier().fit(["a", "b"], labels).predict(["a", "b"])
    assert_array_equal(found, np.array(expected), strict=True)


def test_given_classes_fix_the_columns():
    estimator = NaiveBayesClassifier().partial_fit(["a"], [2], classes=np.array([3, 1, 2]))
    assert estimator.predict_proba(["a"]).tolist() == [[0, 1, 0]]
    before = estimator.partial_fit(["b"], [3]).model_
    with pytest.raises(InputError, match="label 4 is not among the classes"):
        estimator.partial_fit(["c"], [4])
    with pytest.raises(InputError, match="not the same as in the earlier call"):
        estimator.partial_fit(["c"], [1], classes=[1, 2])
    with pytest.raises(InputError, match="tokenizer has changed"):
        estimator.set_params(tokenizer=str.split).partial_fit(["c"], [1])
    assert estimator.model_ is before
    assert estimator.fit(["c"], [4]).classes_.tolist() == [4]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x", np.nan], r"labels\[1\] is missing"),
        (["a", "b"], pd.Series(["x", None]), r"labels\[1\] is missing"),
        (["a", "b"], ["x", 1], "labels of one type"),
        (["a", "b"], [0.5, 1.5], "continuous"),
        (["a", "b"], [(0, 1), (1, 1)], "several labels for a sample"),
        (["a", None], [0, 1], r"texts\[1\] is missing"),
        (pd.DataFrame({"text": ["a", "b"]}), [0, 1], "a whole table"),
        (["a", "b"], [0], "2 texts but 1 labels"),
    ],
)
def test_bad_input_is_refused_and_fits_nothing(texts, labels, message):
    estimator = NaiveBayesClassifier()
    with pytest.raises((InputError, InputTypeError), match=message):
        estimator.fit(texts, labels)
    with pytest.raises(NotFittedError):
        estimator.predict(["a"])
