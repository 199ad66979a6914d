"""Kernels that turn a forward and a backward table into each cell's and each arc's share."""

from collections.abc import Callable
from functools import cache

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import Kernel, has_avx512
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import (
    Cells,
    choose,
    load,
    local,
    repeated,
    spread,
    spread_each,
    store,
)
from probmodels.trellis.arguments import ArcTable, Operations
from probmodels.trellis.layouts import Layout, readers, score_readers

# Both passes may be exact and yet favour different states so strongly that their product is not.
_LEAST_TOTAL = 2.0**-800
_CACHED_STEPS = 64


def combiner(semiring: Operations, layout: Layout) -> Callable[..., bool]:
    zero, plus, times = semiring.zero, semiring.plus, semiring.times
    inverse, plain, underflows = semiring.inverse, semiring.plain, semiring.underflows
    nodes_at = readers(layout).nodes_at
    row_width, column_of = score_readers(layout)
    # A row's last lanes may overlap those before, and are then left out of its sum.
    width, overlaps = layout.width, layout.width > 1 and not layout.fixed_states
    unseen = np.array([zero] * width + [semiring.one] * width).T.copy() if overlaps else np.empty(0)

    def combine(
        arcs: ArcTable,
        scores: Cells,
        rows: Ints,
        factors: Floats,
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
            mirror, row = backward.shape[-1] - cell - size, load(rows, step) * row_width(arcs)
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
                factor = load(factors, step)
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


def summed_products(leaving: Floats, onward: Floats, states: int) -> Floats:
    """The sum over steps of ``leaving[t - 1, i] × onward[t, j]``. ``onward`` has slack."""
    # BLAS is slow on long, narrow tables. Those go by squares of arcs that fill the registers.
    widest, most_states = (8, 48) if has_avx512() else (4, 8)
    if states > most_states or len(leaving) < 4 * _CACHED_STEPS * states:
        with np.errstate(under="ignore"):
            before = leaving[:-states].reshape(-1, states)
            return before.T @ onward[states : len(leaving)].reshape(-1, states)
    tile = min(1 << (states - 1).bit_length(), widest)
    size = -(-states // tile) * tile
    sums = np.zeros((size, size))
    _product_adder(tile)(leaving, onward, states, sums.reshape(-1), size)
    return sums[:states, :states]


@cache
def _product_adder(tile: int) -> Callable[[Floats, Floats, int, Floats, int], None]:
    lanes = tile * tile

    def add_products(leaving: Floats, onward: Floats, states: int, sums: Floats, size: int) -> None:
        """A square of arcs at a time. Its spare lanes run on into the next row, and are ignored."""
        room, cached = local(sums, lanes), _CACHED_STEPS * states
        for first in range(states, len(leaving), cached):
            for source in range(0, states, tile):
                for target in range(0, states, tile):
                    square = spread(0.0, lanes)
                    for row in range(first, min(first + cached, len(leaving)), states):
                        before = spread_each(leaving, row - states + source, tile, tile)
                        square = square + before * repeated(load(onward, row + target, tile), tile)
                    store(room, 0, square)
                    for line in range(tile):
                        at = (source + line) * size + target
                        store(sums, at, load(sums, at, tile) + load(room, line * tile, tile))

    return one_signature(Kernel(add_products))
