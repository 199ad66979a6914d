"""A sparse table that kernels read in constant time and without a branch."""

from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, require_memory
from probmodels.compiled.lanes import choose, load

_COLUMNS_PER_BLOCK = 32


class SparseRows(NamedTuple):
    """Each row is ``width`` blocks of 32 columns.

    A block's low half has a bit for each column that holds a value, and its high half is the place
    in ``values`` of the first. ``values`` ends in a spare, so that a miss too may read one.
    """

    width: int
    blocks: Ints
    values: Floats

    @classmethod
    def of(cls, shape: tuple[int, int], rows: Ints, columns: Ints, values: Floats) -> "SparseRows":
        """From distinct entries within ``shape``, in order of row and then column."""
        width = -(-shape[1] // _COLUMNS_PER_BLOCK)
        require_memory(32 * shape[0] * width, "A sparse table")
        block, bit = np.divmod(columns, _COLUMNS_PER_BLOCK)
        masks = np.bincount(rows * width + block, 1 << bit, shape[0] * width).astype(np.int64)
        sizes = np.bitwise_count(masks).astype(np.int64)
        return cls(width, (sizes.cumsum() - sizes) << 32 | masks, np.append(values, 0.0))


def place_of(width: int, blocks: Ints, row: int, column: int) -> int:
    """For kernels: where an entry lies among the values, or -1."""
    block = load(blocks, row * width + (column >> 5))
    return choose(block >> (column & 31) & 1 == 1, _rank(block, column), -1)


def value_at(
    width: int, blocks: Ints, values: Floats, row: int, column: int, default: float
) -> float:
    """For kernels: an entry, or ``default``."""
    block = load(blocks, row * width + (column >> 5))
    value: float = load(values, _rank(block, column))
    return choose(block >> (column & 31) & 1 == 1, value, default)


def _rank(block: int, column: int) -> int:
    bits = block & (1 << (column & 31)) - 1
    bits -= bits >> 1 & 0x55555555
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    bits = bits + (bits >> 4) & 0x0F0F0F0F
    return (block >> 32) + (bits * 0x01010101 >> 24 & 0xFF)
