"""Which nodes of a trellis are joined, apart from any weights: in a grid, or in layers."""

from abc import abstractmethod
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Bools, Ints
from probmodels.compiled.lanes import Cells
from probmodels.trellis.layouts import WIDE_NUMBER_LANES, Layout, Topology, grid_layout, is_sparse

_MOST_REMEMBERED_STATES = 256
_OWN_COLUMNS = np.empty(0, np.int64)
# A band pays if, in blocks of this many targets, its entries have so many arcs on average.
_BAND_WIDTH, _ARCS_PER_ENTRY = 16, 4


class Blocks(NamedTuple):
    """Block ``b`` of targets is reached by entries ``firsts[b]`` to ``firsts[b + 1]``.

    An entry is one source, with a lane for each target in the block. In a band it is a diagonal:
    the first lane's source, which may lie just outside the row, and those that follow it.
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

    def __init__(
        self, layers: Ints, firsts: Ints, sources: Cells, score_columns: Ints = _OWN_COLUMNS
    ) -> None:
        self.layers = layers
        self.firsts = firsts
        self.sources = np.ascontiguousarray(sources, np.int32)
        #: The most nodes in a step.
        self.states = int((layers[1:] - layers[:-1]).max(initial=1))
        #: Each state's column of the scores. Without any, each has a column to itself.
        self.score_columns = score_columns
        self.shares_scores = len(score_columns) > 0
        self.score_width = int(score_columns.max()) + 1 if self.shares_scores else 0

    @cached_property
    def pointer_type(self) -> np.dtype[np.integer]:
        """One byte serves 256 states, or any band that is as narrow. Only a band's is signed."""
        if self.is_banded:
            return np.min_scalar_type(-1 - np.abs(self.sources - self.targets).max(initial=0))
        return np.min_scalar_type(self.states - 1)

    @cached_property
    def is_banded(self) -> bool:
        """Whether arcs run along diagonals, as in a left-to-right model or an alignment."""
        if self.topology is Topology.LATTICE or not is_sparse(self.states, len(self.sources)):
            return False
        diagonals = self.targets // _BAND_WIDTH * 2 * self.states + self.sources - self.targets
        return _ARCS_PER_ENTRY * len(_distinct(diagonals)) <= len(self.sources)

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

    @staticmethod
    def listed(
        states: int, sources: Cells, targets: Cells, score_columns: Ints = _OWN_COLUMNS
    ) -> tuple["Grid", Ints]:
        """From a list in which each target's sources rise; and each arc's place in that list."""
        firsts, order = _by_target(targets, states)
        return Grid(np.array([0, states]), firsts, sources[order], score_columns), order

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
        return Grid.listed(self.states, self.targets, self.sources, self.score_columns)

    def layout(self, lanes: int, selective: bool, batched: bool) -> Layout:
        layout = grid_layout(self.states, len(self.sources), lanes, selective, batched)
        if 1 < lanes <= WIDE_NUMBER_LANES and not selective:  # A choice's pointers decide its band.
            band = Layout(Topology.BANDED, 2 * lanes)
            if 2 * len(self.blocks(band).sources) < len(self.blocks(layout).sources):
                return band
        return layout

    @cached_property
    def is_one_way(self) -> bool:
        """Whether arcs all lead up the states or all lead down, loops aside."""
        return bool((self.sources <= self.targets).all() or (self.sources >= self.targets).all())

    @cached_property
    def matrix_cells(self) -> Ints:
        """Each arc's cell in a flat (source, target) matrix; then a cell with no arc, if any."""
        cells = self.sources.astype(np.int64) * self.states + self.targets
        return np.append(cells, np.bincount(cells, minlength=self.states**2).argmin())

    def blocks(self, layout: Layout) -> Blocks:
        """Targets in blocks of the layout's width. A dense block lists every source."""
        key = layout.width, layout.is_dense, layout.is_banded
        if key not in self._blocks:
            self._blocks[key] = self._cut(*key)
        return self._blocks[key]

    @cached_property
    def _blocks(self) -> dict[tuple[int, bool, bool], Blocks]:
        return {}

    def _cut(self, width: int, dense: bool, banded: bool) -> Blocks:
        states, (block, lane) = self.states, np.divmod(self.targets, width)
        margin = width if banded else 0
        edges = np.arange(-(-states // width) + 1) * (margin + states)
        keys = edges[block] + margin + self.sources - lane * banded
        entries = np.arange(edges[-1]) if dense else _distinct(keys)
        firsts = entries.searchsorted(edges)
        lanes = (keys if dense else entries.searchsorted(keys)) * width + lane
        arcs = np.full((len(entries), width), -1)
        arcs.put(lanes, np.arange(len(lanes)))
        if (used := states % width) and not banded:
            # Spare lanes repeat the last state, so they underflow only when a real state does.
            arcs[firsts[-2] :, used:] = arcs[firsts[-2] :, used - 1 : used]
        sources = entries % (margin + states) - margin
        return Blocks(firsts, sources.astype(np.int32), arcs.ravel(), lanes)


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


def _distinct(keys: Ints) -> Ints:
    """``np.unique`` hashes its keys, which is several times slower on these, nearly in order."""
    keys = np.sort(keys)
    distinct: Ints = keys[np.diff(keys, prepend=keys[:1] - 1) > 0]
    return distinct


def _by_target(targets: Cells, nodes: int) -> tuple[Ints, Ints]:
    order = np.argsort(targets, kind="stable")
    return np.searchsorted(targets[order], np.arange(nodes + 1)), order


@lru_cache(maxsize=4)
def _grid_of(states: int, joined: bytes) -> Grid:
    sources, targets = np.frombuffer(joined, np.bool_).reshape(states, states).nonzero()
    return Grid.listed(states, sources, targets)[0]
