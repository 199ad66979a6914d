"""The bookkeeping around the recurrence's step: where each slot's sequence lies in the tables.

A working row holds each state's slots side by side, so state ``j`` begins at ``j * slots``.
"""

from collections.abc import Callable
from typing import NamedTuple

from probmodels.arrays import Ints
from probmodels.compiled.lanes import Cells, Value, gather, load, scatter, store
from probmodels.trellis.arguments import ArcTable, Operations, Steps, Work, unused
from probmodels.trellis.layouts import Layout, score_readers

_TIDY_EVERY = 8


class SlotKeepers(NamedTuple):
    fill: Callable[[Work, Steps, int], int]
    sequence_in: Callable[[Steps, int], tuple[int, int]]
    vacate: Callable[[Work, int, int], None]
    find_scores: Callable[[Work, Ints, int], None]
    scores_of: Callable[[ArcTable, Work, Cells, int], Value]
    keep: Callable[..., None]
    tabulate: Callable[[Work, Cells, int, int, int], None]
    list_live: Callable[[Work, int], None]


def slot_keepers(semiring: Operations, layout: Layout) -> SlotKeepers:
    zero, selective = semiring.zero, semiring.is_selective
    tidy, untidy = semiring.tidy, semiring.tidy is not unused
    width, slots, lanes, batched = layout.width, layout.slots, layout.lanes, layout.slots > 1
    fixed_states, stretch, moved = layout.fixed_states or 0, layout.stretch, layout.stretch * slots
    row_width, column_of = score_readers(layout)

    def sequence_in(steps: Steps, turn: int) -> tuple[int, int]:
        """The sequence whose turn it is to take a slot, and its length."""
        sequence = load(steps.order, turn) if batched else turn
        stop = load(steps.bounds, sequence + 1) + steps.overlap
        return sequence, stop - load(steps.bounds, sequence)

    def fill(work: Work, steps: Steps, group: int) -> int:
        """Give each slot the next sequence. Returns the first one's length, which is the most."""
        for slot in range(slots):
            store(work.firsts, slot, load(steps.bounds, sequence_in(steps, group + slot)[0]))
        return sequence_in(steps, group)[1]

    def vacate(work: Work, slot: int, size: int) -> None:
        """A slot whose sequence has ended repeats the first slot's work, so none needs a mask."""
        store(work.firsts, slot, load(work.firsts, 0))
        for state in range(fixed_states or size):
            store(work.leaving, state * slots + slot, load(work.leaving, state * slots))

    def find_scores(work: Work, rows: Ints, time: int) -> None:
        for slot in range(slots):
            store(work.rows, slot, load(rows, load(work.firsts, slot) + time))

    def scores_of(arcs: ArcTable, work: Work, scores: Cells, state: int) -> Value:
        return gather(scores, work.rows, row_width(arcs), column_of(arcs, state), stretch, slots)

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
        store(
            work.arriving,
            block * lanes,
            tidy(total) if untidy and time % _TIDY_EVERY == 0 else total,
        )
        if selective and batched:
            scatter(pointers, work.firsts, size, time * size + block * width, best, slots)
        elif selective:
            store(pointers, cell + block * width, best)

    def tabulate(work: Work, table: Cells, time: int, cell: int, size: int) -> None:
        states = fixed_states or size
        for first in range(0, states, stretch):
            state = min(first, states - stretch) if stretch > 1 else first
            arrived = load(work.arriving, state * slots, moved)
            if batched:
                scatter(table, work.firsts, size, time * size + state, arrived, slots)
            else:
                store(table, cell + state, arrived)

    def list_live(work: Work, size: int) -> None:
        count = 0
        for state in range(size):  # Without a branch.
            store(work.live, 1 + count, state)
            count += load(work.leaving, state) != zero
        store(work.live, 0, count)

    return SlotKeepers(fill, sequence_in, vacate, find_scores, scores_of, keep, tabulate, list_live)
