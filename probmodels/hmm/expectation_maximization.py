"""The one EM loop. Each part learns from the posteriors of the log weights that it gave."""

import math
from collections.abc import Callable, Iterable, Iterator, Set
from functools import partial
from numbers import Real
from typing import Literal, NamedTuple, Self, TypeAlias, cast

import attrs
import numpy as np

from probmodels import parts
from probmodels.arrays import Floats
from probmodels.checks import require_whole
from probmodels.errors import InputError
from probmodels.hmm.acceleration import Momentum, Step
from probmodels.hmm.chain import ROLES, Chain
from probmodels.hmm.sequences import Sequences
from probmodels.hmm.stationary import counts_with_start
from probmodels.parts import NO_ROWS, PartStatistics
from probmodels.protocols import Additive, Smoother
from probmodels.tables import Run
from probmodels.trellis.forward import forward
from probmodels.trellis.marginals import Marginals, marginal_pieces, marginals
from probmodels.trellis.spans import Piece
from probmodels.workers import in_order

Reason: TypeAlias = Literal["tolerance", "max_iterations", "callback"]

_ROUNDING = 1e-12  # A fall of this share of the log-likelihood is no fall.


@attrs.frozen(eq=False)
class Expectations:
    """All that EM needs to know of some sequences, under one model.

    Those of two sets of sequences add up to those of both, in any order, so that sequences can be
    counted where they are stored.
    """

    log_likelihood: float
    #: Of the start, the transitions and the emission. A frozen part has None.
    statistics: PartStatistics

    def __add__(self, other: Self, /) -> Self:
        log_likelihood = self.log_likelihood + other.log_likelihood
        return type(self)(log_likelihood, self.statistics + other.statistics)


def expectations(
    chain: Chain, sequences: Sequences, frozen: Set[str] = frozenset(), workers: int = 1
) -> Expectations:
    """The E-step: forward-backward, and each part's statistics of its rows and their weights."""
    sequences = chain.columns.divided(sequences)
    totals: list[Additive | None] = [None] * len(ROLES)
    # A stationary start's M-step needs the plain counts, whatever the transitions are.
    start, transitions, emission = (chain.origin or chain).parts
    counters = start, start if chain.stationary else transitions, emission
    log_likelihood = 0.0
    for span in spans_of_marginals(chain, sequences, workers):
        log_likelihood += span.log_total
        for at, (rows, weights) in enumerate(_weighted_rows(sequences, span)):
            if ROLES[at] not in frozen and (rows is NO_ROWS or len(rows)):
                totals[at] = parts.accumulated(counters[at], totals[at], rows, weights)
    return Expectations(log_likelihood, PartStatistics(tuple(totals)))


def maximized(
    chain: Chain, found: Expectations, smoother: Smoother | None, frozen: Set[str] = frozenset()
) -> Chain:
    """The M-step. End weights stay as they are."""
    chain = chain.origin or chain
    statistics = starts, moves, emitted = found.statistics.parts
    if chain.stationary and moves is not None:
        matrix = chain.probabilities("transitions")
        counts = counts_with_start(matrix, cast(Floats, starts), cast(Floats, moves))
        statistics = None, parts.statistics(chain.transitions, NO_ROWS, counts), emitted
    pairs = zip(chain.parts, statistics, strict=True)
    return chain.with_parts(parts.reestimated(*pair, smoother, frozen) for pair in pairs)


def spans_of_marginals(chain: Chain, sequences: Sequences, workers: int) -> Iterator[Marginals]:
    batch = chain.batch(sequences)

    def spans_of(piece: Piece) -> Iterable[Marginals]:
        spans = marginals(batch, piece, "by step" if batch.arcs_vary else "summed")
        # A long sequence is worked through as it is read, so that its tables never pile up.
        return list(spans) if len(piece.cuts) == 1 else spans

    for spans in in_order(spans_of, marginal_pieces(batch, by_arc=batch.arcs_vary), workers):
        yield from spans


def _weighted_rows(sequences: Sequences, span: Marginals) -> Iterator[tuple[Run, Floats]]:
    """For the start, the transitions and the emission: their rows of the span, with weights."""
    steps = slice(span.first, span.first + len(span.states))
    of_start, of_transitions = sequences.covariates or (NO_ROWS, NO_ROWS)
    openings = span.states.take(span.openings, axis=0)
    if of_start is NO_ROWS:
        yield NO_ROWS, np.ones(len(openings)) @ openings
    else:
        first = int(sequences.first_steps.searchsorted(span.first))
        yield of_start[first : first + len(openings)], openings
    yield NO_ROWS if of_transitions is NO_ROWS else of_transitions[steps], span.arcs
    yield sequences.observations[steps], span.states


def log_likelihood(chain: Chain, sequences: Sequences, workers: int = 1) -> float:
    """That of ``expectations``, by the forward pass alone."""
    return float(forward(chain.batch(sequences), workers).sum())


class Data(NamedTuple):
    """Sequences that are kept anywhere: their E-step under a model, and their log-likelihood."""

    expectations: Callable[[Chain], Expectations]
    log_likelihood: Callable[[Chain], float]

    @staticmethod
    def of(sequences: Sequences, frozen: Set[str] = frozenset(), workers: int = 1) -> "Data":
        return Data(
            partial(expectations, sequences=sequences, frozen=frozen, workers=workers),
            partial(log_likelihood, sequences=sequences, workers=workers),
        )


class Outcome(NamedTuple):
    chain: Chain
    #: From the starting model's to this one's.
    log_likelihoods: tuple[float, ...]
    #: Why the run stopped here, or would if it were taken no further.
    stopped_by: Reason


def iterates(
    chain: Chain,
    data: Data,
    max_iterations: int,
    tolerance: float | None,
    smoother: Smoother | None = None,
    frozen: Set[str] = frozenset(),
    accelerated: bool = False,
) -> Iterator[Outcome]:
    """The starting model, and then each iteration's, made only when it is asked for.

    An ``accelerated`` iteration leaps beyond the M-step, if that gains. Only a plain one settles.
    """
    require_whole(max_iterations, "max_iterations", least=0)
    if tolerance is not None and not (isinstance(tolerance, Real) and tolerance >= 0):
        raise InputError(f"tolerance must be None, or a number of 0 or more, not {tolerance!r}")

    def step(chain: Chain) -> Step:
        found = data.expectations(chain)
        return Step(chain, found.log_likelihood, maximized(chain, found, smoother, frozen))

    history: list[float] = []
    previous, momentum = chain, Momentum(step, tolerance or 0.0)
    while len(history) < max_iterations:
        if accelerated and (leap := momentum.leap(chain, history)):
            previous, score, chain = leap
            history.append(score)
            yield Outcome(previous, tuple(history), "max_iterations")
            continue
        found = data.expectations(chain)
        history.append(found.log_likelihood)
        if _settled(history, previous, chain, tolerance):
            yield Outcome(chain, tuple(history), "tolerance")
            return
        yield Outcome(chain, tuple(history), "max_iterations")
        previous, chain = chain, maximized(chain, found, smoother, frozen)
    history.append(data.log_likelihood(chain))
    is_settled = _settled(history, previous, chain, tolerance)
    yield Outcome(chain, tuple(history), "tolerance" if is_settled else "max_iterations")


def expectation_maximization(
    chain: Chain,
    data: Data,
    max_iterations: int,
    tolerance: float | None,
    smoother: Smoother | None = None,
    frozen: Set[str] = frozenset(),
    report: Callable[[int, float, Chain], object] | None = None,
    accelerated: bool = False,
) -> Outcome:
    """The last of the ``iterates``. ``report`` hears of each, and raises StopIteration to stop."""
    run = iterates(chain, data, max_iterations, tolerance, smoother, frozen, accelerated)
    latest = next(run)
    for iteration, latest in enumerate(run, 1):
        try:
            if report is not None:
                report(iteration, latest.log_likelihoods[-1], latest.chain)
        except StopIteration:
            return latest._replace(stopped_by="callback")
    return latest


def _settled(history: list[float], previous: Chain, chain: Chain, tolerance: float | None) -> bool:
    if tolerance is None or len(history) < 2:
        return False
    # Smoothing can lower the likelihood, and a model that is still falling has not settled.
    if not -max(tolerance, _ROUNDING * abs(history[-1])) < history[-1] - history[-2] < tolerance:
        return False
    if not 0 < tolerance < math.ulp(history[-1]):
        return True
    # A huge score has swallowed the gain, so only the parameters can tell.
    return all(
        _is_near(parts.to_vector(old), parts.to_vector(new), tolerance)
        for old, new in zip(previous.parts, chain.parts, strict=True)
        if parts.has_vector(new)
    )


def _is_near(old: Floats, new: Floats, tolerance: float) -> bool:
    """By a squashed gap, for a probability on its way to 0 has a log odds that never stops."""
    return old.shape == new.shape and np.allclose(np.tanh(old / 2), np.tanh(new / 2), 0, tolerance)


def frozen_names(chain: Chain, frozen: str | Iterable[str]) -> frozenset[str]:
    """Checked names of parts and parameters. A part that is not among them must be trainable."""
    is_several = isinstance(frozen, Iterable) and not isinstance(frozen, str)
    names = frozenset(map(str, frozen if is_several else [frozen]))
    known = {*ROLES, "end"}.union(*map(parts.parameter_names, chain.parts))
    if strange := names - known:
        raise InputError(
            f"cannot freeze {min(strange)!r}: "
            f"this model's parameters are {', '.join(sorted(known))}"
        )
    if chain.stationary and "start" in names and "transitions" not in names:
        raise InputError("a stationary start follows the transitions: freeze those instead")
    for role, part in zip(ROLES, chain.parts, strict=True):
        if role not in names:
            parts.require_trainable(part)
    return names
