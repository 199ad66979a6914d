import re

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import validate_data

from probmodels.sklearn import NaiveBayesClassifier, TokenCounter


class ReadsRows:
    """scikit-learn's checks feed an estimator rows of numbers, and skip one that reads text.

    This spells each row out as a text, so that the checks reach the real estimators.
    """

    def spelled(self, X, reset=False):
        rows = np.floor(2 * validate_data(self, X, reset=reset).astype(float)) + 50
        return [" ".join(f"c{at}v{value:.0f}" for at, value in enumerate(row)) for row in rows]

    def __sklearn_is_fitted__(self):
        return hasattr(self, "model_") or hasattr(self, "_words")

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
