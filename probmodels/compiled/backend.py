"""Hands kernels to Numba, and keeps their machine code on disk safely."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.serialize import dumps
from numba.extending import register_jitable

from probmodels.compiled import store
from probmodels.errors import ProbModelsError

P = ParamSpec("P")
R = TypeVar("R")

# Without Numba's runtime there is no reference counting in the loops, and less to compile.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_registered: set[FunctionType] = set()

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for the lock for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=lambda: global_compiler_lock._lock._at_fork_reinit(),
    )


def compile_kernel(
    source: Callable[P, R], fastmath: tuple[str, ...], on_disk: bool
) -> Callable[P, R]:
    """A dispatcher for ``source``. Nothing is compiled or loaded until it is called."""
    if numba.config.DISABLE_JIT:  # Uncompiled, vector lanes and 64-bit hashes give wrong answers.
        raise ProbModelsError("probmodels cannot run while NUMBA_DISABLE_JIT is set: unset it")
    function = cast(FunctionType, source)
    reached = _reached_from(function)
    name = function.__name__
    # A frozen or zipped program has no source files by which to tell that a kernel has changed.
    if on_disk := on_disk and bool(_source_digest(__file__)):
        # Numba's own key misses options and edits in other files, and shared names can collide.
        name += "_" + _digest(fastmath, _source_digest(__file__), *map(_describe, reached))
    dispatcher = numba.njit(nogil=True, fastmath=set(fastmath), **_OPTIONS)(_named(function, name))
    dispatcher._cache = _DiskCache(name if on_disk else None, reached[1:])
    return cast(Callable[P, R], dispatcher)


def machine_code(dispatcher: Callable[P, R], arguments: tuple[object, ...]) -> Callable[P, R]:
    """What ``dispatcher`` would run on these arguments, were none of them locked."""
    signature = tuple(
        kind.copy(readonly=False) if isinstance(kind, numba.types.Array) else kind
        for kind in map(numba.typeof, arguments)
    )
    return cast(Callable[P, R], cast(Any, dispatcher).compile(signature))


class _DiskCache(NullCache):  # type: ignore[misc]
    """One file a signature. Numba's cache has no checksum, and processes race for its index."""

    def __init__(self, name: str | None, helpers: list[FunctionType]) -> None:
        self._name = name
        self._helpers = helpers

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._name and (contents := store.read(self._file(signature, context))):
            with suppress(Exception):  # A cache that fails only costs a compilation.
                return CompileResult._rebuild(context, *pickle.loads(contents))
        for helper in self._helpers:
            _register(helper)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        # Code that holds this process's addresses is of no use to another.
        if self._name and not result.library.has_dynamic_globals:
            with suppress(Exception):
                store.write(self._file(signature, result.target_context), dumps(result._reduce()))

    def _file(self, signature: Any, context: Any) -> str:
        tools = sys.version, numba.__version__, numpy.__version__, context.codegen().magic_tuple()
        return f"{self._name}_{_digest(signature, tools)}.kernel"


def _register(helper: FunctionType) -> None:
    if hasattr(helper, "compiled_in"):
        import_module(helper.compiled_in)
    elif helper not in _registered:
        register_jitable(forceinline=True, **_OPTIONS)(helper)
        _registered.add(helper)


def _reached_from(root: FunctionType) -> list[FunctionType]:
    """``root``, then each function that it can call."""
    reached = [root]
    for function in reached:
        for value in _free_values(function):
            if isinstance(value, FunctionType) and value not in reached:
                reached.append(value)
    return reached


def _free_values(function: FunctionType) -> Iterator[object]:
    if not hasattr(function, "compiled_in"):
        yield from (cell.cell_contents for cell in function.__closure__ or ())
        yield from map(function.__globals__.get, function.__code__.co_names)


def _describe(function: FunctionType) -> object:
    """All that decides what a function compiles to."""
    files = [function.__code__.co_filename]
    if hasattr(function, "compiled_in") and (spec := find_spec(function.compiled_in)):
        files.append(str(spec.origin))
    constants = [
        value.__qualname__ if isinstance(value, FunctionType) else value
        for value in _free_values(function)
        if isinstance(value, FunctionType | int | float | complex | tuple | str)
    ]
    return function.__qualname__, constants, [_source_digest(file) for file in files]


@cache
def _source_digest(file: str) -> str:
    path = Path(file)
    return _digest(path.read_bytes()) if path.is_file() else ""


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _named(function: FunctionType, name: str) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy
