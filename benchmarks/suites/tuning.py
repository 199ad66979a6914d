"""``tune`` against GridSearchCV, and the calls without a peer."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline

from benchmarks.corpora import labelled, tweets
from benchmarks.harness import Row, timed
from benchmarks.text_peers import ready, timed_once
from probmodels import NaiveBayes, tune
from probmodels.naive_bayes import (
    Bernoulli,
    Candidate,
    Complement,
    Multinomial,
    Tuning,
    cross_validate,
)
from probmodels.smoothers import AddLambda
from probmodels.tokenizers import Whitespace, WordNgrams

PSEUDOCOUNTS = (0.1, 0.3, 1.0)
FOLDS = 5


def run() -> Iterator[Row]:
    yield against_grid_search()
    yield from without_a_peer()


def against_grid_search() -> Row:
    """The same 12 candidates on the same folds, with the winner trained on everything."""
    texts, labels, _, _ = labelled("airline")
    folds = [row % FOLDS for row in range(len(texts))]
    candidates = [
        Candidate(WordNgrams(1, longest, Whitespace()), variant, AddLambda(pseudocount))
        for longest in (1, 2)
        for variant in (Multinomial(), Complement())
        for pseudocount in PSEUDOCOUNTS
    ]

    def tuned() -> Tuning[str]:
        tuning = tune(
            texts, labels, candidates=candidates, folds=folds, metric="accuracy", fit_offsets=False
        )
        ready(tuning.model)
        return tuning

    ours, tuning = timed(tuned)

    vectorizer = CountVectorizer(tokenizer=str.split, token_pattern=None, lowercase=False)
    grid = {
        "counts__ngram_range": [(1, 1), (1, 2)],
        "model": [MultinomialNB(), ComplementNB()],
        "model__alpha": PSEUDOCOUNTS,
    }
    accuracy = {trial.candidate: trial.score for trial in tuning.trials}
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for peer, memory in ("GridSearchCV", None), ("GridSearchCV, cached vectorizer", folder):
            pipeline = Pipeline([("counts", vectorizer), ("model", MultinomialNB())], memory=memory)
            search = GridSearchCV(pipeline, grid, cv=PredefinedSplit(folds))
            times[peer], _ = timed_once(partial(search.fit, texts, labels))
            wanted = search.cv_results_["mean_test_score"]
            np.testing.assert_allclose([accuracy[c] for c in candidates], wanted, rtol=0, atol=1e-9)
    fastest = min(times, key=times.__getitem__)
    return Row("tune, 12 candidates, 7,320 tweets", ours, fastest, times[fastest], floor=10)


def without_a_peer() -> Iterator[Row]:
    """Each at a usual size, and at ten times it. A new model is timed until it has predicted."""
    texts, labels = tweets(100_000)
    model = NaiveBayes.train(texts, labels)
    coins = NaiveBayes.train(texts, labels, variant=Bernoulli())
    for scale in 1, 10:
        words, documents = 100_000 * scale, 10_000 * scale
        large, other = (
            NaiveBayes.train(*_texts_of_words(first, words)) for first in (0, words // 2)
        )
        some = texts[:documents], labels[:documents]
        calls: dict[str, Callable[[], object]] = {
            f"updated with 100 texts, {words:,} words": partial(
                _and_ready, large.updated, texts[:100], labels[:100]
            ),
            f"without 20 texts, {words:,} words": partial(
                _and_ready, large.without, *_texts_of_words(0, 400)
            ),
            f"merged, {words:,} words each": partial(_and_ready, large.merged, other),
            f"informative_words, {words:,} words": large.informative_words,
            f"explain, {10 * scale} tweets as one text": partial(
                model.explain, " ".join(texts[: 10 * scale])
            ),
            f"sample, multinomial, {documents:,} documents": partial(
                model.sample, documents, seed=0
            ),
            f"sample, Bernoulli, {documents:,} documents": partial(coins.sample, documents, seed=0),
            f"evaluate, {documents:,} tweets": partial(model.evaluate, *some),
            f"cross_validate, {documents:,} tweets": partial(cross_validate, *some),
        }
        for work, call in calls.items():
            yield Row(work, timed(call, budget=0.1)[0])


def _and_ready(make: Callable[..., NaiveBayes[str]], *arguments: object) -> NaiveBayes[str]:
    return ready(make(*arguments))


def _texts_of_words(first: int, count: int) -> tuple[list[str], list[str]]:
    starts = range(first, first + count, 20)
    texts = [" ".join(f"w{word}" for word in range(start, start + 20)) for start in starts]
    return texts, [("negative", "neutral", "positive")[s % 3] for s in starts]
