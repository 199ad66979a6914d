"""What the classifiers of texts and of tables share: scikit-learn's methods, over ``model_``."""

from collections.abc import Hashable, Iterable
from typing import Any, Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from probmodels.arrays import Floats, as_floats, exp, log_sum_exp
from probmodels.errors import InputError
from probmodels.naive_bayes.decisions import best_labels
from probmodels.tokenizers import iterate

Input = TypeVar("Input")


class Classifying(ClassifierMixin, Generic[Input]):  # type: ignore[misc]
    classes_: NDArray[np.generic]
    workers: int

    def fit(self, X: Input, y: Iterable[Hashable], sample_weight: ArrayLike | None = None) -> Self:
        """Train on ``X`` alone."""
        return self._learn(False, X, _labels(y), sample_weight, None)

    def partial_fit(
        self,
        X: Input,
        y: Iterable[Hashable],
        classes: Iterable[Hashable] | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train on further data, with the result of one ``fit`` on all so far.

        It may bring new words or categories, and new labels too unless ``classes`` has fixed those.
        """
        fixed: frozenset[Hashable] | None = getattr(self, "_fixed_classes", None)
        if classes is not None:
            given = frozenset(_labels(list(classes)))
            if fixed not in (None, given):
                raise InputError("classes is not the same as in the earlier call to partial_fit")
            fixed = given
        return self._learn(hasattr(self, "model_"), X, _labels(y), sample_weight, fixed)

    def predict(self, X: Input) -> NDArray[np.generic]:
        """The best of ``classes_`` for each sample."""
        labels = self._fitted().predict(self._checked(X), workers=self.workers)
        return np.array(labels, self.classes_.dtype)

    def predict_proba(self, X: Input) -> Floats:
        """(samples, classes): the probability of each class."""
        return cast(Floats, self._fitted().predict_proba(self._checked(X), workers=self.workers))

    def predict_joint_log_proba(self, X: Input) -> Floats:
        """(samples, classes): log prior + log likelihood."""
        return cast(Floats, self._fitted().log_scores(self._checked(X), workers=self.workers))

    def predict_log_proba(self, X: Input) -> Floats:
        """The logarithm of ``predict_proba``, exact where that has rounded to 0."""
        scores: Floats = self.predict_joint_log_proba(X) / self.model_.temperature
        scores -= scores[np.arange(len(scores)), best_labels(scores), None]
        scores -= log_sum_exp(scores)[:, None]
        return scores

    def decision_function(self, X: Input) -> Floats:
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

    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.model_

    def _checked(self, X: Input) -> Input:
        return X

    def _trained(
        self,
        further: bool,
        X: Input,
        labels: list[Hashable],
        weights: Floats | None,
        classes: frozenset[Hashable],
    ) -> Any:
        """A new model, or ``model_`` trained ``further``, that has all of ``classes``."""
        raise NotImplementedError

    def _learn(
        self,
        further: bool,
        X: Input,
        labels: list[Hashable],
        sample_weight: ArrayLike | None,
        fixed: frozenset[Hashable] | None,
    ) -> Self:
        weights = None
        if sample_weight is not None:
            weights = as_floats(sample_weight, "sample_weight", 1)
            if not further and not weights.any():
                raise InputError("every sample_weight is zero, so there is nothing to learn from")
        model = self._trained(further, X, labels, weights, fixed or frozenset())
        if fixed is not None and (strange := [each for each in model.labels if each not in fixed]):
            raise InputError(
                f"the label {strange[0]!r} is not among the classes given to partial_fit"
            )
        if len(kinds := {type(label).__name__ for label in model.labels}) > 1:
            raise InputError(f"scikit-learn needs labels of one type, not a mix of {sorted(kinds)}")
        if any(isinstance(label, tuple) for label in model.labels):
            raise InputError("y has several labels for a sample: use OneVsRestClassifier for that")
        self.model_, self.classes_, self._fixed_classes = model, np.array(model.labels), fixed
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
