"""From raw sequences and a number of states to a good model, in one call."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from probmodels.arrays import Seed, normalize, require_memory
from probmodels.checks import generator, require_whole
from probmodels.emissions import composite, estimation, scoring
from probmodels.emissions.blueprints import Blueprint, drafted
from probmodels.hmm.batch import Batch
from probmodels.hmm.contest import best_of
from probmodels.hmm.expectations import total_log_likelihood
from probmodels.hmm.expected_counts import ExpectedCounts, expected_counts
from probmodels.hmm.model import HMM
from probmodels.hmm.starts import Starts, thinned
from probmodels.hmm.training import (
    Fit,
    Observed,
    Progress,
    expectation_maximization,
    placed,
    prepared,
)
from probmodels.hmm.training_data import unambiguous_batch
from probmodels.protocols import Observations, Smoother, Trainable
from probmodels.smoothers import AddLambda

#: Unsmoothed, a model rules out what it never saw: after one sequence, starting in another state.
FAINT_SMOOTHER = AddLambda(0.001)
#: Starts are compared on a sample of at least this many steps, if the data is much longer.
_SAMPLE, _SAMPLE_PER_STATE = 1 << 15, 1 << 10


def fit_hmm(
    sequences: Iterable[Observations[Observed | None]],
    states: int,
    emission: Blueprint | None = None,
    *,
    restarts: int = 10,
    seed: Seed = 0,
    max_iterations: int = 500,
    tolerance: float | None = 1e-4,
    smoother: Smoother | None = FAINT_SMOOTHER,
    callback: Callable[[Progress[Observed, int]], object] | None = None,
    workers: int = 1,
) -> Fit[Observed, int]:
    """Learn a model with ``states`` states from unlabelled sequences.

    ``emission`` is a class such as ``Poisson``, a recipe such as ``Mixture.of(Gaussian, 2)``, or an
    instance that gives only the form. By default, real numbers get ``Gaussian`` and other values
    ``Categorical``.

    ``restarts`` starts, guessed by clustering, compete for a few iterations, and the best is
    improved by merging and splitting states. Baum-Welch then runs from it under the remaining
    options, and that run is what the result records. Built-in emissions have their states in a
    stable order, such as by rising mean. ``smoother=None`` gives plain maximum likelihood.
    """
    require_whole(states, "states")
    stopping = {"max_iterations": max_iterations, "tolerance": tolerance, "callback": callback}
    batch = unambiguous_batch(sequences)
    return fit_batch(batch, states, emission, restarts, seed, smoother, workers, stopping)


def fit_batch(
    raw: Batch,
    states: int,
    emission: Blueprint | None,
    restarts: int,
    seed: Seed,
    smoother: Smoother | None,
    workers: int,
    stopping: Mapping[str, Any],
) -> Fit[Any, int]:
    """``fit_hmm`` on joined sequences. ``stopping`` holds the options that end the last run."""
    require_whole(restarts, "restarts")
    require_memory(64 * restarts * states**2, f"{restarts} starts of {states:,} states")
    sample = thinned(raw, max(_SAMPLE, _SAMPLE_PER_STATE * states))
    is_whole = sample is raw
    with placed(raw):
        draft = drafted(emission, raw.observations, states)
        batch = prepared(draft, raw)
        # This also finds a bad observation at its own place, and not at its place in the sample.
        trace = None if is_whole else estimation.background(draft, batch.observations, states)
        sample = batch if is_whole else prepared(draft, sample)
        draft = estimation.guarded(draft, sample.observations)
        starts = Starts(draft, sample, states, generator(seed))
        guesses = list(starts.guessed(restarts if states > 1 else 1))
    train = partial(_trained, smoother=smoother, workers=workers)
    best = best_of(guesses, starts, partial(train, sample))
    # Going back to the winner's start costs a few iterations, and makes the record a whole one.
    start = best.start if is_whole else _widened(expected_counts(best.model, sample), draft, trace)
    fit = train(batch, start, **stopping)
    return attrs.evolve(fit, model=_in_stable_order(fit.model))


def _trained(batch: Batch, hmm: HMM[Any], workers: int, **options: Any) -> Fit[Any, int]:
    count = partial(expected_counts, batch=batch, workers=workers)
    score = partial(total_log_likelihood, batch=batch, workers=workers)
    return expectation_maximization(hmm, count, score, **options)


def _widened(counts: ExpectedCounts, draft: Trainable[Any, Any], trace: object) -> HMM[Any]:
    """A model from a sample's counts that rules out nothing which the whole data might hold."""
    emission = scoring.reestimated(draft, scoring.added(counts.emission, trace))
    return HMM(normalize(counts.starts + 1.0), normalize(counts.transitions + 0.01), emission)


def _in_stable_order(hmm: HMM[Any]) -> HMM[Any]:
    emission: Any = hmm.emission
    if not composite.is_orderable(emission):
        return hmm
    order = np.lexsort(emission.locations.T[::-1])
    return HMM(hmm.start[order], hmm.transitions[np.ix_(order, order)], emission.reordered(order))
