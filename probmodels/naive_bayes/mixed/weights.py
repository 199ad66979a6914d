"""Fitting a weight to each column's held-out scores, and an offset to each label.

Columns that repeat one another then share a vote, and one that says nothing gets none.
"""

from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, log_sum_exp

# Normal priors. The weights are held near their mean, which is held, more loosely, near 1.
_SPREAD_PRECISION, _MEAN_PRECISION, _OFFSET_PRECISION = 4.0, 1.0, 0.125
# Among more columns than rows, some seem to help in every fold by chance: the prior must be firmer.
_CROWDING = 15.0
_MOST_STEPS = 300


class Weighing(NamedTuple):
    """``loss`` is the penalised log loss of all the rows, and ``logits`` are (labels, rows)."""

    weights: Floats
    offsets: Floats
    loss: float
    logits: Floats


def row_losses(logits: Floats, truth: Ints) -> Floats:
    return log_sum_exp(logits.T) - logits[truth, np.arange(len(truth))]


@np.errstate(under="ignore")
def weighed(scores: Floats, base: Floats, truth: Ints, fit_offsets: bool) -> Weighing:
    """Minimise the log loss of ``base`` + weights · ``scores`` + offsets, which is convex.

    ``scores`` are finite, and (columns, labels, rows). No weight is below 0.
    """
    from scipy.optimize import minimize

    columns, labels, rows = scores.shape
    spread = _SPREAD_PRECISION + _CROWDING * columns / rows
    firmness = _OFFSET_PRECISION * labels
    flat, own = scores.reshape(columns, labels * rows), truth * rows + np.arange(rows)
    sizes = np.bincount(truth, minlength=labels)
    # The search is in units that make every direction about equally steep.
    squares = np.einsum("cn,cn->c", flat, flat) / labels**2
    units = 1 / np.sqrt(np.append(squares + spread, sizes / 4 + firmness))

    def logits_at(point: Floats) -> Floats:
        logits: Floats = (point[:columns] @ flat).reshape(labels, rows) + base
        logits += point[columns:, np.newaxis]
        return logits

    def loss_and_gradient(scaled: Floats) -> tuple[float, Floats]:
        weights, offsets = np.split(point := scaled * units, [columns])
        logits = logits_at(point)
        logits -= logits.max(axis=0)
        errors = np.exp(np.maximum(logits, -100.0))  # Keeps later products clear of underflow.
        totals = errors.sum(axis=0)
        loss = np.log(totals).sum() - logits.ravel()[own].sum()
        errors /= totals
        errors.ravel()[own] -= 1
        mean = weights.sum() / max(columns, 1)
        pull = spread * (weights - mean)
        loss += pull @ (weights - mean) / 2 + _MEAN_PRECISION * (mean - 1) ** 2 / 2
        loss += firmness * offsets @ offsets / 2
        pull += _MEAN_PRECISION * (mean - 1) / max(columns, 1)
        slopes = flat @ errors.ravel() + pull, errors.sum(axis=1) + firmness * offsets
        return float(loss), np.concatenate(slopes) * units

    free = (None, None) if fit_offsets else (0, 0)
    found = minimize(
        loss_and_gradient,
        np.zeros(columns + labels),
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * columns + [free] * labels,
        options={"maxiter": _MOST_STEPS, "ftol": 1e-7, "gtol": 0.02},
    )
    point = found.x * units
    return Weighing(point[:columns], point[columns:], float(found.fun), logits_at(point))
