"""All that a tagger learns from: how often each word had each tag between each two others."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from itertools import count
from typing import Generic, TypeAlias, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, Value, locked, require, same_array
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.labels import LabelIndex, in_label_order, united_labels
from probmodels.tagging.sentences import in_batches, require_tag, words_and_tags
from probmodels.tagging.spelling import composed
from probmodels.tokenizers import Vocabulary

Tag = TypeVar("Tag", bound=Hashable, default=str)
T = TypeVar("T", bound=Hashable)

Join: TypeAlias = tuple[str, tuple[str, ...], int]

MOST_TAGS = 4000

# A window is packed into one integer, with this many values for each of its tags.
_RADIX = 4096
_EDGE = _RADIX - 1
_MOST_WORDS = 2**63 // _RADIX**3
_MOST_OCCURRENCES = 2**53
_BATCH_WORDS = 1 << 16


def _whole_numbers(values: ArrayLike) -> Ints:
    try:
        return locked(np.asarray(values).astype(np.int64, order="C", casting="safe"))
    except (TypeError, ValueError):
        raise InputTypeError("windows and occurrences are arrays of whole numbers") from None


@attrs.frozen(repr=False, unsafe_hash=False)
class TagCounts(Value, Generic[Tag]):
    """Window i, ``(word, tag before, tag, tag after)``, was seen ``occurrences[i]`` times.

    Words and tags are positions in ``vocabulary`` and ``tags``, and ``len(tags)`` is the edge of a
    sentence. Counts add: ``a + b`` equals the counts of both sets of sentences, in any order.
    ``joins`` counts each token that a treebank split, as ``("du", ("de", "le"), 12)``.
    """

    tags: tuple[Tag, ...]
    vocabulary: Vocabulary
    windows: Ints = attrs.field(eq=same_array, converter=_whole_numbers)
    occurrences: Ints = attrs.field(eq=same_array, converter=_whole_numbers)
    joins: tuple[Join, ...] = ()

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.tags, tuple) or not isinstance(self.vocabulary, Vocabulary):
            raise InputTypeError("tags must be a tuple, and vocabulary a Vocabulary")
        _require_within_limits(len(self.tags), len(self.vocabulary))
        for position, tag in enumerate(self.tags):
            require_tag(tag, f"tags[{position}]")
        if in_label_order(self.tags) != self.tags:
            raise InputError("tags must be distinct and in order")
        if not isinstance(self.joins, tuple) or not all(map(_is_join, self.joins)):
            raise InputError("joins must be a tuple of (token, its words, a count)")
        windows, occurrences = self.windows, self.occurrences
        if occurrences.ndim != 1 or windows.shape != (len(occurrences), 4):
            raise InputError(
                f"windows has shape {windows.shape} and occurrences {occurrences.shape}, "
                "but they must be (n, 4) and (n,)"
            )
        require(occurrences > 0, occurrences, "occurrences", "each is 1 or more")
        if occurrences.sum(dtype=np.float64) > _MOST_OCCURRENCES:
            raise LimitError(f"a tagger can count at most {_MOST_OCCURRENCES:,} words")
        words, tags = len(self.vocabulary), len(self.tags)
        within = (windows >= 0) & (windows < (words, tags + 1, tags, tags + 1))
        require(within, windows, "windows", "that is out of range")
        for name, column, size in ("word", 0, words), ("tag", 2, tags):
            if not (used := np.bincount(windows[:, column], minlength=size)).all():
                raise InputError(f"{name} {used.argmin()} is in none of the windows")

    @staticmethod
    def of(sentences: Iterable[Iterable[tuple[str, T]]]) -> "TagCounts[T]":
        """Count sentences of (word, tag), reading them once."""
        index: LabelIndex[T] = LabelIndex()
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = [(np.empty(0, np.int64), np.empty(0))]
        joins: Counter[tuple[str, tuple[str, ...]]] = Counter()
        for batch in in_batches(sentences, _BATCH_WORDS):
            joins.update(batch.joins)
            words, tags = words_and_tags(batch, index)
            ids = _numbered(words.items, numbers)
            _require_within_limits(len(index.labels), len(numbers))
            before, after = np.append(_EDGE, tags), np.append(tags, _EDGE)
            bounds = np.array(batch.bounds)
            before[bounds], after[bounds] = _EDGE, _EDGE
            after[:-1] = after[1:]
            parts.append((_packed(ids, before[:-1], tags, after[:-1]), np.ones(len(ids))))
            if len(parts) > 4 and (len(parts) - 1) * _BATCH_WORDS > len(parts[0][0]):
                parts = [_tally(parts)]
        keys, amounts = _tally(parts)
        counted = [(*join, times) for join, times in joins.items()]
        spellings = map(str.__str__, numbers)  # A subclass may sort in a way of its own.
        return _joined([(index.labels, spellings, _unpacked(keys), amounts)], counted)

    def __add__(self, other: "TagCounts[Tag]") -> "TagCounts[Tag]":
        if not isinstance(other, TagCounts):
            return NotImplemented
        both = [(c.tags, c.vocabulary, c.windows, c.occurrences) for c in (self, other)]
        return _joined(both, self.joins + other.joins)

    @property
    def words(self) -> int:
        """The number of running words."""
        return int(self.occurrences.sum())

    @property
    def sentences(self) -> int:
        """The number of sentences that had a word."""
        return int(self.occurrences[self.windows[:, 1] == len(self.tags)].sum())

    def __repr__(self) -> str:
        return (
            f"<TagCounts of {self.words:,} words in {self.sentences:,} sentences: "
            f"{len(self.tags):,} tags, {len(self.vocabulary):,} distinct words>"
        )


def summed(keys: Ints, amounts: Floats | Ints) -> tuple[Ints, Floats]:
    """The distinct keys in order, and the total amount of each."""
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(places, amounts, len(distinct)).astype(np.float64, copy=False)


def _is_join(join: object) -> bool:
    match join:
        case (str(), tuple() as words, int(times)) if times > 0 and len(words) > 1:
            return all(isinstance(word, str) and word for word in words)
    return False


def _require_within_limits(tags: int, words: int) -> None:
    if tags > MOST_TAGS:
        raise LimitError(
            f"there are over {MOST_TAGS:,} different tags, the most that a tagger takes. "
            "Is each pair (word, tag), in that order?"
        )
    if words > _MOST_WORDS:
        raise LimitError(f"a tagger takes at most {_MOST_WORDS:,} different words")


def _numbered(words: list[str], numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, words), np.int64, len(words))


def _packed(word: Ints, before: Ints, tag: Ints, after: Ints) -> Ints:
    return ((word * _RADIX + before) * _RADIX + tag) * _RADIX + after


def _unpacked(keys: Ints) -> Ints:
    windows: Ints = keys[:, np.newaxis] >> np.array([36, 24, 12, 0])
    windows[:, 1:] &= _EDGE
    return windows


def _tally(parts: Sequence[tuple[Ints, Floats | Ints]]) -> tuple[Ints, Floats]:
    keys, amounts = zip(*parts, strict=True)
    return summed(np.concatenate(keys), np.concatenate(amounts))


def _joined(
    parts: Sequence[tuple[Sequence[T], Iterable[str], Ints, Floats | Ints]], joins: Iterable[Join]
) -> TagCounts[T]:
    """The sum of (tags, words, windows, occurrences), in the one order that makes equals equal."""
    tags = reduce(united_labels, (tuple(part[0]) for part in parts), cast(tuple[T, ...], ()))
    spellings = [list(map(composed, part[1])) for part in parts]
    vocabulary = Vocabulary(set().union(*spellings))
    _require_within_limits(len(tags), len(vocabulary))
    numbers = {tag: number for number, tag in enumerate(tags)}
    places, renumbered = dict(zip(vocabulary, count())), []
    for (own_tags, _, windows, amounts), words in zip(parts, spellings, strict=True):
        new_tags = np.full(_RADIX, len(tags))
        new_tags[: len(own_tags)] = [numbers[tag] for tag in own_tags]
        new_words = _numbered(words, places)
        renumbered.append((_packed(new_words[windows[:, 0]], *new_tags[windows[:, 1:].T]), amounts))
    keys, amounts = _tally(renumbered)
    totals: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for token, pieces, times in joins:
        totals[composed(token), tuple(map(composed, pieces))] += times
    counted = tuple(sorted((*join, times) for join, times in totals.items()))
    return TagCounts(tags, vocabulary, _unpacked(keys), amounts.astype(np.int64), counted)
