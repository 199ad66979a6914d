"""The features of a word's spelling: its kind, endings, beginnings, shape and folded form.

Each feature is a number, and 0 is one that training never saw. Nothing here knows a language: all
comes from Unicode's character properties.
"""

import unicodedata
from itertools import compress, repeat

import numpy as np

from probmodels.arrays import Ints
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import Cells, load
from probmodels.tokenizers import characters
from probmodels.tokenizers.folding import fold
from probmodels.tokenizers.spans import LOSSLESS

_LONGEST_AFFIX = 6

# The columns of a word's features. Within a run, each refines the one before it.
FOLDED, KIND = 0, 1
SUFFIXES = KIND + 1
PREFIXES = SUFFIXES + _LONGEST_AFFIX
SHAPES = PREFIXES + _LONGEST_AFFIX
COLUMNS = SHAPES + 2

# The first features are the kinds of word. The root of all prefixes follows, then the folded forms.
_CAPITAL, _SMALL, _CASELESS, _DIGIT, _SYMBOL, _ALL_CAPITALS, _OTHER = range(1, 8)
_PREFIX_ROOT = _OTHER + 1
FIRST_FOLDED = _PREFIX_ROOT + 1

_CLASSES = {
    "Lu": _CAPITAL,
    "Lt": _CAPITAL,
    "Ll": _SMALL,
    "L": _CASELESS,
    "N": _DIGIT,
    "So": _SYMBOL,
}
_CODES = 1 << 22  # Characters lie in the lower half, and parts of shapes in the upper.
_IN_AFFIX, _IN_SHAPE = 0, _CODES // 2
_MOST_RUNS = 6
_LONG_WORD = 6
_ODD = 0x2545F4914F6CDD1D
_LONGEST_COMPOSED = 1000
_FEW_WORDS = 64


def composed(word: str) -> str:
    """One spelling (NFC) for the ways to encode the same letters."""
    # Sorting a run of marks takes quadratic time, and no real word is so long.
    return unicodedata.normalize("NFC", word) if len(word) < _LONGEST_COMPOSED else word


def are_composed(words: list[str]) -> bool:
    return unicodedata.is_normalized("NFC", "\0".join(words))


class _Classes(dict[int, int | None]):
    """For ``str.translate``: a character's class. Punctuation is itself, and marks are dropped."""

    def __missing__(self, point: int) -> int | None:
        category = unicodedata.category(chr(point))
        if (
            category == "Cn"
        ):  # Read as a later Python probably will, so that an upgrade is no change.
            category = characters.category(chr(point))
        found = _CLASSES.get(category) or _CLASSES.get(category[0]) or max(point, _OTHER)
        self[point] = None if category[0] == "M" else found
        return self[point]


_CLASS_OF = _Classes({0: 0})


class Spelling:
    """Numbers the features of a vocabulary, and then finds them in any word.

    Affixes and shapes are nodes of a trie, held as a hash table from (parent, character) to node.
    """

    __slots__ = ("_folded", "_seed", "_slots", "count", "vocabulary_features")

    def __init__(self, words: list[str]) -> None:
        folded, text = _described(words)
        self._folded = dict(zip(dict.fromkeys(folded), range(FIRST_FOLDED, 2**62), strict=False))
        self._seed = hash("probmodels")  # So that nobody can prepare collisions.
        first_node = FIRST_FOLDED + len(self._folded)
        nodes = (2 * _LONGEST_AFFIX + _MOST_RUNS + 2) * len(words)
        for _ in range(2):  # The first pass finds how small the table can be.
            self._slots = np.zeros(2 << (nodes * 3 // 2).bit_length(), np.int64)
            self.vocabulary_features = features = self._blank(folded)
            self.count = _trace(text, self._slots, self._seed, first_node, features)
            nodes = self.count - first_node

    def features(self, words: list[str]) -> Ints:
        """(words, COLUMNS)."""
        if (
            len(words) > _FEW_WORDS
            and any(plain := list(map(str.isascii, words)))
            and not all(plain)
        ):
            # Python translates ASCII ten times as fast, unless there is one other character in it.
            features, mask = np.empty((len(words), COLUMNS), np.int64), np.array(plain)
            for group in mask, ~mask:
                features[group] = self.features(list(compress(words, group.tolist())))
            return features
        folded, text = _described(words)
        features = self._blank(folded)
        _trace(text, self._slots, self._seed, 0, features)
        return features

    def _blank(self, folded: list[str]) -> Ints:
        features = np.zeros((len(folded), COLUMNS), np.int64)
        features[:, FOLDED] = list(map(self._folded.get, folded, repeat(0)))
        return features


def _described(words: list[str]) -> tuple[list[str], Cells]:
    """The folded words; and as code points those, then their classes, with a 0 after each word."""
    joined = "\0".join(words)
    folded = fold(joined)
    forms = folded.split("\0")
    if len(forms) != len(words):
        return _described([word.replace("\0", "\1") for word in words])
    text = f"{folded}\0{joined.translate(_CLASS_OF)}\0".encode("utf-32", LOSSLESS)
    return forms, np.frombuffer(text, np.int32)


def _child(slots: Ints, seed: int, parent: int, code: int, next_node: int) -> tuple[int, int]:
    """The node, or 0; and ``next_node``, which a new node takes unless it is 0."""
    if parent == 0:  # What was never seen has no children.
        return 0, next_node
    key, mask = parent * _CODES + code, len(slots) - 2
    slot = (key ^ seed) * _ODD >> 32 & mask
    while load(slots, slot) != key and load(slots, slot) != 0:
        slot = slot + 2 & mask
    if next_node and load(slots, slot) == 0:
        slots[slot], slots[slot + 1] = key, next_node
        next_node += 1
    return load(slots, slot + 1), next_node


@one_signature
@kernel
def _trace(text: Cells, slots: Ints, seed: int, next_node: int, features: Ints) -> int:
    """Fill every column but ``FOLDED``. Unless ``next_node`` is 0, number new nodes from it."""
    start = shape = 1  # Past the byte-order mark.
    words = 0
    while words < len(features):
        words += load(text, shape) == 0
        shape += 1

    for word in range(len(features)):
        stop, shape_stop, capitals = start, shape, 0
        while load(text, stop):
            stop += 1
        while load(text, shape_stop):
            capitals += load(text, shape_stop) == _CAPITAL
            shape_stop += 1
        kind = load(text, shape) if 0 < load(text, shape) < _ALL_CAPITALS else _OTHER
        if 1 < capitals == shape_stop - shape:
            kind = _ALL_CAPITALS
        features[word, KIND] = kind

        suffix, prefix = kind, _PREFIX_ROOT
        for length in range(min(stop - start, _LONGEST_AFFIX)):
            last, first = load(text, stop - 1 - length), load(text, start + length)
            suffix, next_node = _child(slots, seed, suffix, _IN_AFFIX + last, next_node)
            prefix, next_node = _child(slots, seed, prefix, _IN_AFFIX + first, next_node)
            features[word, SUFFIXES + length], features[word, PREFIXES + length] = suffix, prefix

        # A shape is the word's classes with each run cut to one, and then also its length.
        node, runs = kind, 0
        for at in range(shape, shape_stop + 1):
            code = load(text, at)
            if code == 0 or (runs < _MOST_RUNS and code != load(text, at - 1)):
                node, next_node = _child(slots, seed, node, _IN_SHAPE + code, next_node)
                runs += 1
        features[word, SHAPES] = node
        node, next_node = _child(slots, seed, node, min(stop - start, _LONG_WORD), next_node)
        features[word, SHAPES + 1] = node
        start, shape = stop + 1, shape_stop + 1
    return next_node
