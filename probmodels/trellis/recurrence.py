"""The one recurrence. Every question about a trellis runs it, in the semiring that asks it.

    initialize  arriving[0, j] = start[j]
    arrive      arriving[t, j] = plus over i of (leaving[t - 1, i] times weight[i, j])
    leave       leaving[t, j]  = arriving[t, j] times score[t, j]
    terminate   total          = plus over j of (leaving[T - 1, j] times end[j])

In Rabiner's tutorial ``leaving`` is alpha under (+, ×), and delta under (max, ×), where the best
source is his psi. On the reversed graph ``arriving`` is beta.

``load`` and ``store`` read and write a cell, and ``spread`` copies a value into SIMD lanes. A batch
is the same recurrence on values that have a lane, or slot, for each of several sequences. To check
the mathematics, take one lane and one slot: ``block`` is then state j.
"""

from collections.abc import Callable
from typing import TypeAlias

from probmodels.compiled.lanes import Cells, Value, choose, lane, load, local, spread, store
from probmodels.trellis.arguments import ArcTable, Operations, Outputs, Scales, Steps, Work
from probmodels.trellis.layouts import Layout, readers, source_readers
from probmodels.trellis.scaling import scale_keepers
from probmodels.trellis.slots import slot_keepers

Recurrence: TypeAlias = Callable[[ArcTable, Steps, Scales, Outputs], bool]


def specialize(semiring: Operations, layout: Layout) -> Recurrence:
    """The recurrence as Python source. What it closes over is constant once compiled."""
    zero, plus, times = semiring.zero, semiring.plus, semiring.times
    prefers, selective = semiring.prefers, semiring.is_selective
    mark, marked, scaled = semiring.mark, semiring.is_marked, semiring.is_scaled
    width, slots, lanes, registers = layout.width, layout.slots, layout.lanes, layout.registers
    skips_zeros, to_and_fro = layout.skips_zeros, layout.is_dense
    fixed_states = layout.fixed_states or 0  # A constant count lets loops unroll.
    stretch, moved = layout.stretch, layout.stretch * slots
    nodes_at, arcs_into, arc_at = readers(layout)
    leaving_from, pointer_to = source_readers(layout)
    keepers = slot_keepers(semiring, layout)
    fill, sequence_in, vacate, find_scores, scores_of, keep, tabulate, list_live = keepers
    rescale, report = scale_keepers(semiring, layout)

    def initialize(work: Work, start: Cells, size: int) -> None:
        for state in range(fixed_states or size):
            store(work.arriving, state * slots, load(start, state * slots, slots))

    def follow(arcs: ArcTable, work: Work, step: int, block: int, arc: int) -> tuple[Value, Value]:
        source, weight = arc_at(arcs, work.live, step, block, arc)
        if marked:
            weight = mark(weight, step, int(source), block)
        return times(leaving_from(work, source), weight), pointer_to(source, block)

    def arrive(arcs: ArcTable, work: Work, step: int, block: int) -> tuple[Value, Value]:
        first, stop = arcs_into(arcs, work.live, step, block)
        if first == stop:
            return spread(zero, lanes), spread(0, lanes)
        total, best = follow(arcs, work, step, block, first)
        for arc in range(first + 1, stop):
            path, pointer = follow(arcs, work, step, block, arc)
            if selective:
                best = choose(prefers(path, total), pointer, best)
            total = plus(total, path)
        return total, best

    def leave(arcs: ArcTable, work: Work, scores: Cells, size: int) -> None:
        states = fixed_states or size
        for first in range(0, states, stretch):
            state = min(first, states - stretch) if stretch > 1 else first
            arrived = load(work.arriving, state * slots, moved)
            store(work.leaving, state * slots, times(arrived, scores_of(arcs, work, scores, state)))

    def terminate(work: Work, end: Cells, size: int) -> tuple[Value, Value]:
        total, best = spread(zero, slots), spread(0, slots)
        for state in range(fixed_states or size):
            path = times(load(work.leaving, state * slots, slots), spread(load(end, state), slots))
            if selective:
                best = choose(prefers(path, total), spread(state, slots), best)
            total = plus(total, path)
        return total, best

    def recurrence(arcs: ArcTable, steps: Steps, scales: Scales, out: Outputs) -> bool:
        """Runs those four over each group of sequences that share the slots.

        ``time`` counts within a sequence, and ``step`` within them all. ``keep`` stores what
        arrives in ``work.arriving``, and ``report`` stores a total in ``out``.
        Returns False as soon as the arithmetic is not exact.
        """
        size = 0
        work = Work(
            *(local(out.arriving, registers), local(out.leaving, registers), out.live),
            *(local(out.live, slots), local(out.live, slots), local(out.log_scales, slots)),
        )
        for group in range(0, len(steps.bounds) - 1, slots):
            done, longest = 0, fill(work, steps, group)
            for slot in range(slots - 1, -1, -1):  # The shortest sequence is in the last slot.
                sequence, length = sequence_in(steps, group + slot)
                for time in range(done, length):
                    step = load(work.firsts, 0) + time
                    cell, size = nodes_at(arcs, step)
                    if time == 0:
                        initialize(work, steps.start, size)
                    else:
                        blocks = (size + width - 1) // width
                        for turn in range(blocks):  # To and fro: the last weights are in cache.
                            block = blocks - 1 - turn if to_and_fro and time % 2 else turn
                            total, best = arrive(arcs, work, step, block)
                            keep(work, out.pointers, total, best, time, cell, size, block)
                    if scaled and not rescale(work, scales, out.factors, time, size):
                        return False
                    if out.arrivals.size:
                        tabulate(work, out.arrivals, time, cell, size)
                    find_scores(work, steps.rows, time)
                    leave(arcs, work, steps.scores, size)
                    if skips_zeros:
                        list_live(work, size)

                whole, final = terminate(work, steps.end, size)
                if not report(work, scales, out, slot, sequence, length, lane(whole, slot)):
                    return False
                if selective:
                    store(out.finals, sequence, lane(final, slot))
                if slots > 1 and length < longest:
                    vacate(work, slot, size)
                done = length

        for cell in range(0, registers, lanes):
            store(out.arriving, cell, load(work.arriving, cell, lanes))
            store(out.leaving, cell, load(work.leaving, cell, lanes))
        return True

    return recurrence
