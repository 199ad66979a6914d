"""Finding the most promising start for Baum-Welch, without running any of them to the end."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import Outcome
from probmodels.hmm.initialization import Starts

#: Baum-Welch from a model, given ``max_iterations`` and ``tolerance``.
Train: TypeAlias = Callable[..., Outcome]

_FIRST_ROUND, _LAST_ROUND = 6, 30  # Iterations.
#: A start that gains less in an iteration, in all or for each step, has shown what it can do.
_SETTLED_GAIN, _SETTLED_GAIN_A_STEP = 0.02, 1e-6
_SAME_FIT, _BETTER_FIT = 0.05, 1.0  # In log-likelihood.
_RIVALS = 6
_STATES_PER_RETRY = 8


class Entry(NamedTuple):
    """A start, and where its iterations so far have taken it."""

    start: Chain
    model: Chain
    score: float = -math.inf
    settled: bool = False


def best_of(guesses: list[Chain], starts: Starts, train: Train) -> Entry:
    """The best of ``guesses``, challenged by rearrangements of itself until they stop winning."""
    steps = len(starts.sequences.observations)
    train = partial(train, tolerance=max(_SETTLED_GAIN, _SETTLED_GAIN_A_STEP * steps))
    best = _winner(guesses, train)
    # With two states there is no third to take over from the one that is given up.
    if len(guesses) == 1 or starts.states < 3:
        return best
    retries = starts.states // _STATES_PER_RETRY
    for _ in range(starts.states):
        rivals = list(starts.rearranged(best.model, _RIVALS))
        rival = _winner(rivals, train) if rivals else best
        if rival.score > best.score + _BETTER_FIT:
            best = rival
        elif (retries := retries - 1) < 0:
            break
    return best


def _winner(models: list[Chain], train: Train) -> Entry:
    """Successive halving: the better half go on, for twice as long."""
    entries, iterations = [Entry(model, model) for model in models], _FIRST_ROUND
    if len(entries) == 1:
        return entries[0]
    while len(entries) > 1:
        entries = [_advanced(entry, train, iterations) for entry in entries]
        entries, iterations = _distinct(entries)[: (len(entries) + 1) // 2], 2 * iterations
    return _advanced(entries[0], train, _LAST_ROUND)


def _advanced(entry: Entry, train: Train, iterations: int) -> Entry:
    if entry.settled:
        return entry
    fit = train(entry.model, max_iterations=iterations)
    return Entry(entry.start, fit.chain, fit.log_likelihoods[-1], fit.stopped_by == "tolerance")


def _distinct(entries: list[Entry]) -> list[Entry]:
    """Best first. Of those that tie, as one model does under other state numbers, the first."""
    kept: list[Entry] = []
    for entry in entries:
        if all(abs(entry.score - other.score) > _SAME_FIT for other in kept):
            kept.append(entry)
    return sorted(kept, key=lambda entry: -entry.score)
