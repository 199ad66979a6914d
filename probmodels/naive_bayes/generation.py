"""Telling a model's generative story: draw a label, then its words."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from probmodels.arrays import Bools, Floats, Ints, Seed, require_memory
from probmodels.checks import generator, require_whole
from probmodels.errors import InputError
from probmodels.naive_bayes.labels import Doc, Label, place_of
from probmodels.naive_bayes.variants import Bernoulli, Complement
from probmodels.tokenizers import Vocabulary

if TYPE_CHECKING:
    from probmodels.naive_bayes.model import NaiveBayes

_BYTES_PER_ITEM = 64


def sample(
    model: "NaiveBayes[Label, Doc]",
    kept: Bools,
    count: int,
    label: Label | None,
    length: int | None,
    seed: Seed,
) -> list[tuple[list[str], Label]]:
    _check(model, count, length)
    mean_length = _mean_length(model, kept) if length is None else length
    size = int(count) * int(mean_length + 2) * _BYTES_PER_ITEM
    require_memory(size, f"{count:,} sampled documents")
    rng = generator(seed)
    if label is None:
        columns = rng.choice(len(model.labels), count, p=list(model.priors.values()))
    else:
        columns = np.full(count, place_of(label, model.labels))
    labels = np.fromiter(model.labels, object)[columns].tolist()
    if not model.vocabulary:
        return [([], drawn) for drawn in labels]
    documents = np.empty(count, object)
    for column in np.unique(columns).tolist():
        places = np.flatnonzero(columns == column)
        if isinstance(model.variant, Bernoulli):
            words, lengths = _flip_coins(model.thetas[column], len(places), rng)
        else:
            many = len(places)
            lengths = rng.poisson(mean_length, many) if length is None else np.full(many, length)
            words = rng.choice(len(model.vocabulary), lengths.sum(), p=model.thetas[column])
        documents[places] = np.fromiter(_spelled(words, lengths, model.vocabulary), object)
    return list(zip(documents.tolist(), labels, strict=True))


def _spelled(words: Ints, lengths: Ints, vocabulary: Vocabulary) -> Iterator[list[str]]:
    used = np.bincount(words, minlength=len(vocabulary)) > 0
    spellings = np.empty(len(vocabulary), object)
    spellings[used] = np.fromiter(vocabulary.subset(used), object)
    tokens = spellings[words]
    return (
        tokens[start:stop].tolist() for start, stop in pairwise([0, *lengths.cumsum().tolist()])
    )


def _check(model: "NaiveBayes[Label, Doc]", count: int, length: int | None) -> None:
    if isinstance(model.variant, Complement):
        raise InputError("Complement has no generative story: use Multinomial or Bernoulli")
    if isinstance(model.variant, Bernoulli) and length is not None:
        raise InputError("under Bernoulli the coins decide a document's length: leave length out")
    require_whole(count, "count", 0)
    if length is not None:
        require_whole(length, "length", 0)


def _mean_length(model: "NaiveBayes[Label, Doc]", kept: Bools) -> float:
    if isinstance(model.variant, Bernoulli):
        return float(model.thetas.sum(axis=1).max())
    return float(model.counts.occurrences.sum(where=kept) / model.counts.documents.sum())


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
