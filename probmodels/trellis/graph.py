"""A trellis as validated arrays of log weights, for any number of sequences end to end."""

import math
from functools import cached_property, lru_cache
from typing import Self

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, largest
from probmodels.compiled.lanes import SLOTS, Cells
from probmodels.trellis.structure import Grid, Structure

_MANY_SEQUENCES = 4
_COUNTING = np.arange(1 << 18)


_NO_SCALE = np.zeros(1)


@attrs.define(eq=False)
class Lifted:
    """Weights as an arithmetic's values, flat."""

    values: Cells
    #: If it scales: the logarithm taken out of each row, and whether a value may have underflowed.
    log_scales: Floats = _NO_SCALE
    has_tiny: bool = False


class Weights:
    """A table of log weights, with the forms that it has been lifted to."""

    __slots__ = ("exact", "largest", "lifted", "log_offset", "logs")

    def __init__(self, logs: Floats, peak: float | None = None) -> None:
        self.logs = logs
        self.largest = largest(logs) if peak is None else peak
        self.lifted: dict[object, Lifted] = {}
        #: For a row that one span hands to the next: what to add to each log weight, and the same
        #: row as (coarse, fine) parts if plain floats would round its small differences away.
        self.log_offset = 0.0
        self.exact: Cells | None = None

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """Copies and pickles leave out the lifted forms, which lead to compiled kernels."""
        return None, {name: getattr(self, name) for name in self.__slots__} | {"lifted": {}}


@lru_cache(maxsize=64)
def flat_weights(states: int) -> Weights:
    """A weight of one for each state."""
    return Weights(np.zeros((1, states)))


class Arcs:
    """Weighted arcs. Arc ``a`` has column ``columns[a]`` of the weights.

    The weights have one row, or one for each step after the first. Where a grid lacks any arc,
    ``columns`` ends in a further column, of -inf.
    """

    def __init__(
        self, structure: Structure, weights: Weights, columns: Ints, *, backward: bool = False
    ) -> None:
        self.structure = structure
        self.weights = weights
        self.columns = columns
        self.vary = len(weights.logs) > 1
        #: Whether the rows are to be taken from last to first.
        self.backward = backward
        self.plans: dict[object, object] = {}

    @classmethod
    def of_matrices(cls, logs: Floats) -> Self:
        """From a (source, target) matrix, or from one for each step after the first."""
        states = logs.shape[-1]
        rows = logs.reshape(-1, states * states) if logs.size else np.zeros((1, states * states))
        highest = _column_maxima(rows)
        grid = Grid.of((highest > -math.inf).reshape(states, states))
        arcs = cls(grid, Weights(rows, largest(highest)), grid.matrix_cells)
        arcs.highest = highest
        return arcs

    @cached_property
    def highest(self) -> Floats:
        """Each column's largest log weight."""
        return _column_maxima(self.weights.logs)

    @cached_property
    def reversed(self) -> "Arcs":
        structure, order = self.structure.reversed()
        columns = np.concatenate([self.columns[order], self.columns[len(order) :]])
        return Arcs(structure, self.weights, columns, backward=not self.backward)

    def between(self, first: int, stop: int) -> "Arcs":
        """The arcs that join steps ``first`` to ``stop``."""
        if not self.vary:
            return self
        return Arcs(self.structure, Weights(self.weights.logs[first : stop - 1]), self.columns)


def _column_maxima(rows: Floats) -> Floats:
    if (whole := len(rows) // 64 * 64) > 0:  # NumPy is slow on short rows, so 64 go as one.
        wide = rows[:whole].reshape(whole // 64, -1).max(axis=0)
        rows = np.concatenate([wide.reshape(64, -1), rows[whole:]])
    maxima: Floats = rows[0] if len(rows) == 1 else rows.max(axis=0)
    return maxima


@attrs.define(eq=False)  # Quicker to make than a frozen class or a named tuple.
class Graph:
    """Sequence ``s`` runs from step ``bounds[s]`` to ``bounds[s + 1]``.

    Step ``t`` takes row ``rows[t]`` of the scores, so that steps can share a row. In a lattice the
    scores are flat, and ``rows[t]`` is where the step's own begin.
    """

    arcs: Arcs
    start: Weights
    end: Weights
    scores: Weights
    rows: Ints
    bounds: Ints

    @property
    def cells(self) -> int:
        return self.arcs.structure.cells(len(self.rows))

    def slot_order(self) -> Ints | None:
        """The sequences from the longest down, if enough are of like length to share slots.

        The shortest repeats, to fill the last group.
        """
        bounds, count = self.bounds, len(self.bounds) - 1
        if count < _MANY_SEQUENCES or self.arcs.vary:
            return None
        lengths = bounds[1:] - bounds[:-1]
        if (longest := lengths.item(lengths.argmax())) * _MANY_SEQUENCES > len(self.rows):
            return None
        order = own_rows(count)
        if longest * count > len(self.rows):  # Short keys sort in linear time.
            order = np.argsort(~lengths.astype(np.min_scalar_type(longest)), kind="stable")
        return np.concatenate([order, order[-1:].repeat(-count % SLOTS)])

    def first_steps(self) -> Ints:
        """The first step of each sequence that has one."""
        return self.bounds[:-1][self.bounds[1:] > self.bounds[:-1]]

    def by_cell(self, scores: Cells) -> Cells:
        """The flat scores, in any form, as a table. For a lattice, only if it is not reversed."""
        if self.scores.logs.ndim == 1:
            return scores
        axes = scores.shape[:-1]
        table = scores.reshape(*axes, *self.scores.logs.shape).take(self.rows, axis=-2)
        if (structure := self.arcs.structure).shares_scores:
            table = table.take(structure.score_columns, axis=-1)
        return table.reshape(*axes, self.cells)

    def reversed(self) -> "Graph":
        """Time runs the other way, so that the forward pass computes the backward one."""
        rows, bounds = self.rows[::-1].copy(), self.bounds
        if len(bounds) > 2:
            bounds = bounds[-1] - bounds[::-1]
        return Graph(self.arcs.reversed, self.end, self.start, self.scores, rows, bounds)


@lru_cache(maxsize=1024)
def lone_bounds(steps: int) -> Ints:
    """``Graph.bounds`` for one sequence. It is shared, so never change it."""
    return np.array([0, steps])


def own_rows(steps: int) -> Ints:
    """``Graph.rows`` where each step has a row of scores to itself."""
    return _COUNTING[:steps] if steps <= len(_COUNTING) else np.arange(steps)
