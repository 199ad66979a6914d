"""What the recurrence is given. Kernels allocate nothing, so that includes every buffer."""

from collections.abc import Callable
from typing import NamedTuple

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells, Value


def unused(*arguments: object) -> Value:
    """Stands for an operation that an arithmetic lacks. Calls of it are compiled away."""
    raise NotImplementedError


class Operations(NamedTuple):
    """A semiring as kernels call it."""

    zero: Value
    one: Value
    plus: Callable[[Value, Value], Value]
    times: Callable[[Value, Value], Value]
    #: Whether the first is strictly better. With it, the recurrence keeps backpointers.
    prefers: Callable[[Value, Value], bool] = unused
    #: From (weight, step, source, target) to the weight that the arc has at that step.
    mark: Callable[[Value, int, int, int], Value] = unused
    #: For ratios of weights: a value's reciprocal, and a value as a plain float.
    inverse: Callable[[Value], Value] = unused
    plain: Callable[[Value], float] = unused
    #: A total's logarithm, or NaN if the total is too far from one to have kept its precision.
    log: Callable[[Value], float] = unused
    #: Puts a value in its standard form, every few steps.
    tidy: Callable[[Value], Value] = unused
    #: Whether lifting takes a factor out of each row of weights, to be kept as a logarithm.
    is_scaled: bool = False
    #: Whether values are plain floats, whose rows must be scaled up before they underflow.
    underflows: bool = False

    @property
    def is_selective(self) -> bool:
        return self.prefers is not unused

    @property
    def is_marked(self) -> bool:
        return self.mark is not unused


class ArcTable(NamedTuple):
    """Arcs, laid out in blocks of targets. An entry is a source, with a weight for each lane."""

    states: int
    #: In a lattice, step ``t`` has nodes ``layers[t]`` to ``layers[t + 1]``.
    layers: Ints
    #: Unless the layout is dense, block ``b`` has entries ``firsts[b]`` to ``firsts[b + 1]``.
    firsts: Ints
    sources: Cells
    #: Those that lead into step ``t`` begin at ``origin + t * stride``. Fixed ones have stride 0.
    weights: Cells
    origin: int
    stride: int
    #: If states share scores: each one's column, and the number of columns.
    score_columns: Ints
    score_width: int


class Steps(NamedTuple):
    """A graph's other weights, lifted. ``rows`` and ``bounds`` are the graph's own."""

    #: With a lane for each slot.
    start: Cells
    end: Cells
    scores: Cells
    rows: Ints
    bounds: Ints
    #: The order in which the sequences fill the slots, if there is more than one slot.
    order: Ints
    #: How far each sequence runs on past its bound.
    overlap: int = 0


class Scales(NamedTuple):
    """The logarithms that lifting took out: of each row of scores, the start, the arcs, the end."""

    scores: Floats
    start: float
    arcs: float
    end: float
    #: 0 if a weight of zero is truly zero, or -1 if it may have underflowed.
    true_zero: float


class Outputs(NamedTuple):
    #: Each sequence's total: a logarithm if the operations have ``log``.
    totals: Cells
    #: If selective: each sequence's best last state, and each cell's best source.
    finals: Ints
    pointers: Cells
    #: Empty unless a table is wanted: the weight arriving at each cell and, if scaled, the
    #: factor that each step's was scaled up by.
    arrivals: Cells
    factors: Floats
    #: If scaled: the log scale of each slot's last row.
    log_scales: Floats
    #: The working rows. They are left at the last step.
    arriving: Cells
    leaving: Cells
    #: Room to list the states that have any weight, after their number.
    live: Ints


class Work(NamedTuple):
    """The recurrence's own state."""

    arriving: Cells
    leaving: Cells
    live: Ints
    #: For each slot: its sequence's first step, its latest row of the scores, and its log scale.
    firsts: Ints
    rows: Ints
    log_scales: Floats
