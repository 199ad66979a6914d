"""Filtering a stream as it arrives."""

from copy import deepcopy
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import require_whole
from probmodels.errors import ObservationError
from probmodels.hmm.chain import Chain
from probmodels.hmm.markov import ahead
from probmodels.hmm.sequences import Sequences, Steps
from probmodels.tables import Run, as_table, join
from probmodels.trellis.forward import SUM_PRODUCT
from probmodels.trellis.graph import Arcs, Weights, flat_weights, lone_bounds, own_rows
from probmodels.trellis.spans import Batch, last_sweep
from probmodels.trellis.viterbi import require_possible

Obs = TypeVar("Obs")


class Filter(Generic[Obs]):
    """The belief about the current state of one stream, kept in constant memory.

    Made by ``HMM.filter``. A stream has no end, so end weights play no part. A call that raises
    leaves the filter as it was.
    """

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._steps, self._log_likelihood = 0, 0.0
        self._belief: Floats | None = None
        #: Each chunk is a span that begins on the latest step: what arrived there, and its scores.
        self._latest: tuple[Weights, Floats] | None = None
        self._recent: Run = ()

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
        return (self._chain.probabilities("start") if self._belief is None else self._belief).copy()

    def forecast(self, steps: int = 1) -> Floats:
        """P(state, ``steps`` observations from now | observations so far)."""
        require_whole(steps, "steps")
        transitions = self._chain.probabilities("transitions")
        return ahead(self.belief, transitions, steps - (self._steps == 0))

    def update(self, observation: Obs | None) -> Floats:
        """Take one observation, or None for a missing one. Returns the new belief."""
        columns = self._chain.columns
        if columns.wanted or columns.covariates:
            row: object = getattr(observation, "_asdict", lambda: observation)()
            if hasattr(row, "items"):  # A mapping or a pandas row, which goes by name.
                return self._take({name: [value] for name, value in row.items()})
        return self._take([observation])

    def extend(self, observations: Steps[Obs]) -> Floats:
        """Take a chunk of observations. Returns the belief after the last."""
        return self._take(observations)

    def _take(self, observations: object) -> Floats:
        chunk = Sequences.single(observations, columns=self._chain.columns.wanted)
        if not (length := len(chunk.observations)):
            return self.belief
        overlap = 0
        try:
            chunk, recent = self._divided(chunk)
            batch = self._batch(chunk)
            overlap = batch.bounds.item(1) - length
            (piece,) = batch.pieces(SUM_PRODUCT)
            swept = last_sweep(batch, piece, SUM_PRODUCT)
            require_possible(batch, piece, totals := swept.totals)
        except ObservationError as error:
            raise error.shifted(self._steps - overlap) from None
        graph = swept.graph
        self._latest = swept.handover(), graph.scores.logs[graph.rows[-1]].copy()
        self._belief, self._log_likelihood = swept.last_distribution(), totals.item()
        self._steps, self._recent = self._steps + length, recent
        return self._belief.copy()

    def _divided(self, chunk: Sequences) -> tuple[Sequences, Run]:
        """The chunk, with lags that reach into the last; and the rows for the next one's lags."""
        columns, kept = self._chain.columns, len(self._recent)
        divided = columns.divided(chunk, opens=self._latest is None)
        if not columns.lags:
            return divided, ()
        table = columns.named(chunk.observations, columns.wanted)
        both = as_table(join([self._recent, table])[0])
        rows = columns.emission_rows(columns.observations(both), both, Sequences.single(both))
        divided.observations = rows[kept:]
        return divided, deepcopy(both[-columns.lags :])

    def _batch(self, chunk: Sequences) -> Batch:
        chain = self._chain
        batch = chain.batch(chunk)
        batch.end, batch.is_unfinished = flat_weights(chain.states), True
        if self._latest is not None:
            batch.start, scores = self._latest
            batch.weigh = partial(_after, scores, chain, chunk)
            batch.bounds = lone_bounds(len(chunk.observations) + 1)
        return batch


def _after(
    latest: Floats, chain: Chain, chunk: Sequences, first: int, stop: int
) -> tuple[Arcs, Weights, Ints]:
    """``Batch.weigh`` where step 0 has the ``latest`` scores, and the chunk follows."""
    try:
        arcs = chain.arcs(chunk, first, stop - 1)
        scores, rows = chain.scores(chunk, max(first - 1, 0), stop - 1)
    except ObservationError as error:
        raise error.shifted(1) from None
    if first:
        return arcs, scores, rows
    logs = np.concatenate([latest[np.newaxis], scores.logs.take(rows, axis=0)])
    return arcs, Weights(logs), own_rows(stop)
