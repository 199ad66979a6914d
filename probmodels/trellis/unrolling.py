"""Kernels that unroll a second-order chain over shortlists into a first-order lattice."""

import math

from probmodels.arrays import Floats, Ints
from probmodels.compiled import kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import Cells, load, store
from probmodels.trellis.arguments import ArcTable, Outputs, Scales, Steps
from probmodels.trellis.layouts import Layout, Topology
from probmodels.trellis.recurrence import specialize
from probmodels.trellis.sparse_rows import value_at
from probmodels.trellis.viterbi import MAX_PRODUCT, backtrace

#: ``side``, ``log_pairs[b, c]``, ``log_backoff[b, a]``, the row of each (b, c), and the rows.
Tables = tuple[int, Floats, Floats, Ints, int, Ints, Floats]
#: ``steps``, ``states``, ``log_scores`` and ``bounds``, as in ``Shortlists``.
Lists = tuple[Ints, Ints, Floats, Ints]

_max_product = specialize(MAX_PRODUCT.operations, Layout(Topology.LATTICE))


def _weight(chain: Tables, a: int, b: int, c: int) -> float:
    side, log_pairs, log_backoff, rows, width, blocks, log_triples = chain
    backed_off = load(log_backoff, b * side + a) + load(log_pairs, b * side + c)
    return value_at(width, blocks, log_triples, load(rows, b * side + c), a, backed_off)


def _unroll(
    chain: Tables,
    lists: Lists,
    layers: Ints,
    arcs: Ints,
    sources: Cells,
    log_weights: Floats,
    node_scores: Floats,
) -> None:
    """Fill the arrays of a ``Lattice``."""
    steps, states, log_scores, bounds = lists
    edge = chain[0] - 1
    node = arc = 0
    for sequence in range(len(bounds) - 1):
        first, stop = load(bounds, sequence), load(bounds, sequence + 1)
        # Where the candidates of the last two steps begin. The boundary is one candidate.
        older = old = load(steps, first) - 1
        for step in range(first, stop):
            store(layers, step, node)
            new, end = load(steps, step), load(steps, step + 1)
            for current in range(new, end):
                c, source = load(states, current), 0
                for previous in range(old, new):
                    b = load(states, previous) if step > first else edge
                    score = load(log_scores, node)
                    if step == first:
                        score += _weight(chain, edge, edge, c)
                    if step == stop - 1:
                        score += _weight(chain, b, c, edge)
                    store(node_scores, node, score)
                    store(arcs, node, arc)
                    node += 1
                    for earlier in range(older, old):
                        a = load(states, earlier) if step > first + 1 else edge
                        store(sources, arc, source)
                        store(log_weights, arc, _weight(chain, a, b, c))
                        source += 1
                        arc += 1
            older, old = old, new
    store(layers, load(bounds, len(bounds) - 1), node)
    store(arcs, node, arc)


unroll = kernel(_unroll)


def room(sequences: int, nodes: int, arcs: int) -> int:
    return 4 * nodes + arcs + sequences + 2


@one_signature
@kernel
def decode(chain: Tables, lists: Lists, nodes: int, ints: Ints, floats: Floats, path: Ints) -> bool:
    """Unroll, run the recurrence and follow its pointers. Returns whether that was enough.

    A short sequence takes less time than calling these one by one does, so they share a kernel, and
    their arrays are cut from ``ints`` and ``floats``, each of the length that ``room`` gives.
    """
    steps, states, _, bounds = lists
    sequences = len(bounds) - 1
    layers, ints = ints[: len(path) + 1], ints[len(path) + 1 :]
    arcs, pointers, ints = ints[: nodes + 1], ints[nodes + 1 :], ints[2 * nodes + 1 :]
    finals, sources = ints, ints[sequences:]
    scores, flat, floats = floats[:nodes], floats[nodes:], floats[2 * nodes :]
    arriving, leaving, floats = floats[:nodes], floats[nodes:], floats[2 * nodes :]
    totals, weights, unused = floats[:sequences], floats[sequences:], floats[:0]

    _unroll(chain, lists, layers, arcs, sources, weights, scores)
    for node in range(nodes):
        store(flat, node, 0.0)
    is_exact = _max_product(
        ArcTable(0, layers, arcs, sources, weights, 0, 0, layers, 0),
        Steps(flat, flat, scores, layers, bounds, finals, 0),
        Scales(unused, 0.0, 0.0, 0.0, 0.0),
        Outputs(totals, finals, pointers, unused, unused, unused, arriving, leaving, finals),
    )
    for sequence in range(sequences):
        if not is_exact or load(totals, sequence) == -math.inf:
            return False
    backtrace(True, False, 0, layers, pointers, bounds, finals, path)
    for sequence in range(sequences):  # From nodes, which are pairs, to states.
        before = 1
        for step in range(load(bounds, sequence), load(bounds, sequence + 1)):
            store(path, step, load(states, load(steps, step) + load(path, step) // before))
            before = load(steps, step + 1) - load(steps, step)
    return True
