"""Cross-validation that tokenizes once, and gets each fold's model by subtracting counts."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.errors import ImpossibleError
from probmodels.evaluation import Tally
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import HeldOut
from probmodels.naive_bayes.candidates import Candidate, TrainingSet
from probmodels.naive_bayes.counts import Counts, refuse_identifiers
from probmodels.naive_bayes.decisions import Decider, best_labels
from probmodels.naive_bayes.discriminant import Discriminant, Learner, parts_of
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.evaluation import Evaluation, Outcomes
from probmodels.naive_bayes.event_models import EventModel, uses_idf, weighting_of
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.scorer import Scorer
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import VocabularyBuilder

Other = TypeVar("Other", bound=Hashable)


def cross_validate(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    *,
    folds: int | Iterable[Hashable] = 5,
    seed: int = 0,
    tokenizer: Tokenizer[Doc] = WORDS,
    smoother: Smoother = LAPLACE,
    variant: EventModel = MULTINOMIAL,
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
    [(scores, _)] = Tokenized(corpus, tokenizer).held_out_scores([candidate], scorer_of)
    try:
        return evaluation_of(corpus, scores, Decider(corpus.labels))
    except ImpossibleError:
        best_labels(scores[np.argsort(np.concatenate(corpus.held_out))])  # Names the right text.
        raise


def evaluation_of(
    folds: Folds[Label, Doc], scores: Floats, decider: Decider[Label], weights: Floats | None = None
) -> Evaluation[Label]:
    """``weights`` apply to the log loss and the Brier score. The rest are counts of texts."""
    outcomes = Outcomes.of(folds.held_out_truth, *decider.decided(scores))
    if weights is not None:
        outcomes = outcomes.weighted(weights / weights.mean())
    return Evaluation.of(Tally(folds.labels, "labels", "documents"), [outcomes])


def scorer_of(candidate: Candidate[Doc], counts: Counts[Label]) -> Scorer[Label, Doc]:
    return candidate.model(counts)._scorer


class Tokenized(Generic[Label, Doc]):
    """A corpus in folds, under one tokenizer. It keeps what its latest candidates had in common."""

    def __init__(
        self, folds: Folds[Label, Doc], tokenizer: Tokenizer[Doc], also: Bools | None = None
    ) -> None:
        builder = VocabularyBuilder()
        raw = DocumentCounts.of(folds.texts, tokenizer, builder)
        refuse_identifiers(len(folds.labels), len(folds.texts), len(builder))
        self.folds = folds
        self.tokenizer = tokenizer
        self.whole = TrainingSet(raw, folds.truth, also, folds.labels, builder.build())
        self._weighed = Weighting(), raw
        self._learner: Learner[Label] | None = None

    def counts(self, variant: EventModel) -> Counts[Label]:
        return self.whole.counts(variant, self.weighed(weighting_of(variant)))

    def weighed(self, weighting: Weighting) -> DocumentCounts:
        if self._weighed[0] != weighting:
            self._weighed = weighting, self.whole.raw.weighed(weighting)
        return self._weighed[1]

    def held_out_scores(
        self,
        candidates: Sequence[Candidate[Doc]],
        scorer_of: Callable[[Candidate[Doc], Counts[Label]], Scorer[Other, Doc]],
    ) -> list[HeldOut]:
        """For candidates that share a weighting: the scores of the folds' documents, in turn."""
        variant = max((candidate.variant for candidate in candidates), key=uses_idf)
        total = self.counts(variant)
        scores: list[list[HeldOut]] = [[] for _ in candidates]
        for documents, words, fold in self._held_out:
            in_fold = self.weighed(total.weighting).select(documents, words)
            # Both were added in one order, so whatever only this fold holds comes to exactly 0.
            counts = total.over(words, fold.vocabulary, less=fold.counts(variant, in_fold))
            tested = fold.raw.weighed(counts.weighting)  # Without the words that are new to it.
            for candidate, parts in zip(candidates, scores, strict=True):
                scorer = scorer_of(candidate, counts)
                parts.append(HeldOut(scorer.weighed_scores(tested), scorer.bias))
                del scorer  # Its table is large: free it before the next is made.
        return list(map(HeldOut.joined, scores))

    def discriminant(self, weighting: Weighting, cost: float) -> Discriminant:
        if self._learner is None or self._learner.weighting != weighting:
            folds = [(documents, words) for documents, words, _ in self._held_out]
            parts = parts_of(self.folds.texts, self.tokenizer, self.whole)
            self._learner = Learner(self.whole, weighting, self.weighed(weighting), parts, folds)
        return self._learner.discriminant(cost)

    @cached_property
    def _held_out(self) -> list[tuple[Ints, Ints, TrainingSet[Label]]]:
        """For each fold: its documents, the words of the other folds, and its counts of those."""
        raw, folds = self.whole.raw, []
        holders = np.bincount(raw.indices, minlength=raw.words)
        for documents in self.folds.held_out:
            own = np.bincount(raw.select(documents).indices, minlength=raw.words)
            words = np.flatnonzero(holders > own)
            folds.append((documents, words, self.whole.select(documents, words)))
        return folds
