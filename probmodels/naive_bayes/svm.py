"""Linear support vector machines, by dual coordinate descent (Hsieh and others 2008).

Each minimises |w|² / 2 + C × the sum of max(0, 1 - sign × margin)². Many learn in one pass over
the documents, side by side in SIMD lanes, so five folds cost little more than one.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools, Ints
from probmodels.compiled import fused_kernel
from probmodels.compiled.lanes import Value, load, spread, store
from probmodels.compiled.raw import prefetch
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.tokenizers.table import Ids

Singles: TypeAlias = NDArray[np.float32]

#: Machines come in whole vectors, and are fastest up to so many at once.
VECTOR, LANES = 8, 32
#: The square of the constant feature whose weight is the bias. A document's own squares average 1.
BIAS_SQUARE = 0.3

_CACHE_LINE, _ENTRIES_AHEAD = 16, 12
_TINY = 1e-20
_MOST_PASSES = 50
_SETTLED = 0.04  # A pass's gain in the dual objective, as a share of all the gain so far.


class Machines(NamedTuple):
    """(words, machines) weights, a bias each, and every document's margins without that bias."""

    weights: Singles
    bias: Singles
    margins: Singles


class Features:
    """Gathered documents, in the precision that the machines learn in."""

    def __init__(self, documents: DocumentCounts) -> None:
        self._rows = documents.indices, documents.indptr
        self._values = documents.data.astype(np.float32)
        squares = np.bincount(documents.indices, documents.data**2, documents.words)
        #: Each word's mean square value.
        self.energies = (squares / len(documents)).astype(np.float32)

    def machines(self, signs: Singles, scales: Singles, cost: float) -> Machines:
        """One for each column of ``signs``, which are 1, -1, or 0 for a document left out.

        Each sees the words times its column of ``scales``, and then brought to a mean square
        length of 1. Its weights apply to the documents as they are. ``cost`` is C.
        """
        squares = np.empty((len(self.energies), signs.shape[1]), np.float32)
        np.square(scales, out=squares)
        squares /= np.maximum(self.energies @ squares, _TINY)
        ridge = 0.5 / cost
        curvatures = self._products(self._values**2, squares) + np.float32(BIAS_SQUARE + ridge)
        duals, weights = np.zeros_like(curvatures), np.zeros(squares.shape, np.float32)
        bias, steps, gains = np.zeros((3, signs.shape[1]), np.float32)
        problem = signs, squares.ravel(), curvatures, ridge
        state = duals, weights.ravel(), bias, steps, gains
        (ids, bounds), rng = self._rows, np.random.default_rng(0)
        for _ in range(_MOST_PASSES):
            before = gains.copy()
            order = rng.permutation(len(signs))
            _descend(ids, bounds, self._values, order, *problem, *state)
            if (gains - before <= _SETTLED * gains).all():
                break
        return self.fixed(weights)._replace(bias=bias)

    def fixed(self, weights: Singles) -> Machines:
        """Machines that have these weights, and learn nothing."""
        bias = np.zeros(weights.shape[1], np.float32)
        return Machines(weights, bias, self._products(self._values, weights))

    def sums(self, chosen: Bools) -> Singles:
        """(words, columns): the sum of the documents that each column chooses."""
        sums = np.zeros((len(self.energies), chosen.shape[1]), np.float32)
        amounts = chosen.astype(np.float32, order="C").ravel()
        _scatter(*self._rows, self._values, amounts, sums.ravel(), _lanes(sums))
        return sums

    def _products(self, values: Singles, table: Singles) -> Singles:
        sums = np.zeros((len(self._rows[1]) - 1, table.shape[1]), np.float32)
        _multiply(*self._rows, values, table.ravel(), sums.ravel(), _lanes(sums))
        return sums


def _lanes(table: Singles) -> int:
    assert table.shape[1] % VECTOR == 0, "the kernels would run past a row"
    return int(table.shape[1])


def _start(table: Singles, ids: Ids, entry: int, lanes: int) -> int:
    """Where an entry's row starts. A later one's is fetched meanwhile."""
    ahead = load(ids, min(entry + _ENTRIES_AHEAD, len(ids) - 1)) * lanes
    for lane in range(0, lanes, _CACHE_LINE):
        prefetch(table, ahead + lane)
    return int(load(ids, entry)) * lanes


def _add(sums: Singles, at: int, term: Value) -> None:
    store(sums, at, load(sums, at, VECTOR) + term)


def _add_product(
    ids: Ids,
    values: Singles,
    start: int,
    stop: int,
    table: Singles,
    sums: Singles,
    at: int,
    lanes: int,
) -> None:
    """Add one document's entries times the table to the row of ``sums`` that begins ``at``."""
    for entry in range(start, stop):
        row, value = _start(table, ids, entry, lanes), load(values, entry)
        for lane in range(0, lanes, VECTOR):
            _add(sums, at + lane, load(table, row + lane, VECTOR) * value)


@fused_kernel
def _multiply(
    ids: Ids, bounds: Ints, values: Singles, table: Singles, sums: Singles, lanes: int
) -> None:
    for document in range(len(bounds) - 1):
        start, stop = load(bounds, document), load(bounds, document + 1)
        _add_product(ids, values, start, stop, table, sums, document * lanes, lanes)


@fused_kernel
def _scatter(
    ids: Ids, bounds: Ints, values: Singles, amounts: Singles, table: Singles, lanes: int
) -> None:
    for document in range(len(bounds) - 1):
        for entry in range(load(bounds, document), load(bounds, document + 1)):
            row, value = _start(table, ids, entry, lanes), load(values, entry)
            for lane in range(0, lanes, VECTOR):
                _add(table, row + lane, load(amounts, document * lanes + lane, VECTOR) * value)


@fused_kernel
def _descend(
    ids: Ids,
    bounds: Ints,
    values: Singles,
    order: Ints,
    signs: Singles,
    squares: Singles,
    curvatures: Singles,
    ridge: float,
    duals: Singles,
    weights: Singles,
    bias: Singles,
    steps: Singles,
    gains: Singles,
) -> None:
    """Move each document's dual variables, in turn, to their best values."""
    lanes = len(bias)
    for document in order:
        start, stop = load(bounds, document), load(bounds, document + 1)
        for lane in range(0, lanes, VECTOR):
            store(steps, lane, spread(np.float32(0), VECTOR))
        _add_product(ids, values, start, stop, weights, steps, 0, lanes)
        moved = False
        for lane in range(lanes):
            sign, dual = signs[document, lane], duals[document, lane]
            slope = 1.0 - sign * (steps[lane] + bias[lane]) - ridge * dual
            step = max(slope / curvatures[document, lane], -dual) * sign * sign
            duals[document, lane] = dual + step
            gains[lane] += step * step * curvatures[document, lane]
            steps[lane] = step * sign
            bias[lane] += BIAS_SQUARE * step * sign
            moved |= step != 0.0
        if moved:
            for entry in range(start, stop):
                row, value = _start(squares, ids, entry, lanes), load(values, entry)
                for lane in range(0, lanes, VECTOR):
                    square = load(squares, row + lane, VECTOR)
                    _add(weights, row + lane, square * value * load(steps, lane, VECTOR))
