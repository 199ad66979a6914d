"""NaiveBayes as a scikit-learn classifier."""

from collections.abc import Hashable, Iterable
from typing import ClassVar, Generic, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d
from typing_extensions import TypeVar

from probmodels.arrays import Floats, as_floats, exp, log_sum_exp
from probmodels.errors import InputError
from probmodels.naive_bayes import Counts, NaiveBayes, Prior, Variant
from probmodels.naive_bayes.decisions import best_labels
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS, check_settings
from probmodels.protocols import Smoother, Tokenizer
from probmodels.sklearn.base import TextEstimator
from probmodels.tokenizers import iterate

Doc = TypeVar("Doc", default=str)


class NaiveBayesClassifier(ClassifierMixin, TextEstimator, Generic[Doc]):  # type: ignore[misc]
    """Classifies raw texts, with no vectorizer before it.

    The parameters are those of ``NaiveBayes.train``, and None stands for its default. The fitted
    ``NaiveBayes`` is ``model_``, which can be saved and can explain its answers.
    """

    _default_plugins: ClassVar = {"tokenizer": WORDS, "smoother": LAPLACE, "variant": MULTINOMIAL}

    model_: NaiveBayes[Hashable, Doc]
    classes_: NDArray[np.generic]

    def __init__(
        self,
        *,
        tokenizer: Tokenizer[Doc] | None = None,
        smoother: Smoother | None = None,
        variant: Variant | None = None,
        prior: Prior[Hashable] = None,
        min_count: float = 0,
        max_words: int | None = None,
        workers: int = 1,
    ) -> None:
        self.tokenizer = tokenizer
        self.smoother = smoother
        self.variant = variant
        self.prior = prior
        self.min_count = min_count
        self.max_words = max_words
        self.workers = workers

    def fit(
        self, X: Iterable[Doc], y: Iterable[Hashable], sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train on the texts ``X`` alone."""
        return self._learn(None, X, _labels(y), sample_weight, None)

    def partial_fit(
        self,
        X: Iterable[Doc],
        y: Iterable[Hashable],
        classes: Iterable[Hashable] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train on further texts, with the result of one ``fit`` on all so far.

        They may bring new words, and new labels too unless ``classes`` has fixed those.
        """
        earlier: NaiveBayes[Hashable, Doc] | None = getattr(self, "model_", None)
        fixed: frozenset[Hashable] | None = getattr(self, "_fixed_classes", None)
        if classes is not None:
            given = frozenset(_labels(list(classes)))
            if fixed not in (None, given):
                raise InputError("classes is not the same as in the earlier call to partial_fit")
            fixed = given
        return self._learn(earlier, X, _labels(y), sample_weight, fixed)

    def predict(self, X: Iterable[Doc]) -> NDArray[np.generic]:
        """The best of ``classes_`` for each text."""
        labels = self._fitted().predict(X, workers=self.workers)
        return np.array(labels, self.classes_.dtype)

    def predict_proba(self, X: Iterable[Doc]) -> Floats:
        """(texts, classes): the probability of each class."""
        return self._fitted().predict_proba(X, workers=self.workers)

    def predict_joint_log_proba(self, X: Iterable[Doc]) -> Floats:
        """(texts, classes): log prior + log likelihood."""
        return self._fitted().log_scores(X, workers=self.workers)

    def predict_log_proba(self, X: Iterable[Doc]) -> Floats:
        """The logarithm of ``predict_proba``, exact where that has rounded to 0."""
        scores = self.predict_joint_log_proba(X) / self.model_.temperature
        scores -= scores[np.arange(len(scores)), best_labels(scores), None]
        scores -= log_sum_exp(scores)[:, None]
        return scores

    def decision_function(self, X: Iterable[Doc]) -> Floats:
        """Each class's log odds against the rest; for two classes, just the second's.

        Unlike probabilities, these do not round to ties on long texts, so ranking and calibration
        work better on them.
        """
        logs = self.predict_log_proba(X)
        if logs.shape[1] == 2:
            return logs[:, 1] - logs[:, 0]
        best = np.arange(logs.shape[1]) == logs.argmax(axis=1)[:, None]
        others = np.where(best, -np.inf, logs)
        # One minus the best class's probability would cancel, so the others' are added up instead.
        with np.errstate(under="ignore"):
            return logs - np.where(best, log_sum_exp(others)[:, None], np.log1p(-exp(others)))

    def _fitted(self) -> NaiveBayes[Hashable, Doc]:
        check_is_fitted(self)
        return self.model_

    def _learn(
        self,
        earlier: NaiveBayes[Hashable, Doc] | None,
        texts: Iterable[Doc],
        labels: list[Hashable],
        sample_weight: ArrayLike | None,
        fixed: frozenset[Hashable] | None,
    ) -> Self:
        tokenizer, smoother, variant = map(self._plugin, self._default_plugins)
        check_settings(tokenizer, smoother, variant, self.min_count, self.max_words)
        weights = None
        if sample_weight is not None:
            weights = as_floats(sample_weight, "sample_weight", 1)
            if earlier is None and not weights.any():
                raise InputError("every sample_weight is zero, so there is nothing to learn from")
        if earlier is None:
            counts = Counts.of(texts, labels, tokenizer, variant, weights)
        elif tokenizer == earlier.tokenizer:
            counts = earlier.counts.updated(texts, labels, tokenizer, weights)
        else:
            raise InputError("the tokenizer has changed since the last fit: call fit to start anew")
        if fixed is not None:
            counts = _with_classes(counts, fixed)
        if len(kinds := {type(label).__name__ for label in counts.labels}) > 1:
            raise InputError(f"scikit-learn needs labels of one type, not a mix of {sorted(kinds)}")
        if any(isinstance(label, tuple) for label in counts.labels):
            raise InputError("y has several labels for a text: use OneVsRestClassifier for that")
        self.model_ = NaiveBayes(
            counts, tokenizer, smoother, variant, self.prior, self.min_count, self.max_words
        )
        self.classes_ = np.array(counts.labels)
        self._fixed_classes = fixed
        return self


def _labels(y: Iterable[Hashable] | None) -> list[Hashable]:
    if y is None:
        raise InputError("the classifier requires y to be passed, but the target y is None")
    # Only to flatten a column: it would turn nullable integers into floats, and NaN into "nan".
    if hasattr(y, "__array__") and getattr(y, "ndim", None) != 1:
        y = column_or_1d(y, warn=True)
    labels = list(iterate(y, "y"))
    if any(issubclass(kind, float | np.floating) for kind in set(map(type, labels))):
        for label in labels:
            # NaN passes here, for training says where it is.
            if isinstance(label, float | np.floating) and label == label and not label.is_integer():
                raise InputError(f"Unknown label type: y holds {label}, so it is continuous")
    return labels


def _with_classes(counts: Counts[Hashable], classes: frozenset[Hashable]) -> Counts[Hashable]:
    """The counts with an empty row for each class that has had no text yet."""
    if strange := [label for label in counts.labels if label not in classes]:
        raise InputError(f"the label {strange[0]!r} is not among the classes given to partial_fit")
    if not (unseen := list(classes.difference(counts.labels))):
        return counts
    return counts.updated([""] * len(unseen), unseen, str.split, [0.0] * len(unseen))
