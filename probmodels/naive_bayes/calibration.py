"""Fitting a temperature, and an offset for each label, to scores of held-out documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, log
from probmodels.naive_bayes.folds import Evidence

# A gamma prior on the slope, worth a document or two. It keeps the temperature finite and positive
# when held-out predictions are all right, or worse than chance.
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
    """Minimise the weighted log loss, which is convex, by Newton's method.

    SciPy's minimisers take longer to import (0.3 s) than a small corpus takes to tune.
    """
    (scores, empty), (truth, weights, sizes) = held_out, evidence
    labels = scores.shape[1]
    # No calibration can help a document whose label is impossible, such as a label's only one.
    usable = np.isfinite(scores[np.arange(len(truth)), truth])
    if labels == 1 or not usable.any():
        return Calibration(1.0, np.zeros(labels))
    evidence = Evidence(truth[usable], weights[usable], sizes)
    loss = _Loss(HeldOut(scores[usable], empty), evidence, fit_offsets)
    point = np.append(1.0, np.zeros(labels))
    value, probabilities = loss.at(point)
    for _ in range(_MOST_STEPS):
        step, expected_gain = loss.newton_step(point, probabilities)
        if expected_gain < _SETTLED * weights.sum():
            point -= step * (step[0] < point[0] / 2)
            break
        for _ in range(_MOST_STEPS):
            if step[0] < point[0] and (reached := loss.at(point - step))[0] <= value:
                point, (value, probabilities) = point - step, reached
                break
            step /= 2
    temperature = float(loss.scale / point[0])
    return Calibration(temperature, (point[1:] - point[1:].mean()) * temperature)


class _Loss:
    """The penalised loss of slope × standardised score + intercept, as a function of both.

    The last document is the empty text, whose weight is divided among the labels.
    """

    def __init__(self, held_out: HeldOut, evidence: Evidence, fit_offsets: bool) -> None:
        truth, weights, sizes = evidence
        by_label = np.empty((len(sizes), len(truth) + 1))  # Sums over a few columns are slow.
        by_label[:, :-1], by_label[:, -1] = held_out.scores.T, held_out.empty
        possible = np.isfinite(by_label)
        self._barrier = None if possible.all() else log(possible.astype(np.float64))
        empties = fit_offsets * _EMPTY_TEXTS * possible[:, -1] * sizes / sizes.sum()
        self._weights = np.append(weights, empties.sum())
        shares = self._weights / self._weights.sum()
        centred = np.where(possible, by_label - by_label.mean(axis=0, where=possible), 0.0)
        spread = float(np.sqrt((centred**2 @ shares).mean()))
        self.scale = spread if spread > 1e-9 else 1.0
        self._scores = centred / self.scale
        self._free = slice(None) if fit_offsets else slice(1)
        # A label that is discounted or left out is rarer here than in the corpus. Allowing for
        # that, as in a case-control study, keeps it from passing for a fault of the model.
        tested = np.bincount(truth, weights, len(sizes))
        self._sampling = np.log((tested + 1) / (sizes + 1))
        # The true labels' logits add up to a linear function of the slope and the intercepts.
        own = weights @ self._scores[truth, np.arange(len(truth))] + empties @ self._scores[:, -1]
        self._observed = np.append(own, tested + empties)
        # Each intercept is held near 0, but may follow what the labels share: a trend with their
        # size, or with their mean score. So a label with few documents borrows from the rest.
        means = self._scores @ self._weights / np.maximum(possible @ self._weights, 1)
        trends = np.stack([np.log(sizes + 1), means], axis=1)
        trends -= trends.mean(axis=0)
        inner = np.linalg.inv(np.eye(2) / _TREND_VARIANCE + trends.T @ trends)
        self._precision = np.eye(len(trends)) - trends @ inner @ trends.T

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The loss, and the probabilities as (labels, documents)."""
        slope, intercepts = point[0], point[1:]
        logits = slope * self._scores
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
        penalty += _SLOPE_RATE * slope - _SLOPE_SHAPE * np.log(slope)
        weights /= totals
        loss = self._weights @ (peaks + np.log(totals)) - self._observed @ point
        return float(loss + penalty), weights

    def newton_step(self, point: Floats, probabilities: Floats) -> tuple[Floats, float]:
        """What to subtract from ``point``, and the fall in loss that it should bring."""
        terms = probabilities * self._scores
        expected = terms.sum(axis=0)
        variances = np.einsum("ld,ld->d", terms, self._scores) - expected**2
        mass = probabilities @ self._weights
        gradient = np.append(
            self._weights @ expected + _SLOPE_RATE - _SLOPE_SHAPE / point[0],
            mass + self._precision @ point[1:],
        )
        gradient -= self._observed
        hessian = np.zeros((len(point), len(point)))
        hessian[0, 0] = self._weights @ variances + _SLOPE_SHAPE / point[0] ** 2
        covariances = terms @ self._weights - probabilities @ (self._weights * expected)
        hessian[0, 1:] = hessian[1:, 0] = covariances
        # A matrix times its own transpose takes half the work of a general product.
        rooted = np.multiply(probabilities, np.sqrt(self._weights), out=terms)
        hessian[1:, 1:] = np.diag(mass) - rooted @ rooted.T + self._precision
        step, free = np.zeros(len(point)), self._free
        step[free] = np.linalg.solve(hessian[free, free], gradient[free])
        return step, float(gradient @ step) / 2
