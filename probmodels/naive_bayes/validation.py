"""Cross-validation that tokenizes once, and gets each fold's model by subtracting counts."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Generic

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.errors import ImpossibleError
from probmodels.naive_bayes.bags import Bags
from probmodels.naive_bayes.calibration import Calibration, HeldOut
from probmodels.naive_bayes.candidates import Candidate, TrainingSet
from probmodels.naive_bayes.evaluation import Evaluation, Outcomes
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.labels import Label, LabelIndex
from probmodels.naive_bayes.model import Doc
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.scorer import best_labels, tempered
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS
from probmodels.naive_bayes.sums import refuse_identifiers
from probmodels.naive_bayes.variants import Variant
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import Encoded, VocabularyBuilder, batches
from probmodels.tokenizers.table import Ids


def cross_validate(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    *,
    folds: int | Iterable[Hashable] = 5,
    seed: int = 0,
    tokenizer: Tokenizer[Doc] = WORDS,
    smoother: Smoother = LAPLACE,
    variant: Variant = MULTINOMIAL,
    prior: Prior[Label] = None,
    min_count: float = 0,
    max_words: int | None = None,
) -> Evaluation[Label]:
    """Evaluate each text under the model that ``NaiveBayes.train`` gives for the other folds.

    ``folds`` is the number of stratified folds, in which copies of a text stay together, or else
    names each text's fold.
    """
    candidate = Candidate(
        tokenizer, variant, smoother, prior=prior, min_count=min_count, max_words=max_words
    )
    corpus = Folds.of(texts, labels, folds, seed)
    [(scores, _)] = Tokenized(corpus, tokenizer).held_out_scores([candidate])
    try:
        return evaluation_of(corpus, scores, temperature=1.0)
    except ImpossibleError:
        best_labels(scores[np.argsort(np.concatenate(corpus.held_out))])  # Names the right text.
        raise


def evaluation_of(
    folds: Folds[Label, Doc], scores: Floats, temperature: float, weights: Floats | None = None
) -> Evaluation[Label]:
    """``weights`` apply to the log loss and the Brier score. The rest are counts of texts."""
    best = best_labels(scores)
    outcomes = Outcomes.of(folds.held_out_truth, tempered(scores, best, temperature), best)
    if weights is not None:
        outcomes = outcomes.weighted(weights / weights.mean())
    return Evaluation.of(LabelIndex(folds.labels), [outcomes])


class Tokenized(Generic[Label, Doc]):
    """A corpus in folds, under one tokenizer."""

    def __init__(self, folds: Folds[Label, Doc], tokenizer: Tokenizer[Doc]) -> None:
        builder = VocabularyBuilder()
        parts = [
            Bags.of(builder.encode(tokenizer, batch)).gathered() for batch in batches(folds.texts)
        ]
        refuse_identifiers(len(folds.labels), len(folds.texts), len(builder))
        ids, bounds = Encoded.join(Encoded(part.ids, part.bounds) for part in parts)
        bags = Bags(ids, bounds, np.concatenate([part.values for part in parts]))
        self.folds = folds
        self.tokenizer = tokenizer
        self.whole = TrainingSet(
            bags, folds.truth, folds.labels, builder.build(), np.arange(len(builder))
        )

    def held_out_scores(self, candidates: Sequence[Candidate[Doc]]) -> list[HeldOut]:
        """For candidates that share a weighting: the scores of the folds' documents, in turn."""
        variant = max((candidate.variant for candidate in candidates), key=lambda v: v.idf)
        whole = self.whole
        weighed = whole.bags.weighed(variant.weighting)
        total = whole.sums(variant, weighed, np.ones(len(weighed)))
        scores: list[list[HeldOut]] = [[] for _ in candidates]
        for documents, words, tested in self._held_out:
            in_fold = np.bincount(documents, minlength=len(weighed)).astype(np.float64)
            sums = whole.sums(variant, weighed, in_fold)
            # Both were added in one order, so whatever only this fold holds comes to exactly 0.
            for everything, part in zip(total.tables(), sums.tables(), strict=True):
                np.subtract(everything, part, out=part)
            sums, tested = sums.columns(words), tested.weighed(variant.weighting)
            for candidate, parts in zip(candidates, scores, strict=True):
                scorer = whole.scorer(candidate, sums, words)
                parts.append(HeldOut(scorer.weighed_scores(tested), scorer.bias))
                del scorer  # Its table is large: free it before the next is made.
        return list(map(HeldOut.joined, scores))

    def reweighted_scores(self, candidate: Candidate[Doc], calibration: Calibration) -> HeldOut:
        """``held_out_scores`` after the candidate's rounds, which see only the training folds."""
        whole, scores = self.whole, []
        for documents, words, tested in self._held_out:
            rest = np.delete(np.arange(len(whole.bags)), documents)
            bags = whole.bags.select(rest, self._renumbering(words))
            training = attrs.evolve(whole, bags=bags, truth=whole.truth[rest], words=words)
            _, scorer = training.reweighted(candidate, calibration)
            scores.append(HeldOut(scorer.scores(tested), scorer.bias))
        return HeldOut.joined(scores)

    @cached_property
    def _held_out(self) -> list[tuple[Ints, Ints, Bags]]:
        """For each fold: its documents, the words of the other folds, and its counts of those."""
        bags, every = self.whole.bags, self.whole.words
        holders = np.bincount(bags.ids, minlength=len(every))
        folds = []
        for documents in self.folds.held_out:
            own = bags.select(documents, self._renumbering(every))
            words = np.flatnonzero(holders > np.bincount(own.ids, minlength=len(every)))
            folds.append((documents, words, bags.select(documents, self._renumbering(words))))
        return folds

    def _renumbering(self, words: Ints) -> Ids:
        renumbered = np.full(len(self.whole.words), -1, np.int32)
        renumbered[words] = np.arange(len(words))
        return renumbered
