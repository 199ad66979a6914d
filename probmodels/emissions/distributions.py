"""Tables whose rows are discrete distributions: estimating them and drawing from them."""

from collections.abc import Set
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, as_probabilities
from probmodels.compiled import kernel
from probmodels.emissions.family import UNVISITED, Family, state_rows
from probmodels.protocols import Smoother
from probmodels.smoothers import smooth


class Proportions(Family):
    """An emission with one table of probabilities, whose statistics are counts of that shape."""

    probabilities: Floats

    _per_state = ("probabilities",)

    @property
    def free_parameters(self) -> int:
        return free_entries(self.probabilities)

    @property
    def locations(self) -> Floats:
        return -self.probabilities

    def reestimated(
        self,
        statistics: Floats,
        /,
        smoother: Smoother | None = None,
        frozen: Set[str] = frozenset(),
    ) -> Self:
        if "probabilities" in frozen:
            return self
        counts = np.ascontiguousarray(statistics)
        return self._with(probabilities=reestimated_rows(self.probabilities, counts, smoother))


def as_table(values: ArrayLike, name: str = "emission probabilities") -> Floats:
    """A locked copy of (states, outcomes) probabilities."""
    return as_probabilities(state_rows(values, name, 2), name)


def reestimated_rows(current: Floats, counts: Floats, smoother: Smoother | None) -> Floats:
    """Probabilities from counts. Zeros of ``current`` stay, and so does a row with no evidence."""
    weights = counts if smoother is None else smooth(smoother, counts)
    weights = np.where(current > 0, weights, 0.0)
    totals = weights.sum(axis=-1, keepdims=True)
    rows = current.copy()
    with np.errstate(under="ignore"):
        np.divide(weights, totals, out=rows, where=totals > UNVISITED)
    return rows


def free_entries(probabilities: Floats) -> int:
    """How many numbers describe the table: each row sums to 1."""
    return len(probabilities) * (len(probabilities[0]) - 1)


def draw(probabilities: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """A column for each of the (valid) ``rows``, drawn from that row."""
    cumulative = probabilities.cumsum(axis=1)
    columns = np.empty(len(rows), np.int64)
    _search(cumulative / cumulative[:, -1:], rows, rng.random(len(rows)), columns)
    return columns


@kernel
def _search(cumulative: Floats, rows: Ints, uniform: Floats, columns: Ints) -> None:
    for step in range(len(rows)):
        low, high = 0, cumulative.shape[1] - 1
        while low < high:
            middle = (low + high) // 2
            if uniform[step] < cumulative[rows[step], middle]:
                high = middle
            else:
                low = middle + 1
        columns[step] = low
