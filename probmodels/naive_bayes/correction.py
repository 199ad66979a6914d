"""What ``tune`` adds to the Naive Bayes weights: a table learnt to tell the labels apart."""

from typing import Generic, Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Bools, Floats, Value, as_floats, locked, require, same_array
from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label, in_label_order
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.decisions import posteriors
from probmodels.naive_bayes.logarithms import log_thetas
from probmodels.naive_bayes.svm import Singles
from probmodels.smoothers import JelinekMercer
from probmodels.tokenizers import Vocabulary

# Smoothing towards the corpus treats a label of two texts and one of thousands alike.
_TOWARDS_CORPUS = JelinekMercer(0.5)
_RULED_OUT = -1e3  # Stands for a log probability of -inf, which cannot be averaged or subtracted.


def _singles(values: ArrayLike) -> Singles:
    if not (isinstance(values, np.ndarray) and values.dtype == np.float32):
        with np.errstate(over="ignore", under="ignore"):
            values = locked(as_floats(values, "a correction").astype(np.float32))
    singles: Singles = locked(values.copy()) if values.flags.writeable else values
    require(np.isfinite(singles), singles, "a correction", "it must be finite")
    return singles


@attrs.frozen(repr=False, unsafe_hash=False)
class Correction(Value, Generic[Label]):
    """(words, labels) ``weights`` and a ``bias`` for each label, which add to a model's scores.

    It names its own words and labels, so it stays right while the model's counts change.
    """

    labels: tuple[Label, ...]
    vocabulary: Vocabulary
    weights: Singles = attrs.field(converter=_singles, eq=same_array)
    bias: Singles = attrs.field(converter=_singles, eq=same_array)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.vocabulary, Vocabulary):
            raise InputTypeError("a correction's vocabulary must be a Vocabulary")
        if in_label_order(self.labels) != self.labels:
            raise InputError("a correction's labels must be a tuple, distinct and in order")
        shape = len(self.vocabulary), len(self.labels)
        if self.weights.shape != shape or self.bias.shape != shape[1:]:
            raise InputError(f"a correction needs weights of shape {shape}, and a bias a label")

    def within(self, vocabulary: Vocabulary) -> Self:
        """Without the words that ``vocabulary`` lacks."""
        if (known := vocabulary.ids(self.vocabulary) >= 0).all():
            return self
        words = self.vocabulary.subset(known)
        return attrs.evolve(self, vocabulary=words, weights=locked(self.weights[known]))

    def add_to(
        self, weights: Floats, bias: Floats, labels: tuple[Label, ...], vocabulary: Vocabulary
    ) -> Bools:
        """Add to a (vocabulary, labels) table and its bias. Tells which labels had a correction."""
        places = {label: place for place, label in enumerate(self.labels)}
        columns = np.array([places.get(label, -1) for label in labels])
        known = columns >= 0
        bias[known] += self.bias[columns[known]]

        def own(table: Singles) -> Singles:
            return table if labels == self.labels else table[:, columns] * known

        if vocabulary == self.vocabulary:
            weights += own(self.weights)
        else:
            rows = self.vocabulary.ids(vocabulary)
            weights[rows >= 0] += own(self.weights[rows[rows >= 0]])
        return np.asarray(known)

    def __hash__(self) -> int:
        return hash((self.labels, len(self.vocabulary)))

    def __repr__(self) -> str:
        return f"<Correction of {len(self.labels):,} labels, {len(self.vocabulary):,} words>"


def require_correction(correction: object) -> None:
    if correction is not None and not isinstance(correction, Correction):
        raise InputTypeError(f"correction must be a Correction or None, not {correction!r:.40}")


def admit_newcomers(
    weights: Floats, bias: Floats, counts: Counts[Label], corrected: Bools, temperature: float
) -> None:
    """Score the labels that came after the correction, which would otherwise always outvote them.

    Each takes the scores of the corrected labels that would have had its mean text, plus the
    Naive Bayes log odds of itself against those labels together. The prior odds count for half: in
    full, a small label wins little but its own texts, and without them it takes too many.
    """
    old, new = corrected & (counts.documents > 0), ~corrected & (counts.documents > 0)
    if not old.any() or not new.any():
        return
    table = np.maximum(weights[:, old], _RULED_OUT * temperature)
    others, size = (
        counts.cells.matrix.column_sums(old.astype(np.float64)),
        counts.documents[old].sum(),
    )
    for label in np.flatnonzero(new).tolist():
        words, documents = counts.cells.row(label), counts.documents[label]
        [shares] = posteriors((words / documents @ table + bias[old])[np.newaxis], temperature)
        logs = np.maximum(log_thetas(_TOWARDS_CORPUS, np.stack([others, words])), _RULED_OUT)
        weights[:, label] = table @ shares + temperature * (logs[:, 1] - logs[:, 0])
        bias[label] = bias[old] @ shares + temperature * np.log(documents / size) / 2
