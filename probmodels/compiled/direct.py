"""Calls a kernel without dispatch, for loops so short that checking the types costs the most."""

from collections.abc import Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar, cast

from probmodels.compiled import Kernel

P = ParamSpec("P")
R = TypeVar("R")


def direct(kernel: Kernel[P, R], *args: P.args, **kwargs: P.kwargs) -> Callable[P, R]:
    """Run ``kernel`` once on these arguments, and return the machine code that ran.

    Nothing checks its later arguments: they must have the same dtypes, axes and layout.
    """
    import numba

    kernel(*args, **kwargs)
    dispatcher = cast(Any, kernel._compiled)
    if numba.config.DISABLE_JIT:
        return kernel
    return cast(Callable[P, R], dispatcher.compile(tuple(map(numba.typeof, args))))


def bound(kernel: Kernel[P, R], *args: P.args, **kwargs: P.kwargs) -> Callable[[], R]:
    """Run ``kernel`` once, and return a call that runs it again on the same arrays."""
    return partial(direct(kernel, *args, **kwargs), *args, **kwargs)
