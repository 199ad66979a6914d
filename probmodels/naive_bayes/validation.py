"""Cross-validation that tokenizes once, and gets each fold's model by subtracting counts."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Generic

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.errors import ImpossibleError
from probmodels.evaluation import Tally
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import Calibration, HeldOut
from probmodels.naive_bayes.candidates import Candidate, TrainingSet
from probmodels.naive_bayes.counts import refuse_identifiers
from probmodels.naive_bayes.decisions import best_labels, tempered
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.evaluation import Evaluation, Outcomes
from probmodels.naive_bayes.event_models import EventModel, uses_idf, weighting_of
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import VocabularyBuilder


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
    return Evaluation.of(Tally(folds.labels, "labels", "documents"), [outcomes])


class Tokenized(Generic[Label, Doc]):
    """A corpus in folds, under one tokenizer."""

    def __init__(self, folds: Folds[Label, Doc], tokenizer: Tokenizer[Doc]) -> None:
        builder = VocabularyBuilder()
        raw = DocumentCounts.of(folds.texts, tokenizer, builder)
        refuse_identifiers(len(folds.labels), len(folds.texts), len(builder))
        self.folds = folds
        self.tokenizer = tokenizer
        self.whole = TrainingSet(raw, folds.truth, folds.labels, builder.build())

    def held_out_scores(self, candidates: Sequence[Candidate[Doc]]) -> list[HeldOut]:
        """For candidates that share a weighting: the scores of the folds' documents, in turn."""
        variant = max((candidate.variant for candidate in candidates), key=uses_idf)
        weighed = self.whole.raw.weighed(weighting_of(variant))
        total = self.whole.counts(variant, weighed)
        scores: list[list[HeldOut]] = [[] for _ in candidates]
        for documents, words, fold in self._held_out:
            in_fold = weighed.select(documents, words)
            # Both were added in one order, so whatever only this fold holds comes to exactly 0.
            counts = total.over(words, fold.vocabulary, less=fold.counts(variant, in_fold))
            tested = fold.raw.weighed(counts.weighting)  # Without the words that are new to it.
            for candidate, parts in zip(candidates, scores, strict=True):
                scorer = candidate.model(counts)._scorer
                parts.append(HeldOut(scorer.weighed_scores(tested), scorer.bias))
                del scorer  # Its table is large: free it before the next is made.
        return list(map(HeldOut.joined, scores))

    def reweighted_scores(self, candidate: Candidate[Doc], calibration: Calibration) -> HeldOut:
        """``held_out_scores`` after the candidate's rounds, which see only the training folds."""
        whole, scores = self.whole, []
        for documents, words, fold in self._held_out:
            rest = np.delete(np.arange(len(whole.raw)), documents)
            raw = whole.raw.select(rest, words)
            training = TrainingSet(raw, whole.truth[rest], whole.labels, fold.vocabulary)
            _, scorer = training.reweighted(candidate, calibration)
            scores.append(HeldOut(scorer.scores(fold.raw), scorer.bias))
        return HeldOut.joined(scores)

    @cached_property
    def _held_out(self) -> list[tuple[Ints, Ints, TrainingSet[Label]]]:
        """For each fold: its documents, the words of the other folds, and its counts of those."""
        whole, raw, folds = self.whole, self.whole.raw, []
        holders = np.bincount(raw.indices, minlength=raw.words)
        for documents in self.folds.held_out:
            own = np.bincount(raw.select(documents).indices, minlength=raw.words)
            words = np.flatnonzero(holders > own)
            known = whole.labels, whole.vocabulary.subset(words)
            fold = TrainingSet(raw.select(documents, words), whole.truth[documents], *known)
            folds.append((documents, words, fold))
        return folds
