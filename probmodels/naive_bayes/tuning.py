"""Choosing a classifier's settings by cross-validation, and calibrating the winner."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Generic, Literal, TypeAlias, TypedDict, Unpack, cast, overload

import attrs
import numpy as np

from probmodels.arrays import Floats, locked
from probmodels.checks import as_number
from probmodels.display import Cell, html_table, text_table
from probmodels.errors import InputError, InputTypeError, LimitError, plugin_name
from probmodels.labels import Label
from probmodels.naive_bayes import search
from probmodels.naive_bayes.calibration import Calibration, HeldOut, calibrate
from probmodels.naive_bayes.candidates import Candidate, or_blind_guess
from probmodels.naive_bayes.evaluation import Evaluation
from probmodels.naive_bayes.event_models import weighting_of
from probmodels.naive_bayes.folds import Evidence, Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.priors import Prior, calibrated_log_prior, log_prior, settled
from probmodels.naive_bayes.settings import shown
from probmodels.naive_bayes.validation import Tokenized, evaluation_of
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import iterate

Metric: TypeAlias = (
    Literal["accuracy", "macro_f1", "log_loss", "brier_score"]
    | Callable[[Evaluation[Label]], float]
)

_SIGNS = {"accuracy": 1, "macro_f1": 1, "log_loss": -1, "brier_score": -1}
_MOST_LABELS = 3_000
_ENOUGH_HELD_OUT = 20_000
_MOST_SCORES_HELD = 30_000_000
_HEADER = ("score", "accuracy", "tokenizer", "variant", "smoother", "other settings")


@attrs.frozen
class Trial(Generic[Label, Doc]):
    """A candidate's results on held-out folds, once calibrated. A higher ``score`` is better."""

    candidate: Candidate[Doc]
    score: float
    evaluation: Evaluation[Label] = attrs.field(repr=False)


@attrs.frozen
class Progress(Generic[Label, Doc]):
    """What a callback gets after each trial. ``total`` falls if a tokenizer is passed over."""

    done: int
    total: int
    trial: Trial[Label, Doc]
    best: Trial[Label, Doc]


@attrs.frozen(repr=False, eq=False)
class Tuning(Generic[Label, Doc]):
    """The best candidate trained on all the texts, and every trial, best first.

    ``weights`` are the sample weights that the winner's rounds gave the texts, if it had any.
    """

    model: NaiveBayes[Label, Doc]
    trials: tuple[Trial[Label, Doc], ...]
    weights: Floats | None

    def __repr__(self) -> str:
        return text_table(_HEADER, self._rows())

    def _repr_html_(self) -> str:
        return html_table("Candidates, best first", _HEADER, self._rows())

    def _rows(self) -> list[Sequence[Cell]]:
        return [(t.score, t.evaluation.accuracy, *_described(t.candidate)) for t in self.trials]


def _described(candidate: Candidate[Doc]) -> list[str]:
    plugins = candidate.tokenizer, candidate.variant, candidate.smoother
    others = [
        f"{field.name}={value!r}"
        for field in attrs.fields(Candidate)
        if field.kw_only and (value := getattr(candidate, field.name)) is not field.default
    ]
    return [*map(shown, plugins), ", ".join(others)]


class _Options(TypedDict, Generic[Label, Doc], total=False):
    metric: Metric[Label]
    folds: int | Iterable[Hashable] | None
    fit_offsets: bool
    seed: int
    callback: Callable[[Progress[Label, Doc]], object] | None


@overload
def tune(
    texts: Iterable[str], labels: Iterable[Label], **options: Unpack[_Options[Label, str]]
) -> Tuning[Label]: ...
@overload
def tune(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    *,
    tokenizers: Iterable[Tokenizer[Doc]] | None,
    **options: Unpack[_Options[Label, Doc]],
) -> Tuning[Label, Doc]: ...
@overload
def tune(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    *,
    candidates: Iterable[Candidate[Doc]] | None,
    **options: Unpack[_Options[Label, Doc]],
) -> Tuning[Label, Doc]: ...
def tune(
    texts: Iterable[Doc],
    labels: Iterable[Label],
    *,
    candidates: Iterable[Candidate[Doc]] | None = None,
    tokenizers: Iterable[Tokenizer[Doc]] | None = None,
    metric: Metric[Label] = "brier_score",
    folds: int | Iterable[Hashable] | None = None,
    fit_offsets: bool = True,
    seed: int = 0,
    callback: Callable[[Progress[Label, Doc]], object] | None = None,
) -> Tuning[Label, Doc]:
    """Find the settings that do best on held-out folds, and train a calibrated model with them.

    All of ``candidates`` are tried. Without them, a default search picks one of ``tokenizers``
    and then the rest. ``metric`` names a measure of ``Evaluation``, or is a function of one where
    higher is better. ``folds`` is as for ``cross_validate``; by default, a large corpus is tested
    on only as many as make 20,000 texts. A candidate's prior acts after calibration.
    """
    if candidates is not None and tokenizers is not None:
        raise InputError("pass candidates or tokenizers, not both")
    if callback is not None and not callable(callback):
        raise InputTypeError(f"callback must be a function, not {callback!r}")
    measure = _measure(metric)
    corpus = Folds.of(texts, labels, folds, seed)
    if len(corpus.labels) > _MOST_LABELS:
        raise LimitError(
            f"there are {len(corpus.labels):,} labels, and tune takes at most {_MOST_LABELS:,}. "
            "The arguments are texts, then labels"
        )
    if folds is None:
        corpus = corpus.holding_out(_ENOUGH_HELD_OUT)
    trials = _Trials(corpus, corpus.evidence(), measure, fit_offsets, callback)
    if candidates is not None:
        trials.try_all(list(iterate(candidates, "candidates")))
    elif tokenizers is not None:
        trials.search(list(iterate(tokenizers, "tokenizers")), math.inf)
    else:
        defaults = cast(list[Tokenizer[Doc]], search.default_tokenizers(corpus.texts))
        trials.search(defaults, search.MOST_CELLS)
    return trials.result()


def _measure(metric: Metric[Label]) -> Callable[[Evaluation[Label]], float]:
    if callable(metric):
        return metric
    if metric not in tuple(_SIGNS):
        raise InputError(f"metric must be a function or one of {tuple(_SIGNS)}, not {metric!r}")
    return lambda evaluation: _SIGNS[metric] * float(getattr(evaluation, metric))


@attrs.frozen
class _Leader(Generic[Label, Doc]):
    trial: Trial[Label, Doc]
    corpus: Tokenized[Label, Doc]
    calibration: Calibration
    calibration_before_rounds: Calibration


@attrs.define
class _Trials(Generic[Label, Doc]):
    """Runs trials, keeping the tokenized corpus of the leader alone."""

    folds: Folds[Label, Doc]
    evidence: Evidence
    measure: Callable[[Evaluation[Label]], float]
    fit_offsets: bool
    callback: Callable[[Progress[Label, Doc]], object] | None
    trials: list[Trial[Label, Doc]] = attrs.Factory(list)
    total: int = 0
    _leader: _Leader[Label, Doc] | None = None

    @property
    def leader(self) -> _Leader[Label, Doc]:
        if self._leader is None:
            raise InputError("there are no candidates to try")
        return self._leader

    def try_all(self, candidates: list[Candidate[Doc]]) -> None:
        for candidate in candidates:
            if not isinstance(candidate, Candidate):
                raise InputTypeError(f"each candidate must be a Candidate, not {candidate!r}")
        self.total = len(candidates)
        for group in _grouped(candidates, attrgetter("tokenizer")):
            self._try(Tokenized(self.folds, group[0].tokenizer), group)

    def search(self, tokenizers: list[Tokenizer[Doc]], most_cells: float) -> None:
        self.total = search.PROBES * len(tokenizers) + search.REFINEMENTS + search.REWEIGHTINGS
        for tokenizer in tokenizers:
            corpus = Tokenized(self.folds, tokenizer)
            if self.trials and corpus.whole.raw.words * len(self.folds.labels) > most_cells:
                self.total -= search.PROBES
            else:
                self._try(corpus, search.probes(corpus))
        corpus = self.leader.corpus
        self._try(corpus, search.refinements(corpus))
        self._try(corpus, search.reweightings(corpus, self.leader.trial.candidate))

    def result(self) -> Tuning[Label, Doc]:
        leader = self.leader
        best, weights = leader.trial.candidate, None
        if best.rounds:
            before_rounds = leader.calibration_before_rounds
            weights = locked(leader.corpus.whole.reweighted(_without_prior(best), before_rounds)[0])
        whole = leader.corpus.whole
        weighed = whole.raw.weighed(weighting_of(best.variant))
        model = best.model(whole.counts(best.variant, weighed, weights))
        temperature, offsets = leader.calibration
        model = attrs.evolve(
            model, temperature=temperature, offsets=offsets if offsets.any() else ()
        )
        return Tuning(model, tuple(sorted(self.trials, key=lambda trial: -trial.score)), weights)

    def _try(self, corpus: Tokenized[Label, Doc], candidates: list[Candidate[Doc]]) -> None:
        together = 1 + _MOST_SCORES_HELD // (
            len(self.folds.held_out_truth) * len(self.folds.labels)
        )
        for group in _grouped(candidates, lambda each: weighting_of(each.variant)):
            for start in range(0, len(group), together):
                some = group[start : start + together]
                tables = corpus.held_out_scores(list(map(_without_prior, some)))
                for candidate, held_out in zip(some, tables, strict=True):
                    self._judge(corpus, candidate, held_out)

    def _judge(
        self, corpus: Tokenized[Label, Doc], candidate: Candidate[Doc], held_out: HeldOut
    ) -> None:
        calibration = before_rounds = calibrate(held_out, self.evidence, self.fit_offsets)
        if candidate.rounds:
            held_out = corpus.reweighted_scores(_without_prior(candidate), before_rounds)
            calibration = calibrate(held_out, self.evidence, self.fit_offsets)
        scores = or_blind_guess(held_out.scores + self._corrections(candidate, calibration))
        evaluation = evaluation_of(
            self.folds, scores, calibration.temperature, self.evidence.weights
        )
        if math.isnan(score := as_number(self.measure(evaluation), "the metric's result")):
            raise InputError(f"the metric {plugin_name(self.measure)} returned NaN")
        self.trials.append(trial := Trial(candidate, score, evaluation))
        if self._leader is None or score > self._leader.trial.score:
            self._leader = _Leader(trial, corpus, calibration, before_rounds)
        if self.callback is not None:
            self.callback(Progress(len(self.trials), self.total, trial, self._leader.trial))

    def _corrections(self, candidate: Candidate[Doc], calibration: Calibration) -> Floats:
        """What the offsets and the candidate's prior add to scores that were made without them."""
        temperature, offsets = calibration
        labels, sizes = self.folds.labels, np.bincount(self.folds.truth).astype(np.float64)
        prior, variant = settled(cast(Prior[Label], candidate.prior), labels), candidate.variant
        has_offsets = bool(offsets.any())
        wanted = calibrated_log_prior(prior, variant, labels, sizes, temperature, has_offsets)
        return offsets + (wanted - log_prior(None, variant, labels, sizes))


def _without_prior(candidate: Candidate[Doc]) -> Candidate[Doc]:
    """Held-out labels follow the corpus, so calibrating on them would undo any other prior."""
    return attrs.evolve(candidate, prior=None)


def _grouped(
    candidates: list[Candidate[Doc]], key: Callable[[Candidate[Doc]], object]
) -> Iterator[list[Candidate[Doc]]]:
    """By equality alone, since a plugin need not be hashable."""
    while candidates:
        first, *rest = candidates
        yield [first, *(candidate for candidate in rest if key(candidate) == key(first))]
        candidates = [candidate for candidate in rest if key(candidate) != key(first)]
