"""The classifier on long articles and on non-Latin text, against scikit-learn."""

from collections.abc import Iterator

from benchmarks.corpora import articles, cyrillic, non_latin
from benchmarks.harness import Row
from benchmarks.text_peers import Contest
from probmodels.naive_bayes import Bernoulli, Complement
from probmodels.tokenizers import Words


def run() -> Iterator[Row]:
    texts, labels = articles(6000)
    contest = Contest(texts, articles(6000, seed=1).texts, Words(), agreement=0.85)
    yield from contest.rows("6,000 articles of 800 words", labels)
    yield from contest.column_rows("articles", labels, 15)
    for variant in Bernoulli(), Complement():
        yield from contest.rows(f"articles, {type(variant).__name__}", labels, variant)

    texts, labels = cyrillic(150_000)
    contest = Contest(texts, cyrillic(150_000, seed=1).texts, Words(), agreement=0.85)
    yield from contest.rows("150,000 Cyrillic tweets", labels)
    yield from contest.column_rows("Cyrillic tweets", labels, 15)

    # scikit-learn's default cuts Thai at every vowel mark, into fewer and different tokens.
    texts, labels = non_latin(150_000)
    contest = Contest(texts, non_latin(150_000, seed=1).texts, Words(), agreement=0.7)
    yield from contest.rows("150,000 Thai messages", labels)
    yield from contest.column_rows("Thai messages", labels, 15)
