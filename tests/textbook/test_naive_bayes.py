import itertools
import math

import pytest
from scipy.stats import multinomial

from probmodels.errors import InputError, InputTypeError, UnderflowError

# Importing `test` also shows that pytest leaves it alone.
from probmodels.textbook import (
    estimate_pi,
    estimate_theta,
    multinomial_log_probability,
    multinomial_probability,
    test,
    vocabulary,
)

DATA = [list("abbd"), list("acd"), list("acdca"), list("cce")]
LABELS = ["class1", "class1", "class2", "class2"]
DIE = [1 / 4, 1 / 8, 1 / 8, 1 / 4, 1 / 8, 1 / 8]


def test_worked_example():
    vocab, pi = vocabulary(DATA), estimate_pi(LABELS)
    theta = estimate_theta(DATA, LABELS, vocab)
    assert vocab == set("abcde")
    assert pi == {"class1": 0.5, "class2": 0.5}
    assert theta["class2"] == {"a": 3 / 13, "b": 1 / 13, "c": 5 / 13, "d": 2 / 13, "e": 2 / 13}
    assert test(theta, pi, vocab, [list("ddaz"), []]) == [
        [
            (pytest.approx(-4.852030263919617), "class1"),
            (pytest.approx(-5.903088603156555), "class2"),
        ],
        [(math.log(0.5), "class1"), (math.log(0.5), "class2")],
    ]


def test_theta_covers_exactly_the_given_vocabulary():
    assert estimate_theta(DATA, LABELS, {"b", "z"})["class1"] == {"b": 3 / 4, "z": 1 / 4}


def test_mistakes_are_named():
    with pytest.raises(InputTypeError, match="list of tokens"):
        vocabulary(["not split"])
    with pytest.raises(InputTypeError, match="list of tokens"):
        estimate_theta(["not split"], ["x"], {"not"})
    with pytest.raises(InputError, match="no entry for 'b'"):
        test({"x": {"a": 1.0}}, {"x": 1.0}, {"a", "b"}, [])
    with pytest.raises(InputError, match=r"counts\[1\] is 0.5"):
        multinomial_probability([1, 0.5], [0.5, 0.5])
    with pytest.raises(InputError, match="1 counts but 6"):
        multinomial_probability([1], DIE)


@pytest.mark.parametrize(
    ("ones", "fives", "wanted"), [(1, 1, 1 / 16), (2, 1, 3 / 128), (5, 2, 21 / 65536)]
)
def test_rolls_in_any_order(ones, fives, wanted):
    assert multinomial_probability([ones, 0, 0, 0, fives, 0], DIE) == wanted


def test_all_outcomes_sum_to_one():
    outcomes = (c for c in itertools.product(range(6), repeat=4) if sum(c) == 5)
    assert sum(multinomial_probability(c, [0.2, 0, 0.3, 0.5]) for c in outcomes) == pytest.approx(1)


def test_many_rolls():
    counts = [1000, 500, 510, 990, 500, 500]
    assert multinomial_probability(counts, DIE) == pytest.approx(multinomial.pmf(counts, 4000, DIE))
    assert multinomial_log_probability([2000, 0], [0.5, 0.5]) == pytest.approx(-2000 * math.log(2))
    with pytest.raises(UnderflowError, match="multinomial_log_probability"):
        multinomial_probability([2000, 0], [0.5, 0.5])
