"""Naive Bayes over partitions: each is counted where it lies, and the counts are added."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any, TypeAlias, cast, overload

import pandas
from dask.bag import Bag
from dask.dataframe import DataFrame, Series
from typing_extensions import TypeVar

from probmodels.dask.bags import on_threads
from probmodels.dask.columns import require_unconverted
from probmodels.dask.graphs import each_partition, shared, total, wrong_collection
from probmodels.errors import InputError, InputTypeError
from probmodels.naive_bayes import Costs, Counts, MultiLabelNaiveBayes, NaiveBayes, Prior, Variant
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL, WORDS, check_settings
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers.batching import described

Label = TypeVar("Label", bound=Hashable)
Doc = TypeVar("Doc", default=str)
_Either: TypeAlias = NaiveBayes[Label, Doc] | MultiLabelNaiveBayes[Label, Doc]
_Model: TypeAlias = _Either[Any, Any]

_USUAL = ("text", "label")


def train(
    corpus: Bag | DataFrame,
    *,
    text: Hashable = "text",
    label: Hashable = "label",
    weight: Hashable = None,
    tokenizer: Tokenizer[Doc] = WORDS,
    smoother: Smoother = LAPLACE,
    variant: Variant = MULTINOMIAL,
    prior: Prior[Hashable] = None,
    min_count: float = 0,
    max_words: int | None = None,
    costs: Costs[Hashable] = None,
) -> NaiveBayes[Hashable, Doc]:
    """The model that ``NaiveBayes.train`` would give on the whole corpus.

    ``text``, ``label`` and ``weight`` name a data frame's columns, or the keys or positions within
    a bag's records. A bag of (text, label) pairs needs no names.
    """
    check_settings(tokenizer, smoother, variant, min_count, max_words)
    keys = (text, label) if weight is None else (text, label, weight)
    if isinstance(corpus, DataFrame):
        if lacking := [key for key in keys if key not in corpus.columns]:
            raise InputError(
                f"the data frame has no column {lacking[0]!r}, only {list(corpus.columns)}. "
                "Name its columns with text= and label="
            )
        corpus = corpus[list(dict.fromkeys(keys))]  # So that other columns are never read.
    elif not isinstance(corpus, Bag):
        raise wrong_collection(corpus, "corpus", "bag or data frame")
    count = partial(_count, keys=keys, tokenizer=tokenizer, variant=variant)
    partitions = corpus.to_delayed()  # type: ignore[no-untyped-call]
    counts = total(each_partition("count", count, partitions))
    return NaiveBayes(
        counts, tokenizer, smoother, variant, prior, min_count, max_words, costs=costs
    )


@overload
def predict(model: _Either[Label, Doc], texts: Bag) -> Bag: ...
@overload
def predict(model: _Either[Label, Doc], texts: Series) -> Series: ...
def predict(model: _Either[Label, Doc], texts: Bag | Series) -> Bag | Series:
    """The best label for each text, or its set of labels, lazily. A series keeps its index."""
    return cast("Bag | Series", _mapped(model, texts, _labels))


@overload
def predict_proba(model: _Either[Label, Doc], texts: Bag) -> Bag: ...
@overload
def predict_proba(model: _Either[Label, Doc], texts: Series) -> DataFrame: ...
def predict_proba(model: _Either[Label, Doc], texts: Bag | Series) -> Bag | DataFrame:
    """The labels' probabilities, lazily: a bag of arrays, or a frame with a column a label."""
    return cast("Bag | DataFrame", _mapped(model, texts, _probabilities))


def _count(
    partition: Any, keys: tuple[Hashable, ...], tokenizer: Tokenizer[Any], variant: Variant
) -> Counts[Hashable]:
    if isinstance(partition, pandas.DataFrame):
        texts, labels, *weights = (partition[key] for key in keys)
        require_unconverted(texts)
        require_unconverted(labels)
    else:
        texts, labels, *weights = _columns(list(partition), keys)
    return Counts.of(texts, labels, tokenizer, variant, *weights)


def _columns(records: list[Any], keys: tuple[Hashable, ...]) -> list[list[Any]]:
    wanted, pairs = f"have the fields {keys}", False
    if records and hasattr(records[0], "_fields"):  # Named tuples.
        names = records[0]._fields
        keys = tuple(names.index(key) if key in names else key for key in keys)
    if records and keys[:2] == _USUAL and not isinstance(records[0], Mapping):
        keys, wanted, pairs = (0, 1, *keys[2:]), "be a (text, label) pair", len(keys) == 2

    def columns(some: list[Any]) -> list[list[Any]] | None:
        with suppress(LookupError, TypeError):
            # Indexing would quietly take a bare text's letters, or a longer row's wrong items.
            if str not in set(map(type, some)) and (not pairs or set(map(len, some)) == {2}):
                return [list(map(itemgetter(key), some)) for key in keys]
        return None

    if (found := columns(records)) is not None:
        return found
    position = next(at for at, record in enumerate(records) if columns([record]) is None)
    raise InputError(
        f"record {position} is {described(records[position])}, but must {wanted}. "
        "Say where the fields are with text= and label="
    )


def _mapped(model: _Model, texts: Any, work: Callable[[Any, _Model], object]) -> Any:
    if not isinstance(model, NaiveBayes | MultiLabelNaiveBayes):
        raise InputTypeError(f"model must be a NaiveBayes, not a {type(model).__name__}")
    if isinstance(texts, Bag):
        return on_threads(texts.map_partitions(work, shared(model)))
    if isinstance(texts, Series):
        # Given the form of the result, Dask need not try the model on made-up texts.
        return texts.map_partitions(work, shared(model), meta=work(texts._meta, model))
    raise wrong_collection(texts, "texts", "bag or series (one column of a data frame)")


def _labels(texts: Any, model: _Model) -> object:
    if not isinstance(texts, pandas.Series):
        return model.predict(texts)
    require_unconverted(texts)
    dtype = pandas.Series(model.labels).dtype if isinstance(model, NaiveBayes) else object
    return pandas.Series(model.predict(texts), texts.index, dtype, "label")


def _probabilities(texts: Any, model: _Model) -> object:
    if not isinstance(texts, pandas.Series):
        return list(model.predict_proba(texts))
    require_unconverted(texts)
    return pandas.DataFrame(model.predict_proba(texts), texts.index, list(model.labels))
