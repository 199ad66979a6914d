import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.calibration import calibration_curve

from probmodels import NaiveBayes
from probmodels.errors import ImpossibleError, InputError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial, cross_validate
from probmodels.naive_bayes.folds import Folds
from probmodels.smoothers import Dirichlet, GoodTuring, MaximumLikelihood


def test_measures_agree_with_scikit_learn(corpus):
    model = NaiveBayes.train(corpus[0][:200], corpus[1][:200])
    texts, labels = corpus[0][200:] * 30, corpus[1][200:] * 30
    result = model.evaluate(iter(texts), iter(labels), workers=2)
    predicted, probabilities = model.predict(texts), model.predict_proba(texts)
    assert_array_equal(result.confusion, metrics.confusion_matrix(labels, predicted))
    assert result.accuracy == metrics.accuracy_score(labels, predicted)
    assert_allclose(
        [list(by.values()) for by in (result.precision, result.recall, result.f1, result.support)],
        metrics.precision_recall_fscore_support(labels, predicted, zero_division=0),
    )
    assert result.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
    assert result.log_loss == pytest.approx(metrics.log_loss(labels, probabilities))
    errors = probabilities - np.equal.outer(labels, model.labels)
    assert result.brier_score == pytest.approx((errors**2).sum(axis=1).mean())
    right, confidence = np.equal(labels, predicted), probabilities.max(axis=1)
    curve = calibration_curve(right, confidence, n_bins=10)
    assert_allclose([(b.accuracy, b.confidence) for b in result.reliability], np.transpose(curve))
    sizes = np.histogram(confidence, 10, (0, 1))[0]
    gaps = np.abs(np.subtract(*curve))
    assert result.calibration_error == pytest.approx(np.average(gaps, weights=sizes[sizes > 0]))


def test_a_label_that_the_model_lacks_is_always_wrong():
    result = NaiveBayes.train(["a", "c"], ["A", "C"]).evaluate(["a", "a", "c"], ["A", "B", "C"])
    assert result.labels == ("A", "B", "C")
    assert result.confusion.tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 1]]
    assert result.precision == {"A": 0.5, "B": 0, "C": 1}
    assert np.isfinite(result.log_loss)


def test_nothing_to_evaluate():
    model = NaiveBayes.train(["a", "b"], [1, 2])
    with pytest.raises(InputError, match="no documents"):
        model.evaluate([], [])
    with pytest.raises(InputError, match="none of these labels, such as 'x'"):
        model.evaluate(["a"], ["x"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"variant": Bernoulli(), "max_words": 70},
        {"variant": Complement("log", idf=True, normalize=True), "min_count": 2},
        {"variant": Multinomial(normalize=True, focus=True), "smoother": Dirichlet(5)},
        {"smoother": GoodTuring(), "prior": [0.2, 0.3, 0.5]},
    ],
)
def test_subtracting_counts_equals_training_each_fold(corpus, options):
    texts, labels = map(np.array, corpus)
    folds = np.arange(len(texts)) % 4
    parts = [
        NaiveBayes.train(texts[~out], labels[~out], **options).evaluate(texts[out], labels[out])
        for out in np.equal.outer(range(4), folds)
    ]
    result = cross_validate(texts, labels, folds=folds, **options)
    assert_array_equal(result.confusion, sum(part.confusion for part in parts))
    assert result.log_loss == pytest.approx(np.mean([part.log_loss for part in parts]), rel=1e-9)


def test_each_text_is_tokenized_once(corpus):
    seen = []
    cross_validate(*corpus, tokenizer=lambda text: seen.append(text) or text.split())
    assert seen == corpus[0]


def test_folds_are_stratified():
    labels = np.repeat([0, 1, 2], [500, 50, 5])
    folds = Folds.of(map(str, range(555)), labels, 5, seed=0)
    assert [np.bincount(labels[fold]).tolist() for fold in folds.held_out] == [[100, 10, 1]] * 5


@pytest.mark.parametrize("form", [str, str.split])
def test_copies_of_a_text_do_not_leak(form):
    # Each text's only word is its own, so only a leak could beat chance.
    texts = [form(f"w{number}") for number in range(100)] * 4
    tokenizer = str.split if form is str else list
    assert cross_validate(texts, [0, 1] * 200, tokenizer=tokenizer).accuracy == 0.5


def test_case_and_spacing_do_not_make_a_text_new():
    texts = [form.format(number) for form in ("w{}", " W{} ", "w{}\n") for number in range(100)]
    assert cross_validate(texts, [0, 1] * 150).accuracy == 0.5


def test_bad_folds():
    with pytest.raises(InputError, match="2 or more"):
        cross_validate(["a", "b"], [0, 1], folds=1)
    with pytest.raises(InputError, match="2 texts but 3 folds"):
        cross_validate(["a", "b"], [0, 1], folds=[0, 1, 2])
    with pytest.raises(InputError, match="two different texts"):
        cross_validate(["a", "a"], [0, 1])
    with pytest.raises(ImpossibleError, match="text 4 "):
        cross_validate(
            ["x", "z", "x", "z", "x z"],
            [0, 1, 0, 1, 0],
            folds=[0, 1, 1, 0, 0],
            smoother=MaximumLikelihood(),
        )


def test_many_labels_need_no_square_table_until_it_is_asked_for():
    labels = np.arange(6000) % 3000
    model = NaiveBayes.train([f"w{label} w{label // 7}" for label in labels], labels)
    texts = [f"w{word}" for word in np.where(labels % 3, labels, labels // 7)]
    predicted = model.predict(texts)
    model.evaluate(texts[:500], labels[:500])  # Loads the kernels.
    tracemalloc.start()
    result = model.evaluate(texts, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.confusion.nbytes
    assert_array_equal(result.confusion, metrics.confusion_matrix(labels, predicted))
    assert_array_equal(result.confusion_among([9, 1]), result.confusion[np.ix_([9, 1], [9, 1])])
    assert result.macro_f1 == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
