"""Reading labels and sample weights in step with texts, and putting labels in order."""

import reprlib
from collections.abc import Hashable, Iterable, Iterator, Sized
from contextlib import suppress
from itertools import islice, starmap, tee
from operator import itemgetter
from typing import Any, Generic, TypeVar, cast

import numpy as np

from probmodels.arrays import Floats, Ints, as_floats
from probmodels.checks import is_missing
from probmodels.errors import InputError, InputTypeError
from probmodels.tokenizers import Batch, batches, iterate
from probmodels.tokenizers.batching import described

Doc = TypeVar("Doc")
Label = TypeVar("Label", bound=Hashable)
Item = TypeVar("Item")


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


def in_label_order(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The distinct labels by type name, then value (or ``repr``, for values without an order)."""
    distinct: dict[Label, Label] = {}
    for label in labels:
        _require_same_type(distinct.setdefault(label, label), label)
    try:
        return tuple(sorted(distinct, key=lambda label: (type(label).__name__, cast(Any, label))))
    except TypeError:
        return tuple(sorted(distinct, key=lambda label: (type(label).__name__, repr(label))))


def place_of(label: Label, labels: tuple[Label, ...]) -> int:
    if not isinstance(label, Hashable) or label not in labels:
        raise InputError(f"{label!r} is not one of the labels {reprlib.repr(labels)}")
    return labels.index(label)


def _require_same_type(known: object, label: object) -> None:
    if type(known) is not type(label):
        raise InputError(
            f"the labels {known!r} ({type(known).__name__}) and {label!r} "
            f"({type(label).__name__}) are equal but of different types: use one type"
        )


def _plain(label: Label) -> Label:
    """A NumPy scalar as its Python value, unless that would turn a time into a bare integer."""
    if not isinstance(label, np.generic):
        return label
    value = label.item()
    return cast(Label, label if label.dtype.kind in "mM" and type(value) is int else value)


class LabelIndex(Generic[Label]):
    """Numbers labels as they first appear."""

    def __init__(self, labels: Iterable[Label] = ()) -> None:
        self.labels = list(labels)
        self._numbers = {label: number for number, label in enumerate(self.labels)}
        self._types = set(map(type, self.labels))

    def numbers(self, labels: list[Label], start: int = 0) -> Ints:
        """The number of each label. ``start`` is the position of the first, for errors."""
        if self._types == {str}:  # The usual case. Only text equals text, so types need no check.
            with suppress(KeyError, TypeError):
                return self._known(labels)
        types = set(map(type, labels))
        if any(issubclass(kind, np.generic) for kind in types):
            labels = list(map(_plain, labels))
            types = set(map(type, labels))
        self._types |= types
        try:
            numbers = self._known(labels)
        except (KeyError, TypeError):
            numbers = np.array([self._admit(*placed) for placed in enumerate(labels, start)])
        if len(self._types) > 1:
            for _, label in set(zip(map(type, labels), labels, strict=True)):
                _require_same_type(self.labels[self._numbers[label]], label)
        return numbers

    def ordered(self) -> tuple[tuple[Label, ...], Ints]:
        """The labels in order, and the place in that order of each number."""
        ordered = in_label_order(self.labels)
        return ordered, np.argsort([self._numbers[label] for label in ordered])

    def _known(self, labels: list[Label]) -> Ints:
        numbers = map(self._numbers.__getitem__, labels)
        if len(self.labels) <= 256:
            return np.frombuffer(bytes(numbers), np.uint8).astype(np.int64)
        return np.fromiter(numbers, np.int64, len(labels))

    def _admit(self, position: int, label: Label) -> int:
        try:
            return self._numbers[label]
        except KeyError:
            if not is_missing(label):
                self._numbers[label] = len(self.labels)
                self.labels.append(label)
                return self._numbers[label]
        except TypeError:
            if not is_missing(label):
                raise InputTypeError(
                    f"labels[{position}] is a {type(label).__name__}, but a text has one label, "
                    "such as a string or a number"
                ) from None
        raise InputError(f"labels[{position}] is missing ({label!r})")


def labelled_batches(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    weights: Iterable[float] | None,
    index: LabelIndex[Label],
) -> Iterator[tuple[Batch[Doc], Ints, Floats]]:
    """Each batch of texts, with the numbers of its labels and with its weights."""
    label_column = _Column(labels, "labels")
    weight_column = None if weights is None else _Column(weights, "weights")
    stream = batches(texts)
    for batch in stream:
        start = batch.start or 0
        numbers = index.numbers(label_column.take(len(batch), stream), start)
        if weight_column is None:
            yield batch, numbers, np.ones(len(batch))
        else:
            yield batch, numbers, _weights(weight_column.take(len(batch), stream), start)
    label_column.finish()
    if weight_column is not None:
        weight_column.finish()


class _Column(Generic[Item]):
    """Values that must be exactly as many as the texts."""

    def __init__(self, values: Iterable[Item], name: str) -> None:
        self._values: Iterator[Item] = iterate(values, name)
        self._name = name
        self._size = len(values) if isinstance(values, Sized) else None
        self._taken = 0

    def take(self, count: int, later: Iterator[Sized]) -> list[Item]:
        values = list(islice(self._values, count))
        if len(values) < count:
            texts = self._taken + count + sum(map(len, later))
            raise self._mismatch(texts, f"{self._taken + len(values):,}")
        self._taken += count
        return values

    def finish(self) -> None:
        for _ in self._values:  # Not counted to the end: it may have none.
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
