"""Many sequences, or long ones, cut into graphs that fit the processor's cache.

Memory then does not grow with a sequence's length, each span takes the arithmetic that it needs,
and a keyboard interrupt is seen between spans.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np

from probmodels.arrays import Ints
from probmodels.compiled.lanes import Cells
from probmodels.errors import ObservationError
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.graph import Arcs, Graph, Weights, flat_weights, lone_bounds
from probmodels.trellis.structure import Layers, Structure
from probmodels.trellis.sweep import Sweep, sweep
from probmodels.workers import check_interrupt, in_order

#: The size of a span's table. Larger ones fall out of cache; smaller ones spend longer in Python.
SPAN_CELLS = 1 << 18
_UNCUT, _ALL = range(1), slice(None)


@attrs.define(eq=False)
class Piece:
    """Steps ``first`` to ``stop``: whole sequences that run together, or one long one.

    That is cut into spans, each of which begins on the last step of the one before.
    """

    sequences: slice
    first: int
    stop: int
    #: Counted from ``first``.
    bounds: Ints
    cuts: range = _UNCUT


@attrs.define(eq=False)
class Batch:
    """Sequences end to end, whose weights are made only when a span needs them."""

    #: From the steps ``first`` to ``stop`` to their arcs, scores and rows, as in ``Graph``.
    weigh: Callable[[int, int], tuple[Arcs, Weights, Ints]]
    start: Weights
    end: Weights
    bounds: Ints
    #: It has every arc that a span can have.
    structure: Structure
    #: Whether each step has arc weights of its own.
    arcs_vary: bool
    #: Whether errors number the sequence, and count their position from its first step.
    is_numbered: bool = False
    #: Whether its one sequence will go on, from the last sweep's handover.
    is_unfinished: bool = False

    @staticmethod
    def of(graph: Graph) -> "Batch":
        arcs, scores, rows = graph.arcs, graph.scores, graph.rows

        def weigh(first: int, stop: int) -> tuple[Arcs, Weights, Ints]:
            return arcs.between(first, stop), scores, rows[first:stop]

        return Batch(weigh, graph.start, graph.end, graph.bounds, arcs.structure, arcs.vary)

    def graph(self, first: int, stop: int, bounds: Ints, start: Weights, end: Weights) -> Graph:
        arcs, scores, rows = self.weigh(first, stop)
        return Graph(arcs, start, end, scores, rows, bounds)

    def whole(self) -> Graph:
        return self.graph(0, self.bounds.item(-1), self.bounds, self.start, self.end)

    def placed(self, error: ObservationError) -> ObservationError:
        return error.within(self.bounds) if self.is_numbered else error

    def pieces(
        self, arithmetic: Arithmetic, *, uncut_cells: int = 0, by_arc: bool = False
    ) -> list[Piece]:
        """The batch in order. ``by_arc`` leaves room for a table with a cell for each arc."""
        bounds, length, structure = self.bounds, self.bounds.item(-1), self.structure
        arcs = len(structure.sources) or 1
        cells = 2 * arcs if by_arc or self.arcs_vary else structure.states  # Arcs take more tables.
        is_small = length * cells <= SPAN_CELLS and length * arcs <= arithmetic.arcs_per_span
        if is_small or isinstance(structure, Layers) or arithmetic.arcs_per_span == np.inf:
            return [Piece(_ALL, 0, length, bounds)]
        # With many states, room for several sequences side by side is worth a larger table.
        fitting = max(SPAN_CELLS // cells, min(SPAN_CELLS // 16, 8 * SPAN_CELLS // cells))
        prompt = max(int(arithmetic.arcs_per_span // arcs), 1)
        steps, longest = min(max(fitting, 1), prompt), min(uncut_cells // cells, prompt)
        together = steps // 2 if uncut_cells else steps  # Marginals keep several tables.
        pieces, low = [], 0
        while low < len(bounds) - 1:
            first = bounds.item(low)
            high = max(int(bounds.searchsorted(first + together, "right")) - 1, low + 1)
            stop = bounds.item(high)
            cuts = _UNCUT if stop - first <= max(steps, longest) else range(first, stop - 1, steps)
            pieces.append(
                Piece(slice(low, high), first, stop, bounds[low : high + 1] - first, cuts)
            )
            low = high
        return pieces


def sweeps(
    batch: Batch,
    piece: Piece,
    arithmetic: Arithmetic,
    *,
    table: bool = False,
    pointers: Cells | None = None,
    ends: Sequence[Weights] = (),
    backward: bool = False,
) -> Iterator[tuple[int, Sweep]]:
    """Sweep a piece's spans in turn, each from where the last left off. Gives each first step too.

    The last sweep's totals are the piece's. A span that its sequence runs on from ends in its
    entry of ``ends``, or else in weights of one. ``backward`` sweeps reversed spans, last first.
    """
    first, stop, bounds, cuts = piece.first, piece.stop, piece.bounds, piece.cuts
    states = batch.structure.states
    start, end = (batch.end, batch.start) if backward else (batch.start, batch.end)
    for number, cut in enumerate(cuts[::-1] if backward else cuts):
        check_interrupt()
        continued = number < len(cuts) - 1
        if len(cuts) > 1:
            first, stop = cut, min(cut + cuts.step + 1, piece.stop)
            bounds = lone_bounds(stop - first)
        last = end if not continued else ends[number] if ends else flat_weights(states)
        if backward:
            graph = batch.graph(first, stop, bounds, last, start).reversed()
        else:
            graph = batch.graph(first, stop, bounds, start, last)
        if number and pointers is not None:
            pointers = pointers[cuts.step * states :]
        swept = sweep(graph, arithmetic, table, pointers, continued or batch.is_unfinished)
        if continued:
            start = swept.handover()
        yield first, swept


def last_sweep(
    batch: Batch, piece: Piece, arithmetic: Arithmetic, pointers: Cells | None = None
) -> Sweep:
    """The last of ``sweeps``."""
    if piece.cuts is _UNCUT:  # The usual case, in which their bookkeeping would be felt.
        graph = batch.graph(piece.first, piece.stop, piece.bounds, batch.start, batch.end)
        return sweep(graph, arithmetic, False, pointers, batch.is_unfinished)
    return deque(sweeps(batch, piece, arithmetic, pointers=pointers), maxlen=1)[0][1]


def piecewise(totals_of: Callable[[Piece], Cells], pieces: list[Piece], workers: int) -> Cells:
    """Each piece's totals, end to end."""
    if len(pieces) == 1 == workers:
        return totals_of(pieces[0])
    return np.concatenate(list(in_order(totals_of, pieces, workers)))
