"""The default classifier on 300,000 tweets, against scikit-learn's defaults and fastText."""

from collections.abc import Iterator

from benchmarks.corpora import Corpus, tweets
from benchmarks.harness import Row, timed
from benchmarks.text_peers import Contest, accuracy, fasttext_model, trained
from probmodels.naive_bayes import Bernoulli, Complement
from probmodels.tokenizers import Words

COUNT = 300_000


def run() -> Iterator[Row]:
    train, test = tweets(COUNT), tweets(COUNT, seed=1)
    # The two default tokenizers differ in contractions, emoji and words of one letter.
    contest = Contest(train.texts, test.texts, Words(), agreement=0.85)
    yield from contest.rows(f"{COUNT:,} tweets", train.labels)
    yield from contest.column_rows("tweets", train.labels, 20)
    for variant in Bernoulli(), Complement():
        yield from contest.rows(f"tweets, {type(variant).__name__}", train.labels, variant)
    for labels in 2, 20, 200:
        yield from contest.rows(f"tweets, {labels} labels", tweets(COUNT, labels).labels)
    del contest
    yield from _against_fasttext(train, test)


def _against_fasttext(train: Corpus, test: Corpus) -> Iterator[Row]:
    """The models differ, so the check is that both have learnt the labels."""
    model, peer = trained(*train, Words()), fasttext_model(train)
    ours, predicted = timed(lambda: model.predict(test.texts), 1)
    theirs, (answers, _) = timed(lambda: peer.predict(test.texts))
    stripped = [answer[0].removeprefix("__label__") for answer in answers]
    if min(accuracy(predicted, test.labels), accuracy(stripped, test.labels)) < 0.8:
        raise AssertionError("a model has not learnt the tweets")
    yield Row(f"Predict, {COUNT:,} tweets", ours, "fastText", theirs, 5)

    # fastText's own wrapper for one text fails on NumPy 2, so this times the binding beneath it.
    texts, predict = test.texts[:20_000], peer.f.predict
    ours, _ = timed(lambda: [model.predict_one(text) for text in texts])
    theirs, _ = timed(lambda: [predict(text + "\n", 1, 0.0, "strict") for text in texts])
    yield Row("`predict_one`, a tweet", ours / len(texts), "fastText", theirs / len(texts), 1)
