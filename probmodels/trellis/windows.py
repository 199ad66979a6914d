"""One long sequence, run as a batch of its own stretches.

Most chains forget how they began: after some steps, a row is the same up to a factor, whatever it
started from. So each window but the first starts a margin early, from a flat row. Its answers count
only if its row at the end of that margin is, to rounding, the one that the window before it ends
on. Later steps cannot widen that gap (Birkhoff 1957). If any differs, the sequence runs whole.
"""

import math
from collections.abc import Callable

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled.lanes import IN_TURN, SLOTS
from probmodels.trellis.arguments import Outputs, Scales, Steps
from probmodels.trellis.graph import Graph
from probmodels.trellis.layouts import MANY_STATES

_LEAST_MARGIN, _STEPS_PER_MARGIN, _MOST_GROWTH = 32, 32, 16
_LEAST_CELLS = 1 << 17
#: Relative gaps between two rows: rounding, and what twice the steps should bring down to that.
_SAME, _NEAR = 1e-13, 1e-7
_EDGES = np.arange(SLOTS + 1)


def suits_windows(graph: Graph, steps: Steps) -> bool:
    """Whether it is long enough, and most scores are not zero: a lone sequence skips those."""
    rows, structure = graph.rows, graph.arcs.structure
    if len(rows) < _STEPS_PER_MARGIN * _LEAST_MARGIN or len(rows) * structure.states < _LEAST_CELLS:
        return False
    if len(graph.bounds) > 2 or graph.arcs.vary:
        return False
    if structure.states < MANY_STATES:
        return True
    opening = steps.scores.reshape(graph.scores.logs.shape)[rows[:_LEAST_MARGIN]]
    return bool(2 * np.count_nonzero(opening) > opening.size)


@np.errstate(all="ignore")
def in_windows(
    recurrence: Callable[[Steps, Scales, Outputs], bool], steps: Steps, scales: Scales, out: Outputs
) -> Outputs | None:
    """What one slot would give, from a ``recurrence`` on several slots of rescaled floats."""
    states, moves = len(steps.start), len(steps.rows) - 1
    rows, scales_from_0 = out.arriving.reshape(-1, SLOTS)[:states], scales._replace(start=0.0)

    def run(start: Floats, first: int, last: int) -> tuple[Floats, Floats]:
        """Each window's row after its steps ``first`` to ``last``, over its peak; and the peaks."""
        edges, overlap = _EDGES * stride + first, last + 1 - first - stride
        windows = Steps(start.ravel(), *steps[1:4], edges, IN_TURN, overlap)
        peaks = rows.max(axis=0) if recurrence(windows, scales_from_0, out) else np.zeros(SLOTS)
        return rows / peaks, peaks

    opening, margin = np.ones((states, SLOTS)), _LEAST_MARGIN
    opening[:, 0] = steps.start
    uneven = np.arange(1, states + 1).repeat(SLOTS) / states
    while True:
        stride = (moves - margin) // SLOTS
        margin = moves - stride * SLOTS
        # A trial from another row, over half the margin, foretells whether the whole is enough.
        rough, _ = run(uneven, margin // 2, margin)
        guesses, first_peaks = run(opening, 0, margin)
        if (gap := _gap(rough[:, 1:], guesses[:, 1:])) < _NEAR:
            break
        # The gap falls by about the same factor at every step.
        growth = 1.5 * math.log(_NEAR) / math.log(gap) if gap < 1 else math.inf
        margin = int(margin * min(growth, _MOST_GROWTH))
        if math.isnan(gap) or margin * _STEPS_PER_MARGIN > moves:
            return None

    log_scale = scales.start + out.log_scales.item(0)
    first_factor = out.factors[margin : margin + 1].copy()
    ends, peaks = run(guesses, margin, margin + stride)
    if not _gap(ends[:, :-1], guesses[:, 1:]) < _SAME or not peaks[-1]:
        return None

    # Each window began from the last row of the one before, scaled up to a peak of 1. The table
    # holds the first such row scaled, and the others as the windows before them left them.
    if len(out.factors):
        out.factors[margin] = first_factor[0] / first_peaks[0]
        out.factors[margin + stride + 1 :: stride] /= peaks[:-1]
    log_peaks = map(math.log, [first_peaks.item(0), *peaks[:-1].tolist()])
    log_scale += math.fsum([*out.log_scales[:-1].tolist(), *log_peaks])
    last = slice(SLOTS - 1, None, SLOTS)
    return out._replace(
        totals=out.totals[last] + log_scale,
        log_scales=out.log_scales[last] + log_scale,
        arriving=out.arriving[last].copy(),
        leaving=out.leaving[last].copy(),
    )


def _gap(some: Floats, others: Floats) -> float:
    """The most by which two weights differ, as a share of their sum."""
    return float((np.abs(some - others) / (some + others + math.ulp(0.0))).max())
