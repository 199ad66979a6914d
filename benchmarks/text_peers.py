"""The classifier beside scikit-learn and fastText, for the text suites."""

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchmarks.corpora import Corpus
from benchmarks.harness import Row, UnavailableError, timed
from probmodels import NaiveBayes, Tokenizer
from probmodels.naive_bayes import Multinomial, Variant

Answer = TypeVar("Answer")

_MULTINOMIAL = Multinomial()


class Contest:
    """One way to tokenize, on both sides. scikit-learn's time is its vectorizer's plus its model's.

    The vectorizer's matrices serve every variant. ``agreement`` is the least share of equal
    predictions: all of them for equal tokens.
    """

    def __init__(
        self,
        train: list[str],
        test: list[str],
        tokenizer: Tokenizer,
        /,
        agreement: float = 1.0,
        **vectorizer_options: Any,
    ) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        self.train, self.test, self.tokenizer, self.agreement = train, test, tokenizer, agreement
        vectorizer = CountVectorizer(**vectorizer_options)
        self.fitting, self.train_matrix = _peer_timed(lambda: vectorizer.fit_transform(train))
        self.transforming, self.test_matrix = _peer_timed(lambda: vectorizer.transform(test))

    def rows(
        self,
        work: str,
        labels: list[str],
        variant: Variant = _MULTINOMIAL,
        floors: tuple[float | None, float | None] = (10, 10),
        column: Callable[[list[str]], Iterable[str]] = list,
    ) -> Iterator[Row]:
        """A row for training and one for prediction. Only we are given a ``column``."""
        from sklearn import naive_bayes

        peer = getattr(naive_bayes, f"{type(variant).__name__}NB")()
        fitting, _ = _peer_timed(lambda: peer.fit(self.train_matrix, labels))
        predicting, theirs = _peer_timed(lambda: peer.predict(self.test_matrix))
        train, truth, test = map(column, (self.train, labels, self.test))
        training, model = timed(lambda: trained(train, truth, self.tokenizer, variant), 0.6)
        answering, ours = timed(lambda: model.predict(test), 0.6)
        # Exact ties apart, which rounding breaks either way.
        if (share := np.mean(np.array(ours) == theirs)) < self.agreement - 1e-4:
            raise AssertionError(f"{work}: only {share:.2%} of the predictions agree")
        yield Row(f"Train, {work}", training, "scikit-learn", self.fitting + fitting, floors[0])
        total = self.transforming + predicting
        yield Row(f"Predict, {work}", answering, "scikit-learn", total, floors[1])

    def column_rows(self, work: str, labels: list[str], floor: float) -> Iterator[Row]:
        """Texts and labels in columns. scikit-learn keeps its lists, which it reads fastest."""
        import pandas as pd
        import polars as pl
        import pyarrow as pa

        for name, column in ("Arrow", pa.array), ("pandas", pd.Series), ("polars", pl.Series):
            yield from self.rows(f"{work} in {name}", labels, floors=(floor, floor), column=column)


def trained(
    texts: Iterable[str],
    labels: Iterable[str],
    tokenizer: Tokenizer,
    variant: Variant = _MULTINOMIAL,
) -> NaiveBayes[str]:
    return ready(NaiveBayes.train(texts, labels, tokenizer=tokenizer, variant=variant))


def ready(model: NaiveBayes[str]) -> NaiveBayes[str]:
    """Predict once, so that the model's lazy tables are paid for."""
    model.predict(["text"])
    return model


def fasttext_model(corpus: Corpus) -> Any:
    """A model of ten dimensions, the size in fastText's paper, which is faster than its default."""
    try:
        import fasttext
    except ImportError:
        raise UnavailableError("fastText is not installed") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "train.txt")
        lines = (f"__label__{label} {text}\n" for text, label in zip(*corpus, strict=True))
        path.write_text("".join(lines), encoding="utf-8")
        return fasttext.train_supervised(str(path), dim=10, epoch=2, thread=1, verbose=0)


def accuracy(predicted: Sequence[str], labels: Sequence[str]) -> float:
    return float(np.mean(np.array(predicted) == np.array(labels)))


def _peer_timed(call: Callable[[], Answer]) -> tuple[float, Answer]:
    """The best of the first call and two warm ones. A step of over three seconds runs once."""
    seconds, answer = timed_once(call)
    if seconds < 3:
        seconds = min(seconds, timed_once(call)[0], timed_once(call)[0])
    return seconds, answer


def timed_once(call: Callable[[], Answer]) -> tuple[float, Answer]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer
