"""The built-in event models' weights and bias, without a table of every label and word.

They go by exact type, since they would know nothing of a subclass's own methods.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias, cast

import numpy as np

from probmodels.arrays import Floats
from probmodels.naive_bayes.event_models import (
    Bernoulli,
    Complement,
    EventModel,
    Multinomial,
    uses_idf,
)
from probmodels.naive_bayes.logarithms import (
    log_fraction,
    shared_log_thetas,
    sparse_concentrations,
    sparse_log_thetas,
)
from probmodels.naive_bayes.sparse_weights import SparseWeights
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.protocols import Pointwise, Smoother
from probmodels.smoothers import as_pointwise, shares_of

SparseLinear: TypeAlias = tuple[SparseWeights, Floats]
#: From counts, each label's total count, and the size of the vocabulary.
LocalForm: TypeAlias = Callable[[WordCounts, Floats, int], SparseLinear]


def sparse_linear(
    variant: EventModel, words: WordCounts, documents: Floats, smoother: Smoother
) -> SparseLinear | None:
    """What ``variant.linear`` would give, if the two parts allow it."""
    if not words.words:
        return None
    if form := _of_totals(variant, smoother):
        return form(words, words.label_totals(), words.words)
    if type(variant) is Bernoulli and (pointwise := as_pointwise(smoother)) is not None:
        return _bernoulli(pointwise, words, documents)
    if type(variant) is Multinomial and (shares := shares_of(smoother, words.data)):
        return _focused(variant, shared_log_thetas(shares, words))
    return None


def local_form(variant: EventModel, smoother: Smoother) -> LocalForm | None:
    """``sparse_linear`` for only some of the words, if their weights need no other's counts."""
    return None if uses_idf(variant) else _of_totals(variant, smoother)


def _of_totals(variant: EventModel, smoother: Smoother) -> LocalForm | None:
    if type(variant) not in (Multinomial, Complement):
        return None
    if (pointwise := as_pointwise(smoother)) is None:
        return None
    if isinstance(variant, Complement):
        return partial(_complement, variant, pointwise)
    return lambda *counts: _focused(
        cast(Multinomial, variant), sparse_log_thetas(pointwise, *counts)
    )


def _focused(variant: Multinomial, logs: SparseWeights) -> SparseLinear:
    weights = logs.times(sparse_concentrations(logs)) if variant.focus else logs
    return weights, np.zeros(len(logs.by_label))


def _complement(
    variant: Complement, smoother: Pointwise, words: WordCounts, totals: Floats, size: int
) -> SparseLinear:
    pooled, rest = words.word_totals(), totals.sum() - totals
    unseen, below = log_fraction(smoother, pooled, rest, size)
    seen, _ = log_fraction(smoother, abs(pooled[words.indices] - words.data), rest, size)
    cells = words.holding(words.each(below) - seen)
    logs = SparseWeights(cells, below, np.ones(words.words), -unseen)
    if variant.focus:
        logs = logs.times(sparse_concentrations(sparse_log_thetas(smoother, words, totals, size)))
    return logs, np.zeros(len(totals))


def _bernoulli(smoother: Pointwise, words: WordCounts, documents: Floats) -> SparseLinear:
    present = sparse_log_thetas(smoother, words, documents, 2)
    always, below = log_fraction(smoother, documents, documents, 2)
    above, _ = log_fraction(smoother, abs(words.each(documents) - words.data), documents, 2)
    absent, unseen = words.holding(above - words.each(below)), always - below
    cells = words.holding(present.cells.data - absent.data)
    odds = present._replace(cells=cells, by_label=present.by_label - unseen)
    return odds, absent.label_totals() + (words.words - words.matrix.sizes) * unseen
