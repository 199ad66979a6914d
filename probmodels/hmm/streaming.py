"""Filtering a stream as it arrives."""

from typing import Generic, TypeVar

import numpy as np

from probmodels.arrays import Floats, exp
from probmodels.checks import require_whole
from probmodels.errors import ObservationError
from probmodels.hmm.batch import Batch
from probmodels.hmm.chain import Chain
from probmodels.hmm.markov import ahead
from probmodels.protocols import Observations
from probmodels.trellis.forward import handover, log_totals, sum_paths
from probmodels.trellis.graph import Graph
from probmodels.trellis.viterbi import require_possible
from probmodels.trellis.weights import Weights

Obs = TypeVar("Obs")


class Filter(Generic[Obs]):
    """The belief about the current state of one stream, kept in constant memory.

    Made by ``HMM.filter``. A stream has no end, so end weights play no part. A call that raises
    leaves the filter as it was.
    """

    def __init__(self, chain: Chain, transitions: Floats) -> None:
        self._chain = chain
        self._transitions = transitions
        self._log_belief = chain.start.logs[0]
        self._log_likelihood = 0.0
        self._steps = 0

    @property
    def steps(self) -> int:
        """How many observations it has taken."""
        return self._steps

    @property
    def log_likelihood(self) -> float:
        """log P(all observations so far)."""
        return self._log_likelihood

    @property
    def belief(self) -> Floats:
        """P(state at the latest step | observations so far); before any, the start."""
        return exp(self._log_belief)

    def forecast(self, steps: int = 1) -> Floats:
        """P(state, ``steps`` observations from now | observations so far)."""
        require_whole(steps, "steps")
        return ahead(self.belief, self._transitions, steps - (self._steps == 0))

    def update(self, observation: Obs | None) -> Floats:
        """Take one observation, or None for a missing one. Returns the new belief."""
        step: list[object] = [observation]
        return self._take(Batch.single(step, ()))

    def extend(self, observations: Observations[Obs | None]) -> Floats:
        """Take a chunk of observations. Returns the belief after the last."""
        return self._take(Batch.single(observations, ()))

    def _take(self, batch: Batch) -> Floats:
        log_belief, gain = self._log_belief, 0.0
        (piece,) = batch.pieces(self._chain.states)
        for number in range(len(piece.cuts) if len(batch.observations) else 0):
            span = piece.span(number)
            try:
                scores = self._chain.log_scores(batch, span)
            except ObservationError as error:
                raise type(error)(error.problem, self._steps + error.position) from None
            # The belief is about the step before, whose score has been counted already.
            if number:
                scores[0] = 0.0
            elif self._steps:
                scores = np.concatenate([np.zeros((1, scores.shape[1])), scores])
            try:
                log_belief, log_total = self._advance(log_belief, scores)
            except ObservationError as error:
                position = self._steps + span.stop - len(scores) + error.position
                raise type(error)(error.problem, position) from None
            gain += log_total
        self._log_belief = log_belief
        self._log_likelihood += gain
        self._steps += len(batch.observations)
        return self.belief

    def _advance(self, log_belief: Floats, scores: Floats) -> tuple[Floats, float]:
        chain, steps = self._chain, len(scores)
        graph = Graph(
            chain.transitions,
            Weights(log_belief),
            chain.open_end,
            Weights(scores),
            np.arange(steps),
            np.array([0, steps]),
        )
        summed = sum_paths(graph)
        totals = log_totals(summed)
        require_possible(graph, totals)
        log_alpha = handover(graph, summed)[0] + (scores[-1] - scores[-1].max())
        with np.errstate(under="ignore"):
            return log_alpha - np.logaddexp.reduce(log_alpha), totals.item()
