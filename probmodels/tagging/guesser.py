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
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import load, store
from probmodels.tagging.back_off import BackOff
from probmodels.tagging.counts import T, TagCounts, summed
from probmodels.tagging.entities import Scheme, SpanTags, free_tags
from probmodels.tagging.spelling import COLUMNS, FOLDED, KIND, PREFIXES, SHAPES, SUFFIXES, Spelling
from probmodels.trellis.sparse_rows import SparseRows, place_of

#: The columns of a table of candidates, in which each word's lie together, likeliest first. The
#: first has their number, and how much was left out (see ``_guess``); the others have zeros there.
#: Each then has a tag, its score and its two cues. One array costs one trip to memory.
COUNT, LEFT_OUT, TAG, SCORE, CUES = range(5)
WIDTH = CUES + 2

#: Feature f has ``tags`` and their ``weights`` at ``offsets[f : f + 2]``; then both tag priors;
#: then the sparse rows of the cues; then a scheme's free tags, of which each list has one.
_Table: TypeAlias = tuple[Ints, Ints, Floats, Floats, int, Ints, Floats, Ints]

MOST_CANDIDATES = 8
# A tag is live if it is at least this likely, relative to the word's likeliest.
_LEAST_RATIO = 0.01

_SUFFIX, _PREFIX = BackOff(2.0, 2.0), BackOff(3.0, 4.0)
_SHAPE, _WORD = BackOff(3.0, 1.0), BackOff(0.5, 0.5)
_PREFIX_POWER = 0.5


class Guesser:
    """Shortlists tags. A score is log P(word | tag), up to a term for the word alone."""

    __slots__ = ("_spelling", "_table", "_tag_count")

    def __init__(
        self, counts: TagCounts[T], spelling: Spelling, cues: SparseRows, scheme: Scheme | None
    ) -> None:
        self._spelling, self._tag_count = spelling, len(counts.tags)
        spans, free = None, np.empty(0, np.int64)
        if scheme is not None:
            spans = SpanTags(counts.tags)
            (free,) = free_tags(spans.legal(scheme)).nonzero()
        self._table = *_weights(counts, spelling, spans), *cues, free

    def known(self) -> Floats:
        """The candidates of each word of the vocabulary."""
        return self._candidates(self._spelling.vocabulary_features, self._spelling.count).copy()

    def unknown(self, words: list[str]) -> Floats:
        """The candidates of words that training never saw."""
        return self._candidates(self._spelling.features(words), 0)

    def _candidates(self, features: Ints, first_word: int) -> Floats:
        found = np.empty((len(features) * MOST_CANDIDATES + 1, WIDTH))
        return found[: _guess(self._table, features, first_word, np.empty(self._tag_count), found)]


def _weights(
    counts: TagCounts[T], spelling: Spelling, spans: SpanTags | None
) -> tuple[Ints, Ints, Floats, Floats]:
    """The rows of the spelling's features, and then a row for each word of the vocabulary."""
    tag_count = len(counts.tags)
    keys, seen = summed(counts.windows[:, 0] * tag_count + counts.windows[:, 2], counts.occurrences)
    words, tags = np.divmod(keys, tag_count)
    if spans is not None:
        words, tags, seen = spans.lent(words, tags, seen)
    features = spelling.vocabulary_features[words]
    shares = seen / np.bincount(words, seen)[words]
    by_word, by_token = normalize(summed(tags, shares)[1]), normalize(summed(tags, seen)[1])
    found: list[tuple[Ints, Floats]] = []

    def tally(rows: Ints, amounts: Floats, back_off: BackOff) -> tuple[Ints, Ints, Floats, Floats]:
        """The (row, tag) keys, each entry's place among them, and their back-off."""
        keys, places = np.unique(rows * tag_count + tags, return_inverse=True)
        totals, row = np.bincount(places, amounts).astype(np.float64, copy=False), keys // tag_count
        totals[row == 0] = 0  # The word is too short to have this feature.
        return keys, places, *back_off(row, totals)

    def refine(estimate: Floats, columns: range, back_off: BackOff, power: float) -> Floats:
        """Carry each entry's P(tag) through a run of features, and note the factor of each."""
        for column in columns:
            rows = features[:, column]
            keys, places, gains, kept = tally(rows, shares, back_off)
            factors = np.empty(len(keys))
            factors[places] = 1 + gains[places] / estimate
            found.append((keys[gains > 0], factors[gains > 0] ** power))
            estimate = kept[rows] * (estimate + gains[places])
        return estimate

    by_kind = refine(by_word[tags], range(KIND, SUFFIXES), _SUFFIX, 1)
    refine(by_kind, range(SUFFIXES, PREFIXES), _SUFFIX, 1)
    refine(by_word[tags], range(PREFIXES, SHAPES), _PREFIX, _PREFIX_POWER)
    refine(by_kind, range(SHAPES, COLUMNS), _SHAPE, 1)
    for rows in features[:, FOLDED], spelling.count + words:
        keys, _, gains, _ = tally(rows, seen, _WORD)
        found.append((keys, gains))

    keys, weights = summed(*map(np.concatenate, zip(*found, strict=True)))
    offsets = np.bincount(keys // tag_count + 1).cumsum()
    return offsets, keys % tag_count, weights, np.stack([by_word, np.log(by_token)])


@one_signature
@fused_kernel
def _guess(table: _Table, features: Ints, first_word: int, odds: Floats, found: Floats) -> int:
    """Fill ``found``, and return how many rows that took.

    Word w's own counts are in row ``first_word + w`` of the table, unless ``first_word`` is 0.
    What is left out is measured on square roots, since Naive Bayes underrates unlikely tags.
    """
    rows, row_tags, weights, priors, width, cue_blocks, unseen, free = table
    size = 0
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

        best = roots = kept_roots = 0.0
        for tag in range(len(odds)):
            best = max(best, odds[tag])
        for tag in range(len(odds)):
            roots += math.sqrt(odds[tag])
        first, least, safe = size, best * _LEAST_RATIO, -1
        for tag in free:
            safe = tag if safe < 0 or odds[tag] > odds[safe] else safe
        for tag in range(len(odds)):
            # The likeliest free tag leads, where no cut takes it, so a legal path remains.
            if (rank := math.inf if tag == safe else odds[tag]) >= least:
                at = size
                while at > first and found[at - 1, SCORE] < rank:
                    found[at, TAG], found[at, SCORE] = found[at - 1, TAG], found[at - 1, SCORE]
                    at -= 1
                found[at, TAG], found[at, SCORE] = tag, rank
                size = min(size + 1, first + MOST_CANDIDATES)

        for at in range(first, size):
            tag = math.trunc(found[at, TAG])
            kept_roots += math.sqrt(odds[tag])
            score = math.log(odds[tag] / best) - priors[1, tag]
            for column in range(FOLDED, KIND + 1):
                cue = place_of(width, cue_blocks, features[word, column], tag)
                score += unseen[cue]  # Without a cue this is the spare at the end, which is 0.
                found[at, CUES + column] = cue
            found[at, COUNT], found[at, LEFT_OUT], found[at, SCORE] = 0, 0, score
        found[first, COUNT] = size - first
        if size - first < len(odds):
            found[first, LEFT_OUT] = max(1 - kept_roots / roots, 0.0)
    return size
