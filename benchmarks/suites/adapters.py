"""The scikit-learn and Dask adapters, at a usual size and at ten times it."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask.bag
import numpy as np
import pandas
from dask.dataframe import from_pandas
from distributed import Client, LocalCluster
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import probmodels.dask
from benchmarks.corpora import tweets
from benchmarks.harness import Row, timed
from probmodels import HMM, NaiveBayes, baum_welch
from probmodels.emissions import Gaussian
from probmodels.sklearn import NaiveBayesClassifier, TokenCounter
from probmodels.tokenizers import Whitespace

_TOKENIZER = Whitespace()
_DIRECT = "one process, no Dask"
_SETTINGS = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,  # As the manual advises.
    "distributed.admin.large-graph-warning-threshold": "1GB",
}


def run() -> Iterator[Row]:
    corpora = [tweets(size) for size in (20_000, 200_000)]
    for texts, labels in corpora:
        yield from _estimators(texts, np.array(labels))
    with (
        dask.config.set(_SETTINGS),
        TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=folder,
        ) as cluster,
        Client(cluster),
    ):
        for texts, labels in corpora:
            yield from _classifying(texts, labels)
        for sequences in 250, 2500:
            yield _baum_welch(sequences)


def _estimators(texts: list[str], labels: Any) -> Iterator[Row]:
    size = f"{len(texts):,} tweets"
    ours = NaiveBayesClassifier(tokenizer=_TOKENIZER)
    theirs = make_pipeline(CountVectorizer(analyzer=str.split), MultinomialNB())
    fits = [
        timed(lambda: ours.fit(texts, labels).predict(texts[:1])),
        timed(lambda: theirs.fit(texts, labels).predict(texts[:1])),
    ]
    seconds, found = timed(lambda: ours.predict(texts))
    their_seconds, expected = timed(lambda: theirs.predict(texts))
    assert np.array_equal(found, expected)
    yield Row(f"Estimator fit and first answer, {size}", fits[0][0], "scikit-learn", fits[1][0], 10)
    yield Row(f"Estimator predict, {size}", seconds, "scikit-learn", their_seconds, 10)

    def in_parts() -> object:
        estimator, step = NaiveBayesClassifier(tokenizer=_TOKENIZER), len(texts) // 20
        for first in range(0, len(texts), step):
            estimator.partial_fit(texts[first : first + step], labels[first : first + step])
        return estimator.model_

    seconds, model = timed(in_parts)
    assert model == ours.model_
    yield Row(f"partial_fit in 20 parts, {size}", seconds)

    seconds, found = timed(lambda: TokenCounter(tokenizer=_TOKENIZER).fit_transform(texts))
    their_seconds, expected = timed(lambda: theirs[0].fit_transform(texts))
    assert np.array_equal(np.sort(found.sum(axis=0)), np.sort(np.ravel(expected.sum(axis=0))))
    yield Row(f"TokenCounter, {size}", seconds, "CountVectorizer", their_seconds)


def _classifying(texts: list[str], labels: list[Any]) -> Iterator[Row]:
    size, partitions = f"{len(texts):,} tweets", max(len(texts) // 50_000, 2)
    frame = from_pandas(pandas.DataFrame({"text": texts, "label": labels}), partitions).persist()
    bag = frame.to_bag().persist()
    direct, model = timed(lambda: NaiveBayes.train(texts, labels))
    for name, corpus in ("data frame", frame), ("bag", bag):
        seconds, found = timed(partial(probmodels.dask.train, corpus))
        assert found == model
        yield Row(f"Dask train on two workers, {name} of {size}", seconds, _DIRECT, direct)
    direct, expected = timed(lambda: model.predict(texts))
    seconds, guesses = timed(lambda: probmodels.dask.predict(model, frame["text"]).compute())
    assert guesses.tolist() == expected
    yield Row(f"Dask predict on two workers, {size}", seconds, _DIRECT, direct)


def _baum_welch(count: int) -> Row:
    states, rng = 16, np.random.default_rng(0)
    emission = Gaussian(np.arange(states), np.ones(states))
    hmm = HMM(np.full(states, 1 / states), rng.dirichlet(np.ones(states), states), emission)
    sequences = list(hmm.sample(count * 400, seed=0).observations.reshape(count, -1))
    bag = dask.bag.from_sequence(sequences, npartitions=2).persist()
    direct, expected = timed(lambda: baum_welch(hmm, sequences, max_iterations=5))
    seconds, found = timed(lambda: probmodels.dask.baum_welch(hmm, bag, max_iterations=5))
    assert np.allclose(found.log_likelihoods, expected.log_likelihoods, rtol=1e-10)
    work = f"Dask Baum-Welch on two workers, 5 iterations, {states} states, {count * 400:,} steps"
    return Row(work, seconds, _DIRECT, direct)
