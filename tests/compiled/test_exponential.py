import math
from decimal import Decimal, localcontext

import numpy as np
import pytest

from probmodels.compiled import Kernel
from probmodels.compiled.exponential import exponentiate, split_exp

rng = np.random.default_rng(0)
# Halfway between two powers, the series is furthest from its centre.
HALFWAY = (np.arange(-1100, 1100, 37) + 0.5) * math.log(2)
EDGES = [0.0, -0.0, 5e-324, 1e-17, -1e-17, 1.0, -1.0, math.log(2), -708.4, -745.2, 709.8]
LOGS = np.concatenate(
    [EDGES, HALFWAY, *(rng.uniform(-reach, reach, 300) for reach in (1, 750, 1e5))]
)


def split_each(logs, digits, powers):
    for cell in range(len(logs)):
        digits[cell], powers[cell] = split_exp(logs[cell])


def split(function):
    digits, powers = np.empty((2, len(LOGS)))
    function(LOGS, digits, powers)
    return digits.tolist(), powers.tolist()


def test_compiled_it_is_its_twin():
    assert split(Kernel(split_each, on_disk=False)) == split(split_each)


@pytest.mark.parametrize(
    "function",
    [split_each, Kernel(split_each, fastmath=("contract",), on_disk=False)],
    ids=["python", "fused"],
)
def test_it_is_within_two_ulp(function):
    with localcontext(prec=50):
        for log, digits, power in zip(LOGS.tolist(), *split(function), strict=True):
            exact = Decimal(log).exp() / Decimal(2) ** Decimal(power)
            assert power.is_integer()
            assert abs(Decimal(digits) - exact) <= 2 * math.ulp(digits), log


def test_a_table_is_exponentiated_in_place_and_tells_of_tiny_weights():
    logs = np.append(np.linspace(-500, 0, 101), [-np.inf, -700.0])
    cells = logs.copy()
    assert exponentiate(cells, -650.0)
    np.testing.assert_allclose(cells, np.append(np.exp(logs[:-1]), 0), rtol=1e-15)
    assert not exponentiate(logs[:-1].copy(), -650.0)
