"""The bookkeeping around the recurrence's step: where each slot's sequence lies in the tables.

A working row holds each state's slots side by side, so state ``j`` begins at ``j * slots``.
"""

from collections.abc import Callable
from typing import NamedTuple

from probmodels.arrays import Ints
from probmodels.compiled.lanes import Cells, Value, load, store
from probmodels.trellis.arguments import ArcTable, Operations, Steps, Work, unused
from probmodels.trellis.layouts import Layout, score_readers


class SlotKeepers(NamedTuple):
    fill: Callable[[Work, Steps, int], None]
    vacate: Callable[[Work, int, int], None]
    find_scores: Callable[[ArcTable, Work, Ints, int], None]
    score_of: Callable[[ArcTable, Work, Cells, int], Value]
    keep: Callable[..., None]
    tabulate: Callable[[Work, Cells, int, int, int], None]
    list_live: Callable[[Work, int], None]


def slot_keepers(semiring: Operations, layout: Layout) -> SlotKeepers:
    zero, selective = semiring.zero, semiring.is_selective
    tidy, untidy = semiring.tidy, semiring.tidy is not unused
    width, slots, lanes, batched = layout.width, layout.slots, layout.lanes, layout.slots > 1
    fixed_states = layout.fixed_states or 0
    scores_at, column_of = score_readers(layout)

    def fill(work: Work, steps: Steps, group: int) -> None:
        """Give each slot the next sequence."""
        for slot in range(slots):
            sequence = load(steps.order, group + slot) if batched else group
            store(work.firsts, slot, load(steps.bounds, sequence))
            store(work.log_scales, slot, 0.0)

    def vacate(work: Work, slot: int, size: int) -> None:
        """A slot whose sequence has ended repeats the first slot's work, so none needs a mask."""
        if batched and slot:
            store(work.firsts, slot, load(work.firsts, 0))
            store(work.log_scales, slot, load(work.log_scales, 0))
            for state in range(fixed_states or size):
                store(work.leaving, state * slots + slot, load(work.leaving, state * slots))

    def find_scores(arcs: ArcTable, work: Work, rows: Ints, time: int) -> None:
        for slot in range(slots):
            store(work.places, slot, scores_at(arcs, rows, load(work.firsts, slot) + time))

    def score_of(arcs: ArcTable, work: Work, scores: Cells, state: int) -> Value:
        for slot in range(slots):
            store(work.scores, slot, load(scores, load(work.places, slot) + column_of(arcs, state)))
        return load(work.scores, 0, slots)

    def keep(
        work: Work,
        pointers: Cells,
        total: Value,
        best: Value,
        time: int,
        cell: int,
        size: int,
        block: int,
    ) -> None:
        """Put what arrived at a block into the row, and its sources among the pointers."""
        store(work.arriving, block * lanes, tidy(total) if untidy else total)
        if selective and not batched:
            store(pointers, cell + block * width, best)
        elif selective:
            store(work.bests, 0, best)
            for slot in range(slots):
                first = (load(work.firsts, slot) + time) * size + block * width
                for target in range(width):
                    store(pointers, first + target, load(work.bests, target * slots + slot))

    def tabulate(work: Work, table: Cells, time: int, cell: int, size: int) -> None:
        for state in range(fixed_states or size):
            for slot in range(slots):
                first = (load(work.firsts, slot) + time) * size if batched else cell
                store(table, first + state, load(work.arriving, state * slots + slot))

    def list_live(work: Work, size: int) -> None:
        count = 0
        for state in range(size):  # Without a branch.
            store(work.live, 1 + count, state)
            count += load(work.leaving, state) != zero
        store(work.live, 0, count)

    return SlotKeepers(fill, vacate, find_scores, score_of, keep, tabulate, list_live)
