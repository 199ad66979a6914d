"""Keeping a row's common factor apart, as a logarithm, and testing that nothing was lost by it.

A row of plain floats is scaled up whenever a weight falls below ``SMALL``. That alone is not
enough: a state can fade to nothing beside the others, and matter later. Whatever underflows in a
step is below 2**-865, so if every state then *arrives* above ``FLOOR``, the loss is far below
rounding. If one does not, the recurrence gives up, and its caller turns to a wider arithmetic. A
state may arrive at zero if no weight is tiny, for then nothing can have underflowed.
"""

import math
from collections.abc import Callable

from probmodels.arrays import Floats, Ints
from probmodels.compiled.lanes import Cells, Value, any_lane, choose, load, store
from probmodels.trellis.arguments import Operations, Scales, Work, unused
from probmodels.trellis.layouts import Layout

SMALL = 2.0**-256
FLOOR = 2.0**-700
#: A weight at the floor survives being multiplied by two that are no smaller than this.
LOG_TINY = math.log(2.0**-150)


def scale_keepers(
    semiring: Operations, layout: Layout
) -> tuple[Callable[..., bool], Callable[..., bool]]:
    """The recurrence's ``rescale`` and ``report``. Each tells whether all is still exact."""
    one, scaled, underflows = semiring.one, semiring.is_scaled, semiring.underflows
    log, logarithmic, width = semiring.log, semiring.log is not unused, layout.width

    def rescale(
        work: Work, scales: Scales, rows: Ints, table: Floats, slot: int, time: int, size: int
    ) -> bool:
        if not scaled:
            return True
        step, row = load(work.firsts, slot) + time, slot * work.room
        log_scale, factor, is_small = scales.start, 1.0, False
        if time:
            taken_out = load(scales.scores, load(rows, step - 1)) + scales.arcs
            log_scale = load(work.log_scales, slot) + taken_out
            if underflows:
                for block in range((size + width - 1) // width):
                    weights = load(work.arriving, row + block * width, width)
                    is_small |= any_lane((weights < SMALL) & (weights != scales.true_zero))
                if is_small:
                    factor = _scale_up(work.arriving, row, size, scales.true_zero)
                    if math.isnan(factor):
                        return False
                    log_scale -= math.log(factor)
        store(work.log_scales, slot, log_scale)
        if table.size:
            store(table, 2 * step, log_scale)
            store(table, 2 * step + 1, factor)
        return True

    def report(
        work: Work,
        scales: Scales,
        rows: Ints,
        totals: Cells,
        slot: int,
        sequence: int,
        total: Value,
    ) -> bool:
        last = load(work.stops, slot) - 1
        if last < load(work.firsts, slot):  # An empty sequence has one path, of weight one.
            store(totals, sequence, 0.0 if logarithmic else one)
            return True
        if not logarithmic:
            store(totals, sequence, total)
            return True
        if underflows and total < FLOOR and total != scales.true_zero:
            return False
        answer = log(total)
        if scaled:
            answer += load(work.log_scales, slot) + load(scales.scores, load(rows, last))
            answer += scales.end
        store(totals, sequence, answer)
        return not math.isnan(answer)

    return rescale, report


def _scale_up(rows: Floats, row: int, size: int, true_zero: float) -> float:
    """Scale a row so that its largest weight is 1. Returns the factor, or NaN if it is too late."""
    peak = 0.0
    for state in range(size):
        weight = load(rows, row + state)
        if weight < FLOOR and weight != true_zero:
            return math.nan
        peak = choose(weight > peak, weight, peak)
    factor = 1 / peak
    for state in range(size):
        store(rows, row + state, load(rows, row + state) * factor)
    return factor
