"""From words to the shortlists of their live tags, with every score but the transitions."""

from itertools import compress, repeat
from math import trunc  # Numba compiles int anew for each caller.
from typing import TypeAlias

import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import load, store
from probmodels.compiled.raw import prefetch
from probmodels.tagging.counts import T, TagCounts
from probmodels.tagging.entities import Scheme, SpanTags
from probmodels.tagging.guesser import (
    COUNT,
    CUES,
    LEFT_OUT,
    MOST_CANDIDATES,
    SCORE,
    TAG,
    WIDTH,
    Guesser,
)
from probmodels.tagging.neighbours import AFTER, BEFORE, neighbour_tables
from probmodels.tagging.sentences import Sentences, require_words
from probmodels.tagging.spelling import Spelling, are_composed, composed
from probmodels.tagging.transitions import SHARPNESS
from probmodels.trellis.shortlists import Shortlists
from probmodels.trellis.sparse_rows import value_at
from probmodels.trellis.unrolling import Lists

# A lattice with more arcs than this has its shortlists cut, down to the fewest candidates.
_MOST_ARCS = 1 << 22
_FEWEST_CANDIDATES = 3
#: Few enough that a batch is never cut, so that each sentence is tagged as it is alone.
BATCH_WORDS = 4096
# How often the right tag is missing from a shortlist, as a share of what the guesser left out.
_ESCAPE_RATE = 0.25
# How many words ahead their candidates are fetched from memory.
_AHEAD = 16
_INT = np.dtype(np.int64)
_UNKNOWN = np.int64(-1).tobytes()
_SIGN_BYTE = np.int64(-(2**63)).tobytes().index(0x80)

_Rows: TypeAlias = tuple[int, Ints, Floats]


class Lexicon:
    """The emissions of a tagger."""

    __slots__ = ("_edge", "_firsts", "_guesser", "_known", "_legal", "_sides")

    def __init__(self, counts: TagCounts[T], scheme: Scheme | None) -> None:
        words = list(counts.vocabulary)
        spelling = Spelling(words)
        cues, sides = neighbour_tables(counts, spelling.vocabulary_features, scheme is not None)
        self._edge, self._sides = len(counts.tags), (*sides,)
        self._legal = None if scheme is None else SpanTags(counts.tags).legal(scheme)
        self._guesser = Guesser(counts, spelling, cues, scheme)
        self._known = self._guesser.known()
        # Held as bytes, since joining those is twice as fast as making an array of integers.
        firsts = self._known[:, COUNT].nonzero()[0].astype(_INT).view("V8").tolist()
        self._firsts: dict[str, bytes] = dict(zip(words, firsts, strict=True))

    def look_up(self, words: Sentences[str]) -> tuple[Ints, list[str]]:
        """Where each word's candidates begin, or -1 if it is unknown; and the unknown words."""
        try:
            firsts, unknown = self._find(words.items)
            if unknown and not are_composed(unknown):
                firsts, unknown = self._find(list(map(composed, words.items)))
        except TypeError:
            require_words(words)
            raise
        return np.frombuffer(firsts, _INT), unknown

    def _find(self, words: list[str]) -> tuple[bytearray, list[str]]:
        firsts = bytearray().join(map(self._firsts.get, words, repeat(_UNKNOWN)))
        return firsts, list(compress(words, firsts[_SIGN_BYTE::8]))

    def escapes(self, words: Sentences[str], lists: Shortlists) -> Floats:
        """For each word, the probability that its tag is not on its shortlist."""
        firsts, unknown = self.look_up(words)
        left_out: Floats = self._known[firsts, LEFT_OUT]
        if unknown:
            guessed = self._guesser.unknown(unknown)
            left_out[firsts < 0] = guessed[guessed[:, COUNT] > 0, LEFT_OUT]
        if self._legal is not None and len(left_out):
            left_out *= _has_legal_others(self._legal, lists)
        return _ESCAPE_RATE * left_out

    def shortlists(self, words: Sentences[str]) -> Shortlists:
        lists = blank_lists(words.bounds)[:4]
        return Shortlists(*lists, *self.fill(words, lists))

    def fill(self, words: Sentences[str], lists: Lists) -> tuple[int, int]:
        """Write the shortlists into arrays that have the words' bounds. Counts nodes and arcs."""
        firsts, unknown = self.look_up(words)
        known, most = self._known, MOST_CANDIDATES
        guessed = self._guesser.unknown(unknown) if unknown else known
        while True:
            sizes = _gather(self._edge, self._sides, known, guessed, firsts, most, lists)
            if sizes[1] <= _MOST_ARCS or most == _FEWEST_CANDIDATES:
                return sizes
            most -= 1


def blank_lists(bounds: list[int]) -> Shortlists:
    """Room for the longest shortlists that such sentences can have."""
    candidates = bounds[-1] * MOST_CANDIDATES
    nodes = candidates * MOST_CANDIDATES
    arrays = np.empty(bounds[-1] + 1, _INT), np.empty(candidates, _INT), np.empty(nodes)
    return Shortlists(*arrays, np.array(bounds, _INT), nodes, nodes * MOST_CANDIDATES)


def _has_legal_others(legal: Bools, lists: Shortlists) -> Bools:
    """For each word, whether any unlisted tag is legal. Few may open or close a sentence."""
    opening, closing = legal[-1, :-1], legal[:-1, -1]
    allowed = np.stack([np.ones_like(opening), opening, closing, opening & closing])
    is_edge = np.bincount(lists.bounds) > 0
    places = is_edge[:-1] + 2 * is_edge[1:]
    listed = allowed[places.repeat(np.diff(lists.steps)), lists.states[: lists.steps[-1]]]
    others: Bools = np.add.reduceat(listed, lists.steps[:-1]) < allowed.sum(axis=1)[places]
    return others


def _bonus(sides: _Rows, candidates: Floats, at: int, side: int, neighbour: int) -> float:
    """What a candidate's cues say of the tag on one side of it."""
    width, blocks, values = sides
    bonus = 0.0
    for column in range(CUES, CUES + 2):
        row = 2 * (trunc(candidates[np.uint64(at), column]) + 1) + side
        bonus += value_at(width, blocks, values, row, neighbour, 0.0)
    return bonus


@one_signature
@kernel
def _gather(
    edge: int, sides: _Rows, known: Floats, guessed: Floats, firsts: Ints, most: int, lists: Lists
) -> tuple[int, int]:
    """Fill ``lists`` with up to ``most`` tags a word, and count the nodes and arcs."""
    steps, states, log_scores, bounds = lists
    size = node = arcs = next_guess = 0
    for step in range(min(len(firsts), _AHEAD)):
        prefetch(known, load(firsts, step) * WIDTH)
    for sequence in range(len(bounds) - 1):
        first, stop = load(bounds, sequence), load(bounds, sequence + 1)
        old_table, old_low, old_count, old_nodes = known, 0, 1, 0
        for step in range(first, stop):
            prefetch(known, load(firsts, min(step + _AHEAD, len(firsts) - 1)) * WIDTH)
            table, low = known, load(firsts, step)
            if low < 0:
                table, low = guessed, next_guess
                next_guess += trunc(guessed[low, COUNT])
            count = min(trunc(table[low, COUNT]), most)
            store(steps, step, size)
            for at in range(low, low + count):
                tag, score = trunc(table[at, TAG]), table[at, SCORE]
                store(states, size, tag)
                size += 1
                if step == stop - 1:
                    score += _bonus(sides, table, at, AFTER, edge)
                for old in range(old_low, old_low + old_count):
                    pair, before = score, edge
                    if count * old_count > 1:  # What every path shares cannot matter.
                        if step > first:
                            before = trunc(old_table[old, TAG])
                            pair += _bonus(sides, old_table, old, AFTER, tag)
                        pair += _bonus(sides, table, at, BEFORE, before)
                    store(log_scores, node, SHARPNESS * pair)
                    node += 1
            arcs += count * old_nodes
            old_table, old_low, old_count, old_nodes = table, low, count, count * old_count
    store(steps, len(firsts), size)
    return node, arcs
