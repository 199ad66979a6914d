"""Finding the most promising start for Baum-Welch, without running any of them to the end."""

import math
from itertools import islice
from typing import NamedTuple

import attrs
import numpy as np

from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import Data, iterates
from probmodels.hmm.initialization import Starts
from probmodels.hmm.sequences import Sequences
from probmodels.protocols import Smoother

_MOST_ITERATIONS = 100
#: A start that gains less in an iteration, in all or for each step, has shown what it can do.
_SETTLED_GAIN, _SETTLED_GAIN_A_STEP = 0.01, 2e-6
#: A start is given up if so many more of its last gain would not bring it level with the best.
_HORIZON = 30
#: In log-likelihood. A slow start may settle some ten of its last gains short of its maximum.
_SAME_FIT, _BETTER_FIT = 0.1, 1.0
#: The guesses end once this share of them, and one more for each state past two, tie for the best.
_QUORUM = 0.3
#: Rearrangements end when one for each state has failed in a row, up to this many; and this many
#: more, if the guesses never agreed.
_PATIENCE = 10


class Entry(NamedTuple):
    """A start, and where EM took it."""

    start: Chain
    model: Chain
    score: float = -math.inf


def search(
    blank: Chain,
    sequences: Sequences,
    restarts: int,
    rng: np.random.Generator,
    smoother: Smoother | None,
    workers: int,
) -> Entry:
    """The best start of the ``blank``'s form.

    The states are first found under a free start and a plain matrix, which are quick to fit and
    cannot be put in a wrong order.
    """
    formed = Starts.of(blank, sequences, rng)
    if restarts == 1 or blank.states == 1:
        return Entry(start := next(formed.guessed(1)), start)
    plain = Contest(formed.relaxed(), smoother, workers)
    plain.explore(restarts)
    if plain.starts is formed:
        return plain.leaders[0]
    models = [formed.adopted(entry.model) for entry in plain.leaders]
    if formed.form is None and len(models) == 1:
        return Entry(models[0], models[0])
    final = Contest(formed, smoother, workers)
    for model in models:
        final.enter(model)
    if formed.form is not None:
        final.explore(restarts)
    return final.leaders[0]


@attrs.define(eq=False)
class Contest:
    """Starts run one at a time, each for as long as it may yet beat the best."""

    starts: Starts
    smoother: Smoother | None
    workers: int
    #: The best, and the best that differs from it.
    leaders: list[Entry] = attrs.Factory(list)

    def explore(self, restarts: int) -> None:
        """Enter guesses, and then rearrangements of the best until they stop winning."""
        states, votes = self.starts.states, 0
        quorum = max(_QUORUM * restarts, 2) + states - 2
        for guess in self.starts.guessed(restarts):
            lead = self.enter(guess)
            if (votes := 1 if lead > _SAME_FIT else votes + (lead > -_SAME_FIT)) >= quorum:
                break
        patience = min(states, _PATIENCE) + (_PATIENCE if votes < quorum else 0)
        # With two states there is no third to take over from the one that is given up.
        for _ in range(2 * states if states > 2 else 0):
            rivals = islice(self.starts.rearranged(self.leaders[0].model), patience)
            if not any(self.enter(rival) > _BETTER_FIT for rival in rivals):
                break

    def enter(self, start: Chain) -> float:
        """Run EM from ``start``. Gives its lead over the best until now."""
        sequences, entry = self.starts.sequences, Entry(start, start)
        best = self.leaders[0].score if self.leaders else -math.inf
        data = Data.of(sequences, workers=self.workers)
        tolerance = max(_SETTLED_GAIN, _SETTLED_GAIN_A_STEP * len(sequences.observations))
        run = iterates(start, data, _MOST_ITERATIONS, tolerance, self.smoother, accelerated=True)
        for model, history, _ in run:
            gain, entry = history[-1] - entry.score, Entry(start, model, history[-1])
            if entry.score + _HORIZON * gain < best:
                break
        # Of fits that tie, as one model does under other state numbers, the first stays.
        if all(abs(entry.score - other.score) > _SAME_FIT for other in self.leaders):
            self.leaders = sorted([*self.leaders, entry], key=lambda each: -each.score)[:2]
        return entry.score - best
