"""Updates of a few texts, against training on everything at once."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probmodels import NaiveBayes, load, save, tune
from probmodels.errors import InputError, InputTypeError
from probmodels.naive_bayes import Bernoulli, Complement, Multinomial
from probmodels.smoothers import WittenBell
from probmodels.tokenizers import CharacterNgrams

SETTINGS = [
    {},
    {"variant": Multinomial("log", normalize=True, focus=True)},
    {"variant": Complement("presence", focus=True), "prior": "learned"},
    {"tokenizer": CharacterNgrams(1, 3)},
    {"tokenizer": str.split, "costs": {(0, 1): 9}},
    {"variant": Multinomial(idf=True)},
    {"variant": Bernoulli()},
    {"smoother": WittenBell()},
    {"min_count": 2},
    {"max_words": 30},
]


def line(model, texts, labels):
    """The model, and each that comes of adding one more text."""
    models = [model]
    for text, label in zip(texts, labels, strict=True):
        models.append(models[-1].updated([text], [label]))
    return models


@pytest.mark.parametrize("labels", [3, 40])
@pytest.mark.parametrize("settings", SETTINGS, ids=repr)
def test_each_step_is_the_model_of_the_texts_so_far(corpus, settings, labels):
    texts, truth = corpus[0], [row % labels for row in range(400)]
    weights = np.random.default_rng(0).uniform(0.5, 2, 400)
    model = NaiveBayes.train(texts[:50], truth[:50], weights=weights[:50], **settings)
    for stop in range(52, 80, 2):
        some = slice(stop - 2, stop)
        model = model.updated(texts[some], truth[some], weights=weights[some])
        wanted = NaiveBayes.train(texts[:stop], truth[:stop], weights=weights[:stop], **settings)
        tests = [texts[stop - 1], texts[stop] + " unheard", ""]
        assert_allclose(model.log_scores(tests), wanted.log_scores(tests), rtol=1e-9, atol=1e-9)
        assert model.predict_one(tests[1]) == wanted.predict_one(tests[1])
        ours, theirs = (each.explain(tests[1], against=0) for each in (model, wanted))
        assert (ours.margin, ours.skipped) == (pytest.approx(theirs.margin), theirs.skipped)
    assert model.vocabulary == wanted.vocabulary
    assert_allclose(model.counts.words, wanted.counts.words)


def test_earlier_models_keep_their_answers_and_can_branch(corpus):
    texts, labels = corpus
    models = line(NaiveBayes.train(texts[:50], labels[:50]), texts[50:70], labels[50:70])
    branch = models[5].updated(["quite another w1"], ["sport"]).updated(["w2 again"], ["news"])
    for stop, model in enumerate(models, 50):
        wanted = NaiveBayes.train(texts[:stop], labels[:stop])
        assert_array_equal(model.log_scores(texts[50:70]), wanted.log_scores(texts[50:70]))
        assert model == wanted
    more = [*texts[:55], "quite another w1", "w2 again"], [*labels[:55], "sport", "news"]
    assert branch == NaiveBayes.train(*more)


def test_threads_may_read_and_continue_the_same_models(corpus):
    texts, labels = corpus
    models = line(NaiveBayes.train(texts[:50], labels[:50]), texts[50:60], labels[50:60])

    def work(job):
        stop, own = 60 - job % 3, slice(100 + 10 * job, 110 + 10 * job)
        last = line(models[stop - 50], texts[own], labels[own])[-1]
        for model, rows in (models[stop - 50], slice(0)), (last, own):
            wanted = NaiveBayes.train(texts[:stop] + texts[rows], labels[:stop] + labels[rows])
            assert_array_equal(model.log_scores(texts[own]), wanted.log_scores(texts[own]))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(24)))


def test_a_full_log_is_added_to_the_counts(corpus, monkeypatch):
    monkeypatch.setattr("probmodels.naive_bayes.backlog._LEAST_ROOM", 1000)
    texts, labels = corpus
    models = line(NaiveBayes.train(texts[:50], labels[:50]), texts[50:], labels[50:])
    assert 5 < sum(model.counts._backlog is None for model in models) < 100
    assert models[-1] == NaiveBayes.train(texts, labels)


def test_a_tuned_model_keeps_its_correction(corpus):
    texts, labels = corpus
    tuned = tune(texts[:300], labels[:300]).model
    stepped = line(tuned, texts[300:310], labels[300:310])[-1]
    scores = stepped.log_scores(texts[305:315])
    assert stepped.correction is not None
    assert_allclose(scores, stepped.log_scores(iter(texts[305:315])), rtol=1e-9)


def test_a_step_copies_nothing_of_the_vocabularys_size():
    model = NaiveBayes.train([" ".join(map(str, range(200_000))), "a"], [0, 1])
    model = model.updated(["b"], [1])
    model.predict_one("a")
    tracemalloc.start()
    for step in range(20):
        model = model.updated([f"new{step} 7"], [1])
        assert model.predict_one(f"new{step}") == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


def test_a_model_that_goes_on_predicting_gets_its_whole_table(corpus):
    model = NaiveBayes.train(*corpus).updated(["w1 fresh"], ["sport"])
    answers = list(map(model.predict_one, corpus[0]))
    assert model.counts._backlog is None
    assert answers == model.predict(corpus[0])


def test_it_saves_pickles_and_evolves(corpus, tmp_path):
    texts, labels = corpus
    wanted, start = NaiveBayes.train(texts, labels), NaiveBayes.train(texts[:-1], labels[:-1])
    first, second, third = (start.updated(texts[-1:], labels[-1:]) for _ in range(3))
    save(first, tmp_path / "a.model")
    assert load(tmp_path / "a.model") == pickle.loads(pickle.dumps(second)) == wanted
    assert attrs.evolve(third.counts) == wanted.counts
    assert not hasattr(third.counts, "nothing")


def test_a_refused_update_leaves_no_trace(corpus):
    model = NaiveBayes.train(*corpus).updated(["w1 fresh"], ["sport"])
    with pytest.raises(InputTypeError, match=r"texts\[1\]"):
        model.updated(["lost", 7], ["news", "news"])
    with pytest.raises(InputError, match="1e100"):
        model.updated(["lost"], ["news"], weights=[1e200])
    model = model.updated(["lost", "w2"], ["news", "news"], weights=[0, 1]).updated([""], ["news"])
    more = [*corpus[0], "w1 fresh", "w2", ""], [*corpus[1], "sport", "news", "news"]
    assert model == NaiveBayes.train(*more)
