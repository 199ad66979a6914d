import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import validate_data

from probmodels import NaiveBayes
from probmodels.errors import ImpossibleError, InputError, InputTypeError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from probmodels.sklearn import NaiveBayesClassifier, TokenCounter, as_sparse
from probmodels.smoothers import AddLambda, MaximumLikelihood, WittenBell
from probmodels.tokenizers import Whitespace, WordNgrams, Words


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


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("binary", [False, True])
def test_calibration_mends_overconfidence(tweets, method, binary):
    texts, labels = tweets[0], np.array(tweets[1])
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
        (["a", "b"], [(0, 1), (1, 1)], "several labels for a text"),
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


@pytest.mark.parametrize("min_count", [0, 3])
def test_counts_equal_count_vectorizers(tweets, min_count):
    texts, theirs = tweets[0], CountVectorizer(analyzer=Words())
    expected = theirs.fit_transform(texts[:400]).toarray()
    counter = TokenCounter(min_count=min_count)
    found = counter.fit_transform(iter(texts[:400]))
    columns = [theirs.vocabulary_[word] for word in counter.get_feature_names_out()]
    assert sorted(columns) == np.flatnonzero(expected.sum(axis=0) >= min_count).tolist()
    assert found.has_canonical_format
    assert_array_equal(found.toarray(), expected[:, columns])
    later = theirs.transform(texts[400:]).toarray()[:, columns]
    assert_array_equal(counter.transform(texts[400:]).toarray(), later)
    model = NaiveBayes.train(texts[:400], tweets[1][:400], min_count=min_count)
    assert_array_equal(as_sparse(model.document_counts(texts[400:])).toarray(), later)


@pytest.mark.parametrize("learner", [LinearSVC(), RandomForestClassifier(10, random_state=0)])
def test_other_learners_take_the_counts(tweets, learner):
    frame = pd.DataFrame({"text": tweets[0], "length": [len(text) / 100 for text in tweets[0]]})
    columns = ColumnTransformer([("words", TokenCounter(), "text")], remainder="passthrough")
    assert make_pipeline(columns, learner).fit(frame, tweets[1]).score(frame, tweets[1]) > 0.95
    assert columns.get_feature_names_out()[-1] == "remainder__length"


def test_an_empty_vocabulary_is_refused():
    with pytest.raises(InputError, match="no word that is seen 2 or more times"):
        TokenCounter(min_count=2).fit(["a b"])


class ReadsRows:
    """scikit-learn's checks feed an estimator rows of numbers, and skip one that reads text.

    This spells each row out as a text, so that the checks reach the real estimators.
    """

    def spelled(self, X, reset=False):
        rows = np.floor(2 * validate_data(self, X, reset=reset).astype(float)) + 50
        return [" ".join(f"c{at}v{value:.0f}" for at, value in enumerate(row)) for row in rows]

    def __sklearn_is_fitted__(self):
        return hasattr(self, "model_") or hasattr(self, "vocabulary_")

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        tags.input_tags.one_d_array = tags.input_tags.string = False
        if tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = []
        return tags


class RowClassifier(ReadsRows, NaiveBayesClassifier):
    def fit(self, X, y, sample_weight=None):
        return super().fit(self.spelled(X, reset=True), y, sample_weight)

    def partial_fit(self, X, y, classes=None, sample_weight=None):
        texts = self.spelled(X, reset=not hasattr(self, "model_"))
        return super().partial_fit(texts, y, classes, sample_weight)

    def predict(self, X):
        return super().predict(self.spelled(X))

    def predict_proba(self, X):
        return super().predict_proba(self.spelled(X))

    def predict_joint_log_proba(self, X):
        return super().predict_joint_log_proba(self.spelled(X))


class RowCounter(ReadsRows, TokenCounter):
    def fit(self, X, y=None):
        return super().fit(self.spelled(X, reset=True), y)

    def fit_transform(self, X, y=None):
        return super().fit_transform(self.spelled(X, reset=True), y)

    def transform(self, X):
        return super().transform(self.spelled(X))


#: These are about the form of a numeric matrix, so they would test only ReadsRows.
NOT_FOR_TEXT = re.compile(
    "n_features|fit1d|predict1d|1feature|sparse|nan_inf|complex|dtype|empty_data|contiguous|array_api"
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "expected"),
    [(RowClassifier(), "check_classifiers_train"), (RowCounter(), "check_transformer_general")],
)
def test_every_estimator_check_that_applies_to_text_passes(estimator, expected):
    results = check_estimator(estimator, on_fail=None)
    applying = [each for each in results if not NOT_FOR_TEXT.search(each["check_name"])]
    assert [each for each in applying if each["status"] != "passed"] == []
    assert expected in {each["check_name"] for each in applying}
