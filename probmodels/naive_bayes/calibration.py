"""Fitting a temperature, and an offset for each label, to scores of held-out documents."""

from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints, exp, log

# A gamma prior on the slope, worth a document or two. It keeps the temperature finite and positive
# when held-out predictions are all right, or worse than chance.
_SLOPE_SHAPE, _SLOPE_RATE = 2.0, 0.25
_TREND_VARIANCE = 10.0
_MOST_STEPS = 50
_SETTLED = 1e-5  # Nats a document.


class Calibration(NamedTuple):
    """Probabilities are in proportion to exp((score + offset) / temperature)."""

    temperature: float
    offsets: Floats


def calibrate(scores: Floats, truth: Ints, fit_offsets: bool) -> Calibration:
    """Minimise the log loss of (documents, labels) scores, which is convex, by Newton's method."""
    labels = scores.shape[1]
    # No calibration can help a document whose label is impossible, such as a label's only one.
    usable = np.isfinite(scores[np.arange(len(truth)), truth])
    if labels == 1 or not usable.any():
        return Calibration(1.0, np.zeros(labels))
    loss = _Loss(scores[usable], truth[usable], fit_offsets)
    point = np.append(1.0, np.zeros(labels))
    value, probabilities = loss.at(point)
    for _ in range(_MOST_STEPS):
        step, expected_gain = loss.newton_step(point, probabilities)
        if expected_gain < _SETTLED * len(truth):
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
    """The penalised loss of slope × standardised score + intercept, as a function of both."""

    def __init__(self, scores: Floats, truth: Ints, fit_offsets: bool) -> None:
        by_label = np.ascontiguousarray(scores.T)  # Sums over a few labels are slow the other way.
        possible = np.isfinite(by_label)
        self._barrier = None if possible.all() else log(possible.astype(np.float64))
        centred = np.where(possible, by_label - by_label.mean(axis=0, where=possible), 0.0)
        self.scale = float(centred.std()) if centred.std() > 1e-9 else 1.0
        self._scores = centred / self.scale
        self._truth = truth, np.arange(len(truth))
        self._sizes = np.bincount(truth, minlength=len(by_label))
        self._free = slice(None) if fit_offsets else slice(1)
        # Each intercept is held near 0, but may follow what the labels share: a trend with their
        # size, or with their mean score. So a label with few documents borrows from the rest.
        means = self._scores.sum(axis=1) / np.maximum(possible.sum(axis=1), 1)
        trends = np.stack([np.log(self._sizes + 1), means], axis=1)
        trends -= trends.mean(axis=0)
        inner = np.linalg.inv(np.eye(2) / _TREND_VARIANCE + trends.T @ trends)
        self._precision = np.eye(len(trends)) - trends @ inner @ trends.T

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The loss, and the probabilities as (labels, documents)."""
        slope, intercepts = point[0], point[1:]
        logits = slope * self._scores + intercepts[:, np.newaxis]
        if self._barrier is not None:
            logits += self._barrier
        logits -= logits.max(axis=0)
        weights = exp(np.maximum(logits, -100.0))  # Keeps later products clear of underflow.
        totals = weights.sum(axis=0)
        penalty = intercepts @ self._precision @ intercepts / 2
        penalty += _SLOPE_RATE * slope - _SLOPE_SHAPE * np.log(slope)
        weights /= totals
        return float(np.log(totals).sum() - logits[self._truth].sum() + penalty), weights

    def newton_step(self, point: Floats, probabilities: Floats) -> tuple[Floats, float]:
        """What to subtract from ``point``, and the fall in loss that it should bring."""
        expected = np.einsum("ld,ld->d", probabilities, self._scores)
        spread = probabilities * (self._scores - expected)
        mass = probabilities.sum(axis=1)
        gradient = np.append(
            (expected - self._scores[self._truth]).sum() + _SLOPE_RATE - _SLOPE_SHAPE / point[0],
            mass - self._sizes + self._precision @ point[1:],
        )
        hessian = np.zeros((len(point), len(point)))
        hessian[0, 0] = np.vdot(spread, self._scores) + _SLOPE_SHAPE / point[0] ** 2
        hessian[0, 1:] = hessian[1:, 0] = spread.sum(axis=1)
        hessian[1:, 1:] = np.diag(mass) - probabilities @ probabilities.T + self._precision
        step, free = np.zeros(len(point)), self._free
        step[free] = np.linalg.solve(hessian[free, free], gradient[free])
        return step, float(gradient @ step) / 2
