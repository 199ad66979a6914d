"""Dense HMMs against the faster of hmmlearn and dynamax."""

from collections.abc import Iterator
from itertools import product
from statistics import geometric_mean

from benchmarks.harness import Row
from benchmarks.hmm_peers import QUESTIONS, race, random_problem

STATES = (2, 4, 7, 16, 33, 64, 256)
SHORT = 20


def run() -> Iterator[Row]:
    ratios = []
    for states, emission, many in product(STATES, ("categorical", "Gaussian"), (False, True)):
        steps = min(200_000, max(2_000, 40_000_000 // states**2 // 1000 * 1000))
        count, length = (steps // SHORT, SHORT) if many else (1, steps)
        problem = random_problem(states, emission, count, length)
        for question in QUESTIONS:
            floor = 1.2 if states > 100 and question in ("likelihood", "posteriors") else 2
            work = f"{question}, {states} states, {emission}, {count:,} × {length:,} steps"
            row = race(work, question, problem, floor)
            ratios.append(row.ratio or 0.0)
            yield row
    yield Row(
        "Geometric mean, in multiples of our time", 1, "peers", geometric_mean(ratios), 5, unit="×"
    )
