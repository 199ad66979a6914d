"""Tags that mark spans of words, such as B-PER I-PER O: their spans, and which may follow which."""

import re
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.errors import InputError
from probmodels.labels import LabelIndex
from probmodels.tagging.counts import T, TagCounts

Scheme: TypeAlias = Literal["BIO", "IOB1", "BIOES"]

#: Begin, inside, end and single; which BILOU calls B, I, L and U, and BMES calls B, M, E and S.
SPAN_TAG = re.compile(r"O|[BIESLUM]-\S.*")
_ROLES = str.maketrans("LUM", "ESI")
_UNTYPED = {*"BIO"}, {*"BIOES"}
# How much of a count a word's tag lends, to be shared by the tags of its type.
_LENT = 0.5


class Span(NamedTuple):
    """The words ``start`` up to, but not including, ``end``."""

    type: str
    start: int
    end: int


def marks_spans(tags: Iterable[Hashable]) -> bool:
    """Whether all are O or like B-PER, with a B or an I among them; or are just B, I and O."""
    distinct = set(tags)
    roles = {tag[0] if isinstance(tag, str) and SPAN_TAG.fullmatch(tag) else "" for tag in distinct}
    return distinct in _UNTYPED or ("" not in roles and not roles.isdisjoint("BI"))


class SpanTags:
    """Each tag's role and type, by its number. A last entry, O, is the edge of a sentence."""

    def __init__(self, tags: Iterable[Hashable]) -> None:
        names = [*map(str, tags), "O"]
        self._roles = np.array([name[:1].translate(_ROLES) for name in names])
        numbers = LabelIndex[str]()
        self.types, self.type_names = numbers.numbers([name[2:] for name in names]), numbers.labels
        self._leads, self._follows, self._in_span = map(self.are, ("BI", "IE", "BIES"))

    def are(self, roles: str) -> Bools:
        return np.isin(self._roles, list(roles))

    def continues(self, before: Ints, after: Ints) -> Bools:
        """Whether two neighbouring tags lie in one span."""
        alike: Bools = self.types[before] == self.types[after]
        return alike & self._leads[before] & self._follows[after]

    def touches(self, before: Ints, after: Ints) -> Bools:
        """Whether they lie in one span, or in two of one type."""
        alike: Bools = self.types[before] == self.types[after]
        return alike & self._in_span[before] & self._in_span[after]

    def spans(self, tags: Ints, bounds: Ints | list[int]) -> list[Span]:
        """Of sentences end to end. Any tags have spans: a stray I opens one, as in conlleval."""
        cuts = np.empty(len(tags) + 1, np.bool_)
        cuts[1:-1] = ~self.continues(tags[:-1], tags[1:])
        cuts[bounds] = True
        (edges,) = cuts.nonzero()
        (kept,) = self._in_span[tags[edges[:-1]]].nonzero()
        starts, ends = edges[kept], edges[kept + 1]
        names = map(self.type_names.__getitem__, self.types[tags[starts]].tolist())
        return list(map(Span, names, starts.tolist(), ends.tolist()))

    def legal(self, scheme: Scheme) -> Bools:
        """Which tag may follow which, as (before, after)."""
        tags = np.arange(len(self.types))
        before = tags[:, np.newaxis]
        if scheme == "IOB1":  # B only parts two spans of one type.
            return ~self.are("B") | self.touches(before, tags)
        unfinished = self._leads[before] & (scheme == "BIOES")
        return self.continues(before, tags) | ~unfinished & ~self._follows

    def lent(self, words: Ints, tags: Ints, seen: Floats) -> tuple[Ints, Ints, Floats]:
        """Counts of (word, tag), and more: a word seen in a span may have another place in one."""
        totals = np.bincount(tags, seen, len(self.types))
        by_type = np.bincount(self.types, totals * self._in_span)
        found = [(words, tags, seen)]
        for role in "BIES":
            of_type = np.full(len(self.type_names), -1)
            of_type[self.types[self.are(role)]] = self.are(role).nonzero()[0]
            others = of_type[self.types[tags]]
            lends = self.touches(tags, others) & (others != tags)
            others = others[lends]
            shares = totals[others] / by_type[self.types[others]]
            found.append((words[lends], others, _LENT * shares))
        words, tags, seen = map(np.concatenate, zip(*found, strict=True))
        return words, tags, seen


def free_tags(legal: Bools) -> Bools:
    """The tags that may be a whole sentence. Any sequence of them is legal."""
    return legal[-1, :-1] & legal[:-1, -1]


def require_span_tag(tag: Hashable, name: str) -> None:
    if not isinstance(tag, str) or not (SPAN_TAG.fullmatch(tag) or tag in _UNTYPED[1]):
        raise InputError(f"{name} is {tag!r:.60}, but these tags mark spans, like B-PER and O")


def scheme_of(counts: TagCounts[T]) -> Scheme | None:
    """The scheme that most of the spans follow, if the tags mark spans and can fit any sentence."""
    if not marks_spans(counts.tags):
        return None
    tags, (_, before, tag, _) = SpanTags(counts.tags), counts.windows.T
    scheme: Scheme = "BIOES"
    if not tags.are("ES").any():
        opens = ~tags.touches(before, tag)
        with_b, with_i = (counts.occurrences[opens & tags.are(role)[tag]].sum() for role in "BI")
        scheme = "BIO" if with_b >= with_i else "IOB1"
    elif not tags.are("B").any():  # Only the ends are marked.
        return None
    return scheme if free_tags(tags.legal(scheme)).any() else None
