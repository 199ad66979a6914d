"""The Markov chain on its own, with nothing observed."""

import numpy as np

from probmodels.arrays import Floats, Ints, normalize
from probmodels.compiled import kernel
from probmodels.hmm.chain import Chain
from probmodels.hmm.sequences import Sequences
from probmodels.trellis.sampling import sample_paths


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


def chain_counts(path: Ints, bounds: Ints, states: int) -> tuple[Floats, Floats]:
    """How often each state starts a sequence, and follows each other within one."""
    firsts = bounds[:-1][np.diff(bounds) > 0]
    pairs = path[:-1] * states
    pairs += path[1:]
    moves = np.bincount(pairs, minlength=states**2)
    moves -= np.bincount(pairs[firsts[1:] - 1], minlength=states**2)
    starts = np.bincount(path[firsts], minlength=states)
    return starts.astype(np.float64), moves.reshape(states, states).astype(np.float64)


def walk(chain: Chain, rows: Sequences, rng: np.random.Generator) -> Ints:
    """A random path, as long as the rows, whose covariates have been divided."""
    if chain.columns.of_start or chain.columns.of_transitions or chain.end is not None:
        paths: Ints = sample_paths(chain.batch(rows, observed=False), 1, rng)[0]
        return paths
    table = np.vstack([chain.probabilities("transitions"), chain.probabilities("start")])
    cumulative, path = table.cumsum(axis=1), np.empty(rows.bounds[-1], np.int64)
    _walk(cumulative / cumulative[:, -1:], rng.random(len(path)), path)
    return path


@kernel
def _walk(cumulative: Floats, uniforms: Floats, path: Ints) -> None:
    state = len(cumulative) - 1
    for step in range(len(path)):
        passed = 0
        for candidate in range(cumulative.shape[1]):
            passed += cumulative[state, candidate] <= uniforms[step]
        state = path[step] = passed
