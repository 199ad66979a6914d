"""A trellis given as an explicit graph, for models with few live states among very many."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, require
from probmodels.compiled.lanes import Cells
from probmodels.trellis.checks import as_indices, as_log_weights, as_offsets, require_shape
from probmodels.trellis.forward import forward
from probmodels.trellis.graph import Arcs, Graph, Weights, flat_weights, own_rows
from probmodels.trellis.k_best import best_paths
from probmodels.trellis.marginals import posteriors
from probmodels.trellis.spans import Batch
from probmodels.trellis.structure import Layers
from probmodels.trellis.viterbi import viterbi


class Lattice:
    """Any number of sequences, each step with only its own nodes. Cost follows the arcs.

    Step ``t`` has nodes ``steps[t]`` to ``steps[t + 1]``, and sequence ``s`` has steps
    ``bounds[s]`` to ``bounds[s + 1]``. Node ``n`` has the score ``log_scores[n]``, with any start
    or end weight added in, and is reached by arcs ``arcs[n]`` to ``arcs[n + 1]``. Arc ``a`` has the
    weight ``log_weights[a]``, and comes from position ``sources[a]`` in the step before. A node's
    sources rise, and the nodes of a sequence's first step have none.
    """

    __slots__ = ("_graph",)

    def __init__(
        self,
        steps: ArrayLike,
        arcs: ArrayLike,
        sources: ArrayLike,
        log_weights: ArrayLike,
        log_scores: ArrayLike,
        bounds: ArrayLike,
    ) -> None:
        scores = as_log_weights(log_scores, "log_scores", 1)
        weights = as_log_weights(log_weights, "log_weights", 1)
        layers = as_offsets(steps, "steps", len(scores), least_gap=1)
        offsets = as_offsets(arcs, "arcs", len(weights))
        require_shape(offsets, "arcs", (len(scores) + 1,))
        sequences = as_offsets(bounds, "bounds", len(layers) - 1)

        before = np.diff(layers, prepend=0)
        before[sequences] = 0
        positions = as_indices(sources, "sources", before[:-1].repeat(np.diff(offsets[layers])))
        rising = np.diff(positions, prepend=-1) > 0
        rising[offsets[offsets < len(positions)]] = True
        require(rising, positions, "sources", "each node's sources must rise")
        self._graph = _graph(layers, offsets, positions, weights, scores, sequences)

    @classmethod
    def trusted(
        cls,
        steps: Ints,
        arcs: Ints,
        sources: Cells,
        log_weights: Floats,
        log_scores: Floats,
        bounds: Ints,
    ) -> Self:
        """For builders: contiguous arrays, neither checked nor copied. A wrong index can crash."""
        lattice = object.__new__(cls)
        lattice._graph = _graph(steps, arcs, sources, log_weights, log_scores, bounds)
        return lattice

    def log_totals(self) -> Floats:
        """The log weight of all paths, for each sequence."""
        return forward(Batch.of(self._graph))

    def viterbi(self) -> tuple[Ints, Floats]:
        """The best path's position within each step, and its log weight for each sequence."""
        return viterbi(Batch.of(self._graph))

    def posteriors(self) -> Floats:
        """The probability of passing through each node."""
        return posteriors(Batch.of(self._graph))

    def best_paths(self, k: int) -> list[list[tuple[Ints, float]]]:
        """For each sequence, up to ``k`` of (positions, log weight), best first."""
        return best_paths(self._graph, k)


def _graph(
    steps: Ints, arcs: Ints, sources: Cells, log_weights: Floats, log_scores: Floats, bounds: Ints
) -> Graph:
    layers = Layers(steps, arcs, sources)
    weighted = Arcs(layers, Weights(log_weights[np.newaxis]), own_rows(len(sources)))
    ends = flat_weights(layers.states)
    return Graph(weighted, ends, ends, Weights(log_scores), steps[:-1], bounds)
