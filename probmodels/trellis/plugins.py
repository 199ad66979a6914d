"""A semiring over any Python value, run through the recurrence's source uncompiled."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from probmodels.arrays import Floats
from probmodels.compiled.lanes import Cells
from probmodels.errors import PluginError, plugin_name
from probmodels.protocols import Semiring
from probmodels.trellis.arithmetic import Arithmetic
from probmodels.trellis.recurrence import Operations

W = TypeVar("W")

#: ``mark(step, source, target)``: a value multiplied into the arc that reaches ``target`` at
#: ``step``. At step 0 the source is None.
Mark: TypeAlias = Callable[[int, int | None, int], W]


def interpreted(
    semiring: Semiring[W], mark: Mark[W] | None, backward: bool, traced: bool
) -> Arithmetic:
    """Exactly the semiring's own arithmetic."""
    require_semiring(semiring)
    zero, times = semiring.zero, semiring.times

    def lift(logs: Floats) -> Cells:
        values = (semiring.lift(x) if x > -math.inf else zero for x in logs.tolist())
        return np.fromiter(values, np.object_, len(logs))

    operations = Operations(
        zero,
        semiring.one,
        semiring.plus,
        flipped(times) if backward else times,
        member(semiring, "prefers") if traced else None,
        None if mark is None else lambda weight, *arc: times(weight, mark(*arc)),
    )
    return Arithmetic(operations, lift, np.object_, built_in=False)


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


def member(semiring: object, name: str) -> Callable[..., Any]:
    if not hasattr(semiring, name):
        use = "a best path" if name == "prefers" else "a semiring"
        raise PluginError(f"{plugin_name(semiring)} has no `{name}`, which {use} needs")
    found: Callable[..., Any] = getattr(semiring, name)
    return found
