"""``tune`` against GridSearchCV, its accuracy on the public sets, and the calls without a peer."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.corpora import NAMES, labelled, tweets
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
    yield from quality()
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


def quality() -> Iterator[Row]:
    """Test errors of the default search. Only the training texts choose and calibrate."""
    errors = []
    for name in NAMES:
        texts, labels, new_texts, new_labels = labelled(name)
        seconds, model = timed_once(lambda: ready(tune(texts, labels).model))  # noqa: B023
        yield Row(f"{name}: tune, default search", seconds)
        result = model.evaluate(new_texts, new_labels)
        bayes, svm = (
            100 * (1 - make_pipeline(*steps).fit(texts, labels).score(new_texts, new_labels))
            for steps in ((CountVectorizer(), MultinomialNB()), (TfidfVectorizer(), LinearSVC()))
        )
        errors.append((error := 100 * (1 - result.accuracy), svm))
        yield Row(
            f"{name}: test error", error, "MultinomialNB", bayes, ceiling=bayes + 0.5, unit="%"
        )
        yield Row(f"{name}: calibration error", result.calibration_error, ceiling=0.04, unit="")
    ours, theirs = np.mean(errors, axis=0).tolist()
    yield Row("mean test error", ours, "TF-IDF + LinearSVC", theirs, ceiling=15.9, unit="%")


def without_a_peer() -> Iterator[Row]:
    """Each at a usual size, and at ten times it. A new model is timed until it has predicted."""
    texts, labels = tweets(100_000)
    model = NaiveBayes.train(texts, labels)
    coins = NaiveBayes.train(texts, labels, variant=Bernoulli())
    for scale in 1, 10:
        words, documents = 100_000 * scale, 10_000 * scale
        large, other = (_model_of_words(first, words) for first in (0, words // 2))
        some = texts[:documents], labels[:documents]
        calls: dict[str, Callable[[], object]] = {
            f"updated with 100 texts, {words:,} words": partial(
                _and_ready, large.updated, texts[:100], labels[:100]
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


def _model_of_words(first: int, count: int) -> NaiveBayes[str]:
    starts = range(first, first + count, 20)
    texts = (" ".join(f"w{word}" for word in range(start, start + 20)) for start in starts)
    return NaiveBayes.train(texts, [("negative", "neutral", "positive")[s % 3] for s in starts])
