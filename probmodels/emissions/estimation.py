"""From raw observations, and a state for each step, to an emission."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from probmodels.arrays import Floats, Ints, normalize
from probmodels.emissions import scoring
from probmodels.emissions.family import Family
from probmodels.emissions.missing import as_numbers
from probmodels.emissions.observations import Run
from probmodels.errors import ObservationError
from probmodels.protocols import Smoother, Trainable
from probmodels.smoothers import pooled

_PIECE_CELLS = 1 << 16
_DOUBT = 1e-6
_MOST_ROUNDS = 200
_SETTLED_GAIN = 1e-8  # In log-likelihood a step.


def coordinates(emission: object, observations: Run, rng: np.random.Generator) -> Floats:
    """Numbers to cluster steps by. A plugin's are its observations, if those are numbers."""
    if isinstance(emission, Family):
        return emission.coordinates(observations, rng)
    try:
        numbers = as_numbers(observations)
    except ObservationError:
        return rng.standard_normal((len(observations), 1))
    return np.where(np.isinf(numbers), np.nan, numbers)


def seeded(emission: Any, observations: Run, labels: Ints, rng: np.random.Generator) -> Any:
    """``Family.seeded``, for any emission."""
    return emission.seeded(observations, labels, rng) if isinstance(emission, Family) else emission


def guarded(emission: Any, observations: Run) -> Any:
    """``Family.guarded``, for any emission."""
    return emission.guarded(observations) if isinstance(emission, Family) else emission


def has_latent_parts(emission: object, observations: Run) -> bool:
    """``Family.has_latent_parts``. A plugin's ``reestimated`` promises the best fit at once."""
    return isinstance(emission, Family) and emission.has_latent_parts(observations)


def started(
    emission: scoring.AnyTrainable,
    observations: Run,
    labels: Ints,
    states: int,
    rng: np.random.Generator,
) -> scoring.AnyTrainable:
    """A start for EM from guessed labels. It rules nothing out, for EM never revives a zero."""
    emission = seeded(emission, observations, labels, rng)
    weights = np.eye(states) + _doubt(emission) / states
    return scoring.reestimated(emission, _summed(emission, observations, labels, weights), _hedged)


def background(emission: Trainable[Any, Any], observations: Run, states: int) -> Any:
    """Statistics that give every state a trace of every observation."""
    labels = np.broadcast_to(np.int64(0), len(observations))
    return _summed(
        emission, observations, labels, np.full((states, states), _doubt(emission) / states)
    )


def estimated(
    emission: scoring.AnyTrainable,
    observations: Run,
    labels: Ints,
    states: int,
    smoother: Smoother | None,
    rng: np.random.Generator,
) -> scoring.AnyTrainable:
    """The best fit to observations whose states are known."""
    emission = seeded(emission, observations, labels, rng)
    latent, score = has_latent_parts(emission, observations), -np.inf
    for _ in range(_MOST_ROUNDS):
        found = _summed(emission, observations, labels, np.eye(states))
        emission = scoring.reestimated(emission, found, smoother)
        if not latent:
            break
        score, previous = _score(emission, observations, labels, states), score
        if abs(score - previous) < _SETTLED_GAIN * len(labels):
            break
    return emission


def _doubt(emission: object) -> float:
    """The weight of a step in the states not its own. It lets a wild value blur a Gaussian."""
    return _DOUBT if getattr(emission, "can_rule_out", True) else 0.0


def _hedged(counts: Floats) -> Floats:
    """A smoother that moves each row a fifth of the way to the rows' common distribution."""
    hedged: Floats = 0.8 * normalize(counts) + 0.2 * pooled(counts)
    return hedged


def _summed(emission: Trainable[Any, Any], observations: Run, labels: Ints, weights: Floats) -> Any:
    """Statistics, when a step labelled i has the weights ``weights[i]``."""
    total = None
    for piece in pieces(len(labels), len(weights)):
        with _counted_from(piece.start):
            shares = weights.take(labels[piece], axis=0)
            total = scoring.accumulated(emission, total, observations[piece], shares)
    return total


def _score(emission: Trainable[Any, Any], observations: Run, labels: Ints, states: int) -> float:
    total = 0.0
    for piece in pieces(len(labels), states):
        scores = scoring.log_scores(emission, observations[piece], states)
        total += np.take_along_axis(scores, labels[piece, None], axis=1).sum()
    return float(total)


def pieces(steps: int, states: int) -> Iterator[slice]:
    """Slices whose (time, states) tables fit the cache."""
    size = max(_PIECE_CELLS // states, 4096)
    return (slice(first, first + size) for first in range(0, steps, size))


@contextmanager
def _counted_from(first: int) -> Iterator[None]:
    try:
        yield
    except ObservationError as error:
        raise ObservationError(error.problem, first + error.position) from None
