"""The one recurrence. Every question about a trellis is answered by a specialisation of it.

    arriving[t, j] = plus over i of (leaving[t - 1, i] times weight[i, j])
    leaving[t, j]  = arriving[t, j] times score[t, j]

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
        arriving, leaving = local(last_row, whole_rows), local(scratch, whole_rows)
        running, best = local(scratch, tile), local(live, tile)
        firsts, stops, log_scales = (
            local(live, abreast),
            local(live, abreast),
            local(scales, abreast),
        )
        size = stride = fixed if fixed else states
        room = width if fixed else last_row.shape[-1] // abreast
        lattice = False if laned else states == 0
        live_count = 0

        for leader in range(0, totals.shape[-1], abreast):
            length = 0
            for seat in range(abreast):
                sequence = order[leader + seat] if grouped else leader
                firsts[seat], stops[seat] = load(bounds, sequence), load(bounds, sequence + 1)
                length, log_scales[seat] = max(length, stops[seat] - firsts[seat]), 0.0

            for time in range(length):
                node = 0
                if lattice:
                    node = load(layers, firsts[0] + time)
                    size, stride = load(layers, firsts[0] + time + 1) - node, 1

                # What arrives at each state: the start weight, or the plus over its arcs.
                faint, blocks = 0, (size + width - 1) // width
                if time == 0:
                    for seat in range(abreast):
                        for state in range(size):
                            store(arriving, seat * room + state, load(start, state))
                else:
                    for turn in range(blocks):
                        # To and fro, so that the weights used last are still in cache.
                        block = (blocks - 1 - turn if time % 2 else turn) if dense else turn
                        if dense:
                            low, high = 0, (live_count if skips else size)
                        else:
                            low, high = load(arcs, node + block), load(arcs, node + block + 1)
                        for seat in range(abreast):
                            store(running, seat * width, spread(zero, width))
                            store(best, seat * width, spread(0, width))
                        for arc in range(low, high):
                            if dense:
                                source = load(live, arc) if skips else arc
                                weight = load(weights, (block * size + source) * width, width)
                            else:
                                source = int(load(sources, arc))
                                weight = load(weights, arc * width, width)
                            if marked:
                                weight = mark(weight, time, source, block)
                            for seat in range(abreast):
                                at = seat * width
                                total = load(running, at, width)
                                path = times(
                                    spread(load(leaving, seat * room + source), width), weight
                                )
                                if traced:
                                    rivals = spread(source, width), load(best, at, width)
                                    store(
                                        best, at, choose(prefers(path, total), rivals[0], rivals[1])
                                    )
                                store(running, at, plus(total, path))
                        for seat in range(abreast):
                            total, step = load(running, seat * width, width), firsts[seat] + time
                            if tidied:
                                total = tidy(total)
                            store(arriving, seat * room + block * width, total)
                            if traced and (step < stops[seat] if grouped else True):
                                cell = (node if lattice else step * size) + block * width
                                store(pointers, cell, load(best, seat * width, width))
                            if rescaled:
                                faint |= any_lane((total < FAINT) & (total != exempt)) << seat

                # What leaves each state: that, times its score.
                for seat in range(abreast):
                    step, at = firsts[seat] + time, seat * room
                    if grouped and step >= stops[seat]:
                        continue
                    if rescaled:
                        factor = 1.0
                        if time:
                            log_scales[seat] += load(log_peaks, load(rows, step - 1)) + log_step
                        if faint >> seat & 1:
                            factor = rescue(arriving, at, size, exempt)
                            if math.isnan(factor):
                                return math.nan
                            log_scales[seat] -= math.log(factor)
                        if arrivals.size:
                            store(scales, 2 * step, log_scales[seat])
                            store(scales, 2 * step + 1, factor)
                    if arrivals.size:
                        cell = node if lattice else step * size
                        for state in range(size):
                            store(arrivals, cell + state, load(arriving, at + state))
                    row = load(rows, step) * stride
                    for state in range(size):
                        score = load(scores, row + state)
                        store(leaving, at + state, times(load(arriving, at + state), score))
                if skips:
                    live_count = 0
                    for state in range(size):
                        store(live, live_count, state)
                        live_count += load(leaving, state) != zero

            # The plus over the last states, each times its end weight.
            for seat in range(abreast):
                result, final = 0.0 if rescaled else one, 0
                if firsts[seat] < stops[seat]:
                    result = zero
                    for state in range(size):
                        ending = times(load(leaving, seat * room + state), load(end, state))
                        if traced:
                            final = choose(prefers(ending, result), state, final)
                        result = plus(result, ending)
                    if rescaled:
                        if result < FLOOR and result != exempt:
                            return math.nan
                        log_peak = load(log_peaks, load(rows, stops[seat] - 1))
                        result = math.log(result) + (log_scales[seat] + log_peak + log_ends)
                sequence = order[leader + seat] if grouped else leader
                store(totals, sequence, result)
                if traced:
                    store(finals, sequence, final)

        for state in range(fixed):
            store(last_row, state, load(arriving, state))
        return load(log_scales, 0) if totals.shape[-1] else 0.0

    return recurrence


def _unused(*arguments: Any) -> Any:
    raise NotImplementedError
