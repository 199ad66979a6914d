"""The ranges that parameters lie in, each with its map to and from unconstrained numbers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Bools, Floats, every, exp, log


class Constraint(NamedTuple):
    to_vector: Callable[[Floats], Floats]
    #: From the vector and the present value, which gives the shape and any structural zeros.
    from_vector: Callable[[Floats, Floats], Floats]


def _free_cells(table: Floats) -> tuple[Bools, Floats]:
    """All but the zeros and each row's first possible cell; and that cell's probability."""
    possible = table > 0
    first = np.take_along_axis(table, possible.argmax(axis=-1, keepdims=True), axis=-1)
    return possible & (possible.cumsum(axis=-1) > 1), first


def _log_ratios(table: Floats) -> Floats:
    if every(table):
        logs = np.log(table)
        return (logs[..., 1:] - logs[..., :1]).ravel()
    free, first = _free_cells(table)
    return (log(table) - log(first))[free]


@np.errstate(under="ignore")
def _softmax(vector: Floats, table: Floats) -> Floats:
    if every(table):
        logs = np.zeros(table.shape)
        logs[..., 1:] = vector.reshape(*table.shape[:-1], table.shape[-1] - 1)
    else:
        logs = np.where(table > 0, 0.0, -np.inf)
        logs[_free_cells(table)[0]] = vector
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    softmax: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return softmax


def _log_cholesky(matrices: Floats) -> Floats:
    rows, columns = np.tril_indices(matrices.shape[-1])
    entries: Floats = np.linalg.cholesky(matrices)[:, rows, columns].astype(np.float64)
    entries[:, rows == columns] = log(entries[:, rows == columns])
    return entries.ravel()


def _covariances(vector: Floats, matrices: Floats) -> Floats:
    rows, columns = np.tril_indices(matrices.shape[-1])
    factors, diagonal = np.zeros(matrices.shape), np.arange(matrices.shape[-1])
    factors[:, rows, columns] = vector.reshape(len(matrices), -1)
    factors[:, diagonal, diagonal] = exp(factors[:, diagonal, diagonal])
    return factors @ factors.mT


def _inside(chances: Floats) -> Bools:
    return (chances > 0) & (chances < 1)


def _logits(chances: Floats) -> Floats:
    inside = chances[_inside(chances)]
    return log(inside / (1 - inside))


def _chances(vector: Floats, present: Floats) -> Floats:
    chances = present.copy()
    chances[_inside(present)] = exp(-np.logaddexp(0.0, -vector))
    return chances


def tied(constraint: Constraint) -> Constraint:
    """For a parameter whose rows are all one."""
    return Constraint(
        lambda value: constraint.to_vector(value[:1]),
        lambda vector, value: constraint.from_vector(vector, value[:1]).repeat(len(value), axis=0),
    )


REAL = Constraint(np.ravel, lambda vector, present: vector.reshape(present.shape))
POSITIVE = Constraint(
    lambda values: log(values).ravel(), lambda vector, present: exp(vector).reshape(present.shape)
)
#: Single probabilities. One that is 0 or 1 stays so.
UNIT = Constraint(_logits, _chances)
#: Rows of probabilities, whose zeros stay zero.
SIMPLEX = Constraint(_log_ratios, _softmax)
COVARIANCE = Constraint(_log_cholesky, _covariances)
