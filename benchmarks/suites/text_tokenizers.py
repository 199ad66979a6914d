"""The classifier with other tokenizers, against scikit-learn making the very same tokens."""

from collections.abc import Iterator

from benchmarks.corpora import tweets
from benchmarks.harness import Row, timed
from benchmarks.text_peers import Contest, trained
from probmodels.tokenizers import (
    CharacterNgrams,
    Mapped,
    Regex,
    StopWords,
    Tweets,
    Whitespace,
    WordNgrams,
)

COUNT = 100_000


def lower_split(text: str) -> list[str]:
    return text.lower().split()


def run() -> Iterator[Row]:
    (train, labels), test = tweets(COUNT), tweets(COUNT, seed=1).texts
    split = Contest(train, test, Whitespace(), analyzer=str.split)
    yield from split.rows(f"{COUNT:,} tweets, `Whitespace` against `str.split`", labels)

    plugin = Contest(train, test, lower_split, analyzer=lower_split)
    yield from plugin.rows("the same Python function on both sides", labels, floors=(2, 2))

    as_split = {"tokenizer": str.split, "token_pattern": None, "lowercase": False}
    bigrams = Contest(
        train, test, WordNgrams(1, 2, Whitespace()), 1, ngram_range=(1, 2), **as_split
    )
    yield from bigrams.rows("words and bigrams", labels)

    few = COUNT // 4
    grams = CharacterNgrams(2, 5, Whitespace())
    characters = Contest(
        train[:few], test[:few], grams, analyzer="char_wb", ngram_range=(2, 5), lowercase=False
    )
    yield from characters.rows(f"{few:,} tweets, 2 to 5 characters", labels[:few])

    for name, tokenizer in (
        ("`Tweets`", Tweets()),
        ("`Regex`", Regex(r"\w+")),
        ("`StopWords`", StopWords(["a", "the", "to"])),
        ("`Mapped`", Mapped(lambda word: word[:5])),
    ):
        seconds, _ = timed(lambda: trained(train, labels, tokenizer))  # noqa: B023
        yield Row(f"Train, {COUNT:,} tweets, {name}", seconds)
