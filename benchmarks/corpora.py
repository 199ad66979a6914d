"""The public labelled sets with their splits, and large corpora grown from them."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import public_data

NAMES = ("airline", "sms", "r8", "rt-polarity", "thai")

_CYRILLIC = "абцдефгхийклмнопщрстувшжыз"
_THAI = "กขคงจชซดตถทนบปผพฟมยรลวสหอฮ"


class Split(NamedTuple):
    train_texts: list[str]
    train_labels: list[str]
    test_texts: list[str]
    test_labels: list[str]


class Corpus(NamedTuple):
    texts: list[str]
    labels: list[str]


def labelled(name: str, folder: Path | None = None) -> Split:
    """One of ``NAMES``. Where a set has no split of its own, every fifth row is test."""
    home = (folder or public_data()) / name
    match name:
        case "airline":
            parts = ("train_data", "train_labels", "test_data", "test_labels")
            return Split(*(_lines(home / f"{part}.txt") for part in parts))
        case "r8":
            train, test = (_tabbed(home / f"r8-{part}-all-terms.txt") for part in ("train", "test"))
            return Split(*train, *test)
        case "sms":
            return _every_fifth(_tabbed(home / "SMSSpamCollection"))
        case "rt-polarity":
            files = sorted(home.glob("rt-polarity.*"))
            return _every_fifth(_by_label({f.suffix[1:]: _lines(f, "latin-1") for f in files}))
        case "thai":
            return _every_fifth(_by_label({f.stem: _lines(f) for f in sorted(home.glob("*.txt"))}))
    raise ValueError(f"{name!r} is not one of {NAMES}")


def tweets(count: int, labels: int = 3, seed: int = 0) -> Corpus:
    """Airline tweets, of about 18 words each."""
    return _grown(_whole("airline"), count, labels, seed, string.ascii_lowercase)


def articles(count: int, labels: int = 8, seed: int = 0) -> Corpus:
    """Runs of eight Reuters stories on one topic, of about 800 words each."""
    stories = sorted(zip(*_whole("r8"), strict=True), key=lambda story: story[1])
    runs = [stories[start : start + 8] for start in range(0, len(stories), 8)]
    source = Corpus([" ".join(text for text, _ in run) for run in runs], [r[0][1] for r in runs])
    return _grown(source, count, labels, seed, string.ascii_lowercase)


def non_latin(count: int, labels: int = 4, seed: int = 0) -> Corpus:
    """Thai messages, which have no spaces between words."""
    return _grown(_whole("thai"), count, labels, seed, _THAI)


def cyrillic(count: int, labels: int = 3, seed: int = 0) -> Corpus:
    """The tweets respelt letter for letter: spaced words of two bytes a letter."""
    letters = str.maketrans(string.ascii_letters, _CYRILLIC + _CYRILLIC.upper())
    texts, names = _whole("airline")
    source = Corpus([text.translate(letters) for text in texts], names)
    return _grown(source, count, labels, seed, _CYRILLIC)


def _grown(source: Corpus, count: int, labels: int, seed: int, alphabet: str) -> Corpus:
    """Resample texts, giving each word that the source holds only once a Zipf-distributed ending.

    Plain repetition would freeze the vocabulary. This way it keeps growing, as by Heaps' law.
    """
    rng = np.random.default_rng(seed)
    word = re.compile(r"[\w\u0e00-\u0e7f]+")
    frequency = Counter(found for text in source.texts for found in word.findall(text.lower()))
    templates = [
        word.sub(lambda found: found[0] + "%s" * (frequency[found[0].lower()] == 1), escaped)
        for escaped in (text.replace("%", "%%") for text in source.texts)
    ]
    gaps = [template.replace("%%", "").count("%s") for template in templates]
    picks = rng.integers(len(templates), size=count).tolist()
    ranks = rng.zipf(1.3, sum(gaps[pick] for pick in picks)) - 1
    endings = map(_speller(alphabet), ranks.tolist())
    texts = [templates[pick] % tuple(islice(endings, gaps[pick])) for pick in picks]
    names = _relabelled(source.labels, labels)
    return Corpus(texts, [names[pick] for pick in picks])


def _speller(alphabet: str) -> Callable[[int], str]:
    def spell(rank: int) -> str:
        rest, letter = divmod(rank % len(alphabet) ** 4, len(alphabet))
        return alphabet[letter] + spell(rest) if rest or letter else ""

    return spell


def _relabelled(labels: Sequence[str], wanted: int) -> list[str]:
    """The source's labels, merged or divided into the number wanted."""
    names = sorted(set(labels))
    if wanted == len(names):
        return list(labels)
    parts = -(-wanted // len(names))
    return [
        f"label {(names.index(label) * parts + row % parts) % wanted}"
        for row, label in enumerate(labels)
    ]


def _whole(name: str) -> Corpus:
    split = labelled(name)
    return Corpus(split.train_texts + split.test_texts, split.train_labels + split.test_labels)


def _lines(path: Path, encoding: str = "utf-8") -> list[str]:
    # Not str.splitlines, which also breaks at characters that occur inside these texts.
    with path.open(encoding=encoding) as file:
        return [line.removesuffix("\n") for line in file]


def _tabbed(path: Path) -> Corpus:
    rows = [line.split("\t", 1) for line in _lines(path)]
    return Corpus([text for _, text in rows], [label for label, _ in rows])


def _by_label(texts: dict[str, list[str]]) -> Corpus:
    return Corpus(
        [text for group in texts.values() for text in group],
        [label for label, group in texts.items() for _ in group],
    )


def _every_fifth(corpus: Corpus) -> Split:
    train = ([item for row, item in enumerate(column) if row % 5 != 4] for column in corpus)
    return Split(*train, *(column[4::5] for column in corpus))
