"""Weighted arcs, and how they are laid out for each arithmetic."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, exp
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arcs import Arcs, matrix_arcs, sorted_arcs
from probmodels.trellis.arithmetic import RESCALED, WIDE, Arithmetic
from probmodels.trellis.recurrence import Layout, Recurrence
from probmodels.trellis.rescaling import FEW_STATES, LOG_SLIGHT

# A listed arc costs about as much as this many cells of a dense matrix.
_CELLS_PER_ARC = 10
_CACHE_LINE = 64


class Plan(NamedTuple):
    """Transitions made ready for one arithmetic."""

    recurrence: Recurrence
    layout: Layout
    #: Each block's first entry, each entry's source, and the weight in each of its lanes.
    arrays: tuple[Ints, Cells, Cells]
    #: The length of the working rows: the most nodes in a step, in whole blocks, for each seat.
    room: int
    #: For rescaling: the log of what the weights were divided by, and whether any is slight.
    log_scale: float
    slight: bool


class Transitions:
    def __init__(self, arcs: Arcs, log_weights: Floats) -> None:
        self.arcs = arcs
        self.states = arcs.states
        self.log_weights = log_weights
        self._plans: dict[tuple[Arithmetic, bool], Plan] = {}

    @classmethod
    def from_matrix(cls, log_weights: Floats) -> "Transitions":
        """From a (source, target) matrix."""
        joined = -np.inf < log_weights.T
        return cls(matrix_arcs(joined), log_weights.T[joined])

    @classmethod
    def from_matrices(cls, log_weights: Floats) -> "Transitions":
        """A lattice, from a (source, target) matrix for each step after the first."""
        moves, states, _ = log_weights.shape
        steps, targets, sources = np.nonzero(log_weights.swapaxes(1, 2) > -np.inf)
        layers = np.arange(moves + 2) * states
        arcs, _ = sorted_arcs(0, layers, sources, (steps + 1) * states + targets)
        return cls(arcs, log_weights[steps, sources, targets])

    @cached_property
    def reversed(self) -> "Transitions":
        arcs, order = self.arcs.reversed
        return Transitions(arcs, self.log_weights[order])

    def plan(self, arithmetic: Arithmetic, many: bool) -> Plan:
        """For one sequence at a time or, if there are ``many``, perhaps for several abreast."""
        plan = self._plans.get((arithmetic, many))
        if plan is None:
            plan = self._planned(arithmetic, self._layout(arithmetic, many))
            if arithmetic.built_in:
                self._plans[arithmetic, many] = plan
        return plan

    def _layout(self, arithmetic: Arithmetic, many: bool) -> Layout:
        """The tile of running totals that keeps the processor busiest, and fits its registers."""
        states, arcs = self.states, len(self.log_weights)
        if arithmetic.lanes == 1 or not states:
            return Layout()
        if arithmetic is WIDE or states**2 > max(_CELLS_PER_ARC * arcs, FEW_STATES**2):
            return Layout(4)
        if states <= FEW_STATES:
            width = max(2, 1 << (states - 1).bit_length())
            return Layout(width, dense=True, abreast=4 if many and width <= 4 else 1, fixed=states)
        if many and arithmetic is RESCALED:
            return Layout(8, dense=True, abreast=6)
        return Layout(16 if states <= 16 else arithmetic.lanes, dense=True, skips=states > 32)

    def _planned(self, arithmetic: Arithmetic, layout: Layout) -> Plan:
        arcs, logs, log_scale, slight = self.arcs, self.log_weights, 0.0, False
        if arithmetic is RESCALED and len(logs):
            # With no state handing on more than it holds, weights can fade but never overflow.
            peak = logs.max()
            log_scale = float(peak + math.log(np.bincount(arcs.sources, exp(logs - peak)).max()))
            logs = logs - log_scale
            slight = bool(logs.min() < LOG_SLIGHT)
        if layout.width == 1:
            arrays = arcs.firsts, arcs.sources, arithmetic.lift(logs)
        else:
            blocks = arcs.blocks(layout.width, layout.dense)
            weights = arithmetic.lift(np.concatenate([logs, [-np.inf]]))
            arrays = blocks.firsts, blocks.sources, _aligned(weights.take(blocks.arcs, axis=-1))
        room = -(-arcs.widest // layout.width) * layout.width * layout.abreast
        recurrence = arithmetic.recurrence(layout, arcs.pointer_type)
        return Plan(recurrence, layout, arrays, room, log_scale, slight)


def _aligned(weights: Floats) -> Floats:
    """A copy that starts on a cache line, so that no load of lanes straddles two."""
    space = np.empty(weights.size + _CACHE_LINE // 8)
    copy = space[-space.ctypes.data % _CACHE_LINE // 8 :][: weights.size].reshape(weights.shape)
    copy[...] = weights
    return copy
