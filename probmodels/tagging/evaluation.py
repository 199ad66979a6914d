"""How well a tagger's tags match known ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Bools, Ints
from probmodels.display import Cell, html_table, text_table
from probmodels.evaluation import ConfusionTable, Tally
from probmodels.tagging.counts import T, Tag

_CONFUSIONS_SHOWN = 10
_ACCURACY_HEADER = ("", "count", "accuracy")
_CONFUSION_HEADER = ("true tag", "tagged as", "words")


class Outcomes(NamedTuple):
    """For a batch: each word's right and predicted tag, whether it is known, and the bounds."""

    truth: Ints
    predicted: Ints
    known: Bools
    bounds: Ints


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class TaggerEvaluation(ConfusionTable[Tag]):
    """A word is known if training saw that very spelling. Empty sentences are not counted."""

    known_words: int
    known_right: int
    unknown_words: int
    unknown_right: int
    sentences: int
    sentences_right: int

    @staticmethod
    def of(tally: Tally[T], parts: Iterable[Outcomes]) -> "TaggerEvaluation[T]":
        """Add up outcomes whose tags are the numbers of the tally's."""
        totals = np.zeros(6, np.int64)
        for truth, predicted, known, bounds in parts:
            tally.add(truth, predicted)
            right = truth == predicted
            perfect = np.logical_and.reduceat(right, bounds[:-1][np.diff(bounds) > 0])
            for at, group in enumerate((right[known], right[~known], perfect)):
                totals[2 * at : 2 * at + 2] += len(group), group.sum()
        return TaggerEvaluation(*tally.table(), *totals.tolist())

    @property
    def words(self) -> int:
        return self.known_words + self.unknown_words

    @property
    def known_accuracy(self) -> float | None:
        """None if no word was known."""
        return self.known_right / self.known_words if self.known_words else None

    @property
    def unknown_accuracy(self) -> float | None:
        """None if every word was known."""
        return self.unknown_right / self.unknown_words if self.unknown_words else None

    @property
    def sentence_accuracy(self) -> float:
        """The share of sentences with every tag right."""
        return self.sentences_right / self.sentences

    def __repr__(self) -> str:
        return "\n\n".join(text_table(header, rows) for _, header, rows in self._tables())

    def _repr_html_(self) -> str:
        return "".join(html_table(*table) for table in self._tables())

    def _tables(self) -> list[tuple[str, Sequence[str], list[Sequence[Cell]]]]:
        groups = (
            ("all words", self.words, self.accuracy),
            ("known words", self.known_words, self.known_accuracy),
            ("unknown words", self.unknown_words, self.unknown_accuracy),
            ("whole sentences", self.sentences, self.sentence_accuracy),
        )
        accuracy: list[Sequence[Cell]] = [(n, c, a) for n, c, a in groups if a is not None]
        commonest: list[Sequence[Cell]] = [
            (str(truth), str(predicted), words)
            for truth, predicted, words in self.confusions[:_CONFUSIONS_SHOWN]
        ]
        tables = [
            ("Accuracy", _ACCURACY_HEADER, accuracy),
            ("Commonest confusions", _CONFUSION_HEADER, commonest),
        ]
        return [table for table in tables if table[2]]
