"""Second-order chains over many states, of which few are live at any step."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, Ints
from probmodels.errors import InputError
from probmodels.trellis import unrolling
from probmodels.trellis.checks import as_indices, as_log_weights, require_shape
from probmodels.trellis.lattice import Lattice
from probmodels.trellis.shortlists import Shortlists
from probmodels.trellis.sparse_rows import SparseRows


class SecondOrder:
    """The weight of each state given the two before it: listed triples, backing off to pairs.

    With N states, ``log_pairs`` and ``log_backoff`` are (N + 1, N + 1), and index N is the boundary
    that stands twice before a sequence and once after it. State ``c`` after ``a, b`` weighs
    ``log_triples[i]`` if ``triples[i]`` is ``(a, b, c)``, and otherwise
    ``log_backoff[a, b] + log_pairs[b, c]``. No table has a cell for every triple.
    """

    __slots__ = ("_tables", "state_count")

    def __init__(
        self,
        log_pairs: ArrayLike,
        triples: ArrayLike = (),
        log_triples: ArrayLike = (),
        log_backoff: ArrayLike | None = None,
    ) -> None:
        pairs = as_log_weights(log_pairs, "log_pairs", 2)
        side = len(pairs)
        if side < 2 or pairs.shape != (side, side):
            raise InputError(
                f"log_pairs has shape {pairs.shape}, but must be square, "
                "with a row for each state and a last one for the boundary"
            )
        backoff = np.zeros(pairs.shape)
        if log_backoff is not None:
            backoff = as_log_weights(log_backoff, "log_backoff", 2)
            require_shape(backoff, "log_backoff", pairs.shape)
        weights = as_log_weights(log_triples, "log_triples", 1)
        rows, table = _by_last_pair(triples, weights, side)
        self.state_count = side - 1
        self._tables = side, pairs.ravel(), backoff.T.ravel(), rows, *table

    def lattice(
        self,
        steps: ArrayLike,
        states: ArrayLike,
        log_scores: ArrayLike,
        bounds: ArrayLike | None = None,
        log_pair_scores: ArrayLike | None = None,
    ) -> "SecondOrderLattice":
        """The paths through ``states[steps[t] : steps[t + 1]]`` at each step ``t``.

        ``log_scores`` has a score for each entry of ``states``. ``bounds`` gives each sequence's
        first step and then the number of steps; by default there is one sequence.
        ``log_pair_scores`` lets a score depend on the state before too: it holds each step's
        (states, states of the step before) table, flat and in turn. A first step's has one column.
        """
        lists = Shortlists.checked(
            self.state_count, steps, states, log_scores, bounds, log_pair_scores
        )
        return SecondOrderLattice(self, lists)

    def unrolled(self, lists: Shortlists) -> Lattice:
        """For builders: ``lists`` is not checked, and a wrong index can crash."""
        layers = np.empty(lists.bounds[-1] + 1, np.int64)
        arcs, sources = np.empty(lists.nodes + 1, np.int64), np.empty(lists.arcs, np.int32)
        arrays = layers, arcs, sources, np.empty(lists.arcs), np.empty(lists.nodes)
        unrolling.unroll(self._tables, lists[:4], *arrays)
        return Lattice.trusted(*arrays, lists.bounds)

    def best_states(self, lists: Shortlists) -> Ints:
        """For builders: Viterbi's state at each step, in one compiled call, unchecked."""
        return self.decoder(lists)(lists.bounds[-1], lists.nodes)

    def decoder(self, lists: Shortlists) -> Callable[[int, int], Ints]:
        """``best_states`` for lists that are filled again and again, never past their sizes.

        It takes the present numbers of steps and nodes, and overwrites its last answer.
        """
        tables, arrays = self._tables, lists[:4]
        room = unrolling.room(len(lists.bounds) - 1, lists.nodes, lists.arcs)
        ints, floats = np.empty(room, np.int64), np.empty(room)
        paths = np.empty(len(lists.steps), np.int64)

        def best_states(steps: int, nodes: int) -> Ints:
            path = paths[:steps]
            if unrolling.decode(tables, arrays, nodes, ints, floats, path):
                return path
            return SecondOrderLattice(self, lists).viterbi()[0]  # Falls back, or names the place.

        return best_states


class SecondOrderLattice:
    """Answers about shortlists, in terms of their states. Cost follows the triples that are live.

    ``nodes`` is the plain ``Lattice``, whose nodes are the pairs of states at successive steps.
    """

    __slots__ = ("_lists", "nodes")

    def __init__(self, chain: SecondOrder, lists: Shortlists) -> None:
        self._lists = lists
        self.nodes = chain.unrolled(lists)

    def log_totals(self) -> Floats:
        """The log weight of all paths, for each sequence. An empty sequence's is 0."""
        return self.nodes.log_totals()

    def viterbi(self) -> tuple[Ints, Floats]:
        """The best path's state at each step, and its log weight for each sequence."""
        positions, log_weights = self.nodes.viterbi()
        lists = self._lists
        chosen = lists.steps[: len(positions)] + positions // lists.sizes()[1]
        return lists.states[chosen], log_weights

    def posteriors(self) -> Floats:
        """The probability of each entry of ``states``."""
        sizes, before = self._lists.sizes()
        owners = np.arange(sizes.sum()).repeat(before.repeat(sizes))
        return np.minimum(np.bincount(owners, self.nodes.posteriors()), 1.0)

    def best_paths(self, k: int) -> list[list[tuple[Ints, float]]]:
        """For each sequence, up to ``k`` of (states, log weight), best first."""
        lists, before = self._lists, self._lists.sizes()[1]
        found = []
        for first, paths in zip(lists.bounds.tolist(), self.nodes.best_paths(k), strict=False):
            span = slice(first, first + len(paths[0][0]))
            found.append(
                [(lists.states[lists.steps[span] + at // before[span]], w) for at, w in paths]
            )
        return found


def _by_last_pair(triples: ArrayLike, weights: Floats, side: int) -> tuple[Ints, SparseRows]:
    """The row of each pair (b, c), and those rows, whose columns are ``a``. Row 0 is empty."""
    try:
        listed = np.asarray(triples)
    except ValueError:
        raise InputError("each of triples must be three states") from None
    if listed.size or len(weights):
        require_shape(listed, "triples", (len(weights), 3))
    a, b, c = as_indices(listed.ravel(), "triples.flat", side).reshape(-1, 3).T
    keys, order = np.unique((b * side + c) * side + a, return_index=True)
    if len(keys) < len(weights):
        repeated = np.setdiff1d(np.arange(len(weights)), order)[0]
        raise InputError(f"triples[{repeated}] is {listed[repeated].tolist()}, as is one before it")
    pairs, numbers = np.unique(keys // side, return_inverse=True)
    rows = np.zeros(side * side, np.int64)
    rows[pairs] = np.arange(1, len(pairs) + 1)
    return rows, SparseRows.of((len(pairs) + 1, side), numbers + 1, keys % side, weights[order])
