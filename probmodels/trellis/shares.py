"""Kernels that turn a forward and a backward table into each cell's and each arc's share."""

from collections.abc import Callable

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells, choose, load, local, spread, store
from probmodels.trellis.arguments import ArcTable, Operations
from probmodels.trellis.layouts import Layout, readers, score_readers

# Both passes may be exact and yet favour different states so strongly that their product is not.
_LEAST_TOTAL = 2.0**-800


def combiner(semiring: Operations, layout: Layout) -> Callable[..., bool]:
    zero, plus, times = semiring.zero, semiring.plus, semiring.times
    inverse, plain, underflows = semiring.inverse, semiring.plain, semiring.underflows
    nodes_at = readers(layout).nodes_at
    scores_at, column_of = score_readers(layout)
    # A row's last lanes may overlap those before, and are then left out of its sum.
    width, overlaps = layout.width, layout.width > 1 and not layout.fixed_states
    unseen = np.array([zero] * width + [semiring.one] * width).T.copy() if overlaps else np.empty(0)

    def combine(
        arcs: ArcTable,
        scores: Cells,
        rows: Ints,
        scales: Floats,
        forward: Cells,
        backward: Cells,
        table: Floats,
        leaving: Cells,
        onward: Cells,
    ) -> bool:
        """False if the shares may not be exact."""
        lanes, whole = local(forward, width), spread(1.0, width)
        for step in range(len(rows)):
            cell, size = nodes_at(arcs, step)
            mirror, row = backward.shape[-1] - cell - size, scores_at(arcs, rows, step)
            sums = spread(zero, width)
            for first in range(0, size, width):
                state = min(first, size - width)
                score = load(scores, row + column_of(arcs, state), width)
                before = times(load(forward, cell + state, width), score)
                through = times(before, load(backward, mirror + state, width))
                if overlaps:
                    through = times(through, load(unseen, width - first + state, width))
                sums = plus(sums, through)
            store(lanes, 0, sums)
            total = load(lanes, 0)
            for lane in range(1, width):
                total = plus(total, load(lanes, lane))

            share = arc_share = inverse(total)
            if underflows:  # Arcs lead into the row as it was before it was scaled up.
                factor = load(scales, 2 * step + 1)
                if not total >= _LEAST_TOTAL * factor:
                    return False
                arc_share = share * factor
            for first in range(0, size, width):
                state = min(first, size - width)
                score = load(scores, row + column_of(arcs, state), width)
                before = times(load(forward, cell + state, width), score)
                after = load(backward, mirror + state, width)
                found = plain(times(times(before, after), share))
                store(table, cell + state, choose(found > 1.0, whole, found))
                if onward.size:
                    store(leaving, cell + state, before)
                    store(onward, cell + state, times(times(score, after), arc_share))
        return True

    return combine


def arc_counter(semiring: Operations, layout: Layout) -> Callable[..., None]:
    times, plain, width, dense = semiring.times, semiring.plain, layout.width, layout.is_dense
    nodes_at, arcs_into, arc_at = readers(layout)

    def count(arcs: ArcTable, leaving: Cells, onward: Cells, shares: Floats, stride: int) -> None:
        for step in range(1, leaving.shape[-1] // arcs.states):
            cell, size = nodes_at(arcs, step)
            for block in range((size + width - 1) // width):
                after = load(onward, cell + block * width, width)
                first, stop = arcs_into(arcs, arcs.firsts, step, block)
                for arc in range(first, stop):
                    source, weight = arc_at(arcs, arcs.firsts, step, block, arc)
                    before = spread(load(leaving, cell - size + source), width)
                    share = plain(times(times(before, weight), after))
                    lane = step * stride + (block * size + arc if dense else arc) * width
                    store(shares, lane, load(shares, lane, width) + share)

    return count
