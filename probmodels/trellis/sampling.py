"""Paths drawn in proportion to their weight: filter forward, then sample backward."""

from collections.abc import Callable

import numpy as np

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.checks import generator, require_whole
from probmodels.compiled.lanes import Cells, load, store
from probmodels.trellis.arguments import ArcTable, Operations
from probmodels.trellis.forward import SUM_PRODUCT
from probmodels.trellis.layouts import Layout, Topology, readers, score_readers
from probmodels.trellis.plans import arc_table
from probmodels.trellis.spans import Batch, sweeps
from probmodels.trellis.viterbi import require_possible


def sample_paths(batch: Batch, count: int, seed: Seed) -> Ints:
    """(count, time) paths through a grid of one sequence."""
    require_whole(count, "count", least=0)
    rng, steps = generator(seed), batch.bounds.item(-1)
    size = 24 * batch.structure.cells(steps) + 16 * int(count) * steps
    require_memory(size, f"Sampling {count:,} paths")
    paths, uniforms = np.empty((count, steps), np.int64), rng.random((count, steps))
    if not steps:
        return paths
    (piece,) = batch.pieces(SUM_PRODUCT)
    spans = list(sweeps(batch, piece, SUM_PRODUCT, table=True))
    _, last = spans[-1]
    require_possible(batch, piece, last.totals)
    cumulative = last.last_distribution().cumsum()
    paths[:, -1] = (cumulative / cumulative[-1]).searchsorted(uniforms[:, -1], "right")

    layout = Layout(Topology.SPARSE, shares_scores=batch.structure.shares_scores)
    for first, swept in reversed(spans):
        graph, arithmetic, out = swept.graph, swept.arithmetic, swept.out
        sample = arithmetic.kernel(_sampler, layout)
        arcs, scores = arc_table(graph.arcs, arithmetic, layout), arithmetic.lifted(graph.scores)
        together = 1 + (1 << 24) // graph.cells  # Few enough to see a keyboard interrupt soon.
        for low in range(0, count, together):
            some = paths[low : low + together], uniforms[low : low + together]
            sample(arcs, out.arrivals, scores.values, graph.rows, first, *some, out.leaving)
    return paths


def _sampler(semiring: Operations, layout: Layout) -> Callable[..., None]:
    zero, plus, times = semiring.zero, semiring.plus, semiring.times
    inverse, plain = semiring.inverse, semiring.plain
    nodes_at, arcs_into, arc_at = readers(layout)
    row_width, column_of = score_readers(layout)

    def sample(
        arcs: ArcTable,
        arrivals: Cells,
        scores: Cells,
        rows: Ints,
        first: int,
        paths: Ints,
        uniforms: Floats,
        running: Cells,
    ) -> None:
        """Draw each step of a span given the next, from its last, which is drawn already."""
        for number in range(len(paths)):
            for step in range(len(rows) - 2, -1, -1):
                cell, _ = nodes_at(arcs, step)
                low, high = arcs_into(arcs, rows, step + 1, int(paths[number, first + step + 1]))
                row, total = load(rows, step) * row_width(arcs), zero
                for arc in range(low, high):
                    source, weight = arc_at(arcs, rows, step + 1, 0, arc)
                    score = load(scores, row + column_of(arcs, source))
                    leaving = times(load(arrivals, cell + source), score)
                    total = plus(total, times(leaving, weight))
                    store(running, arc - low, total)
                share, chosen = inverse(total), low
                # Rounding may leave the whole just under 1, and must not choose an impossible arc.
                drawn = uniforms[number, first + step] * plain(times(total, share))
                for arc in range(low, high - 1):
                    chosen += plain(times(load(running, arc - low), share)) <= drawn
                paths[number, first + step] = load(arcs.sources, chosen)

    return sample
