"""NaiveBayes as a scikit-learn classifier."""

from collections.abc import Hashable, Iterable
from typing import ClassVar, Generic

from typing_extensions import TypeVar

from probmodels.arrays import Floats
from probmodels.errors import InputError
from probmodels.naive_bayes import Costs, Counts, NaiveBayes, Prior, Variant
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS, check_settings
from probmodels.protocols import Smoother, Tokenizer
from probmodels.sklearn.base import TextEstimator
from probmodels.sklearn.classifying import Classifying

Doc = TypeVar("Doc", default=str)


class NaiveBayesClassifier(Classifying[Iterable[Doc]], TextEstimator, Generic[Doc]):
    """Classifies raw texts, with no vectorizer before it.

    The parameters are those of ``NaiveBayes.train``, and None stands for its default. The fitted
    ``NaiveBayes`` is ``model_``, which can be saved and can explain its answers.
    """

    _default_plugins: ClassVar = {"tokenizer": WORDS, "smoother": LAPLACE, "variant": MULTINOMIAL}

    model_: NaiveBayes[Hashable, Doc]

    def __init__(
        self,
        *,
        tokenizer: Tokenizer[Doc] | None = None,
        smoother: Smoother | None = None,
        variant: Variant | None = None,
        prior: Prior[Hashable] = None,
        min_count: float = 0,
        max_words: int | None = None,
        costs: Costs[Hashable] = None,
        workers: int = 1,
    ) -> None:
        self.tokenizer = tokenizer
        self.smoother = smoother
        self.variant = variant
        self.prior = prior
        self.min_count = min_count
        self.max_words = max_words
        self.costs = costs
        self.workers = workers

    def _trained(
        self,
        further: bool,
        X: Iterable[Doc],
        labels: list[Hashable],
        weights: Floats | None,
        classes: frozenset[Hashable],
    ) -> NaiveBayes[Hashable, Doc]:
        tokenizer, smoother, variant = map(self._plugin, self._default_plugins)
        limits = self.min_count, self.max_words
        check_settings(tokenizer, smoother, variant, *limits)
        if not further:
            counts = Counts.of(X, labels, tokenizer, variant, weights)
        elif tokenizer == self.model_.tokenizer:
            counts = self.model_.counts.updated(X, labels, tokenizer, weights)
        else:
            raise InputError("the tokenizer has changed since the last fit: call fit to start anew")
        if unseen := list(classes.difference(counts.labels)):
            counts = counts.updated([""] * len(unseen), unseen, str.split, [0.0] * len(unseen))
        return NaiveBayes(
            counts, tokenizer, smoother, variant, self.prior, *limits, costs=self.costs
        )
