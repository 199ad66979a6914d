"""Nesterov's momentum for EM, dropped whenever a leap fails (O'Donoghue and Candès 2015).

Unlike SQUAREM it measures no distance between parameters, so their units play no part.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats
from probmodels.errors import MissingMemberError
from probmodels.hmm.chain import Chain

#: While each gain is less than this share of the last, plain EM is quick enough.
_SLOW = 0.3
_MOVED, _UNMOVED = 1e-7, 1e-14  # Shares of a parameter's size.


class Step(NamedTuple):
    """A model, its score, and what its M-step gives."""

    chain: Chain
    log_likelihood: float
    successor: Chain


@attrs.define(eq=False)
class Momentum:
    """Carries each M-step's result further, the way that it lies from the one before."""

    step: Callable[[Chain], Step]
    least_gain: float
    #: The M-steps that it has built up over, and the vectors of the last two.
    count: int = 0
    vectors: tuple[Floats, ...] = ()

    def leap(self, chain: Chain, history: Sequence[float]) -> Step | None:
        """A step from beyond the M-step's ``chain``, if one is worth trying, and gains."""
        count, self.count = self.count, 0
        # A plugin may have no vector, and a leap may leave the range of floats.
        with suppress(MissingMemberError, ValueError, ArithmeticError):
            if count:
                return self._tried(chain, count, history)
            if len(history) > 2 and _is_slow(*history[-3:]):
                self.vectors, self.count = (chain.to_vector(),), 1
        return None

    @np.errstate(all="ignore")
    def _tried(self, chain: Chain, count: int, history: Sequence[float]) -> Step | None:
        before, vector = self.vectors if count > 1 else (*self.vectors, chain.to_vector())
        if before.shape != vector.shape:  # A probability has reached 0.
            return None
        push = np.where(vector == before, 0.0, vector - before) * (count / (count + 2))
        leapt = chain.from_vector(target := vector + push)
        # A floor never lifts what is below it. That of a covariance lies along no one coordinate,
        # so passing it would escape the test below.
        if "covariances" in parts.parameter_names(chain.emission):
            leapt = attrs.evolve(leapt, origin=chain)
        if not (step := self.step(leapt)).log_likelihood > history[-1] + self.least_gain:
            return None
        after, size = step.successor.to_vector(), 1 + np.abs(target)
        if after.shape != vector.shape:
            return None
        # What has leapt past its floor is left just where it fell.
        if ((np.abs(push) > _MOVED * size) & (np.abs(after - target) <= _UNMOVED * size)).any():
            return None
        self.vectors, self.count = (vector, after), count + 1
        return step


def _is_slow(first: float, second: float, third: float) -> bool:
    return third - second > _SLOW * (second - first) > 0
