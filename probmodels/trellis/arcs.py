"""Which nodes of a trellis are joined, apart from any weights."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Bools, Ints
from probmodels.compiled.lanes import Cells

_MOST_REMEMBERED_STATES = 256


class Blocks(NamedTuple):
    """Block ``b`` of targets is reached by entries ``firsts[b]`` to ``firsts[b + 1]``.

    An entry is one source, with a lane for each target in the block.
    """

    firsts: Ints
    sources: Cells
    #: The arc in each lane, or -1 for none; and the lane of each arc.
    arcs: Ints
    lanes: Ints


class Arcs:
    """Listed by target: node ``n`` is reached by arcs ``firsts[n]`` to ``firsts[n + 1]``.

    With ``states`` above 0, one layer of that many nodes serves every step. With 0 this is a
    lattice, in which step ``t`` has nodes ``layers[t]`` to ``layers[t + 1]``. A source is a
    position within the step before.
    """

    def __init__(self, states: int, layers: Ints, firsts: Ints, sources: Cells) -> None:
        self.states = states
        self.layers = layers
        self.firsts = firsts
        self.sources = np.ascontiguousarray(sources, np.int32)
        self.widest = states or int(np.diff(layers).max(initial=1))
        #: A backpointer takes one byte for up to 256 states.
        self.pointer_type = np.min_scalar_type(self.widest - 1)
        self._blocks: dict[tuple[int, bool], Blocks] = {}

    @cached_property
    def targets(self) -> Ints:
        """The node that each arc leads to."""
        return np.repeat(np.arange(len(self.firsts) - 1), np.diff(self.firsts))

    @cached_property
    def reversed(self) -> tuple["Arcs", Ints]:
        """Each arc turned round, with a lattice's steps in reverse order; and which it was."""
        if self.states:
            return sorted_arcs(self.states, self.layers, self.targets, self.sources)
        steps = np.repeat(np.arange(len(self.layers) - 1), np.diff(self.firsts[self.layers]))
        first_nodes, nodes = self.layers[steps], self.layers[-1]
        sources, targets = self.targets - first_nodes, nodes - first_nodes + self.sources
        return sorted_arcs(0, nodes - self.layers[::-1], sources, targets)

    def blocks(self, width: int, dense: bool) -> Blocks:
        """Targets in blocks of ``width``. If ``dense``, each block lists every source."""
        if (width, dense) not in self._blocks:
            self._blocks[width, dense] = self._cut(width, dense)
        return self._blocks[width, dense]

    def _cut(self, width: int, dense: bool) -> Blocks:
        states = self.states
        edges = np.arange(-(-states // width) + 1) * states
        keys = self.targets // width * states + self.sources
        entries = np.arange(edges[-1]) if dense else np.unique(keys)
        firsts = entries.searchsorted(edges)
        lanes = (keys if dense else entries.searchsorted(keys)) * width + self.targets % width
        arcs = np.full((len(entries), width), -1)
        arcs.put(lanes, np.arange(len(lanes)))
        if used := states % width:
            # Spare lanes repeat the last state, so they are faint only when a real state is.
            arcs[firsts[-2] :, used:] = arcs[firsts[-2] :, used - 1 : used]
        return Blocks(firsts, (entries % states).astype(np.int32), arcs.ravel(), lanes)


def sorted_arcs(states: int, layers: Ints, sources: Cells, targets: Cells) -> tuple[Arcs, Ints]:
    """From a list in which each target's sources rise; and each arc's place in that list."""
    order = np.argsort(targets, kind="stable")
    firsts = np.searchsorted(targets[order], np.arange(layers[-1] + 1))
    return Arcs(states, layers, firsts, sources[order]), order


def matrix_arcs(joined: Bools) -> Arcs:
    """From a (target, source) matrix. Training makes many models in a row with the same arcs."""
    build = _matrix_arcs if len(joined) <= _MOST_REMEMBERED_STATES else _matrix_arcs.__wrapped__
    return build(len(joined), joined.tobytes())


@lru_cache(maxsize=4)
def _matrix_arcs(states: int, joined: bytes) -> Arcs:
    targets, sources = np.frombuffer(joined, np.bool_).reshape(states, states).nonzero()
    return sorted_arcs(states, np.array([0, states]), sources, targets)[0]
