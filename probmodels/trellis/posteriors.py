"""Forward-backward: the probability of each cell, and the expected use of each arc."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, exp, log_sum_exp, require_memory
from probmodels.compiled import Kernel, fused_kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import Cells, load, spread, store
from probmodels.trellis import wide
from probmodels.trellis.arithmetic import RESCALED, WIDE, Arithmetic
from probmodels.trellis.forward import log_backward, log_forward, log_totals, sum_paths
from probmodels.trellis.graph import Graph
from probmodels.trellis.rescaling import FEW_STATES
from probmodels.trellis.sweep import Sweep, sweep
from probmodels.trellis.viterbi import require_possible

# Both passes may be exact and yet favour different states so strongly that their product is not.
_LEAST_TOTAL = 2.0**-800
# Lanes may be read past the end of the last row.
_SLACK = 4


class Smoothed(NamedTuple):
    log_totals: Floats
    #: The expected number of moves from state i to state j, if asked for.
    moves: Floats | None
    #: The backward pass and its graph, for a handover to the stretch before this one.
    backward: tuple[Graph, Sweep]


def forward_backward(graph: Graph, posteriors: Floats, *, count_moves: bool = False) -> Smoothed:
    """Fill the flat table ``posteriors``."""
    transitions, turned = graph.transitions, graph.reversed()
    forward = sum_paths(graph, table=True)
    totals = log_totals(forward)
    require_possible(graph, totals)
    while True:
        arithmetic = forward.arithmetic
        backward = sweep(turned, arithmetic, table=True)
        onward = arithmetic.empty(len(posteriors) + _SLACK if count_moves else 0)
        few = arithmetic is RESCALED and transitions.states <= FEW_STATES
        if backward.exact and _combiner(arithmetic, few * transitions.states)(
            transitions.states,
            transitions.arcs.layers,
            graph.scores.lifted(arithmetic),
            graph.rows,
            forward.scales,
            forward.arrivals,
            backward.arrivals,
            posteriors,
            onward,
        ):
            break
        forward = sweep(graph, WIDE, table=True)
    moves = _moves(graph, arithmetic, forward.arrivals, onward) if count_moves else None
    return Smoothed(totals, moves, (turned, backward))


def pair_posteriors(graph: Graph) -> Floats:
    """P(state i at t, state j at t + 1) as (time - 1, i, j), for one sequence on a full grid."""
    transitions = graph.transitions
    states, targets = transitions.arcs.widest, transitions.arcs.targets
    require_memory(24 * (graph.cells + states) * (states + 1), "The table of pair posteriors")
    log_transitions = np.full((len(transitions.arcs.layers) - 1, states, states), -np.inf)
    log_transitions[targets // states, transitions.arcs.sources, targets % states] = (
        transitions.log_weights
    )
    alpha, totals = log_forward(graph)
    require_possible(graph, totals)
    onward = log_backward(graph)[0] + graph.log_scores()
    pairs = _relative(alpha, states)[:-1, :, np.newaxis] + log_transitions[not transitions.states :]
    pairs += _relative(onward, states)[1:, np.newaxis, :]
    pairs -= log_sum_exp(pairs.reshape(-1, states**2))[:, np.newaxis, np.newaxis]
    return exp(pairs)


def _relative(table: Floats, states: int) -> Floats:
    rows = table.reshape(-1, states)
    relative: Floats = rows - rows.max(axis=1, keepdims=True)
    return relative


def _moves(graph: Graph, arithmetic: Arithmetic, leaving: Cells, onward: Cells) -> Floats:
    """Each arc's weight times the sum over steps of ``leaving[t - 1, i] * onward[t, j]``."""
    transitions, zero = graph.transitions, arithmetic.operations.zero
    states, arcs = transitions.states, transitions.arcs
    # No arc joins one sequence to the next.
    onward.T[graph.cells :] = zero
    rows = onward[..., : graph.cells].reshape(*arithmetic.axes, len(graph.rows), states)
    rows.T[:, graph.first_steps()] = zero

    plan = transitions.plan(arithmetic, graph.has_many)
    lanes = arcs.blocks(plan.layout.width, plan.layout.dense).lanes
    weights = plan.arrays[2]
    if plan.layout.dense:
        with np.errstate(under="ignore"):
            counts = (leaving.reshape(-1, states)[:-1].T @ rows[1:])[arcs.sources, arcs.targets]
            counts *= weights[lanes]
    else:
        counts = np.zeros(weights.shape[-1])
        count_arcs = _arc_counter(arithmetic, plan.layout.width)
        count_arcs(states, *plan.arrays, leaving, onward, counts)
        counts = counts[lanes]
    moves = np.zeros((states, states))
    moves[arcs.sources, arcs.targets] = counts
    return moves


def _reciprocal(a: float, /) -> float:
    return 1 / a


def _itself(a: float, /) -> float:
    return a


@cache
def _combiner(arithmetic: Arithmetic, fixed: int) -> Callable[..., bool]:
    zero, _, plus, times, *_, rescaled = arithmetic.operations
    inverse: Callable[[Any], Any] = _reciprocal if rescaled else wide.inverse
    plain: Callable[[Any], float] = _itself if rescaled else wide.plain

    def combine(
        states: int,
        layers: Ints,
        scores: Cells,
        rows: Ints,
        scales: Floats,
        forward: Cells,  # Becomes the weight leaving each cell.
        backward: Cells,
        posteriors: Floats,
        onward: Cells,  # If not empty: what completes an arc into each cell to a probability.
    ) -> bool:
        size = stride = fixed if fixed else states
        lattice = False if rescaled else states == 0
        for step in range(len(rows)):
            cell = step * size
            if lattice:
                cell = load(layers, step)
                size, stride = load(layers, step + 1) - cell, 1
            mirror, score = backward.shape[-1] - cell - size, load(rows, step) * stride
            total = zero
            for state in range(size):
                leaving = times(load(forward, cell + state), load(scores, score + state))
                store(forward, cell + state, leaving)
                total = plus(total, times(leaving, load(backward, mirror + state)))
            share = arc_share = inverse(total)
            if rescaled:
                factor = load(scales, 2 * step + 1)
                if not total >= _LEAST_TOTAL * factor:
                    return False
                arc_share = share * factor
            for state in range(size):
                both = times(load(forward, cell + state), load(backward, mirror + state))
                store(posteriors, cell + state, min(plain(times(both, share)), 1.0))
            if onward.size:
                for state in range(size):
                    rest = times(load(scores, score + state), load(backward, mirror + state))
                    store(onward, cell + state, times(rest, arc_share))
        return True

    return one_signature(fused_kernel(combine) if rescaled else Kernel(combine))


@cache
def _arc_counter(arithmetic: Arithmetic, width: int) -> Callable[..., None]:
    times = arithmetic.operations.times
    plain: Callable[[Any], float] = _itself if arithmetic is RESCALED else wide.plain

    def count_arcs(
        states: int,
        arcs: Ints,
        sources: Cells,
        weights: Cells,
        leaving: Cells,
        onward: Cells,
        counts: Floats,
    ) -> None:
        for cell in range(states, leaving.shape[-1], states):
            for block in range(len(arcs) - 1):
                after = load(onward, cell + block * width, width)
                for arc in range(load(arcs, block), load(arcs, block + 1)):
                    before = spread(load(leaving, cell - states + load(sources, arc)), width)
                    use = plain(times(times(before, load(weights, arc * width, width)), after))
                    store(counts, arc * width, load(counts, arc * width, width) + use)

    return Kernel(count_arcs)
