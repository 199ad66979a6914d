"""How well a tagger's tags match known ones."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Bools, Ints
from probmodels.display import Cell, html_table, text_table
from probmodels.evaluation import ConfusionTable, Tally
from probmodels.tagging.counts import T, Tag
from probmodels.tagging.entities import SpanTags, require_span_tag
from probmodels.tagging.sentences import Sentences

_CONFUSIONS_SHOWN = 10
_SPAN_HEADER = ("spans", "precision", "recall", "F1", "support")
_ACCURACY_HEADER = ("", "count", "accuracy")
_CONFUSION_HEADER = ("true tag", "tagged as", "words")


class Outcomes(NamedTuple):
    """For a batch: each word's right and predicted tag, whether it is known, and the words."""

    truth: Ints
    predicted: Ints
    known: Bools
    words: Sentences[str]


class SpanScore(NamedTuple):
    """Spans that were ``right`` in type and both ends, were ``found``, and were truly there."""

    right: int
    found: int
    support: int

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.support, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.support, 1)


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class TaggerEvaluation(ConfusionTable[Tag]):
    """A word is known if training saw that very spelling. Empty sentences are not counted."""

    known_words: int
    known_right: int
    unknown_words: int
    unknown_right: int
    sentences: int
    sentences_right: int
    #: For each type of span in the data or the predictions. None unless the tags mark spans.
    span_scores: Mapping[str, SpanScore] | None = attrs.field(default=None, kw_only=True)

    @staticmethod
    def of(tally: Tally[T], parts: Iterable[Outcomes], with_spans: bool) -> "TaggerEvaluation[T]":
        """Add up outcomes whose tags are the numbers of the tally's."""
        totals = np.zeros(6, np.int64)
        spans = _SpanTally(tally.index.labels) if with_spans else None
        for truth, predicted, known, words in parts:
            tally.add(truth, predicted)
            if spans is not None:
                spans.add(truth, predicted, words)
            right, bounds = truth == predicted, np.array(words.bounds)
            perfect = np.logical_and.reduceat(right, bounds[:-1][np.diff(bounds) > 0])
            for at, group in enumerate((right[known], right[~known], perfect)):
                totals[2 * at : 2 * at + 2] += len(group), group.sum()
        scores = None if spans is None else spans.scores()
        return TaggerEvaluation(*tally.table(), *totals.tolist(), span_scores=scores)

    @property
    def span_precision(self) -> float | None:
        """Over the spans of all types, as are the next two. None unless the tags mark spans."""
        return None if self._all_spans is None else self._all_spans.precision

    @property
    def span_recall(self) -> float | None:
        return None if self._all_spans is None else self._all_spans.recall

    @property
    def span_f1(self) -> float | None:
        return None if self._all_spans is None else self._all_spans.f1

    @property
    def _all_spans(self) -> SpanScore | None:
        if self.span_scores is None:
            return None
        return SpanScore(*map(sum, zip((0, 0, 0), *self.span_scores.values(), strict=True)))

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
        spans: list[Sequence[Cell]] = [
            (name, score.precision, score.recall, score.f1, score.support)
            for name, score in (("all types", self._all_spans), *(self.span_scores or {}).items())
            if score is not None and name
        ]
        tables = [
            ("Spans", _SPAN_HEADER, spans),
            ("Accuracy", _ACCURACY_HEADER, accuracy),
            ("Commonest confusions", _CONFUSION_HEADER, commonest),
        ]
        return [table for table in tables if table[2]]


class _SpanTally:
    """Counts spans by type. The list of ``tags`` grows as the data brings new ones."""

    def __init__(self, tags: Sequence[Hashable]) -> None:
        self._tags, self._known, self._span_tags = tags, len(tags), SpanTags(tags)
        self._counts: list[Counter[str]] = [Counter() for _ in SpanScore._fields]

    def add(self, truth: Ints, predicted: Ints, words: Sentences[str]) -> None:
        if (known := int(truth.max(initial=0)) + 1) > self._known:
            for tag in range(self._known, known):
                place = words.place(int((truth == tag).argmax()))
                require_span_tag(self._tags[tag], f"the tag of {place}")
            self._known, self._span_tags = known, SpanTags(self._tags[:known])
        true, found = ({*self._span_tags.spans(tags, words.bounds)} for tags in (truth, predicted))
        for counter, spans in zip(self._counts, (true & found, found, true), strict=True):
            counter.update(span.type for span in spans)

    def scores(self) -> dict[str, SpanScore]:
        right, found, true = self._counts
        return {
            name: SpanScore(right[name], found[name], true[name]) for name in sorted(found | true)
        }
