"""Settings to try, and training with them on documents that are already tokenized."""

from collections.abc import Hashable
from typing import Generic, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import require_whole
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import Calibration
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.decisions import posteriors
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.event_models import EventModel, weighting_of
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.scorer import Scorer
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS, check_settings
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import Vocabulary

_WEIGHT_KEPT, _WEIGHT_PER_ERROR = 0.7, 2.0
_SOFTENING = 2.0  # A model is surer of its own training documents than of held-out ones.


@attrs.frozen
class Candidate(Generic[Doc]):
    """Settings for ``NaiveBayes.train``, for ``tune`` to try.

    Each of ``rounds`` shifts sample weight towards the training documents that the model so far
    gets wrong or is unsure of.
    """

    tokenizer: Tokenizer[Doc] = WORDS
    variant: EventModel = MULTINOMIAL
    smoother: Smoother = LAPLACE
    prior: Prior[Hashable] = attrs.field(default=None, kw_only=True)
    min_count: float = attrs.field(default=0, kw_only=True)
    max_words: int | None = attrs.field(default=None, kw_only=True)
    rounds: int = attrs.field(default=0, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_settings(self.tokenizer, self.smoother, self.variant, self.min_count, self.max_words)
        require_whole(self.rounds, "rounds", 0)

    def model(self, counts: Counts[Label]) -> NaiveBayes[Label, Doc]:
        settings = self.tokenizer, self.smoother, self.variant, cast(Prior[Label], self.prior)
        return NaiveBayes(counts, *settings, self.min_count, self.max_words)


@attrs.frozen(eq=False)
class TrainingSet(Generic[Label]):
    """Documents that are counted already. ``truth`` has each one's place in ``labels``."""

    raw: DocumentCounts
    truth: Ints
    labels: tuple[Label, ...]
    vocabulary: Vocabulary

    def counts(
        self, variant: EventModel, weighed: DocumentCounts, weights: Floats | None = None
    ) -> Counts[Label]:
        amounts = np.ones(len(weighed)) if weights is None else weights
        return Counts.of_matrix(
            *(self.raw, weighed, self.truth, amounts),
            labels=self.labels,
            vocabulary=self.vocabulary,
            variant=variant,
        )

    def reweighted(
        self, candidate: Candidate[Doc], calibration: Calibration
    ) -> tuple[Floats, Scorer[Label, Doc]]:
        """The sample weights after the candidate's rounds, with mean 1, and the scorer they give.

        ``calibration`` is that of the candidate without rounds.
        """
        weighed = self.raw.weighed(weighting_of(candidate.variant))

        def trained(weights: Floats) -> tuple[Scorer[Label, Doc], Floats]:
            """The scorer, and the probability that it denies to each document's own label."""
            scorer = candidate.model(self.counts(candidate.variant, weighed, weights))._scorer
            scores = or_blind_guess(scorer.weighed_scores(weighed)) + calibration.offsets
            probabilities = posteriors(scores, _SOFTENING * calibration.temperature)
            return scorer, 1 - probabilities[np.arange(len(weights)), self.truth]

        weights, step = np.ones(len(weighed)), 1.0
        scorer, errors = trained(weights)
        for _ in range(candidate.rounds):
            target = _WEIGHT_KEPT * weights + _WEIGHT_PER_ERROR * errors
            proposed = weights + step * (target / target.mean() - weights)
            new_scorer, new_errors = trained(proposed)
            if new_errors @ new_errors <= errors @ errors:
                weights, scorer, errors = proposed, new_scorer, new_errors
            else:  # It overshot. Left alone, the weight would swing from label to label.
                step /= 2
        return weights, scorer


def or_blind_guess(scores: Floats) -> Floats:
    """Give equal scores to a document that is impossible under every label, in place."""
    if np.isinf(scores.min(initial=0.0)):
        scores[np.isinf(scores).all(axis=1)] = 0.0
    return scores
