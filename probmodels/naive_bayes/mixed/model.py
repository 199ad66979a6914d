"""Naive Bayes on a table: a prior, and an emission for each column. It is an HMM of one step."""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from typing import Generic, Self, TypeVar, cast, overload

import attrs
import numpy as np

from probmodels.arrays import Floats, Value, as_floats, locked, require, same_array
from probmodels.checks import as_number, require_whole
from probmodels.errors import ImpossibleError, InputError, InputTypeError
from probmodels.evaluation import Tally
from probmodels.labels import Label, LabelIndex, in_label_order, united_labels
from probmodels.naive_bayes.decisions import (
    CostPairs,
    Costs,
    Decider,
    check_min_probability,
    settled_costs,
)
from probmodels.naive_bayes.evaluation import Evaluation, Outcomes
from probmodels.naive_bayes.explanation import Explanation
from probmodels.naive_bayes.mixed.columns import Fitted, Targets, TextColumn
from probmodels.naive_bayes.mixed.explanation import explain_row
from probmodels.naive_bayes.mixed.families import (
    Column,
    ColumnFamily,
    Name,
    counted,
    families_of,
    names_of,
    refuse_labels,
)
from probmodels.naive_bayes.mixed.rows import (
    Row,
    Tabular,
    in_column,
    numbered,
    row_weights,
    table_of,
    table_of_one,
)
from probmodels.naive_bayes.priors import (
    ByLabel,
    Prior,
    as_pairs,
    calibrated_log_prior,
    label_probabilities,
    settled,
)
from probmodels.naive_bayes.settings import LAPLACE, MULTINOMIAL
from probmodels.naive_bayes.sums import placed
from probmodels.protocols import Smoother
from probmodels.smoothers import require_smoother
from probmodels.tables import Run, Table
from probmodels.workers import in_order

L = TypeVar("L", bound=Hashable)
Result = TypeVar("Result")

_SCORES_AT_ONCE, _FEWEST_ROWS_AT_ONCE = 1 << 16, 64


def _sizes(rows: Floats) -> Floats:
    sizes = as_floats(rows, "rows", 1)
    require(np.isfinite(sizes) & (sizes >= 0), sizes, "rows", "it must be finite and 0 or more")
    return locked(sizes)


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class MixedNaiveBayes(Value, Generic[Label]):
    """A classifier of rows. A missing value, or a category that is new, is no evidence.

    ``rows`` counts each label's training rows. ``columns`` has what is kept of each of ``names``,
    or None for one that is unused. ``column_weights`` multiply the columns' log likelihoods, and
    are 1 unless given. The other settings are as in ``NaiveBayes``.
    """

    labels: tuple[Label, ...]
    rows: Floats = attrs.field(converter=_sizes, eq=same_array)
    names: tuple[Hashable, ...]
    columns: tuple[Column | None, ...]
    smoother: Smoother = attrs.field(default=LAPLACE, eq=same_array, hash=False)
    prior: Prior[Label] = None
    column_weights: ByLabel[Hashable] = ()
    offsets: ByLabel[Label] = ()
    temperature: float = 1.0
    costs: Costs[Label] = ()

    def __attrs_post_init__(self) -> None:
        require_smoother(self.smoother)
        sizes = {len(self.rows), *(column.labels for column in self._used.values())}
        if sizes != {len(self.labels)} or in_label_order(self.labels) != self.labels:
            raise InputError("the labels must be in order, and every column must be of them all")
        if not self.rows.any():
            raise InputError("there are no training rows (with a weight above 0)")
        if not 0 < as_number(self.temperature, "temperature") < math.inf:
            raise InputError(f"temperature must be finite and above 0, not {self.temperature}")
        weights = as_pairs(self.column_weights, self.names, "column_weights")
        for name, weight in weights:
            if name not in self.names or weight < 0:
                raise InputError(f"column_weights must be 0 or more, and of columns: see {name!r}")
        object.__setattr__(self, "column_weights", weights)
        object.__setattr__(self, "prior", settled(self.prior, self.labels))
        object.__setattr__(self, "offsets", as_pairs(self.offsets, self.labels, "offsets"))
        object.__setattr__(self, "costs", settled_costs(self.costs, self.labels))

    @staticmethod
    def train(
        table: Tabular,
        labels: Iterable[L],
        *,
        columns: Mapping[Name, ColumnFamily] | None = None,
        smoother: Smoother = LAPLACE,
        prior: Prior[L] = None,
        weights: Iterable[float] | None = None,
        costs: Costs[L] = None,
    ) -> "MixedNaiveBayes[L]":
        """Numbers are ``Gaussian`` and all else ``Categorical``, unless ``columns`` says otherwise.

        It maps a name or position to an emission, ``Bins()``, a tokenizer, or None for unused.
        """
        families = families_of(data := table_of(table), columns)
        ordered, targets = targets_of(labels, weights, len(data))
        refuse_labels(data, ordered, targets, columns or ())
        model = MixedNaiveBayes.of(data, families, ordered, targets)
        return attrs.evolve(model, smoother=smoother, prior=prior, costs=costs)._fitted_once()

    @staticmethod
    def of(
        table: Table,
        families: Mapping[Hashable, ColumnFamily],
        labels: tuple[L, ...],
        targets: Targets,
    ) -> "MixedNaiveBayes[L]":
        """``train``, for input that is already converted."""
        columns = []
        for (name, family), values in zip(families.items(), table.columns, strict=True):
            with in_column(name):
                columns.append(None if family is None else counted(family, values, targets))
        return MixedNaiveBayes(labels, targets.sizes(), tuple(families), tuple(columns))

    def updated(
        self,
        table: Tabular,
        labels: Iterable[Label],
        *,
        weights: Iterable[float] | None = None,
        prior: Prior[Label] = None,
    ) -> Self:
        """The model of all the rows so far. Pass ``prior`` if a given one lacks a new label."""
        values = self._matched(data := table_of(table))
        ordered, targets = targets_of(labels, weights, len(data))
        if not ordered:
            return self if prior is None else attrs.evolve(self, prior=prior)
        columns = {}
        for name, column in self._used.items():
            with in_column(name):
                columns[name] = column.counted(values[name], targets)
        return self._plus(ordered, targets.sizes(), columns, self.prior if prior is None else prior)

    def merged(self, other: "MixedNaiveBayes[Label]") -> Self:
        """The model of both models' rows, with this one's weights, calibration and costs."""
        if not isinstance(other, MixedNaiveBayes):
            raise InputTypeError(f"merged takes a MixedNaiveBayes, not a {type(other).__name__}")
        for name in "smoother", "prior":
            if (ours := getattr(self, name)) != (theirs := getattr(other, name)):
                raise InputError(f"cannot merge: the {name}s differ: {ours!r} and {theirs!r}")
        for key in self._used | other._used:
            if type(self._used.get(key)) is not type(other._used.get(key)):
                both = " and ".join(model.families.get(key, "unused") for model in (self, other))
                raise InputError(f"cannot merge: the families of column {key!r} differ: {both}")
        return self._plus(other.labels, other.rows, other._used, self.prior)

    def log_scores(self, table: Tabular, *, workers: int = 1) -> Floats:
        """(rows, labels): log prior + the columns' weighted log likelihoods, plus any offsets."""
        return self._stacked(self._scored(table_of(table), workers, lambda scores, _: scores))

    def predict_proba(self, table: Tabular, *, workers: int = 1) -> Floats:
        """(rows, labels): the probability of each label."""
        return self._stacked(self._scored(table_of(table), workers, self._decider.probabilities))

    @overload
    def predict(
        self, table: Tabular, *, min_probability: None = None, workers: int = 1
    ) -> list[Label]: ...
    @overload
    def predict(
        self, table: Tabular, *, min_probability: float, workers: int = 1
    ) -> list[Label | None]: ...
    def predict(
        self, table: Tabular, *, min_probability: float | None = None, workers: int = 1
    ) -> list[Label] | list[Label | None]:
        """The best label for each row, or None where that is under ``min_probability``."""
        check_min_probability(min_probability)
        decide = partial(self._decider.confident, min_probability=min_probability)
        return list(chain.from_iterable(self._scored(table_of(table), workers, decide)))

    def predict_one(self, row: Row) -> Label:
        """The best label for one row."""
        return self.predict(table_of_one(row))[0]

    def top(
        self, table: Tabular, count: int = 3, *, workers: int = 1
    ) -> list[list[tuple[Label, float]]]:
        """For each row, its ``count`` most probable labels as (label, probability), best first."""
        require_whole(count, "count")
        top = partial(self._decider.top, count=count)
        return list(chain.from_iterable(self._scored(table_of(table), workers, top)))

    def evaluate(
        self, table: Tabular, labels: Iterable[Label], *, workers: int = 1
    ) -> Evaluation[Label]:
        """Accuracy, per-label scores, confusions, calibration and curves."""
        data, tally = table_of(table), Tally(self.labels, "labels", "rows")
        truth = numbered(labels, tally.index, len(data))

        def outcomes(scores: Floats, start: int) -> Outcomes:
            own = truth[start : start + len(scores)]
            return Outcomes.of(own, *self._decider.decided(scores, start))

        return Evaluation.of(tally, self._scored(data, workers, outcomes))

    def explain(self, row: Row, *, against: Label | None = None) -> Explanation[Label]:
        """Each column's share in the likeliest label's lead over ``against``, or the second."""
        values = self._matched(table := table_of_one(row))
        terms = [(name, values[name], *term) for name, term in self._terms.items()]
        return explain_row(self._decider, self.log_scores(table), self._bias, terms, against)

    @property
    def families(self) -> dict[Hashable, str]:
        """What each column that is used is modelled as."""
        return {name: str(column) for name, column in self._used.items()}

    @property
    def emissions(self) -> dict[Hashable, object]:
        """Each column's fitted emission, with the labels as its states; for text, a classifier."""
        return {name: fitted.model for name, (fitted, _) in self._terms.items()}

    @property
    def priors(self) -> dict[Label, float]:
        """P(label)."""
        shares = label_probabilities(self.prior, MULTINOMIAL, self.labels, self.rows)
        return dict(zip(self.labels, shares.tolist(), strict=True))

    @cached_property
    def _used(self) -> dict[Hashable, Column]:
        pairs = zip(self.names, self.columns, strict=True)
        return {name: column for name, column in pairs if column is not None}

    @cached_property
    def _terms(self) -> dict[Hashable, tuple[Fitted, float]]:
        weights, terms = dict(cast(Iterable[tuple[Hashable, float]], self.column_weights)), {}
        for name, column in self._used.items():
            if weight := weights.get(name, 1.0):
                with in_column(name):
                    terms[name] = column.fitted(self.smoother), weight
        return terms

    @cached_property
    def _bias(self) -> Floats:
        offsets = dict(cast(Iterable[tuple[Label, float]], self.offsets))
        prior = calibrated_log_prior(
            self.prior, MULTINOMIAL, self.labels, self.rows, self.temperature, bool(offsets)
        )
        return locked(prior + np.array([offsets.get(label, 0.0) for label in self.labels]))

    @cached_property
    def _decider(self) -> Decider[Label]:
        return Decider(self.labels, self.temperature, cast(CostPairs[Label], self.costs), "row")

    def _fitted_once(self) -> Self:
        """Let an emission or a smoother that refuses the data say so now."""
        _ = self._terms
        return self

    def _matched(self, table: Table) -> dict[Hashable, Run]:
        """By name, unless the table has none, or the model knows only positions and it others."""
        names, width = names_of(table), len(self.names)
        if not table.names or (self.names == tuple(range(width)) and not {*self._used} <= {*names}):
            if not len(table):
                return dict.fromkeys(self.names, ())
            if len(names) != width:
                raise InputError(
                    f"the rows have {len(names):,} columns, and the model takes {width:,}: "
                    f"{list(self.names)!r:.200}"
                )
            names = self.names
        values = dict(zip(names, table.columns, strict=True))
        if lacking := [name for name in self._used if name not in values]:
            raise InputError(f"there is no column {lacking[0]!r}, among {list(names)!r:.200}")
        return values

    def _scored(
        self, table: Table, workers: int, finish: Callable[[Floats, int], Result]
    ) -> Iterator[Result]:
        """``finish`` is given the scores of each stretch of rows, and the number of its first."""
        values, terms = self._matched(table), self._terms

        def work(rows: slice) -> Result:
            scores = np.tile(self._bias, (len(range(len(table))[rows]), 1))
            for name, (fitted, weight) in terms.items():
                with in_column(name, rows.start):
                    own = fitted.scores(values[name][rows])
                scores += own if weight == 1 else weight * own
            try:
                return finish(scores, rows.start)
            except ImpossibleError:
                self._blame_column(values, rows.start + int(scores.max(axis=1).argmin()))
                raise

        size = max(_SCORES_AT_ONCE // len(self.labels), _FEWEST_ROWS_AT_ONCE)
        return in_order(work, (slice(at, at + size) for at in range(0, len(table), size)), workers)

    def _blame_column(self, values: dict[Hashable, Run], row: int) -> None:
        """One number may rule out every label, and then smoothing is no cure."""
        for name, (fitted, _) in self._terms.items():
            value, is_text = values[name][row : row + 1], isinstance(self._used[name], TextColumn)
            if not is_text and fitted.scores(value).max() == -math.inf:
                raise ImpossibleError(
                    f"row {row} has probability 0 under every label. The column {name!r} holds "
                    f"{value[0]!s:.40}, which none of them can give"
                ) from None

    def _stacked(self, tables: Iterable[Floats]) -> Floats:
        return np.concatenate([np.empty((0, len(self.labels))), *tables])

    def _plus(
        self,
        labels: tuple[Label, ...],
        rows: Floats,
        columns: Mapping[Hashable, Column],
        prior: Prior[Label],
    ) -> Self:
        index = LabelIndex(united := united_labels(self.labels, labels))
        ours, theirs = (index.numbers(list(own)) for own in (self.labels, labels))
        sums: dict[Hashable, Column] = {}
        for name, column in self._used.items():
            with in_column(name):
                more = columns[name].placed(theirs, len(united))
                sums[name] = operator.add(column.placed(ours, len(united)), more)
        rows = placed(self.rows, ours, len(united)) + placed(rows, theirs, len(united))
        kept = tuple(map(sums.get, self.names))
        return attrs.evolve(
            self, labels=united, rows=rows, columns=kept, prior=prior
        )._fitted_once()

    def __repr__(self) -> str:
        families = ", ".join(f"{name!r}: {family}" for name, family in self.families.items())
        return (
            f"<MixedNaiveBayes of {len(self.labels):,} labels, {len(self._used):,} columns: "
            f"{families if len(families) <= 300 else families[:300] + '...'}>"
        )


def targets_of(
    labels: Iterable[L], weights: Iterable[float] | None, rows: int
) -> tuple[tuple[L, ...], Targets]:
    index = LabelIndex[L]()
    numbers = numbered(labels, index, rows)
    ordered, places = index.ordered()
    return ordered, Targets(places[numbers], row_weights(weights, rows), len(ordered))
