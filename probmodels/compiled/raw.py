"""A few machine instructions each that text kernels need, as the Python that they stand for.

They work on blocks of 32 bytes, of which the first ``count`` matter. Positions and counts are
never negative, and the whole block must lie inside the array.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.compiled import primitive

Bytes: TypeAlias = NDArray[np.uint8]

BLOCK = 32


@primitive("raw_lowering")
def mix(a: int, b: int) -> int:
    """The two halves of the 128-bit product, folded together: the step of a hash."""
    high, low = divmod((int(a) % 2**64) * (int(b) % 2**64), 2**64)
    return ((high ^ low) + 2**63) % 2**64 - 2**63


@primitive("raw_lowering")
def fingerprint(keys: Bytes, data: Bytes, position: int, count: int) -> int:
    """Hash a block with a block of ``keys``, by summing products of halves, as UMAC does."""
    block = data[position : position + BLOCK] * (np.arange(BLOCK) < count)
    halves = (block ^ keys[:BLOCK]).view(np.uint32).astype(np.int64)
    return int(halves[::2] @ halves[1::2])


@primitive("raw_lowering")
def agreement(first: Bytes, position: int, second: Bytes, other: int) -> int:
    """How many bytes two blocks share before they differ."""
    differ = first[position : position + BLOCK] != second[other : other + BLOCK]
    return int(np.append(differ, True).argmax())


@primitive("raw_lowering")
def copy(source: Bytes, start: int, target: Bytes, position: int) -> None:
    """Copy a whole block."""
    target[position : position + BLOCK] = source[start : start + BLOCK]


@primitive("raw_lowering")
def load(data: Bytes, position: int) -> int:
    """Read eight bytes as an integer."""
    return int.from_bytes(data[position : position + 8].tobytes(), "little", signed=True)


@primitive("raw_lowering")
def store(data: Bytes, position: int, value: int) -> None:
    """Write an integer as eight bytes."""
    data[position : position + 8] = list(int(value).to_bytes(8, "little", signed=True))


@primitive("raw_lowering")
def prefetch(values: NDArray[np.generic], index: int) -> None:
    """Ask the processor to fetch ``values[index]`` into its cache. Any index is safe."""
