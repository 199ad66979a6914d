"""Each loop runs compiled on whole vectors, and as plain Python one lane at a time."""

import operator

import numpy as np
import pytest

from probmodels.compiled import Kernel
from probmodels.compiled.lanes import (
    any_lane,
    binary_exponent,
    choose,
    gather,
    lane,
    load,
    local,
    power_of_two,
    repeated,
    scatter,
    spread,
    spread_each,
    store,
)

TINY, HUGE = np.finfo(float).smallest_normal, np.finfo(float).max
EDGES = [0.0, -0.0, 1.0, -1.0, 1 + 2**-52, 5e-324, TINY, HUGE, -HUGE, np.inf, -np.inf, np.nan]
FLOATS = np.concatenate([EDGES, np.random.default_rng(0).normal(size=20) * np.logspace(-9, 9, 20)])
#: Every pair of them.
LEFT, RIGHT = (grid.ravel() for grid in np.meshgrid(FLOATS, FLOATS))
COMPARISONS = operator.lt, operator.gt, operator.ne

each_width = pytest.mark.parametrize("width", [1, 2, 8])


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)
    numbers = expected == expected  # A NaN's sign means nothing.
    assert found[numbers].tobytes() == expected[numbers].tobytes()


def assert_twins(loop, width, blank, *inputs):
    """``loop(width)`` is a function of its output and its inputs."""
    found, expected = blank.copy(), blank.copy()
    Kernel(loop(width), on_disk=False)(found, *inputs)
    with np.errstate(all="ignore"):
        loop(1)(expected, *inputs)
    assert not np.array_equal(expected, blank, equal_nan=True)
    assert_same_bits(found, expected)


def copying(width):
    def loop(out, cells):
        # Neither place is aligned, and the cells on both sides are left alone.
        for at in range(0, 16, width):
            store(out, at + 1, load(cells, at + 3, width))
        store(out, 18, load(cells, 2))

    return loop


@each_width
@pytest.mark.parametrize("shape", [(32,), (2, 32)], ids=["floats", "pairs"])
def test_load_and_store(width, shape):
    cells = np.resize(np.append(np.roll(FLOATS, 3), FLOATS[::-1]), shape)
    assert_twins(copying, width, np.full((*shape[:-1], 21), 7.0), cells)


@pytest.mark.parametrize("width", [1, 8])
@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.int32, np.int64])
def test_integers_are_stored_in_narrower_cells(width, kind):
    limits = np.iinfo(kind)
    cells = np.random.default_rng(0).integers(limits.min, limits.max, 32)
    cells[3:6] = limits.min, limits.max, 0
    assert_twins(copying, width, np.full(21, 7, kind), cells)


@each_width
@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (FLOATS, np.float64),
        (np.stack([FLOATS, FLOATS[::-1]]), np.float64),
        (np.array([0, 1, 127, 128, 255], np.uint8), np.int64),
        (np.array([0, -1, -(2**31), 2**31 - 1], np.int32), np.int64),
    ],
    ids=["floats", "pairs", "unsigned", "signed"],
)
def test_spread(width, cells, kind):
    def spreading(width):
        def loop(out, cells):
            for at in range(0, out.shape[-1], width):
                store(out, at, spread(load(cells, at // 8), width))

        return loop

    assert_twins(spreading, width, np.full_like(cells.repeat(8, axis=-1), 7, kind), cells)


@pytest.mark.parametrize(("width", "count"), [(1, 1), (8, 1), (2, 4), (8, 4)])
def test_slots_side_by_side_hold_what_each_would_alone(width, count):
    def loop(each, again, cells):
        store(each, 0, spread_each(cells, 1, count, width))
        store(again, 0, repeated(load(cells, 5, width), count))

    each, again = np.zeros((2, count * width))
    Kernel(loop, on_disk=False)(each, again, FLOATS)
    slots, lanes = np.divmod(np.arange(count * width), width)
    twins = [spread_each(FLOATS, 1 + slot, 1, 1) for slot in slots]
    assert_same_bits(each, np.array(twins))
    assert_same_bits(again, np.array([repeated(load(FLOATS, 5 + at), count) for at in lanes]))


@pytest.mark.parametrize(("count", "slots"), [(1, 1), (3, 1), (1, 8), (2, 8), (4, 8), (8, 8)])
@pytest.mark.parametrize("kind", [np.int64, np.uint8])
def test_rows_are_gathered_transposed_and_scattered_back(count, slots, kind):
    def loop(lanes, back, cells, rows):
        found = gather(cells, rows, 11, 2, count, slots)
        for at in range(count * slots):
            store(lanes, at, lane(found, at))
        scatter(back, rows, 11, 2, found, slots)

    table, rows = np.arange(1, 133).reshape(12, 11), np.array([5, 0, 11, 3, 3, 8, 1, 9][:slots])
    lanes, back, expected = np.zeros(count * slots, int), *np.zeros((2, 12, 11), kind)
    Kernel(loop, on_disk=False)(lanes, back.ravel(), table.ravel(), rows)
    expected[rows, 2 : 2 + count] = table[rows, 2 : 2 + count]
    assert lanes.tolist() == table[rows, 2 : 2 + count].T.ravel().tolist()
    assert back.tolist() == expected.tolist()


@pytest.mark.parametrize("width", [2, 8])
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul])
def test_arithmetic_on_two_vectors_and_on_a_vector_and_a_number(width, operation):
    def computing(width):
        def loop(out, left, right):
            for at in range(0, len(left), width):
                a = load(left, at, width)
                store(out, at, operation(a, load(right, at, width)))
                store(out, len(left) + at, operation(a, right[at // 8 * 8]))

        return loop

    assert_twins(computing, width, np.full(2 * len(LEFT), 7.0), LEFT, RIGHT)


@each_width
@pytest.mark.parametrize("compare", COMPARISONS)
def test_comparisons_choose_floats_and_integers(width, compare):
    def choosing(width):
        def loop(out, left, right):
            for at in range(0, len(left), width):
                a, b = load(left, at, width), load(right, at, width)
                store(out, at, choose(compare(a, b), a, b))
                store(out, len(left) + at, choose(compare(a, right[at // 8 * 8]), a, b))

        return loop

    def pointing(width):
        def loop(out, left, right):
            for at in range(0, len(left), width):
                holds = compare(load(left, at, width), load(right, at, width))
                store(out, at, choose(holds, spread(255, width), spread(0, width)))

        return loop

    assert_twins(choosing, width, np.full(2 * len(LEFT), 7.0), LEFT, RIGHT)
    assert_twins(pointing, width, np.full(len(LEFT), 7, np.uint8), LEFT, RIGHT)


@each_width
def test_any_lane_of_two_conditions(width):
    def searching(width):
        def loop(out, cells):
            for at in range(0, len(cells), width):
                value = load(cells, at, width)
                out[at // 8] |= any_lane((value < 1.0) & (value != 0.0))

        return loop

    # Each edge alone in each lane, among lanes that meet only one condition.
    cells = np.array([np.where(np.eye(8), edge, rest) for edge in EDGES for rest in (0.0, 2.0)])
    assert_twins(searching, width, np.zeros(cells.size // 8, bool), cells.ravel())


@pytest.mark.parametrize("length", [0, 8])
@pytest.mark.parametrize("cells", [FLOATS, FLOATS.reshape(2, 16), np.arange(32)], ids=np.shape)
def test_local_cells_are_apart_from_their_model_unless_there_are_none(length, cells):
    def staging(width):
        def loop(out, cells):
            held = local(out, length)
            for at in range(0, 8, width):
                store(held, at, load(cells, at, width))
            for at in range(8):
                store(out, 8 + at, load(held, 7 - at))

        return loop

    assert_twins(staging, 4, np.full_like(cells, 7), cells)


POWERS = np.ldexp(1.0, np.arange(-1022, 1024))
NORMAL = np.concatenate([POWERS, np.nextafter(POWERS[1:], 0), np.nextafter(POWERS, np.inf)])


@each_width
@pytest.mark.parametrize(
    ("function", "values"),
    [
        (power_of_two, [*range(-1100, 1024), -0.0, -(2.0**52), -HUGE, -np.inf, np.nan]),
        (binary_exponent, [0.0, HUGE, *NORMAL]),
    ],
    ids=["power_of_two", "binary_exponent"],
)
def test_exponents(width, function, values):
    def applying(width):
        def loop(out, cells):
            for at in range(0, len(cells), width):
                store(out, at, function(load(cells, at, width)))

        return loop

    cells = np.resize(values, 8 * len(values))
    assert_twins(applying, width, np.full(len(cells), 7.0), cells)
