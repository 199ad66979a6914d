import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from probmodels import MixedNaiveBayes
from probmodels.naive_bayes import Bins
from probmodels.sklearn import MixedNaiveBayesClassifier, NaiveBayesClassifier
from probmodels.smoothers import AddLambda
from tests.naive_bayes.test_mixed import EVERY_KIND, LABELS, TABLE

FRAME = pd.DataFrame(TABLE)


@pytest.mark.filterwarnings("ignore")
def test_the_estimator_checks_pass():
    results = check_estimator(MixedNaiveBayesClassifier(), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert failed == {}
    assert len(results) > 50


def test_a_search_reaches_the_smoother_and_the_columns():
    grid = {"smoother__pseudocount": [0.5], "columns": [EVERY_KIND, EVERY_KIND | {"size": Bins()}]}
    best = GridSearchCV(MixedNaiveBayesClassifier(), grid).fit(FRAME, LABELS).best_estimator_
    expected = MixedNaiveBayes.train(TABLE, LABELS, columns=best.columns, smoother=AddLambda(0.5))
    assert best.model_ == expected
    assert best.feature_names_in_.tolist() == list(TABLE)
    for form in FRAME.iloc[:, ::-1], FRAME.to_numpy().tolist(), FRAME.to_dict("records"):
        assert best.predict(form).tolist() == expected.predict(TABLE)


def test_partial_fit_has_every_class_from_the_start_and_ends_as_one_fit():
    labels, options = np.array(LABELS), {"columns": EVERY_KIND, "costs": {("c", "a"): 5}}
    first, stepwise = labels != "c", MixedNaiveBayesClassifier(**options)
    stepwise.partial_fit(FRAME[first], labels[first], classes=[*"abc"])
    assert not stepwise.predict_proba(FRAME)[:, 2].any()
    stepwise.partial_fit(FRAME[~first], labels[~first])
    whole = MixedNaiveBayesClassifier(**options).fit(FRAME, labels)
    np.testing.assert_allclose(stepwise.predict_proba(FRAME), whole.predict_proba(FRAME))


def test_costs_move_the_predictions_of_both_classifiers():
    for kind, X in (
        (MixedNaiveBayesClassifier, FRAME[["size"]]),
        (NaiveBayesClassifier, FRAME.notes),
    ):
        costly = kind(costs={("c", "a"): 9}).fit(X, LABELS)
        expected = (costly.predict_proba(X) @ [[0, 1, 1], [1, 0, 1], [9, 1, 0]]).argmin(axis=1)
        assert costly.predict(X).tolist() == costly.classes_[expected].tolist()
