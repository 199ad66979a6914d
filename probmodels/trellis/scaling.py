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
from probmodels.compiled import kernel
from probmodels.compiled.lanes import (
    Value,
    any_lane,
    binary_exponent,
    choose,
    gather,
    load,
    power_of_two,
    scatter,
    spread,
    store,
)
from probmodels.trellis.arguments import Operations, Outputs, Scales, Work, unused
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

    def scale_up(work: Work, scales: Scales, factors: Floats, time: int, size: int) -> bool:
        """Bring each slot's row back into range. False if a weight was lost."""
        nought = spread(0.0, slots)
        peak, least = nought, spread(1.0, slots)
        for state in range(fixed_states or size):
            weight = load(work.arriving, state * slots, slots)
            least = choose((weight < least) & (weight != scales.true_zero), weight, least)
            peak = choose(weight > peak, weight, peak)
        power = choose(least < SMALL, binary_exponent(peak), nought)
        factor = power_of_two(nought - power)
        store(work.log_scales, 0, load(work.log_scales, 0, slots) + power * _LOG_2)
        for state in range(fixed_states or size):
            store(work.arriving, state * slots, load(work.arriving, state * slots, slots) * factor)
        if factors.size:
            scatter(factors, work.firsts, 1, time, factor, slots)
        return not any_lane(least < FLOOR)

    def rescale(work: Work, scales: Scales, factors: Floats, time: int, size: int) -> bool:
        if factors.size:
            scatter(factors, work.firsts, 1, time, spread(1.0, slots), slots)
        if not time:
            store(work.log_scales, 0, spread(scales.start, slots))
            return True
        taken_out = gather(scales.scores, work.rows, 1, 0, 1, slots) + scales.arcs
        store(work.log_scales, 0, load(work.log_scales, 0, slots) + taken_out)
        if underflows:
            is_small = False
            for block in range(((fixed_states or size) + width - 1) // width):
                weights = load(work.arriving, block * lanes, lanes)
                is_small |= any_lane((weights < SMALL) & (weights != scales.true_zero))
            return not is_small or scale_up(work, scales, factors, time, size)
        return True

    def report(
        work: Work,
        scales: Scales,
        out: Outputs,
        slot: int,
        sequence: int,
        length: int,
        total: Value,
    ) -> bool:
        if not length:  # An empty sequence has one path, of weight one.
            store(out.totals, sequence, 0.0 if logarithmic else one)
            return True
        if not logarithmic:
            store(out.totals, sequence, total)
            return True
        if underflows and total < FLOOR and total != scales.true_zero:
            return False
        answer = log(total)
        if scaled:
            log_scale = load(work.log_scales, slot)
            store(out.log_scales, slot, log_scale)
            answer += log_scale + load(scales.scores, load(work.rows, slot))
            answer += scales.end
        store(out.totals, sequence, answer)
        return not math.isnan(answer)

    return rescale, report


@kernel
def add_log_scales(
    table: Floats, scales: Scales, rows: Ints, bounds: Ints, factors: Floats
) -> None:
    """Put back, into a (time, states) table of logarithms, all that was taken out of each row."""
    for sequence in range(len(bounds) - 1):
        log_scale = scales.start
        for step in range(bounds[sequence] + 1, bounds[sequence + 1]):
            log_scale += scales.scores[rows[step - 1]] + scales.arcs
            if factors[step] != 1.0:
                log_scale -= math.log(factors[step])
            for state in range(table.shape[1]):
                table[step, state] += log_scale
