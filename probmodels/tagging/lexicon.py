"""From words to the shortlists of their live tags, with every score but the transitions."""

from itertools import repeat
from typing import TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import kernel
from probmodels.compiled.lanes import load, store
from probmodels.tagging.counts import T, TagCounts
from probmodels.tagging.guesser import MOST_CANDIDATES, Entries, Guesser
from probmodels.tagging.neighbours import AFTER, BEFORE, neighbour_tables
from probmodels.tagging.sentences import Sentences, require_words
from probmodels.tagging.spelling import FOLDED, KIND, composed
from probmodels.trellis.shortlists import Shortlists
from probmodels.trellis.sparse_rows import place_of, value_at
from probmodels.trellis.unrolling import Lists

# A lattice with more arcs than this has its shortlists cut, down to the fewest candidates.
_MOST_ARCS = 1 << 22
_FEWEST_CANDIDATES = 3
#: Few enough that a batch is never cut, so that a sentence is tagged as it would be alone.
BATCH_WORDS = 2048

#: The number of tags, the rows' width, and the blocks and values of both neighbour tables.
_Tables: TypeAlias = tuple[int, int, Ints, Floats, Ints, Floats]


class Lexicon:
    """The emissions of a tagger."""

    __slots__ = ("_guesser", "_ids", "_tables")

    def __init__(self, counts: TagCounts[T]) -> None:
        words = list(counts.vocabulary)
        self._ids = dict(zip(words, range(len(words)), strict=True))
        self._guesser = Guesser(counts, words)
        cues, sides = neighbour_tables(counts, self._guesser.known[0])
        self._tables = len(counts.tags), *cues, sides.blocks, sides.values

    def ids(self, words: Sentences[str]) -> tuple[list[int], list[str]]:
        """Each word's place in the vocabulary, or -1; and the words that have none."""
        items = words.items
        try:
            ids = list(map(self._ids.get, items, repeat(-1)))
            unknown, at = [], -1
            for _ in range(ids.count(-1)):
                at = ids.index(-1, at + 1)
                word = items[at]
                if not str.isascii(word):
                    word = composed(word)
                    if word in self._ids:
                        ids[at] = self._ids[word]
                        continue
                unknown.append(word)
        except TypeError:
            require_words(words)
            raise
        return ids, unknown

    def shortlists(self, words: Sentences[str]) -> Shortlists:
        ids, unknown = self.ids(words)
        known = self._guesser.known
        guessed = self._guesser.guess(unknown) if unknown else known
        length, most = len(ids), MOST_CANDIDATES
        steps, states = np.empty(length + 1, np.int64), np.empty((length + 4) * most, np.int64)
        lists = steps, states, np.empty(length * most * most), np.array(words.bounds, np.int64)
        numbers = np.array(ids, np.int64)
        while True:
            nodes, arcs = _gather(self._tables, known, guessed, numbers, most, lists)
            if arcs <= _MOST_ARCS or most == _FEWEST_CANDIDATES:
                return Shortlists(*lists, nodes, arcs)
            most -= 1


def _bonus(tables: _Tables, rows: Ints, at: int, side: int, neighbour: int) -> float:
    """What the two cues at ``rows[at]`` say of a neighbouring tag."""
    _, width, _, _, blocks, values = tables
    by_form = value_at(width, blocks, values, load(rows, at) + side, neighbour, 0.0)
    return by_form + value_at(width, blocks, values, load(rows, at + 1) + side, neighbour, 0.0)


@kernel
def _gather(
    tables: _Tables, known: Entries, guessed: Entries, ids: Ints, most: int, lists: Lists
) -> tuple[int, int]:
    """Fill ``lists`` with up to ``most`` tags a word, and count the nodes and arcs.

    The end of ``states`` is scratch space, for the cues of the last two steps' candidates.
    """
    edge, width, cue_blocks, unseen, _, _ = tables
    steps, states, log_scores, bounds = lists
    rows = states[len(ids) * most :]
    size = node = arcs = guesses = 0
    for sequence in range(len(bounds) - 1):
        first, stop = load(bounds, sequence), load(bounds, sequence + 1)
        old, old_nodes = size - 1, 0
        for step in range(first, stop):
            word = load(ids, step)
            features, offsets, tags, scores = known
            if word < 0:
                features, offsets, tags, scores = guessed
                word = guesses
                guesses += 1
            low = load(offsets, word)
            count = min(load(offsets, word + 1) - low, most)
            own, other = (step & 1) * 2 * most, (~step & 1) * 2 * most
            store(steps, step, size)
            for place in range(count):
                tag, score, at = load(tags, low + place), load(scores, low + place), own + 2 * place
                store(states, size + place, tag)
                for column in range(FOLDED, KIND + 1):
                    cue = place_of(width, cue_blocks, features[word, column], tag)
                    score += unseen[cue]  # Without a cue this is the spare at the end, which is 0.
                    store(rows, at + column, 2 * cue + 2)
                if step == stop - 1:
                    score += _bonus(tables, rows, at, AFTER, edge)
                for previous in range(size - old):
                    before, pair = edge, score
                    if step > first:
                        before = load(states, old + previous)
                        pair += _bonus(tables, rows, other + 2 * previous, AFTER, tag)
                    store(log_scores, node, pair + _bonus(tables, rows, at, BEFORE, before))
                    node += 1
            arcs += count * old_nodes
            old, old_nodes, size = size, count * (size - old), size + count
    store(steps, len(ids), size)
    return node, arcs
