"""How well a classifier's predictions and probabilities match known labels."""

from collections.abc import Iterable
from typing import NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.display import html_table, text_table
from probmodels.evaluation import ConfusionTable, Tally
from probmodels.labels import Label
from probmodels.naive_bayes.labelled import Doc, labelled_batches
from probmodels.naive_bayes.scorer import Scorer
from probmodels.tokenizers import Batch
from probmodels.workers import in_order

_BINS = 10
_LEAST_PROBABILITY = np.finfo(np.float64).eps
_HEADER = ("label", "precision", "recall", "F1", "documents")


class ReliabilityBin(NamedTuple):
    """Predictions whose probability lies in (low, high]: their mean, and the share right."""

    low: float
    high: float
    documents: int
    confidence: float
    accuracy: float


class Outcomes(NamedTuple):
    """For each document: the right column, the predicted one, its probability and the losses."""

    truth: Ints
    predicted: Ints
    confidence: Floats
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
        return Outcomes(truth, predicted, probabilities[rows, predicted], log_loss, squared_error)

    def weighted(self, weights: Floats) -> "Outcomes":
        return self._replace(
            log_loss=weights * self.log_loss, squared_error=weights * self.squared_error
        )


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class Evaluation(ConfusionTable[Label]):
    """``log_loss`` floors probabilities at 2.2e-16, and ``brier_score`` sums over the labels.

    ``reliability`` has those of ten equal bins that hold a prediction.
    """

    log_loss: float
    brier_score: float
    reliability: tuple[ReliabilityBin, ...]

    @staticmethod
    def of(tally: Tally[Label], parts: Iterable[Outcomes]) -> "Evaluation[Label]":
        """Add up outcomes whose columns are the numbers of the tally's labels."""
        bins = np.zeros((3, _BINS))
        loss = squared_error = 0.0
        for part in parts:
            tally.add(part.truth, part.predicted)
            places = np.clip(np.ceil(part.confidence * _BINS) - 1, 0, _BINS - 1).astype(np.int64)
            amounts = None, part.confidence, part.truth == part.predicted
            bins += [np.bincount(places, amount, _BINS) for amount in amounts]
            loss += float(part.log_loss.sum())
            squared_error += float(part.squared_error.sum())
        reliability = tuple(
            ReliabilityBin(i / _BINS, (i + 1) / _BINS, int(size), confidence / size, right / size)
            for i, (size, confidence, right) in enumerate(bins.T.tolist())
            if size
        )
        table, documents = tally.table(), float(bins[0].sum())
        return Evaluation(*table, loss / documents, squared_error / documents, reliability)

    @property
    def documents(self) -> int:
        return int(self.confusion.sum())

    @property
    def calibration_error(self) -> float:
        """The gap between confidence and accuracy, averaged over the bins by their documents."""
        gaps = (abs(b.confidence - b.accuracy) * b.documents for b in self.reliability)
        return sum(gaps) / self.documents

    def __repr__(self) -> str:
        return f"{self._caption()}\n{text_table(_HEADER, self.by_label())}"

    def _repr_html_(self) -> str:
        return html_table(self._caption(), _HEADER, self.by_label())

    def _caption(self) -> str:
        return (
            f"accuracy {self.accuracy:.2%} on {self.documents:,} documents, "
            f"log loss {self.log_loss:.4f}, calibration error {self.calibration_error:.4f}"
        )


def evaluate(
    scorer: Scorer[Label, Doc], texts: Iterable[Doc], labels: Iterable[Label], workers: int
) -> Evaluation[Label]:
    def outcomes(job: tuple[Batch[Doc], Ints, Floats]) -> Outcomes:
        batch, truth, _ = job
        scores = scorer.scores(scorer.counted(batch))
        return Outcomes.of(truth, *scorer.decider.decided(scores, batch.start or 0))

    tally = Tally(scorer.labels, "labels", "documents")
    jobs = labelled_batches(texts, labels, None, tally.index)
    return Evaluation.of(tally, in_order(outcomes, jobs, workers))
