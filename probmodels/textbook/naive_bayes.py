"""Naive Bayes and the multinomial distribution as courses write them: sets, dicts and lists."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from probmodels.arrays import Floats, as_floats, as_probabilities, locked, log, normalize, require
from probmodels.errors import InputError, InputTypeError, UnderflowError
from probmodels.labels import Label, LabelIndex
from probmodels.naive_bayes import Counts, Multinomial
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.products import product
from probmodels.smoothers import AddLambda, smooth
from probmodels.tokenizers import Vocabulary, batches, iterate

_MOST_EXACT_TRIALS = 500


def vocabulary(data: Iterable[Sequence[str]]) -> set[str]:
    """Every token of documents that are given as lists of tokens."""
    return {token for document in iterate(data, "data") for token in _tokens(document)}


def estimate_pi(labels: Iterable[Label]) -> dict[Label, float]:
    """Each label's share of the documents."""
    index = LabelIndex[Label]()
    numbers = index.numbers(list(iterate(labels, "labels")))
    ordered, places = index.ordered()
    shares = normalize(np.bincount(places[numbers]).astype(np.float64))
    return dict(zip(ordered, shares.tolist(), strict=True))


def estimate_theta(
    data: Iterable[Sequence[str]], labels: Iterable[Label], vocab: Iterable[str]
) -> dict[Label, dict[str, float]]:
    """P(word | label) with add-one smoothing. Tokens outside ``vocab`` are not counted."""
    words = sorted(set(_tokens(vocab)))
    counts = Counts.of(data, labels, _tokens, Multinomial())
    with_unseen = np.pad(counts.words, ((0, 0), (0, 1)))  # The id of an unseen word is -1.
    thetas = smooth(AddLambda(1.0), with_unseen[:, counts.vocabulary.ids(words)])
    rows = (dict(zip(words, row, strict=True)) for row in thetas.tolist())
    return dict(zip(counts.labels, rows, strict=True))


def test(
    theta: Mapping[Label, Mapping[str, float]],
    pi: Mapping[Label, float],
    vocab: Iterable[str],
    data: Iterable[Sequence[str]],
) -> list[list[tuple[float, Label]]]:
    """For each document, (log prior + log likelihood, label) for each label of ``pi``."""
    words = sorted(set(_tokens(vocab)))
    try:
        rows = [[theta[label][word] for word in words] for label in pi]
    except KeyError as error:
        raise InputError(f"theta has no entry for {error}") from None
    log_pi = log(as_probabilities(list(pi.values()), "pi", 1))
    thetas = as_floats(rows, "theta", 2)
    require((thetas >= 0) & (thetas <= 1), thetas, "theta", "probabilities lie between 0 and 1")
    table = locked(np.ascontiguousarray(log(thetas).T))
    known = Vocabulary(words)
    counted = (DocumentCounts.of_batch(batch, _tokens, known) for batch in batches(data, "data"))
    return [
        list(zip(scores, pi, strict=True))
        for counts in counted
        for scores in product(counts, table, log_pi)[0].tolist()
    ]


test.__dict__["__test__"] = False  # Or pytest would collect it wherever it is imported.


def _tokens(document: Iterable[str]) -> Iterable[str]:
    if isinstance(document, str) or not isinstance(document, Iterable):
        raise InputTypeError(
            f"expected a list of tokens, such as text.split(), not {document!r:.40}"
        )
    return document


def multinomial_probability(counts: ArrayLike, probabilities: ArrayLike) -> float:
    """The probability that rolls of a die show each face ``counts`` times, in any order."""
    logarithm = multinomial_log_probability(counts, probabilities)
    if -math.inf < logarithm < math.log(sys.float_info.min):
        raise UnderflowError(
            f"the probability is exp({logarithm:.6g}), too small for a float: "
            "use multinomial_log_probability"
        )
    times, faces = _rolls(counts, probabilities)
    if times.sum() > _MOST_EXACT_TRIALS:
        return math.exp(logarithm)
    exact = Fraction(math.factorial(int(times.sum())))
    for count, face in zip(map(int, times), faces, strict=True):
        exact *= Fraction(face) ** count / math.factorial(count)
    return float(exact)


def multinomial_log_probability(counts: ArrayLike, probabilities: ArrayLike) -> float:
    """The logarithm of ``multinomial_probability``, which cannot underflow."""
    times, faces = _rolls(counts, probabilities)
    orders = math.lgamma(times.sum() + 1) - math.fsum(map(math.lgamma, times + 1))
    return orders + float(times @ log(faces))


def _rolls(counts: ArrayLike, probabilities: ArrayLike) -> tuple[Floats, Floats]:
    """The counts and probabilities of the faces that came up."""
    times = as_floats(counts, "counts", 1)
    faces = as_probabilities(probabilities, "probabilities", 1)
    whole = (times >= 0) & (times <= 2**53) & (times == np.rint(times))
    require(whole, times, "counts", "counts are whole numbers, 0 or more")
    if len(times) != len(faces):
        raise InputError(f"there are {len(times)} counts but {len(faces)} probabilities")
    return times[times > 0], faces[times > 0]
