"""Choosing the number of states."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, Literal

import attrs

from probmodels.arrays import Seed
from probmodels.checks import require_whole
from probmodels.display import text_table
from probmodels.emissions import composite
from probmodels.emissions.blueprints import Blueprint, drafted
from probmodels.emissions.observations import join
from probmodels.errors import InputError, ObservationError
from probmodels.hmm.batch import Batch
from probmodels.hmm.expectations import total_log_likelihood
from probmodels.hmm.fitting import FAINT_SMOOTHER, fit_batch
from probmodels.hmm.model import HMM
from probmodels.hmm.training import Fit, Observed, Progress
from probmodels.hmm.training_data import unambiguous_batch
from probmodels.protocols import Observations, Smoother, Trainable


@attrs.frozen(repr=False)
class Selection(Generic[Observed]):
    """Each candidate's fit and score, by its number of states. ``states`` is the one chosen."""

    states: int
    criterion: Literal["BIC", "held-out log-likelihood"]
    scores: Mapping[int, float]
    fits: Mapping[int, Fit[Observed, int]]

    @property
    def fit(self) -> Fit[Observed, int]:
        return self.fits[self.states]

    @property
    def model(self) -> HMM[Observed, int]:
        return self.fit.model

    def __repr__(self) -> str:
        rows: list[tuple[int, float, float, str]] = [
            (n, fit.log_likelihoods[-1], self.scores[n], "chosen" if n == self.states else "")
            for n, fit in self.fits.items()
        ]
        return text_table(("states", "log-likelihood", self.criterion, ""), rows)


def choose_states(
    sequences: Iterable[Observations[Observed | None]],
    candidates: Iterable[int] = range(1, 7),
    emission: Blueprint | None = None,
    *,
    held_out: Iterable[Observations[Observed | None]] | None = None,
    restarts: int = 10,
    seed: Seed = 0,
    max_iterations: int = 500,
    tolerance: float | None = 1e-4,
    smoother: Smoother | None = FAINT_SMOOTHER,
    callback: Callable[[Progress[Observed, int]], object] | None = None,
    workers: int = 1,
) -> Selection[Observed]:
    """Run ``fit_hmm`` for each candidate number of states, and choose the lowest BIC.

    Given ``held_out`` sequences, choose their highest log-likelihood instead. Ties go to fewer
    states. A callback that raises StopIteration ends the search among the candidates so far.
    """
    sizes = _sizes(candidates)
    training = unambiguous_batch(sequences)
    testing = None if held_out is None else unambiguous_batch(held_out)
    # Symbols that occur only in the held-out sequences belong to the alphabet too.
    both = join([batch.observations for batch in (training, testing) if batch])[0]
    stopping = {"max_iterations": max_iterations, "tolerance": tolerance, "callback": callback}
    fits: dict[int, Fit[Observed, int]] = {}
    scores: dict[int, float] = {}
    for states in sizes:
        with _placed_in(training, testing):
            draft = drafted(emission, both, states)
        penalty = 0.0 if testing else _parameters(draft, states) * math.log(training.bounds[-1])
        fit = fit_batch(training, states, draft, restarts, seed, smoother, workers, stopping)
        fits[states] = fit
        if testing:
            scores[states] = _held_out_score(fit.model, testing, workers)
        else:
            scores[states] = penalty - 2 * fit.log_likelihoods[-1]
        if fit.stopped_by == "callback":
            break
    if not testing:
        return Selection(min(scores, key=scores.__getitem__), "BIC", scores, fits)
    if max(scores.values()) == -math.inf:
        raise InputError("every candidate gives the held-out sequences probability zero")
    return Selection(max(scores, key=scores.__getitem__), "held-out log-likelihood", scores, fits)


def _sizes(candidates: Iterable[int]) -> list[int]:
    sizes = list(candidates) if isinstance(candidates, Iterable) else []
    if not sizes:
        raise InputError(
            f"candidates must be numbers of states, such as range(1, 7), not {candidates!r}"
        )
    for size in sizes:
        require_whole(size, "a number of states")
    return sorted(set(map(int, sizes)))


@contextmanager
def _placed_in(training: Batch, testing: Batch | None) -> Iterator[None]:
    """Restate an error's position in the training steps followed by the held-out ones."""
    try:
        yield
    except ObservationError as error:
        steps = len(training.observations)
        if testing is None or error.position < steps:
            raise training.restated(error) from None
        raise _held_out(testing.restated(error, -steps)) from None


def _held_out(error: ObservationError) -> ObservationError:
    return type(error)(f"in held_out, {error.problem}", error.position, error.sequence)


def _held_out_score(hmm: HMM[Any, int], testing: Batch, workers: int) -> float:
    try:
        return total_log_likelihood(hmm, testing, workers)
    except ObservationError as error:
        raise _held_out(error) from None


def _parameters(emission: Trainable[Any, Any], states: int) -> int:
    return (states + 1) * (states - 1) + composite.free_parameters(emission)
