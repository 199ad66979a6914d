"""Estimators of texts and tables, and the way in from hmmlearn. Needs the ``sklearn`` extra."""

from probmodels.errors import needs_extra

with needs_extra("sklearn"):
    from probmodels.sklearn.classifier import NaiveBayesClassifier
    from probmodels.sklearn.counter import TokenCounter, as_sparse
    from probmodels.sklearn.hmmlearn import from_hmmlearn
    from probmodels.sklearn.mixed import MixedNaiveBayesClassifier

__all__ = [
    "MixedNaiveBayesClassifier",
    "NaiveBayesClassifier",
    "TokenCounter",
    "as_sparse",
    "from_hmmlearn",
]
