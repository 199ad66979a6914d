"""Reading labels and sample weights in step with texts."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import starmap, tee
from operator import itemgetter
from typing import Generic

import numpy as np
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, as_floats
from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label, LabelIndex
from probmodels.tokenizers import Batch, batches, iterate
from probmodels.tokenizers.arrow import ArrowTexts
from probmodels.tokenizers.batching import described, taker

Doc = TypeVar("Doc", default=str)
Item = TypeVar("Item")
Part = TypeVar("Part", bound=Sized)


def unzip(pairs: Iterable[tuple[Doc, Label]]) -> tuple[Iterator[Doc], Iterator[Label]]:
    """Split one stream of (text, label) pairs in two, for ``NaiveBayes.train(*unzip(pairs))``.

    Training reads both in step, so only a batch is held at a time.
    """
    texts, labels = tee(starmap(_pair, enumerate(iterate(pairs, "pairs"))))
    return map(itemgetter(0), texts), map(itemgetter(1), labels)


def _pair(position: int, pair: tuple[Doc, Label]) -> tuple[Doc, Label]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputTypeError(f"pairs[{position}] is {described(pair)}, not a (text, label) pair")
    return pair


def labelled_batches(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    weights: Iterable[float] | None,
    index: LabelIndex[Label],
) -> Iterator[tuple[Batch[Doc], Ints, Floats]]:
    """Each batch of texts, with the numbers of its labels and with its weights."""
    column = ArrowTexts.of(labels)
    if column and (coded := column.distinct()):
        numbers, rows = index.numbers(coded[0]), coded[1]
        numbered = _Column(lambda at, count: numbers[rows[at : at + count]], rows, "labels")
        yield from _in_step(texts, numbered, weights)
    else:
        for batch, own, amounts in in_step(texts, labels, weights, "labels"):
            yield batch, index.numbers(own, batch.start or 0), amounts


def in_step(
    texts: Iterable[Doc], labels: Iterable[Item], weights: Iterable[float] | None, name: str
) -> Iterator[tuple[Batch[Doc], list[Item], Floats]]:
    """Each batch of texts, with as many of the labels, which errors call ``name``, and weights."""
    return _in_step(texts, _Column(taker(labels, name), labels, name), weights)


def _in_step(
    texts: Iterable[Doc], labels: "_Column[Part]", weights: Iterable[float] | None
) -> Iterator[tuple[Batch[Doc], Part, Floats]]:
    amounts = None if weights is None else _Column(taker(weights, "weights"), weights, "weights")
    stream = batches(texts)
    for batch in stream:
        own = labels.take(len(batch), stream)
        if amounts is None:
            yield batch, own, np.ones(len(batch))
        else:
            yield batch, own, _weights(amounts.take(len(batch), stream), batch.start or 0)
    labels.finish()
    if amounts is not None:
        amounts.finish()


class _Column(Generic[Part]):
    """Values that must be exactly as many as the texts."""

    def __init__(self, take: Callable[[int, int], Part], values: object, name: str) -> None:
        self._take = take
        self._name = name
        self._size = len(values) if isinstance(values, Sized) else None
        self._taken = 0

    def take(self, count: int, later: Iterator[Sized]) -> Part:
        values = self._take(self._taken, count)
        if len(values) < count:
            texts = self._taken + count + sum(map(len, later))
            raise self._mismatch(texts, f"{self._taken + len(values):,}")
        self._taken += count
        return values

    def finish(self) -> None:
        if len(self._take(self._taken, 1)):  # Not counted to the end: it may have none.
            raise self._mismatch(self._taken, f"{self._size:,}" if self._size else "more")

    def _mismatch(self, texts: int, values: str) -> InputError:
        return InputError(f"there are {texts:,} texts but {values} {self._name}")


def _weights(values: list[float], start: int) -> Floats:
    weights = as_floats(values, "weights", 1)
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        place = int(valid.argmin())
        raise InputError(
            f"weights[{start + place}] is {values[place]}, but weights are finite and 0 or more"
        )
    return weights
