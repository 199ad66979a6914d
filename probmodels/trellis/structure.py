"""Which nodes of a trellis are joined, apart from any weights: in a grid, or in layers."""

from abc import abstractmethod
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Bools, Ints
from probmodels.compiled.lanes import Cells
from probmodels.trellis.layouts import Layout, Topology, grid_layout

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


class Structure:
    """Arcs listed by target: node ``n`` is reached by arcs ``firsts[n]`` to ``firsts[n + 1]``.

    A source is a position within the step before. A table has a cell for each node of each step.
    """

    topology: Topology

    def __init__(self, layers: Ints, firsts: Ints, sources: Cells) -> None:
        self.layers = layers
        self.firsts = firsts
        self.sources = np.ascontiguousarray(sources, np.int32)
        #: The most nodes in a step.
        self.states = int((layers[1:] - layers[:-1]).max(initial=1))
        #: A backpointer takes one byte for up to 256 states.
        self.pointer_type = np.min_scalar_type(self.states - 1)

    @cached_property
    def targets(self) -> Ints:
        """The node that each arc leads to."""
        return np.repeat(np.arange(len(self.firsts) - 1), np.diff(self.firsts))

    @abstractmethod
    def cells(self, steps: int) -> int:
        """The length of a table over the first ``steps`` steps."""

    @abstractmethod
    def first_cells(self, steps: Ints) -> Ints:
        """Where each of ``steps`` begins in a table."""

    @abstractmethod
    def reversed(self) -> tuple["Structure", Ints]:
        """Each arc turned round, with time running the other way; and which arc each was."""

    @abstractmethod
    def layout(self, lanes: int, selective: bool, batched: bool) -> Layout: ...


class Grid(Structure):
    """The same states, joined by the same arcs, at every step."""

    topology = Topology.SPARSE

    def __init__(self, layers: Ints, firsts: Ints, sources: Cells) -> None:
        super().__init__(layers, firsts, sources)
        self._blocks: dict[tuple[int, bool], Blocks] = {}

    @staticmethod
    def listed(states: int, sources: Cells, targets: Cells) -> tuple["Grid", Ints]:
        """From a list in which each target's sources rise; and each arc's place in that list."""
        firsts, order = _by_target(targets, states)
        return Grid(np.array([0, states]), firsts, sources[order]), order

    @staticmethod
    def of(joined: Bools) -> "Grid":
        """From a (source, target) matrix. Training makes many models with the same arcs."""
        build = _grid_of if len(joined) <= _MOST_REMEMBERED_STATES else _grid_of.__wrapped__
        return build(len(joined), joined.tobytes())

    def cells(self, steps: int) -> int:
        return steps * self.states

    def first_cells(self, steps: Ints) -> Ints:
        return steps * self.states

    def reversed(self) -> tuple["Grid", Ints]:
        return self._reversed

    @cached_property
    def _reversed(self) -> tuple["Grid", Ints]:
        return Grid.listed(self.states, self.targets, self.sources)

    def layout(self, lanes: int, selective: bool, batched: bool) -> Layout:
        return grid_layout(self.states, len(self.sources), lanes, selective, batched)

    @cached_property
    def matrix_cells(self) -> Ints:
        """Each arc's cell in a flat (source, target) matrix; then a cell with no arc, if any."""
        cells = self.sources.astype(np.int64) * self.states + self.targets
        return np.append(cells, np.bincount(cells, minlength=self.states**2).argmin())

    def blocks(self, layout: Layout) -> Blocks:
        """Targets in blocks of the layout's width. A dense block lists every source."""
        key = layout.width, layout.is_dense
        if key not in self._blocks:
            self._blocks[key] = self._cut(*key)
        return self._blocks[key]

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
            # Spare lanes repeat the last state, so they underflow only when a real state does.
            arcs[firsts[-2] :, used:] = arcs[firsts[-2] :, used - 1 : used]
        return Blocks(firsts, (entries % states).astype(np.int32), arcs.ravel(), lanes)


class Layers(Structure):
    """A lattice: step ``t`` has its own nodes, ``layers[t]`` to ``layers[t + 1]``."""

    topology = Topology.LATTICE

    def cells(self, steps: int) -> int:
        return int(self.layers[steps])

    def first_cells(self, steps: Ints) -> Ints:
        return self.layers[steps]

    def reversed(self) -> tuple["Layers", Ints]:
        steps = np.repeat(np.arange(len(self.layers) - 1), np.diff(self.firsts[self.layers]))
        first_nodes, nodes = self.layers[steps], self.layers[-1]
        firsts, order = _by_target(nodes - first_nodes + self.sources, nodes)
        return Layers(nodes - self.layers[::-1], firsts, (self.targets - first_nodes)[order]), order

    def layout(self, lanes: int, selective: bool, batched: bool) -> Layout:
        return Layout(Topology.LATTICE)


def _by_target(targets: Cells, nodes: int) -> tuple[Ints, Ints]:
    order = np.argsort(targets, kind="stable")
    return np.searchsorted(targets[order], np.arange(nodes + 1)), order


@lru_cache(maxsize=4)
def _grid_of(states: int, joined: bytes) -> Grid:
    sources, targets = np.frombuffer(joined, np.bool_).reshape(states, states).nonzero()
    return Grid.listed(states, sources, targets)[0]
