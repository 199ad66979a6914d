import itertools
import math

import numpy as np
import pytest

from probmodels.errors import ImpossibleSequenceError, ProbModelsError
from probmodels.trellis import SecondOrder
from probmodels.trellis.shortlists import Shortlists
from probmodels.trellis.sparse_rows import SparseRows, place_of, value_at


class Problem:
    """A random chain and shortlists, with every path's weight worked out by its definition."""

    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        self.edge = edge = int(rng.choice([1, 3, 31, 32, 70]))
        used = rng.permutation(edge)[:4]
        self.pairs, self.backoff = rng.normal(size=(2, edge + 1, edge + 1))
        every = itertools.product([*used.tolist(), edge], repeat=3)
        self.triples = {triple: rng.normal() for triple in every if rng.random() < 0.4}
        self.sequences = [
            [rng.permutation(used)[: rng.integers(1, 4)].tolist() for _ in range(length)]
            for length in rng.integers(0, 6, size=4)
        ]
        self.scores = [[rng.normal(size=len(live)) for live in s] for s in self.sequences]
        self.pair_scores = [
            [rng.normal(size=(len(live), len(s[t - 1]) if t else 1)) for t, live in enumerate(s)]
            for s in self.sequences
        ]
        self.chain = SecondOrder(
            self.pairs, list(self.triples), list(self.triples.values()), self.backoff
        )
        steps = [live for sequence in self.sequences for live in sequence]
        self.bounds = np.cumsum([0, *map(len, self.sequences)])
        self.arguments = (
            np.cumsum([0, *map(len, steps)]),
            [state for live in steps for state in live],
            [x for sequence in self.scores for step in sequence for x in step],
            self.bounds,
            [x for sequence in self.pair_scores for step in sequence for x in step.ravel()],
        )

    def paths(self, number):
        """(states, log weight), best first."""
        sequence, found = self.sequences[number], []
        for picks in itertools.product(*(range(len(live)) for live in sequence)):
            states = [live[pick] for live, pick in zip(sequence, picks, strict=True)]
            padded, weight = [self.edge, self.edge, *states, self.edge], 0.0
            for a, b, c in zip(padded, padded[1:], padded[2:], strict=False) if states else ():
                weight += self.triples.get((a, b, c), self.backoff[a, b] + self.pairs[b, c])
            for t, pick in enumerate(picks):
                weight += self.scores[number][t][pick]
                weight += self.pair_scores[number][t][pick, picks[t - 1] if t else 0]
            found.append((states, weight))
        return sorted(found, key=lambda path: -path[1])


@pytest.mark.parametrize("seed", range(40))
def test_every_answer_agrees_with_enumeration(seed):
    problem = Problem(seed)
    lattice = problem.chain.lattice(*problem.arguments)
    (best, best_weights), totals = lattice.viterbi(), lattice.log_totals()
    ranked, posteriors = lattice.best_paths(5), []
    for number, sequence in enumerate(problem.sequences):
        paths = problem.paths(number)
        total = math.log(sum(math.exp(weight) for _, weight in paths))
        assert totals[number] == pytest.approx(total)
        assert best[problem.bounds[number] : problem.bounds[number + 1]].tolist() == paths[0][0]
        assert best_weights[number] == pytest.approx(paths[0][1])
        assert [path.tolist() for path, _ in ranked[number]] == [path for path, _ in paths[:5]]
        assert [w for _, w in ranked[number]] == pytest.approx([w for _, w in paths[:5]])
        posteriors += [
            sum(math.exp(weight - total) for path, weight in paths if path[t] == state)
            for t, live in enumerate(sequence)
            for state in live
        ]
    assert lattice.posteriors() == pytest.approx(posteriors)
    lists = Shortlists.checked(problem.edge, *problem.arguments)
    assert problem.chain.best_states(lists).tolist() == best.tolist()


def test_pairs_alone_make_a_first_order_chain():
    pairs = np.log([[0.1, 0.6, 0.3], [0.5, 0.3, 0.2], [0.9, 0.1, 1.0]])
    path, weights = SecondOrder(pairs).lattice([0, 2, 4], [0, 1, 0, 1], [0] * 4).viterbi()
    assert path.tolist() == [0, 1]
    assert weights == pytest.approx([math.log(0.9 * 0.6 * 0.2)])


def test_an_impossible_sequence_names_its_step():
    chain = SecondOrder(np.zeros((3, 3)), [(0, 0, 1)], [-np.inf])
    arguments = [0, 1, 2, 3, 4], [0, 0, 1, 0], [0] * 4, None, None
    assert chain.lattice(*arguments).log_totals() == [-np.inf]
    with pytest.raises(ImpossibleSequenceError, match="position 2"):
        chain.best_states(Shortlists.checked(2, *arguments))


def test_sparse_rows_agree_with_the_dense_table():
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(6, 97)) * (rng.random((6, 97)) < np.linspace(0, 1, 6)[:, None])
    rows, columns = dense.nonzero()
    table = SparseRows.of(dense.shape, rows, columns, dense[rows, columns])
    for (row, column), value in np.ndenumerate(dense):
        assert value_at(*table, row, column, 7.0) == (value or 7.0)
        assert table.values[place_of(table.width, table.blocks, row, column)] == value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((2, 3)),), "square"),
        ((np.zeros((1, 1)),), "boundary"),
        ((np.full((3, 3), np.nan),), r"log_pairs\[0, 0\] is nan"),
        ((np.zeros((3, 3)), [(0, 1, 3)], [0]), "out of range"),
        ((np.zeros((3, 3)), [(0, 1, 0.5)], [0]), "whole numbers"),
        ((np.zeros((3, 3)), [(0, 1)], [0]), "triples has shape"),
        ((np.zeros((3, 3)), [(0, 1), (0, 1, 2)], [0, 0]), "three states"),
        ((np.zeros((3, 3)), [(0, 1, 2)], []), "triples has shape"),
        ((np.zeros((3, 3)), [(0, 1, 2)] * 2, [0, 0]), r"triples\[1\] is \[0, 1, 2\]"),
        ((np.zeros((3, 3)), (), (), np.zeros((2, 2))), "log_backoff has shape"),
    ],
)
def test_bad_chains_are_refused(arguments, message):
    with pytest.raises(ProbModelsError, match=message):
        SecondOrder(*arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [2], [0]), r"states\[0\] is 2"),
        (([0, 1], [-1], [0]), r"states\[0\] is -1"),
        (([0, 2], [1, 1], [0, 0]), "already has that state"),
        (([0, 0, 1], [0], [0]), "must rise"),
        (([0, 1], [0, 1], [0, 0]), "steps must run from 0 to 2"),
        (([0, 1], [0], [0, 0]), "log_scores has shape"),
        (([0, 1], [0], [np.inf]), "log_scores"),
        (([0, 1], [0], [0], [0, 2]), "bounds"),
        (([0, 2, 4], [0, 1, 0, 1], [0] * 4, None, [0] * 5), r"need \(6,\)"),
    ],
)
def test_bad_shortlists_are_refused(arguments, message):
    with pytest.raises(ProbModelsError, match=message):
        SecondOrder(np.zeros((3, 3))).lattice(*arguments)


def test_a_lattice_too_large_for_memory_is_refused():
    steps, states = 3000, 1000
    live = np.tile(np.arange(states), steps)
    with pytest.raises(ProbModelsError, match="would need"):
        SecondOrder(np.zeros((states + 1, states + 1))).lattice(
            np.arange(steps + 1) * states, live, np.zeros(len(live))
        )
