from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose

from probmodels.errors import InputError, InputTypeError, PluginError
from probmodels.smoothers import (
    AbsoluteDiscounting,
    AddLambda,
    Dirichlet,
    GoodTuring,
    JelinekMercer,
    MaximumLikelihood,
    WittenBell,
    smooth,
)

FRACTIONAL = [AddLambda(0.5), WittenBell(), AbsoluteDiscounting(), Dirichlet(3), JelinekMercer()]
COUNTS = np.array([[3.0, 1, 0, 0], [0, 2, 2, 4]])
SHAPES = array_shapes(max_dims=3, max_side=6)


@pytest.mark.parametrize(
    ("smoother", "first_row"),
    [
        (MaximumLikelihood(), "3/4 1/4 0 0"),
        (AddLambda(), "4/8 2/8 1/8 1/8"),
        (AddLambda(0.5), "7/12 3/12 1/12 1/12"),
        (WittenBell(), "7/12 3/12 1/12 1/12"),
        (AbsoluteDiscounting(0.5), "11/16 3/16 1/16 1/16"),
        (Dirichlet(6), "9/20 5/20 2/20 4/20"),
        (JelinekMercer(0.25), "15/24 6/24 1/24 2/24"),
    ],
)
def test_worked_example(smoother, first_row):
    assert_allclose(smooth(smoother, COUNTS)[0], [float(Fraction(p)) for p in first_row.split()])


def test_maximum_likelihood_recovers_a_die():
    rolls = np.array([100.0, 50, 50, 100, 50, 50])
    assert MaximumLikelihood()(rolls).tolist() == [1 / 4, 1 / 8, 1 / 8, 1 / 4, 1 / 8, 1 / 8]


@pytest.mark.parametrize("seed", range(5))
def test_good_turing_agrees_with_nltk(seed):
    from nltk.probability import FreqDist, SimpleGoodTuringProbDist

    draws = np.random.default_rng(seed).zipf(1.3, 20_000)
    counts = np.bincount(draws[draws < 5000], minlength=5000)
    seen = FreqDist({word: int(count) for word, count in enumerate(counts) if count})
    peer = SimpleGoodTuringProbDist(seen, bins=5000)
    assert_allclose(smooth(GoodTuring(), counts), [peer.prob(word) for word in range(5000)])


def test_good_turing_refuses_fractions():
    with pytest.raises(InputError, match=r"counts\[0, 1\] is 0.5.*whole counts"):
        GoodTuring()(np.array([[1, 0.5]]))


@pytest.mark.parametrize("smoother", [*FRACTIONAL, GoodTuring()], ids=repr)
@given(counts=arrays(np.int64, SHAPES, elements=st.sampled_from([0, 0, 1, 1, 2, 3, 50])))
def test_nothing_is_impossible(smoother, counts):
    probabilities = smooth(smoother, counts)
    assert (probabilities > 0).all()
    assert_allclose(probabilities.sum(axis=-1), 1, rtol=1e-12)


@pytest.mark.parametrize("smoother", [*FRACTIONAL, MaximumLikelihood()], ids=repr)
@given(counts=arrays(np.float64, SHAPES, elements=st.floats(0, 1e9)))
def test_fractional_counts_give_valid_rows(smoother, counts):
    with np.errstate(all="raise"):
        assert_allclose(smooth(smoother, counts).sum(axis=-1), 1, rtol=1e-9)


@pytest.mark.parametrize("smoother", [Dirichlet(), JelinekMercer()], ids=repr)
def test_an_empty_context_backs_off_to_the_others(smoother):
    assert_allclose(smoother(np.array([[3.0, 1], [0, 0]]))[1], [0.75, 0.25])


@pytest.mark.parametrize(
    ("result", "complaint"),
    [
        ("0.5", "a str"),
        (None, "a NoneType"),
        (np.full(4, 0.25), r"shape \(4,\)"),
        (COUNTS * np.nan, "nan"),
        (COUNTS - 1, "-1"),
        (COUNTS, "sums to 8"),
    ],
)
def test_a_broken_plugin_is_named(result, complaint):
    def broken(counts):
        return result

    with pytest.raises(PluginError, match=f"broken.*{complaint}"):
        smooth(broken, COUNTS)


def test_a_class_is_not_a_smoother():
    with pytest.raises(PluginError, match="instance"):
        smooth(AddLambda, COUNTS)


def test_a_plugin_may_work_in_place():
    def in_place(counts):
        counts /= counts.sum(axis=-1, keepdims=True)
        return counts

    counts = COUNTS.copy()
    smooth(in_place, counts)
    assert (counts == COUNTS).all()


@pytest.mark.parametrize("kind", [AddLambda, AbsoluteDiscounting, Dirichlet, JelinekMercer])
def test_settings_are_checked(kind):
    for value in (-1, np.nan, np.inf):
        with pytest.raises(InputError, match="must be"):
            kind(value)
    with pytest.raises(InputTypeError, match="a number"):
        kind("1")
