"""Fitting a temperature, and an offset for each label, to scores of held-out documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.naive_bayes.folds import Evidence

# Gamma priors on the slopes, worth two documents in all. They keep the temperature finite and
# positive when held-out predictions are all right, or worse than chance.
_SLOPE_SHAPE, _SLOPE_RATE = 2.0, 0.25
# A Dirichlet prior on the offsets: so many empty texts, whose labels are as common as the corpus's.
# An offset that makes up for a label's low scores on long texts would hand it every short one.
_EMPTY_TEXTS = 20.0
_TREND_VARIANCE = 10.0
_MOST_STEPS = 50
_SETTLED = 1e-5  # Nats a document.


class Calibration(NamedTuple):
    """Probabilities are in proportion to exp((score + offset) / temperature)."""

    temperature: float
    offsets: Floats


class HeldOut(NamedTuple):
    """The (documents, labels) scores of texts that a model has not seen, and of an empty text."""

    scores: Floats
    empty: Floats

    @staticmethod
    def joined(folds: "Sequence[HeldOut]") -> "HeldOut":
        """The empty text gets its mean score, over the folds whose model has the label."""
        scores, empties = zip(*folds, strict=True)
        known = np.isfinite(empties)
        means = np.sum(empties, axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        return HeldOut(np.concatenate(scores), np.where(known.any(axis=0), means, -np.inf))


def calibrate(held_out: HeldOut, evidence: Evidence, fit_offsets: bool) -> Calibration:
    return blend([held_out], evidence, fit_offsets)[0]


def blend(
    parts: Sequence[HeldOut], evidence: Evidence, fit_offsets: bool
) -> tuple[Calibration, Floats]:
    """Calibrate the sum of several scores, each times a positive factor. The first factor is 1.

    It minimises the weighted log loss, which is convex, by Newton's method. SciPy's minimisers
    take longer to import (0.3 s) than a small corpus takes to tune. Only the first part may hold
    -inf.
    """
    (truth, weights, sizes), count = evidence, len(parts)
    labels = len(sizes)
    # No calibration can help a document whose label is impossible, such as a label's only one.
    usable = np.isfinite(parts[0].scores[np.arange(len(truth)), truth])
    if labels == 1 or not usable.any():
        return Calibration(1.0, np.zeros(labels)), np.ones(count)
    evidence = Evidence(truth[usable], weights[usable], sizes)
    loss = _Loss([HeldOut(scores[usable], empty) for scores, empty in parts], evidence, fit_offsets)
    point = np.append(np.ones(count), np.zeros(labels))
    value, probabilities = loss.at(point)
    for _ in range(_MOST_STEPS):
        step, expected_gain = loss.newton_step(point, probabilities)
        fall = (step[:count] / point[:count]).max()
        if expected_gain < _SETTLED * weights.sum():
            point -= step * (fall < 0.5)
            break
        step /= max(1.0, fall / 0.9)  # The slopes stay positive.
        for _ in range(_MOST_STEPS):
            if (reached := loss.at(point - step))[0] <= value:
                point, (value, probabilities) = point - step, reached
                break
            step /= 2
    slopes, intercepts = point[:count] / loss.scales, point[count:]
    temperature = float(1 / slopes[0])
    offsets = (intercepts - intercepts.mean()) * temperature
    return Calibration(temperature, offsets), slopes / slopes[0]


class _Loss:
    """The penalised loss of slopes × standardised scores + intercept, as a function of both.

    The last document is the empty text, whose weight is divided among the labels.
    """

    def __init__(self, parts: Sequence[HeldOut], evidence: Evidence, fit_offsets: bool) -> None:
        truth, weights, sizes = evidence
        # (parts, labels, documents), since sums over a few columns are slow.
        self._scores = scores = np.empty((len(parts), len(sizes), len(truth) + 1))
        for by_label, part in zip(scores, parts, strict=True):
            by_label[:, :-1], by_label[:, -1] = part.scores.T, part.empty
        possible = np.isfinite(scores[0])
        self._barrier = None if possible.all() else log(possible.astype(np.float64))
        empties = fit_offsets * _EMPTY_TEXTS * possible[:, -1] * sizes / sizes.sum()
        self._weights = np.append(weights, empties.sum())
        scores -= scores.mean(axis=1, where=possible, keepdims=True)
        scores[:, ~possible] = 0.0
        spreads = np.sqrt((scores**2 @ self._weights).mean(axis=1) / self._weights.sum())
        self.scales = np.where(spreads > 1e-9, spreads, 1.0)
        scores /= self.scales[:, np.newaxis, np.newaxis]
        self._shape = _SLOPE_SHAPE / len(parts)
        self._free = slice(None if fit_offsets else len(parts))
        # A label that is discounted or left out is rarer here than in the corpus. Allowing for
        # that, as in a case-control study, keeps it from passing for a fault of the model.
        tested = np.bincount(truth, weights, len(sizes))
        self._sampling = np.log((tested + 1) / (sizes + 1))
        # The true labels' logits add up to a linear function of the slopes and the intercepts.
        own = scores[:, truth, np.arange(len(truth))] @ weights + scores[..., -1] @ empties
        self._observed = np.append(own, tested + empties)
        # Each intercept is held near 0, but may follow what the labels share: a trend with their
        # size, or with their mean score. So a label with few documents borrows from the rest.
        means = scores @ self._weights / np.maximum(possible @ self._weights, 1)
        trends = np.stack([np.log(sizes + 1), *means], axis=1)
        trends -= trends.mean(axis=0)
        inner = np.linalg.inv(np.eye(trends.shape[1]) / _TREND_VARIANCE + trends.T @ trends)
        self._precision = np.eye(len(trends)) - trends @ inner @ trends.T

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The loss, and the probabilities as (labels, documents)."""
        slopes, intercepts = np.split(point, [len(self._scores)])
        logits = np.tensordot(slopes, self._scores, 1)
        logits += (intercepts + self._sampling)[:, np.newaxis]
        logits[:, -1] -= self._sampling
        if self._barrier is not None:
            logits += self._barrier
        peaks = logits.max(axis=0)
        logits -= peaks
        np.maximum(logits, -100.0, out=logits)  # Keeps later products clear of underflow.
        weights = np.exp(logits, out=logits)
        totals = weights.sum(axis=0)
        penalty = intercepts @ self._precision @ intercepts / 2
        penalty += (_SLOPE_RATE * slopes - self._shape * np.log(slopes)).sum()
        weights /= totals
        loss = self._weights @ (peaks + np.log(totals)) - self._observed @ point
        return float(loss + penalty), weights

    def newton_step(self, point: Floats, probabilities: Floats) -> tuple[Floats, float]:
        """What to subtract from ``point``, and the fall in loss that it should bring."""
        slopes, intercepts = np.split(point, [count := len(self._scores)])
        expected = np.einsum("ld,pld->pd", probabilities, self._scores)
        weighted = probabilities * self._weights
        terms, mass = weighted * self._scores, weighted.sum(axis=1)
        gradient = np.append(
            expected @ self._weights + _SLOPE_RATE - self._shape / slopes,
            mass + self._precision @ intercepts,
        )
        gradient -= self._observed
        variances = terms.reshape(count, -1) @ self._scores.reshape(count, -1).T
        variances += np.diag(self._shape / slopes**2) - expected * self._weights @ expected.T
        covariances = terms.sum(axis=2) - expected @ weighted.T
        # A matrix times its own transpose takes half the work of a general product.
        rooted = np.multiply(probabilities, np.sqrt(self._weights), out=weighted)
        among_labels = np.diag(mass) - rooted @ rooted.T + self._precision
        hessian = np.block([[variances, covariances], [covariances.T, among_labels]])
        step, free = np.zeros(len(point)), self._free
        step[free] = np.linalg.solve(hessian[free, free], gradient[free])
        return step, float(gradient @ step) / 2
