"""The classifier: counts, a smoother and an event model."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, partial
from itertools import chain, compress
from typing import Generic, Self, TypedDict, Unpack, cast, overload

import attrs
import numpy as np
from typing_extensions import TypeVar

from probmodels.arrays import Bools, Floats, Seed, Value, locked, same_array
from probmodels.checks import as_number, require_whole
from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label, place_of
from probmodels.naive_bayes.assembly import kept_counts, scorer_within, whole_scorer
from probmodels.naive_bayes.correction import Correction, require_correction
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.decisions import CostPairs, Costs, check_min_probability, settled_costs
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.evaluation import Evaluation, evaluate
from probmodels.naive_bayes.event_models import EventModel, thetas_of, uses_idf, weighting_of
from probmodels.naive_bayes.explanation import Explanation, explain, informative_words
from probmodels.naive_bayes.generation import sample
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.priors import (
    ByLabel,
    Prior,
    as_pairs,
    implied_prior,
    label_probabilities,
    settled,
)
from probmodels.naive_bayes.scorer import Scorer
from probmodels.naive_bayes.selection import kept_words
from probmodels.naive_bayes.settings import (
    LAPLACE,
    MULTINOMIAL,
    WORDS,
    check_settings,
    require_alike,
    summary,
)
from probmodels.protocols import Smoother, Tokenizer
from probmodels.smoothers import as_pointwise
from probmodels.tokenizers import Batch, Vocabulary, tokenize

L = TypeVar("L", bound=Hashable)
D = TypeVar("D")


class _Options(TypedDict, Generic[L], total=False):
    smoother: Smoother
    variant: EventModel
    prior: Prior[L]
    weights: Iterable[float] | None
    min_count: float
    max_words: int | None
    costs: Costs[L]


@attrs.frozen(slots=False, repr=False)
class NaiveBayes(Value, Generic[Label, Doc]):
    """A trained classifier. ``attrs.evolve`` changes a setting without reading the texts again.

    ``offsets`` add to the labels' scores, and ``temperature`` divides the scores in
    ``predict_proba``. ``tune`` fits both. A ``prior`` acts on those probabilities by Bayes' rule.
    ``costs`` change which label is predicted, and never a probability. Only ``tune`` makes a
    ``correction``, which adds to the word weights; without one the model is pure Naive Bayes.
    """

    counts: Counts[Label]
    tokenizer: Tokenizer[Doc] = attrs.field(default=WORDS, eq=same_array, hash=False)
    smoother: Smoother = attrs.field(default=LAPLACE, eq=same_array, hash=False)
    variant: EventModel = attrs.field(default=MULTINOMIAL, eq=same_array, hash=False)
    prior: Prior[Label] = None
    min_count: float = 0
    max_words: int | None = None
    offsets: ByLabel[Label] = ()
    temperature: float = 1.0
    costs: Costs[Label] = ()
    correction: Correction[Label] | None = None

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.counts, Counts):
            raise InputTypeError("a model is made by NaiveBayes.train(texts, labels), or of Counts")
        check_settings(self.tokenizer, self.smoother, self.variant, self.min_count, self.max_words)
        require_correction(self.correction)
        if not self.counts.documents.any():
            raise InputError("there are no training documents (with a weight above 0)")
        if self.counts.weighting != weighting_of(self.variant) or (
            uses_idf(self.variant) and self.counts.document_frequency is None
        ):
            raise InputError(f"these counts were not made for {self.variant}: train again")
        if not 0 < as_number(self.temperature, "temperature") < math.inf:
            raise InputError(f"temperature must be finite and above 0, not {self.temperature}")
        object.__setattr__(self, "prior", settled(self.prior, self.labels))
        object.__setattr__(self, "offsets", as_pairs(self.offsets, self.labels, "offsets"))
        object.__setattr__(self, "costs", settled_costs(self.costs, self.labels))

    @overload
    @staticmethod
    def train(
        texts: Iterable[str], labels: Iterable[L], **options: Unpack[_Options[L]]
    ) -> "NaiveBayes[L]": ...
    @overload
    @staticmethod
    def train(
        texts: Iterable[D],
        labels: Iterable[L],
        *,
        tokenizer: Tokenizer[D],
        **options: Unpack[_Options[L]],
    ) -> "NaiveBayes[L, D]": ...
    @staticmethod
    def train(
        texts: Iterable[D],
        labels: Iterable[L],
        *,
        tokenizer: Tokenizer[D] = WORDS,
        smoother: Smoother = LAPLACE,
        variant: EventModel = MULTINOMIAL,
        prior: Prior[L] = None,
        weights: Iterable[float] | None = None,
        min_count: float = 0,
        max_words: int | None = None,
        costs: Costs[L] = None,
    ) -> "NaiveBayes[L, D] | NaiveBayes[L]":
        """Count labelled texts. They are read once, in step with their labels and weights.

        ``prior`` is "learned", "uniform" or a probability for each label. The vocabulary is the
        words seen ``min_count`` times, and of those the ``max_words`` most telling of the label.
        ``costs`` maps (truth, prediction) to what that costs, where other mistakes cost 1.
        """
        check_settings(tokenizer, smoother, variant, min_count, max_words)
        counts = Counts.of(texts, labels, tokenizer, variant, weights)
        model = NaiveBayes(
            counts, tokenizer, smoother, variant, prior, min_count, max_words, costs=costs
        )
        return model._smoothed_once()

    def updated(
        self,
        texts: Iterable[Doc],
        labels: Iterable[Label],
        *,
        weights: Iterable[float] | None = None,
        prior: Prior[Label] = None,
    ) -> "NaiveBayes[Label, Doc]":
        """The model of all the texts so far. Pass ``prior`` if a given one lacks a new label."""
        counts = self.counts.updated(texts, labels, self.tokenizer, weights)
        model = attrs.evolve(self, counts=counts, prior=self.prior if prior is None else prior)
        return model if weights is None else model._smoothed_once()  # They may be fractions.

    def without(
        self,
        texts: Iterable[Doc],
        labels: Iterable[Label],
        *,
        weights: Iterable[float] | None = None,
    ) -> "NaiveBayes[Label, Doc]":
        """The model that never counted these texts: the inverse of ``updated``.

        Texts that the counts cannot have held are refused. What ``tune`` fitted stays, but for
        the words that no remaining text has.
        """
        counts = self.counts - Counts.of(texts, labels, self.tokenizer, self.variant, weights)
        costs = cast(CostPairs[Label], self.costs)
        return attrs.evolve(
            self,
            counts=counts,
            costs=tuple(cost for cost in costs if all(map(counts.labels.__contains__, cost[0]))),
            correction=self.correction and self.correction.within(counts.vocabulary),
        )

    def merged(self, other: "NaiveBayes[Label, Doc]") -> "NaiveBayes[Label, Doc]":
        """The model of both models' texts, with this one's calibration, correction and costs."""
        require_alike(self, other, "prior", "min_count", "max_words")
        return attrs.evolve(self, counts=self.counts + other.counts)

    def log_scores(self, texts: Iterable[Doc], *, workers: int = 1) -> Floats:
        """(documents, labels): log prior + log likelihood, plus any offsets.

        Divided by ``temperature``, they are the logits of ``predict_proba``.
        """
        return self._stacked(
            self._scorer_for(texts).scored(texts, workers, lambda scores, _: scores)
        )

    def predict_proba(self, texts: Iterable[Doc], *, workers: int = 1) -> Floats:
        """(documents, labels): the probability of each label."""
        scorer = self._scorer_for(texts)
        return self._stacked(scorer.by_batch(texts, workers, scorer.probabilities))

    @overload
    def predict(
        self, texts: Iterable[Doc], *, min_probability: None = None, workers: int = 1
    ) -> list[Label]: ...
    @overload
    def predict(
        self, texts: Iterable[Doc], *, min_probability: float, workers: int = 1
    ) -> list[Label | None]: ...
    def predict(
        self, texts: Iterable[Doc], *, min_probability: float | None = None, workers: int = 1
    ) -> list[Label] | list[Label | None]:
        """The best label for each text: the most probable, or with ``costs`` the least costly.

        A tie goes to the first of ``labels``. A label under ``min_probability`` gives way to None.
        """
        check_min_probability(min_probability)
        scorer = self._scorer_for(texts)
        if min_probability is not None:
            confident = partial(scorer.decider.confident, min_probability=min_probability)
            return list(chain.from_iterable(scorer.scored(texts, workers, confident)))
        predictions: list[Label] = []
        for columns in scorer.by_batch(texts, workers, scorer.best):
            predictions += scorer.decider.named(columns)
        return predictions

    def top(
        self, texts: Iterable[Doc], count: int = 3, *, workers: int = 1
    ) -> list[list[tuple[Label, float]]]:
        """For each text, its ``count`` most probable labels as (label, probability), best first."""
        require_whole(count, "count")
        scorer = self._scorer_for(texts)
        top = partial(scorer.decider.top, count=count)
        return list(chain.from_iterable(scorer.scored(texts, workers, top)))

    def predict_one(self, text: Doc) -> Label:
        """The best label for one text."""
        idle = self._idle_deciders
        try:
            decide = idle.pop()
        except IndexError:
            scorer = self._scorer_for([text])
            if self.counts._backlog:
                return self.labels[scorer.best(scorer.counted(Batch([text])), 0).item()]
            decide = self._scorer.one_text_decider()
        column = decide(text)
        idle.append(decide)
        return self.counts.labels[column]

    def evaluate(
        self, texts: Iterable[Doc], labels: Iterable[Label], *, workers: int = 1
    ) -> Evaluation[Label]:
        """Accuracy, per-label scores, confusions and calibration, in one pass over the texts."""
        return evaluate(self._scorer, texts, labels, workers)

    def explain(
        self, text: Doc, *, against: Label | None = None, by_token: bool = False
    ) -> Explanation[Label]:
        """Each word's share in the likeliest label's lead over ``against``, by default the next.

        An n-gram's share is divided among the words that it came from, unless ``by_token``.
        """
        return explain(self._scorer_for([text]), text, against, by_token)

    def informative_words(self, count: int = 10) -> dict[Label, list[tuple[str, float]]]:
        """For each label, the words that put it furthest ahead of all others, in log odds."""
        return informative_words(self._scorer, self.counts.documents, count)

    def sample(
        self,
        count: int = 1,
        *,
        label: Label | None = None,
        length: int | None = None,
        seed: Seed = None,
    ) -> list[tuple[list[str], Label]]:
        """Draw (tokens, label) pairs, the labels from the prior unless ``label`` is given.

        A multinomial document has ``length`` tokens, or a Poisson number with the training mean.
        """
        return sample(self, count, label, length, seed)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The column order of every score array."""
        return self.counts.labels

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words that count as evidence: every training token, unless a limit was set."""
        words = self.counts.vocabulary
        return words if self._kept.all() else words.subset(self._kept)

    @property
    def priors(self) -> dict[Label, float]:
        """P(label). It is uniform for a ``Complement`` with no prior, offsets or correction."""
        documents = self.counts.documents
        prior = implied_prior(self._knows_sizes) if self.prior is None else self.prior
        probabilities = label_probabilities(prior, self.variant, self.labels, documents)
        return dict(zip(self.labels, probabilities.tolist(), strict=True))

    @cached_property
    def thetas(self) -> Floats:
        """(labels, vocabulary): P(word | label).

        For ``Bernoulli`` it is the probability that the word is present, and for ``Complement``
        that of the word under all the other labels.
        """
        words, _ = kept_counts(self.counts, self._kept, self.variant)
        return locked(
            thetas_of(self.variant, words.toarray(), self.counts.documents, self.smoother)
        )

    def theta(self, label: Label) -> dict[str, float]:
        """One label's row of ``thetas``, by word."""
        row = self.thetas[place_of(label, self.labels)]
        return dict(zip(self.vocabulary, row.tolist(), strict=True))

    def bag_of_words(self, text: Doc) -> dict[str, int]:
        """How often each vocabulary word occurs in a text. Words that do not are left out."""
        counts = Counter(tokenize(self.tokenizer, text))
        return dict(compress(counts.items(), self.vocabulary.ids(list(counts)) >= 0))

    def document_counts(self, texts: Iterable[Doc]) -> DocumentCounts:
        """The texts' counts over ``vocabulary``, as a sparse matrix."""
        return DocumentCounts.of(texts, self.tokenizer, self.vocabulary)

    @property
    def _knows_sizes(self) -> bool:
        return bool(self.offsets) or self.correction is not None

    @cached_property
    def _kept(self) -> Bools:
        """Which of the counted words are in ``vocabulary``."""
        return locked(kept_words(self.counts, self.variant, self.min_count, self.max_words))

    @cached_property
    def _scorer(self) -> Scorer[Label, Doc]:
        """Made on first use."""
        return whole_scorer(self)

    def _scorer_for(self, texts: Iterable[Doc]) -> Scorer[Label, Doc]:
        return scorer_within(self, texts) or self._scorer

    def _smoothed_once(self) -> Self:
        """Let a smoother that refuses these counts say so now. A pointwise one never does."""
        if as_pointwise(self.smoother) is None:
            _ = self._scorer
        return self

    @cached_property
    def _idle_deciders(self) -> list[Callable[[Doc], int]]:
        """Each call of ``predict_one`` takes one out while it works, so threads never share one."""
        return []

    def _stacked(self, tables: Iterable[Floats]) -> Floats:
        return np.concatenate([np.empty((0, len(self.labels))), *tables])

    def __repr__(self) -> str:
        settings = self.tokenizer, self.variant, self.smoother, self.correction
        return summary(type(self), len(self.labels), len(self.counts.vocabulary), settings)
