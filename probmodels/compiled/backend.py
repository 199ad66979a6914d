"""Hands kernels to Numba, through its documented interface."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import ParamSpec, TypeVar, cast

import numba
from numba.extending import register_jitable

from probmodels.compiled import internals
from probmodels.compiled.keys import describe, digest, reached_from, source_digest
from probmodels.errors import ProbModelsError

P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS = {"error_model": "numpy", **internals.lean_options()}

internals.fork_between_compilations()


def compile_kernel(
    source: Callable[P, R], fastmath: tuple[str, ...], on_disk: bool
) -> Callable[P, R]:
    """A dispatcher for ``source``. Nothing is compiled or loaded until it is called."""
    if numba.config.DISABLE_JIT:  # Uncompiled, vector lanes and 64-bit hashes give wrong answers.
        raise ProbModelsError("probmodels cannot run while NUMBA_DISABLE_JIT is set: unset it")
    function = cast(FunctionType, source)
    reached = reached_from(function)
    for helper in reached[1:]:
        _register(helper)
    name = function.__name__
    # A frozen or zipped program has no source files by which to tell that a kernel has changed.
    if on_disk := on_disk and bool(source_digest(__file__)):
        # Numba's own key misses options and edits in other files, and shared names can collide.
        ours = source_digest(__file__), source_digest(internals.__file__)
        name += "_" + digest(fastmath, _OPTIONS, ours, describe(reached))
    dispatcher = numba.njit(nogil=True, fastmath=set(fastmath), **_OPTIONS)(_named(function, name))
    if on_disk:
        internals.keep_on_disk(dispatcher, name)
    return cast(Callable[P, R], dispatcher)


@cache
def _register(helper: FunctionType) -> None:
    if hasattr(helper, "compiled_in"):
        import_module(helper.compiled_in)
    else:
        register_jitable(forceinline=True, **_OPTIONS)(helper)


def _named(function: FunctionType, name: str) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy
