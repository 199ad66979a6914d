"""The event models. Each turns counts into one table of word weights and a bias."""

from typing import TypeAlias

import attrs
import numpy as np

from probmodels.arrays import Floats, log
from probmodels.errors import InputError, plugin_name
from probmodels.naive_bayes.bags import Frequency, Weighting
from probmodels.naive_bayes.logarithms import (
    by_word,
    concentrations,
    log_shares,
    log_thetas,
    pseudocount_of,
)
from probmodels.protocols import Smoother
from probmodels.smoothers import smooth


@attrs.frozen(eq=False)
class Linear:
    """score[label] = bias[label] + the sum over words of value × weights[word, label].

    A label is impossible for a document that lacks one of its ``required`` words.
    """

    weights: Floats
    bias: Floats
    required: Floats | None = None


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
        logs = log_thetas(smoother, words)
        if self.focus:
            logs *= concentrations(logs)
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
        logs = log_thetas(smoother, words, complement=True)
        if not pseudocount_of(smoother) and np.isinf(logs).any():
            raise InputError(
                f"Complement needs smoothing: under {plugin_name(smoother)} a word seen with only "
                "one label is infinite evidence. Use a smoother such as AddLambda(1.0)"
            )
        logs *= -concentrations(log_thetas(smoother, words)) if self.focus else -1.0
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
        if pseudocount := pseudocount_of(smoother):
            totals = documents + 2 * pseudocount
            absent = log_shares(words, pseudocount, totals, out_of=documents)
            present = log_shares(words, pseudocount, totals)
            required = None
        else:
            absent, present = map(
                by_word, np.moveaxis(log(self._coins(words, documents, smoother)), -1, 0)
            )
            certain = np.isinf(absent)
            absent[certain] = 0.0
            required = certain.astype(np.float64) if certain.any() else None
        present -= absent
        return Linear(present, _column_sums(absent), required)

    def _coins(self, words: Floats, documents: Floats, smoother: Smoother) -> Floats:
        absences = np.abs(documents[:, np.newaxis] - words)  # Fractions can round below zero.
        return smooth(smoother, np.stack([absences, words], axis=-1))


def _column_sums(table: Floats) -> Floats:
    """In two stages: one running sum of a million words would lose three digits more."""
    sums: Floats = np.add.reduceat(table, np.arange(0, len(table), 1024)).sum(axis=0)
    return sums


Variant: TypeAlias = Multinomial | Complement | Bernoulli
