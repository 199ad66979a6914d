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
    rescaled: bool = False


class Layout(NamedTuple):
    """How the arcs lie in memory."""

    #: Targets handled at once. Above 1, the weights are a matrix cut into blocks of columns;
    #: at 1, they are a list of arcs for each target.
    width: int = 1
    #: The number of states, where it is fixed at compile time.
    fixed: int = 0
    #: Whether to pass over sources whose weight is zero.
    skips: bool = False


def specialize(operations: Operations, layout: Layout) -> Recurrence:
    """The recurrence as Python source. What it closes over is constant once compiled."""
    zero, one, plus, times, prefers, mark, rescaled = operations
    width, fixed, skips = layout
    dense, traced, marked = width > 1, prefers is not None, mark is not None
    in_registers = width if fixed else 0
    prefers, mark = prefers or plus, mark or _unmarked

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
        arriving, leaving = local(last_row, in_registers), local(scratch, in_registers)
        size = stride = fixed if fixed else states
        lattice = False if dense else states == 0
        log_scale, live_count = 0.0, 0

        for sequence in range(len(bounds) - 1):
            first, stop = load(bounds, sequence), load(bounds, sequence + 1)
            log_scale, log_peak = 0.0, 0.0
            for step in range(first, stop):
                cell, node, row = step * size, 0, load(rows, step)
                if lattice:
                    cell = node = load(layers, step)
                    size, stride = load(layers, step + 1) - node, 1

                faint = False
                if step == first:
                    for state in range(size):
                        store(arriving, state, load(start, state))
                else:
                    for block in range((size + width - 1) // width):
                        if dense:
                            low, high = 0, (live_count if skips else size)
                        else:
                            low, high = load(arcs, node + block), load(arcs, node + block + 1)
                        total, best = spread(zero, width), spread(0, width)
                        for arc in range(low, high):
                            if dense:
                                source = load(live, arc) if skips else arc
                                weight = load(weights, (block * size + source) * width, width)
                            else:
                                source, weight = int(load(sources, arc)), load(weights, arc)
                            if marked:
                                weight = mark(weight, step, source, block)
                            path = times(spread(load(leaving, source), width), weight)
                            if traced:
                                best = choose(prefers(path, total), spread(source, width), best)
                            total = plus(total, path)
                        store(arriving, block * width, total)
                        if traced:
                            store(pointers, cell + block * width, best)
                        if rescaled:
                            small = total < spread(FAINT, width)
                            faint |= any_lane(small & (total != spread(exempt, width)))

                if rescaled:
                    factor = 1.0
                    log_scale += log_peak
                    log_peak = load(log_peaks, row) + log_step
                    if faint:
                        factor = rescue(arriving, size, exempt)
                        log_scale -= math.log(factor)
                        if math.isnan(factor):
                            break
                    if len(arrivals):
                        store(scales, 2 * step, log_scale)
                        store(scales, 2 * step + 1, factor)
                if len(arrivals):
                    for state in range(size):
                        store(arrivals, cell + state, load(arriving, state))

                for state in range(size):
                    score = load(scores, row * stride + state)
                    store(leaving, state, times(load(arriving, state), score))
                if skips:
                    live_count = 0
                    for state in range(size):
                        store(live, live_count, state)
                        live_count += load(leaving, state) != zero

            result, final = one, 0
            if first < stop:
                result = zero
                for state in range(size):
                    ending = times(load(leaving, state), load(end, state))
                    if traced:
                        final = choose(prefers(ending, result), state, final)
                    result = plus(result, ending)
            if rescaled:
                if first < stop:
                    safe = result >= FLOOR or result == exempt
                    taken_out = log_scale + (log_peak - log_step) + log_ends
                    result = math.log(result) + taken_out if safe else math.nan
                else:
                    result = 0.0
            store(totals, sequence, result)
            if traced:
                store(finals, sequence, final)

        for state in range(fixed):
            store(last_row, state, load(arriving, state))
        return log_scale

    return recurrence


def _unmarked(weight: Any, step: int, source: int, target: int) -> Any:
    return weight
