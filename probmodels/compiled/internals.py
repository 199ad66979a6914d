"""Every use of what Numba does not document. It saves time, and no answer depends on it.

A Numba that drops or ignores any of these names still runs each kernel: it is compiled in every
process, or called through its dispatcher.
"""

import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from probmodels.compiled import store
from probmodels.compiled.keys import digest, toolchain


def lean_options() -> dict[str, bool]:
    """Without Numba's runtime there is no reference counting in the loops, and less to compile."""
    with suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        wanted = {"_nrt": False, "no_cfunc_wrapper": True}
        return {name: value for name, value in wanted.items() if hasattr(CPUTargetOptions, name)}
    return {}


def entry_point(dispatcher: Any, arguments: tuple[object, ...]) -> Callable[..., Any]:
    """What ``dispatcher`` would run on these arguments, were none of them locked."""
    signature = tuple(_unlocked(numba.typeof(argument)) for argument in arguments)
    code = dispatcher.compile(signature) if hasattr(dispatcher, "compile") else None
    found: Callable[..., Any] = code if callable(code) else dispatcher
    return found


def _unlocked(kind: Any) -> Any:
    if isinstance(kind, numba.types.NamedTuple):
        return numba.types.NamedTuple(tuple(map(_unlocked, kind.types)), kind.instance_class)
    return kind.copy(readonly=False) if isinstance(kind, numba.types.Array) else kind


def keep_on_disk(dispatcher: Any, name: str) -> None:
    """One file a signature. Numba's cache has no checksum, and processes race for its index."""

    def file(signature: Any, context: Any) -> str:
        processor = context.codegen().magic_tuple()
        fields = [getattr(kind, "fields", ()) for kind in getattr(signature, "args", signature)]
        return f"{name}_{digest(signature, fields, processor, toolchain())}.kernel"

    def load(*arguments: Any, **_: Any) -> Any:
        with suppress(Exception):  # A cache that fails only costs a compilation.
            from numba.core.compiler import CompileResult

            signature, context = arguments
            if contents := store.read(file(signature, context)):
                return CompileResult._rebuild(context, *pickle.loads(contents))
        return None

    def save(*arguments: Any, **_: Any) -> None:
        with suppress(Exception):
            from numba.core.serialize import dumps

            signature, result = arguments
            # Code that holds this process's addresses is of no use to another.
            if not result.library.has_dynamic_globals:
                store.write(file(signature, result.target_context), dumps(result._reduce()))

    with suppress(ImportError, AttributeError, TypeError):
        from numba.core.caching import NullCache

        cache = NullCache()
        cache.load_overload, cache.save_overload = load, save
        dispatcher._cache = cache


def fork_between_compilations() -> None:
    """A child forked while another thread compiles would wait for the compiler for ever."""
    with suppress(ImportError, AttributeError):  # Nor has Windows a fork.
        from numba.core.compiler_lock import global_compiler_lock as lock

        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
