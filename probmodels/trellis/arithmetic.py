"""How each semiring is run: compiled on lanes, compiled, or as plain Python."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled import Kernel
from probmodels.compiled.lanes import Cells
from probmodels.semirings import Entropy, LogSum, SumProduct, Tropical
from probmodels.trellis import wide
from probmodels.trellis.recurrence import Layout, Operations, Recurrence, specialize


@attrs.frozen(eq=False)
class Arithmetic:
    """A semiring's operations, a way to lift whole arrays, and the recurrences made from them."""

    operations: Operations
    lift: Callable[[Floats], Cells]
    dtype: type[np.generic]
    #: The most states that its operations can take at once.
    lanes: int = 1
    built_in: bool = True
    _recurrences: dict[Layout, Recurrence] = attrs.field(factory=dict, init=False)

    def recurrence(self, layout: Layout) -> Recurrence:
        if layout not in self._recurrences:
            source = specialize(self.operations, layout)
            if self.dtype is not np.object_:
                source = Kernel(source, on_disk=self.built_in)
            self._recurrences[layout] = source
        return self._recurrences[layout]


def _operations(semiring: Any, **extras: Any) -> Operations:
    return Operations(semiring.zero, semiring.one, semiring.plus, semiring.times, **extras)


def _unchanged(logs: Floats) -> Floats:
    return logs


# Sixteen vector registers hold 32 running sums, or 16 maxima with their backpointers.
RESCALED = Arithmetic(_operations(SumProduct, rescaled=True), np.exp, np.float64, lanes=32)
TROPICAL = Arithmetic(_operations(Tropical, prefers=Tropical.prefers), _unchanged, np.float64, 16)
LOG_SUM = Arithmetic(_operations(LogSum), _unchanged, np.float64)
ENTROPY = Arithmetic(_operations(Entropy), lambda logs: logs.astype(np.complex128), np.complex128)
WIDE = Arithmetic(Operations(wide.ZERO, wide.ONE, wide.plus, wide.times), wide.lift, np.complex128)
