"""Tables and covariates: what names, groups and changing transitions cost beside bare arrays."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas
import polars

from benchmarks.harness import Row, timed
from probmodels import HMM, baum_welch
from probmodels.emissions import Gaussian, Regression
from probmodels.hmm import fit_hmm, split_sequences, summarize
from probmodels.transitions import Logistic

START, MATRIX = np.full(4, 0.25), 0.9 * np.eye(4) + 0.025
STEPS = 1_000_000


def run() -> Iterator[Row]:
    yield from _frames()
    yield from _covariates()
    yield from _groups()
    yield from _statistics()


def _times(work: str, ours: Callable[[], object], plain: Callable[[], object], most: float) -> Row:
    return Row(work, timed(ours)[0] / timed(plain)[0], ceiling=most, unit="times")


def _frames() -> Iterator[Row]:
    emission = Gaussian(np.arange(12).reshape(4, 3), np.ones((4, 3)))
    hmm = HMM(START, MATRIX, emission, columns=["a", "b", "c"])
    array = hmm.sample(STEPS, seed=0).observations
    columns = {"c": array[:, 2], "note": ["text"] * STEPS, "a": array[:, 0], "b": array[:, 1]}
    for name, frame in ("pandas", pandas.DataFrame(columns)), ("polars", polars.DataFrame(columns)):
        assert hmm.log_likelihood(frame) == hmm.log_likelihood(array)
        for call in hmm.log_likelihood, hmm.viterbi, hmm.posteriors:
            work = f"{call.__name__}, a million rows of {name}, over their bare array"
            yield _times(work, partial(call, frame), partial(call, array), 1.3)


def _covariates() -> Iterator[Row]:
    rng, emission = np.random.default_rng(0), Gaussian(np.arange(4), np.ones(4))
    moves = Logistic(np.dstack([np.log(MATRIX), rng.normal(size=(4, 4))]), ["x"])
    varying, fixed = HMM(START, moves, emission), HMM(START, MATRIX, emission)
    x = rng.normal(size=STEPS)
    y = varying.sample(STEPS, covariates={"x": x}, seed=0).observations
    table = {"y": y, "x": x}
    for name in "log_likelihood", "viterbi", "posteriors":
        ours, plain = partial(getattr(varying, name), table), partial(getattr(fixed, name), y)
        yield _times(
            f"{name}, a million steps with a covariate, over a fixed matrix", ours, plain, 5
        )
    train = partial(baum_welch, max_iterations=1)
    work = "Baum-Welch, a million steps with a covariate, over a fixed matrix"
    yield _times(work, partial(train, varying, [table]), partial(train, fixed, [y]), 5)
    tracemalloc.start()
    train(varying, [table])
    yield Row("The same: peak memory", tracemalloc.get_traced_memory()[1] / 1e6, unit="MB")
    tracemalloc.stop()


def _groups() -> Iterator[Row]:
    hmm: HMM[float] = HMM(START, MATRIX, Gaussian(np.arange(4), np.ones(4)), columns=["level"])
    for rows in STEPS, 10 * STEPS:
        order = np.random.default_rng(0).permutation(rows)
        times, ids = np.divmod(order, rows // 1000)
        frame = pandas.DataFrame({"id": ids, "time": times, "level": order % 7 / 2})
        seconds, scores = timed(partial(_scored, hmm, frame))
        assert len(scores) == rows // 1000
        yield Row(f"Split and score {rows:,} shuffled rows, in groups of 1,000", seconds)


def _scored(hmm: HMM[float], frame: object) -> list[float]:
    return list(hmm.log_likelihood_many(split_sequences(frame, by="id", time="time")))


def _statistics() -> Iterator[Row]:
    lagged = HMM(START, MATRIX, Regression([[n, 0.5] for n in range(4)], np.ones(4), lags=1))
    for steps in 2_000, 20_000:
        seconds, sample = timed(partial(lagged.sample, steps, seed=0))
        series = sample.observations
        yield Row(f"Sample {steps:,} steps with a lag", seconds)
        seconds, fit = timed(partial(fit_hmm, [series], 4, Regression.on(lags=1)))
        yield Row("fit_hmm on them", seconds)
        yield Row("summarize", timed(partial(summarize, fit.model, [series]))[0])
        yield Row("residuals", timed(partial(fit.model.residuals, series))[0])
        yield Row("A forecast of 10 steps", timed(partial(_forecast, lagged, series))[0])


def _forecast(hmm: HMM[object], series: object) -> str:
    return repr(hmm.forecast(np.asarray(series), 10))
