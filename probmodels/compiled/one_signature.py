"""For kernels that are called often, on little data, and always with the same types."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from probmodels.compiled import Kernel
from probmodels.compiled.direct import direct

P = ParamSpec("P")
R = TypeVar("R")


def one_signature(kernel: Kernel[P, R]) -> Callable[P, R]:
    """Skip dispatch, as ``direct`` does."""
    machine_code: Callable[P, R] | None = None

    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal machine_code
        if machine_code is None:
            machine_code = direct(kernel, *args, **kwargs)
        return machine_code(*args, **kwargs)

    return call
