"""Small updates, kept beside the counts until they are worth a new copy of those.

A line of updates shares one log, which only grows. Each reads the entries up to its own version,
so a later update changes nothing that an earlier one can see, in any thread.
"""

from functools import cached_property
from itertools import compress
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np

from probmodels.arrays import Floats
from probmodels.naive_bayes.products import rows_of
from probmodels.naive_bayes.sparse_weights import SparseWeights, Table
from probmodels.naive_bayes.sums import Sums
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.tokenizers import Vocabulary

#: A version; all that was added to a word by then, by label and then ``by_word``; the one before.
_Entry: TypeAlias = "tuple[int, Floats, _Entry | None]"

# In floats. The log may grow in step with the counts, so each update bears a fixed share of a copy.
_LEAST_ROOM, _ROOM_A_CELL, _ENTRY_SIZE = 1 << 20, 2, 24
_LEAST_COST = 16_000  # Of settling, in cells.


@attrs.frozen(slots=False, eq=False)
class Base:
    """The counts that a line of updates starts from."""

    vocabulary: Vocabulary
    sums: Sums

    @cached_property
    def totals(self) -> Floats:
        return self.sums.words.label_totals()

    @cached_property
    def by_word(self) -> Table:
        labels, words = self.sums.words.shape
        return SparseWeights(self.sums.words, np.zeros(labels), *np.zeros((2, words))).table()

    @property
    def size(self) -> int:
        return len(self.sums.words.data) + len(self.vocabulary)


class Excerpt(NamedTuple):
    """Some words' counts, with the labels' totals and the number of words in the whole table."""

    vocabulary: Vocabulary
    cells: WordCounts
    totals: Floats
    words: int


@attrs.frozen(eq=False)
class Backlog:
    """``added`` counts the documents of each label, and ``totals`` and ``words`` are as of now."""

    base: Base
    added: Floats
    totals: Floats
    words: int
    room: int
    log: dict[str, _Entry] = attrs.field(factory=dict)
    version: int = 0
    # Whoever takes this writes the log's next version.
    _turn: list[bool] = attrs.field(factory=lambda: [True], init=False)
    _spent: list[int] = attrs.field(factory=lambda: [0], init=False)

    @staticmethod
    def after(base: Base) -> "Backlog":
        room = _LEAST_ROOM + _ROOM_A_CELL * base.size
        return Backlog(base, np.zeros(len(base.totals)), base.totals, len(base.vocabulary), room)

    def plus(self, words: list[str], more: Sums) -> "Backlog | None":
        """None if the log is full, or if another update has already continued it from here."""
        room = self.room - len(words) * (len(self.totals) + _ENTRY_SIZE)
        if room < 0:
            return None
        try:
            self._turn.pop()
        except IndexError:
            return None
        log, version = self.log, self.version + 1
        fresh = self.base.vocabulary.ids([word for word in words if word not in log])
        rows = self._rows(words) + np.vstack([more.words.toarray(), *more.by_word]).T
        for word, row in zip(words, rows, strict=True):
            log[word] = version, row, log.get(word)
        sizes = self.totals + more.words.label_totals(), self.words + int((fresh < 0).sum())
        return Backlog(self.base, self.added + more.documents, *sizes, room, log, version)

    def affords(self, cells: int) -> bool:
        """Charges for an excerpt, and tells whether they have so far cost less than settling."""
        self._spent[0] += cells
        return self._spent[0] < _LEAST_COST + self.base.size

    def excerpt(self, words: list[str]) -> Excerpt:
        """Of those of these distinct words that have been seen."""
        labels, ids = len(self.totals), self.base.vocabulary.ids(words)
        rows, old = self._rows(words), ids >= 0
        rows[old, :labels] += np.concatenate([*rows_of(self.base.by_word, ids[old], labels)])
        seen = old | (rows[:, labels] > 0)
        cells = WordCounts.of(rows[seen, :labels].T)
        return Excerpt(Vocabulary(list(compress(words, seen))), cells, self.totals, self.words)

    def settled(self) -> tuple[Sums, Vocabulary]:
        """The whole of the counts."""
        labels, words = len(self.totals), list(self.log.copy())
        rows = self._rows(words)
        rows, words = rows[(seen := rows[:, labels] > 0)].T, list(compress(words, seen))
        more = Sums(self.added, WordCounts.of(rows[:labels]), list(rows[labels:]))
        return self.base.sums.joined(self.base.vocabulary, more, words)

    def _rows(self, words: list[str]) -> Floats:
        zeros, rows = np.zeros(width := len(self.totals) + len(self.base.sums.by_word)), []
        for entry in map(self.log.get, words):
            while entry is not None and entry[0] > self.version:
                entry = entry[2]
            rows.append(zeros if entry is None else entry[1])
        return np.array(rows).reshape(-1, width)
