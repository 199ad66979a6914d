"""The event models. Each turns counts into one table of word weights and a bias."""

from typing import TypeAlias

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, exp, log
from probmodels.errors import InputError, plugin_name
from probmodels.naive_bayes.bags import Frequency, Weighting
from probmodels.protocols import Smoother
from probmodels.smoothers import AddLambda, smooth

_LEAST_LOG = -700.0


@attrs.frozen(eq=False)
class Linear:
    """score[label] = bias[label] + the sum over words of value × weights[label, word].

    A label is impossible for a document that lacks one of its ``required`` words.
    """

    weights: Floats
    bias: Floats
    required: Bools | None = None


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

    def thetas(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return smooth(smoother, words)

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        logs = _log_smoothed(smoother, words)
        if self.focus:
            logs *= _concentration(logs)
        return Linear(logs, np.zeros(len(documents)))


@attrs.frozen(repr=False)
class Complement(_Weighted):
    """Scores a label by how badly all the other labels' die fits (Rennie and others 2003).

    It suits labels of unequal sizes, and adds a prior only when one is asked for. The settings
    are those of ``Multinomial``.
    """

    def thetas(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return smooth(smoother, words.sum(axis=0) - words)

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        logs = _log_smoothed(smoother, words.sum(axis=0) - words)
        if not never_fails(smoother) and np.isinf(logs).any():
            raise InputError(
                f"Complement needs smoothing: under {plugin_name(smoother)} a word seen with only "
                "one label is infinite evidence. Use a smoother such as AddLambda(1.0)"
            )
        logs *= -_concentration(_log_smoothed(smoother, words)) if self.focus else -1.0
        return Linear(logs, np.zeros(len(documents)))


@attrs.frozen
class Bernoulli:
    """A document is a flip of one coin for each vocabulary word, so absence is evidence too."""

    @property
    def weighting(self) -> Weighting:
        return Weighting("presence")

    @property
    def idf(self) -> bool:
        return False

    def thetas(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return self._coins(words, documents, smoother)[..., 1].copy()

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        """Start from a document with no words, and pay for each word that is there."""
        if isinstance(smoother, AddLambda) and never_fails(smoother):
            return _smoothed_coins(words, documents, smoother.pseudocount)
        logs = log(self._coins(words, documents, smoother))
        absent, present = logs[..., 0], logs[..., 1]
        required = np.isinf(absent)
        absent[required] = 0.0
        return Linear(present - absent, absent.sum(axis=1), required if required.any() else None)

    def _coins(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return smooth(smoother, np.stack([_absences(words, documents), words], axis=-1))


Variant: TypeAlias = Multinomial | Complement | Bernoulli


def never_fails(smoother: Smoother) -> bool:
    """Whether the smoother is known to turn any counts into positive probabilities."""
    return type(smoother) is AddLambda and smoother.pseudocount > 0


# The next two spell out AddLambda in place: a table can be gigabytes, and tuning makes hundreds.


def _log_smoothed(smoother: Smoother, counts: Floats) -> Floats:
    if not (isinstance(smoother, AddLambda) and never_fails(smoother)):
        return log(smooth(smoother, counts))
    logs = counts + smoother.pseudocount
    totals = log(logs.sum(axis=1, keepdims=True))
    return np.subtract(np.log(logs, out=logs), totals, out=logs)


def _smoothed_coins(words: Floats, documents: Floats, pseudocount: float) -> Linear:
    absent, present = _absences(words, documents), words + pseudocount
    absent += pseudocount
    np.log(absent, out=absent)
    np.log(present, out=present)
    present -= absent
    absent -= log(documents + 2 * pseudocount)[:, np.newaxis]
    return Linear(present, absent.sum(axis=1))


def _absences(words: Floats, documents: Floats) -> Floats:
    absences = documents[:, np.newaxis] - words
    return np.maximum(absences, 0.0, out=absences)  # Fractional sums can round below zero.


def _concentration(log_thetas: Floats) -> Floats:
    """For each word: near 0 if all labels use it alike, and 1 if only one label does."""
    if len(log_thetas) == 1:
        return np.ones(log_thetas.shape[1])
    totals, moments = np.zeros((2, log_thetas.shape[1]))
    with np.errstate(under="ignore"):
        for row in log_thetas:
            row = np.maximum(row, _LEAST_LOG)
            totals += (thetas := exp(row))
            moments += thetas * row
    entropy = log(totals) - moments / totals
    # Never 0, which would turn an impossible word's -inf into NaN.
    concentration: Floats = np.sqrt(np.maximum(1 - entropy / np.log(len(log_thetas)), 1e-12))
    return concentration
