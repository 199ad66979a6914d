"""Counts and weights that leave out the zeros, against the arithmetic of whole tables."""

import tracemalloc

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import rel_entr

from probmodels import NaiveBayes, load, save
from probmodels.errors import InputError, PluginError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from probmodels.naive_bayes.selection import mutual_information
from probmodels.naive_bayes.sparse_weights import SparseTable
from probmodels.smoothers import (
    AbsoluteDiscounting,
    AddLambda,
    Dirichlet,
    JelinekMercer,
    WittenBell,
)

VARIANTS = [
    Multinomial(),
    Multinomial("log", idf=True, normalize=True, focus=True),
    Complement(),
    Complement("presence", idf=True, focus=True),
    Bernoulli(),
]
SHARING = [WittenBell(), AbsoluteDiscounting(), Dirichlet(7), JelinekMercer(0.3)]
PARTS = [(variant, AddLambda(0.3)) for variant in VARIANTS]
PARTS += [(variant, smoother) for variant in VARIANTS[:2] for smoother in SHARING]


def topics(seed, labels, count=600):
    """Some words that all labels use, and many that few do. One label has only weights of 0."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(labels, size=count)
    texts = [
        " ".join(f"w{n if n < 9 else n + 7 * label}" for n in rng.zipf(1.3, rng.integers(20)) % 99)
        for label in truth
    ]
    return texts, truth.tolist(), rng.uniform(0.1, 3, count) * (truth != 1)


@pytest.mark.parametrize("labels", [3, 25, 130])
@pytest.mark.parametrize("limits", [{}, {"min_count": 2, "max_words": 150}], ids=["all", "some"])
@pytest.mark.parametrize(("variant", "smoother"), PARTS, ids=repr)
def test_every_answer_is_that_of_the_dense_table(variant, smoother, limits, labels):
    texts, truth, weights = topics(labels, labels)
    tests = topics(0, labels, 60)[0]
    sparse = NaiveBayes.train(
        texts, truth, weights=weights, variant=variant, smoother=smoother, **limits
    )
    dense = attrs.evolve(sparse, smoother=lambda counts: smoother(counts))
    assert isinstance(sparse._scorer.weights, SparseTable) == (labels > 3)
    assert not isinstance(dense._scorer.weights, SparseTable)
    scores = sparse.log_scores(tests)
    assert_allclose(scores, dense.log_scores(tests), rtol=1e-10, atol=1e-10)
    best = [sparse.labels[column] for column in scores.argmax(axis=1)]
    assert sparse.predict(tests) == list(map(sparse.predict_one, tests)) == best
    for text in tests[:5]:
        ours, theirs = (
            {part.token: part.share for part in model.explain(text, against=0).contributions}
            for model in (sparse, dense)
        )
        assert ours == pytest.approx(theirs, abs=1e-9)
    for label, theirs in dense.informative_words(3).items():
        ours = sparse.informative_words(3)[label]
        assert sum(dict(ours).values()) == pytest.approx(sum(dict(theirs).values()), abs=1e-9)


@pytest.mark.parametrize("smoother", [AbsoluteDiscounting(0), Dirichlet(0), JelinekMercer(0)])
def test_a_smoother_that_shares_nothing_still_rules_labels_out(smoother):
    model = NaiveBayes.train([f"w{n}" for n in range(30)], range(30), smoother=smoother)
    assert np.isfinite(model.log_scores(["w7"])).nonzero()[1].tolist() == [7]


def test_a_faulty_fraction_is_refused():
    class Falling(AddLambda):
        def fraction(self, counts, totals, outcomes, /):
            return 1 - counts, totals

    with pytest.raises(PluginError, match=r"Falling\.fraction must give"):
        NaiveBayes.train(["a a", "b"], [0, 1], smoother=Falling()).predict(["a"])


@pytest.mark.parametrize("labels", [25, 32, 45])
def test_long_texts_and_ties_among_many_labels(labels):
    texts = [f"all own{n} pair{n // 2} third{n % 3}" for n in range(labels)]
    model = NaiveBayes.train(texts, range(labels))
    assert model.predict(["", "all", "pair3", "pair11", f"own{labels - 1}"]) == [
        0,
        0,
        6,
        22,
        labels - 1,
    ]
    long = " ".join(texts * 3)
    wanted = model.document_counts([long]).toarray() @ np.log(model.thetas).T - np.log(labels)
    assert_allclose(model.log_scores([long]), wanted)


def test_informative_words_lead_by_their_thetas():
    model = NaiveBayes.train(*topics(0, 40)[:2])
    logs = np.log(model.thetas)
    for row, words in enumerate(model.informative_words(4).values()):
        leads = logs[row] - np.delete(logs, row, axis=0).max(axis=0)
        assert_allclose([lead for _, lead in words], np.sort(leads[leads > 0])[::-1][:4])
        assert_allclose(
            [lead for _, lead in words], leads[model.vocabulary.ids(dict(words).keys())]
        )


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_the_sums_of_the_documents(seed, monkeypatch):
    monkeypatch.setattr("probmodels.naive_bayes.counts._LEAST_TOKENS_HELD", 0)
    texts, truth, weights = topics(seed, 50, 9000)
    model = NaiveBayes.train(texts, truth, weights=weights, variant=Multinomial(idf=True))
    documents = model.document_counts(texts).toarray()
    members = (np.array(truth) == np.array(model.labels)[:, np.newaxis]) * weights
    assert_allclose(model.counts.words, members @ documents)
    assert_allclose(model.counts.occurrences, weights @ documents)
    assert_allclose(model.counts.document_frequency, weights @ (documents > 0))
    assert len(model.counts.cells.data) == np.count_nonzero(members @ documents)


@pytest.mark.parametrize("variant", [Multinomial(), Bernoulli()], ids=repr)
def test_mutual_information_is_that_of_each_words_table(variant):
    texts, truth, weights = topics(1, 30)
    counts = NaiveBayes.train(texts, truth, weights=weights, variant=variant).counts
    events = counts.documents if variant == Bernoulli() else counts.words.sum(axis=1)
    joint = np.stack([counts.words, abs(events[:, np.newaxis] - counts.words)]) / events.sum()
    apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    wanted = rel_entr(joint, apart).sum(axis=(0, 1))
    assert_allclose(mutual_information(counts, variant), wanted, atol=1e-13)


def test_thousands_of_labels_cost_only_their_counts(tmp_path):
    def job(labels):
        truth = list(range(labels)) * 2
        texts = [" ".join(f"w{row}x{n}" for n in range(10)) + " the" for row in range(len(truth))]
        model = NaiveBayes.train(texts, truth, max_words=19 * labels)
        more = model.updated(["fresh words"], [labels])
        save(more.merged(model), tmp_path / "many.model")
        loaded = load(tmp_path / "many.model").without(texts, truth)
        assert loaded == more
        assert loaded.predict(texts[1:3]) == [1, 2]
        assert loaded.explain(texts[10]).label == 10

    job(30)  # Compiles.
    tracemalloc.start()
    job(3000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3000 * 60_000 / 30


@pytest.mark.parametrize(
    "change",
    [
        {"indices": np.array([0, 1, 3], np.int32)},
        {"indices": np.array([0, -1, 2], np.int32)},
        {"indices": np.array([0, 0, 2], np.int32)},
        {"indices": np.array([0, 1, 2], np.int64)},
        {"indptr": np.array([0, 4, 3])},
        {"indptr": np.array([0, 2, 2])},
        {"indptr": np.array([0, 3])},
        {"data": np.ones(2)},
        {"data": np.array([1, np.nan, 1])},
        {"data": (1.0, 1.0, 1.0)},
        {"words": 4},
    ],
)
def test_cells_that_a_kernel_could_not_trust_are_refused(change):
    counts = NaiveBayes.train(["a b", "c"], [0, 1]).counts
    assert_array_equal(counts.cells.indices, [0, 1, 2])
    with pytest.raises(InputError):
        attrs.evolve(counts, words=attrs.evolve(counts.cells, **change))
