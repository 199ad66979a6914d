"""Single machine instructions that text kernels need, as the Python that they stand for.

Positions are never negative, and eight bytes from any position must lie inside the array.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Ints
from probmodels.compiled import primitive

Bytes: TypeAlias = NDArray[np.uint8]


@primitive("raw_lowering")
def load(data: Bytes, position: int, count: int) -> int:
    """The first ``count`` of eight bytes, as one integer. ``count`` lies between -8 and 16."""
    kept = data[position : position + min(max(count, 0), 8)].tobytes()
    return int.from_bytes(kept.ljust(8, b"\0"), "little", signed=True)


@primitive("raw_lowering")
def store(data: Bytes, position: int, value: int) -> None:
    """Write an integer as eight bytes."""
    data[position : position + 8] = list(int(value).to_bytes(8, "little", signed=True))


@primitive("raw_lowering")
def mix(a: int, b: int) -> int:
    """The two halves of the 128-bit product, folded together: the step of a hash."""
    high, low = divmod((int(a) % 2**64) * (int(b) % 2**64), 2**64)
    return ((high ^ low) + 2**63) % 2**64 - 2**63


@primitive("raw_lowering")
def prefetch(values: Ints, index: int) -> None:
    """Ask the processor to fetch ``values[index]`` into its cache."""
