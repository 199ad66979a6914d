"""A model in the engine's terms: turns a span of observations into a graph."""

from typing import Any, Self

import numpy as np

from probmodels.arrays import Floats, Ints, log
from probmodels.emissions.scoring import Tabulated, log_scores
from probmodels.errors import ObservationError
from probmodels.hmm.batch import PIECE_CELLS, Batch, Span
from probmodels.hmm.states import UNKNOWN
from probmodels.protocols import Emission
from probmodels.trellis.graph import Graph
from probmodels.trellis.transitions import Transitions
from probmodels.trellis.viterbi import require_possible
from probmodels.trellis.weights import Weights, flat_weights

_COUNTING = np.arange(PIECE_CELLS + 1)


class Chain:
    """Made once for a model, so that its weights are lifted and laid out once."""

    def __init__(
        self, start: Floats, transitions: Floats, end: Floats | None, emission: Emission[Any]
    ) -> None:
        self._parameters = start, transitions, end, emission
        self.states = len(start)
        self.log_transitions = log(transitions)
        self.transitions = Transitions.from_matrix(self.log_transitions)
        self.start = Weights(log(start))
        #: The end weights of a span that its sequence runs on from.
        self.open_end = flat_weights(self.states)
        self.end = self.open_end if end is None else Weights(log(end))
        self.emission = emission
        self._table = Weights(emission.log_table) if isinstance(emission, Tabulated) else None

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Copies and pickles leave out the compiled kernels that the weights come to hold."""
        return type(self), self._parameters

    def graph(
        self, batch: Batch, span: Span, start: Weights | None = None, end: Weights | None = None
    ) -> Graph:
        """The span's trellis. Its start and end weights are the model's unless given."""
        if self._table is not None and batch.known is None and batch.forbidden is None:
            scores, rows = self._table, self._rows(batch, span)
        else:
            scores, rows = Weights(self.log_scores(batch, span)), _own_rows(span.stop - span.first)
        return Graph(
            self.transitions, start or self.start, end or self.end, scores, rows, span.bounds
        )

    def log_scores(self, batch: Batch, span: Span) -> Floats:
        """The span's (time, states) scores, with -inf for each state that is ruled out."""
        first, stop, _ = span
        try:
            scores = log_scores(self.emission, batch.observations[first:stop], self.states)
        except ObservationError as error:
            raise batch.restated(error, first) from None
        if batch.known is not None:
            known = batch.known[first:stop, np.newaxis]
            scores[(known != UNKNOWN) & (known != np.arange(self.states))] = -np.inf
        if batch.forbidden is not None:
            low, high = batch.forbidden.searchsorted([first * self.states, stop * self.states])
            scores.put(batch.forbidden[low:high] - first * self.states, -np.inf)
        return scores

    def _rows(self, batch: Batch, span: Span) -> Ints:
        assert isinstance(self.emission, Tabulated)
        try:
            return self.emission.rows(batch.observations[span.first : span.stop])
        except ObservationError as error:
            raise batch.restated(error, span.first) from None


def _own_rows(steps: int) -> Ints:
    return _COUNTING[:steps] if steps <= len(_COUNTING) else np.arange(steps)


def require_paths(batch: Batch, span: Span, graph: Graph, log_totals: Floats) -> None:
    """Raise if one of the span's sequences is impossible, naming it and the position."""
    try:
        require_possible(graph, log_totals)
    except ObservationError as error:
        raise batch.restated(error, span.first) from None
