"""The forward and backward passes: sum-product, rescaled where that is exact and wide elsewhere."""

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.trellis import wide
from probmodels.trellis.arithmetic import RESCALED, WIDE
from probmodels.trellis.graph import Graph
from probmodels.trellis.sweep import Sweep, sweep


def sum_paths(graph: Graph, *, table: bool = False) -> Sweep:
    if graph.transitions.states and (fast := sweep(graph, RESCALED, table=table)).exact:
        return fast
    return sweep(graph, WIDE, table=table)


def log_totals(summed: Sweep) -> Floats:
    """The log weight of all paths, for each sequence."""
    return summed.totals if summed.arithmetic is RESCALED else wide.to_logs(summed.totals)


def handover(graph: Graph, summed: Sweep) -> tuple[Floats, float]:
    """Log start weights for a graph that begins again at this one's last step, and their offset.

    A long sequence runs as graphs that overlap by one step, each as fast as is exact for it.
    """
    if len(graph.rows) == 1:
        return graph.start.logs[0], 0.0
    row = summed.last_row[..., : graph.transitions.states]
    if summed.arithmetic is WIDE:
        return wide.to_relative_logs(row)
    return log(row), summed.last_log_scale + graph.start.scaled.log_peaks.item()


def log_forward(graph: Graph) -> tuple[Floats, Floats]:
    """The log weight of the paths up to each cell, its score included; and the log totals."""
    table, totals = _log_arrivals(graph)
    table += graph.log_scores()
    return table, totals


def log_backward(graph: Graph) -> tuple[Floats, Floats]:
    """The log weight of the paths on from each cell, its score left out; and the log totals."""
    table, totals = _log_arrivals(graph.reversed())
    return graph.unreversed(table), totals[::-1]


def _log_arrivals(graph: Graph) -> tuple[Floats, Floats]:
    summed = sum_paths(graph, table=True)
    if summed.arithmetic is WIDE:
        return wide.to_logs(summed.arrivals), log_totals(summed)
    table = log(summed.arrivals).reshape(-1, graph.transitions.states)
    table += summed.scales[::2, np.newaxis] + graph.start.scaled.log_peaks
    # Rescaling may drop a faint start weight that makes no difference to any later row.
    table[graph.first_steps()] = graph.start.logs
    return table.reshape(-1), log_totals(summed)
