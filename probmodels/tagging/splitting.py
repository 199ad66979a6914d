"""Splits running text into words as the training data does. No language's words are listed here.

A token that training saw is split as it most often was. Any other loses its affixes and edge
punctuation, and is cut at inner marks, wherever training parted those more often than it kept them.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from itertools import accumulate, product
from typing import TypeAlias

import numpy as np

from probmodels.tagging.counts import Join, T, TagCounts
from probmodels.tagging.spelling import composed
from probmodels.tokenizers.folding import fold

_Words: TypeAlias = tuple[str, ...]

_START, _END = 1, -1
_LONGEST_AFFIX = 8
_CHANCE_JOINS = 2  # Even English has a few slips, such as "alot".
_MOST_AFFIXES = 16  # So that no token takes quadratic time.
_TOKENS_REMEMBERED = 100_000
_RUN = re.compile(r"[.…]+|[!?]+|-+|\*+|=+|_+")
_SIGN_OR_POINT = re.compile(r"[-+]\d|\.\w")
_INITIALS = re.compile(r"(?:[^\W\d_]\.){2,}")
_INNER_MARK = re.compile(r"(\.\.+|--+|[^\w\s])")


def splitter(counts: TagCounts[T]) -> Callable[[str], list[str]]:
    parts = lru_cache(_TOKENS_REMEMBERED)(_Habits(counts).parts)
    return lambda line: [part for token in line.split() for part in parts(token)]


class _Habits:
    """How the training data splits tokens. Each vote is for parting a piece, or against."""

    def __init__(self, counts: TagCounts[T]) -> None:
        totals = np.bincount(counts.windows[:, 0], counts.occurrences).astype(np.int64).tolist()
        written, seen = dict(zip(counts.vocabulary, totals, strict=True)), Counter[str]()
        for word, count in written.items():
            seen[fold(word)] += count
        self._as_written = _readings(written, counts.joins, str)
        self._in_any_case = _readings(seen, counts.joins, fold)

        self._inner = Counter[str]()
        self._inner.subtract(mark for word in seen for mark in set(_inner_marks(word)))
        multiwords = []
        for token, words, _ in counts.joins:
            if len(words) == 3 and _is_mark(words[1]):
                self._inner.update(_inner_marks(token))
            elif "".join(words) == token:
                multiwords.append(words)
        self._affixes = {side: self._votes(side, seen, multiwords) for side in (_START, _END)}

    def _votes(self, side: int, seen: Counter[str], multiwords: list[_Words]) -> Counter[str]:
        """For each piece that may be parted from one side of a token."""
        edge = 0 if side == _START else -1
        votes = Counter(fold(words[edge]) for words in multiwords)
        votes.subtract(dict.fromkeys(votes, _CHANCE_JOINS))
        for word, count in seen.items():
            if _is_mark(word[edge:][:1]):
                votes[word[edge]] = seen[word[edge]] + 1  # A tie parts a mark.
            is_clitic = "'" in word or "-" in (word[:1], word[-1:])  # As l', n't and -il are.
            if is_clitic and not _is_mark(word) and (word[-1] in "'-") == (side == _START):
                votes[word] = count
        for length in range(1, _LONGEST_AFFIX + 1):
            end, rest = _slices(side * length)
            kept = (word for word in seen if word[end] in votes and word not in votes)
            votes.subtract([word[end] for word in kept if self._may_part(word[end], word[rest])])
        return votes

    def parts(self, token: str) -> list[str]:
        before: list[str] = []
        after: list[str] = []
        for _ in range(_MOST_AFFIXES):
            if self._known(token) or not (cut := self._edge_mark(token) or self._affix(token)):
                break
            affix, token = map(token.__getitem__, _slices(cut))
            (before if cut > 0 else after).append(affix)
        return [*before, *(self._known(token) or self._at_inner_marks(token)), *after[::-1]]

    def _known(self, token: str) -> _Words | None:
        words = self._as_written.get(composed(token))
        if words is None and not token.endswith("."):  # The word "No." says nothing of "no."
            words = self._in_any_case.get(fold(token))
        if words is None or len(words) == 1:
            is_symbol = _is_mark(token) and (
                token[-1] not in ".," or _run_length(token) == len(token)
            )
            return (token,) if words or is_symbol or _INITIALS.fullmatch(token) else None
        ends = list(accumulate(map(len, words)))
        cut = tuple(token[start:end] for start, end in zip([0, *ends], ends, strict=False))
        if ends[-1] == len(token) and list(map(fold, cut)) == list(map(fold, words)):
            return cut
        if composed(token) in self._as_written:
            return words
        if token.isupper():
            return tuple(map(str.upper, words))
        first, *rest = map(str.lower, words)
        return (first.capitalize() if token[0].isupper() else first), *rest

    def _edge_mark(self, token: str) -> int:
        """The length of the punctuation to part: negative at the end, and 0 for none."""
        opens, closes = (
            _is_mark(mark) and self._affixes[side].get(fold(mark), _is_punctuation(mark)) > 0
            for side, mark in ((_START, token[0]), (_END, token[-1]))
        )
        last = _run_length(token[::-1])
        if closes and (not opens or self._known(token[:-last])):
            return -last
        return _run_length(token) if opens and not _SIGN_OR_POINT.match(token) else 0

    def _affix(self, token: str) -> int:
        """The same for an affix: the longest of those that leave a known word, or else of any."""
        found = [(False, 0, 0)]
        for side, length in product(self._affixes, range(1, min(len(token), _LONGEST_AFFIX + 1))):
            affix, rest = map(token.__getitem__, _slices(side * length))
            is_usual = self._affixes[side][fold(affix)] > 0 and not _is_mark(affix)
            if is_usual and self._may_part(affix, rest):
                found.append((self._known(rest) is not None, length, side * length))
        return max(found)[2]

    def _may_part(self, affix: str, rest: str) -> bool:
        """Mere letters are an affix only beside a known token."""
        return not affix.isalnum() or fold(rest) in self._in_any_case

    def _at_inner_marks(self, token: str) -> list[str]:
        """At all or none, so that an address stays whole."""
        marks = _inner_marks(token)
        if (
            marks
            and not _is_mark(token[0])
            and not _is_mark(token[-1])
            and all(self._inner[mark] > 0 for mark in marks)
        ):
            pieces = filter(None, _INNER_MARK.split(token))
            return [word for piece in pieces for word in self._known(piece) or [piece]]
        return [token]


def _readings(
    seen: Mapping[str, int], joins: Iterable[Join], key: Callable[[str], str]
) -> dict[str, _Words]:
    """The words that each token most often was. A tie goes to the split."""
    readings: dict[str, _Words] = {word: (word,) for word in seen}
    most, totals = dict(seen), Counter[tuple[str, _Words]]()
    for token, words, count in joins:
        token = key(token)
        totals[reading := (token, tuple(map(key, words)))] += count
        if totals[reading] >= most.get(token, 0):
            readings[token], most[token] = words, totals[reading]
    return readings


def _slices(cut: int) -> tuple[slice, slice]:
    """An affix of this length, which is negative at the end; and the rest."""
    return (slice(cut), slice(cut, None)) if cut > 0 else (slice(cut, None), slice(cut))


def _run_length(text: str) -> int:
    """Of the marks that open the text and make one word, such as "..." and "?!"."""
    run = _RUN.match(text)
    return run.end() if run else 1


def _inner_marks(token: str) -> list[str]:
    """Between digits, as in 3.5 and 1-0, a mark is counted apart."""
    pieces = [] if token.isalnum() else _INNER_MARK.split(token)
    return [
        f"0{mark}0" if left[-1:].isdigit() and right[:1].isdigit() else mark
        for left, mark, right in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False)
        if left or right
    ]


def _is_mark(text: str) -> bool:
    """Punctuation, or signs such as $ and +. An emoji may be several characters, so it is none."""
    return bool(text) and all(
        unicodedata.category(character).startswith(("P", "Sc", "Sm")) for character in text
    )


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character)[0] == "P"
