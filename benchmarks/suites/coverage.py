"""How often ``summarize``'s 95% intervals hold the truth, over repeated simulations."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row
from probmodels import HMM, baum_welch
from probmodels.emissions import (
    Gamma,
    Gaussian,
    Independent,
    Poisson,
    Regression,
    StudentT,
    VonMises,
)
from probmodels.hmm import summarize
from probmodels.hmm.model import Model
from probmodels.hmm.summary import named_parameters
from probmodels.transitions import Logistic

REPEATS, STEPS = 300, 600
MATRIX = [[0.9, 0.1], [0.2, 0.8]]
MOVES = Logistic(np.array([[[0, 0], [-2, -0.5]], [[-1, 1], [0, 0]]]), ["x"])
GAIT = Independent([Gamma([0.4, 3.0], [1.5, 2.0]), VonMises([2.0, 0.0], [1.0, 2.0])])
TRUTHS: dict[str, Model[float, int]] = {
    "Gaussian, stationary": HMM("stationary", MATRIX, Gaussian([0, 3], [1, 2])),
    "Poisson": HMM([1, 0], MATRIX, Poisson([3, 9])),
    "Student's t": HMM([1, 0], MATRIX, StudentT([0, 5], [1, 1], [3, 3])),
    "Regression with a lag": HMM(
        [1, 0], MATRIX, Regression([[0, 0.5, 1], [3, 0.2, -1]], [1, 1], ["x"], lags=1, is_tied=True)
    ),
    "Steps and angles, logistic transitions": HMM([1, 0], MOVES, GAIT),
}


def run() -> Iterator[Row]:
    for name, truth in TRUTHS.items():
        covered = np.array([_covered(truth, seed) for seed in range(REPEATS)])
        each = 100 * covered.mean(axis=0)
        work = f"{name}: of {len(each)} parameters, {each.min():.1f} to {each.max():.1f}%; in all"
        yield Row(work, float(each.mean()), unit="%")


def _covered(truth: Model[float, int], seed: int) -> list[bool]:
    """Training starts from the truth, which keeps the states' order. No interval is a miss."""
    rng, has_covariate = np.random.default_rng(seed), bool(truth._chain.columns.covariates)
    x = rng.normal(size=STEPS)
    seen = truth.sample(
        STEPS, covariates={"x": x} if has_covariate else None, seed=rng
    ).observations
    table = {f"y{at}": column for at, column in enumerate(seen.reshape(STEPS, -1).T)}
    data = [table | {"x": x} if has_covariate else table]
    found = summarize(baum_welch(truth, data, tolerance=1e-5, max_iterations=500).model, data)
    return [
        (estimate := found.parameters[name]).low is not None
        and estimate.high is not None
        and estimate.low <= value <= estimate.high
        for name, value in named_parameters(truth._chain, ["0", "1"]).items()
        if name in found.parameters and not name.startswith("start")
    ]
