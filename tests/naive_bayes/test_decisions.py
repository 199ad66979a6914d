import attrs
import numpy as np
import pytest

from probmodels import NaiveBayes, load, save
from probmodels.errors import ProbModelsError

LABELS = "a", "b", "c", "d", "e"


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    truth, thetas = rng.integers(5, size=400), rng.dirichlet(np.full(30, 2.0), 5)
    texts = [" ".join(f"w{w}" for w in rng.choice(30, 6, p=thetas[t])) for t in truth]
    return texts, [LABELS[t] for t in truth]


@pytest.fixture(scope="module")
def model(corpus):
    return attrs.evolve(NaiveBayes.train(*corpus), temperature=1.3)


@pytest.mark.parametrize("seed", range(5))
def test_costs_choose_the_least_expected_cost_and_leave_probabilities(model, corpus, seed):
    (texts, labels), rng = corpus, np.random.default_rng(seed)
    matrix, costs = 1 - np.eye(5), {}
    for i, j in rng.integers(5, size=(2 + 4 * seed, 2)):
        matrix[i, j] = costs[LABELS[i], LABELS[j]] = rng.uniform(0, 6)
    costly, probabilities = attrs.evolve(model, costs=costs), model.predict_proba(texts)
    expected = [LABELS[j] for j in (probabilities @ matrix).argmin(axis=1)]
    assert costly.predict(texts) == expected != model.predict(texts)
    assert list(map(costly.predict_one, texts)) == expected
    assert costly.evaluate(texts, labels).accuracy == np.mean(np.equal(expected, labels))
    assert np.array_equal(costly.predict_proba(texts), probabilities)
    assert costly.top(texts) == model.top(texts)


def test_costs_outlive_saving_and_updating(corpus, tmp_path):
    model = NaiveBayes.train(*corpus, costs={("b", "a"): 20})
    save(model, tmp_path / "model")
    assert load(tmp_path / "model") == model != NaiveBayes.train(*corpus)
    assert dict(model.updated(["w1"], ["A"]).costs) == {("b", "a"): 20}


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({("a", "z"): 2}, r"costs\['a', 'z'\]: 'z' is not one of the labels"),
        ({("a", "b"): -1}, "finite and 0 or more"),
        ({("a", "b"): float("nan")}, "finite and 0 or more"),
        ({("a", "b"): "2"}, "must be a number"),
        ({"ab": 2}, "must map"),
        ([[0, 1], [1, 0]], "must map"),
        (20, "must map"),
    ],
)
def test_bad_costs_are_refused(corpus, costs, message):
    with pytest.raises(ProbModelsError, match=message):
        NaiveBayes.train(*corpus, costs=costs)


@pytest.mark.parametrize("count", [1, 3, 9])
def test_top_ranks_the_probabilities(model, corpus, count):
    rows = model.predict_proba(corpus[0]).tolist()
    ranked = [sorted(zip(LABELS, row, strict=True), key=lambda pair: -pair[1]) for row in rows]
    assert model.top(iter(corpus[0]), count) == [pairs[:count] for pairs in ranked]
    assert model.top([], count) == []


def test_min_probability_withholds_labels_under_it_and_keeps_those_at_it(model, corpus):
    best = [pairs[0] for pairs in model.top(corpus[0], 1)]
    least = sorted(probability for _, probability in best)[100]
    predicted = model.predict(corpus[0], min_probability=least)
    assert predicted == [label if probability >= least else None for label, probability in best]
    assert predicted.count(None) == 100


@pytest.mark.parametrize("bad", [-0.1, 60, float("nan"), "0.5"])
def test_bad_arguments_are_refused_even_without_texts(model, bad):
    with pytest.raises(ProbModelsError, match="min_probability"):
        model.predict([], min_probability=bad)
    with pytest.raises(ProbModelsError, match="count"):
        model.top([], 0)
