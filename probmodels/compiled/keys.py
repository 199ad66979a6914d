"""All that decides a kernel's machine code, from which its name in the cache is made."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, NoneType

import llvmlite
import numba
import numpy as np

# Any other setting counts, so that one which Numba adds later does too. These differ among the
# machines that share a cache, and leave the code alone; AVX is among the processor's features.
_IRRELEVANT_SETTING = re.compile("CACHE|CUDA|THREAD|GDB|COLOR|WARN|YAML|ENABLE_AVX")
# Kinds of value whose repr says all about them, in any process.
_LITERALS = NoneType, int, float, complex, str, bytes, tuple, np.generic, np.dtype
_NAMED = type, BuiltinFunctionType, np.ufunc


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def toolchain() -> object:
    """Numba reads some settings once and others at each compilation, so both moments count."""
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    return versions, _FIRST_SETTINGS, _settings()


def reached_from(root: FunctionType) -> list[FunctionType]:
    """``root``, then each function that it can call."""
    reached = [root]
    for function in reached:
        for value in _free_values(function):
            if isinstance(value, FunctionType) and value not in reached:
                reached.append(value)
    return reached


def describe(functions: list[FunctionType]) -> list[object]:
    """The sources of these functions, which call no others, and the values compiled into them."""

    def described(value: object) -> object:
        if isinstance(value, FunctionType):
            return "function", functions.index(value)
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        if isinstance(value, type) and hasattr(value, "_fields"):
            return value, value._fields
        return value if isinstance(value, (_LITERALS, _NAMED)) else type(value)

    return [
        (
            function.__qualname__,
            function.__code__.co_firstlineno,
            [source_digest(file) for file in _files(function)],
            [described(value) for value in _free_values(function)],
        )
        for function in functions
    ]


@cache
def source_digest(file: str) -> str:
    path = Path(file)
    return digest(path.read_bytes()) if path.is_file() else ""


def _files(function: FunctionType) -> Iterator[str]:
    yield function.__code__.co_filename
    if hasattr(function, "compiled_in") and (spec := find_spec(function.compiled_in)):
        yield str(spec.origin)


def _free_values(function: FunctionType) -> Iterator[object]:
    if not hasattr(function, "compiled_in"):
        yield from function.__defaults__ or ()
        yield from (cell.cell_contents for cell in function.__closure__ or ())
        yield from map(function.__globals__.get, function.__code__.co_names)


def _settings() -> list[tuple[str, object]]:
    named = sorted(vars(numba.config).items())
    return [(n, value) for n, value in named if n.isupper() and not _IRRELEVANT_SETTING.search(n)]


_FIRST_SETTINGS = _settings()
