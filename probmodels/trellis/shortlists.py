"""The few states that are live at each step, out of very many."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints, require, require_memory
from probmodels.trellis.checks import as_indices, as_log_weights, as_offsets, require_shape

# What the costliest question, posteriors, holds for each arc and each node.
_BYTES_PER_ARC = 80


class Shortlists(NamedTuple):
    """Step ``t`` offers ``states[steps[t] : steps[t + 1]]``: its candidates.

    Sequence ``s`` has steps ``bounds[s]`` to ``bounds[s + 1]``. A node is a candidate paired with
    one of the step before (at a first step, with the boundary). Nodes are in order of candidate and
    then of the one before, and ``log_scores`` has one for each. The arrays may have room to spare.
    """

    steps: Ints
    states: Ints
    log_scores: Floats
    bounds: Ints
    nodes: int
    arcs: int

    @classmethod
    def checked(
        cls,
        state_count: int,
        steps: ArrayLike,
        states: ArrayLike,
        log_scores: ArrayLike,
        bounds: ArrayLike | None,
        log_pair_scores: ArrayLike | None,
    ) -> "Shortlists":
        """From a score for each candidate, and perhaps a further one for each node."""
        live = as_indices(states, "states", state_count)
        scores = as_log_weights(log_scores, "log_scores", 1)
        require_shape(scores, "log_scores", live.shape)
        offsets = as_offsets(steps, "steps", len(live), least_gap=1)
        length = len(offsets) - 1
        sequences = as_offsets([0, length] if bounds is None else bounds, "bounds", length)

        sizes = np.diff(offsets)
        keys = np.arange(length).repeat(sizes) * state_count + live
        first = np.zeros(len(live), np.bool_)
        first[np.unique(keys, return_index=True)[1]] = True
        require(first, live, "states", "its step already has that state")

        before = _shifted(sizes, sequences, 1)
        nodes = sizes * before
        arcs = sizes.astype(np.float64) @ _shifted(nodes, sequences, 0)
        require_memory(_BYTES_PER_ARC * int(arcs + nodes.sum()), "The lattice")
        scores = scores.repeat(before.repeat(sizes))
        if log_pair_scores is not None:
            pairs = as_log_weights(log_pair_scores, "log_pair_scores", 1)
            require_shape(pairs, "log_pair_scores", scores.shape)
            scores += pairs
        return cls(offsets, live, scores, sequences, len(scores), int(arcs))

    def sizes(self) -> tuple[Ints, Ints]:
        """For each step, how many candidates it has, and how many nodes each of them has."""
        steps = self.steps[: self.bounds[-1] + 1]
        sizes = steps[1:] - steps[:-1]
        return sizes, _shifted(sizes, self.bounds, 1)


def _shifted(values: Ints, bounds: Ints, opening: int) -> Ints:
    """The value of the step before; ``opening`` at a sequence's first step."""
    shifted = np.empty(len(values) + 1, np.int64)
    shifted[1:] = values
    shifted[bounds] = opening
    return shifted[:-1]
