"""Choosing each column's family and weight on held-out folds."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Generic, Literal, NamedTuple, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints, log, require_memory
from probmodels.checks import is_missing
from probmodels.display import Cell, html_table, text_table
from probmodels.emissions import Categorical, Gaussian
from probmodels.errors import InputError, LimitError
from probmodels.evaluation import Tally
from probmodels.labels import Label
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.decisions import Costs, Decider, settled_costs
from probmodels.naive_bayes.evaluation import Evaluation, Outcomes
from probmodels.naive_bayes.event_models import Multinomial
from probmodels.naive_bayes.folds import Folds
from probmodels.naive_bayes.mixed.columns import Targets, kinds_of
from probmodels.naive_bayes.mixed.families import (
    Bins,
    ColumnFamily,
    Name,
    counted,
    families_of,
    refuse_labels,
)
from probmodels.naive_bayes.mixed.model import MixedNaiveBayes, targets_of
from probmodels.naive_bayes.mixed.rows import Tabular, in_column, table_of
from probmodels.naive_bayes.mixed.weights import Weighing, row_losses, weighed
from probmodels.naive_bayes.settings import LAPLACE
from probmodels.naive_bayes.thresholds import macro_f1_costs
from probmodels.protocols import Smoother
from probmodels.smoothers import AddLambda
from probmodels.tables import Coded, Run, coded, taken
from probmodels.tokenizers import WordNgrams, Words

_BINS = Bins(4), Bins(12), Bins(40), Bins(150)
_ROWS_A_BIN = 10
_TEXTS = tuple(
    Candidate(tokenizer, Multinomial("log", normalize=True), AddLambda(0.05))
    for tokenizer in (Words(), WordNgrams(1, 2))
)
_MOST_LABELS = 3_000
_ENOUGH_HELD_OUT, _FEWEST_HELD_OUT, _MOST_SCORES_HELD = 50_000, 2_000, 30_000_000
# To replace another, a family must save this much held-out loss, beyond so many standard errors.
_NATS_TO_SWITCH, _ERRORS_TO_SWITCH = 1.0, 1.0
_WORST = -1e4  # A label that a column rules out is this far behind, in log likelihood.
_HEADER = ("column", "family", "weight")


@attrs.frozen(repr=False, eq=False)
class TableTuning(Generic[Label]):
    """The tuned model, trained on all the rows, and its results on the held-out ones.

    Those rows also chose the families and weights, so ``evaluation`` errs a little on the high
    side. ``untuned`` is how ``MixedNaiveBayes.train`` does on them.
    """

    model: MixedNaiveBayes[Label]
    evaluation: Evaluation[Label]
    untuned: Evaluation[Label]

    def __repr__(self) -> str:
        return f"{self._caption()}\n{text_table(_HEADER, self._rows())}"

    def _repr_html_(self) -> str:
        return html_table(self._caption(), _HEADER, self._rows())

    def _caption(self) -> str:
        return (
            f"accuracy {self.evaluation.accuracy:.2%} on {self.evaluation.documents:,} held-out "
            f"rows, from {self.untuned.accuracy:.2%} untuned"
        )

    def _rows(self) -> list[Sequence[Cell]]:
        weights = dict(cast(Iterable[tuple[Hashable, float]], self.model.column_weights))
        families = self.model.families
        return [
            (f"{name!s:.30}", f"{families.get(name, 'unused'):.58}", weights.get(name, 0.0))
            for name in self.model.names
        ]


def tune_table(
    table: Tabular,
    labels: Iterable[Label],
    *,
    columns: Mapping[Name, ColumnFamily] | None = None,
    smoother: Smoother = LAPLACE,
    metric: Literal["log_loss", "macro_f1"] = "log_loss",
    costs: Costs[Label] = None,
    folds: int | Iterable[Hashable] | None = None,
    fit_offsets: bool = True,
    seed: int = 0,
) -> TableTuning[Label]:
    """Choose each column's family, unless ``columns`` gives it, and fit its weight.

    Both minimise the log loss of held-out rows, so the model's probabilities are calibrated.
    ``metric="macro_f1"`` then fits the model's ``costs`` to that measure.
    """
    if metric not in ("log_loss", "macro_f1"):
        raise InputError(f'the metric for a table is "log_loss" or "macro_f1", not {metric!r}')
    if metric == "macro_f1" and costs is not None:
        raise InputError('costs and metric="macro_f1" each set the decisions: pass only one')
    usual = families_of(data := table_of(table), columns)
    ordered, targets = targets_of(labels, None, len(data))
    refuse_labels(data, ordered, targets, columns or ())
    if len(ordered) > _MOST_LABELS:
        raise LimitError(f"there are {len(ordered):,} labels, and tune takes {_MOST_LABELS:,}")
    decider = given = Decider(ordered, costs=settled_costs(costs, ordered), item="row")
    MixedNaiveBayes.of(data, usual, ordered, targets)  # Names a bad row, as a fold could not.
    values = {
        name: _categories(column) if usual[name] is Categorical else column
        for name, column in zip(usual, data.columns, strict=True)
    }
    options = {
        name: [family] if name in (columns or {}) else _options(family, values[name])
        for name, family in usual.items()
        if family is not None
    }
    cells = sum(map(len, options.values())) * len(ordered)
    held = _HeldOut.of(targets, folds, seed, cells)
    require_memory(16 * cells * len(held.truth), "the held-out scores of every column")
    scores = []
    for name, families in options.items():
        with in_column(name):
            scores.append(held.scores(families, values[name], smoother))
    chosen, weighing = _search(scores, held.prior, held.truth, fit_offsets)
    if metric == "macro_f1":
        probabilities = decider.probabilities(weighing.logits.T)
        decider = attrs.evolve(decider, costs=macro_f1_costs(probabilities, held.truth, ordered))

    speaking = [own[place].any() for own, place in zip(scores, chosen, strict=True)]  # Not an id.
    fitted = zip(options, (weighing.weights * speaking).tolist(), strict=True)
    weights = {name: weight for name, weight in fitted if weight}
    best = {name: own[place] for (name, own), place in zip(options.items(), chosen, strict=True)}
    kept = {name: best[name] if name in weights else None for name in usual}
    model = attrs.evolve(
        MixedNaiveBayes.of(data, kept, ordered, targets),
        smoother=smoother,
        column_weights=weights,
        offsets=weighing.offsets if fit_offsets else (),
        costs=decider.costs,
    )

    def evaluation(logits: Floats, decider: Decider[Label]) -> Evaluation[Label]:
        outcomes = Outcomes.of(held.truth, *decider.decided(np.ascontiguousarray(logits.T)))
        return Evaluation.of(Tally(ordered, "labels", "rows"), [outcomes])

    untuned = sum((own[0] for own in scores), held.prior)
    return TableTuning(model, evaluation(weighing.logits, decider), evaluation(untuned, given))


def _categories(column: Run) -> Coded:
    """Those of several types are numbered, since a fold would refuse a type that it lacked."""
    distinct, codes = coded(column)
    if len(kinds_of(value for value in distinct if not is_missing(value))) > 1:
        distinct = [None if is_missing(value) else code for code, value in enumerate(distinct)]
    return Coded(distinct, codes)


def _options(usual: ColumnFamily, values: Run) -> list[ColumnFamily]:
    """The usual family first. Strings are tried as text too if some of them have several words."""
    if usual is Gaussian:
        bins = [each for each in _BINS if each.count * _ROWS_A_BIN <= len(values)]
        distinct = len(_BINS[-1].edges_for(values)) + 1
        enough = sum(each.count < distinct for each in bins) + 1
        return [Gaussian, *bins[:enough]]
    words = [value for value in coded(values)[0] if not is_missing(value)]
    if all(isinstance(word, str) for word in words) and any(" " in str(w).strip() for w in words):
        return [usual, *_TEXTS]
    return [usual]


class _HeldOut(NamedTuple):
    """For each fold, the rows that train and those that are tested. Tables are (labels, rows)."""

    splits: list[tuple[Ints, Targets, Ints]]
    truth: Ints
    prior: Floats

    @staticmethod
    def of(
        targets: Targets, folds: int | Iterable[Hashable] | None, seed: int, cells: int
    ) -> "_HeldOut":
        truth, weights, labels = targets
        every = np.arange(len(truth))
        made = Folds.of(every.tolist(), truth.tolist(), folds, seed)
        most = max(min(_ENOUGH_HELD_OUT, _MOST_SCORES_HELD // cells), _FEWEST_HELD_OUT)
        tested = (made.holding_out(most) if folds is None else made).held_out
        stride = max(sum(map(len, tested)) // most, 1)
        splits, priors = [], []
        for fold in tested:
            rest = np.delete(every, fold)
            training = Targets(truth[rest], weights[rest], labels)
            # Nothing can be learnt from a row whose label the other folds lack.
            fold = fold[(sizes := training.sizes())[truth[fold]] > 0][::stride]
            splits.append((rest, training, fold))
            priors.append(np.repeat(log(sizes / sizes.sum())[:, np.newaxis], len(fold), axis=1))
        if not len(rows := np.concatenate([fold for _, _, fold in splits])):
            raise InputError("no label has rows in two folds, so there is nothing to tune on")
        return _HeldOut(splits, truth[rows], np.hstack(priors))

    def scores(
        self, families: Sequence[ColumnFamily], values: Run, smoother: Smoother
    ) -> list[Floats]:
        """Each family's scores of the held-out rows, less each row's mean."""
        tables: list[list[Floats]] = [[] for _ in families]
        for rest, training, fold in self.splits:
            seen, unseen = taken(values, rest), taken(values, fold)
            for family, own in zip(families, tables, strict=True):
                own.append(counted(family, seen, training).fitted(smoother).scores(unseen).T)
        return [_centred(np.hstack(own)) for own in tables]


def _centred(scores: Floats) -> Floats:
    peaks = scores.max(axis=0)
    behind = np.maximum(scores - np.where(np.isfinite(peaks), peaks, 0.0), _WORST)
    return np.ascontiguousarray(behind - behind.mean(axis=0))


def _search(
    scores: list[list[Floats]], prior: Floats, truth: Ints, fit_offsets: bool
) -> tuple[list[int], Weighing]:
    """Take each column's best family alone, and then its best beside the other columns."""

    def better(options: list[Floats], current: int, base: Floats) -> int:
        if len(options) == 1:
            return 0
        fits = [weighed(own[np.newaxis], base, truth, fit_offsets) for own in options]
        losses = np.array([row_losses(fit.logits, truth) for fit in fits])
        gains = losses[current] - losses
        errors = np.sqrt(len(truth)) * gains.std(axis=1)
        sure = gains.sum(axis=1) - _ERRORS_TO_SWITCH * errors
        # Among many columns, some will gain a little by chance.
        return int(sure.argmax()) if sure.max() > _NATS_TO_SWITCH + np.log(len(scores)) else current

    def together(chosen: list[int]) -> Weighing:
        stacked = np.array([own[place] for own, place in zip(scores, chosen, strict=True)])
        return weighed(stacked, prior, truth, fit_offsets)

    first = [better(options, 0, prior) for options in scores]
    weighing = together(first)
    second = [
        better(options, place, weighing.logits - weight * options[place])
        for options, place, weight in zip(scores, first, weighing.weights, strict=True)
    ]
    return min((first, weighing), (second, together(second)), key=lambda pair: pair[1].loss)
