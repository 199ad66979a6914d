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
from probmodels.compiled.lanes import (
    Cells,
    Value,
    any_lane,
    binary_exponent,
    choose,
    load,
    power_of_two,
    store,
)
from probmodels.trellis.arguments import Operations, Scales, Work, unused
from probmodels.trellis.layouts import Layout

SMALL = 2.0**-256
FLOOR = 2.0**-700
#: A weight at the floor survives being multiplied by two that are no smaller than this.
LOG_TINY = math.log(2.0**-150)
_LOG_2 = math.log(2)


def scale_keepers(
    semiring: Operations, layout: Layout
) -> tuple[Callable[..., bool], Callable[..., bool]]:
    """The recurrence's ``rescale`` and ``report``. Each tells whether all is still exact."""
    one, scaled, underflows = semiring.one, semiring.is_scaled, semiring.underflows
    log, logarithmic = semiring.log, semiring.log is not unused
    width, slots, lanes = layout.width, layout.slots, layout.lanes
    fixed_states = layout.fixed_states or 0

    def scale_up(work: Work, scales: Scales, slot: int, size: int) -> float:
        """The factor that brings a slot's row back into range, or NaN if a weight was lost."""
        peak, least = 0.0, 1.0
        for state in range(fixed_states or size):
            weight = load(work.arriving, state * slots + slot)
            least = choose((weight < least) & (weight != scales.true_zero), weight, least)
            peak = choose(weight > peak, weight, peak)
        if not FLOOR <= least < SMALL:
            return math.nan if least < FLOOR else 1.0
        factor = power_of_two(-binary_exponent(peak))
        store(work.log_scales, slot, load(work.log_scales, slot) + binary_exponent(peak) * _LOG_2)
        for state in range(fixed_states or size):
            cell = state * slots + slot
            store(work.arriving, cell, load(work.arriving, cell) * factor)
        return factor

    def rescale(
        work: Work, scales: Scales, rows: Ints, table: Floats, time: int, size: int
    ) -> bool:
        for slot in range(slots):
            step, log_scale = load(work.firsts, slot) + time, scales.start
            if time:
                taken_out = load(scales.scores, load(rows, step - 1)) + scales.arcs
                log_scale = load(work.log_scales, slot) + taken_out
            store(work.log_scales, slot, log_scale)
            if table.size:
                store(table, 2 * step, log_scale)
                store(table, 2 * step + 1, 1.0)
        if underflows and time:
            is_small = False
            for block in range(((fixed_states or size) + width - 1) // width):
                weights = load(work.arriving, block * lanes, lanes)
                is_small |= any_lane((weights < SMALL) & (weights != scales.true_zero))
            if not is_small:
                return True
            for slot in range(slots):
                factor = scale_up(work, scales, slot, size)
                if math.isnan(factor):
                    return False
                if table.size:
                    step = load(work.firsts, slot) + time
                    store(table, 2 * step, load(work.log_scales, slot))
                    store(table, 2 * step + 1, factor)
        return True

    def report(
        work: Work,
        scales: Scales,
        rows: Ints,
        totals: Cells,
        slot: int,
        sequence: int,
        length: int,
        total: Value,
    ) -> bool:
        last = load(work.firsts, slot) + length - 1
        if not length:  # An empty sequence has one path, of weight one.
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
