"""Predictions against known labels: one table of counts, for classes, tags and states alike."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Generic, NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, Value, locked, require_memory, same_array
from probmodels.display import Cell
from probmodels.errors import InputError, LimitError
from probmodels.labels import Label, LabelIndex

_UNKNOWN_LABELS_ALLOWED = 3_000


class Confusion(NamedTuple, Generic[Label]):
    """This many items of one label were given another."""

    truth: Label
    predicted: Label
    words: int


def _locked(cells: Ints) -> Ints:
    return locked(np.array(cells, np.int64))


class LabelScores(Value, Generic[Label]):
    """Each label's precision, recall and F1. A ratio with nothing to divide by is 0."""

    __slots__ = ()
    labels: tuple[Label, ...]

    @property
    def _totals(self) -> Sequence[Ints]:
        """For each label: the items rightly given it, all given it, and all having it."""
        raise NotImplementedError

    @property
    def support(self) -> dict[Label, int]:
        """The number of items that truly have each label."""
        return dict(zip(self.labels, self._totals[2].tolist(), strict=True))

    @property
    def precision(self) -> dict[Label, float]:
        return self._right_out_of(self._totals[1])

    @property
    def recall(self) -> dict[Label, float]:
        return self._right_out_of(self._totals[2])

    @property
    def f1(self) -> dict[Label, float]:
        return self._right_out_of(self._involved() / 2)

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the labels that occur in the data or the predictions."""
        return sum(self.f1.values()) / (int(np.count_nonzero(self._involved())) or 1)

    def by_label(self) -> list[Sequence[Cell]]:
        """Rows to show: each label with its precision, recall, F1 and support."""
        columns = self.precision, self.recall, self.f1, self.support
        return [(str(label), *(column[label] for column in columns)) for label in self.labels]

    def _involved(self) -> Ints:
        _, given, having = self._totals
        return given + having

    def _right_out_of(self, totals: Ints | Floats) -> dict[Label, float]:
        ratios = self._totals[0] / np.where(totals, totals, 1)
        return dict(zip(self.labels, ratios.tolist(), strict=True))


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class ConfusionTable(LabelScores[Label]):
    """``labels`` has those of the model and of the data."""

    labels: tuple[Label, ...]
    #: The rows, columns and counts of ``confusion`` that are not 0, in order.
    _cells: Ints = attrs.field(eq=same_array, converter=_locked)

    @cached_property
    def confusion(self) -> Ints:
        """``[i, j]`` counts the items of ``labels[i]`` that were given ``labels[j]``."""
        return locked(self.confusion_among(np.arange(len(self.labels))))

    def confusion_among(self, places: Ints) -> Ints:
        """Some rows of ``confusion`` and the same columns, made without the rest."""
        require_memory(8 * len(places) ** 2, f"a confusion matrix of {len(places):,} labels")
        moved = np.full(len(self.labels), -1)
        moved[places] = np.arange(len(places))
        table, at = np.zeros((len(places),) * 2, np.int64), moved[self._cells[:2]]
        kept = (at >= 0).all(axis=0)
        table[*at[:, kept]] = self._cells[2, kept]
        return table

    @property
    def accuracy(self) -> float:
        return int(self._totals[0].sum()) / self._items

    @property
    def confusions(self) -> tuple[Confusion[Label], ...]:
        """Every kind of mistake, commonest first."""
        cells = self._cells.T[np.argsort(-self._cells[2], kind="stable")].tolist()
        return tuple(Confusion(self.labels[i], self.labels[j], n) for i, j, n in cells if i != j)

    @property
    def _items(self) -> int:
        return int(self._cells[2].sum())

    @property
    def _totals(self) -> Sequence[Ints]:
        truth, predicted, counts = self._cells
        pairs = (truth, counts * (truth == predicted)), (predicted, counts), (truth, counts)
        return [np.bincount(*pair, len(self.labels)).astype(np.int64) for pair in pairs]


class Tally(Generic[Label]):
    """Fills a confusion table, batch by batch. ``index`` numbers the labels, the model's first.

    In errors, labels go by ``name``, and what is labelled by ``items``.
    """

    def __init__(self, labels: Sequence[Label], name: str, items: str) -> None:
        self.index = LabelIndex(labels)
        self._known, self._name, self.items = len(labels), name, items
        self._counts = Counter[int]()  # By the true number, with the predicted in its low bits.

    @property
    def known(self) -> int:
        """How many of the labels are the model's."""
        return self._known

    def add(self, truth: Ints, predicted: Ints) -> None:
        labels, most = self.index.labels, max(self._known, _UNKNOWN_LABELS_ALLOWED)
        if len(labels) > self._known + most:
            raise LimitError(
                f"over {most:,} of these {self._name}, such as {labels[-1]!r}, are not the "
                "model's: are they ids or texts, and not classes?"
            )
        cells, counts = np.unique(truth.astype(np.int64) << 32 | predicted, return_counts=True)
        self._counts.update(dict(zip(cells.tolist(), counts.tolist(), strict=True)))

    def table(self) -> tuple[tuple[Label, ...], Ints]:
        """The fields of a ``ConfusionTable``."""
        if not self._counts:
            raise InputError(f"there are no {self.items} to evaluate on")
        truth, predicted = np.divmod(list(self._counts), 1 << 32)
        if truth.min() >= self._known:
            raise InputError(
                f"none of these {self._name}, such as {self.index.labels[self._known]!r}, is one "
                f"of the model's, such as {self.index.labels[0]!r}"
            )
        labels, places = self.index.ordered()
        cells = np.array([places[truth], places[predicted], list(self._counts.values())])
        return labels, cells[:, np.lexsort(cells[1::-1])]
