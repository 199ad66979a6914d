"""From raw observations, and a state for each step, to an emission."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, normalize
from probmodels.errors import ObservationError
from probmodels.parts import Part
from probmodels.protocols import Additive, Smoother
from probmodels.smoothers import pooled
from probmodels.tables import Run

P = TypeVar("P", bound=Part)

_STRETCH_CELLS = 1 << 16
_TRACE = 1e-6
_MOST_ROUNDS = 200
_SETTLED_GAIN = 1e-8  # In log-likelihood a step.


def started(emission: P, rows: Run, labels: Ints, states: int, rng: np.random.Generator) -> P:
    """A start for EM from guessed labels. It rules nothing out, for EM never revives a zero."""
    emission = parts.seeded(emission, rows, labels, rng)
    weights = np.eye(states) + _trace(emission) / states
    return parts.reestimated(emission, _summed(emission, rows, labels, weights), _hedged)


def background(emission: Part, rows: Run, states: int) -> Additive | None:
    """Statistics that give every state a trace of every observation."""
    labels = np.broadcast_to(np.int64(0), len(rows))
    return _summed(emission, rows, labels, np.full((states, states), _trace(emission) / states))


def estimated(
    emission: P, rows: Run, labels: Ints, states: int, smoother: Smoother, rng: np.random.Generator
) -> P:
    """The best fit to observations whose states are known. A label of -1 is passed over."""
    emission = parts.seeded(emission, rows, labels, rng)
    iterative, score = parts.is_iterative(emission, rows), -np.inf
    for _ in range(_MOST_ROUNDS):
        found = _summed(emission, rows, labels, np.eye(states + 1, states))
        emission = parts.reestimated(emission, found, smoother)
        if not iterative:
            break
        score, previous = _score(emission, rows, labels, states), score
        if abs(score - previous) < _SETTLED_GAIN * len(labels):
            break
    return emission


def _trace(emission: Part) -> float:
    """The weight of a step in the states not its own. It would let a wild value blur a Gaussian."""
    return _TRACE if parts.can_rule_out(emission) else 0.0


def _hedged(counts: Floats) -> Floats:
    """A smoother that moves each row a fifth of the way to the rows' common distribution."""
    hedged: Floats = 0.8 * normalize(counts) + 0.2 * pooled(counts)
    return hedged


def _summed(emission: Part, rows: Run, labels: Ints, weights: Floats) -> Additive | None:
    """Statistics, when a step labelled i has the weights ``weights[i]``."""
    total = None
    for steps in stretches(len(labels), weights.shape[1]):
        try:
            shares = weights.take(labels[steps], axis=0)
            total = parts.accumulated(emission, total, rows[steps], shares)
        except ObservationError as error:
            raise error.shifted(steps.start) from None
    return total


def _score(emission: Part, rows: Run, labels: Ints, states: int) -> float:
    total = 0.0
    for steps in stretches(len(labels), states):
        scores = parts.scores(emission, rows[steps], states)
        own = np.take_along_axis(scores, labels[steps, None], axis=1)[:, 0]
        total += own.sum(where=labels[steps] >= 0)
    return float(total)


def stretches(steps: int, states: int) -> Iterator[slice]:
    """Slices whose (time, states) tables fit the cache."""
    size = max(_STRETCH_CELLS // states, 4096)
    return (slice(first, first + size) for first in range(0, steps, size))
