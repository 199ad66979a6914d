"""Labels, tags, states and symbols: any hashable values, numbered and put in one order."""

import reprlib
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar, cast

import numpy as np

from probmodels.arrays import Ints
from probmodels.checks import is_missing
from probmodels.errors import InputError, InputTypeError

Label = TypeVar("Label", bound=Hashable)


def in_label_order(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The distinct labels by type name, then value (or ``repr``, for values without an order)."""
    distinct: dict[Label, Label] = {}
    for label in labels:
        _require_same_type(distinct.setdefault(label, label), label)
    try:
        return tuple(sorted(distinct, key=lambda label: (type(label).__name__, cast(str, label))))
    except TypeError:
        return tuple(sorted(distinct, key=lambda label: (type(label).__name__, repr(label))))


def united_labels(known: tuple[Label, ...], more: tuple[Label, ...]) -> tuple[Label, ...]:
    """A model's labels and further ones, in order."""
    _refuse_respellings(known, more)
    return in_label_order(known + more)


def _refuse_respellings(known: Sequence[object], more: Sequence[object]) -> None:
    """A file gives "0" where a model made in Python may have 0."""
    if types := set(map(type, more)) - set(map(type, known)):
        spellings = {str(label): label for label in known}
        for label in more:
            if type(label) in types and (own := spellings.get(str(label), label)) != label:
                raise InputError(
                    f"the label {label!r} ({type(label).__name__}) is spelt like the model's "
                    f"{own!r} ({type(own).__name__}): use one type"
                )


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


def plain_label(label: Label) -> Label:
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
        self._types, self._given = set(map(type, self.labels)), len(self.labels)

    def numbers(self, labels: list[Label], start: int = 0) -> Ints:
        """The number of each label. ``start`` is the position of the first, for errors."""
        if self._types == {str}:  # The usual case. Only text equals text, so types need no check.
            with suppress(KeyError, TypeError):
                return self._known(labels)
        types = set(map(type, labels))
        if any(issubclass(kind, np.generic) for kind in types):
            labels = list(map(plain_label, labels))
            types = set(map(type, labels))
        self._types |= types
        try:
            numbers = self._known(labels)
        except (KeyError, TypeError):
            numbers = np.array([self._admit(*placed) for placed in enumerate(labels, start)])
        if len(self._types) > 1:
            _refuse_respellings(self.labels[: self._given], self.labels[self._given :])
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
