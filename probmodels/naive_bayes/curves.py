"""What each threshold on a probability would let through, in memory that no stream outgrows."""

from collections.abc import Iterator
from functools import cached_property

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints, Value, locked, same_array
from probmodels.compiled import kernel

_MOST_ROWS_HELD, _MOST_CELLS_HELD = 1 << 16, 1 << 20
# Past those, probabilities are binned by log odds, with so many bits for each doubling.
_MOST_BITS, _FEWEST_BITS, _DOUBLINGS = 11, 4, 11
_MOST_BINS = 1 << 20
_MANTISSA = 52
_ONE = 1023 << _MANTISSA


def _floats(values: Floats) -> Floats:
    return locked(np.array(values))


def _ints(values: Ints) -> Ints:
    return locked(np.array(values))


@attrs.frozen(repr=False, unsafe_hash=False)
class Curve(Value):
    """At each of the falling ``thresholds``, the items whose probability is at least that.

    ``hits`` counts those that truly have the label, and ``false_alarms`` the others. Every point
    is exact. In a large evaluation close probabilities share one, and count as tied in the areas.
    """

    thresholds: Floats = attrs.field(converter=_floats, eq=same_array)
    hits: Ints = attrs.field(converter=_ints, eq=same_array)
    false_alarms: Ints = attrs.field(converter=_ints, eq=same_array)

    @property
    def precision(self) -> Floats:
        return self.hits / (self.hits + self.false_alarms)

    @property
    def recall(self) -> Floats:
        return _share(self.hits)

    @property
    def false_positive_rate(self) -> Floats:
        return _share(self.false_alarms)

    @property
    def coverage(self) -> Floats:
        """The share of all items that pass."""
        return _share(self.hits + self.false_alarms)

    @property
    def roc_auc(self) -> float:
        recall, rate = np.append(0, self.recall), np.append(0, self.false_positive_rate)
        return float(np.diff(rate) @ (recall[1:] + recall[:-1])) / 2

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def __repr__(self) -> str:
        return (
            f"<Curve of {len(self.thresholds):,} points: ROC area {self.roc_auc:.4f}, "
            f"average precision {self.average_precision:.4f}>"
        )


def _share(running: Ints) -> Floats:
    shares: Floats = running / max(running[-1], 1)
    return shares


class Rankings:
    """Columns of probabilities, batch by batch: as they are while few, and then in bins."""

    def __init__(self, columns: int) -> None:
        room = _MOST_BINS // (2 * _DOUBLINGS * columns)
        self._bits = min(max(room.bit_length() - 1, _FEWEST_BITS), _MOST_BITS)
        self._rows_left = min(_MOST_ROWS_HELD, _MOST_CELLS_HELD // columns)
        self._held: list[tuple[Floats, Ints]] = []
        self._columns = columns

    def add(self, probabilities: Floats, truth: Ints) -> None:
        """``truth`` has the column in which each row is a hit, if there is one."""
        assert probabilities.shape == (len(truth), self._columns)
        self._held.append((np.ascontiguousarray(probabilities), truth))
        self._rows_left -= len(truth)
        while self._rows_left < 0 and self._held:
            _count(*self._held.pop(), self._bits, self._bins)

    def curves(self, corners_only: bool) -> list[Curve]:
        """With ``corners_only``, a run of false alarms is one step. That changes neither area."""
        curves = []
        for thresholds, hits, passed in self._exact() if self._held else self._binned():
            kept: Bools | slice = slice(None)
            if corners_only:
                rises = np.diff(hits, prepend=0) > 0
                kept = rises | np.append(rises[1:], True)
            curves.append(Curve(thresholds[kept], hits[kept], passed[kept] - hits[kept]))
        return curves

    def _exact(self) -> Iterator[tuple[Floats, Ints, Ints]]:
        probabilities, truth = map(np.concatenate, zip(*self._held, strict=True))
        for column, negated in enumerate(np.ascontiguousarray(-probabilities.T)):
            own, ranked = np.sort(negated[truth == column]), np.sort(negated)
            lasts = np.flatnonzero(np.append(ranked[1:] > ranked[:-1], True))
            yield -ranked[lasts], own.searchsorted(ranked[lasts], side="right"), lasts + 1

    def _binned(self) -> Iterator[tuple[Floats, Ints, Ints]]:
        for bins in self._bins:
            hits, false_alarms, least = bins[bins[:, 0] + bins[:, 1] > 0].T
            yield least, hits.cumsum(dtype=np.int64), (hits + false_alarms).cumsum(dtype=np.int64)

    @cached_property
    def _bins(self) -> Floats:
        """For each column and bin, likeliest first: hits, false alarms and the least seen."""
        return np.zeros((self._columns, 2 * _DOUBLINGS << self._bits, 3))


@kernel
def _count(probabilities: Floats, truth: Ints, bits: int, bins: Floats) -> None:
    """A float's bits, read as an integer, are a logarithm that is quick and never out of order."""
    size = bins.shape[1]
    for row in range(len(truth)):
        for column in range(probabilities.shape[1]):
            p = probabilities[row, column]
            odds = np.float64(p).view(np.int64) - np.float64(1 - p).view(np.int64)
            strength = np.float64(1 + abs(odds) / 2.0**_MANTISSA).view(np.int64)
            steps = min(max((strength - _ONE) >> (_MANTISSA - bits), 0), size // 2 - 1)
            at = size // 2 - 1 - steps if odds > 0 else size // 2 + steps
            if p < bins[column, at, 2] or bins[column, at, 0] + bins[column, at, 1] == 0:
                bins[column, at, 2] = p
            bins[column, at, 0 if truth[row] == column else 1] += 1
