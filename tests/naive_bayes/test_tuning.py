from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.corpora import labelled
from probmodels import tune
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.files import read_parallel
from probmodels.naive_bayes import (
    Bernoulli,
    Candidate,
    Complement,
    Multinomial,
    cross_validate,
    trials,
    tune_table,
)
from probmodels.naive_bayes.calibration import HeldOut, blend, calibrate
from probmodels.naive_bayes.folds import Evidence, Folds
from probmodels.smoothers import AddLambda, MaximumLikelihood
from probmodels.tokenizers import WordNgrams, Words

VARIANTS = [Multinomial(), Bernoulli(), Complement("log", normalize=True)]
SPAM = ["WIN a FREE prize now, click here", "Cheap pills online, buy today"]
NUMBERED_SPAM = [f"{text} {number}" for number in range(20) for text in SPAM]


def calibrated(scores, truth, fit_offsets):
    evidence = Evidence(truth, np.ones(len(truth)), np.bincount(truth).astype(float))
    return calibrate(HeldOut(scores, scores.mean(axis=0)), evidence, fit_offsets)


def test_calibration_recovers_a_known_distortion():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (30_000, 3))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    temperature, offsets = calibrated(7 * logits - [5, -1, -4] - 900, truth, fit_offsets=True)
    assert temperature == pytest.approx(7, rel=0.03)
    assert_allclose(offsets, [5, -1, -4], atol=0.3)
    assert calibrated(logits / 50, truth, False).temperature == pytest.approx(1 / 50, rel=0.03)


def test_blending_recovers_the_weight_of_each_part():
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(3, 30_000, 3))
    truth = (parts[0] / 2 + 2 * parts[1] + rng.gumbel(size=(30_000, 3))).argmax(axis=1)
    evidence = Evidence(truth, np.ones(len(truth)), np.bincount(truth).astype(float))
    calibration, factors = blend([HeldOut(p, np.zeros(3)) for p in parts], evidence, True)
    assert_allclose(factors / calibration.temperature, [0.5, 2, 0], atol=0.04)


@pytest.mark.parametrize("sign", [1, -1, 0])
def test_calibration_never_reverses_or_blows_up(sign):
    truth = np.arange(40) % 2
    temperature, offsets = calibrated(sign * 3.0 * np.eye(2)[truth], truth, fit_offsets=True)
    assert 0.01 < temperature < 100
    assert_allclose(offsets, 0, atol=1e-9)


@pytest.fixture(scope="module")
def sample():
    folder = Path(__file__).parents[2] / "data" / "airline"
    return read_parallel(folder / "train_data.txt", folder / "train_labels.txt").lists()


@pytest.mark.parametrize(
    ("spam", "spam_folds"),
    [
        pytest.param(SPAM * 20, None, id="copies"),
        pytest.param(SPAM * 200, None, id="more copies than other texts"),
        pytest.param(SPAM[:1] * 40 + SPAM[1:], None, id="copies of one"),
        pytest.param(SPAM, None, id="two texts"),
        pytest.param(SPAM * 20, [0, 1] * 20, id="copies in given folds"),
        pytest.param(NUMBERED_SPAM, [0, 1] * 20, id="near copies in two folds"),
        pytest.param(NUMBERED_SPAM[:-1:2] + SPAM[1:], [0] * 20 + [1], id="nearly all in one fold"),
    ],
)
def test_a_label_with_little_evidence_does_not_take_short_texts(sample, spam, spam_folds):
    texts, labels = sample
    folds = spam_folds and [row % 5 for row in range(len(texts))] + spam_folds
    model = tune(texts + spam, labels + ["spam"] * len(spam), folds=folds).model
    short = ["thanks", "delayed", "lost bag", "great", "late"]
    assert "spam" not in model.predict(short)
    assert model.predict_proba(short)[:, model.labels.index("spam")].max() < 0.25
    assert set(model.predict(spam)) == {"spam"}


def test_a_label_that_no_fold_can_test_is_not_suppressed(corpus):
    texts, labels = corpus
    candidates, folds = [Candidate()], np.arange(len(texts)) % 5
    tested = tune(texts, labels, candidates=candidates, folds=folds).model
    folds[np.equal(labels, "sport")] = 0
    untested = tune(texts, labels, candidates=candidates, folds=folds).model
    shares = [model.predict_proba(texts)[:, 1].mean() for model in (tested, untested)]
    assert shares[1] == pytest.approx(shares[0], rel=0.5)


def test_held_out_texts_are_weighed_by_what_they_add():
    texts = ["same", "Same ", "same", "other", *map(str, range(20))]
    truth, weights, sizes = Folds.of(texts, [0] * 4 + [1] * 20, 2, 0).evidence()
    assert_allclose(sorted(weights[truth == 0]), [1 / 3, 1 / 3, 1 / 3, 1])
    assert_allclose(sizes, [2, 20])

    folds = [0, 1] * 20 + [row % 10 for row in range(4000)]
    truth, weights, _ = Folds.of(map(str, range(4040)), [0] * 40 + [1] * 4000, folds, 0).evidence()
    assert_allclose(np.bincount(truth, weights), [2, 4000], atol=0.5)


@pytest.mark.parametrize("metric", ["brier_score", "log_loss"])
def test_copies_change_neither_calibration_nor_score(corpus, metric):
    def tuned(copies):  # Empty texts teach Complement nothing, so only their votes could tell.
        texts, labels = corpus[0] + [""] * copies, corpus[1] + ["travel"] * copies
        folds = [row % 5 if text else 0 for row, text in enumerate(texts)]
        candidates = [Candidate(variant=Complement())]
        tuning = tune(texts, labels, candidates=candidates, folds=folds, metric=metric)
        return tuning.trials[0].score, *tuning.model.predict_proba(["w1 w4"])[0]

    assert_allclose(tuned(500), tuned(1))


def test_the_default_search_is_deterministic_and_reports_progress(corpus):
    reports = []
    tuning, again = tune(*corpus, callback=reports.append), tune(*map(iter, corpus))
    assert (tuning.model, tuning.trials) == (again.model, again.trials)
    count = len(tuning.trials)
    assert [(report.done, report.total) for report in reports] == [
        (n + 1, count) for n in range(count)
    ]
    assert reports[-1].best == tuning.trials[0]
    assert tuning.trials[0].score == max(trial.score for trial in tuning.trials)


def test_word_order_is_found_when_it_is_the_only_evidence():
    texts = [f"{pair} n{number}" for number in range(30) for pair in ("up down", "down up")]
    assert tune(texts, [0, 1] * 30).model.predict(["up down", "down up"]) == [0, 1]


def test_own_candidates_score_as_in_cross_validation(corpus):
    candidates = [
        Candidate(WordNgrams(), Complement(idf=True)),
        Candidate(str.split, Bernoulli(), AddLambda(0.1), min_count=2),
        Candidate(WordNgrams(), Complement(), max_words=50),
    ]
    tuning = tune(*corpus, candidates=candidates, metric="accuracy", folds=4, fit_offsets=False)
    assert {trial.candidate for trial in tuning.trials} == set(candidates)
    for trial in tuning.trials:
        options = attrs.asdict(
            trial.candidate, recurse=False, filter=lambda f, _: f.name != "correction"
        )
        assert trial.score == cross_validate(*corpus, folds=4, **options).accuracy
    worst = tune(
        *corpus, candidates=candidates, metric=lambda e: -e.accuracy, folds=4, fit_offsets=False
    )
    assert worst.model.variant == tuning.trials[-1].candidate.variant


def test_held_out_labels_do_not_leak():
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.integers(3000, size=15))) for _ in range(600)]
    tuning = tune(texts, rng.permutation(600) % 2)
    assert max(trial.evaluation.accuracy for trial in tuning.trials) < 0.58
    assert tuning.model.predict_proba(map(str, range(3000))).max(axis=1).mean() < 0.6


@pytest.mark.parametrize("correction", [0, 1])
@pytest.mark.parametrize("fit_offsets", [True, False])
@pytest.mark.parametrize("variant", VARIANTS, ids=repr)
@pytest.mark.parametrize("prior", [[0.0001, 0.2, 0.7999], [0.5, 0.5, 0], "uniform", "learned"])
def test_a_prior_acts_on_calibrated_probabilities_by_bayes_rule(
    corpus, prior, variant, fit_offsets, correction
):
    texts, _ = corpus
    candidate = Candidate(variant=variant, correction=correction)
    tuned = tune(*corpus, candidates=[candidate], fit_offsets=fit_offsets).model
    sizes = tuned.counts.documents / len(texts)
    uniform = isinstance(variant, Complement) and not fit_offsets and not correction
    old = np.full(3, 1 / 3) if uniform else sizes
    assert_allclose(list(tuned.priors.values()), old)
    new = {"uniform": 1 / 3, "learned": sizes}[prior] if isinstance(prior, str) else prior
    wanted = tuned.predict_proba(texts) * new / old
    wanted /= wanted.sum(axis=1, keepdims=True)
    candidates = [attrs.evolve(candidate, prior=prior)]
    for model in (
        attrs.evolve(tuned, prior=prior),
        attrs.evolve(attrs.evolve(tuned, prior=[0.9, 0.05, 0.05]), prior=prior),
        tuned.updated([], [], prior=prior),
        tune(*corpus, candidates=candidates, fit_offsets=fit_offsets).model,
    ):
        assert_allclose(model.predict_proba(texts), wanted, atol=1e-12)
        best = [model.labels[column] for column in model.predict_proba(texts).argmax(axis=1)]
        assert model.predict(texts) == list(map(model.predict_one, texts)) == best


def test_a_candidate_is_scored_under_its_prior(corpus):
    candidates = [Candidate(prior=prior) for prior in (None, "uniform", [0.5, 0.5, 0])]
    recall = {
        str(trial.candidate.prior): trial.evaluation.recall["travel"]
        for trial in tune(*corpus, candidates=candidates).trials
    }
    assert recall["uniform"] > recall["None"] > recall["[0.5, 0.5, 0]"] == 0


def test_an_unsmoothed_candidate_loses_without_stopping_the_search(corpus):
    candidates = [Candidate(smoother=MaximumLikelihood(), correction=1), Candidate()]
    assert tune(*corpus, candidates=candidates, metric="log_loss").model.smoother == AddLambda()


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["good", "bad"], [1, 0]),
        (["the cat", "a cat", "the dog", "a dog", "the lone owl"], list("ccddo")),
        (
            ["fine film", "awful film", "great show", "dull show", "nice one", "poor one"],
            [1, 0] * 3,
        ),
        (["a", "b", "c"], [7, 7, 7]),
        ([f"word{n} item{n // 2}" for n in range(60)], [n // 2 for n in range(60)]),
    ],
)
def test_tiny_corpora_and_rare_labels(texts, labels):
    model = tune(texts, labels).model
    assert model.predict(texts) == labels
    assert_allclose(model.predict_proba(["", "unseen"]).sum(axis=1), 1)


def test_texts_without_a_word_get_the_prior():
    model = tune(["!" * n for n in range(40)], [0, 0, 0, 1] * 10, tokenizers=[Words()]).model
    assert model.predict_proba(["anything"])[0, 0] == pytest.approx(0.75, abs=0.1)


def test_own_tokenizers(corpus):
    documents = [text.split() for text in corpus[0]]
    assert tune(documents, corpus[1], tokenizers=[tuple]).model.tokenizer is tuple


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": []}, "no candidates"),
        ({"tokenizers": []}, "no candidates"),
        ({"candidates": [AddLambda()]}, "must be a Candidate"),
        ({"candidates": [Candidate()], "tokenizers": [str.split]}, "not both"),
        ({"metric": "micro_f1"}, "accuracy"),
        ({"metric": "macro_f1", "costs": {(0, 1): 2}}, "pass only one"),
        ({"costs": {(0, 7): 2}}, "7 is not one of the labels"),
        ({"columns": {}}, "for a table"),
        ({"metric": "auc"}, "accuracy"),
        ({"metric": lambda _: np.nan}, "NaN"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((InputError, InputTypeError), match=message):
        tune(["a", "b"], [0, 1], **options)


@pytest.mark.parametrize(("name", "linear_svm"), [("airline", 0.8191), ("rt-polarity", 0.7997)])
def test_tuned_models_are_accurate_and_calibrated(public_data, name, linear_svm):
    texts, labels, new_texts, new_labels = labelled(name, public_data)
    result = tune(texts, labels).model.evaluate(new_texts, new_labels)
    assert result.accuracy > linear_svm - 0.003
    assert result.calibration_error <= 0.04


def test_swapped_arguments_are_refused_at_once():
    with pytest.raises(LimitError, match="4,000 labels"):
        tune(["spam", "ham"] * 2000, [f"text {number}" for number in range(4000)])


@pytest.mark.parametrize("option", [{"tokenizers": WordNgrams()}, {"candidates": Candidate()}])
def test_one_choice_outside_a_list_is_refused(option):
    with pytest.raises(InputTypeError, match=f"{next(iter(option))} must be iterable"):
        tune(["a", "b"], [0, 1], **option)


def test_costs_change_decisions_and_never_probabilities(corpus):
    texts, _ = corpus
    plain, costly = tune(*corpus), tune(*corpus, costs={("sport", "news"): 5})
    chances = costly.model.predict_proba(texts)
    assert (chances == plain.model.predict_proba(texts)).all()
    cheapest = (chances @ [[0, 1, 1], [5, 0, 1], [1, 1, 0]]).argmin(axis=1)
    assert costly.model.predict(texts) == [costly.model.labels[column] for column in cheapest]
    dear, usual = (tuning.trials[0].evaluation.confusion[1, 0] for tuning in (costly, plain))
    assert dear < usual / 2


@pytest.mark.parametrize("shares", [[0.96, 0.04], [0.05, 0.9, 0.05]])
def test_macro_f1_moves_the_decision(shares):
    rng = np.random.default_rng(0)
    truth = rng.choice(len(shares), 12_000, p=shares)
    words = rng.normal(0.4 * truth[:, np.newaxis], 1, (12_000, 8))
    texts = [
        " ".join(f"w{i}x{round(2 * x)}".replace("-", "m") for i, x in enumerate(row))
        for row in words
    ]
    plain, moved = (
        tune(texts[:6000], truth[:6000], candidates=[Candidate()], metric=metric).model
        for metric in ("accuracy", "macro_f1")
    )
    assert (moved.predict_proba(texts) == plain.predict_proba(texts)).all()
    before, after = (model.evaluate(texts[6000:], truth[6000:]) for model in (plain, moved))
    assert after.macro_f1 > before.macro_f1 + 0.04


def test_the_report_fits_a_terminal_and_says_what_was_left_out(corpus, monkeypatch):
    whole = tune(*corpus, correct=False)
    assert whole.untried == ()
    for trial in whole.trials:
        assert "".join(repr(trial.candidate.tokenizer).split()) in "".join(str(whole).split())
    monkeypatch.setattr(trials, "MOST_CELLS", 10)
    monkeypatch.setattr(trials, "_ENOUGH_HELD_OUT", 100)
    reports = []
    cut = tune(*corpus, callback=reports.append)
    assert {trial.candidate.tokenizer for trial in cut.trials} == {Words()}
    assert reports[-1].done == reports[-1].total
    assert [reason.count("the limit is 10.") for reason in cut.untried] == [1, 1, 1, 0]
    assert str(cut).count("Not tried: ") == cut._repr_html_().count("Not tried: ") == 4
    own = tune(*corpus, candidates=[Candidate(prior=np.array([1, 1, 1]) / 3, min_count=2.5)])
    for tuning in whole, cut, own:
        assert max(map(len, str(tuning).split("\n"))) <= 100


@pytest.mark.parametrize(
    "form", [dict, pd.DataFrame, lambda t: np.c_[t["x"]], lambda t: [[x] for x in t["x"]]]
)
def test_a_table_gets_a_model_of_tables(form):
    truth = np.arange(200) % 2
    table = form({"x": np.random.default_rng(0).normal(truth)})
    options = {"costs": {(0, 1): 3}, "folds": 3, "seed": 1}
    assert tune(table, truth, **options).model == tune_table(table, truth, **options).model
    rare = np.arange(200) % 10 == 1
    assert tune(table, rare, metric="macro_f1").model.costs
    with pytest.raises(InputError, match="log loss"):
        tune(table, truth, metric="accuracy")
