"""How often ``fit_hmm``, with its defaults, reaches the likelihood of the model behind the data."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Row
from probmodels import HMM
from probmodels.arrays import Floats, normalize
from probmodels.emissions import Categorical, Gaussian, Poisson, Regression, StudentT
from probmodels.hmm import fit_hmm
from probmodels.transitions import Logistic

#: The search was tuned on seeds below this one.
FIRST_SEED = 1_000_000
SHAPES = ("ergodic", "sticky", "left-to-right")
FAMILIES = ("Gaussian", "spread only", "Poisson", "categorical")
EXTRAS = ("StudentT", "Regression", "Logistic", "given zeros")


class Problem(NamedTuple):
    name: str
    truth: Any
    sequences: list[Any]
    #: What ``fit_hmm`` is told, besides the number of states.
    options: dict[str, Any]

    def shortfall(self) -> float:
        fit = fit_hmm(self.sequences, len(self.truth.states), **self.options)
        ours, true = (m.log_likelihood_many(self.sequences).sum() for m in (fit.model, self.truth))
        return float(true - ours)


def run() -> Iterator[Row]:
    for kinds, count, most in (FAMILIES, 200, 6), (EXTRAS, 60, None):
        begun = time.process_time()
        problems = (problem(FIRST_SEED + at, kinds) for at in range(count))
        missed = [f"{each.name} by {gap:.1f}" for each in problems if (gap := each.shortfall()) > 0]
        seconds = time.process_time() - begun
        work = f"{count} random models ({', '.join(kinds)})"
        short = f"Fits short of the true likelihood, of {work}: {'; '.join(missed) or 'none'}"
        yield Row(short, len(missed), ceiling=most, unit="fits")
        yield Row(f"Draw and fit one of those {count}, on average", seconds / count)


def problem(seed: int, kinds: tuple[str, ...]) -> Problem:
    """Twelve seeds in a row give each kind in each shape."""
    rng, shape, kind = np.random.default_rng(seed), SHAPES[seed % 3], kinds[seed % 4]
    states = int(rng.integers(2, 11 if kind in FAMILIES or kind == "given zeros" else 6))
    steps, count = int(states * rng.uniform(100, 500)), int(rng.choice([1, 1, 10, 30]))
    start, matrix = _chain(shape, states, steps // count, rng)
    options: dict[str, Any] = {}
    transitions: Any = matrix
    family = kind
    if kind == "given zeros":
        family = FAMILIES[rng.integers(4)]
        if shape != "left-to-right":  # A ring, with a few short cuts.
            ring = np.eye(states) + np.roll(np.eye(states), 1, axis=1)
            transitions = normalize(ring * 0.1 + matrix * (ring + rng.random(ring.shape) > 0.8))
        options = {"start": start, "transitions": transitions}
    elif kind == "Logistic":
        family, slopes = "Gaussian", rng.normal(size=matrix.shape) * (1 - np.eye(states))
        odds = np.log(np.maximum(matrix, 1e-9) / matrix.diagonal()[:, None].clip(1e-9))
        transitions = Logistic(np.stack([odds, slopes], axis=-1), ["x"], matrix)
        options = {"transitions": Logistic.on("x")}
    emission, options["emission"] = _emission(family, states, rng)
    if kind in ("Regression", "Logistic"):
        truth: Any = HMM(start, transitions, emission, columns=["y"])
        tables = [{"x": x} for x in rng.normal(size=(count, steps // count))]
        sequences: list[Any] = [
            t | {"y": truth.sample(steps // count, seed=rng, covariates=t).observations}
            for t in tables
        ]
        options["emission"] = {"y": options["emission"]}
    else:
        truth = HMM(start, transitions, emission)
        sequences = [truth.sample(steps // count, seed=rng).observations for _ in range(count)]
    name = f"{states} {shape} {kind} states, {count} x {steps // count}"
    return Problem(name, truth, sequences, options)


def _chain(shape: str, states: int, length: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    if shape == "left-to-right":
        leaving = np.append((states / length * rng.uniform(1, 2, states - 1)).clip(0, 0.5), 0)
        return np.eye(states)[0], np.diag(1 - leaving) + np.diag(leaving[:-1], 1)
    matrix = rng.dirichlet(np.full(states, rng.choice([0.3, 1.0])), states)
    stay = rng.uniform(0.8, 0.98, (states, 1)) if shape == "sticky" else 0.0
    return rng.dirichlet(np.ones(states)), stay * np.eye(states) + (1 - stay) * matrix


def _emission(family: str, states: int, rng: np.random.Generator) -> tuple[Any, Any]:
    """The true emission, and what names its family."""
    ranks, spreads = rng.permutation(states), rng.uniform(0.5, 1.5, states)
    means = rng.uniform(1, 4, states).cumsum()[ranks]
    if family == "Gaussian":
        return Gaussian(means, spreads**2), Gaussian
    if family == "spread only":
        return Gaussian(np.zeros(states), rng.uniform(2.5, 6) ** ranks), Gaussian
    if family == "Poisson":
        return Poisson((means / 2) ** 2), Poisson
    if family == "StudentT":
        return StudentT(means, spreads, rng.uniform(2, 8, states)), StudentT
    if family == "Regression":
        terms = rng.normal(0, 1.5, states), rng.uniform(-0.5, 0.9, states), rng.normal(0, 1, states)
        return Regression(np.transpose(terms), spreads**2, ["x"], lags=1), Regression.on(
            "x", lags=1
        )
    symbols = int(rng.integers(states + 1, 3 * states + 1))
    table = rng.dirichlet(np.full(symbols, rng.choice([0.2, 0.5])), states)
    return Categorical(table), Categorical.over(range(symbols))
