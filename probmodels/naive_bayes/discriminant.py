"""An SVM for each label: on every fold for its held-out margins, and on the whole corpus."""

from typing import Generic

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, locked
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import HeldOut
from probmodels.naive_bayes.candidates import TrainingSet
from probmodels.naive_bayes.correction import Correction
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.svm import LANES, Features
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Union, Vocabulary, batches

_IDF_POWER = 0.75  # Between 0.5, which suits short noisy texts, and 1, which suits topics.


@attrs.frozen(eq=False)
class Discriminant(Generic[Label]):
    """The held-out margins, and the weights that the whole corpus gives."""

    held_out: HeldOut
    correction: Correction[Label]

    def times(self, factor: float) -> Correction[Label]:
        own, factor = self.correction, float(factor)
        return attrs.evolve(own, weights=locked(own.weights * factor), bias=own.bias * factor)


class Learner(Generic[Label]):
    """What SVMs of any C share. Each fold is its documents, and the words of the other folds."""

    def __init__(
        self,
        whole: TrainingSet[Label],
        weighting: Weighting,
        weighed: DocumentCounts,
        parts: Ints,
        folds: list[tuple[Ints, Ints]],
    ) -> None:
        self.weighting, self._whole = weighting, whole
        self._features = Features(weighed, _word_scales(weighed, parts))
        self._held_out = [documents for documents, _ in folds]
        self._fold_of, self._lengths = np.full(len(weighed), -1), np.ones((len(weighed), 1))
        for fold, (documents, words) in enumerate(folds):
            self._fold_of[documents] = fold
            if weighting.normalize:  # A model does so after dropping the words that it lacks.
                known = weighed.select(documents, words)
                self._lengths[documents, 0] = np.sqrt(known.row_sums(known.data**2))
        self._lengths[self._lengths == 0] = 1.0
        self._latest: tuple[float, Discriminant[Label]] | None = None

    def discriminant(self, cost: float) -> Discriminant[Label]:
        if self._latest is None or self._latest[0] != cost:
            self._latest = cost, self._learnt(cost)
        return self._latest[1]

    def _learnt(self, cost: float) -> Discriminant[Label]:
        whole, labels, last = self._whole, len(self._whole.labels), len(self._held_out)
        weights = np.empty((whole.raw.words, labels), np.float32)
        margins, biases = np.zeros((len(whole.raw), labels)), np.empty((last + 1, labels))
        # With two labels, one machine is the other's negative.
        distinct = 1 if labels == 2 and whole.also is None else labels
        machines = np.arange(distinct * (last + 1))
        for some in np.split(machines, machines[LANES::LANES]):
            label, fold = np.divmod(some, last + 1)  # The last fold holds nothing out.
            tested = self._fold_of[:, np.newaxis] == fold
            fit = self._features.machines(np.where(whole.members(label), 1, -1) * ~tested, cost)
            documents, lanes = np.nonzero(tested)
            margins[documents, label[lanes]] = fit.margins[documents, lanes]
            biases[fold, label] = fit.bias
            weights[:, label[fold == last]] = fit.weights[:, fold == last]
        if distinct < labels:
            for table in weights, margins, biases:
                table[:, 1] = -table[:, 0]
        margins /= self._lengths
        parts = [HeldOut(margins[d] + b, b) for d, b in zip(self._held_out, biases, strict=False)]
        correction = Correction(whole.labels, whole.vocabulary, locked(weights), biases[last])
        return Discriminant(HeldOut.joined(parts), correction)


def parts_of(texts: list[Doc], tokenizer: Tokenizer[Doc], whole: TrainingSet[Label]) -> Ints:
    """For each word, the part of a ``Union`` that gives it most often."""
    if not isinstance(tokenizer, Union):
        return np.zeros(whole.raw.words, np.int64)
    counts = [_occurrences(texts, part, whole.vocabulary) for part in tokenizer.tokenizers[:-1]]
    last = np.bincount(whole.raw.indices, whole.raw.data, whole.raw.words) - sum(counts)
    parts: Ints = np.argmax([*counts, last], axis=0)
    return parts


def _word_scales(weighed: DocumentCounts, parts: Ints) -> Floats:
    """A power of IDF, and then each part of a ``Union`` gets an equal share of the length.

    Otherwise a text's character n-grams, being ten times as many, would drown its words.
    """
    holders = np.bincount(weighed.indices, minlength=weighed.words)
    scales = (1 + np.log((1 + len(weighed)) / (1 + holders))) ** _IDF_POWER
    squares = np.bincount(weighed.indices, weighed.data**2, weighed.words) * scales**2
    balanced: Floats = scales / np.sqrt(np.bincount(parts, squares))[parts]
    return balanced


def _occurrences(texts: list[Doc], tokenizer: Tokenizer[Doc], vocabulary: Vocabulary) -> Floats:
    ids = np.concatenate([vocabulary.encode(tokenizer, batch)[0] for batch in batches(texts)])
    return np.bincount(ids, minlength=len(vocabulary)).astype(np.float64)
