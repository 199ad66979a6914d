"""Starting models for Baum-Welch, guessed from the data."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np

from probmodels.arrays import Ints, normalize
from probmodels.emissions import estimation
from probmodels.emissions.clustering import clustered, standardized
from probmodels.emissions.observations import join
from probmodels.hmm.batch import Batch
from probmodels.hmm.model import HMM
from probmodels.hmm.supervised import chain_counts
from probmodels.protocols import Trainable

#: How many steps are clustered as one, in turn: states may last a moment or an age.
_WINDOWS = (1, 4, 16, 1, 64, 2, 1, 256, 8, 1)
_WINDOWS_PER_STATE = 4
_STRETCH = 256


def starting_models(
    draft: Trainable[Any, Any], batch: Batch, states: int, restarts: int, rng: np.random.Generator
) -> Iterator[HMM[Any]]:
    """Up to ``restarts`` models, each from another clustering of the steps."""
    observations = batch.observations
    widest = max(len(observations) // (_WINDOWS_PER_STATE * states), 1)
    seen: set[bytes] = set()
    for window in islice(cycle(w for w in _WINDOWS if w <= widest), restarts):
        points = standardized(estimation.coordinates(draft, observations, rng))
        labels = _by_first_appearance(clustered(points, states, rng, window), states)
        if labels.tobytes() in seen or len(np.unique(labels)) < states:
            # Nothing new, or too few clusters. Moving some steps at random keeps states distinct.
            moved = np.flatnonzero(rng.random(len(labels)) < 0.5)
            labels[moved] = rng.integers(states, size=len(moved))
        seen.add(labels.tobytes())
        transitions = normalize(chain_counts(labels, batch.bounds, states)[1] + 1.0)
        emission = estimation.started(draft, observations, labels, states, rng)
        yield HMM(np.full(states, 1 / states), transitions, emission)


def thinned(batch: Batch, steps: int) -> Batch:
    """About ``steps`` steps, as evenly spaced stretches; or the batch itself if it is short."""
    total = len(batch.observations)
    if total <= 2 * steps:
        return batch
    firsts = np.linspace(0, total - _STRETCH, steps // _STRETCH).astype(np.int64)
    observations, _ = join([batch.observations[first : first + _STRETCH] for first in firsts])
    kept = (firsts[:, None] + np.arange(_STRETCH)).ravel()
    return Batch(observations, np.unique(kept.searchsorted(batch.bounds)))


def _by_first_appearance(labels: Ints, states: int) -> Ints:
    firsts = np.full(states, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return firsts.argsort(kind="stable").argsort()[labels]
