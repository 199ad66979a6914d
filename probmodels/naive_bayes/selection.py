"""Vocabulary limits. They apply to the summed counts, so a limited model still updates exactly."""

import numpy as np

from probmodels.arrays import Bools, Floats, log, normalize
from probmodels.checks import as_number
from probmodels.labels import Label
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.event_models import EventModel, events_of


def kept_words(
    counts: Counts[Label], variant: EventModel, min_count: float, max_words: int | None
) -> Bools:
    """The words seen ``min_count`` times or more, and of those the ``max_words`` most telling."""
    kept: Bools = (counts.occurrences > 0) & (
        counts.occurrences >= as_number(min_count, "min_count")
    )
    if max_words is None or max_words >= np.count_nonzero(kept):
        return kept
    # Rounded, so that the order in which counts were added cannot break a tie.
    information = np.where(kept, mutual_information(counts, variant).round(13), -np.inf)
    cut = np.partition(information, -max_words)[-max_words]
    kept[information <= cut] = False
    tied = np.flatnonzero(information == cut)
    spellings = list(counts.vocabulary.subset(tied))
    by_spelling = sorted(range(len(tied)), key=spellings.__getitem__)
    kept[tied[by_spelling[: max_words - np.count_nonzero(kept)]]] = True
    return kept


def mutual_information(counts: Counts[Label], variant: EventModel) -> Floats:
    """Between the label and each word, in nats, with events as in McCallum and Nigam 1998.

    Under ``Bernoulli`` an event is a document, which holds the word or not. Otherwise it is a
    token, which is the word or not.
    """
    cells = counts.cells
    events = events_of(variant, cells.label_totals(), counts.documents)
    whole, hits = float(events.sum()), cells.word_totals()
    totals, shares, own = cells.each(events), cells.each(normalize(events)), hits[cells.indices]
    terms = _divergence(cells.data, shares * own)
    terms += _divergence(totals - cells.data, shares * (whole - own))
    # The labels that lack a word all have the same ratio, so they make one term.
    lacking = whole - cells.holding(totals).word_totals()
    rest = _divergence(lacking, lacking / (whole or 1.0) * (whole - hits))
    return (cells.holding(terms).word_totals() + rest) / (whole or 1.0)


def _divergence(observed: Floats, expected: Floats) -> Floats:
    ratio = np.ones(len(observed))
    np.divide(observed, expected, out=ratio, where=(observed > 0) & (expected > 0))
    return observed * log(ratio)
