"""The event models. Each turns counts into one table of word weights and a bias."""

from typing import TypeAlias

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, log
from probmodels.errors import InputError, plugin_name
from probmodels.naive_bayes.bags import Frequency, Weighting
from probmodels.protocols import Smoother
from probmodels.smoothers import AddLambda, smooth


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

    def __attrs_post_init__(self) -> None:
        Weighting(self.frequency)

    @property
    def weighting(self) -> Weighting:
        return Weighting(self.frequency, self.normalize)

    def __repr__(self) -> str:
        settings = [repr(self.frequency)] if self.frequency != "count" else []
        settings += [f"{name}=True" for name in ("idf", "normalize") if getattr(self, name)]
        return f"{type(self).__name__}({', '.join(settings)})"


@attrs.frozen(repr=False)
class Multinomial(_Weighted):
    """A document is a run of rolls of its label's die, which has a face for each word.

    A word seen n times in a document counts n, 1 or 1 + log n, as ``frequency`` is "count",
    "presence" or "log". ``normalize`` then scales the document to Euclidean length 1, and ``idf``
    multiplies each word by 1 + log((1 + documents) / (1 + documents that hold it)).
    """

    def thetas(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        return smooth(smoother, words)

    def linear(self, words: Floats, documents: Floats, smoother: Smoother) -> Linear:
        return Linear(_log_smoothed(smoother, words), np.zeros(len(documents)))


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
        return Linear(np.negative(logs, out=logs), np.zeros(len(documents)))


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
        logs = log(self._coins(words, documents, smoother))
        absent, present = logs[..., 0], logs[..., 1]
        required = np.isinf(absent)
        absent[required] = 0.0
        return Linear(present - absent, absent.sum(axis=1), required if required.any() else None)

    def _coins(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        absences = np.maximum(documents[:, np.newaxis] - words, 0.0)
        return smooth(smoother, np.stack([absences, words], axis=-1))


Variant: TypeAlias = Multinomial | Complement | Bernoulli


def never_fails(smoother: Smoother) -> bool:
    """Whether the smoother is known to turn any counts into positive probabilities."""
    return type(smoother) is AddLambda and smoother.pseudocount > 0


def _log_smoothed(smoother: Smoother, counts: Floats) -> Floats:
    if not (isinstance(smoother, AddLambda) and never_fails(smoother)):
        return log(smooth(smoother, counts))
    # The usual smoother, in place: a table can be gigabytes, and tuning makes hundreds.
    logs = counts + smoother.pseudocount
    totals = log(logs.sum(axis=1, keepdims=True))
    return np.subtract(np.log(logs, out=logs), totals, out=logs)
