import math

import attrs
import numpy as np
import pytest
from numpy.testing import assert_allclose

from probmodels.errors import PluginError, ProbModelsError
from probmodels.semirings import Counting, LogSum, SumProduct, Tropical
from probmodels.trellis import Compiled, Trellis
from tests.enumeration import Enumeration, random_logs


class Spellings:
    """Sets of strings, joined end to end: ``times`` does not commute."""

    zero, one = frozenset(), frozenset([""])

    def plus(self, a, b):
        return a | b

    def times(self, a, b):
        return frozenset(x + y for x in a for y in b)

    def lift(self, log_weight):
        return frozenset([chr(ord("a") + round(log_weight))])


class Paths(Spellings):
    def lift(self, log_weight):
        return self.one


@attrs.frozen
class Tempered:
    heat: float
    zero = 0.0
    one = 1.0

    def plus(self, a, b):
        return a + b

    def times(self, a, b):
        return a * b

    def lift(self, log_weight):
        return math.exp(log_weight / self.heat)


class Cheapest:
    zero, one = math.inf, 0
    plus = staticmethod(lambda a, b: min(a, b))

    def times(self, a, b):
        return a + b

    def lift(self, log_weight):
        return -log_weight

    def prefers(self, a, b):
        return a < b


def random_trellis(seed, changing=False):
    rng = np.random.default_rng(seed)
    shapes = (4, 3), (3, 3, 3) if changing else (3, 3), (3,), (3,)
    arrays = [random_logs(rng, *shape, zeros=0.1) for shape in shapes]
    return Trellis(*arrays), Enumeration(*arrays)


def test_products_keep_time_order_in_both_passes():
    trellis = Trellis([[1], [3], [5]], [[[2]], [[4]]], [0], [6])
    assert trellis.total(Spellings()) == {"abcdefg"}
    assert trellis.forward(Spellings()) == [[{"ab"}], [{"abcd"}], [{"abcdef"}]]
    assert trellis.backward(Spellings()) == [[{"cdefg"}], [{"efg"}], [{"g"}]]


@pytest.mark.parametrize("changing", [False, True])
def test_marks_tell_a_semiring_which_arc_it_is_on(changing):
    def mark(step, source, target):
        return frozenset([f"{step}:{source}>{target} "])

    trellis, truth = random_trellis(1, changing)
    spelt = {
        "".join(f"{t}:{path[t - 1] if t else None}>{path[t]} " for t in range(4))
        for path in truth.weights
    }
    assert len(spelt) > 5
    assert trellis.total(Paths(), mark=mark) == spelt
    before, after = trellis.forward(Paths(), mark=mark)[1], trellis.backward(Paths(), mark=mark)[1]
    assert frozenset().union(*map(Paths().times, before, after)) == spelt


def test_a_users_semiring_gets_exactly_its_own_arithmetic():
    trellis = Trellis(np.full((3, 1), -400.0), [[0.0]])
    assert trellis.total(Tempered(1)) == 0.0
    assert trellis.total(SumProduct()) == pytest.approx(-1200)


def test_a_float_semiring_compiles_unchanged():
    tempered, cheapest = Compiled(Tempered(2.0)), Compiled(Cheapest())
    for seed in range(6):
        trellis, truth = random_trellis(seed, changing=seed % 2)
        total = sum(math.exp(weight / 2) for weight in truth.ranked)
        assert trellis.total(tempered) == trellis.total(Tempered(2.0)) == pytest.approx(total)
        assert_allclose(trellis.backward(tempered), trellis.backward(Tempered(2.0)))
        if truth.weights:
            path, cost = trellis.best_path(cheapest)
            assert -cost == pytest.approx(truth.best) == truth.weights[tuple(path)]


def test_a_semiring_that_breaks_the_protocol_is_named():
    class Wordy(Cheapest):
        def lift(self, log_weight):
            return float(len(open.__name__))

    trellis, _ = random_trellis(0)
    with pytest.raises(PluginError, match="LogSum has no `prefers`"):
        trellis.best_path(LogSum())
    with pytest.raises(PluginError, match=r"pass Tropical\(\)"):
        trellis.total(Tropical)
    with pytest.raises(PluginError, match="Spellings is not a semiring over floats"):
        Compiled(Spellings())
    with pytest.raises(PluginError, match="Counting is not a semiring over floats"):
        Compiled(Counting())
    with pytest.raises(PluginError, match="Wordy cannot be compiled"):
        trellis.total(Compiled(Wordy()))
    with pytest.raises(ProbModelsError, match="LogSum or Tropical"):
        trellis.total(SumProduct(), mark=lambda *arc: 1.0)
