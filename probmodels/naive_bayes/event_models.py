"""Event models: what a document is taken to be. Each turns counts into word weights and a bias."""

from typing import ClassVar, Protocol, TypeAlias

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, largest, log
from probmodels.errors import InputError, InputTypeError, PluginError, plugin_name
from probmodels.naive_bayes.document_counts import Frequency, Weighting
from probmodels.naive_bayes.logarithms import (
    by_word,
    concentrations,
    log_thetas,
)
from probmodels.protocols import Smoother
from probmodels.smoothers import smooth

_PLAIN = Weighting()


@attrs.frozen(eq=False)
class Linear:
    """score[label] = bias[label] + the sum over words of value × weights[word, label].

    A label is impossible for a document that lacks one of its ``required`` words.
    """

    weights: Floats
    bias: Floats
    required: Floats | None = None


class EventModel(Protocol):
    """One method is enough. The functions below name the optional members, with their defaults."""

    def linear(self, words: Floats, documents: Floats, smoother: Smoother, /) -> Linear:
        """From the (labels, words) counts, and the number of documents of each label."""
        ...


#: What the ``variant`` argument takes.
Variant: TypeAlias = EventModel


def require_event_model(variant: object) -> None:
    if isinstance(variant, type) or not hasattr(variant, "linear"):
        raise InputTypeError(
            "variant must be Multinomial(), Complement(), Bernoulli() or another object with a "
            f"linear method, not {variant!r}"
        )


def linear_of(variant: EventModel, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
    """Checked, for kernels read the tables unchecked."""
    found = variant.linear(words, documents, smoother)
    if not isinstance(found, Linear):
        raise PluginError(f"{plugin_name(variant)}.linear must return a Linear, not {found!r:.40}")

    def checked(name: str, shape: tuple[int, ...]) -> Floats:
        table = np.ascontiguousarray(getattr(found, name), np.float64)
        if table.shape != shape or not largest(table) < np.inf:
            raise PluginError(
                f"{plugin_name(variant)}.linear must give {name} of shape {shape}, without NaN or "
                f"+inf. Theirs is {table.shape}"
            )
        return table

    required = None if found.required is None else checked("required", words.shape[::-1])
    return Linear(checked("weights", words.shape[::-1]), checked("bias", documents.shape), required)


def weighting_of(variant: EventModel) -> Weighting:
    return getattr(variant, "weighting", _PLAIN)


def uses_idf(variant: EventModel) -> bool:
    return bool(getattr(variant, "idf", False))


def adds_prior(variant: EventModel) -> bool:
    """Whether the labels' frequencies are added to the scores when no prior is asked for."""
    return bool(getattr(variant, "adds_prior", True))


def events_of(variant: EventModel, tokens: Floats, documents: Floats) -> Floats:
    """For each label, how many chances each word had to occur. By default, one for each token."""
    return documents if getattr(variant, "counts_documents", False) else tokens


def thetas_of(variant: EventModel, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
    """(labels, words) probabilities. By default, the smoothed counts."""
    if hasattr(variant, "thetas"):
        return np.array(variant.thetas(words, documents, smoother), np.float64)
    return smooth(smoother, words)


@attrs.frozen
class _Weighted:
    frequency: Frequency = "count"
    idf: bool = attrs.field(default=False, converter=bool, kw_only=True)
    normalize: bool = attrs.field(default=False, converter=bool, kw_only=True)
    focus: bool = attrs.field(default=False, converter=bool, kw_only=True)

    def __attrs_post_init__(self) -> None:
        Weighting(self.frequency)

    @property
    def weighting(self) -> Weighting:
        return Weighting(self.frequency, self.normalize)

    def __repr__(self) -> str:
        settings = [repr(self.frequency)] if self.frequency != "count" else []
        settings += [
            f"{name}=True" for name in ("idf", "normalize", "focus") if getattr(self, name)
        ]
        return f"{type(self).__name__}({', '.join(settings)})"


@attrs.frozen(repr=False)
class Multinomial(_Weighted):
    """A document is a run of rolls of its label's die, which has a face for each word.

    A word seen n times in a document counts n, 1 or 1 + log n, as ``frequency`` is "count",
    "presence" or "log". ``normalize`` then scales the document to Euclidean length 1, and ``idf``
    multiplies each word by 1 + log((1 + documents) / (1 + documents that hold it)).

    ``focus`` quietens words that all labels use alike, whose small and correlated votes otherwise
    add up. It multiplies a word's score by sqrt(1 - H / log(labels)), where H is the entropy of
    the word's thetas across the labels.
    """

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        logs = log_thetas(smoother, words)
        if self.focus:
            logs *= concentrations(logs)[:, np.newaxis]
        return Linear(logs, np.zeros(len(documents)))

    def draw(self, thetas: Floats, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """The words of documents of about these lengths, joined, and their true lengths."""
        return rng.choice(len(thetas), lengths.sum(), p=thetas), lengths


@attrs.frozen(repr=False)
class Complement(_Weighted):
    """Scores a label by how badly all the other labels' die fits (Rennie and others 2003).

    It suits labels of unequal sizes, and adds a prior only when one is asked for. The settings
    are those of ``Multinomial``.
    """

    adds_prior: ClassVar[bool] = False

    def thetas(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return smooth(smoother, words.sum(axis=0) - words)

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        logs = log_thetas(smoother, words.sum(axis=0) - words)
        if np.isinf(logs).any():
            raise InputError(
                f"Complement needs smoothing: under {plugin_name(smoother)} a word seen with only "
                "one label is infinite evidence. Use a smoother such as AddLambda(1.0)"
            )
        logs *= -concentrations(log_thetas(smoother, words))[:, np.newaxis] if self.focus else -1.0
        return Linear(logs, np.zeros(len(documents)))


@attrs.frozen
class Bernoulli:
    """A document is a flip of one coin for each vocabulary word, so absence is evidence too."""

    weighting: ClassVar = Weighting("presence")
    counts_documents: ClassVar[bool] = True

    def thetas(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return self._coins(words, documents, smoother)[..., 1].copy()

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        """Start from a document with no words, and pay for each word that is there."""
        coins = log(self._coins(words, documents, smoother))
        absent, present = map(by_word, np.moveaxis(coins, -1, 0))
        certain = np.isinf(absent)
        absent[certain] = 0.0
        required = certain.astype(np.float64) if certain.any() else None
        present -= absent
        return Linear(present, _column_sums(absent), required)

    def draw(self, thetas: Floats, lengths: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Each word jumps from one head to its next by a geometric gap, so tails cost nothing."""
        count, words = len(lengths), np.flatnonzero(thetas > 0)
        reached = np.full(len(words), -1)
        found = [np.empty(0, np.int64)]
        while len(words):
            reached += np.minimum(rng.geometric(np.minimum(thetas[words], 1)), count + 1)
            words, reached = words[reached < count], reached[reached < count]
            found.append(reached * len(thetas) + words)
        documents, words = np.divmod(np.sort(np.concatenate(found)), len(thetas))
        return words, np.bincount(documents, minlength=count)

    def _coins(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        absences = np.abs(documents[:, np.newaxis] - words)  # Fractions can round below zero.
        return smooth(smoother, np.stack([absences, words], axis=-1))


def _column_sums(table: Floats) -> Floats:
    """In two stages: one running sum of a million words would lose three digits more."""
    sums: Floats = np.add.reduceat(table, np.arange(0, len(table), 1024)).sum(axis=0)
    return sums
