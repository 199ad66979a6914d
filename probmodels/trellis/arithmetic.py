"""How each semiring is run: compiled on lanes, compiled, or as plain Python."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from probmodels.arrays import Floats, exp
from probmodels.compiled import Kernel
from probmodels.compiled.direct import one_signature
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
    #: The leading axes of an array of its values: (2,) if each is a pair.
    axes: tuple[int, ...] = ()
    built_in: bool = True
    _recurrences: dict[object, Recurrence] = attrs.field(factory=dict, init=False)

    def empty(self, length: int) -> Cells:
        return np.empty((*self.axes, length) if self.axes else length, self.dtype)

    def recurrence(self, layout: Layout, pointer_type: np.dtype[np.generic]) -> Recurrence:
        if (layout, pointer_type) not in self._recurrences:
            source = specialize(self.operations, layout)
            if self.dtype is not np.object_:
                source = one_signature(Kernel(source, on_disk=self.built_in))
            self._recurrences[layout, pointer_type] = source
        return self._recurrences[layout, pointer_type]


def _operations(semiring: Any, **extras: Any) -> Operations:
    return Operations(semiring.zero, semiring.one, semiring.plus, semiring.times, **extras)


def _unchanged(logs: Floats) -> Floats:
    return logs


def _with_no_entropy(logs: Floats) -> Floats:
    return np.stack([logs, np.zeros_like(logs)])


# Sixteen vector registers hold 32 running sums, or 16 maxima with their backpointers.
RESCALED = Arithmetic(_operations(SumProduct, rescaled=True), exp, np.float64, lanes=32)
TROPICAL = Arithmetic(_operations(Tropical, prefers=Tropical.prefers), _unchanged, np.float64, 16)
LOG_SUM = Arithmetic(_operations(LogSum), _unchanged, np.float64)
ENTROPY = Arithmetic(_operations(Entropy), _with_no_entropy, np.float64, axes=(2,))
WIDE = Arithmetic(
    Operations(wide.ZERO, wide.ONE, wide.plus, wide.times, tidy=wide.tidy),
    wide.lift,
    np.float64,
    lanes=4,
    axes=(2,),
)
