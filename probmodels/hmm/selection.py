"""Choosing the number of states."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, Literal, cast

import attrs

from probmodels import parts
from probmodels.arrays import Seed
from probmodels.checks import require_whole
from probmodels.display import text_table
from probmodels.emissions.specification import Learnt, Specification, drafted
from probmodels.errors import InputError, ObservationError
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import log_likelihood
from probmodels.hmm.fitting import LIGHT_SMOOTHER, fit_hmm
from probmodels.hmm.model import HMM, Begins, Emits, Moves, Obs
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Observed, Sequences, Steps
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
    emission: Specification[Learnt] | None = None,
    *,
    held_out: Iterable[Steps[Observed]] | None = None,
    restarts: int = 10,
    seed: Seed = 0,
    max_iterations: int = 500,
    tolerance: float | None = 1e-4,
    smoother: Smoother | None = LIGHT_SMOOTHER,
    callback: Callable[[Progress[Observed, int, Learnt]], object] | None = None,
    workers: int = 1,
) -> Selection[Observed, int, Learnt]:
    """Run ``fit_hmm`` for each candidate number of states, and choose the lowest BIC.

    Given ``held_out`` sequences, choose their highest log-likelihood instead. Ties go to fewer
    states. A callback that raises StopIteration ends the search among the candidates so far.
    """
    sizes = _sizes(candidates)
    training = Sequences.to_fit(sequences)
    testing = None if held_out is None else Sequences.to_fit(held_out)
    # Symbols that occur only in the held-out sequences belong to the alphabet too.
    both = join([each.observations for each in (training, testing) if each])[0]
    fits: dict[int, Fit[Observed, int, Learnt]] = {}
    scores: dict[int, float] = {}
    for states in sizes:
        with _placed_in(training, testing):
            draft = cast(Learnt, drafted(emission, both, states))
        size = 0 if testing else sum(map(parts.free_parameters, Chain.uniform(states, draft).parts))
        fits[states] = fit = fit_hmm(
            cast(list[Steps[Observed]], training),  # Joined already, which it recognises.
            states,
            draft,
            restarts=restarts,
            seed=seed,
            max_iterations=max_iterations,
            tolerance=tolerance,
            smoother=smoother,
            callback=callback,
            workers=workers,
        )
        if testing:
            scores[states] = _held_out_score(fit.model._chain, testing, workers)
        else:
            scores[states] = size * math.log(training.bounds[-1]) - 2 * fit.log_likelihoods[-1]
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
def _placed_in(training: Sequences, testing: Sequences | None) -> Iterator[None]:
    """Restate an error's position in the training steps followed by the held-out ones."""
    try:
        yield
    except ObservationError as error:
        steps = len(training.observations)
        if testing is None or error.position < steps:
            raise training.placed(error) from None
        raise _held_out(testing.placed(error.shifted(-steps))) from None


def _held_out(error: ObservationError) -> ObservationError:
    return type(error)(f"in held_out, {error.problem}", error.position, error.sequence)


def _held_out_score(chain: Chain, testing: Sequences, workers: int) -> float:
    try:
        return log_likelihood(chain, testing, workers)
    except ObservationError as error:
        raise _held_out(error) from None
