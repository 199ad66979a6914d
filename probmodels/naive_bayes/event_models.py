"""Event models: what a document is taken to be. Each turns counts into word weights and a bias."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, Protocol, TypeAlias, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, largest, log
from probmodels.errors import InputError, InputTypeError, PluginError, plugin_name
from probmodels.naive_bayes.document_counts import Frequency, Weighting
from probmodels.naive_bayes.logarithms import (
    by_word,
    concentrations,
    log_fraction,
    log_thetas,
    shared_log_thetas,
    sparse_concentrations,
    sparse_log_thetas,
)
from probmodels.naive_bayes.sparse_weights import SparseWeights
from probmodels.naive_bayes.word_counts import WordCounts
from probmodels.protocols import Pointwise, Smoother
from probmodels.smoothers import as_pointwise, shares_of, smooth

_PLAIN = Weighting()


@attrs.frozen(eq=False)
class Linear:
    """score[label] = bias[label] + the sum over words of value × weights[word, label].

    A label is impossible for a document that lacks one of its ``required`` words.
    """

    weights: Floats
    bias: Floats
    required: Floats | None = None


#: The weights and the bias of a ``Linear``.
SparseLinear: TypeAlias = tuple[SparseWeights, Floats]
#: From counts, each label's documents and total count, and the size of the vocabulary.
_Form: TypeAlias = Callable[[WordCounts, Floats, Floats, int], SparseLinear]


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


def sparse_linear(
    variant: EventModel, words: WordCounts, documents: Floats, smoother: Smoother
) -> SparseLinear | None:
    """``linear`` without a table of every label and word, if the two parts allow it."""
    if not words.words:
        return None
    if form := _pointwise_form(variant, smoother):
        return form(words, documents, words.label_totals(), words.words)
    if type(variant) is Multinomial and (shares := shares_of(smoother, words.data)):
        return variant._of_logs(shared_log_thetas(shares, words))
    return None


def local_form(variant: EventModel, smoother: Smoother) -> _Form | None:
    """``sparse_linear`` for only some of the words, if their weights need no other's counts."""
    is_local = isinstance(variant, _Weighted) and not variant.idf
    return _pointwise_form(variant, smoother) if is_local else None


def _pointwise_form(variant: EventModel, smoother: Smoother) -> _Form | None:
    # An inherited form would know nothing of a subclass's own methods.
    if type(variant) not in (Multinomial, Complement, Bernoulli):
        return None
    form, pointwise = cast(Multinomial, variant)._sparse, as_pointwise(smoother)
    return None if pointwise is None else partial(form, pointwise)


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

    def _sparse(
        self, smoother: Pointwise, words: WordCounts, documents: Floats, totals: Floats, size: int
    ) -> SparseLinear:
        return self._of_logs(sparse_log_thetas(smoother, words, totals, size))

    def _of_logs(self, logs: SparseWeights) -> SparseLinear:
        weights = logs.times(sparse_concentrations(logs)) if self.focus else logs
        return weights, np.zeros(len(logs.by_label))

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

    def _sparse(
        self, smoother: Pointwise, words: WordCounts, documents: Floats, totals: Floats, size: int
    ) -> SparseLinear:
        pooled, rest = words.word_totals(), totals.sum() - totals
        unseen, below = log_fraction(smoother, pooled, rest, size)
        seen, _ = log_fraction(smoother, abs(pooled[words.indices] - words.data), rest, size)
        logs = SparseWeights(
            words.holding(words.each(below) - seen), below, np.ones(words.words), -unseen
        )
        if self.focus:
            logs = logs.times(
                sparse_concentrations(sparse_log_thetas(smoother, words, totals, size))
            )
        return logs, np.zeros(len(documents))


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

    def _sparse(
        self, smoother: Pointwise, words: WordCounts, documents: Floats, totals: Floats, size: int
    ) -> SparseLinear:
        present = sparse_log_thetas(smoother, words, documents, 2)
        always, below = log_fraction(smoother, documents, documents, 2)
        above, _ = log_fraction(smoother, abs(words.each(documents) - words.data), documents, 2)
        absent, unseen = words.holding(above - words.each(below)), always - below
        odds = present._replace(
            cells=words.holding(present.cells.data - absent.data),
            by_label=present.by_label - unseen,
        )
        return odds, absent.label_totals() + (size - words.matrix.sizes) * unseen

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
