"""Telling a model's generative story: draw a label, then its words."""

from typing import TYPE_CHECKING

import numpy as np

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.errors import InputError
from probmodels.naive_bayes.labels import Doc, Label
from probmodels.naive_bayes.variants import Bernoulli, Complement

if TYPE_CHECKING:
    from probmodels.naive_bayes.model import NaiveBayes

_BYTES_PER_ITEM = 64


def sample(
    model: "NaiveBayes[Label, Doc]", count: int, label: Label | None, length: int | None, seed: Seed
) -> list[tuple[list[str], Label]]:
    _check(model, count, length)
    rng = np.random.default_rng(seed)
    if label is None:
        columns = rng.choice(len(model.labels), count, p=list(model.priors.values()))
    else:
        columns = np.full(count, model.column(label))
    documents: list[list[str]] = [[] for _ in range(count)]
    for column in np.unique(columns).tolist() if len(model.vocabulary) else ():
        places = np.flatnonzero(columns == column)
        if isinstance(model.variant, Bernoulli):
            words, lengths = _flip_coins(model.thetas[column], len(places), rng)
        else:
            lengths = _lengths(model, length, len(places), rng)
            words = rng.choice(len(model.vocabulary), lengths.sum(), p=model.thetas[column])
        distinct, inverse = np.unique(words, return_inverse=True)
        tokens = np.fromiter(model.vocabulary.subset(distinct), object)[inverse].tolist()
        stops = lengths.cumsum().tolist()
        for place, start, stop in zip(places.tolist(), [0, *stops], stops, strict=False):
            documents[place] = tokens[start:stop]
    return [(d, model.labels[c]) for d, c in zip(documents, columns.tolist(), strict=True)]


def _check(model: "NaiveBayes[Label, Doc]", count: int, length: int | None) -> None:
    if isinstance(model.variant, Complement):
        raise InputError("Complement has no generative story: use Multinomial or Bernoulli")
    if isinstance(model.variant, Bernoulli) and length is not None:
        raise InputError("under Bernoulli the coins decide a document's length: leave length out")
    for name, value in ("count", count), ("length", 0 if length is None else length):
        if not isinstance(value, int | np.integer) or value < 0:
            raise InputError(f"{name} must be a whole number, 0 or more, not {value!r}")
    words = _mean_length(model) if length is None else length
    require_memory(int(count) * int(words + 2) * _BYTES_PER_ITEM, f"{count:,} sampled documents")


def _mean_length(model: "NaiveBayes[Label, Doc]") -> float:
    if isinstance(model.variant, Bernoulli):
        return float(model.thetas.sum(axis=1).max())
    return float(model.counts.occurrences.sum(where=model.kept) / model.counts.documents.sum())


def _lengths(
    model: "NaiveBayes[Label, Doc]", length: int | None, count: int, rng: np.random.Generator
) -> Ints:
    return rng.poisson(_mean_length(model), count) if length is None else np.full(count, length)


def _flip_coins(heads: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The words of ``count`` documents, joined, and their lengths.

    Each word jumps from one head to its next by a geometric gap, so tails cost nothing.
    """
    words = np.flatnonzero(heads > 0)
    reached = np.full(len(words), -1)
    found = [np.empty(0, np.int64)]
    while len(words):
        reached += np.minimum(rng.geometric(np.minimum(heads[words], 1)), count + 1)
        words, reached = words[reached < count], reached[reached < count]
        found.append(reached * len(heads) + words)
    documents, words = np.divmod(np.sort(np.concatenate(found)), len(heads))
    return words, np.bincount(documents, minlength=count)
