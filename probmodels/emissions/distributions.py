"""Tables whose rows are discrete distributions: estimating them and drawing from them."""

from collections.abc import Sequence
from typing import ClassVar, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, as_probabilities, log
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.emissions.constraints import SIMPLEX
from probmodels.emissions.family import UNVISITED, Family, state_rows
from probmodels.parts import named_cells
from probmodels.protocols import Smoother
from probmodels.smoothers import AddLambda, smooth


class Proportions(Family):
    """A part with one table of probabilities, whose statistics are counts of that shape."""

    probabilities: Floats

    parameters: ClassVar = {"probabilities": SIMPLEX}

    @property
    def locations(self) -> Floats:
        return -self.probabilities

    def reestimated(self, statistics: Floats, /, smoother: Smoother | None = None) -> Self:
        counts = np.ascontiguousarray(statistics)
        return self.evolved(probabilities=reestimated_rows(self.probabilities, counts, smoother))


@attrs.frozen(slots=False, eq=False)
class Probabilities(Proportions):
    """A plain start vector or transition matrix, as a part."""

    probabilities: Floats

    @property
    def parameter_names(self) -> frozenset[str]:
        return frozenset()  # It is frozen as "start" or "transitions".

    def near(self, probabilities: Floats, /) -> Self:
        return self.reestimated(probabilities)

    def reordered(self, order: Ints, /) -> Self:
        return type(self)(self.probabilities[np.ix_(*[order] * self.probabilities.ndim)])

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        name = "start" if self.probabilities.ndim == 1 else "transition"
        return named_cells(name, self.probabilities, states, states)

    def log_likelihoods(self, no_rows: Floats, /) -> Floats:
        return log(self.probabilities)

    def statistics(self, no_rows: Floats, weights: Floats, /) -> Floats:
        return weights


def probability_rows(values: ArrayLike, name: str = "emission probabilities") -> Floats:
    """A locked copy of (states, outcomes) probabilities."""
    return as_probabilities(state_rows(values, name, 2), name)


def reestimated_rows(current: Floats, counts: Floats, smoother: Smoother | None) -> Floats:
    """Probabilities from counts. Zeros of ``current`` stay, and so does a row with no evidence."""
    # The kernel scales each row anyway, so the usual smoother has only to add.
    if type(smoother) is AddLambda and smoother.pseudocount > UNVISITED:
        counts = counts + smoother.pseudocount
    elif smoother is not None:
        counts = smooth(smoother, np.atleast_2d(counts))
    rows = current.copy()
    weights = np.ascontiguousarray(counts, np.float64).reshape(rows.size)
    _renormalize(weights, rows.shape[-1], rows.reshape(-1))
    return rows


@one_signature
@kernel
def _renormalize(weights: Floats, width: int, rows: Floats) -> None:
    for first in range(0, len(rows), width):
        total = 0.0
        for cell in range(first, first + width):
            total += weights[cell] if rows[cell] > 0 else 0.0
        if total > UNVISITED:
            for cell in range(first, first + width):
                rows[cell] = weights[cell] / total if rows[cell] > 0 else 0.0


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
