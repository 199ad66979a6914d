"""Predictions against known labels: one table of counts, for classes, tags and states alike."""

from collections.abc import Sequence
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


def _locked(confusion: Ints) -> Ints:
    return locked(np.array(confusion, np.int64))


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
    """``confusion[i, j]`` counts the items of ``labels[i]`` that were given ``labels[j]``.

    ``labels`` has those of the model and of the data.
    """

    labels: tuple[Label, ...]
    confusion: Ints = attrs.field(eq=same_array, converter=_locked)

    @property
    def accuracy(self) -> float:
        return int(self.confusion.trace()) / int(self.confusion.sum())

    @property
    def confusions(self) -> tuple[Confusion[Label], ...]:
        """Every kind of mistake, commonest first."""
        cells = np.argwhere(self.confusion).tolist()
        found = [(self.confusion.item(i, j), i, j) for i, j in cells if i != j]
        found.sort(key=lambda mistake: -mistake[0])
        return tuple(Confusion(self.labels[i], self.labels[j], count) for count, i, j in found)

    @property
    def _totals(self) -> Sequence[Ints]:
        return self.confusion.diagonal(), self.confusion.sum(axis=0), self.confusion.sum(axis=1)


class Tally(Generic[Label]):
    """Fills a confusion table, batch by batch. ``index`` numbers the labels, the model's first.

    In errors, labels go by ``name``, and what is labelled by ``items``.
    """

    def __init__(self, labels: Sequence[Label], name: str, items: str) -> None:
        self.index = LabelIndex(labels)
        self._known, self._name, self._items = len(labels), name, items
        self._counts = np.zeros((0, 0), np.int64)

    @property
    def known(self) -> int:
        """How many of the labels are the model's."""
        return self._known

    def add(self, truth: Ints, predicted: Ints) -> None:
        labels, most = self.index.labels, max(self._known, _UNKNOWN_LABELS_ALLOWED)
        if (size := len(labels)) > self._known + most:
            raise LimitError(
                f"over {most:,} of these {self._name}, such as {labels[-1]!r}, are not the "
                "model's: are they ids or texts, and not classes?"
            )
        if size > len(self._counts):
            require_memory(32 * size**2, f"a confusion matrix of {size:,} {self._name}")
            self._counts = np.pad(self._counts, (0, size - len(self._counts)))
        np.add.at(self._counts.reshape(-1), truth * len(self._counts) + predicted, 1)

    def table(self) -> tuple[tuple[Label, ...], Ints]:
        """The fields of a ``ConfusionTable``."""
        if not self._counts.any():
            raise InputError(f"there are no {self._items} to evaluate on")
        if not self._counts[: self._known].any():
            raise InputError(
                f"none of these {self._name}, such as {self.index.labels[self._known]!r}, is one "
                f"of the model's, such as {self.index.labels[0]!r}"
            )
        labels, places = self.index.ordered()
        order = np.argsort(places)
        return labels, self._counts[np.ix_(order, order)]
