"""Where to draw the line in held-out probabilities, for the best F1."""

import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.labels import Label
from probmodels.naive_bayes.decisions import CostPairs

_POWERS = np.arange(-5, 31) / 20
_NEIGHBOURS = np.array([1, 2, 3, 2, 1])  # F1 on few texts is jagged, so near powers share a vote.
_BORROWED_TEXTS = 4.0
_STEPS = 8


def macro_f1_costs(
    probabilities: Floats, truth: Ints, labels: tuple[Label, ...]
) -> CostPairs[Label]:
    """Costs under which a label's probability counts in proportion to a power of its rarity.

    One power for all labels cannot overfit as a threshold each would. A right answer that costs
    1 - w scales its label's probability by w, which takes one cost a label and not one a pair.
    """
    sizes = np.bincount(truth, minlength=len(labels))
    rarity = 1 / (sizes + 1)

    def macro_f1(power: float) -> float:
        predicted = (probabilities * rarity**power).argmax(axis=1)
        involved = sizes + np.bincount(predicted, minlength=len(labels))
        hits = np.bincount(truth, predicted == truth, len(labels))
        return float((2 * hits[involved > 0] / involved[involved > 0]).mean())

    if np.ptp(sizes) == 0:
        return ()
    scores = np.convolve(np.pad(list(map(macro_f1, _POWERS)), 2, "edge"), _NEIGHBOURS, "valid")
    worth = rarity ** _POWERS[np.lexsort((abs(_POWERS), -scores))[0]]
    costs = zip(labels, (1 - worth / worth.max()).tolist(), strict=True)
    return tuple(((label, label), cost) for label, cost in costs if cost)


def f1_thresholds(probabilities: Floats, truth: Bools, by_label: bool) -> Floats:
    """For (documents, labels) tables: one threshold for micro F1, or each label's for macro F1.

    The best threshold on calibrated probabilities is half the F1 that it reaches (Lipton and
    others 2014). That is steadier than a search, and a rare label borrows from the rest.
    """
    thresholds = np.full(truth.shape[1], 0.5)
    for _ in range(_STEPS):
        given = probabilities > thresholds
        hits, involved = (given & truth).sum(axis=0), given.sum(axis=0) + truth.sum(axis=0)
        thresholds[:] = pooled = hits.sum() / involved.sum() if hits.any() else thresholds / 2
        if by_label:
            thresholds = (hits + _BORROWED_TEXTS * pooled) / (involved + _BORROWED_TEXTS)
    return thresholds
