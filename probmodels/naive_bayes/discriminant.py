"""An SVM for each label: on every fold for its held-out margins, and on the whole corpus."""

from typing import Generic

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, locked
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import HeldOut
from probmodels.naive_bayes.candidates import TrainingSet
from probmodels.naive_bayes.correction import Correction
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.svm import LANES, Features
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Union, Vocabulary, batches

_IDF_POWER = 0.75  # Between 0.5, which suits short noisy texts, and 1, which suits topics.


@attrs.frozen(eq=False)
class Discriminant(Generic[Label]):
    held_out: HeldOut
    correction: Correction[Label]

    @staticmethod
    def of(
        whole: TrainingSet[Label],
        features: Features,
        folds: list[tuple[Ints, Floats]],
        cost: float,
    ) -> "Discriminant[Label]":
        """Each fold is its documents, and the factor by which their values grow when tested."""
        labels, count = len(whole.labels), len(folds) + 1
        fold_of = np.full(len(whole.raw), -1)
        for number, (documents, _) in enumerate(folds):
            fold_of[documents] = number
        weights = np.empty((whole.raw.words, labels), np.float32)
        margins, biases = np.empty((len(fold_of), labels)), np.empty((count, labels))
        # With two labels, one machine is the other's negative.
        distinct = 1 if labels == 2 and whole.also is None else labels
        for machines in np.split(
            np.arange(distinct * count), range(LANES, distinct * count, LANES)
        ):
            label, fold = np.divmod(machines, count)  # The last fold holds nothing out.
            tested = fold_of[:, np.newaxis] == fold
            signs = (whole.members(label) * np.int8(2) - np.int8(1)) * ~tested
            fit = features.machines(signs, cost)
            documents, lanes = np.nonzero(tested)
            margins[documents, label[lanes]] = fit.margins[documents, lanes]
            biases[fold, label] = fit.bias
            weights[:, label[fold == len(folds)]] = fit.weights[:, fold == len(folds)]
        if distinct < labels:
            for table in weights, margins, biases:
                table[:, 1] = -table[:, 0]
        parts = [
            HeldOut(margins[documents] * growth[:, np.newaxis] + bias, bias)
            for (documents, growth), bias in zip(folds, biases, strict=False)
        ]
        correction = Correction(whole.labels, whole.vocabulary, locked(weights), biases[-1])
        return Discriminant(HeldOut.joined(parts), correction)

    def times(self, factor: float) -> Correction[Label]:
        own, factor = self.correction, float(factor)
        return attrs.evolve(own, weights=locked(own.weights * factor), bias=own.bias * factor)


def parts_of(texts: list[Doc], tokenizer: Tokenizer[Doc], whole: TrainingSet[Label]) -> Ints:
    """For each word, the part of a ``Union`` that gives it most often."""
    if not isinstance(tokenizer, Union):
        return np.zeros(whole.raw.words, np.int64)
    counts = [_occurrences(texts, part, whole.vocabulary) for part in tokenizer.tokenizers[:-1]]
    last = np.bincount(whole.raw.indices, whole.raw.data, whole.raw.words) - sum(counts)
    parts: Ints = np.argmax([*counts, last], axis=0)
    return parts


def word_scales(weighed: DocumentCounts, parts: Ints) -> Floats:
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
