"""Which tags a word may have: Naive Bayes on its spelling, corrected by its own counts.

    P(tag | word) ∝ P(tag | kind, suffix) × P(tag | shape) / P(tag | kind)
                                          × (P(tag | prefix) / P(tag)) ^ 0.5

A word's suffixes are far from independent, so each is smoothed towards the next shorter one and
only the longest enters the product; likewise prefixes and shapes. That still comes to a bias and
one sparse table of factors. Each distinct word counts once, since new words resemble rare ones.
The result is then the prior for the tags seen with the word in any case, and with the word itself.
"""

import math
from typing import TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints, normalize
from probmodels.compiled import fused_kernel
from probmodels.compiled.lanes import load, store
from probmodels.tagging.counts import T, TagCounts, summed
from probmodels.tagging.spelling import COLUMNS, FOLDED, KIND, PREFIXES, SHAPES, SUFFIXES, Spelling

#: Word w has ``features[w]``, and ``tags`` and their ``log_scores`` at ``offsets[w : w + 2]``,
#: likeliest first: ``(features, offsets, tags, log_scores)``.
Entries: TypeAlias = tuple[Ints, Ints, Ints, Floats]
#: Feature f has ``tags`` and their ``weights`` at ``offsets[f : f + 2]``; then both tag priors.
_Table: TypeAlias = tuple[Ints, Ints, Floats, Floats]

MOST_CANDIDATES = 8
# A tag is live if it is at least this likely, relative to the word's likeliest.
_LEAST_RATIO = 0.01

# How many counts a coarser estimate is worth: so many, and so many for each tag seen.
_SUFFIX_DOUBT = 3.0, 3.0
_PREFIX_DOUBT = _SHAPE_DOUBT = 3.0, 1.0
_WORD_DOUBT = 0.5, 0.5
_PREFIX_POWER = 0.5


class Guesser:
    """Shortlists tags. A score is log P(word | tag), up to a term for the word alone."""

    __slots__ = ("_spelling", "_table", "_tag_count", "known")

    def __init__(self, counts: TagCounts[T], words: list[str]) -> None:
        self._spelling, self._tag_count = Spelling(words), len(counts.tags)
        self._table = _table(counts, self._spelling)
        #: The entries of the vocabulary.
        self.known = self._entries(self._spelling.vocabulary_features, self._spelling.count)

    def guess(self, words: list[str]) -> Entries:
        """The entries of words that training never saw."""
        return self._entries(self._spelling.features(words), 0)

    def _entries(self, features: Ints, first_word: int) -> Entries:
        room = len(features) * MOST_CANDIDATES + 1
        offsets, tags = np.empty(len(features) + 1, np.int64), np.empty(room, np.int64)
        entries = features, offsets, tags, np.empty(room + self._tag_count)
        _guess(self._table, first_word, entries)
        return entries


def _table(counts: TagCounts[T], spelling: Spelling) -> _Table:
    """The rows of the spelling's features, and then a row for each word of the vocabulary."""
    tag_count = len(counts.tags)
    keys, seen = summed(counts.windows[:, 0] * tag_count + counts.windows[:, 2], counts.occurrences)
    words, tags = np.divmod(keys, tag_count)
    features = spelling.vocabulary_features[words]
    shares = seen / np.bincount(words, seen)[words]
    by_word, by_token = normalize(np.bincount(tags, shares)), normalize(np.bincount(tags, seen))
    found: list[tuple[Ints, Floats]] = []

    def tally(rows: Ints, amounts: Floats, doubt: tuple[float, float]) -> tuple[Ints, Ints, Floats]:
        """The (row, tag) keys, each entry's place among them, and their counts over the doubt."""
        keys, places = np.unique(rows * tag_count + tags, return_inverse=True)
        totals, row = np.bincount(places, amounts), keys // tag_count
        totals[row == 0] = 0  # The word is too short to have this feature.
        kinds = np.bincount(row, np.minimum(totals, 1))[row]
        return keys, places, totals / (doubt[0] + doubt[1] * kinds)

    def refine(
        estimate: Floats, columns: range, doubt: tuple[float, float], power: float
    ) -> Floats:
        """Carry each entry's P(tag) through a run of features, and note the factor of each."""
        for column in columns:
            rows = features[:, column]
            keys, places, gains = tally(rows, shares, doubt)
            factors = np.empty(len(keys))
            factors[places] = 1 + gains[places] / estimate
            found.append((keys[gains > 0], factors[gains > 0] ** power))
            estimate = (estimate + gains[places]) / (
                1 + np.bincount(keys // tag_count, gains)[rows]
            )
        return estimate

    by_kind = refine(by_word[tags], range(KIND, SUFFIXES), _SUFFIX_DOUBT, 1)
    refine(by_kind, range(SUFFIXES, PREFIXES), _SUFFIX_DOUBT, 1)
    refine(by_word[tags], range(PREFIXES, SHAPES), _PREFIX_DOUBT, _PREFIX_POWER)
    refine(by_kind, range(SHAPES, COLUMNS), _SHAPE_DOUBT, 1)
    for rows in features[:, FOLDED], spelling.count + words:
        keys, _, gains = tally(rows, seen, _WORD_DOUBT)
        found.append((keys, gains))

    keys, weights = summed(*map(np.concatenate, zip(*found, strict=True)))
    offsets = np.bincount(keys // tag_count + 1).cumsum()
    return offsets, keys % tag_count, weights, np.stack([by_word, np.log(by_token)])


@fused_kernel
def _guess(table: _Table, first_word: int, entries: Entries) -> None:
    """Word w's own counts are in row ``first_word + w``, unless ``first_word`` is 0.

    The end of ``log_scores`` is scratch space, with a cell for each tag.
    """
    rows, row_tags, weights, priors = table
    features, offsets, tags, scores = entries
    odds = scores[len(tags) :]
    offsets[0] = size = 0
    for word in range(len(features)):
        for tag in range(len(odds)):
            odds[tag] = priors[0, tag]
        for column in range(KIND, COLUMNS):
            row = features[word, column]
            for at in range(load(rows, row), load(rows, row + 1)):
                tag = load(row_tags, at)
                store(odds, tag, load(odds, tag) * load(weights, at))

        row = features[word, FOLDED]
        for _ in range(2 if first_word else 1):
            total = 0.0
            for tag in range(len(odds)):
                total += odds[tag]
            for at in range(load(rows, row), load(rows, row + 1)):
                tag = load(row_tags, at)
                store(odds, tag, load(odds, tag) + total * load(weights, at))
            row = first_word + word

        best = 0.0
        for tag in range(len(odds)):
            best = max(best, odds[tag])
        first, least = size, best * _LEAST_RATIO
        for tag in range(len(odds)):
            if odds[tag] >= least:
                at = size
                while at > first and scores[at - 1] < odds[tag]:
                    scores[at], tags[at] = scores[at - 1], tags[at - 1]
                    at -= 1
                scores[at], tags[at] = odds[tag], tag
                size = min(size + 1, first + MOST_CANDIDATES)
        for at in range(first, size):
            scores[at] = math.log(scores[at] / best) - priors[1, tags[at]]
        offsets[word + 1] = size
