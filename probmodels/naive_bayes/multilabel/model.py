"""Several labels a text: for each label, Naive Bayes of the texts that have it against the rest."""

from collections.abc import Hashable, Iterable
from functools import cache, cached_property
from itertools import chain, compress
from typing import Generic, TypedDict, TypeVar, Unpack, cast, overload

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Value, locked, log, require, require_memory, same_array
from probmodels.checks import require_whole
from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label, LabelIndex, place_of
from probmodels.naive_bayes.correction import Correction, require_correction
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.event_models import EventModel
from probmodels.naive_bayes.explanation import Explanation, explain, informative_words
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.multilabel.evaluation import MultiLabelEvaluation, logistic
from probmodels.naive_bayes.multilabel.label_sets import (
    Row,
    against_the_rest,
    are_rows,
    batches_with_sets,
    counted_sets,
    labels_of,
    require_subsets,
)
from probmodels.naive_bayes.priors import ByLabel, as_pairs
from probmodels.naive_bayes.scorer import Scorer
from probmodels.naive_bayes.settings import (
    LAPLACE,
    MULTINOMIAL,
    WORDS,
    check_settings,
    require_alike,
    shown,
    summary,
)
from probmodels.protocols import Smoother, Tokenizer
from probmodels.tokenizers import Vocabulary
from probmodels.workers import in_order

L = TypeVar("L", bound=Hashable)
D = TypeVar("D")


class _Options(TypedDict, total=False):
    smoother: Smoother
    variant: EventModel
    weights: Iterable[float] | None
    min_count: float
    max_words: int | None
    at_least_one: bool


@attrs.frozen(slots=False, repr=False)
class MultiLabelNaiveBayes(Value, Generic[Label, Doc]):
    """Gives a text each label whose probability is above its threshold, which is 0.5 unless named.

    With ``at_least_one``, a text that would have none gets the most probable. The other fields
    are those of ``NaiveBayes``, and act on each label's log odds. The first row of ``counts``
    has all the texts, and each of the others has those with one label.
    """

    counts: Counts[Row[Label]]
    tokenizer: Tokenizer[Doc] = attrs.field(default=WORDS, eq=same_array, hash=False)
    smoother: Smoother = attrs.field(default=LAPLACE, eq=same_array, hash=False)
    variant: EventModel = attrs.field(default=MULTINOMIAL, eq=same_array, hash=False)
    min_count: float = 0
    max_words: int | None = None
    at_least_one: bool = attrs.field(default=False, converter=bool)
    thresholds: ByLabel[Label] = ()
    offsets: ByLabel[Label] = ()
    temperature: float = 1.0
    correction: Correction[Label] | None = None

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.counts, Counts) or not are_rows(self.counts.labels):
            raise InputTypeError("a model is made by MultiLabelNaiveBayes.train(texts, label_sets)")
        if not self.labels:
            raise InputError("no training document has a label")
        _ = self._against_the_rest(0)  # It checks the settings.
        require_correction(self.correction)
        for name in "thresholds", "offsets":
            object.__setattr__(self, name, as_pairs(getattr(self, name), self.labels, name))
        cuts = self._thresholds
        require((cuts >= 0) & (cuts <= 1), cuts, "thresholds", "it is a probability")

    @overload
    @staticmethod
    def train(
        texts: Iterable[str], label_sets: Iterable[Iterable[L]], **options: Unpack[_Options]
    ) -> "MultiLabelNaiveBayes[L]": ...
    @overload
    @staticmethod
    def train(
        texts: Iterable[D],
        label_sets: Iterable[Iterable[L]],
        *,
        tokenizer: Tokenizer[D],
        **options: Unpack[_Options],
    ) -> "MultiLabelNaiveBayes[L, D]": ...
    @staticmethod
    def train(
        texts: Iterable[D],
        label_sets: Iterable[Iterable[L]],
        *,
        tokenizer: Tokenizer[D] = WORDS,
        smoother: Smoother = LAPLACE,
        variant: EventModel = MULTINOMIAL,
        weights: Iterable[float] | None = None,
        min_count: float = 0,
        max_words: int | None = None,
        at_least_one: bool = False,
    ) -> "MultiLabelNaiveBayes[L, D] | MultiLabelNaiveBayes[L]":
        """Count texts, each with a set or list of labels, which may be empty. They are read once.

        The settings are those of ``NaiveBayes.train``. ``max_words`` holds for each label.
        """
        check_settings(tokenizer, smoother, variant, min_count, max_words)
        nothing: Counts[Row[L]] = Counts.of(list[D](), [], tokenizer, variant)
        counts = counted_sets(nothing, texts, label_sets, tokenizer, weights)
        settings = tokenizer, smoother, variant, min_count, max_words, at_least_one
        return MultiLabelNaiveBayes(counts, *settings)

    def updated(
        self,
        texts: Iterable[Doc],
        label_sets: Iterable[Iterable[Label]],
        *,
        weights: Iterable[float] | None = None,
    ) -> "MultiLabelNaiveBayes[Label, Doc]":
        """The model of all the texts so far. Earlier texts are taken to lack any new label."""
        counts = counted_sets(self.counts, texts, label_sets, self.tokenizer, weights)
        return attrs.evolve(self, counts=counts)

    def without(
        self,
        texts: Iterable[Doc],
        label_sets: Iterable[Iterable[Label]],
        *,
        weights: Iterable[float] | None = None,
    ) -> "MultiLabelNaiveBayes[Label, Doc]":
        """The model that never counted these texts, as for ``NaiveBayes.without``."""
        nothing: Counts[Row[Label]] = Counts.of(list[Doc](), [], self.tokenizer, self.variant)
        counts = self.counts - counted_sets(nothing, texts, label_sets, self.tokenizer, weights)
        require_subsets(counts)
        correction = self.correction and self.correction.within(counts.vocabulary)
        return attrs.evolve(self, counts=counts, correction=correction)

    def merged(
        self, other: "MultiLabelNaiveBayes[Label, Doc]"
    ) -> "MultiLabelNaiveBayes[Label, Doc]":
        """The model of both models' texts, with all that ``tune`` fitted for this one."""
        require_alike(self, other, "min_count", "max_words")
        return attrs.evolve(self, counts=self.counts + other.counts)

    def predict_proba(self, texts: Iterable[Doc], *, workers: int = 1) -> Floats:
        """(documents, labels): the probability of having each label. Rows need not sum to 1."""
        tables = self._scorer.scored(texts, workers, lambda s, _: logistic(s / self.temperature))
        return np.concatenate([np.empty((0, len(self.labels))), *tables])

    def predict(self, texts: Iterable[Doc], *, workers: int = 1) -> list[frozenset[Label]]:
        """The labels of each text."""
        tables = self._scorer.scored(texts, workers, lambda scores, _: self._given(scores))
        # Equal sets are shared: one for each text would set off full garbage collections.
        set_of = cache(lambda flags: frozenset(compress(self.labels, flags)))
        return [set_of(row.tobytes()) for given in tables for row in given]

    def predict_one(self, text: Doc) -> frozenset[Label]:
        """The labels of one text."""
        return self.predict([text])[0]

    def top(
        self, texts: Iterable[Doc], count: int = 3, *, workers: int = 1
    ) -> list[list[tuple[Label, float]]]:
        """For each text, its ``count`` most probable labels as (label, probability), best first."""
        require_whole(count, "count")

        def ranked(scores: Floats, _: int) -> list[list[tuple[Label, float]]]:
            order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
            chances = logistic(np.take_along_axis(scores, order, axis=1) / self.temperature)
            return [
                list(zip(map(self.labels.__getitem__, columns), row, strict=True))
                for columns, row in zip(order.tolist(), chances.tolist(), strict=True)
            ]

        return list(chain.from_iterable(self._scorer.scored(texts, workers, ranked)))

    def evaluate(
        self, texts: Iterable[Doc], label_sets: Iterable[Iterable[Label]], *, workers: int = 1
    ) -> MultiLabelEvaluation[Label]:
        """Micro and macro F1, and each label's scores, in one pass over the texts."""
        index, scorer = LabelIndex(self.labels), self._scorer
        jobs = batches_with_sets(texts, label_sets, None, index)
        scored = in_order(
            lambda job: (scorer.scores(scorer.counted(job[0])), job[1]), jobs, workers
        )
        parts = ((s / self.temperature, self._given(s), truth) for s, truth in scored)
        return MultiLabelEvaluation.of(index, parts)

    def explain(
        self, text: Doc, label: Label | None = None, *, by_token: bool = False
    ) -> Explanation[Label | str]:
        """Each word's share in the log odds of ``label``, by default the most probable."""
        label = self.top([text], 1)[0][0][0] if label is None else label
        return explain(self._scorer_of(label), text, None, by_token, column=0)

    def informative_words(self, count: int = 10) -> dict[Label, list[tuple[str, float]]]:
        """For each label, the words that add most to its log odds."""
        both = np.ones(2)
        return {x: informative_words(self._scorer_of(x), both, count)[x] for x in self.labels}

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """The column order of ``predict_proba``."""
        return labels_of(self.counts.labels)

    @property
    def documents(self) -> float:
        """The number of training texts, each times its weight."""
        return float(self.counts.documents[0])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The words that count as evidence for any label."""
        words, kept = self.counts.vocabulary, self._scorer.kept
        return words if kept.all() else words.subset(kept)

    @cached_property
    def _scorer(self) -> Scorer[Label, Doc]:
        """Its scores are log odds, before the temperature."""
        words, labels = self.counts.vocabulary, self.labels
        require_memory(
            16 * len(labels) * len(words), f"{len(labels):,} labels by {len(words):,} words"
        )
        by_label, kept = np.empty((len(labels), len(words))), np.zeros(len(words), np.bool_)
        bias = self._by_label(self.offsets, 0.0)
        for place, label in enumerate(labels):
            pair = self._against_the_rest(place)._scorer
            both = cast(Floats, pair.weights)  # Two labels always have a plain table.
            if pair.required is not None or np.isinf(both.min(initial=0.0)):
                raise InputError(
                    f"under {shown(self.smoother)}, a word is infinite evidence on the label "
                    f"{label!r}. Use a smoother such as AddLambda(1.0)"
                )
            np.subtract(both[:, 1], both[:, 0], out=by_label[place])
            bias[place] += pair.bias[1] - pair.bias[0]
            kept |= pair.kept
        weights = np.ascontiguousarray(by_label.T)
        if self.correction is not None:
            # A later label has no calibration, so its log odds stay those of Naive Bayes.
            late = ~self.correction.add_to(weights, bias, labels, words)
            weights[:, late] *= self.temperature
            bias[late] *= self.temperature
            weights[~kept] = 0.0
        known = labels, self.tokenizer, words, self.counts.weighting
        return Scorer(*known, kept, locked(weights), bias, None, self.temperature)

    def _against_the_rest(self, place: int) -> NaiveBayes[bool, Doc]:
        pair = against_the_rest(self.counts, place + 1)
        settings = self.tokenizer, self.smoother, self.variant, None, self.min_count, self.max_words
        return NaiveBayes(pair, *settings, temperature=self.temperature)

    def _scorer_of(self, label: Label) -> Scorer[Label | str, Doc]:
        """One label's column, as a choice between having it and not."""
        scorer, place = self._scorer, place_of(label, self.labels)
        weights, bias = np.zeros((len(scorer.kept), 2)), scorer.bias[place]
        weights[:, 0] = cast(Floats, scorer.weights)[:, place]
        return attrs.evolve(
            cast(Scorer[Label | str, Doc], scorer),
            labels=(label, f"not {label}"),
            weights=weights,
            bias=np.minimum([bias, -bias], 0.0),  # It may be infinite, but scores are never +inf.
        )

    def _given(self, scores: Floats) -> Bools:
        return given_labels(scores / self.temperature, self._thresholds, self.at_least_one)

    @cached_property
    def _thresholds(self) -> Floats:
        return self._by_label(self.thresholds, 0.5)

    def _by_label(self, pairs: ByLabel[Label], default: float) -> Floats:
        named = dict(cast(tuple[tuple[Label, float], ...], pairs))
        return np.array([named.get(label, default) for label in self.labels])

    def __repr__(self) -> str:
        settings = self.tokenizer, self.variant, self.smoother, self.correction
        return summary(type(self), len(self.labels), len(self.counts.vocabulary), settings)


def given_labels(logits: Floats, thresholds: Floats, at_least_one: bool) -> Bools:
    """Which of the (documents, labels) log odds pass."""
    given: Bools = logits > log(thresholds) - log(1 - thresholds)
    if at_least_one:
        bare = np.flatnonzero(~given.any(axis=1))
        given[bare, logits[bare].argmax(axis=1)] = True
    return given
