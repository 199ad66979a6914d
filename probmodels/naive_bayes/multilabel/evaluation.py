"""How well predicted sets of labels match the known ones."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints, exp, locked, same_array
from probmodels.display import html_table, text_table
from probmodels.errors import InputError
from probmodels.evaluation import LabelScores
from probmodels.labels import Label, LabelIndex
from probmodels.naive_bayes.sums import Also

_WORST_LOSS = -np.log(np.finfo(np.float64).eps)
_HEADER = ("label", "precision", "recall", "F1", "documents")


@attrs.frozen(repr=False, unsafe_hash=False)
class MultiLabelEvaluation(LabelScores[Label]):
    """For each label, ``counts`` has the texts rightly given it, all given it, and all having it.

    ``accuracy`` is the share of texts whose whole set is right. The losses sum over the labels.
    """

    labels: tuple[Label, ...]
    counts: Ints = attrs.field(eq=same_array)
    documents: int
    accuracy: float
    log_loss: float
    brier_score: float

    @staticmethod
    def of(
        index: LabelIndex[Label], parts: Iterable[tuple[Floats, Bools, Also]]
    ) -> "MultiLabelEvaluation[Label]":
        """From log odds, decisions and the truth. ``index`` numbers the model's labels first."""
        counts, totals, known = np.zeros((3, len(index.labels)), np.int64), np.zeros(4), 0
        for logits, given, (documents, numbers) in parts:
            counts = np.pad(counts, ((0, 0), (0, len(index.labels) - counts.shape[1])))
            foreign = numbers >= (known := given.shape[1])
            truth = np.zeros(given.shape, np.bool_)
            truth[documents[~foreign], numbers[~foreign]] = True
            counts[:2, :known] += (given & truth).sum(axis=0), given.sum(axis=0)
            counts[2] += np.bincount(numbers, minlength=counts.shape[1])
            right = (given == truth).all(axis=1)
            right[documents[foreign]] = False
            against: Floats = np.where(truth, -logits, logits)
            errors = logistic(against)
            losses = np.minimum(
                np.maximum(against, 0) + np.log1p(exp(-np.abs(against))), _WORST_LOSS
            )
            sums = (
                losses.sum() + _WORST_LOSS * foreign.sum(),
                np.vdot(errors, errors) + foreign.sum(),
            )
            totals += len(right), right.sum(), *sums
        if not totals[0]:
            raise InputError("there are no documents to evaluate on")
        if counts[2].any() and not counts[2, :known].any():
            raise InputError(
                f"none of these labels, such as {index.labels[known]!r}, is one of the model's, "
                f"such as {index.labels[0]!r}"
            )
        labels, places = index.ordered()
        means = (totals[1:] / totals[0]).tolist()
        return MultiLabelEvaluation(
            labels, locked(counts[:, np.argsort(places)]), int(totals[0]), *means
        )

    @property
    def _totals(self) -> Sequence[Ints]:
        return tuple(self.counts)

    @property
    def micro_precision(self) -> float:
        return int(self.counts[0].sum()) / (int(self.counts[1].sum()) or 1)

    @property
    def micro_recall(self) -> float:
        return int(self.counts[0].sum()) / (int(self.counts[2].sum()) or 1)

    @property
    def micro_f1(self) -> float:
        """The F1 of all pairs of a text and a label together, in which common labels weigh most."""
        return 2 * int(self.counts[0].sum()) / (int(self.counts[1:].sum()) or 1)

    def __repr__(self) -> str:
        return f"{self._caption()}\n{text_table(_HEADER, self.by_label())}"

    def _repr_html_(self) -> str:
        return html_table(self._caption(), _HEADER, self.by_label())

    def _caption(self) -> str:
        return (
            f"micro F1 {self.micro_f1:.4f}, macro F1 {self.macro_f1:.4f}, "
            f"whole set right for {self.accuracy:.2%} of {self.documents:,} documents"
        )


def logistic(logits: Floats) -> Floats:
    """Probabilities from log odds."""
    with np.errstate(over="ignore", under="ignore"):
        probabilities: Floats = 1 / (1 + np.exp(-logits))
    return probabilities
