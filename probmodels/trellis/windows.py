"""One long sequence, run as a batch of its own stretches.

Most chains forget how they began: after some steps, a row is the same up to a factor, whatever it
started from. So each window but the first starts a margin early, from a flat row. Its answers count
only if its row at the end of that margin is, to rounding, the one that the window before it ends
on. Later steps cannot widen that gap (Birkhoff 1957). If any differs, the sequence runs whole.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, every, largest
from probmodels.compiled.lanes import IN_TURN, SLOTS
from probmodels.trellis.arguments import Operations, Outputs, Scales, Steps
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.graph import Graph
from probmodels.trellis.layouts import MANY_STATES, Layout, Topology
from probmodels.trellis.plans import Plan

#: A smaller graph does not win back the time that its windows take in Python.
_LEAST_CELLS = 1 << 17
_LEAST_MARGIN, _STEPS_PER_MARGIN, _MOST_GROWTH = 32, 32, 16
#: Gaps between log weights: rounding, and what twice the steps should bring down to that.
_SAME, _NEAR = 1e-13, 1e-7
_FOLLOWING, _ANY_LAYOUT = np.roll(IN_TURN, -1), Layout(Topology.DENSE)


def suits_windows(graph: Graph, arithmetic: Arithmetic) -> bool:
    """Whether it is one long sequence, and most scores are not zero: a lone slot skips those."""
    rows = graph.rows
    if len(rows) < _STEPS_PER_MARGIN * _LEAST_MARGIN or graph.cells < _LEAST_CELLS:
        return False
    if len(graph.bounds) > 2 or graph.arcs.vary or arithmetic.lanes < SLOTS:
        return False
    if graph.arcs.structure.states < MANY_STATES:
        return True
    scores = arithmetic.lifted(graph.scores).values.reshape(graph.scores.logs.shape)
    return bool((scores[rows[:_LEAST_MARGIN]] != arithmetic.operations.zero).mean() > 0.5)


class _Rows(NamedTuple):
    """A row for each window, as (states, windows), over its peak."""

    weights: Floats
    peaks: Floats
    #: Of each peak, with all that was taken out on the way to it.
    log_peaks: Floats
    #: The widest gap between a log weight and that of the rows it was compared with.
    gaps: Floats


@attrs.frozen
class Windows:
    """The arguments of a sweep over one sequence, but with a plan and outputs for all the slots."""

    arithmetic: Arithmetic
    plan: Plan
    steps: Steps
    scales: Scales
    out: Outputs

    def run(self) -> Outputs | None:
        """What one slot would give, except that an unscaled table's rows lose a factor each."""
        if (found := self._margins()) is None:
            return None
        (margin, stride, guesses), out = found, self.out
        first_factor = out.factors[margin : margin + 1].copy()
        if is_decoding := len(out.pointers) > 0:
            # A window's last block of pointers may run on into the next window's first step.
            self._sweep(guesses.weights, stride, margin, margin + 1, guesses.weights)
            states = len(self.steps.start)
            openings = out.pointers[(margin + 1) * states :][: SLOTS * stride * states]
            openings = openings.reshape(SLOTS, -1)[:, :states]
            kept = openings.copy()
        following = guesses.weights.take(_FOLLOWING, axis=1)
        ends = self._sweep(guesses.weights, stride, margin, margin + stride, following)
        if not ends or not every((ends.gaps < _SAME + np.abs(ends.peaks) * (_SAME / 8))[:-1]):
            return None

        if is_decoding:
            openings[:] = kept
        if len(out.factors):  # The first join's row was last written over its peak; no other was.
            out.factors[margin] = first_factor[0] / guesses.peaks[0]
            out.factors[margin + stride + 1 :: stride] /= ends.peaks[:-1]
        before = math.fsum([self.scales.start, guesses.log_peaks[0], *ends.log_peaks[:-1].tolist()])
        last = slice(SLOTS - 1, None, SLOTS)
        return out._replace(
            totals=out.totals[last] + before,
            finals=out.finals[last].copy(),
            log_scales=out.log_scales[last] + before,
            arriving=out.arriving[last].copy(),
            leaving=out.leaving[last].copy(),
        )

    def _margins(self) -> tuple[int, int, _Rows] | None:
        """A margin that should be long enough, the steps between windows, and the rows there."""
        start, moves, margin = self.steps.start, len(self.steps.rows) - 1, _LEAST_MARGIN
        opening = np.full((len(start), SLOTS), self.arithmetic.operations.one)
        uneven = opening - np.arange(len(start))[:, np.newaxis] / len(start)
        opening[:, 0] = start
        while margin * _STEPS_PER_MARGIN <= moves:
            stride = (moves - margin) // SLOTS
            margin = moves - stride * SLOTS
            # A trial from another row, over half the margin, foretells whether the whole is enough.
            trial = self._sweep(uneven, stride, margin // 2, margin, uneven)
            if not trial or not (guesses := self._sweep(opening, stride, 0, margin, trial.weights)):
                return None
            if (gap := largest(guesses.gaps[1:])) < _NEAR:
                return margin, stride, guesses
            # The gap falls by about the same factor at every step.
            growth = 1.5 * math.log(_NEAR) / math.log(gap) if gap < 1 else math.inf
            margin = int(margin * min(growth, _MOST_GROWTH))
        return None

    def _sweep(
        self, start: Floats, stride: int, first: int, last: int, others: Floats
    ) -> _Rows | None:
        """Each window's steps ``first`` to ``last``. None if a row was lost, or is not exact."""
        plan, steps, out = self.plan, self.steps, self.out
        edges = np.arange(first, first + stride * SLOTS + 1, stride)
        steps = Steps(start.ravel(), *steps[1:4], edges, IN_TURN, last + 1 - first - stride)
        scales = Scales(self.scales.scores, 0.0, *self.scales[2:])
        rows = _Rows(np.empty(start.shape), np.empty(SLOTS), np.empty(SLOTS), np.empty(SLOTS))
        compare = self.arithmetic.kernel(_comparer, _ANY_LAYOUT)
        is_exact = plan.recurrence(plan.table, steps, scales, out)
        return rows if is_exact and compare(out.arriving, out.log_scales, others, *rows) else None


def _comparer(semiring: Operations, layout: Layout) -> Callable[..., bool]:
    zero, times, inverse, log = semiring.zero, semiring.times, semiring.inverse, semiring.log

    def compare(
        rows: Floats,
        log_scales: Floats,
        others: Floats,
        weights: Floats,
        peaks: Floats,
        log_peaks: Floats,
        gaps: Floats,
    ) -> bool:
        """Fill the fields of ``_Rows``. False if a peak has no finite logarithm."""
        for window in range(SLOTS):
            peak, gap = zero, 0.0
            for state in range(len(weights)):
                peak = max(peak, rows[state * SLOTS + window])
            if not math.isfinite(log(peak)):
                return False
            for state in range(len(weights)):
                weight = times(rows[state * SLOTS + window], inverse(peak))
                if weight != others[state, window]:
                    apart = abs(log(times(weight, inverse(others[state, window]))))
                    gap = max(gap, apart) if apart == apart else math.inf
                weights[state, window] = weight
            peaks[window], log_peaks[window] = peak, log(peak) + log_scales[window]
            gaps[window] = gap
        return True

    return compare
