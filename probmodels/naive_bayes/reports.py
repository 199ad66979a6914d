"""What ``tune`` tells of its search, and how that is printed."""

import textwrap
from collections.abc import Sequence
from typing import Generic

import attrs
from typing_extensions import TypeVar

from probmodels.display import Cell, html_table, printable, text_table
from probmodels.labels import Label
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.evaluation import Evaluation
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.multilabel.evaluation import MultiLabelEvaluation
from probmodels.naive_bayes.multilabel.model import MultiLabelNaiveBayes
from probmodels.naive_bayes.settings import shown

Result = TypeVar("Result", default=Evaluation[Label])

_WIDTH = 100
_SETTINGS = ("tokenizer", "variant", "smoother", "other settings")


@attrs.frozen
class Trial(Generic[Label, Doc, Result]):
    """A candidate's results on held-out folds, once calibrated. A higher ``score`` is better."""

    candidate: Candidate[Doc]
    score: float
    evaluation: Result = attrs.field(repr=False)


@attrs.frozen
class Progress(Generic[Label, Doc, Result]):
    """What a callback gets after each trial. ``total`` falls if a tokenizer is passed over."""

    done: int
    total: int
    trial: Trial[Label, Doc, Result]
    best: Trial[Label, Doc, Result]


class _Printed(Generic[Label, Doc, Result]):
    __slots__ = ()
    trials: tuple[Trial[Label, Doc, Result], ...]
    untried: tuple[str, ...]
    _measures: tuple[str, ...] = ()

    def __repr__(self) -> str:
        """While the table is too wide, its widest settings move to numbered notes."""
        header, rows = self._table()
        notes: dict[Cell, str] = {}
        columns = list(range(len(header) - len(_SETTINGS), len(header)))
        while max(map(len, (table := text_table(header, rows)).split("\n"))) > _WIDTH and columns:
            widest = max(columns, key=lambda at: max(len(printable(row[at])) for row in rows))
            columns.remove(widest)
            for row in rows:
                row[widest] = row[widest] and notes.setdefault(row[widest], f"[{len(notes) + 1}]")
        lines = [f"{mark} {setting}" for setting, mark in notes.items()]
        lines += (f"Not tried: {reason}" for reason in self.untried)
        wrap = textwrap.TextWrapper(_WIDTH, subsequent_indent="    ").fill
        return "\n".join([table, *map(wrap, map(printable, lines))])

    def _repr_html_(self) -> str:
        caption = " Not tried: ".join(["Candidates, best first.", *self.untried])
        return html_table(caption, *self._table())

    def _table(self) -> tuple[Sequence[str], list[list[Cell]]]:
        names = [name.replace("_f1", " F1") for name in self._measures]
        return ("score", *names, *_SETTINGS), [
            [t.score, *(getattr(t.evaluation, m) for m in self._measures), *_described(t.candidate)]
            for t in self.trials
        ]


@attrs.frozen(repr=False, eq=False)
class Tuning(_Printed[Label, Doc, Evaluation[Label]], Generic[Label, Doc]):
    """The best candidate trained on all the texts, and every trial, best first.

    ``untried`` says what the search left out, and why.
    """

    model: NaiveBayes[Label, Doc]
    trials: tuple[Trial[Label, Doc], ...]
    untried: tuple[str, ...]
    _measures = ("accuracy",)


@attrs.frozen(repr=False, eq=False)
class MultiLabelTuning(_Printed[Label, Doc, MultiLabelEvaluation[Label]], Generic[Label, Doc]):
    """A ``Tuning`` for several labels a text."""

    model: MultiLabelNaiveBayes[Label, Doc]
    trials: tuple[Trial[Label, Doc, MultiLabelEvaluation[Label]], ...]
    untried: tuple[str, ...]
    _measures = ("micro_f1", "macro_f1")


def _described(candidate: Candidate[Doc]) -> list[str]:
    plugins = candidate.tokenizer, candidate.variant, candidate.smoother
    others = [
        f"{field.name}={value!r}"
        for field in attrs.fields(Candidate)
        if field.kw_only and repr(value := getattr(candidate, field.name)) != repr(field.default)
    ]
    return [*map(shown, plugins), ", ".join(others)]
