"""Choosing the number of states."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Generic, Literal

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels import parts
from probmodels.arrays import Seed
from probmodels.checks import require_whole
from probmodels.display import text_table
from probmodels.emissions.specification import Learnt, Recipe, Specification
from probmodels.errors import InputError, ObservationError
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import log_likelihood
from probmodels.hmm.fitting import LIGHT_SMOOTHER, TOLERANCE, fitted
from probmodels.hmm.model import HMM, Begins, Emits, Moves, Obs
from probmodels.hmm.outline import Beginning, ByColumn, Moving, Outline
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Observed, Sequences, Steps
from probmodels.hmm.summary import bic, steps_observed
from probmodels.hmm.training import Fit, Progress
from probmodels.protocols import Smoother
from probmodels.tables import join


@attrs.frozen(repr=False)
class Selection(Generic[Obs, State, Emits, Moves, Begins]):
    """Each candidate's fit and score, by its number of states. ``states`` is the one chosen."""

    states: int
    criterion: Literal["BIC", "held-out log-likelihood"]
    scores: Mapping[int, float]
    fits: Mapping[int, Fit[Obs, State, Emits, Moves, Begins]]

    @property
    def fit(self) -> Fit[Obs, State, Emits, Moves, Begins]:
        return self.fits[self.states]

    @property
    def model(self) -> HMM[Obs, State, Emits, Moves, Begins]:
        return self.fit.model

    def __repr__(self) -> str:
        rows: list[tuple[int, float, float, str]] = [
            (n, fit.log_likelihoods[-1], self.scores[n], "chosen" if n == self.states else "")
            for n, fit in self.fits.items()
        ]
        return text_table(("states", "log-likelihood", self.criterion, ""), rows)


def choose_states(
    sequences: Iterable[Steps[Observed]],
    candidates: Iterable[int] = range(1, 7),
    emission: Specification[Learnt] | ByColumn | None = None,
    *,
    transitions: Recipe[Moving] | Moving | ArrayLike | None = None,
    start: Beginning = None,
    held_out: Iterable[Steps[Observed]] | None = None,
    restarts: int = 10,
    seed: Seed = 0,
    max_iterations: int = 500,
    tolerance: float | None = TOLERANCE,
    smoother: Smoother | None = LIGHT_SMOOTHER,
    callback: Callable[[Progress[Observed, int, Learnt, Moving]], object] | None = None,
    workers: int = 1,
) -> Selection[Observed, int, Learnt, Moving]:
    """Run ``fit_hmm`` for each candidate number of states, and choose the lowest BIC.

    Given ``held_out`` sequences, choose their highest log-likelihood instead. Ties go to fewer
    states. A callback that raises StopIteration ends the search among the candidates so far.
    """
    sizes = _sizes(candidates)
    outline = Outline.of(emission, transitions, start)
    training = Sequences.to_fit(sequences, outline.columns.wanted)
    names = getattr(training.observations, "names", ()) if not outline.columns.covariates else ()
    testing = (
        None if held_out is None else Sequences.to_fit(held_out, outline.columns.wanted or names)
    )
    both = training
    if testing:  # Symbols that occur only in the held-out sequences belong to the alphabet too.
        steps = join([training.observations, testing.observations])[0]
        both = Sequences(
            steps, np.append(training.bounds, training.bounds[-1] + testing.bounds[1:]), alone=True
        )
    fits: dict[int, Fit[Observed, int, Learnt, Moving]] = {}
    scores: dict[int, float] = {}
    for states in sizes:
        with _placed_in(training, testing) if testing else nullcontext():
            blank, divided = outline.drafted(both, states)
        size = 0 if testing else sum(map(parts.free_parameters, blank.free_parts))
        divided = blank.columns.divided(training) if testing else divided
        options = restarts, seed, max_iterations, tolerance, smoother, callback, workers
        fits[states] = fit = fitted(blank, divided, *options)
        if testing:
            scores[states] = _held_out_score(fit.model._chain, testing, workers)
        else:
            scores[states] = bic(fit.log_likelihoods[-1], size, steps_observed(blank, divided))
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
def _placed_in(training: Sequences, testing: Sequences) -> Iterator[None]:
    """Restate an error's position in the training steps followed by the held-out ones."""
    try:
        yield
    except ObservationError as error:
        steps = len(training.observations)
        if error.position < steps:
            raise training.placed(error) from None
        raise _held_out(testing.placed(error.shifted(-steps))) from None


def _held_out(error: ObservationError) -> ObservationError:
    return type(error)(f"in held_out, {error.problem}", error.position, error.sequence)


def _held_out_score(chain: Chain, testing: Sequences, workers: int) -> float:
    try:
        return log_likelihood(chain, testing, workers)
    except ObservationError as error:
        raise _held_out(error) from None
