"""From raw sequences and a number of states to a good model, in one call."""

from collections.abc import Callable, Iterable
from typing import cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels import parts
from probmodels.arrays import Seed, require_memory
from probmodels.checks import generator, require_whole
from probmodels.emissions.distributions import Probabilities
from probmodels.emissions.estimation import background
from probmodels.emissions.specification import Learnt, Recipe, Specification
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import Data
from probmodels.hmm.initialization import thinned
from probmodels.hmm.model import HMM, model_of
from probmodels.hmm.occupancy import Occupancy
from probmodels.hmm.outline import Beginning, ByColumn, Moving, Outline, has_zeros
from probmodels.hmm.restarts import search
from probmodels.hmm.sequences import Observed, Sequences, Steps
from probmodels.hmm.training import Fit, Progress, trained
from probmodels.protocols import Smoother
from probmodels.smoothers import AddLambda
from probmodels.trellis.marginals import posteriors

#: Unsmoothed, a model rules out what it never saw: after one sequence, starting in another state.
LIGHT_SMOOTHER = AddLambda(0.001)
#: Estimates are then within about a thousandth of a standard error of the maximum's.
TOLERANCE = 1e-8
#: Starts are compared on a sample of at least this many steps, if the data is much longer.
_SAMPLE, _SAMPLE_PER_STATE = 1 << 15, 1 << 10


def fit_hmm(
    sequences: Iterable[Steps[Observed]],
    states: int,
    emission: Specification[Learnt] | ByColumn | None = None,
    *,
    transitions: Recipe[Moving] | Moving | ArrayLike | None = None,
    start: Beginning = None,
    restarts: int = 10,
    seed: Seed = 0,
    max_iterations: int = 500,
    tolerance: float | None = TOLERANCE,
    smoother: Smoother | None = LIGHT_SMOOTHER,
    callback: Callable[[Progress[Observed, int, Learnt, Moving]], object] | None = None,
    workers: int = 1,
) -> Fit[Observed, int, Learnt, Moving]:
    """Learn a model with ``states`` states from unlabelled sequences.

    ``emission`` is a class such as ``Poisson``, a function such as ``Mixture.of(Gaussian, 2)``, or
    an instance that gives only the form. By default, real numbers get ``Gaussian`` and other values
    ``Categorical``. A mapping gives one of those for each named column. ``transitions`` is such as
    ``Logistic.on("hour")``, a plugin, or a matrix whose zeros are kept. So are those of ``start``,
    which may also be "stationary".

    Up to ``restarts`` starts, guessed by clustering, compete, and the best is improved by merging
    and splitting states. Accelerated EM then runs from it under the remaining options, and that run
    is what the result records. Built-in emissions have their states in a stable order, such as by
    rising mean. ``smoother=None`` gives plain maximum likelihood.
    """
    require_whole(states, "states")
    outline = Outline.of(emission, transitions, start)
    raw = Sequences.to_fit(sequences, outline.columns.wanted)
    options = restarts, seed, max_iterations, tolerance, smoother, callback, workers
    blank, divided = outline.drafted(raw, states)
    return fitted(blank, divided, *options)


def fitted(
    blank: Chain,
    divided: Sequences,
    restarts: int,
    seed: Seed,
    max_iterations: int,
    tolerance: float | None,
    smoother: Smoother | None,
    callback: Callable[[Progress[Observed, int, Learnt, Moving]], object] | None,
    workers: int,
) -> Fit[Observed, int, Learnt, Moving]:
    """``fit_hmm``, from a model that has only its form."""
    require_whole(restarts, "restarts")
    require_memory(64 * restarts * blank.states**2, f"{restarts} starts of {blank.states:,} states")
    start, whole = _best_start(blank, divided, restarts, generator(seed), smoother, workers)
    named = cast(Callable[[Chain], HMM[Observed, int, Learnt, Moving]], model_of)
    data = Data.of(whole, workers=workers)
    options = max_iterations, tolerance, smoother, frozenset[str](), callback
    fit = trained(named, start, data, *options, accelerated=True)
    chain = fit.model._chain if has_zeros(blank) else _in_stable_order(fit.model._chain)
    return attrs.evolve(fit, model=named(chain), notes=Occupancy.of(chain, whole).notes(divided))


def _best_start(
    blank: Chain,
    divided: Sequences,
    restarts: int,
    rng: np.random.Generator,
    smoother: Smoother | None,
    workers: int,
) -> tuple[Chain, Sequences]:
    """A start for the last run, and the sequences as it reads them."""
    states, whole = blank.states, blank.prepared(divided)
    sample = thinned(divided, max(_SAMPLE, _SAMPLE_PER_STATE * states))
    is_whole = sample is divided
    with whole.placing_errors():
        if not is_whole:  # Finds a bad observation at its own place, and not in the sample.
            background(blank.emission, whole.observations, states)
        sample = whole if is_whole else blank.prepared(sample)
        guarded = attrs.evolve(blank, emission=parts.guarded(blank.emission, sample.observations))
        best = search(guarded, sample, restarts, rng, smoother, workers)
    # Going back to the winner's start costs a few iterations, and makes the record a whole one.
    return best.start if is_whole else _widened(best.model, guarded, sample, whole, rng), whole


def _widened(
    chain: Chain, blank: Chain, sample: Sequences, whole: Sequences, rng: np.random.Generator
) -> Chain:
    """A model from a sample, that rules out nothing which the whole data holds."""
    start, transitions, emission = chain.parts
    if isinstance(start, Probabilities):
        start = parts.near(blank.start, start.probabilities + 0.1)
    if isinstance(transitions, Probabilities):
        transitions = parts.near(blank.transitions, transitions.probabilities + 1e-6)
    if parts.can_rule_out(emission):
        # Zeros are never revived, so this begins again from the draft, which has none.
        weights, emission = (
            posteriors(chain.batch(sample)).reshape(-1, chain.states),
            blank.emission,
        )
        emission = parts.seeded(emission, sample.observations, weights.argmax(axis=1), rng)
        found = parts.statistics(emission, sample.observations, weights)
        trace = background(emission, whole.observations, chain.states)
        emission = parts.reestimated(emission, parts.added(found, trace))
    return chain.with_parts([start, transitions, emission])


def _in_stable_order(chain: Chain) -> Chain:
    locations = parts.locations(chain.emission)
    if locations is None or not all(hasattr(part, "reordered") for part in chain.parts):
        return chain
    order = np.lexsort(locations.T[::-1])
    return chain.with_parts(parts.reordered(part, order) for part in chain.parts)
