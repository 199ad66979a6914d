import pickle

import attrs
import numpy as np
import pytest
from sklearn import metrics

from probmodels import MixedNaiveBayes, NaiveBayes
from probmodels.errors import InputError


def judged(labels, rows, gap):
    """A model, rows, their labels, the evaluation, and the probabilities."""
    rng = np.random.default_rng(labels)
    truth = rng.integers(labels, size=rows)
    table = rng.normal(rng.normal(size=(labels, 3))[truth] * gap)
    model = MixedNaiveBayes.train(table, truth)
    return model, table, truth, model.evaluate(table, truth), model.predict_proba(table)


@pytest.fixture(scope="module")
def three():
    return judged(3, 3000, 0.7)


@pytest.mark.parametrize("temperature", [0.02, 1.0, 30.0])
@pytest.mark.parametrize(
    ("labels", "rows", "error"), [(2, 70_000, 5e-4), (40, 6000, 1e-12), (40, 30_000, 5e-3)]
)
def test_areas_agree_with_scikit_learn_and_points_are_exact(labels, rows, error, temperature):
    model, table, truth, _, _ = judged(labels, rows, 1.0)
    model = attrs.evolve(model, temperature=temperature)
    result, probabilities = model.evaluate(table, truth), model.predict_proba(table)
    for label in range(0, labels, 7):
        own, chances, curve = truth == label, probabilities[:, label], result.curve(label)
        area = metrics.roc_auc_score(own, chances)
        assert result.roc_auc[label] == pytest.approx(area, abs=error / 2)
        average = metrics.average_precision_score(own, chances)
        assert result.average_precision[label] == pytest.approx(average, abs=error)
        rate, recall, thresholds = metrics.roc_curve(own, chances, drop_intermediate=False)
        same = np.isin(thresholds, curve.thresholds)
        np.testing.assert_allclose(
            [curve.false_positive_rate, curve.recall], [rate[same], recall[same]]
        )


def test_a_small_evaluation_with_ties_is_exact():
    texts, truth = ["x", "x", "x y", "x y", "y", "y", "y y", "x"], [0, 0, 0, 1, 1, 0, 1, 1]
    model = NaiveBayes.train(texts, truth)
    result, chances = model.evaluate(texts, truth), model.predict_proba(texts)[:, 1]
    assert result.roc_auc[1] == pytest.approx(metrics.roc_auc_score(truth, chances))
    assert result.average_precision[1] == pytest.approx(
        metrics.average_precision_score(truth, chances)
    )
    assert pickle.loads(pickle.dumps(result)) == result


def test_its_size_does_not_follow_the_data():
    assert len(judged(2, 300_000, 0.5)[3].coverage.thresholds) < 10_000


@pytest.mark.parametrize("costs", [None, {(0, 1): 4}])
@pytest.mark.parametrize("wanted", [0.8, 0.9])
def test_thresholds_deliver_through_min_probability(three, costs, wanted):
    model, table, truth, plain, _ = three
    model = attrs.evolve(model, costs=costs)
    result = model.evaluate(table, truth)

    def answered(threshold):
        pairs = zip(model.predict(table, min_probability=threshold), truth, strict=True)
        return [label == right for label, right in pairs if label is not None]

    assert wanted <= np.mean(answered(result.threshold(precision=wanted))) < wanted + 0.005
    assert wanted <= len(answered(result.threshold(coverage=wanted))) / 3000 < wanted + 0.005
    assert result.coverage.precision[-1] == result.accuracy
    assert (result.reliability, result.roc_auc) == (plain.reliability, plain.roc_auc)


def test_a_labels_threshold_has_the_most_recall_at_its_precision(three):
    _, _, truth, result, probabilities = three
    own, chances = truth == 1, probabilities[:, 1]
    precision, recall, _ = metrics.precision_recall_curve(own, chances)
    passed = chances >= result.threshold(precision=0.8, label=1)
    assert own[passed].mean() >= 0.8
    assert passed[own].mean() == pytest.approx(recall[precision >= 0.8].max(), abs=0.003)
    assert 0.95 <= (chances >= result.threshold(recall=0.95, label=1))[own].mean() < 0.953


def test_total_cost(three):
    model, table, truth, result, _ = three
    matrix = np.array([[0.5, 20, 1], [1, 0, 1], [0, 1, 0]])
    costs = {(0, 0): 0.5, (0, 1): 20, (2, 0): 0}
    assert result.total_cost(costs) == matrix[truth, model.predict(table)].sum()


def test_what_cannot_be_had_is_refused():
    result = NaiveBayes.train([*"xyz"], [*"abc"]).evaluate([*"xxyy"], ["a", "new", "b", "a"])
    assert set(result.roc_auc) == {"a", "b"}
    for options, message in [
        ({"precision": 0.9}, "at best 0.5"),
        ({"precision": 90}, "from 0 to 1"),
        ({"precision": 0.5, "label": "c"}, "no curve"),
        ({"precision": 0.5, "label": "d"}, "not one of the labels"),
        ({"precision": 0.5, "coverage": 0.5}, "pass precision="),
        ({"recall": 0.5}, "pass precision="),
    ]:
        with pytest.raises(InputError, match=message):
            result.threshold(**options)
