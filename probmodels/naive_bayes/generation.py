"""Telling a model's generative story: draw a label, then its words."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.checks import generator, require_whole
from probmodels.errors import InputError, plugin_name
from probmodels.labels import Label, place_of
from probmodels.naive_bayes.event_models import EventModel
from probmodels.naive_bayes.labelled import Doc
from probmodels.tokenizers import Vocabulary

if TYPE_CHECKING:
    from probmodels.naive_bayes.model import NaiveBayes

Draw: TypeAlias = Callable[[Floats, Ints, np.random.Generator], tuple[Ints, Ints]]

_BYTES_PER_ITEM = 64


def sample(
    model: "NaiveBayes[Label, Doc]", count: int, label: Label | None, length: int | None, seed: Seed
) -> list[tuple[list[str], Label]]:
    mean = float(model.counts.occurrences.sum(where=model._kept) / model.counts.documents.sum())
    largest = max(mean, model.thetas.sum(axis=1).max())
    draw, rng = story_of(model.variant, count, length, largest), generator(seed)
    if label is None:
        rows = rng.choice(len(model.labels), count, p=list(model.priors.values()))
    else:
        rows = np.full(count, place_of(label, model.labels))
    lengths = rng.poisson(mean, count) if length is None else np.full(count, length)
    documents = drawn_documents(draw, model.thetas, model.vocabulary, rows, lengths, rng)
    return list(zip(documents, map(model.labels.__getitem__, rows.tolist()), strict=True))


def story_of(variant: EventModel, count: int, length: int | None, mean_length: float) -> Draw:
    """The event model's ``draw``, once it is clear that it can give such documents."""
    draw: Draw | None = getattr(variant, "draw", None)
    if draw is None:
        raise InputError(
            f"{plugin_name(variant)} has no generative story: use Multinomial or Bernoulli"
        )
    require_whole(count, "count", 0)
    if length is not None:
        require_whole(length, "length", 0)
        if getattr(variant, "counts_documents", False):
            raise InputError(
                f"under {plugin_name(variant)} the coins decide a document's length: "
                "leave length out"
            )
    size = int(count) * int((mean_length if length is None else length) + 2) * _BYTES_PER_ITEM
    require_memory(size, f"{count:,} sampled documents")
    return draw


def drawn_documents(
    draw: Draw,
    thetas: Floats,
    vocabulary: Vocabulary,
    rows: Ints,
    lengths: Ints,
    rng: np.random.Generator,
) -> list[list[str]]:
    """A document for each of ``rows``, from that row of ``thetas``."""
    if not vocabulary:
        return [[] for _ in rows]
    documents = np.empty(len(rows), object)
    for row in np.unique(rows).tolist():
        places = np.flatnonzero(rows == row)
        drawn = draw(thetas[row], lengths[places], rng)
        documents[places] = np.fromiter(_spelled(*drawn, vocabulary), object)
    return list(documents)


def _spelled(words: Ints, lengths: Ints, vocabulary: Vocabulary) -> Iterator[list[str]]:
    used = np.bincount(words, minlength=len(vocabulary)) > 0
    spellings = np.empty(len(vocabulary), object)
    spellings[used] = np.fromiter(vocabulary.subset(used), object)
    tokens = spellings[words]
    return (
        tokens[start:stop].tolist() for start, stop in pairwise([0, *lengths.cumsum().tolist()])
    )
