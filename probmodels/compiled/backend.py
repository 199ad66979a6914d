"""Hands kernels to Numba, and keeps their machine code on disk safely."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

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
    function = cast(FunctionType, source)
    reached = _reached_from(function)
    name = function.__name__
    if on_disk:
        # Numba's own key misses options and edits in other files, and shared names can collide.
        name += "_" + _digest(fastmath, _source_digest(__file__), *map(_describe, reached))
    dispatcher = numba.njit(nogil=True, fastmath=set(fastmath), **_OPTIONS)(_named(function, name))
    if numba.config.DISABLE_JIT:
        return source
    dispatcher._cache = _DiskCache(name if on_disk else None, reached[1:])
    return cast(Callable[P, R], dispatcher)


def machine_code(dispatcher: Callable[P, R], arguments: tuple[object, ...]) -> Callable[P, R]:
    """What ``dispatcher`` would run on these arguments, were none of them locked."""
    if numba.config.DISABLE_JIT:
        return dispatcher
    signature = tuple(
        kind.copy(readonly=False) if isinstance(kind, numba.types.Array) else kind
        for kind in map(numba.typeof, arguments)
    )
    return cast(Callable[P, R], cast(Any, dispatcher).compile(signature))


class _DiskCache(NullCache):  # type: ignore[misc]
    """One cache file a signature: processes that share an index can swap each other's code."""

    def __init__(self, name: str | None, helpers: list[FunctionType]) -> None:
        self._name = name
        self._helpers = helpers

    def load_overload(self, signature: Any, context: Any) -> Any:
        # A cache that is unwritable or damaged only costs a compilation.
        with suppress(Exception):
            # The public method first imports all that compiling needs, which takes 0.3 s.
            if (found := self._file(signature)._load_overload(signature, context)) is not None:
                return found
        for helper in self._helpers:
            _register(helper)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            file = self._file(signature)
            file.flush()
            file.save_overload(signature, result)

    def _file(self, signature: Any) -> Any:
        if self._name is None:
            return NullCache()
        machine = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
        name = f"{self._name}_{_digest(signature, machine)}"
        return FunctionCache(_named(cast(FunctionType, _digest), name))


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
    # A frozen or zipped program has no source files, and Numba caches nothing for it.
    return _digest(path.read_bytes()) if path.is_file() else ""


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _named(function: FunctionType, name: str) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, name, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = name
    return copy
