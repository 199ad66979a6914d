"""How the recurrence's work is arranged on the processor. No layout changes an answer.

The functions made here are compiled into the kernels that call them.
"""

from collections.abc import Callable
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple

from probmodels.arrays import Ints
from probmodels.compiled import has_avx512
from probmodels.compiled.lanes import SLOTS, Value, load, repeated, spread, spread_each, stretch_of
from probmodels.trellis.arguments import ArcTable, Work

#: Up to this many states, kernels are compiled for the exact count and work in registers.
FEW_STATES = 8
#: From this many states, a lone sequence passes over those that have no weight.
MANY_STATES = 33
#: Registers hold this many numbers that are pairs of floats.
WIDE_NUMBER_LANES = 4
# A listed arc costs about as much as this many cells of a dense matrix.
_CELLS_PER_ARC = 10


class Topology(StrEnum):
    DENSE = "every state is a source of every other"
    SPARSE = "the same listed arcs join the same states at every step"
    BANDED = "sparse, in runs along diagonals: neighbouring targets have neighbouring sources"
    LATTICE = "each step has its own nodes and arcs"


class Layout(NamedTuple):
    topology: Topology
    #: Targets taken at once, as a block of lanes.
    width: int = 1
    #: Sequences stepped side by side, so that each weight is fetched once for them all.
    slots: int = 1
    #: The number of states, where it is fixed at compile time.
    fixed_states: int | None = None
    #: Whether to pass over sources whose weight is zero.
    skips_zeros: bool = False
    #: Whether states look up their columns of the scores.
    shares_scores: bool = False
    #: The states whose cells move at once between a table and a working row.
    stretch: int = 1

    @property
    def is_dense(self) -> bool:
        return self.topology is Topology.DENSE

    @property
    def is_banded(self) -> bool:
        return self.topology is Topology.BANDED

    @property
    def lanes(self) -> int:
        return self.width * self.slots

    @property
    def registers(self) -> int:
        """The cells of a working row, if they are few enough to be kept in registers."""
        return -(-(self.fixed_states or 0) // self.width) * self.lanes


def is_sparse(states: int, arcs: int) -> bool:
    return states**2 > max(_CELLS_PER_ARC * arcs, FEW_STATES**2)


@lru_cache(maxsize=256)
def grid_layout(states: int, arcs: int, lanes: int, selective: bool, batched: bool) -> Layout:
    """The layout that keeps the processor busiest, if its registers hold ``lanes`` values."""
    if lanes <= WIDE_NUMBER_LANES or is_sparse(states, arcs):
        return Layout(Topology.SPARSE, min(lanes, 4))
    if batched:
        room = lanes // SLOTS * (2 if (states > 12 or selective) and has_avx512() else 1)
        width = min(room, 2) if states <= 2 else room
        return Layout(Topology.DENSE, width, SLOTS, states if states <= FEW_STATES else None)
    width = min(lanes, max(2, 1 << (states - 1).bit_length()))
    if states <= FEW_STATES:
        return Layout(Topology.DENSE, width, 1, states)
    return Layout(Topology.DENSE, width, skips_zeros=states >= MANY_STATES)


@lru_cache(maxsize=256)
def stretched(layout: Layout, states: int) -> Layout:
    """For scores that lie in the states' own order, and an arithmetic that has lanes."""
    is_whole_row = layout.fixed_states and layout.slots == 1
    return layout._replace(stretch=states if is_whole_row else stretch_of(states))


@cache
def along_rows(layout: Layout, states: int, lanes: int) -> Layout:
    """For a loop that reads no arcs, and takes as many states at once as every row has."""
    topology = Topology.LATTICE if layout.topology is Topology.LATTICE else Topology.DENSE
    fixed_states = states if layout.is_dense and states <= 2 * FEW_STATES else None
    width = fixed_states or min(lanes, FEW_STATES)
    if topology is Topology.LATTICE or layout.shares_scores or width > states:
        width = 1
    return Layout(topology, width, 1, fixed_states, shares_scores=layout.shares_scores)


class Readers(NamedTuple):
    #: A step's first cell in a table, and its number of nodes.
    nodes_at: Callable[[ArcTable, int], tuple[int, int]]
    #: The range of the arcs that lead into a block at a step.
    arcs_into: Callable[[ArcTable, Ints, int, int], tuple[int, int]]
    #: One of those arcs: its source, and its weight in each lane.
    arc_at: Callable[[ArcTable, Ints, int, int, int], tuple[int, Value]]


@cache
def readers(layout: Layout) -> Readers:
    """All that kernels need to know of a topology."""
    dense, lattice = layout.is_dense, layout.topology is Topology.LATTICE
    width, slots, skips_zeros = layout.width, layout.slots, layout.skips_zeros
    fixed_states = layout.fixed_states or 0

    def nodes_at(arcs: ArcTable, step: int) -> tuple[int, int]:
        if lattice:
            return load(arcs.layers, step), load(arcs.layers, step + 1) - load(arcs.layers, step)
        states = fixed_states or arcs.states
        return step * states, states

    def arcs_into(arcs: ArcTable, live: Ints, step: int, block: int) -> tuple[int, int]:
        if skips_zeros:
            return 1, 1 + load(live, 0)
        if dense:
            return 0, fixed_states or arcs.states
        node = load(arcs.layers, step) + block if lattice else block
        return load(arcs.firsts, node), load(arcs.firsts, node + 1)

    def arc_at(arcs: ArcTable, live: Ints, step: int, block: int, arc: int) -> tuple[int, Value]:
        source = load(live, arc) if skips_zeros else arc if dense else load(arcs.sources, arc)
        entry = block * arcs.states + source if dense else arc
        at = arcs.origin + step * arcs.stride + entry * width
        if slots > 1:
            return source, spread_each(arcs.weights, at, width, slots)
        return source, load(arcs.weights, at, width)

    return Readers(nodes_at, arcs_into, arc_at)


@cache
def score_readers(
    layout: Layout,
) -> tuple[Callable[[ArcTable], int], Callable[[ArcTable, int], int]]:
    """``row_width``, the stride of the scores' rows; and ``column_of``, a state's place in one."""
    lattice, shared = layout.topology is Topology.LATTICE, layout.shares_scores
    fixed_states = layout.fixed_states or 0

    def row_width(arcs: ArcTable) -> int:
        return 1 if lattice else arcs.score_width if shared else fixed_states or arcs.states

    def column_of(arcs: ArcTable, state: int) -> int:
        return int(load(arcs.score_columns, state)) if shared else state

    return row_width, column_of


@cache
def source_readers(
    layout: Layout,
) -> tuple[Callable[[Work, int], Value], Callable[[int, int], Value]]:
    """``leaving_from``, the weight that leaves a source; and ``pointer_to`` it. Both fill lanes.

    In a band each lane's source is the one after the last lane's, and a pointer is the source less
    the target, which is the same in every lane and seldom needs more than a byte.
    """
    banded, width, slots, lanes = layout.is_banded, layout.width, layout.slots, layout.lanes

    def leaving_from(work: Work, source: int) -> Value:
        if banded:
            return load(work.leaving, source, lanes)
        if slots > 1:
            return repeated(load(work.leaving, source * slots, slots), width)
        return spread(load(work.leaving, source), width)

    def pointer_to(source: int, block: int) -> Value:
        return spread(source - block * width if banded else source, lanes)

    return leaving_from, pointer_to
