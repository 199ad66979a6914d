"""Hamilton's (1989) business cycle: an AR(4) about a mean that switches, on the public engine.

A quarter's growth depends on five regimes, its own and the last four, so those are the state.

Usage: python examples/hamilton.py [FILE]
"""

import sys
from itertools import product

import numpy as np
from scipy.optimize import minimize

from probmodels import HMM
from probmodels.arrays import Floats, log
from probmodels.emissions import Gaussian, Regression
from probmodels.files import read_numbers
from probmodels.semirings import SumProduct
from probmodels.trellis import Trellis

LAGS = 4
#: Each state's regimes, latest first; and which states can follow which.
REGIMES = np.array(list(product((0, 1), repeat=LAGS + 1)))
FOLLOWS = (REGIMES[:, np.newaxis, :-1] == REGIMES[np.newaxis, :, 1:]).all(axis=2)


def trellis(parameters: Floats, growth: Floats) -> Trellis:
    means, leave_odds, log_variance, slopes = np.split(parameters, [2, 4, 5])
    leave = 1 / (1 + np.exp(-leave_odds))
    moves = np.array([[1 - leave[0], leave[0]], [leave[1], 1 - leave[1]]])
    weights = np.append(1, -slopes)
    windows = np.lib.stride_tricks.sliding_window_view(growth, LAGS + 1)[:, ::-1]
    shocks = (windows @ weights)[:, np.newaxis] - means[REGIMES] @ weights
    scores = -(shocks**2 / np.exp(log_variance) + log_variance + np.log(2 * np.pi)) / 2
    stationary = leave[::-1] / leave.sum()
    start = stationary[REGIMES[:, -1]] * moves[REGIMES[:, 1:], REGIMES[:, :-1]].prod(axis=1)
    return Trellis(scores, log(FOLLOWS * moves[np.ix_(REGIMES[:, 0], REGIMES[:, 0])]), log(start))


def simulated(quarters: int = 800) -> Floats:
    cycle = HMM("stationary", [[0.75, 0.25], [0.1, 0.9]], Gaussian([-0.5, 1.2], [1e-12, 1e-12]))
    noise = HMM([1], [[1]], Regression([[0, 0.1, 0, -0.2, -0.2]], [0.3], lags=LAGS))
    means = cycle.sample(quarters, seed=0).observations.astype(np.float64)
    return means + noise.sample(quarters, seed=1).observations.astype(np.float64)


growth = read_numbers(sys.argv[1]) if len(sys.argv) > 1 else simulated()
guess = np.array([*np.quantile(growth, [0.1, 0.7]), -1, -2, np.log(growth.var() / 2), 0, 0, 0, 0])
fit = minimize(lambda parameters: -trellis(parameters, growth).total(SumProduct()), guess)

print(f"Log-likelihood {-fit.fun:.4f}")
print(f"Mean growth {fit.x[0]:.4f} in recession, and {fit.x[1]:.4f} in expansion")
recession = trellis(fit.x, growth).posteriors() @ (REGIMES[:, 0] == 0)
print(f"In recession for {np.count_nonzero(recession > 0.5)} of {len(recession)} quarters")
