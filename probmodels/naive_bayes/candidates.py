"""Settings to try, and training with them on documents that are already tokenized."""

import math
from collections.abc import Hashable
from typing import Generic, cast

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.checks import as_number
from probmodels.errors import InputError
from probmodels.labels import Label
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.event_models import EventModel
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS, check_settings
from probmodels.naive_bayes.sums import Counted
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import Vocabulary


@attrs.frozen
class Candidate(Generic[Doc]):
    """Settings for ``NaiveBayes.train``, for ``tune`` to try.

    A ``correction`` above 0 adds the weights of linear SVMs to the model's, and scales their C:
    the larger it is, the more closely they fit the training texts. 1 is usual.
    """

    tokenizer: Tokenizer[Doc] = WORDS
    variant: EventModel = MULTINOMIAL
    smoother: Smoother = LAPLACE
    prior: Prior[Hashable] = attrs.field(default=None, kw_only=True)
    min_count: float = attrs.field(default=0, kw_only=True)
    max_words: int | None = attrs.field(default=None, kw_only=True)
    correction: float = attrs.field(default=0, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_settings(self.tokenizer, self.smoother, self.variant, self.min_count, self.max_words)
        if not 0 <= as_number(self.correction, "correction") < math.inf:
            raise InputError(f"correction must be finite and 0 or more, not {self.correction}")
        if self.correction and (self.min_count or self.max_words is not None):
            raise InputError("a correction is fitted to every word: drop min_count and max_words")

    def model(self, counts: Counts[Label]) -> NaiveBayes[Label, Doc]:
        settings = self.tokenizer, self.smoother, self.variant, cast(Prior[Label], self.prior)
        return NaiveBayes(counts, *settings, self.min_count, self.max_words)


@attrs.frozen(eq=False)
class TrainingSet(Generic[Label]):
    """Documents that are counted already. ``truth`` has each one's place in ``labels``.

    If texts can have several labels, ``also`` marks the others, as (documents, labels).
    """

    raw: DocumentCounts
    truth: Ints
    also: Bools | None
    labels: tuple[Label, ...]
    vocabulary: Vocabulary

    def counts(self, variant: EventModel, weighed: DocumentCounts) -> Counts[Label]:
        also = None if self.also is None else np.divmod(np.flatnonzero(self.also), len(self.labels))
        counted = Counted(self.raw, self.truth, np.ones(len(weighed)), also)
        return Counts.of_matrix(counted, weighed, self.labels, self.vocabulary, variant)

    def select(self, documents: Ints, words: Ints) -> "TrainingSet[Label]":
        """Some of the documents, with only some of their words."""
        also = None if self.also is None else self.also[documents]
        known = self.labels, self.vocabulary.subset(words)
        return TrainingSet(self.raw.select(documents, words), self.truth[documents], also, *known)

    def members(self, labels: Ints) -> Bools:
        """(documents, some labels): whether each has each."""
        own: Bools = self.truth[:, np.newaxis] == labels
        return own if self.also is None else own | self.also[:, labels]


def or_blind_guess(scores: Floats) -> Floats:
    """Give equal scores to a document that is impossible under every label, in place."""
    if np.isinf(scores.min(initial=0.0)):
        scores[np.isinf(scores).all(axis=1)] = 0.0
    return scores
