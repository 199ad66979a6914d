"""Which cluster of steps should be which state, in a model whose form tells its states apart."""

from typing import Self

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, log
from probmodels.compiled import kernel
from probmodels.emissions.estimation import stretches
from probmodels.hmm.chain import Chain
from probmodels.hmm.markov import chain_counts
from probmodels.hmm.sequences import Sequences

_IMPOSSIBLE = 20.0  # The cost of what the form rules out, in place of infinity.
_SWAPS_PER_PAIR, _MOST_SWAPS = 800, 1 << 17
#: The usual rise in cost that a swap may bring, as a share of a state's moves all being impossible.
_TEMPERATURE = 0.42


@attrs.frozen(eq=False)
class Form:
    """What a blank model charges for each first state and move; and the steps that it rules out."""

    start: Floats
    moves: Floats
    sequences: Sequences
    #: Indices of steps, and of a state that cannot emit each.
    barred: Ints

    @classmethod
    def of(cls, blank: Chain, sequences: Sequences) -> Self | None:
        """None if any order of the states is as good as another."""
        states, rows = blank.states, sequences.observations
        start = np.ones(states) if parts.reads(blank.start) else blank.probabilities("start")
        matrix = blank.matrices(sequences, slice(1))[0]
        barred = np.empty((0, 2), np.int64)
        for piece in stretches(len(rows), states) if parts.can_rule_out(blank.emission) else ():
            cells = np.argwhere(blank.scores(sequences, piece.start, piece.stop)[0].logs < -1e300)
            barred = np.vstack([barred, cells + np.array([piece.start, 0])])
        alike = start, matrix.diagonal(), matrix[~np.eye(states, dtype=np.bool_)]
        if states == 1 or not (len(barred) or any(np.ptp(each) > 1e-9 for each in alike)):
            return None
        return cls(_costs(start), _costs(matrix), sequences, barred)

    def matched(self, labels: Ints, rng: np.random.Generator) -> Ints:
        """The labels, renumbered to cost the least: a quadratic assignment, by Metropolis."""
        states = len(self.start)
        starts, moves = chain_counts(labels, self.sequences.bounds, states)
        singles = np.outer(starts, self.start)
        np.add.at(singles, (labels[self.barred[:, 0]], self.barred[:, 1]), _IMPOSSIBLE)
        swaps = min(_SWAPS_PER_PAIR * states**2, _MOST_SWAPS)
        changes = moves.sum() - moves.trace() + starts.sum()
        slack = rng.exponential(_TEMPERATURE * _IMPOSSIBLE * changes / states, swaps)
        order, best = np.arange(states), np.arange(states)
        _wander(
            singles, moves, self.moves, rng.integers(states, size=(swaps, 2)), slack, order, best
        )
        return best[labels]


def _costs(probabilities: Floats) -> Floats:
    return np.minimum(-log(probabilities / probabilities.max(axis=-1, keepdims=True)), _IMPOSSIBLE)


def _cost(singles: Floats, counts: Floats, costs: Floats, order: Ints, a: int, b: int) -> float:
    """The part of the whole that involves cluster ``a`` or ``b``."""
    total: float = singles[a, order[a]] + singles[b, order[b]]
    for other in range(len(order)):
        for own in a, b:
            total += counts[own, other] * costs[order[own], order[other]]
            if other != a and other != b:
                total += counts[other, own] * costs[order[other], order[own]]
    return total


@kernel
def _wander(
    singles: Floats,
    counts: Floats,
    costs: Floats,
    pairs: Ints,
    slack: Floats,
    order: Ints,
    best: Ints,
) -> None:
    """Swap each of ``pairs`` that costs less than its ``slack``, and keep the ``best`` order."""
    excess = 0.0
    for swap in range(len(pairs)):
        a, b = pairs[swap, 0], pairs[swap, 1]
        before = _cost(singles, counts, costs, order, a, b)
        order[a], order[b] = order[b], order[a]
        change = _cost(singles, counts, costs, order, a, b) - before
        if change > slack[swap]:
            order[a], order[b] = order[b], order[a]
        elif (excess := excess + change) < -1e-6:
            excess = 0.0
            for cluster in range(len(order)):
                best[cluster] = order[cluster]
