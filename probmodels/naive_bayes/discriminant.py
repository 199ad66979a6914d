"""What a correction is made of, learnt on every fold and on the whole corpus.

For each label against the rest there are three linear scorers, which calibration then weighs:
an SVM on TF-IDF; the Naive Bayes log ratios of a ``Union``'s coarsest tokens, which its n-grams
otherwise outvote; and an SVM on TF-IDF times the size of those ratios (Wang and Manning 2012).
"""

from collections.abc import Iterator
from typing import Generic

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, locked, require_memory
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import HeldOut
from probmodels.naive_bayes.candidates import TrainingSet
from probmodels.naive_bayes.correction import Correction
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.svm import LANES, VECTOR, Features, Machines, Singles
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Union, Vocabulary, batches

_KINDS = 3
_LEAST_RATIO = 0.1  # A word that says nothing alone may still say something beside others.
_IDF_POWER = 0.75  # Between 0.5, which suits short noisy texts, and 1, which suits topics.


@attrs.frozen(eq=False)
class Discriminant:
    """Each scorer's held-out margins, and its (labels, words) weights from all the texts."""

    held_out: list[HeldOut]
    weights: Singles
    bias: Floats

    def correction(
        self, factors: Floats, labels: tuple[Label, ...], vocabulary: Vocabulary
    ) -> Correction[Label]:
        """Their sum, each times its factor. ``labels`` name the last columns."""
        own = slice(-len(labels), None)
        weights = np.einsum("k,klw->lw", factors.astype(np.float32), self.weights[:, own]).T.copy()
        return Correction(labels, vocabulary, locked(weights), factors @ self.bias[:, own])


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
        self._features = Features(weighed)
        holders = np.bincount(weighed.indices, minlength=weighed.words)
        # Each part of a Union gets an equal share of the length, or n-grams would drown the words.
        scales = (1 + np.log((1 + len(weighed)) / (1 + holders))) ** _IDF_POWER
        scales /= np.sqrt(np.bincount(parts, self._features.energies * scales**2))[parts]
        self._scales = scales.astype(np.float32)[:, np.newaxis]
        entries = np.bincount(parts, holders)[parts]
        self._coarsest = (entries == entries.min(initial=len(weighed.data)))[:, np.newaxis]
        self._pseudocount = float(weighed.data.sum() / max(len(weighed.data), 1))
        self._held_out = np.concatenate([documents for documents, _ in folds])
        self._ends = np.cumsum([len(documents) for documents, _ in folds])
        self._fold_of, self._lengths = np.full(len(weighed), -1), np.ones(len(weighed))
        for fold, (documents, words) in enumerate(folds):
            self._fold_of[documents] = fold
            if weighting.normalize:  # A model does so after dropping the words that it lacks.
                known = weighed.select(documents, words)
                self._lengths[documents] = np.sqrt(known.row_sums(known.data**2))
        self._lengths[self._lengths == 0] = 1.0
        self._latest: tuple[float, Discriminant] | None = None

    def discriminant(self, cost: float) -> Discriminant:
        if self._latest is None or self._latest[0] != cost:
            self._latest = cost, self._learnt(cost)
        return self._latest[1]

    def _learnt(self, cost: float) -> Discriminant:
        whole, labels, last = self._whole, len(self._whole.labels), len(self._ends)
        words, tests = whole.raw.words, len(self._held_out)
        size = 4 * words * (4 * min(LANES, labels * (last + 1)) + _KINDS * labels)
        require_memory(size + 16 * _KINDS * labels * tests, f"a correction of {words:,} words")
        weights = np.empty((_KINDS, labels, words), np.float32)
        margins = np.zeros((_KINDS, labels, tests))
        biases = np.empty((_KINDS, labels, last + 1))
        # With two labels, one machine is the other's negative.
        distinct = 1 if labels == 2 and whole.also is None else labels
        machines = np.arange(distinct * (last + 1))
        for some in np.split(machines, machines[LANES::LANES]):
            # The last fold holds nothing out. Spare lanes repeat a machine.
            label, fold = np.divmod(np.pad(some, (0, -len(some) % VECTOR), "edge"), last + 1)
            tested = self._fold_of[:, np.newaxis] == fold
            signs = np.where(tested, 0, np.where(whole.members(label), 1, -1)).astype(np.float32)
            places, lanes = np.nonzero(tested[self._held_out])
            for kind, fit in enumerate(self._fits(np.ascontiguousarray(signs), cost)):
                margins[kind, label[lanes], places] = fit.margins[self._held_out[places], lanes]
                biases[kind, label, fold] = fit.bias
                weights[kind, label[fold == last]] = fit.weights.T[fold == last]
        if distinct < labels:
            for table in weights, margins, biases:
                table[:, 1] = -table[:, 0]
        margins /= self._lengths[self._held_out]
        held_out = []
        for own, bias in zip(margins, biases, strict=True):
            by_fold = zip(np.split(own.T, self._ends[:-1]), bias.T[:last], strict=True)
            held_out.append(HeldOut.joined([HeldOut(m + b, b) for m, b in by_fold]))
        return Discriminant(held_out, weights, biases[..., last])

    def _fits(self, signs: Singles, cost: float) -> Iterator[Machines]:
        features = self._features
        yield features.machines(signs, self._scales, 2 * cost)
        ratios, others = features.sums(signs > 0), features.sums(signs < 0)
        seen = (ratios > 0) | (others > 0)
        for table in ratios, others:
            table += self._pseudocount
            table /= np.ones(len(table), np.float32) @ table
        np.log(np.divide(ratios, others, out=ratios), out=ratios)
        ratios *= seen
        yield features.fixed(np.multiply(ratios, self._coarsest, out=others))
        scales = np.abs(ratios, out=ratios)
        scales += _LEAST_RATIO
        scales *= self._scales
        yield features.machines(signs, scales, cost / 2)


def parts_of(texts: list[Doc], tokenizer: Tokenizer[Doc], whole: TrainingSet[Label]) -> Ints:
    """For each word, the part of a ``Union`` that gives it most often."""
    if not isinstance(tokenizer, Union):
        return np.zeros(whole.raw.words, np.int64)
    counts = [_occurrences(texts, part, whole.vocabulary) for part in tokenizer.tokenizers[:-1]]
    last = np.bincount(whole.raw.indices, whole.raw.data, whole.raw.words) - sum(counts)
    parts: Ints = np.argmax([*counts, last], axis=0)
    return parts


def _occurrences(texts: list[Doc], tokenizer: Tokenizer[Doc], vocabulary: Vocabulary) -> Floats:
    ids = np.concatenate([vocabulary.encode(tokenizer, batch)[0] for batch in batches(texts)])
    return np.bincount(ids, minlength=len(vocabulary)).astype(np.float64)
