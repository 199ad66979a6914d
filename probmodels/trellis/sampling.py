"""Paths drawn in proportion to their weight: filter forward, then sample backward."""

import math

import numpy as np

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.checks import generator, require_whole
from probmodels.compiled import kernel
from probmodels.compiled.lanes import Cells
from probmodels.trellis.forward import log_forward
from probmodels.trellis.graph import Graph
from probmodels.trellis.viterbi import require_possible


def sample_paths(graph: Graph, count: int, seed: Seed) -> Ints:
    """(count, time) paths through a graph of one sequence."""
    require_whole(count, "count", least=0)
    rng = generator(seed)
    transitions, steps = graph.transitions, len(graph.rows)
    require_memory(24 * graph.cells + 16 * int(count) * steps, f"Sampling {count:,} paths")
    alpha, totals = log_forward(graph)
    require_possible(graph, totals)
    paths = np.empty((count, steps), np.int64)
    if steps:
        _sample_backward(
            transitions.states,
            transitions.arcs.firsts,
            transitions.arcs.sources,
            transitions.log_weights,
            graph.end.logs[0],
            alpha,
            graph.first_cells(np.arange(steps + 1)),
            rng.random(paths.shape),
            np.empty(transitions.arcs.widest),
            paths,
        )
    return paths


def _draw(log_weights: Floats, count: int, uniform: float) -> int:
    """An index below ``count``, in proportion to the weights, which it overwrites."""
    peak, total = -math.inf, 0.0
    for index in range(count):
        peak = max(peak, log_weights[index])
    for index in range(count):
        total += math.exp(log_weights[index] - peak)
        log_weights[index] = total
    index = 0
    while log_weights[index] <= uniform * total and log_weights[index] < total:
        index += 1
    return index


@kernel
def _sample_backward(
    states: int,
    arcs: Ints,
    sources: Cells,
    log_weights: Floats,
    log_end: Floats,
    alpha: Floats,
    cells: Ints,
    uniforms: Floats,
    choices: Floats,
    paths: Ints,
) -> None:
    last = len(cells) - 2
    for sample in range(len(paths)):
        size = cells[last + 1] - cells[last]
        for state in range(size):
            choices[state] = alpha[cells[last] + state] + log_end[state]
        state = paths[sample, last] = _draw(choices, size, uniforms[sample, last])
        for step in range(last - 1, -1, -1):
            node = state if states else cells[step + 1] + state
            low, size = arcs[node], arcs[node + 1] - arcs[node]
            for arc in range(low, low + size):
                choices[arc - low] = alpha[cells[step] + sources[arc]] + log_weights[arc]
            chosen = low + _draw(choices, size, uniforms[sample, step])
            state = paths[sample, step] = sources[chosen]
