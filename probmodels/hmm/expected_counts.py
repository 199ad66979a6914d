"""The two steps of Baum-Welch: expected counts from a model, and a model from expected counts."""

from collections.abc import Iterable, Set
from typing import Any, Self

import attrs
import numpy as np

from probmodels.arrays import Floats
from probmodels.emissions import composite, scoring
from probmodels.emissions.distributions import reestimated_rows
from probmodels.errors import InputError
from probmodels.hmm.batch import Batch
from probmodels.hmm.expectations import expectations
from probmodels.hmm.model import HMM
from probmodels.hmm.results import State
from probmodels.protocols import Obs, Smoother


@attrs.frozen(eq=False)
class ExpectedCounts:
    """All that Baum-Welch needs to know of some sequences, under one model.

    Those of two sets of sequences add up to those of both, in any order, so that sequences can be
    counted where they are stored. ``emission`` holds the emission's own statistics.
    """

    log_likelihood: float
    starts: Floats
    transitions: Floats
    emission: object

    def __add__(self, other: Self, /) -> Self:
        return type(self)(
            self.log_likelihood + other.log_likelihood,
            self.starts + other.starts,
            self.transitions + other.transitions,
            scoring.added(self.emission, other.emission),
        )


def expected_counts(
    hmm: HMM[Obs, State], batch: Batch, frozen: Set[str] = frozenset(), workers: int = 1
) -> ExpectedCounts:
    """The E-step. A frozen emission is asked for no statistics."""
    emission: Any = hmm.emission
    starts, transitions = np.zeros(hmm.start.shape), np.zeros(hmm.transitions.shape)
    log_likelihood, found = 0.0, None
    for piece in expectations(hmm, batch, workers):
        log_likelihood += piece.log_likelihood
        starts += piece.starts
        transitions += piece.transitions
        if "emission" not in frozen:
            found = scoring.accumulated(emission, found, piece.observations, piece.posteriors)
    return ExpectedCounts(log_likelihood, starts, transitions, found)


def maximized(
    hmm: HMM[Obs, State],
    counts: ExpectedCounts,
    smoother: Smoother | None = None,
    frozen: Set[str] = frozenset(),
) -> HMM[Obs, State]:
    """The M-step. Zeros stay zero, and end weights stay as they are."""
    start, transitions = hmm.start, hmm.transitions
    emission: Any = hmm.emission
    if "start" not in frozen:
        start = reestimated_rows(start[None], counts.starts[None], smoother)[0]
    if "transitions" not in frozen:
        transitions = reestimated_rows(transitions, counts.transitions, smoother)
    if "emission" not in frozen:
        emission = scoring.reestimated(emission, counts.emission, smoother, frozen)
    return attrs.evolve(hmm, start=start, transitions=transitions, emission=emission)


def frozen_names(hmm: HMM[Obs, State], frozen: str | Iterable[str]) -> frozenset[str]:
    """Checked names of parameters. Unless the emission is among them, it must be trainable."""
    is_several = isinstance(frozen, Iterable) and not isinstance(frozen, str)
    names = frozenset(map(str, frozen if is_several else [frozen]))
    known = composite.parameter_names(hmm.emission) | {"start", "transitions", "end", "emission"}
    if strange := names - known:
        raise InputError(
            f"cannot freeze {min(strange)!r}: "
            f"this model's parameters are {', '.join(sorted(known))}"
        )
    if "emission" not in names:
        scoring.require_trainable(hmm.emission)
    return names
