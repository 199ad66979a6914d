import pickle

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn import metrics, naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.suites.accuracy import articles
from probmodels import MultiLabelNaiveBayes, NaiveBayes, load, save, tune
from probmodels.errors import InputError, InputTypeError
from probmodels.naive_bayes import Bernoulli, Candidate, Complement, Multinomial
from probmodels.naive_bayes.multilabel import tuning as multilabel_tuning
from probmodels.smoothers import MaximumLikelihood

TAGS = ("art", "law", "oil", "sea", "tax")
train = MultiLabelNaiveBayes.train


def tagged(count, seed):
    """Each tag brings a few words of its own, and so, more seldom, does chance."""
    rng = np.random.default_rng(seed)
    marks = rng.random((count, 5)) < [0.5, 0.3, 0.2, 0.1, 0.04]
    texts = []
    for row in marks:
        words = [f"w{word}" for word in rng.zipf(1.4, 8) % 300]
        for tag, many in zip(TAGS, rng.poisson(np.where(row, 2.5, 0.25)), strict=True):
            words += [f"{tag}{word}" for word in rng.integers(6, size=many)]
        texts.append(" ".join(words))
    return texts, [{TAGS[column] for column in np.flatnonzero(row)} for row in marks]


TEXTS, SETS = tagged(900, 0)
NEW_TEXTS, NEW_SETS = tagged(3000, 1)
marked = MultiLabelBinarizer(classes=[*TAGS, "zoo"]).fit([]).transform


@pytest.fixture(scope="module")
def tuning():
    return tune(TEXTS, SETS, multilabel=True)


@pytest.mark.parametrize("variant", [Multinomial(), Bernoulli(), Complement()], ids=repr)
def test_it_is_scikit_learns_one_against_the_rest(variant):
    vectorizer = CountVectorizer().fit(TEXTS)
    peer = OneVsRestClassifier(getattr(naive_bayes, f"{type(variant).__name__}NB")())
    peer.fit(vectorizer.transform(TEXTS), marked(SETS)[:, :5])
    wanted = peer.predict_proba(vectorizer.transform(NEW_TEXTS))
    model = train(iter(TEXTS), map(sorted, SETS), variant=variant)
    assert (model.labels, model.documents) == (TAGS, 900)
    assert_allclose(model.predict_proba(NEW_TEXTS, workers=2), wanted)
    predicted = model.predict(NEW_TEXTS)
    assert (marked(predicted)[:, :5] == (wanted > 0.5 + 1e-12)).all()
    assert predicted[:50] == list(map(model.predict_one, NEW_TEXTS[:50]))
    assert {type(labels) for labels in predicted} == {frozenset}


def test_each_label_is_the_model_of_having_it_or_not():
    variant = Multinomial("log", idf=True, normalize=True, focus=True)
    options = {"variant": variant, "min_count": 3, "max_words": 20, "weights": np.arange(900) % 3}
    found = train(TEXTS, SETS, **options).predict_proba(NEW_TEXTS)
    for column, tag in enumerate(TAGS):
        pair = NaiveBayes.train(TEXTS, [tag in own for own in SETS], **options)
        assert_allclose(found[:, column], pair.predict_proba(NEW_TEXTS)[:, 1])


def test_a_words_lead_is_what_it_adds_to_the_log_odds():
    model = train(TEXTS, SETS)
    [(word, lead)] = model.informative_words(1)["oil"]
    assert word.startswith("oil")
    assert lead == pytest.approx(np.diff(logit(model.predict_proba(["", word])[:, 2]))[0])


def test_texts_are_tokenized_once():
    seen = []
    train(TEXTS, SETS, tokenizer=lambda text: seen.append(text) or text.split())
    assert seen == TEXTS


def test_thresholds_and_at_least_one():
    model = train(TEXTS, SETS)
    chances = model.predict_proba(NEW_TEXTS)
    strict = attrs.evolve(model, thresholds={"art": 1, "law": 0.9, "tax": 0})
    wanted = chances > [1, 0.9, 0.5, 0.5, 0]
    assert (marked(strict.predict(NEW_TEXTS))[:, :5] == wanted).all()
    never_none = attrs.evolve(model, at_least_one=True).predict(NEW_TEXTS)
    plain, top = model.predict(NEW_TEXTS), model.top(NEW_TEXTS, 2)
    assert frozenset() in plain
    assert never_none == [own or {best[0][0]} for own, best in zip(plain, top, strict=True)]
    assert_allclose([[p for _, p in row] for row in top], -np.sort(-chances)[:, :2])


def test_evaluation_agrees_with_scikit_learn():
    model, sets = train(TEXTS, SETS), [{"zoo", "art"}, *NEW_SETS[1:]]
    result, truth = model.evaluate(NEW_TEXTS, sets), marked(sets)
    given = marked(model.predict(NEW_TEXTS))
    scores = metrics.precision_recall_fscore_support
    ours = result.precision, result.recall, result.f1, result.support
    assert_allclose([list(x.values()) for x in ours], scores(truth, given, zero_division=0))
    micro = result.micro_precision, result.micro_recall, result.micro_f1
    assert_allclose(micro, scores(truth, given, average="micro")[:3])
    assert result.macro_f1 == pytest.approx(metrics.f1_score(truth, given, average="macro"))
    assert result.accuracy == metrics.accuracy_score(truth, given)
    chances = np.pad(model.predict_proba(NEW_TEXTS), ((0, 0), (0, 1)))
    assert result.brier_score == pytest.approx(((chances - truth) ** 2).sum() / 3000)
    assert result.log_loss == pytest.approx(6 * metrics.log_loss(truth.ravel(), chances.ravel()))
    assert f"micro F1 {result.micro_f1:.4f}" in str(result)


def test_updating_merging_and_forgetting():
    first, rest = (TEXTS[:300], SETS[:300]), ([*TEXTS[300:], "new"], [*SETS[300:], ["ant", "art"]])
    whole = train(first[0] + rest[0], first[1] + rest[1])
    assert train(*first).updated(*rest) == train(*rest).merged(train(*first)) == whole
    assert whole.without(*rest) == train(*first)
    for labels in ["ant"], ["art"], []:
        with pytest.raises(InputError, match="never learnt"):
            whole.without(["new"], [labels])


def test_tuning_beats_training_and_is_calibrated(tuning):
    result, plain = (m.evaluate(NEW_TEXTS, NEW_SETS) for m in (tuning.model, train(TEXTS, SETS)))
    assert result.micro_f1 > plain.micro_f1
    assert result.micro_f1 == pytest.approx(tuning.trials[0].evaluation.micro_f1, abs=0.03)
    chances, truth = tuning.model.predict_proba(NEW_TEXTS), marked(NEW_SETS)[:, :5]
    assert_allclose(chances.mean(axis=0), truth.mean(axis=0), atol=0.03)
    assert truth[chances > 0.8].mean() == pytest.approx(chances[chances > 0.8].mean(), abs=0.03)
    assert not tuning.model.at_least_one
    assert max(map(len, str(tuning).split("\n"))) <= 100


def test_thresholds_are_half_the_held_out_f1(tuning):
    [shared] = set(dict(tuning.model.thresholds).values())
    assert shared == pytest.approx(tuning.trials[0].evaluation.micro_f1 / 2, abs=0.005)
    macro = tune(TEXTS, SETS, multilabel=True, metric="macro_f1")
    own, f1 = dict(macro.model.thresholds), macro.trials[0].evaluation.f1
    assert_allclose([own[tag] for tag in TAGS], [f1[tag] / 2 for tag in TAGS], atol=0.02)
    assert len(set(own.values())) == 5


def test_sampling_easy_pairs_leaves_the_calibration_alone(monkeypatch):
    def chances():
        model = tune(NEW_TEXTS, NEW_SETS, multilabel=True, candidates=[Candidate()]).model
        return model.predict_proba(TEXTS)

    whole = chances()
    monkeypatch.setattr(multilabel_tuning, "_ENOUGH_PAIRS", 5000)
    assert 0 < np.abs(chances() - whole).max() < 0.03


def test_a_tuned_model_is_saved_explained_and_takes_new_labels(tuning, tmp_path):
    model = tuning.model
    save(model, tmp_path / "model")
    assert (
        load(tmp_path / "model", MultiLabelNaiveBayes) == pickle.loads(pickle.dumps(model)) == model
    )
    text = "oil1 oil2 oil3 w1"
    for label, chance in zip(TAGS, model.predict_proba([text])[0], strict=True):
        told = model.explain(text, label)
        assert (told.label, told.probability) == (label, pytest.approx(chance))
        assert told.rival_probability == pytest.approx(1 - chance)
        total = told.baseline + sum(c.share for c in told.contributions)
        assert total == pytest.approx(np.log(chance / (1 - chance)))
    assert model.explain(text).label == "oil"
    assert "trails not tax" in str(model.explain(text, "tax"))
    later = model.updated(["lions and zebras", "feeding the lions"], [["zoo"]] * 2)
    assert ["zoo" in own for own in later.predict(["lions and zebras", text])] == [True, False]


@pytest.mark.parametrize("options", [{}, {"correct": False}, {"fit_offsets": False}])
@pytest.mark.parametrize(
    "sets",
    [
        [["a"], ["b"], ["a", "b"]],
        [["all", "a"], ["all"], ["all", 7]],
        [["a"], [], ["a"], [], ["a"], []],
        [["a"], ["a"]],
    ],
)
def test_tiny_corpora(sets, options):
    texts = [f"{' '.join(f'{x}{x}' for x in own)} text{row}" for row, own in enumerate(sets)]
    for model in tune(texts, sets, multilabel=True, **options).model, train(texts, sets):
        assert np.isfinite(model.predict_proba([*texts, ""])).all()
        assert model.evaluate(texts, sets).micro_f1 > 0.6
        assert all(str(model.explain(texts[0], label)) for label in model.labels)


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ([["a"], "ab"], r"label_sets\[1\] is 'ab'"),
        ([["a"], None], r"label_sets\[1\] is None"),
        ([["a"], ["b", None]], r"label_sets\[1\] holds a missing"),
        ([["a"], [["b"]]], "hashable"),
        ([[0, 1, 0], [1, 0, 0]], "indicator"),
        (np.eye(2), "array of shape"),
        ([[1], [True]], "different types"),
        ([[], []], "no training document has a label"),
        ([["a"]], "2 texts but 1 label"),
    ],
)
def test_bad_labels(sets, message):
    for learn in train, lambda *corpus: tune(*corpus, multilabel=True):
        with pytest.raises((InputError, InputTypeError), match=message):
            learn(["one", "two"], sets)


def test_bad_settings():
    model = train(TEXTS, SETS)
    for call, message in [
        (lambda: train(TEXTS, SETS, smoother=MaximumLikelihood()).predict([""]), "infinite"),
        (lambda: attrs.evolve(model, thresholds={"art": 2}), "probability"),
        (lambda: model.evaluate(["a"], [["ART"]]), "none of these labels"),
        (lambda: model.explain("a", "zoo"), "not one of the labels"),
        (lambda: model.merged(NaiveBayes.train(["a"], [1])), "takes a MultiLabel"),
        (lambda: MultiLabelNaiveBayes(NaiveBayes.train(["a"], [1]).counts), "is made by"),
        (lambda: tune(TEXTS, SETS, multilabel=True, costs={}), "pass only one"),
        (lambda: tune(TEXTS, SETS), "multilabel=True"),
    ]:
        with pytest.raises((InputError, InputTypeError), match=message):
            call()


def test_reuters(public_data):
    result = tune(*articles("train"), multilabel=True).model.evaluate(*articles("test"))
    assert result.micro_f1 > 0.87
    assert result.macro_f1 > 0.49


def test_equal_predictions_are_one_set():
    first, _, again = train(["a", "b"], [{"x"}, {"y"}]).predict(["a", "b", "a a"])
    assert first == {"x"}
    assert first is again


def test_tune_asks_what_sets_of_labels_mean():
    texts, sets = [f"w{n % 2} v{n}" for n in range(20)], [frozenset("x"), frozenset("xy")] * 10
    with pytest.raises(InputError, match="multilabel=True"):
        tune(texts, sets)
    assert set(tune(texts, sets, multilabel=False).model.labels) == set(sets)
