"""Linear support vector machines, by dual coordinate descent (Hsieh and others 2008).

Each minimises |w|² / 2 + C × the sum of max(0, 1 - sign × margin)². Many learn in one pass over
the documents, side by side in SIMD lanes, so five folds cost little more than one.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Floats, Ints
from probmodels.compiled import fused_kernel
from probmodels.compiled.raw import prefetch
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.tokenizers.table import Ids

Singles: TypeAlias = NDArray[np.float32]

LANES = 32
#: The square of the constant feature whose weight is the bias. A document's own squares average 1.
BIAS_SQUARE = 0.3

_VECTOR, _CACHE_LINE, _ENTRIES_AHEAD = 8, 16, 12
_MOST_PASSES = 50
_SETTLED = 0.01  # A pass's gain in the dual objective, as a share of all the gain so far.


class Machines(NamedTuple):
    """(words, machines) weights, a bias each, and every document's margins without that bias."""

    weights: Singles
    bias: Singles
    margins: Singles


class Features:
    """Gathered documents with each word's values times its scale, and a mean square length of 1."""

    def __init__(self, documents: DocumentCounts, scales: Floats) -> None:
        values = documents.data * scales[documents.indices]
        squares = documents.row_sums(values * values)
        unit = float(np.sqrt(squares.mean())) or 1.0
        self._scales = (scales / unit).astype(np.float32)[:, np.newaxis]
        self._rows = documents.indices, documents.indptr, (values / unit).astype(np.float32)
        self._squares = squares / unit**2 + BIAS_SQUARE

    def machines(self, signs: Ints, cost: float) -> Machines:
        """One for each column of ``signs``, which are 1, -1, or 0 for a document left out.

        The weights apply to the documents as they were given. ``cost`` is C.
        """
        documents, count = signs.shape
        lanes = count + -count % _VECTOR
        wanted = np.zeros((documents, lanes), np.float32)
        wanted[:, :count] = signs
        duals, margins = np.zeros_like(wanted), np.zeros_like(wanted)
        weights = np.zeros((len(self._scales), lanes), np.float32)
        bias, steps, gains = np.zeros((3, lanes), np.float32)
        ridge = 0.5 / cost
        curvatures = self._squares + ridge

        def descend(order: Ints, signs: Singles) -> None:
            state = duals, weights.ravel(), bias, margins, steps, gains
            _descend(*self._rows, order, signs, curvatures, ridge, *state)

        rng = np.random.default_rng(0)
        for _ in range(_MOST_PASSES):
            before = gains.copy()
            descend(rng.permutation(documents), wanted)
            if (gains - before <= _SETTLED * gains).all():
                break
        # With no signs nothing moves, and the margins are those of the final weights.
        descend(np.arange(documents), np.zeros_like(wanted))
        weights *= self._scales
        return Machines(weights[:, :count], bias[:count], margins[:, :count])


@fused_kernel
def _descend(
    ids: Ids,
    bounds: Ints,
    values: Singles,
    order: Ints,
    signs: Singles,
    curvatures: Floats,
    ridge: float,
    duals: Singles,
    weights: Singles,
    bias: Singles,
    margins: Singles,
    steps: Singles,
    gains: Singles,
) -> None:
    """Move each document's dual variables, in turn, to their best values."""
    lanes = len(bias)
    for document in order:
        start, stop, margin = bounds[document], bounds[document + 1], margins[document]
        for lane in range(lanes):
            margin[lane] = 0.0
        for entry in range(start, stop):
            ahead = ids[min(entry + _ENTRIES_AHEAD, stop - 1)] * lanes
            for lane in range(0, lanes, _CACHE_LINE):
                prefetch(weights, ahead + lane)
            row, value = weights[ids[entry] * lanes :], values[entry]
            for lane in range(lanes):
                margin[lane] += value * row[lane]
        moved = False
        for lane in range(lanes):
            sign, dual = signs[document, lane], duals[document, lane]
            slope = 1.0 - sign * (margin[lane] + bias[lane]) - ridge * dual
            step = max(slope / curvatures[document], -dual) * sign * sign
            duals[document, lane] = dual + step
            gains[lane] += step * step * curvatures[document]
            steps[lane] = step * sign
            bias[lane] += BIAS_SQUARE * step * sign
            moved |= step != 0.0
        if moved:
            for entry in range(start, stop):
                row, value = weights[ids[entry] * lanes :], values[entry]
                for lane in range(lanes):
                    row[lane] += value * steps[lane]
