"""An interest rate that follows its own past in two regimes: estimates, errors and a forecast.

Usage: python examples/switching_regimes.py [FILE COLUMN [COVARIATE]...]
"""

import sys

from probmodels import HMM
from probmodels.emissions import Regression
from probmodels.files import read_frame
from probmodels.hmm import fit_hmm, summarize
from probmodels.tables import Table

if len(sys.argv) > 2:
    table, (column, *covariates) = read_frame(sys.argv[1]), sys.argv[2:]
else:
    rule = Regression([[0.5, 0.6], [1.0, 0.9]], variances=[0.25, 0.25], lags=1)
    economy = HMM("stationary", [[0.95, 0.05], [0.1, 0.9]], rule)
    column, covariates = "rate", []
    table = Table((economy.sample(1000, seed=0).observations,), (column,))

emission = {column: Regression.on(*covariates, lags=1, tied=True)}
model = fit_hmm([table], 2, emission, start="stationary", smoother=None).model
print(summarize(model, [table]))
print("\nThe chance of each regime now:", model.filtered(table)[-1].round(3))

held = {name: [table[name][-1]] * 4 for name in covariates}
print("\nThe next four steps, if nothing else changes:")
print(model.forecast(table, 4, future=held or None))
