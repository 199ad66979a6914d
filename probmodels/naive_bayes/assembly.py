"""The one assembly of counts and settings into a scorer: every score comes from it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

import numpy as np

from probmodels.arrays import Bools, Floats, locked, log
from probmodels.labels import Label
from probmodels.naive_bayes.correction import admit_newcomers
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.decisions import CostPairs
from probmodels.naive_bayes.event_models import (
    EventModel,
    linear_of,
    uses_idf,
)
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.priors import calibrated_log_prior, log_prior
from probmodels.naive_bayes.scorer import Scorer
from probmodels.naive_bayes.sparse_forms import local_form, sparse_linear
from probmodels.naive_bayes.sparse_weights import Table
from probmodels.naive_bayes.sums import placed
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.tokenizers import Batch, Vocabulary, VocabularyBuilder

if TYPE_CHECKING:
    from probmodels.naive_bayes.model import NaiveBayes

_FEW_TEXTS = 128
# What a scorer of a few texts costs, in cells of the whole one.
_CELLS_A_CALL, _CELLS_A_CHARACTER = 4000, 4


def whole_scorer(model: "NaiveBayes[Label, Doc]") -> Scorer[Label, Doc]:
    """The event model's weights for the kept words, times any IDF, among rows of zeros."""
    counts, kept, required = model.counts, model._kept, None
    words, idf = kept_counts(counts, kept, model.variant)
    if found := sparse_linear(model.variant, words, counts.documents, model.smoother):
        sparse, bias = found
        sparse = sparse if idf is None else sparse.times(idf)
        table = sparse.spread(kept).table(dense=model.correction is not None)
    else:
        linear = linear_of(model.variant, words.toarray(), counts.documents, model.smoother)
        weights = linear.weights if idf is None else linear.weights * idf[:, np.newaxis]
        table, bias = _spread(weights, kept), linear.bias
        required = None if linear.required is None else _spread(linear.required, kept)
    return _scorer(model, counts.vocabulary, kept, table, bias, required)


def scorer_within(
    model: "NaiveBayes[Label, Doc]", texts: Iterable[Doc]
) -> Scorer[Label, Doc] | None:
    """Just after a small update, a few texts get a scorer of their own words alone.

    None if their weights need the other words', or once such scorers have cost this model about as
    much as the whole one would.
    """
    backlog = model.counts._backlog
    if not backlog or not isinstance(texts, list | tuple) or not 0 < len(texts) <= _FEW_TEXTS:
        return None
    # They will be read twice, which only a string is sure to allow.
    if not all(isinstance(text, str) for text in texts):
        return None
    batch = Batch(list(texts), 0, "texts")
    form, correction = local_form(model.variant, model.smoother), model.correction
    if (
        form is None
        or not backlog.words
        or not backlog.affords(_CELLS_A_CALL + _CELLS_A_CHARACTER * int(batch.sizes.sum()))
        or (model.min_count or model.max_words is not None)
        or (correction is not None and not set(model.labels) <= set(correction.labels))
    ):
        return None
    builder = VocabularyBuilder()
    builder.encode(model.tokenizer, batch)
    vocabulary, cells, totals, words = backlog.excerpt(list(builder.build()))
    sparse, bias = form(cells, totals, words)
    table = sparse.table(dense=correction is not None)
    return _scorer(model, vocabulary, np.ones(len(vocabulary), np.bool_), table, bias, None)


def kept_counts(
    counts: Counts[Label], kept: Bools, variant: EventModel
) -> tuple[WordCounts, Floats | None]:
    """What the smoother sees, and the IDF that went into it."""
    words = counts.cells if kept.all() else counts.cells.select(None, np.flatnonzero(kept))
    if not uses_idf(variant) or counts.document_frequency is None:
        return words, None
    holders = np.minimum(counts.document_frequency[kept], total := counts.documents.sum())
    idf = 1 + log((1 + total) / (1 + holders))
    return words.holding(words.data * idf[words.indices]), idf


def _scorer(
    model: "NaiveBayes[Label, Doc]",
    vocabulary: Vocabulary,
    kept: Bools,
    table: Table,
    bias: Floats,
    required: Floats | None,
) -> Scorer[Label, Doc]:
    """With the prior, and all that ``tune`` fitted."""
    counts, labels, temperature = model.counts, model.labels, model.temperature
    offsets = dict(cast(tuple[tuple[Label, float], ...], model.offsets))
    sizes = model.variant, labels, counts.documents
    prior = calibrated_log_prior(model.prior, *sizes, temperature, model._knows_sizes)
    bias = bias + [offsets.get(label, 0.0) for label in labels]
    if model.correction is not None:
        # A correction belongs to the variant's own prior, as a calibration does.
        own = np.where(counts.documents > 0, log_prior(None, *sizes), 0.0)
        weights, bias, prior = cast(Floats, table).copy(), bias + own, prior - own
        corrected = model.correction.add_to(weights, bias, labels, vocabulary)
        admit_newcomers(weights, bias, counts, corrected, temperature)
        weights[~kept] = 0.0
        table = locked(weights)
    return Scorer(
        *(labels, model.tokenizer, vocabulary, counts.weighting, kept),
        *(table, prior + bias, required, temperature, cast(CostPairs[Label], model.costs)),
    )


def _spread(table: Floats, kept: Bools) -> Floats:
    if len(table) == len(kept):
        return locked(table)
    return locked(placed(table, np.flatnonzero(kept), len(kept)))
