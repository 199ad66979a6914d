"""HMM work that has no peer, at a usual size and ten times it; and 100 million steps."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import Row, timed
from probmodels import HMM, baum_welch
from probmodels.emissions import Categorical, Gaussian

START, TRANSITIONS = np.full(4, 0.25), np.full((4, 4), 0.02) + np.eye(4) * 0.92
GAUSSIAN = HMM(START, TRANSITIONS, Gaussian([0, 2, 4, 6], [1, 1, 1, 1]))
CATEGORICAL = HMM(START, TRANSITIONS, Categorical(np.full((4, 4), 0.1) + np.eye(4) * 0.6))


def run() -> Iterator[Row]:
    hmm = GAUSSIAN
    calls: dict[str, tuple[int, Callable[[NDArray[Any]], object]]] = {
        "forward table": (100_000, hmm.forward),
        "10 best paths": (100_000, partial(hmm.best_paths, k=10)),
        "path entropy": (100_000, hmm.path_entropy),
        "10 sampled paths": (100_000, partial(hmm.sample_paths, count=10, seed=0)),
        "pair posteriors": (100_000, hmm.pair_posteriors),
        "sampling a sequence": (100_000, lambda seen: hmm.sample(len(seen), seed=0)),
        "filter, one chunk": (100_000, lambda seen: hmm.filter().extend(seen)),
        "filter, step by step": (1_000, lambda seen: list(map(hmm.filter().update, seen.tolist()))),
    }
    series = hmm.sample(1_000_000, seed=0).observations
    for name, (usual, call) in calls.items():
        for steps in (usual, 10 * usual):
            yield Row(f"{name}, 4 states, {steps:,} steps", timed(partial(call, series[:steps]))[0])

    steps = 100_000_000
    symbols = np.tile(CATEGORICAL.sample(steps // 100, seed=0).observations.astype(np.uint8), 100)
    numbers = np.tile(series, 100)
    yield from _at_scale("likelihood, categorical", CATEGORICAL.log_likelihood, symbols, 10)
    yield from _at_scale("likelihood, Gaussian", hmm.log_likelihood, numbers, 10)
    yield from _at_scale("Viterbi, Gaussian", hmm.viterbi, numbers, steps * (4 + 8) / 1e6 + 10)
    train = partial(baum_welch, hmm, max_iterations=1)
    yield from _at_scale("Baum-Welch, Gaussian", lambda seen: train([seen]), numbers, None)


def _at_scale(
    name: str, call: Callable[[NDArray[Any]], object], seen: NDArray[Any], megabytes: float | None
) -> Iterator[Row]:
    work = f"{name}, 4 states, {len(seen):,} steps"
    yield Row(work, timed(partial(call, seen))[0])
    tracemalloc.start()
    call(seen)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Row(f"{work}: peak memory beyond the input", peak / 1e6, ceiling=megabytes, unit="MB")
