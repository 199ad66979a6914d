"""Trying candidates on held-out folds: what tuning for one label a text and for several share."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Generic, Protocol, TypeVar, cast

import attrs

from probmodels.checks import as_number
from probmodels.errors import InputError, InputTypeError, LimitError, plugin_name
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import HeldOut
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.event_models import weighting_of
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.reports import Progress, Result, Trial
from probmodels.naive_bayes.search import MOST_CELLS, Ladder, Plan
from probmodels.naive_bayes.settings import shown
from probmodels.naive_bayes.validation import Tokenized
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import iterate

Row = TypeVar("Row", bound=Hashable)
Model = TypeVar("Model")
Judged = TypeVar("Judged", covariant=True)
Made = TypeVar("Made", covariant=True)

_SIGNS = {"accuracy": 1, "micro_f1": 1, "macro_f1": 1, "log_loss": -1, "brier_score": -1}
_MOST_LABELS = 3_000
_ENOUGH_HELD_OUT = 20_000
_MOST_SCORES_HELD = 30_000_000


class Task(Protocol[Row, Judged, Made, Doc]):
    """One kind of model, and a corpus for it. ``Row`` names a row of its counts."""

    @property
    def folds(self) -> Folds[Row, Doc]: ...

    def tokenized(self, tokenizer: Tokenizer[Doc]) -> Tokenized[Row, Doc]: ...

    def held_out(
        self, corpus: Tokenized[Row, Doc], some: list[Candidate[Doc]]
    ) -> list[HeldOut]: ...

    def judged(
        self, corpus: Tokenized[Row, Doc], candidate: Candidate[Doc], held_out: HeldOut
    ) -> tuple[Judged, Callable[[], Made]]:
        """The calibrated candidate's evaluation, and a way to train it on the whole corpus."""
        ...


def measure_of(
    metric: str | Callable[[Result], float], multilabel: bool
) -> Callable[[Result], float]:
    """A function of an evaluation, where higher is better."""
    if callable(metric):
        return metric
    names = tuple(name for name in _SIGNS if name != "micro_f1" or multilabel)
    if metric not in names:
        raise InputError(f"metric must be a function or one of {names}, not {metric!r}")
    return lambda evaluation: _SIGNS[metric] * float(getattr(evaluation, metric))


def tested(corpus: Folds[Row, Doc], labels: int, whole: bool) -> Folds[Row, Doc]:
    """The folds to test on: the ``whole`` corpus, or as many as make enough texts."""
    if labels > _MOST_LABELS:
        raise LimitError(
            f"there are {labels:,} labels, and tune takes at most {_MOST_LABELS:,}. "
            "The arguments are texts, then labels"
        )
    return corpus if whole else corpus.holding_out(_ENOUGH_HELD_OUT)


@attrs.frozen
class _Leader(Generic[Label, Row, Model, Doc, Result]):
    trial: Trial[Label, Doc, Result]
    corpus: Tokenized[Row, Doc]
    trained: Callable[[], Model]


@attrs.define
class Trials(Generic[Label, Row, Model, Doc, Result]):
    """Runs trials, keeping the tokenized corpus of the leader alone."""

    task: Task[Row, Result, Model, Doc]
    measure: Callable[[Result], float]
    callback: Callable[[Progress[Label, Doc, Result]], object] | None
    _trials: list[Trial[Label, Doc, Result]] = attrs.Factory(list)
    _untried: list[str] = attrs.Factory(list)
    _total: int = 0
    _leader: _Leader[Label, Row, Model, Doc, Result] | None = None

    def run(
        self,
        plan: Plan,
        candidates: Iterable[Candidate[Doc]] | None,
        tokenizers: Iterable[Tokenizer[Doc]] | None,
    ) -> tuple[Model, tuple[Trial[Label, Doc, Result], ...], tuple[str, ...]]:
        """The winner trained on everything, the trials from the best, and what was left out."""
        if candidates is not None:
            self._try_all(list(iterate(candidates, "candidates")))
        elif tokenizers is not None:
            own = [[(each, math.inf)] for each in iterate(tokenizers, "tokenizers")]
            self._search(plan, own, math.inf)
        else:
            self._search(plan, cast(Sequence[Ladder[Doc]], plan.tokenizers), MOST_CELLS)
        folds = self.task.folds
        if left := len(folds.texts) - len(folds.held_out_truth):
            self._untried.append(
                f"Testing on the other {left:,} texts: {len(folds.held_out_truth):,} are enough. "
                "Pass folds= to test on all."
            )
        trials = sorted(self._trials, key=lambda trial: -trial.score)
        return self._best.trained(), tuple(trials), tuple(self._untried)

    @property
    def _best(self) -> _Leader[Label, Row, Model, Doc, Result]:
        if self._leader is None:
            raise InputError("there are no candidates to try")
        return self._leader

    def _try_all(self, candidates: list[Candidate[Doc]]) -> None:
        for candidate in candidates:
            if not isinstance(candidate, Candidate):
                raise InputTypeError(f"each candidate must be a Candidate, not {candidate!r}")
        self._total = len(candidates)
        for group in _grouped(candidates, attrgetter("tokenizer")):
            self._try(self.task.tokenized(group[0].tokenizer), group)

    def _search(self, plan: Plan, ladders: Sequence[Ladder[Doc]], most_cells: float) -> None:
        self._total = len(plan.probes) * len(ladders) + len(plan.refinements)
        for ladder in ladders:
            limit = math.inf if ladder is ladders[-1] else most_cells
            if corpus := self._first_to_fit(ladder, limit):
                self._try(corpus, plan.candidates(corpus, plan.probes))
            else:
                self._total -= len(plan.probes)
        corpus = self._best.corpus
        self._try(corpus, plan.candidates(corpus, plan.refinements))

    def _first_to_fit(self, ladder: Ladder[Doc], most_cells: float) -> Tokenized[Row, Doc] | None:
        folds = self.task.folds
        characters = sum(len(text) for text in folds.texts if isinstance(text, str))
        for tokenizer, most in ladder:
            if characters > most:
                reason = f"the texts have {characters:,} characters, and its limit is {most:,}"
            else:
                corpus = self.task.tokenized(tokenizer)
                if (cells := corpus.whole.raw.words * len(folds.labels)) <= most_cells:
                    return corpus
                reason = f"labels × vocabulary would be {cells:,}, and the limit is {most_cells:,}"
            self._untried.append(f"{shown(tokenizer)}: {reason}. Pass tokenizers= to try it.")
        return None

    def _try(self, corpus: Tokenized[Row, Doc], candidates: list[Candidate[Doc]]) -> None:
        folds = self.task.folds
        together = 1 + _MOST_SCORES_HELD // (len(folds.held_out_truth) * len(folds.labels))
        for group in _grouped(candidates, lambda each: weighting_of(each.variant)):
            group.sort(key=attrgetter("correction"))  # Neighbours share their SVMs.
            for start in range(0, len(group), together):
                some = group[start : start + together]
                for candidate, held_out in zip(some, self.task.held_out(corpus, some), strict=True):
                    self._judge(corpus, candidate, held_out)

    def _judge(
        self, corpus: Tokenized[Row, Doc], candidate: Candidate[Doc], held_out: HeldOut
    ) -> None:
        evaluation, trained = self.task.judged(corpus, candidate, held_out)
        if math.isnan(score := as_number(self.measure(evaluation), "the metric's result")):
            raise InputError(f"the metric {plugin_name(self.measure)} returned NaN")
        trial = Trial[Label, Doc, Result](candidate, score, evaluation)
        self._trials.append(trial)
        if self._leader is None or score > self._leader.trial.score:
            self._leader = _Leader(trial, corpus, trained)
        if self.callback is not None:
            self.callback(Progress(len(self._trials), self._total, trial, self._leader.trial))


def _grouped(
    candidates: list[Candidate[Doc]], key: Callable[[Candidate[Doc]], object]
) -> Iterator[list[Candidate[Doc]]]:
    """By equality alone, since a plugin need not be hashable."""
    while candidates:
        first, *rest = candidates
        yield [first, *(candidate for candidate in rest if key(candidate) == key(first))]
        candidates = [candidate for candidate in rest if key(candidate) != key(first)]
