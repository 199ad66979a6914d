"""MixedNaiveBayes as a scikit-learn classifier."""

from collections.abc import Hashable, Mapping
from typing import ClassVar

import attrs
import numpy as np
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_array

from probmodels.arrays import Floats
from probmodels.errors import InputError
from probmodels.naive_bayes import Costs, Prior
from probmodels.naive_bayes.mixed import ColumnFamily, MixedNaiveBayes, Tabular
from probmodels.naive_bayes.mixed.families import Name
from probmodels.naive_bayes.mixed.rows import is_frame
from probmodels.naive_bayes.settings import LAPLACE
from probmodels.protocols import Smoother
from probmodels.sklearn.base import PluginEstimator
from probmodels.sklearn.classifying import Classifying
from probmodels.tables import Table, is_masked


class MixedNaiveBayesClassifier(Classifying[Tabular], PluginEstimator):
    """Classifies the rows of a table, with no encoder or imputer before it.

    The parameters are those of ``MixedNaiveBayes.train``, and ``model_`` is what that returns.
    """

    _default_plugins: ClassVar = {"smoother": LAPLACE}

    model_: MixedNaiveBayes[Hashable]

    def __init__(
        self,
        *,
        columns: Mapping[Name, ColumnFamily] | None = None,
        smoother: Smoother | None = None,
        prior: Prior[Hashable] = None,
        costs: Costs[Hashable] = None,
        workers: int = 1,
    ) -> None:
        self.columns: Mapping[Name, ColumnFamily] | None = columns
        self.smoother = smoother
        self.prior = prior
        self.costs = costs
        self.workers = workers

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.names)

    @property
    def feature_names_in_(self) -> np.ndarray[tuple[int], np.dtype[np.object_]]:
        if not all(isinstance(name, str) for name in self.model_.names):
            raise AttributeError("the columns have no names")
        return np.array(self.model_.names, np.object_)

    def _checked(self, X: Tabular, width: bool = True) -> Tabular:
        """scikit-learn checks what has no names. It would refuse named columns in a new order."""
        if is_frame(X) or (isinstance(X, Mapping | Table) and not issparse(X)):
            return X
        if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
            return X
        # NumPy would turn a list's numbers into text, if it has any text.
        given = np.array(X, np.object_) if isinstance(X, list | tuple) else X
        array: Floats = check_array(given, dtype=None, ensure_all_finite=False, estimator=self)
        if width and array.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {array.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return X if is_masked(X) else array

    def _trained(
        self,
        further: bool,
        X: Tabular,
        labels: list[Hashable],
        weights: Floats | None,
        classes: frozenset[Hashable],
    ) -> MixedNaiveBayes[Hashable]:
        table, smoother = self._checked(X, width=further), self._plugin("smoother")
        if not further:
            model = MixedNaiveBayes.train(
                table, labels, columns=self.columns, smoother=smoother, weights=weights
            )
        else:
            model = self.model_.updated(table, labels, weights=weights, prior="learned")
        if unseen := list(classes.difference(model.labels)):
            blank = [[None] * len(model.names)] * len(unseen)
            model = model.updated(blank, unseen, weights=[0.0] * len(unseen))
        return attrs.evolve(model, smoother=smoother, prior=self.prior, costs=self.costs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
