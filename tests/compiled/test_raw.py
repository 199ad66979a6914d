"""Each byte primitive, compiled, against the Python that it stands for."""

from itertools import product

import numpy as np

from probmodels.compiled import Kernel
from probmodels.compiled.raw import BLOCK, agreement, copy, fingerprint, load, mix, prefetch, store

EDGES = [0, 1, -1, 255, 2**31, 2**32 - 1, 2**32, 2**63 - 1, -(2**63)]
WORDS = EDGES + np.random.default_rng(0).integers(-(2**63), 2**63, 20).tolist()
COUNTS = [*range(BLOCK + 2), 2 * BLOCK, 256, 2**32, 2**63 - 1]
NOISE = np.random.default_rng(1).integers(256, size=3 * BLOCK, dtype=np.uint8)
#: Up to the block that ends with the array.
POSITIONS = range(len(NOISE) - BLOCK + 1)


def assert_twins(call, cases):
    """The same results, and the same changes to arrays."""
    compiled = Kernel(call, on_disk=False)
    for case in cases:
        ours, theirs = ([np.copy(a) if np.ndim(a) else a for a in case] for _ in range(2))
        assert compiled(*ours) == call(*theirs), case
        assert all(map(np.array_equal, ours, theirs)), case


def test_mix():
    assert_twins(lambda a, b: mix(a, b), product(WORDS, WORDS))


def test_fingerprint():
    def call(keys, data, position, count):
        return fingerprint(keys, data, position, count)

    blocks = NOISE, np.zeros_like(NOISE), np.full_like(NOISE, 255)
    assert_twins(call, product(blocks, blocks, POSITIONS[::7], COUNTS))


def test_agreement_sees_each_byte_of_the_block_and_no_other():
    def call(first, position, second, other):
        return agreement(first, position, second, other)

    shifted = np.roll(NOISE, 5)
    flips = np.eye(len(NOISE), dtype=np.uint8)
    others = [shifted, *(shifted ^ flips), *(shifted ^ flips << 7)]
    assert_twins(call, product([NOISE], [3], others, [8]))


def test_copy():
    def call(source, start, target, position):
        copy(source, start, target, position)

    assert_twins(call, product([NOISE], POSITIONS, [~NOISE], POSITIONS))


def test_a_copy_may_overlap_its_source():
    def call(data, start, position):
        copy(data, start, data, position)

    assert_twins(call, product([NOISE], POSITIONS, POSITIONS))


def test_load():
    assert_twins(lambda data, at: load(data, at), product([NOISE], range(len(NOISE) - 7)))


def test_store():
    def call(data, position, value):
        store(data, position, value)

    assert_twins(call, product([NOISE], range(len(NOISE) - 7), WORDS))


def test_prefetch_takes_any_index_and_changes_nothing():
    assert_twins(lambda values, index: prefetch(values, index), product([NOISE, NOISE / 2], WORDS))
