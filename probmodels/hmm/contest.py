"""Finding the most promising start for Baum-Welch, without running any of them to the end."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from probmodels.hmm.model import HMM
from probmodels.hmm.starts import Starts
from probmodels.hmm.training import Fit

#: Baum-Welch from a model, given ``max_iterations`` and ``tolerance``.
Train: TypeAlias = Callable[..., Fit[Any, int]]

_FIRST_ROUND, _LAST_ROUND = 6, 30  # Iterations.
#: A start that gains less in an iteration, in all or for each step, has shown what it can do.
_SETTLED_GAIN, _SETTLED_GAIN_A_STEP = 0.02, 1e-6
_SAME_FIT, _BETTER_FIT = 0.05, 1.0  # In log-likelihood.
_RIVALS = 6
_STATES_PER_RETRY = 8


def best_of(guesses: list[HMM[Any]], starts: Starts, train: Train) -> HMM[Any]:
    """The best of ``guesses``, challenged by rearrangements of itself until they stop winning."""
    if len(guesses) == 1:
        return guesses[0]
    steps = len(starts.batch.observations)
    train = partial(train, tolerance=max(_SETTLED_GAIN, _SETTLED_GAIN_A_STEP * steps))
    best = _winner(guesses, train)
    retries = starts.states // _STATES_PER_RETRY
    # With two states there is no third to take over from the one that is given up.
    for _ in range(starts.states if starts.states > 2 else 0):
        rivals = list(starts.rearranged(best.model, _RIVALS))
        rival = _winner(rivals, train) if rivals else best
        if _score(rival) > _score(best) + _BETTER_FIT:
            best = rival
        elif (retries := retries - 1) < 0:
            break
    return best.model


def _winner(models: list[HMM[Any]], train: Train) -> Fit[Any, int]:
    """Successive halving: the better half go on, for twice as long."""
    iterations = _FIRST_ROUND
    fits = [train(model, max_iterations=iterations) for model in models]
    while len(fits) > 1:
        fits = _distinct(fits)[: (len(fits) + 1) // 2]
        iterations = 2 * iterations if len(fits) > 1 else _LAST_ROUND
        fits = [f if f.converged else train(f.model, max_iterations=iterations) for f in fits]
    return fits[0]


def _distinct(fits: list[Fit[Any, int]]) -> list[Fit[Any, int]]:
    """Best first. Of fits that tie, as one model does under other state numbers, only the first."""
    kept: list[Fit[Any, int]] = []
    for fit in fits:
        if all(abs(_score(fit) - _score(other)) > _SAME_FIT for other in kept):
            kept.append(fit)
    return sorted(kept, key=_score, reverse=True)


def _score(fit: Fit[Any, int]) -> float:
    return fit.log_likelihoods[-1]
