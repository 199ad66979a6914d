"""The arcs of a trellis, and how they are laid out for the recurrence."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, exp
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import RESCALED, Arithmetic
from probmodels.trellis.recurrence import Layout, Recurrence
from probmodels.trellis.rescaling import FEW_STATES, LOG_SLIGHT
from probmodels.trellis.weights import read_only

# A listed arc costs about as much as this many cells of a matrix taken lanes at a time.
_CELLS_PER_ARC = 10
_CACHE_LINE = 64


class Plan(NamedTuple):
    """Transitions made ready for one arithmetic."""

    recurrence: Recurrence
    weights: Cells
    abreast: int
    #: The length of a working row: the most nodes in a step, rounded up to whole lanes.
    room: int
    #: For rescaling: the log of what the weights were divided by, and whether any is slight.
    log_scale: float
    slight: bool


class Transitions:
    """Arcs listed by target: node ``n`` is reached by arcs ``arcs[n]`` to ``arcs[n + 1]``.

    With ``states`` above 0, one layer of that many nodes serves every step. With 0 this is a
    lattice, in which step ``t`` has nodes ``layers[t]`` to ``layers[t + 1]``. A source is a
    position within the step before.
    """

    def __init__(
        self, states: int, layers: Ints, arcs: Ints, sources: Cells, log_weights: Floats
    ) -> None:
        self.states = states
        self.layers: Ints = read_only(layers)
        self.arcs: Ints = read_only(arcs)
        self.sources = read_only(np.ascontiguousarray(sources, np.int32))
        self.log_weights: Floats = read_only(log_weights)
        self.widest = states or int(np.diff(layers).max(initial=1))
        self.dense = 0 < states**2 <= max(_CELLS_PER_ARC * len(sources), FEW_STATES**2)
        self._plans: dict[tuple[Arithmetic, bool], Plan] = {}

    @classmethod
    def from_matrix(cls, log_weights: Floats) -> "Transitions":
        """From a (source, target) matrix."""
        states = len(log_weights)
        targets, sources = np.nonzero(-np.inf < log_weights.T)
        arcs = np.searchsorted(targets, np.arange(states + 1))
        return cls(states, np.array([0, states]), arcs, sources, log_weights[sources, targets])

    @classmethod
    def from_matrices(cls, log_weights: Floats) -> "Transitions":
        """A lattice, from a (source, target) matrix for each step after the first."""
        moves, states, _ = log_weights.shape
        steps, targets, sources = np.nonzero(log_weights.swapaxes(1, 2) > -np.inf)
        layers = np.arange(moves + 2) * states
        weights = log_weights[steps, sources, targets]
        return cls.from_arcs(0, layers, sources, (steps + 1) * states + targets, weights)

    @classmethod
    def from_arcs(
        cls, states: int, layers: Ints, sources: Cells, targets: Ints, log_weights: Floats
    ) -> "Transitions":
        """From arcs in any order of target, each target's own in order of source."""
        order = np.argsort(targets, kind="stable")
        arcs = np.searchsorted(targets[order], np.arange(layers[-1] + 1))
        return cls(states, layers, arcs, sources[order], log_weights[order])

    @cached_property
    def targets(self) -> Ints:
        """The node that each arc leads to."""
        return np.repeat(np.arange(len(self.arcs) - 1), np.diff(self.arcs))

    @cached_property
    def reversed(self) -> "Transitions":
        """Every arc turned round, and a lattice's steps in the opposite order."""
        if self.states:
            sources = self.sources.astype(np.int64)
            return self.from_arcs(self.states, self.layers, self.targets, sources, self.log_weights)
        steps = np.repeat(np.arange(len(self.layers) - 1), np.diff(self.arcs[self.layers]))
        firsts, nodes = self.layers[steps], self.layers[-1]
        return self.from_arcs(
            0,
            nodes - self.layers[::-1],
            self.targets - firsts,
            nodes - firsts + self.sources,
            self.log_weights,
        )

    def plan(self, arithmetic: Arithmetic, many: bool = False) -> Plan:
        """For one sequence at a time or, if there are ``many``, perhaps for several abreast."""
        plan = self._plans.get((arithmetic, many))
        if plan is None:
            plan = self._planned(arithmetic, self._layout(arithmetic, many))
            if arithmetic.built_in:
                self._plans[arithmetic, many] = plan
        return plan

    def _planned(self, arithmetic: Arithmetic, layout: Layout) -> Plan:
        log_scale, slight = 0.0, False
        if arithmetic is RESCALED and len(self.sources):
            # With no state handing on more than it holds, weights can fade but never overflow.
            peak = self.log_weights.max()
            outflow = np.bincount(self.sources, exp(self.log_weights - peak)).max()
            log_scale = float(peak + np.log(outflow))
            slight = bool(self.log_weights.min() - log_scale < LOG_SLIGHT)
            weights: Cells = exp(self.log_weights - log_scale)
        else:
            weights = arithmetic.lift(self.log_weights)
        room = -(-self.widest // layout.width) * layout.width
        if layout.width > 1:
            weights = self._blocks(weights, arithmetic.operations.zero, layout.width, room)
        recurrence = arithmetic.recurrence(layout)
        return Plan(recurrence, read_only(weights), layout.abreast, room, log_scale, slight)

    def _layout(self, arithmetic: Arithmetic, many: bool) -> Layout:
        """The tile of running totals that keeps the processor busiest, and fits its registers."""
        states, lanes = self.states, arithmetic.lanes
        if lanes == 1 or not self.dense:
            return Layout()
        if states <= FEW_STATES:
            width = max(2, 1 << (states - 1).bit_length())
            return Layout(width, abreast=4 if many and width <= 4 else 1, fixed=states)
        if many and arithmetic is RESCALED:
            return Layout(8, abreast=6)
        return Layout(16 if states <= 16 else lanes, skips=states > 32)

    def _blocks(self, weights: Cells, zero: float, width: int, room: int) -> Cells:
        """The matrix as (block of targets, source, lane), starting on a cache line."""
        matrix = np.full((self.states, room), zero)
        matrix[self.sources, self.targets] = weights
        # Spare lanes repeat the last state, so they are faint only when a real state is.
        matrix[:, self.states :] = matrix[:, self.states - 1 : self.states]
        space = np.empty(matrix.size + _CACHE_LINE // 8)
        cells = space[-space.ctypes.data % _CACHE_LINE // 8 :][: matrix.size]
        cells[:] = matrix.reshape(self.states, -1, width).swapaxes(0, 1).ravel()
        return cells
