"""A table of log weights that remembers its lifted forms."""

from functools import lru_cache

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled.lanes import Cells
from probmodels.trellis.arithmetic import RESCALED, Arithmetic
from probmodels.trellis.rescaling import Scaled, scaled


class Weights:
    """Start weights, end weights or scores, as (rows, states). Each is lifted once."""

    __slots__ = ("_lifted", "_scaled", "logs")

    def __init__(self, logs: Floats) -> None:
        self.logs = logs if logs.ndim == 2 else logs[np.newaxis]
        self._scaled: Scaled | None = None
        self._lifted: dict[Arithmetic, Cells] = {}

    @property
    def scaled(self) -> Scaled:
        if self._scaled is None:
            self._scaled = scaled(self.logs)
        return self._scaled

    def lifted(self, arithmetic: Arithmetic) -> Cells:
        """The weights, flat, as values of the semiring."""
        if arithmetic is RESCALED:
            return self.scaled.values
        cells = self._lifted.get(arithmetic)
        if cells is None:
            cells = arithmetic.lift(self.logs.ravel())
            if arithmetic.built_in:
                self._lifted[arithmetic] = cells
        return cells


@lru_cache(maxsize=64)
def flat_weights(states: int) -> Weights:
    """A weight of one for each state."""
    return Weights(np.zeros(states))
