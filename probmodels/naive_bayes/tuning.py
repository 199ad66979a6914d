"""Choosing a classifier's settings by cross-validation, and calibrating the winner."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypedDict, Unpack, overload

import numpy as np

from probmodels.errors import InputError, InputTypeError
from probmodels.labels import Label
from probmodels.naive_bayes import search
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.decisions import Costs, settled_costs
from probmodels.naive_bayes.evaluation import Evaluation
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.multilabel.evaluation import MultiLabelEvaluation
from probmodels.naive_bayes.multilabel.tuning import MultiLabel
from probmodels.naive_bayes.reports import MultiLabelTuning, Progress, Tuning
from probmodels.naive_bayes.settings import LAPLACE
from probmodels.naive_bayes.single_label import SingleLabel
from probmodels.naive_bayes.trials import Trials, measure_of, tested
from probmodels.protocols import Smoother, Tokenizer

if TYPE_CHECKING:
    from probmodels.naive_bayes.mixed import ColumnFamily, TableTuning, Tabular

_Named: TypeAlias = Literal["accuracy", "macro_f1", "log_loss", "brier_score"]
Metric: TypeAlias = _Named | Callable[[Evaluation[Label]], float]


class _Shared(TypedDict, total=False):
    folds: int | Iterable[Hashable] | None
    fit_offsets: bool
    seed: int


class _Options(_Shared, Generic[Label, Doc], total=False):
    multilabel: Literal[False]
    correct: bool
    metric: Metric[Label]
    costs: Costs[Label]
    callback: Callable[[Progress[Label, Doc]], object] | None


class _TableOptions(_Shared, Generic[Label], total=False):
    columns: "Mapping[str, ColumnFamily] | Mapping[int, ColumnFamily] | None"
    smoother: Smoother
    metric: Literal["log_loss", "macro_f1"]
    costs: Costs[Label]


class _SetOptions(_Shared, Generic[Label, Doc], total=False):
    correct: bool
    metric: _Named | Literal["micro_f1"] | Callable[[MultiLabelEvaluation[Label]], float]
    callback: Callable[[Progress[Label, Doc, MultiLabelEvaluation[Label]]], object] | None


# A dict of columns is an iterable of strings, and a string one of values, so the order matters.
@overload
def tune(  # type: ignore[overload-overlap]
    texts: Mapping[str, Iterable[object]],
    labels: Iterable[Label],
    **options: Unpack[_TableOptions[Label]],
) -> "TableTuning[Label]": ...
@overload
def tune(  # type: ignore[overload-overlap]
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
@overload
def tune(
    texts: Iterable[Doc],
    labels: Iterable[Iterable[Label]],
    *,
    multilabel: Literal[True],
    candidates: Iterable[Candidate[Doc]] | None = None,
    tokenizers: Iterable[Tokenizer[Doc]] | None = None,
    **options: Unpack[_SetOptions[Label, Doc]],
) -> MultiLabelTuning[Label, Doc]: ...
@overload
def tune(
    texts: "Tabular",
    labels: Iterable[Label],
    **options: Unpack[_TableOptions[Label]],
) -> "TableTuning[Label]": ...
def tune(
    texts: Any,
    labels: Any,
    *,
    multilabel: bool | None = None,
    candidates: Iterable[Candidate[Any]] | None = None,
    tokenizers: Iterable[Tokenizer[Any]] | None = None,
    columns: "Mapping[Any, ColumnFamily] | None" = None,
    smoother: Smoother | None = None,
    correct: bool = True,
    metric: str | Callable[[Any], float] = "brier_score",
    costs: Costs[Any] = None,
    folds: int | Iterable[Hashable] | None = None,
    fit_offsets: bool = True,
    seed: int = 0,
    callback: Callable[[Any], object] | None = None,
) -> object:
    """Find the settings that do best on held-out folds, and train a calibrated model with them.

    All of ``candidates`` are tried. Without them, a default search picks one of ``tokenizers``
    and then the rest, and adds linear SVMs' weights unless ``correct`` is False. With
    ``multilabel``, each text has a set of labels. A table in place of the texts goes to
    ``tune_table``, with ``columns`` and ``smoother``.

    ``metric`` names a measure of the evaluation, or is a function of one where higher is better.
    "macro_f1" also fits the decisions to it. ``costs`` are as for ``NaiveBayes.train``. ``folds``
    is as for ``cross_validate``; by default, a large corpus is tested on only as many as make
    20,000 texts. A candidate's prior acts after calibration.
    """
    if candidates is None and tokenizers is None and not multilabel and _is_table(texts):
        from probmodels.naive_bayes.mixed import tune_table  # It imports the emissions.

        if metric not in ("brier_score", "log_loss", "macro_f1") or callback is not None:
            raise InputError('a table is tuned for log loss or "macro_f1", and takes no callback')
        return tune_table(
            texts,
            labels,
            columns=columns,
            smoother=smoother or LAPLACE,
            metric="macro_f1" if metric == "macro_f1" else "log_loss",
            costs=costs,
            folds=folds,
            fit_offsets=fit_offsets,
            seed=seed,
        )
    if columns is not None or smoother is not None:
        raise InputError("columns and smoother are for a table. For texts, pass candidates")
    if candidates is not None and tokenizers is not None:
        raise InputError("pass candidates or tokenizers, not both")
    if callback is not None and not callable(callback):
        raise InputTypeError(f"callback must be a function, not {callback!r}")
    measure = measure_of(metric, bool(multilabel))
    for_macro_f1 = metric == "macro_f1"
    if costs is not None and (multilabel or for_macro_f1):
        other = "multilabel=True" if multilabel else 'metric="macro_f1"'
        raise InputError(f"costs and {other} each set the decisions: pass only one")
    if multilabel:
        sets = MultiLabel.of(texts, labels, folds, seed, fit_offsets, for_macro_f1)
        plan = search.MULTILABEL if correct else search.PURE_MULTILABEL
        return MultiLabelTuning(*Trials(sets, measure, callback).run(plan, candidates, tokenizers))
    if isinstance(labels, Sequence) and labels and isinstance(labels[0], list | set):
        raise InputTypeError(
            f"labels[0] is a {type(labels[0]).__name__}: for several labels a text, pass "
            "multilabel=True"
        )
    corpus = Folds.of(texts, labels, folds, seed)
    if multilabel is None and isinstance(corpus.labels[0], frozenset):
        raise InputError(
            "the labels are sets: pass multilabel=True or, to take each as one label, False"
        )
    corpus = tested(corpus, len(corpus.labels), whole=folds is not None)
    given = None if for_macro_f1 else settled_costs(costs, corpus.labels)
    task = SingleLabel(corpus, corpus.evidence(), fit_offsets, given)
    plan = search.CORRECTED if correct else search.PURE
    return Tuning(*Trials(task, measure, callback).run(plan, candidates, tokenizers))


def _is_table(data: object) -> bool:
    """A data frame, a dict of columns, an array of two axes, or a list of rows."""
    if isinstance(data, Sequence) and data:
        return isinstance(data[0], list | tuple | Mapping | np.ndarray)
    return (
        isinstance(data, Mapping) or hasattr(type(data), "columns") or getattr(data, "ndim", 1) == 2
    )
