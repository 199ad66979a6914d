"""What is believed about the labels before any word is read."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from probmodels.arrays import Floats, as_floats, as_probabilities, log, normalize, require
from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label, LabelIndex
from probmodels.naive_bayes.event_models import EventModel, adds_prior

Key = TypeVar("Key", covariant=True)


class Named(Protocol[Key]):
    """A mapping, or a pandas Series."""

    def items(self) -> Iterable[tuple[Key, float]]: ...


#: A number for each label: by name, in the order of the labels, or as (label, number) pairs.
ByLabel: TypeAlias = Named[Label] | Sequence[float] | Floats | tuple[tuple[Label, float], ...]
#: None is the variant's own choice: "learned", except for ``Complement``, which then adds none.
Prior: TypeAlias = Literal["learned", "uniform"] | ByLabel[Label] | None


def as_pairs(
    values: ByLabel[Label], labels: tuple[Label, ...], name: str
) -> tuple[tuple[Label, float], ...]:
    """Tie each number to its label, so that it stays right when later labels come between."""
    if type(values) is tuple and not values:
        return ()
    if hasattr(values, "items"):  # A pandas Series too, whose order is not the labels'.
        pairs = list(values.items())
    elif isinstance(values, str) or not isinstance(values, Iterable):
        raise InputTypeError(f"{name} must give a number for each label, not {values!r}")
    else:
        pairs = list(values)
    if not all(isinstance(item, tuple) and len(item) == 2 for item in pairs):
        if len(pairs) != len(labels):
            raise InputError(f"{name} has {len(pairs)} numbers for the {len(labels)} labels")
        pairs = list(zip(labels, pairs, strict=True))
    index = LabelIndex[Label]()
    index.numbers([label for label, _ in pairs])
    if len(index.labels) < len(pairs):
        raise InputError(f"{name} names a label twice")
    numbers = as_floats([number for _, number in pairs], name, 1)
    require(np.isfinite(numbers), numbers, name, "it must be finite")
    named, places = index.ordered()
    return tuple(zip(named, numbers[np.argsort(places)].tolist(), strict=True))


def settled(prior: Prior[Label], labels: tuple[Label, ...]) -> Prior[Label]:
    """A checked prior, in the form that a model keeps. It may name labels that are yet to come."""
    if prior is None:
        return None
    if isinstance(prior, str):
        if prior not in ("learned", "uniform"):
            raise InputError(f'prior must be "learned", "uniform" or probabilities, not {prior!r}')
        return prior
    given = dict(as_pairs(prior, labels, "prior"))
    if missing := [label for label in labels if label not in given]:
        raise InputError(
            f"the given prior has no probability for the label {missing[0]!r}: "
            "pass a prior that names every label"
        )
    probabilities = as_probabilities(list(given.values()), "prior", 1)
    if not any(given[label] for label in labels):
        raise InputError("the given prior is 0 for every label")
    return tuple(zip(given, probabilities.tolist(), strict=True))


def log_prior(
    prior: Prior[Label], variant: EventModel, labels: tuple[Label, ...], documents: Floats
) -> Floats:
    """What a settled prior adds to each label's score. Only a given one lets an empty label win."""
    probabilities = label_probabilities(prior, variant, labels, documents)
    return log(np.ceil(probabilities) if _adds_none(prior, variant) else probabilities)


def calibrated_log_prior(
    prior: Prior[Label],
    variant: EventModel,
    labels: tuple[Label, ...],
    documents: Floats,
    temperature: float,
    has_offsets: bool,
) -> Floats:
    """``log_prior`` for scores that are yet to be divided by ``temperature``.

    A calibration belongs to the variant's own prior. Any other takes that one's place by Bayes'
    rule, in the calibrated probabilities, so the temperature must not weaken or sharpen it.
    """
    own = log_prior(None, variant, labels, documents)
    if prior is None:
        return own
    replaced = log_prior(implied_prior(has_offsets), variant, labels, documents)
    seen = documents > 0
    bias = temperature * log_prior(prior, variant, labels, documents)
    bias[seen] += own[seen] - temperature * replaced[seen]
    return bias


def implied_prior(has_offsets: bool) -> Literal["learned"] | None:
    """The prior of a model that was given none. Offsets teach the labels' sizes to any variant."""
    return "learned" if has_offsets else None


def label_probabilities(
    prior: Prior[Label], variant: EventModel, labels: tuple[Label, ...], documents: Floats
) -> Floats:
    if prior == "uniform" or _adds_none(prior, variant):
        return normalize((documents > 0).astype(np.float64))
    if prior is None or prior == "learned":
        return normalize(documents)
    given = dict(cast(tuple[tuple[Label, float], ...], prior))
    return normalize(np.array([given[label] for label in labels]))


def _adds_none(prior: Prior[Label], variant: EventModel) -> bool:
    return prior is None and not adds_prior(variant)
