"""How well predictions match known labels."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Generic, NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, Value, locked, require_memory, same_array
from probmodels.display import Cell, html_table, text_table
from probmodels.errors import InputError, LimitError
from probmodels.naive_bayes.bags import Bags
from probmodels.naive_bayes.labels import Doc, Label, LabelIndex, labelled_batches
from probmodels.naive_bayes.scorer import Scorer, best_labels, tempered
from probmodels.tokenizers import Batch
from probmodels.workers import in_order

if TYPE_CHECKING:
    from probmodels.naive_bayes.model import NaiveBayes

_BINS = 10
_UNKNOWN_LABELS_ALLOWED = 3_000
_LEAST_PROBABILITY = np.finfo(np.float64).eps
_HEADER = ("label", "precision", "recall", "F1", "documents")


def _locked(confusion: Ints) -> Ints:
    return locked(np.array(confusion, np.int64))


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
class Evaluation(Value, Generic[Label]):
    """``confusion[i, j]`` counts the documents of ``labels[i]`` that were given ``labels[j]``.

    ``labels`` has those of the model and of the data. A ratio with nothing to divide by is 0.
    ``log_loss`` floors probabilities at 2.2e-16, and ``brier_score`` sums over the labels.
    ``reliability`` has those of ten equal bins that hold a prediction.
    """

    labels: tuple[Label, ...]
    confusion: Ints = attrs.field(eq=same_array, converter=_locked)
    log_loss: float
    brier_score: float
    reliability: tuple[ReliabilityBin, ...]

    @staticmethod
    def of(index: LabelIndex[Label], parts: Iterable[Outcomes]) -> "Evaluation[Label]":
        """Add up outcomes whose columns are the numbers of ``index``, which may yet grow."""
        confusion = np.zeros((0, 0), np.int64)
        bins = np.zeros((3, _BINS))
        loss = squared_error = 0.0
        for part in parts:
            if (new := len(index.labels) - len(confusion)) > 0:
                size = len(index.labels)
                require_memory(32 * size**2, f"a confusion matrix of {size:,} labels")
                confusion = np.pad(confusion, (0, new))
            np.add.at(confusion, (part.truth, part.predicted), 1)
            places = np.clip(np.ceil(part.confidence * _BINS) - 1, 0, _BINS - 1).astype(np.int64)
            amounts = None, part.confidence, part.truth == part.predicted
            bins += [np.bincount(places, amount, _BINS) for amount in amounts]
            loss += float(part.log_loss.sum())
            squared_error += float(part.squared_error.sum())
        if not (documents := int(confusion.sum())):
            raise InputError("there are no documents to evaluate on")
        reliability = tuple(
            ReliabilityBin(i / _BINS, (i + 1) / _BINS, int(size), confidence / size, right / size)
            for i, (size, confidence, right) in enumerate(bins.T.tolist())
            if size
        )
        labels, places = index.ordered()
        order = np.argsort(places)
        confusion = confusion[np.ix_(order, order)]
        return Evaluation(
            labels, confusion, loss / documents, squared_error / documents, reliability
        )

    @property
    def documents(self) -> int:
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float:
        return int(self.confusion.trace()) / self.documents

    @property
    def support(self) -> dict[Label, int]:
        """The number of documents that truly have each label."""
        return dict(zip(self.labels, self.confusion.sum(axis=1).tolist(), strict=True))

    @property
    def precision(self) -> dict[Label, float]:
        return self._right_out_of(self.confusion.sum(axis=0))

    @property
    def recall(self) -> dict[Label, float]:
        return self._right_out_of(self.confusion.sum(axis=1))

    @property
    def f1(self) -> dict[Label, float]:
        return self._right_out_of(self._involved / 2)

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the labels that occur in the data or the predictions."""
        return sum(self.f1.values()) / int(np.count_nonzero(self._involved))

    @property
    def calibration_error(self) -> float:
        """The gap between confidence and accuracy, averaged over the bins by their documents."""
        gaps = (abs(b.confidence - b.accuracy) * b.documents for b in self.reliability)
        return sum(gaps) / self.documents

    @cached_property
    def _involved(self) -> Ints:
        involved: Ints = self.confusion.sum(axis=0) + self.confusion.sum(axis=1)
        return involved

    def _right_out_of(self, totals: Ints | Floats) -> dict[Label, float]:
        ratios = self.confusion.diagonal() / np.where(totals, totals, 1)
        return dict(zip(self.labels, ratios.tolist(), strict=True))

    def __repr__(self) -> str:
        return f"{self._caption()}\n{text_table(_HEADER, self._rows())}"

    def _repr_html_(self) -> str:
        return html_table(self._caption(), _HEADER, self._rows())

    def _caption(self) -> str:
        return (
            f"accuracy {self.accuracy:.2%} on {self.documents:,} documents, "
            f"log loss {self.log_loss:.4f}, calibration error {self.calibration_error:.4f}"
        )

    def _rows(self) -> list[Sequence[Cell]]:
        columns = self.precision, self.recall, self.f1, self.support
        return [(str(label), *(column[label] for column in columns)) for label in self.labels]


def evaluate(
    model: "NaiveBayes[Label, Doc]",
    scorer: Scorer,
    texts: Iterable[Doc],
    labels: Iterable[Label],
    workers: int,
) -> Evaluation[Label]:
    index = LabelIndex(model.labels)
    most_unknown = max(len(model.labels), _UNKNOWN_LABELS_ALLOWED)

    def outcomes(job: tuple[Batch[Doc], Ints, Floats]) -> Outcomes:
        batch, truth, _ = job
        if truth.max() >= len(model.labels) + most_unknown:
            raise LimitError(
                f"over {most_unknown:,} of these labels, such as {index.labels[truth.max()]!r}, "
                "are not the model's: are they ids or texts, and not classes?"
            )
        encoded = model.counts.vocabulary.encode(model.tokenizer, batch)
        scores = scorer.scores(Bags.of(encoded))
        best = best_labels(scores, batch.start or 0)
        return Outcomes.of(truth, tempered(scores, best, model.temperature), best)

    jobs = labelled_batches(texts, labels, None, index)
    evaluation = Evaluation.of(index, in_order(outcomes, jobs, workers))
    if not evaluation.confusion[[label in model.labels for label in evaluation.labels]].any():
        raise InputError(
            f"none of these labels, such as {index.labels[len(model.labels)]!r}, is one of the "
            f"model's, such as {model.labels[0]!r}"
        )
    return evaluation
