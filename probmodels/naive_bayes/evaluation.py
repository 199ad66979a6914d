"""How well a classifier's predictions and probabilities match known labels."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import as_number
from probmodels.display import html_table, text_table
from probmodels.errors import InputError
from probmodels.evaluation import ConfusionTable, Tally
from probmodels.labels import Label, place_of
from probmodels.naive_bayes.curves import Curve, Rankings
from probmodels.naive_bayes.decisions import Costs, settled_costs
from probmodels.naive_bayes.labelled import Doc, labelled_batches
from probmodels.naive_bayes.scorer import Scorer
from probmodels.tokenizers import Batch
from probmodels.workers import in_order

_BINS = 10
_SCORES_AT_ONCE = 1 << 19
_LEAST_PROBABILITY = np.finfo(np.float64).eps
_HEADER = ("label", "precision", "recall", "F1")


class ReliabilityBin(NamedTuple):
    """Predictions whose probability lies in (low, high]: their mean, and the share right."""

    low: float
    high: float
    documents: int
    confidence: float
    accuracy: float


class Outcomes(NamedTuple):
    """For each document: the right column, the predicted one, the probabilities and losses."""

    truth: Ints
    predicted: Ints
    probabilities: Floats
    log_loss: Floats
    squared_error: Floats

    @staticmethod
    def of(truth: Ints, probabilities: Floats, predicted: Ints) -> "Outcomes":
        """A ``truth`` past the last column is a label that the model does not have."""
        rows, known = np.arange(len(truth)), truth < probabilities.shape[1]
        right = probabilities[rows, truth * known] * known
        with np.errstate(under="ignore"):
            squared_error = np.einsum("dl,dl->d", probabilities, probabilities) - 2 * right + 1
        log_loss = -np.log(np.maximum(right, _LEAST_PROBABILITY))
        return Outcomes(truth, predicted, probabilities, log_loss, squared_error)

    def weighted(self, weights: Floats) -> "Outcomes":
        return self._replace(
            log_loss=weights * self.log_loss, squared_error=weights * self.squared_error
        )


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class Evaluation(ConfusionTable[Label]):
    """``log_loss`` floors probabilities at 2.2e-16, and ``brier_score`` sums over the labels.

    ``reliability`` has those of ten equal bins that hold a prediction. It judges the likeliest
    label, whatever the costs. ``coverage`` is the curve of ``predict``'s ``min_probability``: its
    ``precision`` is the accuracy of the answers that are given.
    """

    log_loss: float
    brier_score: float
    reliability: tuple[ReliabilityBin, ...]
    coverage: Curve
    _curves: tuple[tuple[Label, Curve], ...]
    _noun: str

    @staticmethod
    def of(tally: Tally[Label], parts: Iterable[Outcomes]) -> "Evaluation[Label]":
        """Add up outcomes whose columns are the numbers of the tally's labels."""
        bins = np.zeros((3, _BINS))
        loss = squared_error = 0.0
        answers, by_label = Rankings(1), Rankings(tally.known)
        for part in parts:
            truth, predicted, probabilities = part[:3]
            tally.add(truth, predicted)
            rows, likeliest = np.arange(len(truth)), probabilities.argmax(axis=1)
            by_label.add(probabilities, truth)
            answers.add(probabilities[rows, predicted, np.newaxis], truth - predicted)
            confidence = probabilities[rows, likeliest]
            places = np.clip(np.ceil(confidence * _BINS) - 1, 0, _BINS - 1).astype(np.int64)
            amounts = None, confidence, truth == likeliest
            bins += [np.bincount(places, amount, _BINS) for amount in amounts]
            loss += float(part.log_loss.sum())
            squared_error += float(part.squared_error.sum())
        reliability = tuple(
            ReliabilityBin(i / _BINS, (i + 1) / _BINS, int(size), confidence / size, right / size)
            for i, (size, confidence, right) in enumerate(bins.T.tolist())
            if size
        )
        table, documents = tally.table(), float(bins[0].sum())
        [coverage] = answers.curves(corners_only=False)
        curves = tuple(zip(tally.index.labels, by_label.curves(corners_only=True), strict=False))
        losses = loss / documents, squared_error / documents
        return Evaluation(*table, *losses, reliability, coverage, curves, tally.items)

    @property
    def documents(self) -> int:
        return self._items

    @property
    def calibration_error(self) -> float:
        """The gap between confidence and accuracy, averaged over the bins by their documents."""
        gaps = (abs(b.confidence - b.accuracy) * b.documents for b in self.reliability)
        return sum(gaps) / self.documents

    @property
    def curves(self) -> dict[Label, Curve]:
        """Each of the model's labels against the rest, if the data has both kinds."""
        return {label: c for label, c in self._curves if c.hits[-1] and c.false_alarms[-1]}

    @property
    def roc_auc(self) -> dict[Label, float]:
        return {label: curve.roc_auc for label, curve in self.curves.items()}

    @property
    def average_precision(self) -> dict[Label, float]:
        return {label: curve.average_precision for label, curve in self.curves.items()}

    def curve(self, label: Label) -> Curve:
        """One of ``curves``, or an error that says why there is none."""
        place_of(label, self.labels)
        if label not in (curves := self.curves):
            raise InputError(
                f"{label!r} has no curve: the model must know it, and the data have items both "
                "with it and without"
            )
        return curves[label]

    def threshold(
        self,
        *,
        precision: float | None = None,
        recall: float | None = None,
        coverage: float | None = None,
        label: Label | None = None,
    ) -> float:
        """The ``min_probability`` that gives at least this ``precision``, or this ``coverage``.

        With ``label``, it is a threshold on that label's own probability, for a ``precision`` or a
        ``recall``. A precision is met with the most hits, and the others with the fewest items.
        """
        other = ("coverage", coverage) if label is None else ("recall", recall)
        name, wanted = other if precision is None else ("precision", precision)
        if wanted is None or [precision, recall, coverage].count(None) != 2:
            raise InputError("pass precision= or coverage=; or, with label=, precision= or recall=")
        if not 0 <= as_number(wanted, name) <= 1:
            raise InputError(f"{name} must be from 0 to 1, not {wanted}")
        curve = self.coverage if label is None else self.curve(label)
        reached: Floats = getattr(curve, name)
        if not len(enough := np.flatnonzero(reached >= wanted)):
            raise InputError(
                f"no threshold gives a {name} of {wanted}: at best {reached.max():.4f}"
            )
        best = 0 if precision is None else curve.hits[enough].argmax()
        return float(curve.thresholds[enough[best]])

    def total_cost(self, costs: Costs[Label]) -> float:
        """What the predictions cost in all, where mistakes that ``costs`` does not name cost 1."""
        total = float(self.documents - self._totals[0].sum())
        counts = {(self.labels[i], self.labels[j]): n for i, j, n in self._cells.T.tolist()}
        for (truth, predicted), cost in settled_costs(costs, self.labels):
            total += (cost - (truth != predicted)) * counts.get((truth, predicted), 0)
        return total

    def __repr__(self) -> str:
        return f"{self._caption()}\n{text_table((*_HEADER, self._noun), self.by_label())}"

    def _repr_html_(self) -> str:
        return html_table(self._caption(), (*_HEADER, self._noun), self.by_label())

    def _caption(self) -> str:
        return (
            f"accuracy {self.accuracy:.2%} on {self.documents:,} {self._noun}, "
            f"log loss {self.log_loss:.4f}, calibration error {self.calibration_error:.4f}"
        )


def evaluate(
    scorer: Scorer[Label, Doc], texts: Iterable[Doc], labels: Iterable[Label], workers: int
) -> Evaluation[Label]:
    def jobs() -> Iterator[tuple[Batch[Doc], Ints]]:
        """With many labels a batch is cut up, since its scores would fill the memory."""
        size = max(_SCORES_AT_ONCE // len(scorer.labels), 1)
        for batch, truth, _ in labelled_batches(texts, labels, None, tally.index):
            if len(batch) <= size:
                yield batch, truth
                continue
            for at in range(0, len(batch), size):
                part = Batch(batch.source[at : at + size], (batch.start or 0) + at, batch.name)
                yield part, truth[at : at + size]

    def outcomes(job: tuple[Batch[Doc], Ints]) -> Outcomes:
        batch, truth = job
        scores = scorer.scores(scorer.counted(batch))
        return Outcomes.of(truth, *scorer.decider.decided(scores, batch.start or 0))

    tally = Tally(scorer.labels, "labels", "documents")
    return Evaluation.of(tally, in_order(outcomes, jobs(), workers))
