"""The Markov chain on its own, with nothing observed."""

import numpy as np

from probmodels import parts
from probmodels.arrays import Floats, Ints, normalize
from probmodels.compiled import kernel
from probmodels.errors import InputError
from probmodels.hmm.chain import Chain
from probmodels.hmm.sequences import Sequences
from probmodels.trellis.sampling import sample_paths

# Enough squarings for a move of the smallest float's probability to have happened.
_MOST_SQUARINGS = 1200


def long_run_distribution(start: Floats, transitions: Floats) -> Floats:
    """The share of time spent in each state: the stationary distribution that ``start`` reaches."""
    # Pausing half the time changes no share and removes any period. Squaring never subtracts, so
    # it stays accurate where states barely connect and a linear solve would not.
    power = (transitions + np.eye(len(start))) / 2
    with np.errstate(under="ignore"):
        for _ in range(_MOST_SQUARINGS):
            before, power = power, normalize(power @ power)
            if np.allclose(power, before, rtol=1e-12, atol=0):
                break
        return start @ power


def ahead(distribution: Floats, transitions: Floats, steps: int) -> Floats:
    """A distribution over states, ``steps`` moves later."""
    with np.errstate(under="ignore"):
        # Squaring the matrix costs as much as moving the distribution once for each state.
        while steps > len(transitions):
            if steps % 2:
                distribution = distribution @ transitions
            transitions, steps = normalize(transitions @ transitions), steps // 2
        for _ in range(steps):
            distribution = distribution @ transitions
    return distribution


def walk(chain: Chain, length: int, covariates: object, rng: np.random.Generator) -> Ints:
    """A random path."""
    needs_covariates = bool(parts.reads(chain.start) or parts.reads(chain.transitions))
    if needs_covariates != (covariates is not None):
        problem = "needs covariates=" if needs_covariates else "reads no covariates"
        raise InputError(f"this model {problem}")
    if not needs_covariates and chain.end is None:
        table = np.vstack([chain.probabilities("transitions"), chain.probabilities("start")])
        cumulative, path = table.cumsum(axis=1), np.empty(length, np.int64)
        _walk(cumulative / cumulative[:, -1:], rng.random(length), path)
        return path
    rows = Sequences.single(np.empty((length, 0)) if covariates is None else covariates)
    if len(rows.observations) != length:
        raise InputError(f"there are covariates for {len(rows.observations)} steps, not {length}")
    if not needs_covariates:
        rows.covariates = parts.NO_ROWS, parts.NO_ROWS
    paths: Ints = sample_paths(chain.batch(rows, observed=False), 1, rng)[0]
    return paths


@kernel
def _walk(cumulative: Floats, uniforms: Floats, path: Ints) -> None:
    state = len(cumulative) - 1
    for step in range(len(path)):
        passed = 0
        for candidate in range(cumulative.shape[1]):
            passed += cumulative[state, candidate] <= uniforms[step]
        state = path[step] = passed
