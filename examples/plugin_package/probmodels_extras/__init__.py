"""A tokenizer, a smoother and an emission, offered to probmodels as entry points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probmodels.arrays import Floats, Ints, normalize
from probmodels.protocols import Observations
from probmodels.tokenizers import Words


@dataclass(frozen=True)
class Stems:
    """Words cut to their first letters, so that "delayed" and "delays" count as one."""

    length: int = 5

    def __call__(self, text: str) -> list[str]:
        return [word[: self.length] for word in Words()(text)]


def square_root(counts: Floats) -> Floats:
    """Damps large counts, and leaves nothing impossible."""
    return normalize(np.sqrt(counts + 0.5))


@dataclass(frozen=True)
class Exponential:
    """Waiting times, with a mean for each state."""

    means: tuple[float, ...]

    @classmethod
    def draft(cls, waits: Observations[float], states: int) -> Self:
        """An instance of the right size, so that training can be given just the class."""
        return cls((1.0,) * states)

    @property
    def free_parameters(self) -> int:
        return len(self.means)

    def log_likelihoods(self, waits: Observations[float]) -> Floats:
        column, means = np.asarray(waits, np.float64).reshape(-1, 1), np.array(self.means)
        return np.where(column >= 0, -column / means - np.log(means), -np.inf)

    def statistics(self, waits: Observations[float], weights: Floats) -> Floats:
        return np.array([np.asarray(waits, np.float64).ravel() @ weights, weights.sum(axis=0)])

    def reestimated(self, statistics: Floats) -> Self:
        time, steps = statistics
        # A state that has seen no waiting keeps its mean.
        means = np.divide(time, steps, out=np.array(self.means), where=time > 0)
        return type(self)(tuple(means.tolist()))

    def sample(self, states: Ints, rng: np.random.Generator) -> Floats:
        return rng.exponential(np.array(self.means)[states])
