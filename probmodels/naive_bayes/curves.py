"""What each threshold on a probability would let through, in memory that no stream outgrows."""

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, Value, locked, same_array
from probmodels.compiled import kernel

# Probabilities are binned by their log odds, with so many bits for each doubling of those.
_MOST_BITS, _FEWEST_BITS, _DOUBLINGS = 11, 4, 11
_MOST_BINS = 1 << 18
_MANTISSA = 52
_ONE = 1023 << _MANTISSA


def _fixed(values: Floats) -> Floats:
    return locked(np.array(values))


@attrs.frozen(repr=False, unsafe_hash=False)
class Curve(Value):
    """At each of the falling ``thresholds``, the items whose probability is at least that.

    ``hits`` counts those that truly have the label, and ``false_alarms`` the others. Every point
    is exact, but very close probabilities share one, and so count as tied in the areas.
    """

    thresholds: Floats = attrs.field(converter=_fixed, eq=same_array)
    hits: Floats = attrs.field(converter=_fixed, eq=same_array)
    false_alarms: Floats = attrs.field(converter=_fixed, eq=same_array)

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


def _share(running: Floats) -> Floats:
    shares: Floats = running / max(running[-1], 1)
    return shares


class Histograms:
    """For each column of probabilities and each bin: hits, false alarms and the least seen."""

    def __init__(self, columns: int) -> None:
        room = _MOST_BINS // (2 * _DOUBLINGS * columns)
        self._bits = min(max(room.bit_length() - 1, _FEWEST_BITS), _MOST_BITS)
        self._bins = np.zeros((columns, 2 * _DOUBLINGS << self._bits, 3))

    def add(self, probabilities: Floats, truth: Ints) -> None:
        """``truth`` has the column in which each row is a hit, if there is one."""
        assert probabilities.shape == (len(truth), len(self._bins))
        _count(np.ascontiguousarray(probabilities), truth, self._bits, self._bins)

    def curves(self, corners_only: bool) -> list[Curve]:
        """With ``corners_only``, a run of false alarms is one step. That changes neither area."""
        curves = []
        for bins in self._bins:
            hits, false_alarms, least = bins[bins[:, 0] + bins[:, 1] > 0].T
            kept = (hits > 0) | np.append(hits[1:] > 0, True) if corners_only else slice(None)
            curves.append(Curve(least[kept], hits.cumsum()[kept], false_alarms.cumsum()[kept]))
        return curves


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
