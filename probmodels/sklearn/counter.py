"""Token counts as a SciPy sparse matrix, for other learners."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Generic, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted
from typing_extensions import TypeVar

from probmodels.arrays import require_memory
from probmodels.checks import as_number
from probmodels.errors import InputError
from probmodels.naive_bayes import DocumentCounts
from probmodels.naive_bayes.settings import WORDS
from probmodels.protocols import Tokenizer
from probmodels.sklearn.base import TextEstimator
from probmodels.tokenizers import Vocabulary, VocabularyBuilder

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

    The columns are the words seen ``min_count`` times, in order of appearance. Where scikit-learn
    is set to give data frames, so does this: of sparse columns for pandas, dense for polars.
    """

    _default_plugins: ClassVar = {"tokenizer": WORDS}

    _words: Vocabulary

    def __init__(self, *, tokenizer: Tokenizer[Doc] | None = None, min_count: float = 0) -> None:
        self.tokenizer = tokenizer
        self.min_count = min_count

    def fit(self, X: Iterable[Doc], y: object = None) -> Self:
        """Learn the vocabulary."""
        self._learn(X)
        return self

    def fit_transform(self, X: Iterable[Doc], y: object = None) -> csr_array:
        """Learn the vocabulary and count, reading the texts once."""
        return self._output(self._learn(X), X)

    def transform(self, X: Iterable[Doc]) -> csr_array:
        """Count the vocabulary's words in each text."""
        check_is_fitted(self)
        return self._output(DocumentCounts.of(X, self._plugin("tokenizer"), self._words), X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The word of each column."""
        check_is_fitted(self)
        return np.fromiter(self._words, np.object_, len(self._words))

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each word. Counting does not need it, so it is built on first use."""
        check_is_fitted(self)
        return {word: column for column, word in enumerate(self._words)}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_words")

    def _output(self, counts: DocumentCounts, texts: Any) -> Any:
        """scikit-learn names the columns afterwards, but makes no frame of a sparse array."""
        matrix = as_sparse(counts)
        chosen = getattr(self, "_sklearn_output_config", {})  # Where set_output keeps its choice.
        container = chosen.get("transform", get_config()["transform_output"])
        if container == "default":
            return matrix
        if container != "pandas":
            require_memory(8 * matrix.shape[0] * matrix.shape[1], f"counts as a {container} frame")
            return matrix.toarray()
        import pandas

        index = texts.index if isinstance(texts, pandas.Series) else None
        # As whole numbers: in a sparse column of floats, pandas takes the gaps for NaN.
        return pandas.DataFrame.sparse.from_spmatrix(matrix.astype(np.int64), index)

    def _learn(self, texts: Iterable[Doc]) -> DocumentCounts:
        least, tokenizer = as_number(self.min_count, "min_count"), self._plugin("tokenizer")
        builder = VocabularyBuilder()
        counts, vocabulary = DocumentCounts.of(texts, tokenizer, builder), builder.build()
        kept = np.bincount(counts.indices, counts.data, counts.words) >= least
        if not kept.any():
            raise InputError(f"the texts hold no word that is seen {max(least, 1):g} or more times")
        if not kept.all():
            vocabulary = vocabulary.subset(kept)
            counts = counts.select(np.arange(len(counts)), np.flatnonzero(kept))
        self._words = vocabulary
        self.__dict__.pop("vocabulary_", None)
        return counts
