"""Baum-Welch: expectation-maximisation from a given model."""

from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from functools import partial
from numbers import Real
from typing import Any, Generic, Literal, TypeAlias

import attrs
from typing_extensions import TypeVar

from probmodels.checks import require_whole
from probmodels.emissions import scoring
from probmodels.errors import InputError, InputTypeError, ObservationError
from probmodels.hmm.batch import Batch
from probmodels.hmm.expectations import total_log_likelihood
from probmodels.hmm.expected_counts import ExpectedCounts, expected_counts, frozen_names, maximized
from probmodels.hmm.model import HMM
from probmodels.hmm.results import State
from probmodels.hmm.states import Known
from probmodels.hmm.training_data import training_batch
from probmodels.protocols import Obs, Observations, Smoother

#: What a trained model observes. An array does not say, and then the model accepts anything.
Observed = TypeVar("Observed", default=object)

Reason: TypeAlias = Literal["tolerance", "max_iterations", "callback"]

_ROUNDING = 1e-12  # A fall of this share of the log-likelihood is no fall.


@attrs.frozen
class Progress(Generic[Obs, State]):
    """What a callback is told after each iteration. To stop training, it raises StopIteration."""

    iteration: int
    log_likelihood: float
    model: HMM[Obs, State] = attrs.field(repr=False)


@attrs.frozen(repr=False)
class Fit(Generic[Obs, State]):
    """A trained model. ``log_likelihoods`` runs from the starting model's to this one's."""

    model: HMM[Obs, State]
    log_likelihoods: tuple[float, ...]
    stopped_by: Reason

    @property
    def converged(self) -> bool:
        """Whether the last iteration changed the log-likelihood by less than the tolerance."""
        return self.stopped_by == "tolerance"

    @property
    def iterations(self) -> int:
        return len(self.log_likelihoods) - 1

    def __repr__(self) -> str:
        return (
            f"<Fit of {len(self.model.states)} states: log-likelihood "
            f"{self.log_likelihoods[-1]:.10g} after {self.iterations} iterations, "
            f"stopped by {self.stopped_by}>"
        )


def baum_welch(
    hmm: HMM[Obs, State],
    sequences: Iterable[Observations[Obs | None]],
    *,
    known: Iterable[Known[State] | None] | None = None,
    max_iterations: int = 100,
    tolerance: float | None = 1e-6,
    smoother: Smoother | None = None,
    frozen: str | Iterable[str] = (),
    callback: Callable[[Progress[Obs, State]], object] | None = None,
    workers: int = 1,
) -> Fit[Obs, State]:
    """Improve ``hmm`` on unlabelled sequences, or on ones with some states ``known``.

    Training stops when an iteration gains less than ``tolerance`` in log-likelihood (None runs
    them all). ``frozen`` names what stays as it is: "start", "transitions", "emission", or a
    built-in emission's own parameters, such as "means". ``smoother`` applies to every table of
    probabilities, and never revives a zero.
    """
    if not isinstance(hmm, HMM):
        raise InputTypeError(
            f"baum_welch starts from an HMM, not a {type(hmm).__name__}. Without one, use fit_hmm"
        )
    names = frozen_names(hmm, frozen)
    batch = prepared(hmm.emission, training_batch(sequences, hmm.states, known))
    return expectation_maximization(
        hmm,
        partial(expected_counts, batch=batch, frozen=names, workers=workers),
        partial(total_log_likelihood, batch=batch, workers=workers),
        max_iterations=max_iterations,
        tolerance=tolerance,
        smoother=smoother,
        frozen=names,
        callback=callback,
    )


def expectation_maximization(
    hmm: HMM[Obs, State],
    count: Callable[[HMM[Obs, State]], ExpectedCounts],
    score: Callable[[HMM[Obs, State]], float],
    *,
    max_iterations: int,
    tolerance: float | None,
    smoother: Smoother | None = None,
    frozen: Set[str] = frozenset(),
    callback: Callable[[Progress[Obs, State]], object] | None = None,
) -> Fit[Obs, State]:
    """The loop of ``baum_welch``, for sequences that are kept anywhere.

    ``count`` is the E-step over them all. ``score`` gives their log-likelihood alone, and is called
    once at most, for a model that no further iteration could follow.
    """
    require_whole(max_iterations, "max_iterations", least=0)
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
        raise InputError(f"tolerance must be None, or a number of 0 or more, not {tolerance!r}")
    if callback is not None and not callable(callback):
        raise InputTypeError(f"callback must be a function, not {callback!r:.40}")
    history: list[float] = []
    while True:
        counts = count(hmm) if len(history) < max_iterations else None
        history.append(float(score(hmm) if counts is None else counts.log_likelihood))
        if _interrupted(callback, hmm, history):
            return Fit(hmm, tuple(history), "callback")
        if _settled(history, tolerance):
            return Fit(hmm, tuple(history), "tolerance")
        if counts is None:
            return Fit(hmm, tuple(history), "max_iterations")
        hmm = maximized(hmm, counts, smoother, frozen)


def _settled(history: list[float], tolerance: float | None) -> bool:
    if tolerance is None or len(history) < 2:
        return False
    # Smoothing can lower the likelihood, and a model that is still falling has not settled.
    return -max(tolerance, _ROUNDING * abs(history[-1])) < history[-1] - history[-2] < tolerance


def _interrupted(
    callback: Callable[[Progress[Obs, State]], object] | None,
    hmm: HMM[Obs, State],
    history: list[float],
) -> bool:
    if callback is not None and len(history) > 1:
        try:
            callback(Progress(len(history) - 1, history[-1], hmm))
        except StopIteration:
            return True
    return False


def prepared(emission: Any, batch: Batch) -> Batch:
    """The batch with its observations converted, once, to the emission's quickest form."""
    with placed(batch):
        return attrs.evolve(batch, observations=scoring.prepared(emission, batch.observations))


@contextmanager
def placed(batch: Batch) -> Iterator[None]:
    """Restate an error's position in the joined sequences as a place in one of them."""
    try:
        yield
    except ObservationError as error:
        if error.sequence is not None:
            raise
        raise batch.restated(error) from None
