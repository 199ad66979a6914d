"""The classifier at scale: peak memory, two threads, and a vocabulary of a million words."""

import multiprocessing
import resource
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.corpora import tweets
from benchmarks.harness import Row, timed

MILLION = 1_000_000


def run() -> Iterator[Row]:
    yield _peak_memory()
    yield from _two_threads()
    yield _large_vocabulary()


def _peak_memory() -> Row:
    """Whole processes, imports included, that each stream the same file."""
    with tempfile.TemporaryDirectory() as folder:
        _in_new_process(_write_tweets, Path(folder))
        _in_new_process(_train_ours, Path(folder))  # Fills the kernel cache.
        ours, theirs = (_in_new_process(job, Path(folder)) for job in (_train_ours, _train_theirs))
    return Row(
        "Peak memory, training on a million tweets", ours, "scikit-learn", theirs, 4, unit="MB"
    )


def _in_new_process(job: Callable[[Path], None], folder: Path) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_megabytes, (job, folder))


def _megabytes(job: Callable[[Path], None], folder: Path) -> float:
    job(folder)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _write_tweets(folder: Path) -> None:
    for name, lines in zip(("texts", "labels"), tweets(MILLION), strict=True):
        (folder / name).write_text("\n".join(lines), encoding="utf-8")


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        yield from map(str.rstrip, file)


def _train_ours(folder: Path) -> None:
    from probmodels import NaiveBayes

    NaiveBayes.train(_lines(folder / "texts"), _lines(folder / "labels")).predict(["thanks"])


def _train_theirs(folder: Path) -> None:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    counts = CountVectorizer().fit_transform(_lines(folder / "texts"))
    MultinomialNB().fit(counts, list(map(sys.intern, _lines(folder / "labels"))))


def _two_threads() -> Iterator[Row]:
    import pyarrow as pa

    from probmodels import NaiveBayes

    model, listed = NaiveBayes.train(*tweets(300_000)), tweets(300_000, seed=1).texts
    for form, texts in ("a list", listed), ("Arrow", pa.array(listed)):
        for call in model.predict, model.predict_proba:
            one, alone = timed(lambda: call(texts), 1.5)  # noqa: B023
            two, shared = timed(lambda: call(texts, workers=2), 1.5)  # noqa: B023
            if not np.array_equal(alone, shared):
                raise AssertionError("two threads changed the answer")
            work = f"`{call.__name__}`, 300,000 tweets in {form}, `workers=2`"
            yield Row(work, two, "one thread", one, 1.7)


def _large_vocabulary() -> Row:
    from probmodels.tokenizers import Vocabulary

    words = Vocabulary(f"w{row}x{word}" for row in range(MILLION // 100) for word in range(100))
    seconds, _ = timed(lambda: Vocabulary.from_arrays(words.text, words.offsets))
    return Row("Check and index a million words, as loading does", seconds, ceiling=0.3)
