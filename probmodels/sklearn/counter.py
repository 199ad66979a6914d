"""Token counts as a SciPy sparse matrix, for other learners."""

from collections.abc import Iterable
from typing import ClassVar, Generic, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted
from typing_extensions import TypeVar

from probmodels.errors import InputError
from probmodels.naive_bayes import DocumentCounts
from probmodels.naive_bayes.bags import Bags
from probmodels.naive_bayes.settings import WORDS, as_number
from probmodels.protocols import Tokenizer
from probmodels.sklearn.base import TextEstimator
from probmodels.tokenizers import Encoded, Vocabulary, VocabularyBuilder, batches

Doc = TypeVar("Doc", default=str)


def as_sparse(counts: DocumentCounts) -> csr_array:
    """A copy of ``model.document_counts(texts)`` in SciPy's form."""
    # liblinear, libsvm and the trees take only 32-bit indices.
    index = np.int32 if len(counts.data) < 2**31 else np.int64
    parts = counts.data.copy(), counts.indices.astype(index), counts.indptr.astype(index)
    matrix = csr_array(parts, counts.shape)
    matrix.sort_indices()
    return matrix


class TokenCounter(TransformerMixin, TextEstimator, Generic[Doc]):  # type: ignore[misc]
    """Turns texts into a sparse (texts, words) matrix of counts, as ``CountVectorizer`` does.

    The columns are ``vocabulary_``: the words seen ``min_count`` times, in order of appearance.
    """

    _default_plugins: ClassVar = {"tokenizer": WORDS}

    vocabulary_: Vocabulary

    def __init__(self, *, tokenizer: Tokenizer[Doc] | None = None, min_count: float = 0) -> None:
        self.tokenizer = tokenizer
        self.min_count = min_count

    def fit(self, X: Iterable[Doc], y: object = None) -> Self:
        """Learn the vocabulary."""
        self._learn(X)
        return self

    def fit_transform(self, X: Iterable[Doc], y: object = None) -> csr_array:
        """Learn the vocabulary and count, reading the texts once."""
        return as_sparse(self._learn(X))

    def transform(self, X: Iterable[Doc]) -> csr_array:
        """Count the vocabulary's words in each text."""
        check_is_fitted(self)
        return as_sparse(DocumentCounts.of(X, self._plugin("tokenizer"), self.vocabulary_))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The word of each column."""
        check_is_fitted(self)
        return np.fromiter(self.vocabulary_, np.object_, len(self.vocabulary_))

    def _learn(self, texts: Iterable[Doc]) -> DocumentCounts:
        least, tokenizer = as_number(self.min_count, "min_count"), self._plugin("tokenizer")
        builder = VocabularyBuilder()
        encoded = Encoded.join([builder.encode(tokenizer, batch) for batch in batches(texts)])
        vocabulary, bags = builder.build(), Bags.of(encoded).gathered()
        kept = np.bincount(bags.ids, bags.values, len(vocabulary)) >= least
        if not kept.any():
            raise InputError(f"the texts hold no word that is seen {max(least, 1):g} or more times")
        if not kept.all():
            columns = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)
            vocabulary, bags = vocabulary.subset(kept), bags.select(np.arange(len(bags)), columns)
        self.vocabulary_ = vocabulary
        return DocumentCounts(bags.values, bags.ids, bags.bounds, (len(bags), len(vocabulary)))
