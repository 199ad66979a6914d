"""Calls a kernel without dispatch, for loops so short that checking the types costs the most."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar

from probmodels.compiled import Kernel

P = ParamSpec("P")
R = TypeVar("R")


def direct(kernel: Kernel[P, R], *args: P.args, **kwargs: P.kwargs) -> Callable[P, R]:
    """The machine code of ``kernel`` for arguments like these, whether locked or not.

    Nothing checks its later arguments: they must have the same dtypes, axes and layout.
    """
    from probmodels.compiled.internals import entry_point

    return entry_point(kernel.dispatcher, args)


def bound(kernel: Kernel[P, R], *args: P.args, **kwargs: P.kwargs) -> Callable[[], R]:
    """A call that runs ``kernel`` on these same arrays each time."""
    return partial(direct(kernel, *args, **kwargs), *args, **kwargs)


def one_signature(kernel: Kernel[P, R]) -> Callable[P, R]:
    """``direct``, for a kernel whose arguments always have the types of its first call's."""
    machine_code: Callable[P, R] | None = None

    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal machine_code
        if machine_code is None:
            machine_code = direct(kernel, *args, **kwargs)
        return machine_code(*args, **kwargs)

    return call
