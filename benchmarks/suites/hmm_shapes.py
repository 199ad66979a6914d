"""HMMs off the dense grid: banded and sticky models, small calls, ragged batches, two threads."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Row, timed
from benchmarks.hmm_peers import QUESTIONS, Problem, against_hmmlearn, race, random_problem
from probmodels import HMM
from probmodels.emissions import Gaussian


def run() -> Iterator[Row]:
    yield from _two_threads()  # First: a race against dynamax holds the process to one core.
    yield from _arithmetic_peak()

    for emission in ("categorical", "Gaussian"):
        problem = random_problem(10, emission, 1, 30)
        for question in QUESTIONS[:3]:
            work = f"{question}, one small call (10 states, 30 steps), {emission}"
            yield against_hmmlearn(work, question, problem, 10)

    for emission in ("categorical", "Gaussian"):
        hmm, sequences = random_problem(5, emission, 10_000, 50)
        lengths = np.random.default_rng(0).integers(1, 51, len(sequences))
        ragged = [each[:length].copy() for each, length in zip(sequences, lengths, strict=True)]
        for question in QUESTIONS:
            work = f"{question}, 5 states, {emission}, a list of 10,000 with 1 to 50 steps"
            yield against_hmmlearn(work, question, Problem(hmm, ragged), 3)

    for states, band, steps in ((10, 1, 20_000), (100, 3, 2_000), (1000, 1, 150)):
        problem = random_problem(states, "Gaussian", 1, steps, band)
        # Training has no common answer where most states are never reached: peers leave 0 or NaN.
        for question in QUESTIONS[: 3 if states > 100 else 4]:
            work = f"{question}, left to right, {states:,} states, band {band}, {steps:,} steps"
            yield race(work, question, problem, 3)

    # The grid's random chains forget their past in a few steps, which suits windows best.
    for stay, gap in (0.99, 1.0), (0.9999, 0.1):
        moves = np.where(np.eye(4), stay, (1 - stay) / 3)
        hmm = HMM(np.full(4, 0.25), moves, Gaussian(gap * np.arange(4), np.ones(4)))
        problem = Problem(hmm, hmm.sample(200_000, seed=0).observations[np.newaxis])
        for question in QUESTIONS:
            work = f"{question}, 4 states that stay with {stay}, {gap:g} σ apart, 200,000 steps"
            yield race(work, question, problem, 2)


def _two_threads() -> Iterator[Row]:
    for states, count in ((4, 20_000), (32, 3_000)):
        hmm, sequences = random_problem(states, "Gaussian", count, 100)
        calls = (hmm.log_likelihood_many, hmm.viterbi_many, hmm.posteriors_many)
        for question, call in zip(QUESTIONS, calls, strict=False):
            alone, expected = timed(partial(call, sequences))
            shared, found = timed(partial(call, sequences, workers=2))
            if not np.all(np.equal(list(expected), list(found))):
                raise AssertionError(f"{question}: two threads give another answer")
            work = f"{question}, workers=2, {states} states, {count:,} × 100 steps"
            yield Row(work, shared, "one thread", alone, 1.7)


def _arithmetic_peak() -> Iterator[Row]:
    """The engine's multiply-adds a second, beside the best that BLAS reaches on this core."""
    matrix = np.random.default_rng(0).random((1000, 1000))
    peak = matrix.size * len(matrix) / timed(lambda: matrix @ matrix)[0]
    yield Row("Peak arithmetic: a large BLAS matrix product", 2 * peak / 1e9, unit="GFLOP/s")
    for states in (64, 256):
        for count, length in ((1, 6_000), (60, 100)):
            hmm, sequences = random_problem(states, "categorical", count, length)
            seconds = timed(partial(hmm.log_likelihood_many, sequences))[0]
            share = 100 * states**2 * count * length / seconds / peak
            work = f"Share of that peak: likelihood, {states} states, {count} × {length:,} steps"
            yield Row(work, share, unit="%")
