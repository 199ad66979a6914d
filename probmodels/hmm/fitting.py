"""From raw sequences and a number of states to a good model, in one call."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import cast

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Seed, normalize, require_memory
from probmodels.checks import generator, require_whole
from probmodels.emissions.estimation import background
from probmodels.emissions.specification import Learnt, Specification, drafted
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import Data, expectation_maximization, expectations
from probmodels.hmm.initialization import Starts, thinned
from probmodels.hmm.model import HMM
from probmodels.hmm.restarts import best_of
from probmodels.hmm.sequences import Observed, Sequences, Steps
from probmodels.hmm.training import Fit, Progress, trained
from probmodels.parts import Part
from probmodels.protocols import Additive, Emission, Smoother
from probmodels.smoothers import AddLambda

#: Unsmoothed, a model rules out what it never saw: after one sequence, starting in another state.
LIGHT_SMOOTHER = AddLambda(0.001)
#: Starts are compared on a sample of at least this many steps, if the data is much longer.
_SAMPLE, _SAMPLE_PER_STATE = 1 << 15, 1 << 10


def fit_hmm(
    sequences: Iterable[Steps[Observed]],
    states: int,
    emission: Specification[Learnt] | None = None,
    *,
    restarts: int = 10,
    seed: Seed = 0,
    max_iterations: int = 500,
    tolerance: float | None = 1e-4,
    smoother: Smoother | None = LIGHT_SMOOTHER,
    callback: Callable[[Progress[Observed, int, Learnt]], object] | None = None,
    workers: int = 1,
) -> Fit[Observed, int, Learnt]:
    """Learn a model with ``states`` states from unlabelled sequences.

    ``emission`` is a class such as ``Poisson``, a function such as ``Mixture.of(Gaussian, 2)``, or
    an instance that gives only the form. By default, real numbers get ``Gaussian`` and other values
    ``Categorical``.

    ``restarts`` starts, guessed by clustering, compete for a few iterations, and the best is
    improved by merging and splitting states. Baum-Welch then runs from it under the remaining
    options, and that run is what the result records. Built-in emissions have their states in a
    stable order, such as by rising mean. ``smoother=None`` gives plain maximum likelihood.
    """
    require_whole(states, "states")
    raw = Sequences.to_fit(sequences)
    require_whole(restarts, "restarts")
    require_memory(64 * restarts * states**2, f"{restarts} starts of {states:,} states")
    with raw.placing_errors():
        draft = drafted(emission, raw.observations, states)
    start, whole = _best_start(draft, raw, states, restarts, generator(seed), smoother, workers)

    def named(chain: Chain) -> HMM[Observed, int, Learnt]:
        start, transitions = map(chain.probabilities, ("start", "transitions"))
        model = HMM(start, transitions, cast(Emission[Observed], chain.emission))
        return cast(HMM[Observed, int, Learnt], model)

    data = Data.of(whole, workers=workers)
    fit = trained(named, start, data, max_iterations, tolerance, smoother, frozenset(), callback)
    return attrs.evolve(fit, model=named(_in_stable_order(fit.model._chain)))


def _best_start(
    draft: Part,
    raw: Sequences,
    states: int,
    restarts: int,
    rng: np.random.Generator,
    smoother: Smoother | None,
    workers: int,
) -> tuple[Chain, Sequences]:
    """A start for the last run, and the sequences as it reads them."""
    blank = Chain.uniform(states, draft)
    whole, sample = blank.prepared(raw), thinned(raw, max(_SAMPLE, _SAMPLE_PER_STATE * states))
    is_whole = sample is raw
    with raw.placing_errors():
        # This also finds a bad observation at its own place, and not at its place in the sample.
        trace = None if is_whole else background(draft, whole.observations, states)
        sample = whole if is_whole else blank.prepared(sample)
        starts = Starts(parts.guarded(draft, sample.observations), sample, states, rng)
        guesses = list(starts.guessed(restarts if states > 1 else 1))
    data = Data.of(sample, workers=workers)
    best = best_of(guesses, starts, partial(expectation_maximization, data=data, smoother=smoother))
    # Going back to the winner's start costs a few iterations, and makes the record a whole one.
    return best.start if is_whole else _widened(best.model, sample, starts.draft, trace), whole


def _widened(chain: Chain, sample: Sequences, draft: Part, trace: Additive | None) -> Chain:
    """A model from a sample's counts that rules out nothing which the whole data might hold."""
    starts, moves, emitted = expectations(chain, sample).statistics.parts
    emission = parts.reestimated(draft, parts.added(emitted, trace))
    start, transitions = (
        normalize(cast(Floats, starts) + 1.0),
        normalize(cast(Floats, moves) + 0.01),
    )
    return Chain.plain(start, transitions, emission)


def _in_stable_order(chain: Chain) -> Chain:
    if (locations := parts.locations(chain.emission)) is None:
        return chain
    order = np.lexsort(locations.T[::-1])
    start, transitions = map(chain.probabilities, ("start", "transitions"))
    emission = parts.reordered(chain.emission, order)
    return Chain.plain(start[order], transitions[np.ix_(order, order)], emission)
