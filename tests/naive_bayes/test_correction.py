import pickle
from pathlib import Path

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC

from probmodels import NaiveBayes, load, save, tune
from probmodels.errors import InputError, InputTypeError
from probmodels.files import read_parallel
from probmodels.naive_bayes import (
    Bernoulli,
    Candidate,
    Correction,
    Multinomial,
    Weighting,
    svm,
)
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.validation import Tokenized
from probmodels.smoothers import MaximumLikelihood
from probmodels.tokenizers import Vocabulary, Words

SPAM = ["WIN a FREE prize now, click here", "Cheap pills online, buy today"]


@pytest.fixture(scope="module")
def sample():
    folder = Path(__file__).parents[2] / "data" / "airline"
    return read_parallel(folder / "train_data.txt", folder / "train_labels.txt").lists()


@pytest.fixture(scope="module")
def tuned(sample):
    return tune(*sample).model


@pytest.mark.parametrize("cost", [0.1, 2.0])
def test_each_lane_is_the_svm_that_liblinear_finds(corpus, cost, monkeypatch):
    monkeypatch.setattr(svm, "_SETTLED", 1e-9)
    monkeypatch.setattr(svm, "_MOST_PASSES", 5000)
    counts = NaiveBayes.train(*corpus).document_counts(corpus[0]).weighed(Weighting("log"))
    rng = np.random.default_rng(0)
    scales = rng.uniform(0.5, 2, (counts.words, 2 * svm.VECTOR)).astype(np.float32)
    signs = rng.integers(-1, 2, (len(counts), 2 * svm.VECTOR)).astype(np.float32)
    features, dense = svm.Features(counts), counts.toarray()
    assert_allclose(features.sums(signs > 0), dense.T @ (signs > 0), rtol=1e-5)
    fit = features.machines(signs, scales, cost)
    assert_allclose(fit.margins, dense @ fit.weights, atol=1e-4)
    for lane, own in enumerate(signs.T):
        scaled = dense * scales[:, lane]
        scaled /= np.sqrt((scaled**2).sum(axis=1).mean())
        peer = LinearSVC(C=cost, intercept_scaling=svm.BIAS_SQUARE**0.5, tol=1e-8, dual=False)
        wanted = peer.fit(scaled[own != 0], own[own != 0]).decision_function(scaled)
        assert_allclose(fit.margins[:, lane] + fit.bias[lane], wanted, atol=5e-3)


@pytest.mark.parametrize("labels", [2, 3, 9])
def test_a_folds_margins_do_not_depend_on_its_own_labels(corpus, labels, monkeypatch):
    monkeypatch.setattr(svm, "_MOST_PASSES", 3)
    monkeypatch.setattr(svm, "_SETTLED", 0)
    folds, truth = np.arange(400) % 5, np.arange(400) % 11 % labels

    def margins(truth):
        tokenized = Tokenized(Folds.of(corpus[0], truth, folds, 0), Words())
        parts = tokenized.discriminant(Weighting("log", True), 1).held_out
        return np.hstack([part.scores for part in parts]).reshape(5, -1)

    same = (margins(truth) == margins(np.where(folds == 3, 0, truth))).all(axis=1)
    assert same.tolist() == [False, False, False, True, False]


def test_words_that_come_together_stop_outvoting_a_better_one():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=1200)
    echoes, hints = truth ^ (rng.random(1200) < 0.3), truth ^ (rng.random(1200) < 0.03)
    texts = [
        " ".join([*(f"echo{echo}x{n}" for n in range(12)), f"hint{hint}", f"id{row}"])
        for row, (echo, hint) in enumerate(zip(echoes, hints, strict=True))
    ]
    pure, corrected = (
        tune(texts[:800], truth[:800], candidates=[Candidate(correction=cost)]).model
        for cost in (0, 1)
    )
    assert pure.evaluate(texts[800:], truth[800:]).accuracy < 0.8
    assert corrected.evaluate(texts[800:], truth[800:]).accuracy > 0.94


def test_only_tune_corrects_and_only_if_let(corpus):
    assert NaiveBayes.train(*corpus).correction is None
    assert tune(*corpus).model.correction is not None
    pure = tune(*corpus, correct=False).model
    settings = {name: getattr(pure, name) for name in ("tokenizer", "variant", "smoother")}
    assert attrs.evolve(pure, offsets=(), temperature=1.0) == NaiveBayes.train(*corpus, **settings)


def test_a_correction_adds_to_the_scores_by_word_and_label(corpus):
    texts, _ = corpus
    model = NaiveBayes.train(*corpus)
    labels, words = ("gone", "news", "sport", "travel"), Vocabulary(["unseen", "w2", "w1"])
    weights, bias = np.arange(12).reshape(3, 4), [9, 1, 2, 3]
    corrected = attrs.evolve(model, correction=Correction(labels, words, weights, bias))
    counts = np.array([[text.split().count(word) for word in ("w2", "w1")] for text in texts])
    wanted = model.log_scores(texts) + counts @ weights[1:, 1:] + bias[1:]
    assert_allclose(corrected.log_scores(texts), wanted)
    limited = attrs.evolve(corrected, min_count=10**6)
    assert_allclose(limited.log_scores(["w1 w2"]), limited.log_scores([""]))


def test_a_corrected_model_is_saved_updated_and_explained(tuned, sample, tmp_path):
    texts, labels = sample
    save(tuned, tmp_path / "model")
    for again in load(tmp_path / "model"), pickle.loads(pickle.dumps(tuned)):
        assert (again, hash(again)) == (tuned, hash(tuned))
        assert (again.log_scores(texts) == tuned.log_scores(texts)).all()
    assert tuned.predict(texts) == list(map(tuned.predict_one, texts))
    told = tuned.explain(texts[0])
    assert told.baseline + sum(c.share for c in told.contributions) == pytest.approx(told.margin)
    assert told.margin == pytest.approx(
        np.diff(np.log(np.sort(tuned.predict_proba(texts[:1]))))[0, -1]
    )
    later = tuned.updated(["zebras galore"] * 3, labels[:1] * 3)
    assert later.correction == tuned.correction
    assert later.without(["zebras galore"] * 3, labels[:1] * 3).correction == tuned.correction
    column = tuned.labels.index(labels[0])
    assert later.predict_proba(["zebras"])[0, column] > tuned.predict_proba(["zebras"])[0, column]


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("name", ["a first label", "spam"])
def test_a_new_label_wins_its_own_texts_and_no_others(tuned, sample, name, copies):
    texts, _ = sample
    model = tuned.updated(SPAM * copies, [name] * 2 * copies)
    assert model.predict([*SPAM, "click here to win a prize"]) == [name] * 3
    assert name not in model.predict([*texts, "thanks", "delayed", "lost bag", ""])
    settings = {field: getattr(tuned, field) for field in ("tokenizer", "variant", "smoother")}
    merged = tuned.merged(NaiveBayes.train(SPAM * copies, [name] * 2 * copies, **settings))
    assert_allclose(merged.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.parametrize(
    "candidate",
    [
        Candidate(correction=1),
        Candidate(variant=Bernoulli(), correction=1),
        Candidate(variant=Multinomial("log", idf=True), correction=1),
        Candidate(smoother=MaximumLikelihood(), correction=1),
        Candidate(variant=Bernoulli(), smoother=MaximumLikelihood(), correction=1),
    ],
)
def test_new_labels_win_under_any_variant(sample, candidate):
    model = tune(*sample, candidates=[candidate]).model.updated(SPAM, ["prize", "pills"])
    assert model.predict(SPAM) == ["prize", "pills"]
    assert np.isfinite(model.predict_proba(sample[0])).all()


def test_bad_corrections_are_refused(corpus):
    words = Vocabulary(["a"])
    for arguments, message in [
        ((("b", "a"), words, [[0, 0]], [0, 0]), "in order"),
        ((("a", "b"), words, [[0]], [0, 0]), "shape"),
        ((("a", "b"), words, [[0, 1e300]], [0, 0]), "finite"),
    ]:
        with pytest.raises(InputError, match=message):
            Correction(*arguments)
    with pytest.raises(InputTypeError, match="must be a Correction"):
        attrs.evolve(NaiveBayes.train(*corpus), correction=1)
    with pytest.raises(InputError, match="0 or more"):
        Candidate(correction=-1)
    with pytest.raises(InputError, match="every word"):
        Candidate(correction=1, max_words=10)
