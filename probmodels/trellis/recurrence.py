"""The one recurrence. Every question about a trellis is answered by a specialisation of it.

    arriving[t, j] = plus over i of (leaving[t - 1, i] times weight[i, j])
    leaving[t, j]  = arriving[t, j] times score[t, j]

Its three parts share one function, since Numba takes half a second longer to compile them apart.
It costs one ``plus`` and one ``times`` for each arc at each step: O(N^2 T) when dense.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells, any_lane, choose, load, local, spread, store
from probmodels.trellis.rescaling import FAINT, FLOOR, rescue

#: ``(weight, step, source, target)`` to the weight that the arc has at that step.
Marker: TypeAlias = Callable[[Any, int, int, int], Any]
Recurrence: TypeAlias = Callable[..., float]


class Operations(NamedTuple):
    """A semiring as the recurrence calls it."""

    zero: Any
    one: Any
    plus: Callable[[Any, Any], Any]
    times: Callable[[Any, Any], Any]
    prefers: Callable[[Any, Any], bool] | None = None
    mark: Marker | None = None
    #: Puts a value in its standard form, once a step.
    tidy: Callable[[Any], Any] | None = None
    rescaled: bool = False


class Layout(NamedTuple):
    """How the work is arranged. The answers are the same under every layout."""

    #: Targets taken at once, as a block.
    width: int = 1
    #: Whether every state is a source for every block, so that sources need not be looked up.
    dense: bool = False
    #: Sequences stepped side by side, so that each weight is fetched once for them all.
    abreast: int = 1
    #: The number of states, where it is fixed at compile time.
    fixed: int = 0
    #: Whether to pass over sources whose weight is zero.
    skips: bool = False


def specialize(operations: Operations, layout: Layout) -> Recurrence:
    """The recurrence as Python source. What it closes over is constant once compiled."""
    zero, one, plus, times, prefers, mark, tidy, rescaled = operations
    width, dense, abreast, fixed, skips = layout
    laned, grouped, traced = width > 1, abreast > 1, prefers is not None
    marked, tidied = mark is not None, tidy is not None
    tile, whole_rows = abreast * width, abreast * width if fixed else 0
    # A step that is switched off is compiled away, but its name must still be a function.
    prefers, mark, tidy = prefers or _unused, mark or _unused, tidy or _unused

    def recurrence(
        states: int,  # 0 in a lattice, where ``layers`` gives each step's own nodes.
        layers: Ints,
        arcs: Ints,
        sources: Cells,
        weights: Cells,
        start: Cells,
        end: Cells,
        scores: Cells,
        rows: Ints,
        bounds: Ints,
        order: Ints,  # The sequences by length, if they go abreast.
        log_peaks: Floats,  # These four serve rescaling: what was taken out of the scores,
        log_ends: float,  # out of the start and end weights,
        log_step: float,  # and out of the transitions;
        exempt: float,  # and 0 if a weight of zero can be trusted.
        last_row: Cells,
        scratch: Cells,
        live: Ints,
        totals: Cells,
        finals: Ints,
        pointers: Cells,
        arrivals: Cells,  # Empty if the table is not wanted.
        scales: Floats,  # Beside each row of the table: its log scale and its latest factor.
    ) -> float:
        """Returns the last row's log scale, or NaN as soon as rescaling is unsafe."""
        # Each sequence that goes abreast has a seat: a row of these, and a part of the tile.
        arriving, leaving = local(last_row, whole_rows), local(scratch, whole_rows)
        running, best = local(scratch, tile), local(live, tile)
        firsts, stops = local(live, abreast), local(live, abreast)
        log_scales = local(scales, abreast)
        room = width if fixed else last_row.shape[-1] // abreast
        lattice = False if laned else states == 0
        size, node, live_count = fixed if fixed else states, 0, 0

        for leader in range(0, len(bounds) - 1, abreast):
            length = 0
            for seat in range(abreast):
                sequence = order[leader + seat] if grouped else leader
                first, stop = load(bounds, sequence), load(bounds, sequence + 1)
                store(firsts, seat, first)
                store(stops, seat, stop)
                store(log_scales, seat, 0.0)
                length = choose(stop - first > length, stop - first, length)

            for time in range(length):
                if lattice:
                    node = load(layers, first + time)
                    size = load(layers, first + time + 1) - node

                # 1. What arrives at each state: its start weight, or the plus over its arcs.
                faint, blocks = 0, (size + width - 1) // width
                if time == 0:
                    blocks = 0
                    for seat in range(abreast):
                        for state in range(size):
                            store(arriving, seat * room + state, load(start, state))
                for turn in range(blocks):
                    # To and fro, so that the weights used last are still in cache.
                    block = (blocks - 1 - turn if time % 2 else turn) if dense else turn
                    low = 0 if dense else load(arcs, node + block)
                    high = live_count if skips else size if dense else load(arcs, node + block + 1)
                    for at in range(0, tile, width):
                        store(running, at, spread(zero, width))
                        store(best, at, spread(0, width))

                    for arc in range(low, high):
                        source = load(live, arc) if skips else arc if dense else load(sources, arc)
                        entry = block * size + source if dense else arc
                        weight = load(weights, entry * width, width)
                        if marked:
                            weight = mark(weight, time, int(source), block)
                        for seat in range(abreast):
                            at = seat * width
                            total = load(running, at, width)
                            path = times(spread(load(leaving, seat * room + source), width), weight)
                            store(running, at, plus(total, path))
                            if traced:
                                rival, holder = spread(source, width), load(best, at, width)
                                store(best, at, choose(prefers(path, total), rival, holder))

                    for seat in range(abreast):
                        total, step = load(running, seat * width, width), load(firsts, seat) + time
                        total = tidy(total) if tidied else total
                        store(arriving, seat * room + block * width, total)
                        if traced and (step < load(stops, seat) if grouped else True):
                            cell = (node if lattice else step * size) + block * width
                            store(pointers, cell, load(best, seat * width, width))
                        if rescaled:
                            faint |= any_lane((total < FAINT) & (total != exempt)) << seat

                # 2. What leaves each state: that, times its score.
                for seat in range(abreast):
                    step, at = load(firsts, seat) + time, seat * room
                    if grouped and step >= load(stops, seat):
                        continue
                    if rescaled:
                        log_scale, factor = load(log_scales, seat), 1.0
                        if time:
                            log_scale += load(log_peaks, load(rows, step - 1)) + log_step
                        if faint >> seat & 1:
                            factor = rescue(arriving, at, size, exempt)
                            if math.isnan(factor):
                                return math.nan
                            log_scale -= math.log(factor)
                        store(log_scales, seat, log_scale)
                    if arrivals.size:
                        cell = node if lattice else step * size
                        for state in range(size):
                            store(arrivals, cell + state, load(arriving, at + state))
                        if rescaled:
                            store(scales, 2 * step, log_scale)
                            store(scales, 2 * step + 1, factor)
                    row = load(rows, step) * (1 if lattice else size)
                    for state in range(size):
                        score = load(scores, row + state)
                        store(leaving, at + state, times(load(arriving, at + state), score))
                if skips:
                    live_count = _list_live(leaving, size, zero, live)

            # 3. The answer: the plus over the last states, each times its end weight.
            for seat in range(abreast):
                sequence, stop = order[leader + seat] if grouped else leader, load(stops, seat)
                if stop == load(firsts, seat):
                    store(totals, sequence, 0.0 if rescaled else one)
                    continue
                answer, final = zero, 0
                for state in range(size):
                    ending = times(load(leaving, seat * room + state), load(end, state))
                    if traced:
                        final = choose(prefers(ending, answer), state, final)
                    answer = plus(answer, ending)
                if rescaled:
                    if answer < FLOOR and answer != exempt:
                        return math.nan
                    taken_out = load(log_scales, seat) + load(log_peaks, load(rows, stop - 1))
                    answer = math.log(answer) + (taken_out + log_ends)
                store(totals, sequence, answer)
                if traced:
                    store(finals, sequence, final)

        for state in range(fixed):
            store(last_row, state, load(arriving, state))
        return load(log_scales, 0) if len(bounds) > 1 else 0.0

    return recurrence


def _list_live(row: Cells, size: int, zero: float, live: Ints) -> int:
    """List the states whose weight is not zero, without a branch. Returns how many."""
    count = 0
    for state in range(size):
        store(live, count, state)
        count += load(row, state) != zero
    return count


def _unused(*arguments: Any) -> Any:
    raise NotImplementedError
