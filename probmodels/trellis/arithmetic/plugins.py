"""A user's semiring over any Python value, run through the recurrence's source uncompiled."""

import math
from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled.lanes import Cells, Value
from probmodels.errors import PluginError, plugin_name
from probmodels.protocols import Semiring
from probmodels.trellis.arguments import Operations, unused
from probmodels.trellis.arithmetic.base import Arithmetic
from probmodels.trellis.graph import Lifted, Weights

W = TypeVar("W")

#: ``mark(step, source, target)``: a value multiplied into the arc that reaches ``target`` at
#: ``step``. At step 0 the source is None.
Mark: TypeAlias = Callable[[int, int | None, int], W]


class UsersArithmetic(Arithmetic):
    """Exactly a semiring's own arithmetic, with nothing scaled and nothing to fall back to."""

    is_built_in = False

    def __init__(
        self, operations: Operations, lift: Callable[[Floats], Cells], dtype: type[np.generic]
    ) -> None:
        super().__init__(operations)
        self._lift, self.dtype, self.total_type = lift, dtype, dtype
        # Python looks for interrupts by itself, and a mark counts steps from the very first.
        self.arcs_per_span = math.inf if dtype is np.object_ else 1 << 25

    def lift(self, weights: Weights) -> Lifted:
        return Lifted(self._lift(weights.logs.ravel()) if weights.exact is None else weights.exact)

    def handed_over(self, row: Cells) -> Weights:
        weights = Weights(np.zeros((1, len(row))))
        weights.exact = row
        return weights


def interpreted(
    semiring: Semiring[W], mark: Mark[W] | None, backward: bool, selective: bool
) -> UsersArithmetic:
    require_semiring(semiring)
    zero, times = semiring.zero, semiring.times

    def lift(logs: Floats) -> Cells:
        values = (semiring.lift(x) if x > -math.inf else zero for x in logs.tolist())
        return np.fromiter(values, np.object_, len(logs))

    operations = Operations(
        *(zero, semiring.one, semiring.plus, flipped(times) if backward else times),
        prefers=member(semiring, "prefers") if selective else unused,
        mark=unused if mark is None else lambda weight, *arc: times(weight, mark(*arc)),
    )
    return UsersArithmetic(operations, lift, np.object_)


def flipped(times: Callable[[W, W], W]) -> Callable[[W, W], W]:
    """For a reversed graph, on which the operand that is earlier in time comes second."""

    def times_in_time_order(a: W, b: W) -> W:
        return times(b, a)

    return times_in_time_order


def require_semiring(semiring: object) -> None:
    if isinstance(semiring, type):
        raise PluginError(f"{semiring.__name__} is a class: pass {semiring.__name__}()")
    for name in ("zero", "one", "plus", "times", "lift"):
        member(semiring, name)


def member(semiring: object, name: str) -> Callable[..., Value]:
    if not hasattr(semiring, name):
        use = "a best path" if name == "prefers" else "a semiring"
        raise PluginError(f"{plugin_name(semiring)} has no `{name}`, which {use} needs")
    found: Callable[..., Value] = getattr(semiring, name)
    return found
