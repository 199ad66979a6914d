"""Transitions that differ by night and by day: a plugin that is trained, saved and loaded."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from probmodels import HMM, baum_welch, load, save
from probmodels.arrays import Floats, Ints, log, normalize
from probmodels.emissions import Poisson
from probmodels.files import register
from probmodels.testing import check_transitions


@dataclass(frozen=True)
class ByPeriod:
    """A transition matrix for each value of the column "night", which is 0 or 1."""

    matrices: Floats
    reads = ("night",)

    def log_likelihoods(self, night: Ints) -> Floats:
        return log(self.matrices)[night]

    def statistics(self, night: Ints, weights: Floats) -> Floats:
        return np.array([weights[night == period].sum(axis=0) for period in (0, 1)])

    def reestimated(self, moves: Floats) -> Self:
        return type(self)(normalize(moves))


register("examples.by_period", ByPeriod)

# An animal that rests or roams, and a collar that counts its movements each hour.
night = (np.arange(20_000) % 24 >= 12).astype(np.int64)
habits = ByPeriod(np.array([[[0.6, 0.4], [0.1, 0.9]], [[0.95, 0.05], [0.5, 0.5]]]))
check_transitions(habits, {"night": night[:48]})
animal = HMM([0.5, 0.5], habits, Poisson([1, 8]), states=["resting", "roaming"])
movements = animal.sample(len(night), covariates={"night": night}, seed=0).observations
record = {"movements": movements, "night": night}

guess = HMM([0.5, 0.5], ByPeriod(np.full((2, 2, 2), 0.5)), Poisson([2, 5]), states=animal.states)
fitted = baum_welch(guess, [record]).model

with tempfile.TemporaryDirectory() as folder:
    save(fitted, Path(folder, "animal.model"))
    loaded = load(Path(folder, "animal.model"), HMM[object, str, Poisson, ByPeriod])

for period, matrix in zip(("day", "night"), loaded.transitions.matrices, strict=True):
    print(f"By {period}, it wakes with {matrix[0, 1]:.2f} and settles with {matrix[1, 0]:.2f}")
print(f"Movements an hour: {loaded.emission.rates[0]:.2f} and {loaded.emission.rates[1]:.2f}")
before, after = fitted.log_likelihood(record), loaded.log_likelihood(record)
print(f"Log-likelihood {before:.2f}, {after:.2f} when loaded")
