"""Vocabulary limits. They apply to the summed counts, so a limited model still updates exactly."""

from collections.abc import Callable, Iterable

import numpy as np

from probmodels.arrays import Bools, Floats, Ints, log, normalize
from probmodels.naive_bayes.sums import Sums
from probmodels.naive_bayes.variants import Bernoulli, Variant


def kept_words(
    sums: Sums,
    variant: Variant,
    min_count: float,
    max_words: int | None,
    spell: Callable[[Ints], Iterable[str]],
) -> Bools:
    """The words seen ``min_count`` times or more, and of those the ``max_words`` most telling."""
    kept: Bools = (sums.occurrences > 0) & (sums.occurrences >= min_count)
    if max_words is None or max_words >= np.count_nonzero(kept):
        return kept
    # Rounded, so that the order in which counts were added cannot break a tie.
    information = np.where(kept, mutual_information(sums, variant).round(13), -np.inf)
    cut = np.partition(information, -max_words)[-max_words]
    kept[information <= cut] = False
    tied = np.flatnonzero(information == cut)
    spellings = list(spell(tied))
    by_spelling = sorted(range(len(tied)), key=spellings.__getitem__)
    kept[tied[by_spelling[: max_words - np.count_nonzero(kept)]]] = True
    return kept


def mutual_information(sums: Sums, variant: Variant) -> Floats:
    """Between the label and each word, in nats, with events as in McCallum and Nigam 1998.

    Under ``Bernoulli`` an event is a document, which holds the word or not. Otherwise it is a
    token, which is the word or not.
    """
    events = sums.documents if isinstance(variant, Bernoulli) else sums.words.sum(axis=1)
    shares = normalize(events)
    hits = sums.words.sum(axis=0)
    information = np.zeros(len(hits))
    for words, total, share in zip(sums.words, events, shares, strict=True):
        information += _divergence(words, share * hits)
        information += _divergence(total - words, share * (events.sum() - hits))
    return information / (float(events.sum()) or 1.0)


def _divergence(observed: Floats, expected: Floats) -> Floats:
    ratio = np.ones(len(observed))
    np.divide(observed, expected, out=ratio, where=(observed > 0) & (expected > 0))
    return observed * log(ratio)
