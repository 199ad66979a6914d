"""Dense HMMs against the faster of hmmlearn and dynamax."""

from collections.abc import Iterator
from itertools import product
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.harness import Row
from benchmarks.hmm_peers import QUESTIONS, against_hmmlearn, or_dynamax, random_problem

STATES = (2, 3, 4, 7, 12, 16, 33, 45, 64, 256)
SHORT = 20
HEADER = f"| States, emission, sequences × steps | {' | '.join(QUESTIONS)} |\n|---|{'---:|' * 4}"


class Line(NamedTuple):
    title: str
    cells: list[str]

    def markdown(self) -> str:
        return f"| {self.title} | {' | '.join(self.cells)} |"


def run() -> Iterator[Line]:
    ratios: dict[str, list[float]] = {question: [] for question in QUESTIONS}
    to_hmmlearn: dict[str, list[float]] = {question: [] for question in QUESTIONS}
    for states, emission, many in product(STATES, ("categorical", "Gaussian"), (False, True)):
        steps = min(200_000, max(2_000, 40_000_000 // states**2 // 1000 * 1000))
        count, length = (steps // SHORT, SHORT) if many else (1, steps)
        problem, cells = random_problem(states, emission, count, length), []
        for question in QUESTIONS:
            floor = 1.2 if states > 100 and question in ("likelihood", "posteriors") else 2
            row = against_hmmlearn("", question, problem, floor)
            to_hmmlearn[question].append(row.ratio or 0.0)
            row = or_dynamax(row, question, problem)
            ratios[question].append(row.ratio or 0.0)
            cells.append(_cell(row))
        yield Line(f"{states}, {emission}, {count:,} × {length:,}", cells)
    overall = geometric_mean(ratio for column in ratios.values() for ratio in column)
    means = [f"{geometric_mean(column):.2f}" for column in ratios.values()]
    yield Line(f"Geometric mean: {overall:.2f} in all, against a target of 6", means)
    least = [f"{min(column):.2f}" for column in to_hmmlearn.values()]
    yield Line("Least ratio to hmmlearn alone, against targets of 2, 2, 3 and 3", least)


def _cell(row: Row) -> str:
    missed = " (missed)" if row.missed else ""
    return f"{row.amount(row.ours)}, {row.ratio:.1f}× {row.peer[0]}{missed}{row.work}"
