"""Baum-Welch: expectation-maximisation from a given model."""

from collections.abc import Callable, Iterable, Set
from typing import Generic

import attrs

from probmodels.errors import InputTypeError
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import (
    Data,
    Reason,
    expectation_maximization,
    frozen_names,
)
from probmodels.hmm.model import HMM, Begins, Emits, Moves, Obs
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Sequences, Steps
from probmodels.hmm.states import Known
from probmodels.protocols import Smoother


@attrs.frozen
class Progress(Generic[Obs, State, Emits, Moves, Begins]):
    """What a callback is told after each iteration. To stop training, it raises StopIteration."""

    iteration: int
    log_likelihood: float
    model: HMM[Obs, State, Emits, Moves, Begins] = attrs.field(repr=False)


@attrs.frozen(repr=False)
class Fit(Generic[Obs, State, Emits, Moves, Begins]):
    """A trained model. ``log_likelihoods`` runs from the starting model's to this one's."""

    model: HMM[Obs, State, Emits, Moves, Begins]
    log_likelihoods: tuple[float, ...]
    stopped_by: Reason
    #: What ``fit_hmm`` noticed about the fit, such as a state that is spent on one reading.
    notes: tuple[str, ...] = ()

    @property
    def converged(self) -> bool:
        """Whether the last iteration changed the log-likelihood by less than the tolerance."""
        return self.stopped_by == "tolerance"

    @property
    def iterations(self) -> int:
        return len(self.log_likelihoods) - 1

    def __repr__(self) -> str:
        return (
            f"<Fit: log-likelihood {self.log_likelihoods[-1]:.10g} after {self.iterations} "
            f"iterations, stopped by {self.stopped_by}>"
        ) + "".join(f"\n{note}" for note in self.notes)


def baum_welch(
    hmm: HMM[Obs, State, Emits, Moves, Begins],
    sequences: Iterable[Steps[Obs]],
    *,
    known: Iterable[Known[State] | None] | None = None,
    max_iterations: int = 100,
    tolerance: float | None = 1e-6,
    smoother: Smoother | None = None,
    frozen: str | Iterable[str] = (),
    callback: Callable[[Progress[Obs, State, Emits, Moves, Begins]], object] | None = None,
    workers: int = 1,
) -> Fit[Obs, State, Emits, Moves, Begins]:
    """Improve ``hmm`` on unlabelled sequences, or on ones with some states ``known``.

    Training stops when an iteration gains less than ``tolerance`` in log-likelihood (None runs
    them all). ``frozen`` names what stays as it is: "start", "transitions", "emission", or a part's
    own parameters, such as "means". ``smoother`` applies to every table of probabilities, and never
    revives a zero.
    """
    require_hmm(hmm)
    chain = hmm._chain
    names = frozen_names(chain, frozen)
    joined = Sequences.to_train(sequences, hmm.states, known, chain.columns.wanted)
    data = Data.of(chain.prepared(joined), names, workers)
    return trained(hmm._with, chain, data, max_iterations, tolerance, smoother, names, callback)


def require_hmm(hmm: object) -> None:
    if not isinstance(hmm, HMM):
        raise InputTypeError(
            f"baum_welch starts from an HMM, not a {type(hmm).__name__}. Without one, use fit_hmm"
        )


def trained(
    named: Callable[[Chain], HMM[Obs, State, Emits, Moves, Begins]],
    chain: Chain,
    data: Data,
    max_iterations: int,
    tolerance: float | None,
    smoother: Smoother | None,
    frozen: Set[str],
    callback: Callable[[Progress[Obs, State, Emits, Moves, Begins]], object] | None,
    accelerated: bool = False,
) -> Fit[Obs, State, Emits, Moves, Begins]:
    """EM as users see it: ``named`` turns each chain into their kind of model."""
    if callback is not None and not callable(callback):
        raise InputTypeError(f"callback must be a function, not {callback!r:.40}")

    def report(iteration: int, log_likelihood: float, chain: Chain) -> None:
        if callback is not None:
            callback(Progress(iteration, log_likelihood, named(chain)))

    chain, log_likelihoods, stopped_by = expectation_maximization(
        chain, data, max_iterations, tolerance, smoother, frozen, report, accelerated
    )
    return Fit(named(chain), log_likelihoods, stopped_by)
