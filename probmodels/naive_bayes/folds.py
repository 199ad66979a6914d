"""Dividing a corpus for cross-validation."""

from collections.abc import Hashable, Iterable
from itertools import starmap
from typing import Generic, NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import generator, is_missing, require_whole
from probmodels.errors import InputError
from probmodels.labels import Label, LabelIndex
from probmodels.naive_bayes.labelled import Doc, labelled_batches
from probmodels.tokenizers import iterate
from probmodels.tokenizers.batching import described

_FEW_TEXTS, _FEW_LABELS = 2000, 20


class Evidence(NamedTuple):
    """The label of each held-out text, and how much of an independent observation the text is.

    ``sizes`` has each label's number of distinct texts in the whole corpus.
    """

    truth: Ints
    weights: Floats
    sizes: Floats


@attrs.frozen(eq=False)
class Folds(Generic[Label, Doc]):
    """A corpus in memory. ``truth`` has each text's place in ``labels``.

    ``groups`` gives copies of a text one number, if that was needed to make the folds.
    """

    texts: list[Doc]
    labels: tuple[Label, ...]
    truth: Ints
    held_out: list[Ints]
    groups: Ints | None

    @staticmethod
    def of(
        texts: Iterable[Doc],
        labels: Iterable[Label],
        folds: int | Iterable[Hashable] | None,
        seed: int,
    ) -> "Folds[Label, Doc]":
        """``folds`` is how many to make, or each text's own. None is 5, or 10 where cheap."""
        index = LabelIndex[Label]()
        documents: list[Doc] = []
        numbers = [np.empty(0, np.int64)]
        for batch, batch_numbers, _ in labelled_batches(texts, labels, None, index):
            batch.require_present()
            documents += batch.documents
            numbers.append(batch_numbers)
        ordered, places = index.ordered()
        truth = places[np.concatenate(numbers)]
        if folds is None:
            folds = 10 if len(documents) < _FEW_TEXTS and len(ordered) <= _FEW_LABELS else 5
        groups = None
        if isinstance(folds, Iterable):
            assigned = _numbered(starmap(_fold_name, enumerate(iterate(folds, "folds"))))
            if len(assigned) != len(truth):
                raise InputError(f"there are {len(truth):,} texts but {len(assigned):,} folds")
        else:
            require_whole(folds, "folds", 2)
            groups = _numbered(map(_identity, documents))
            assigned = _stratified(groups, truth, folds, seed)
        sizes = np.bincount(assigned)
        if len(sizes) < 2:
            raise InputError("cross-validation needs at least two different texts, in two folds")
        held_out = np.split(np.argsort(assigned, kind="stable"), sizes.cumsum()[:-1])
        return Folds(documents, ordered, truth, held_out, groups)

    def holding_out(self, enough: int) -> "Folds[Label, Doc]":
        """Only the first folds, if they already test ``enough`` documents."""
        count = np.cumsum([len(fold) for fold in self.held_out]).searchsorted(enough) + 1
        return attrs.evolve(self, held_out=self.held_out[:count])

    @property
    def held_out_truth(self) -> Ints:
        return self.truth[np.concatenate(self.held_out)]

    def votes(self) -> Floats:
        """For each text, 1 over the number of its copies that have its label."""
        groups = _numbered(map(_identity, self.texts)) if self.groups is None else self.groups
        _, pairs, copies = np.unique(
            groups * len(self.labels) + self.truth, return_inverse=True, return_counts=True
        )
        votes: Floats = 1 / copies[pairs]
        return votes

    def evidence(self) -> Evidence:
        """Copies share one vote, and a label that clusters in a few folds has about one a fold."""
        labels, votes = len(self.labels), self.votes()
        sizes = np.bincount(self.truth, votes).astype(np.float64)
        counts = np.array([np.bincount(self.truth[f], votes[f], labels) for f in self.held_out])
        # A label's design effect: the variance of its counts, over that in folds drawn at random.
        expected = np.outer(counts.sum(axis=1), sizes / sizes.sum())
        effects = ((counts - expected) ** 2 / expected).sum(axis=0) / max(len(counts) - 1, 1)
        weights = votes / np.maximum(effects, 1)[self.truth]
        return Evidence(self.held_out_truth, weights[np.concatenate(self.held_out)], sizes)


def _fold_name(position: int, name: Hashable) -> Hashable:
    # scikit-learn's folds are (train, test) pairs of arrays, which would pass for hashable.
    parts = name if isinstance(name, tuple) else (name,)
    if is_missing(name) or not all(isinstance(part, Hashable) for part in parts):
        raise InputError(
            f"folds[{position}] is {described(name)}, but each text needs the name or number "
            "of its fold"
        )
    return name


def _identity(document: object) -> Hashable:
    """What copies of a document share. Letter case and spacing do not make a text new."""
    if isinstance(document, str):
        text = document.casefold().strip()  # Splitting is slow, and most texts need none.
        return text if text.isprintable() and "  " not in text else " ".join(text.split())
    if isinstance(document, np.ndarray):
        return repr(document.tolist())
    try:
        hash(document)
    except TypeError:
        return repr(document)
    return document


def _numbered(keys: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.int64)


def _stratified(groups: Ints, truth: Ints, folds: int, seed: int) -> Ints:
    """Shuffle the groups, and deal them out label by label, the largest first."""
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    order = np.lexsort((generator(seed).random(len(sizes)), -sizes, truth[firsts]))
    return (np.argsort(order) % min(folds, max(len(order), 1)))[groups]
