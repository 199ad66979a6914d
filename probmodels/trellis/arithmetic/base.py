"""A semiring, together with the kind of number that it is run on."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import cached_property
from typing import ParamSpec, TypeVar, cast

import numpy as np

from probmodels.arrays import ALIGNED_FROM, Floats, aligned, exp, normalize
from probmodels.compiled import Kernel
from probmodels.compiled.direct import one_signature
from probmodels.compiled.lanes import Cells, Value, store
from probmodels.trellis.arguments import Operations
from probmodels.trellis.graph import Arcs, Graph, Lifted, Weights
from probmodels.trellis.layouts import Layout

P = ParamSpec("P")
R = TypeVar("R")


class Arithmetic(ABC):
    """The algorithms ask this for all that differs between kinds of number."""

    #: Objects cannot be compiled, so their kernels run as Python.
    dtype: type[np.generic] = np.float64
    total_type: type[np.generic] = np.float64
    #: The leading axes of an array of its values: (2,) if each is a pair.
    axes: tuple[int, ...] = ()
    #: The most values that its operations can take at once.
    lanes = 1
    #: How many arcs it can follow between two looks for a keyboard interrupt.
    arcs_per_span: float = 1 << 30
    #: It is exact while the log weights that matter lie this close to 0.
    reach = math.inf
    #: Whether it lasts as long as the process, so that what is made for it is worth keeping.
    is_built_in = True

    def __init__(self, operations: Operations, fallback: "Arithmetic | None" = None) -> None:
        self.operations = operations
        #: What takes over when this one cannot show that it is exact. The last one always can.
        self.fallback = fallback
        self._kernels: dict[Hashable, object] = {}

    @abstractmethod
    def lift(self, weights: Weights) -> Lifted:
        """Rows of log weights as values."""

    def lift_arcs(self, arcs: Arcs) -> Lifted:
        """The same for the weights of arcs, whose rows must all keep one scale."""
        return self.lift(arcs.weights)

    def lifted(self, weights: Weights, arcs: Arcs | None = None) -> Lifted:
        lifted = weights.lifted.get(self)
        if lifted is None:
            lifted = self.lift(weights) if arcs is None else self.lift_arcs(arcs)
            if self.is_built_in:
                weights.lifted[self] = lifted
        return lifted

    def suits(self, graph: Graph) -> bool:
        """A total within reach vouches for its terms, unless huge ones cancelled on the way."""
        for weights in graph.scores, graph.arcs.weights, graph.start, graph.end:
            if weights.largest > self.reach:
                return False
        return True

    def logs(self, cells: Cells) -> Floats:
        """Values as log weights, apart from any scale."""
        raise NotImplementedError

    def exact_log(self, value: Value) -> float | Fraction:
        """One value's log weight, as a number whose sums round no more than the value's own."""
        return float(value)

    def handed_over(self, row: Cells) -> Weights:
        """A row of values as start weights, with what they have in common as their offset."""
        logs = self.logs(row)[np.newaxis]
        peak = logs.item(logs.argmax())
        return offset_weights(logs - peak, peak) if peak > -math.inf else Weights(logs)

    def shares(self, row: Cells) -> Floats:
        """A row of values as shares of their sum."""
        return normalize(exp(self.handed_over(row).logs[0]))

    def is_within_reach(self, row: Cells) -> bool:
        """Whether even the weights that trail have kept their precision. Any may yet win."""
        if self.reach == math.inf:
            return True
        logs = self.logs(row)
        return bool(logs.min(where=logs > -math.inf, initial=0.0) >= -self.reach)

    def empty(self, length: int, aligned_from: int = ALIGNED_FROM) -> Cells:
        if self.axes or self.dtype is np.object_:
            return np.empty((*self.axes, length), self.dtype)
        return aligned(length, aligned_from)

    @cached_property
    def nothing(self) -> Cells:
        return self.empty(0)

    def zeros(self, length: int) -> Cells:
        """Cells that hold numbers, if not the semiring's zero, for lanes that compute idly."""
        if self.dtype is not np.object_:
            return np.zeros((*self.axes, length) if self.axes else length)
        cells = self.empty(length)
        for cell in range(length):
            store(cells, cell, self.operations.zero)
        return cells

    def kernel(
        self,
        specialize: Callable[[Operations, Layout], Callable[P, R]],
        layout: Layout,
        *,
        key: Hashable = None,
    ) -> Callable[P, R]:
        """A loop over its values, compiled if it can be. Other argument types need another key."""
        if (loop := self._kernels.get((specialize, layout, key))) is None:
            loop = specialize(self.operations, layout)
            if self.dtype is not np.object_:
                loop = one_signature(Kernel(loop, on_disk=self.is_built_in))
            self._kernels[specialize, layout, key] = loop
        return cast("Callable[P, R]", loop)


def offset_weights(logs: Floats, log_offset: float) -> Weights:
    """A row of log weights of which the largest is about 0."""
    weights = Weights(logs, 0.0)
    weights.log_offset = log_offset
    return weights
