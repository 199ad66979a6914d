"""From scores to probabilities, and from those to decisions: what every classifier shares."""

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Generic, TypeAlias

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.checks import as_number
from probmodels.errors import ImpossibleError, InputError, InputTypeError
from probmodels.labels import Label, place_of

#: Costs as a model keeps them: ``dict`` of these gives the mapping back.
CostPairs: TypeAlias = tuple[tuple[tuple[Label, Label], float], ...]
#: (truth, prediction): cost. Other mistakes cost 1, and other right answers 0.
Costs: TypeAlias = Mapping[tuple[Label, Label], float] | CostPairs[Label] | None


def settled_costs(costs: Costs[Label], labels: tuple[Label, ...]) -> CostPairs[Label]:
    """Checked costs, in the order of the labels."""
    items = () if costs is None else costs.items() if hasattr(costs, "items") else costs
    form = "costs must map (truth, prediction) to a number, as in {('ham', 'spam'): 20}"
    if not isinstance(items, Iterable):
        raise InputTypeError(f"{form}, not {costs!r}")
    places: dict[tuple[int, int], float] = {}
    for item in items:
        match item:
            case (tuple((Hashable() as truth, Hashable() as prediction)), cost):
                name = f"costs[{truth!r}, {prediction!r}]"
            case _:
                raise InputTypeError(f"{form}, but it holds {item!r}")
        if not 0 <= as_number(cost, name) < math.inf:
            raise InputError(f"{name} must be finite and 0 or more, not {cost}")
        try:
            places[place_of(truth, labels), place_of(prediction, labels)] = float(cost)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return tuple(((labels[i], labels[j]), cost) for (i, j), cost in sorted(places.items()))


def check_min_probability(min_probability: float | None) -> None:
    if min_probability is not None and not 0 <= as_number(min_probability, "min_probability") <= 1:
        raise InputError(f"min_probability must be from 0 to 1, not {min_probability}")


@attrs.frozen(slots=False, eq=False)
class Decider(Generic[Label]):
    """Decides on (items, labels) scores. ``start`` is the number of the first item, for errors."""

    labels: tuple[Label, ...]
    temperature: float = 1.0
    costs: CostPairs[Label] = ()
    item: str = "text"

    def probabilities(self, scores: Floats, start: int = 0) -> Floats:
        return tempered(scores, best_labels(scores, start, self.item), self.temperature)

    def columns(self, scores: Floats, start: int = 0) -> Ints:
        """The label of least expected cost, which without costs is the most probable."""
        if self.costs:
            return self.decided(scores, start)[1]
        return best_labels(scores, start, self.item)

    def decided(self, scores: Floats, start: int = 0) -> tuple[Floats, Ints]:
        """``probabilities`` and ``columns`` together."""
        best = best_labels(scores, start, self.item)
        probabilities = tempered(scores, best, self.temperature)
        if not self.costs:
            return probabilities, best
        truths, predictions, surcharges = self._surcharges
        savings = probabilities.copy()  # 1 - expected cost.
        with np.errstate(under="ignore"):
            savings[:, predictions] -= probabilities[:, truths] @ surcharges
        return probabilities, savings.argmax(axis=1)

    def named(self, columns: Ints) -> list[Label]:
        labels: list[Label] = self._labels[columns].tolist()
        return labels

    def confident(
        self, scores: Floats, start: int, min_probability: float | None
    ) -> list[Label | None]:
        """The decisions, with None for those whose label has less than ``min_probability``."""
        if min_probability is None:
            return list(self.named(self.columns(scores, start)))
        probabilities, columns = self.decided(scores, start)
        labels = self._labels[columns]
        labels[probabilities[np.arange(len(columns)), columns] < min_probability] = None
        decisions: list[Label | None] = labels.tolist()
        return decisions

    def top(self, scores: Floats, start: int, count: int) -> list[list[tuple[Label, float]]]:
        """Ranked by score, which still tells labels apart where their probabilities are all 0."""
        order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
        probabilities = np.take_along_axis(self.probabilities(scores, start), order, axis=1)
        pairs = list(zip(self.named(order.ravel()), probabilities.ravel().tolist(), strict=True))
        width = order.shape[1]
        return [pairs[first : first + width] for first in range(0, len(pairs), width)]

    @cached_property
    def _labels(self) -> np.ndarray[tuple[int], np.dtype[np.object_]]:
        return np.fromiter(self.labels, np.object_)

    @cached_property
    def _surcharges(self) -> tuple[Ints, Ints, Floats]:
        """The rows and columns that the costs name, and what they add there to a 0-1 loss."""
        places = {label: place for place, label in enumerate(self.labels)}
        truth, prediction = np.array([[places[a], places[b]] for (a, b), _ in self.costs]).T
        truths, rows = np.unique(truth, return_inverse=True)
        predictions, columns = np.unique(prediction, return_inverse=True)
        surcharges = np.zeros((len(truths), len(predictions)))
        surcharges[rows, columns] = np.array([c for _, c in self.costs]) - (truth != prediction)
        return truths, predictions, surcharges


def best_labels(scores: Floats, start: int = 0, item: str = "text") -> Ints:
    """Each row's best column, the first on a tie. ``start`` numbers the rows in errors."""
    best: Ints = scores.argmax(axis=1)
    require_possible(scores[np.arange(len(best)), best] == -np.inf, start, item)
    return best


def posteriors(scores: Floats, temperature: float, start: int = 0) -> Floats:
    """Probabilities in proportion to exp(score / temperature)."""
    return tempered(scores, best_labels(scores, start), temperature)


def tempered(scores: Floats, best: Ints, temperature: float) -> Floats:
    peaks = scores[np.arange(len(scores)), best]
    with np.errstate(under="ignore", over="ignore"):
        weights = scores - peaks[:, np.newaxis]
        weights /= temperature
        np.exp(weights, out=weights)
        weights /= np.einsum("dl->d", weights)[:, np.newaxis]  # Faster than sum on short rows.
    return weights


def require_possible(impossible: Bools, start: int, item: str = "text") -> None:
    if impossible.any():
        raise ImpossibleError(
            f"{item} {start + impossible.argmax()} has probability 0 under every label. "
            "Smoothing prevents this: train with a smoother such as AddLambda(1.0)"
        )
