"""Settings to try, and training with them on documents that are already tokenized."""

from typing import Any, Generic

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import require_whole
from probmodels.naive_bayes.bags import Bags
from probmodels.naive_bayes.calibration import Calibration
from probmodels.naive_bayes.labels import Label
from probmodels.naive_bayes.model import Doc
from probmodels.naive_bayes.priors import Prior, log_prior, settled
from probmodels.naive_bayes.scorer import Scorer, posteriors
from probmodels.naive_bayes.selection import kept_words
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS, check_settings
from probmodels.naive_bayes.sums import Sums
from probmodels.naive_bayes.variants import Variant
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import Vocabulary

_WEIGHT_KEPT, _WEIGHT_PER_DOUBT = 0.7, 2.0
_SOFTENING = 2.0  # A model is surer of its own training documents than of held-out ones.


@attrs.frozen
class Candidate(Generic[Doc]):
    """Settings for ``NaiveBayes.train``, for ``tune`` to try.

    Each of ``rounds`` shifts sample weight towards the training documents that the model so far
    gets wrong or is unsure of.
    """

    tokenizer: Tokenizer[Doc] = WORDS
    variant: Variant = MULTINOMIAL
    smoother: Smoother = LAPLACE
    prior: Prior[Any] = attrs.field(default=None, kw_only=True)
    min_count: float = attrs.field(default=0, kw_only=True)
    max_words: int | None = attrs.field(default=None, kw_only=True)
    rounds: int = attrs.field(default=0, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_settings(self.tokenizer, self.smoother, self.variant, self.min_count, self.max_words)
        require_whole(self.rounds, "rounds", 0)


@attrs.frozen(eq=False)
class TrainingSet(Generic[Label]):
    """Raw counts of documents. An id in ``bags`` is a place in ``words``, ids of ``vocabulary``."""

    bags: Bags
    truth: Ints
    labels: tuple[Label, ...]
    vocabulary: Vocabulary
    words: Ints

    def sums(self, variant: Variant, weighed: Bags, weights: Floats) -> Sums:
        sums = Sums.zeros(variant.weighting, variant.idf, len(self.labels), len(self.words))
        sums.add(self.bags, self.truth, weights, weighed)
        return sums

    def scorer(self, candidate: Candidate[Doc], sums: Sums, words: Ints) -> Scorer:
        """The scorer of a candidate, from sums whose columns are ``words``."""
        variant, limits = candidate.variant, (candidate.min_count, candidate.max_words)
        kept = kept_words(sums, variant, *limits, lambda ids: self.vocabulary.subset(words[ids]))
        bias = log_prior(
            settled(candidate.prior, self.labels), variant, self.labels, sums.documents
        )
        return Scorer.of(sums, kept, variant, candidate.smoother, bias)

    def reweighted(
        self, candidate: Candidate[Doc], calibration: Calibration
    ) -> tuple[Floats, Scorer]:
        """The sample weights after the candidate's rounds, with mean 1, and the scorer they give.

        ``calibration`` is that of the candidate without rounds.
        """
        weighed = self.bags.weighed(candidate.variant.weighting)

        def trained(weights: Floats) -> tuple[Scorer, Floats]:
            """The scorer, and the probability that it denies to each document's own label."""
            sums = self.sums(candidate.variant, weighed, weights)
            scorer = self.scorer(candidate, sums, self.words)
            scores = or_blind_guess(scorer.weighed_scores(weighed)) + calibration.offsets
            probabilities = posteriors(scores, _SOFTENING * calibration.temperature)
            return scorer, 1 - probabilities[np.arange(len(weights)), self.truth]

        weights, step = np.ones(len(weighed)), 1.0
        scorer, doubt = trained(weights)
        for _ in range(candidate.rounds):
            target = _WEIGHT_KEPT * weights + _WEIGHT_PER_DOUBT * doubt
            proposed = weights + step * (target / target.mean() - weights)
            new_scorer, new_doubt = trained(proposed)
            if new_doubt @ new_doubt <= doubt @ doubt:
                weights, scorer, doubt = proposed, new_scorer, new_doubt
            else:  # It overshot. Left alone, the weight would swing from label to label.
                step /= 2
        return weights, scorer


def or_blind_guess(scores: Floats) -> Floats:
    """Give equal scores to a document that is impossible under every label, in place."""
    if np.isinf(scores.min(initial=0.0)):
        scores[np.isinf(scores).all(axis=1)] = 0.0
    return scores
