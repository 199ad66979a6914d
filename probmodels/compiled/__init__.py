"""The boundary with Numba, which is imported when the first kernel runs.

Kernels release the GIL, check no bounds and allocate nothing: callers validate indices and pass in
every buffer. They keep IEEE infinities.
"""

from collections.abc import Callable
from functools import cache
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

#: Lets sums be regrouped and fused, so that they vectorise.
FUSED = ("contract", "reassoc", "nsz")


class Kernel(Generic[P, R]):
    """A function that is compiled on its first call, and kept on disk for later processes.

    It may call plain functions that are globals of its module or that it closes over: they are
    compiled into it, and stay callable from Python.
    """

    def __init__(
        self, source: Callable[P, R], *, fastmath: tuple[str, ...] = (), on_disk: bool = True
    ) -> None:
        self.source = source
        self._fastmath = fastmath
        self._on_disk = on_disk
        self._compiled: Callable[P, R] | None = None

    @property
    def dispatcher(self) -> Callable[P, R]:
        if self._compiled is None:
            from probmodels.compiled.backend import compile_kernel

            self._compiled = compile_kernel(self.source, self._fastmath, self._on_disk)
        return self._compiled

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self.dispatcher)(*args, **kwargs)


def kernel(source: Callable[P, R]) -> Kernel[P, R]:
    """Decorate a hot loop."""
    return Kernel(source)


def fused_kernel(source: Callable[P, R]) -> Kernel[P, R]:
    """Decorate a hot loop whose sums may be ``FUSED``."""
    return Kernel(source, fastmath=FUSED)


@cache
def has_avx512() -> bool:
    """Whether the processor has 32 vector registers of eight floats, and not 16 of four."""
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512f"))


def primitive(module: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Mark a function whose compiled form is defined in ``probmodels.compiled.<module>``."""

    def mark(function: Callable[P, R]) -> Callable[P, R]:
        function.__dict__["compiled_in"] = f"{__name__}.{module}"
        return function

    return mark
