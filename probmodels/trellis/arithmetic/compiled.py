"""A user's float semiring, compiled as it was written."""

from collections import namedtuple
from collections.abc import Callable
from functools import cached_property
from inspect import ismethod
from typing import Any, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, Value
from probmodels.compiled import Kernel
from probmodels.errors import PluginError, plugin_name
from probmodels.protocols import Semiring
from probmodels.trellis.arguments import Operations, unused
from probmodels.trellis.arithmetic.plugins import UsersArithmetic, flipped, member, require_semiring


@attrs.frozen
class Compiled(Value):
    """Stands for a semiring over floats, and has a trellis run it as machine code.

    Its methods may use arithmetic, ``math``, plain functions, and attributes of ``self`` that are
    numbers. Each ``Compiled`` object compiles once, so keep it for further calls.
    """

    semiring: Semiring[float]

    def __attrs_post_init__(self) -> None:
        require_semiring(self.semiring)
        if not isinstance(self.lift(-1.0), float):
            raise PluginError(f"{plugin_name(self.semiring)} is not a semiring over floats")

    @property
    def zero(self) -> float:
        return self.semiring.zero

    @property
    def one(self) -> float:
        return self.semiring.one

    def plus(self, a: float, b: float, /) -> float:
        return self.semiring.plus(a, b)

    def times(self, a: float, b: float, /) -> float:
        return self.semiring.times(a, b)

    def lift(self, log_weight: float, /) -> float:
        return self.semiring.lift(log_weight)

    def prefers(self, a: float, b: float, /) -> bool:
        return bool(member(self.semiring, "prefers")(a, b))

    @cached_property
    def _arithmetics(self) -> dict[tuple[bool, bool], UsersArithmetic]:
        return {}

    def _arithmetic(self, backward: bool, selective: bool) -> UsersArithmetic:
        if (backward, selective) not in self._arithmetics:
            self._arithmetics[backward, selective] = _compile(self.semiring, backward, selective)
        return self._arithmetics[backward, selective]


def _compile(semiring: Semiring[float], backward: bool, selective: bool) -> UsersArithmetic:
    zero, one = float(semiring.zero), float(semiring.one)
    plus, times, lift = (_unbound(semiring, name) for name in ("plus", "times", "lift"))
    prefers = _unbound(semiring, "prefers") if selective else plus

    def lift_all(logs: Floats, values: Floats) -> None:
        for cell in range(len(logs)):
            values[cell] = lift(logs[cell]) if logs[cell] > -np.inf else zero

    def try_each(weight: float) -> object:
        return prefers(plus(lift(weight), zero), times(one, one))

    try:
        Kernel(try_each, on_disk=False)(0.0)
    except Exception as error:
        raise PluginError(
            f"{plugin_name(semiring)} cannot be compiled: its methods may use only arithmetic, "
            "math, plain functions and numeric attributes. It can still run without Compiled"
        ) from error
    lift_kernel = Kernel(lift_all, on_disk=False)

    def lifted(logs: Floats) -> Floats:
        values = np.empty(len(logs))
        lift_kernel(logs, values)
        return values

    operations = Operations(
        zero, one, plus, flipped(times) if backward else times, prefers if selective else unused
    )
    return UsersArithmetic(operations, lifted, np.float64)


def _unbound(semiring: object, name: str) -> Callable[..., Any]:
    """A method as a plain function, with the numbers that it reads frozen in as ``self``."""
    method = member(semiring, name)
    if not ismethod(method):
        return method
    function = method.__func__
    numbers = {
        key: value
        for key in function.__code__.co_names
        if isinstance(value := getattr(semiring, key, None), int | float) and key[0] != "_"
    }
    frozen = cast(Any, namedtuple)("Numbers", numbers)(**numbers)

    def unary(a: float) -> Any:
        return function(frozen, a)

    def binary(a: float, b: float) -> Any:
        return function(frozen, a, b)

    return unary if name == "lift" else binary
