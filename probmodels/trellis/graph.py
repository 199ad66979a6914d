"""What the engine's algorithms take: validated arrays, for any number of sequences at once."""

from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells
from probmodels.trellis.transitions import Transitions
from probmodels.trellis.weights import Weights

_MANY = 4


class Graph(NamedTuple):
    """Sequence ``s`` runs from step ``bounds[s]`` to ``bounds[s + 1]``.

    Step ``t`` takes row ``rows[t]`` of the scores, so that steps can share a row. In a lattice the
    scores are one long row, and ``rows[t]`` is where the step's own begin. A table over the graph
    is flat, with a cell for each node of each step.
    """

    transitions: Transitions
    start: Weights
    end: Weights
    scores: Weights
    rows: Ints
    bounds: Ints

    @property
    def cells(self) -> int:
        transitions = self.transitions
        return len(self.rows) * transitions.states or int(transitions.arcs.layers[len(self.rows)])

    @property
    def has_many(self) -> bool:
        """Whether there are enough sequences, of like enough length, to gain by going abreast."""
        bounds = self.bounds
        return len(bounds) > _MANY and bool(bounds[-1] >= _MANY * (bounds[1:] - bounds[:-1]).max())

    def first_cells(self, steps: Ints) -> Ints:
        """Where each of ``steps`` begins in a table."""
        states = self.transitions.states
        return steps * states if states else self.transitions.arcs.layers[steps]

    def first_steps(self) -> Ints:
        """The first step of each sequence that has one."""
        return self.bounds[:-1][np.diff(self.bounds) > 0]

    def log_scores(self) -> Floats:
        """The table of scores. For a lattice, only if it has not been reversed."""
        logs = self.scores.logs
        return (logs.take(self.rows, axis=0) if self.transitions.states else logs).reshape(-1)

    def reversed(self) -> "Graph":
        """Time runs the other way, so that the forward pass computes the backward one."""
        return Graph(
            self.transitions.reversed,
            self.end,
            self.start,
            self.scores,
            np.ascontiguousarray(self.rows[::-1]),
            self.bounds[-1] - self.bounds[::-1],
        )

    def unreversed(self, table: Cells) -> Cells:
        """A table over the reversed graph, as one over this graph."""
        if self.transitions.states:
            rows = table.reshape(*table.shape[:-1], len(self.rows), self.transitions.states)
            return rows[..., ::-1, :].copy().reshape(table.shape)
        layers = self.transitions.arcs.layers
        moves = np.repeat(layers[-1] - layers[1:] - layers[:-1], np.diff(layers))
        return table[..., np.arange(layers[-1]) + moves]
