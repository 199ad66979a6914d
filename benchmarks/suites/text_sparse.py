"""Classifiers whose tables are mostly zeros, and learning from one text at a time."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.corpora import Corpus, tweets
from benchmarks.harness import Row, public_data, timed

_STEPS = 20_000


def run() -> Iterator[Row]:
    # First, since a new process is never reported smaller than this one.
    work = "Peak memory, 75 languages by `CharacterNgrams(1, 4)`: train and predict"
    yield Row(work, _peak_memory(_languages), ceiling=400, unit="MB")
    work = (
        "Peak memory, 5,000 labels and 300,000 words: train, explain, update, save, load, predict"
    )
    yield Row(work, _peak_memory(_many_labels), unit="MB")
    yield from _against_scikit_learn()
    yield from _one_at_a_time()


def _peak_memory(job: Callable[[], None]) -> float:
    """Of a whole process, after one that fills the kernel cache."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        pool.apply(job)
        return pool.apply(_megabytes, (job,))


def _megabytes(job: Callable[[], None]) -> float:
    job()
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _languages() -> None:
    from probmodels import NaiveBayes
    from probmodels.tokenizers import CharacterNgrams

    train, test = Corpus([], []), Corpus([], [])
    for path in sorted((public_data() / "languages").glob("*.txt")):
        for row, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
            part = test if row % 5 == 4 else train
            part.texts.append(line)
            part.labels.append(path.stem)
    model = NaiveBayes.train(*train, tokenizer=CharacterNgrams(1, 4))
    _require_right(model.predict(test.texts), test.labels, 0.96)


def _many_labels() -> None:
    """Half of each text is words that all labels use, and half is from its own 60."""
    from probmodels import NaiveBayes, load, save

    rng = np.random.default_rng(0)
    truth = np.arange(105_000) % 5000
    texts = []
    for label in truth.tolist():
        words = np.append(rng.zipf(1.3, 15) % 20_000, 60 * label + rng.integers(60, size=15))
        texts.append(" ".join(f"w{word}" for word in words.tolist()))
    labels = [f"label {label}" for label in truth.tolist()]
    model = NaiveBayes.train(texts[:100_000], labels[:100_000])
    model.explain(texts[0])
    with tempfile.TemporaryDirectory() as folder:
        save(model.updated(["new words"], ["new label"]), Path(folder, "many.model"))
        loaded: NaiveBayes[str] = load(Path(folder, "many.model"), NaiveBayes)
    _require_right(loaded.predict(texts[100_000:]), labels[100_000:], 0.99)


def _require_right(predicted: list[str], labels: list[str], least: float) -> None:
    if (share := np.mean(np.array(predicted) == np.array(labels))) < least:
        raise AssertionError(f"only {share:.2%} of the predictions are right")


def _against_scikit_learn() -> Iterator[Row]:
    from benchmarks.text_peers import Contest
    from probmodels.tokenizers import Words

    contest = Contest(tweets(150_000).texts, tweets(150_000, seed=1).texts, Words(), agreement=0.85)
    yield from contest.rows("150,000 tweets, 200 labels", tweets(150_000, 200).labels)


def _one_at_a_time() -> Iterator[Row]:
    """The mean of a long run, so that it includes each copy of the counts that falls due."""
    from probmodels import NaiveBayes

    start, stream = tweets(2000), tweets(_STEPS, seed=1)
    for extra in 0, 100_000, 1_000_000:
        rare = [" ".join(f"w{row}x{word}" for word in range(100)) for row in range(extra // 100)]
        texts, labels = start.texts + rare, start.labels + (start.labels * 5)[: len(rare)]
        model = first = NaiveBayes.train(texts, labels)
        timed(lambda: first.updated(["warm"], labels[:1]).predict_one("warm"), 0.01)  # noqa: B023
        began = time.perf_counter()
        for text, label in zip(*stream, strict=True):
            model.predict_one(text)
            model = model.updated([text], [label])
        seconds = (time.perf_counter() - began) / _STEPS
        whole = NaiveBayes.train(texts + stream.texts, labels + stream.labels)
        if model.predict(stream.texts[:50]) != whole.predict(stream.texts[:50]) or model != whole:
            raise AssertionError("updating differs from training at once")
        work = f"Predict a tweet, then update with it, from {len(first.vocabulary):,} words"
        yield Row(work, seconds, ceiling=0.4e-3)
