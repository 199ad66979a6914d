"""What a classifier keeps of one column. Each kind adds up, and gives an emission over the labels.

Tables have a row for each label, and labels are known only by their places.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import repeat
from numbers import Number
from types import NoneType
from typing import NamedTuple, Self, TypeGuard, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike

from probmodels import parts
from probmodels.arrays import (
    Floats,
    Ints,
    Value,
    as_floats,
    locked,
    log,
    require,
    require_memory,
    same_array,
)
from probmodels.checks import is_missing
from probmodels.compiled import kernel
from probmodels.emissions import Categorical, Gaussian
from probmodels.emissions.family import UNVISITED
from probmodels.emissions.moments import Moments
from probmodels.emissions.specification import Learnable, drafted
from probmodels.errors import InputError, ObservationError, plugin_name
from probmodels.labels import in_label_order
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.event_models import EventModel
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.settings import shown
from probmodels.naive_bayes.sums import placed
from probmodels.protocols import Smoother, Tokenizer
from probmodels.smoothers import smooth
from probmodels.tables import Coded, Run, as_numbers, coded, listed, refuse_infinite
from probmodels.tables.coding import numbered

_MOST_ROUNDS, _SETTLED_GAIN = 200, 1e-10  # In log-likelihood a row.
_LEAST_VARIANCE = 1e-12  # As a share of the column's.


class Targets(NamedTuple):
    """Each training row's label, as a place among so many ``labels``, and its weight."""

    truth: Ints
    weights: Floats
    labels: int

    def sizes(self) -> Floats:
        return np.bincount(self.truth, self.weights, self.labels).astype(np.float64)

    def counts(self, codes: Ints, size: int) -> Floats:
        """(labels, size): the weight of the rows with each label and code."""
        require_memory(32 * self.labels * size, f"{self.labels:,} labels by {size:,} values")
        cells = np.bincount(self.truth * size + codes, self.weights, self.labels * size)
        return cells.astype(np.float64).reshape(self.labels, size)


class Fitted(NamedTuple):
    """``scores`` gives (rows, labels) log likelihoods, which are 0 where there is no evidence."""

    scores: Callable[[Run], Floats]
    model: object


def _table(values: ArrayLike) -> Floats:
    table = as_floats(values, "a column's table", 1, 2)
    require(np.isfinite(table), table, "a column's table", "it must be finite")
    return locked(table)


def numbers_in(values: Run) -> Floats:
    numbers = as_numbers(values, 1)
    if np.isinf(numbers).any():
        refuse_infinite(numbers)
    return numbers[:, 0]


@attrs.frozen(slots=False, unsafe_hash=False)
class Tallied(Value):
    """A column whose training data is one table of sums."""

    table: Floats = attrs.field(converter=_table, eq=same_array, repr=False)

    def _require_width(self, width: int) -> None:
        if self.table.shape[1:] != (width,):
            raise InputError(
                f"a column's table has shape {self.table.shape}, not (labels, {width})"
            )

    @property
    def labels(self) -> int:
        return len(self.table)

    def placed(self, places: Ints, labels: int) -> Self:
        return attrs.evolve(self, table=placed(self.table, places, labels))


@attrs.frozen(slots=False, unsafe_hash=False)
class GaussianColumn(Tallied):
    """The table has each label's weight, mean, and sum of squares about the mean."""

    def __attrs_post_init__(self) -> None:
        self._require_width(3)

    def counted(self, values: Run, targets: Targets) -> Self:
        """A column of this form, of these rows alone."""
        numbers, (truth, weights, labels) = numbers_in(values), targets
        assert len(numbers) == len(truth) == len(weights)
        table = np.zeros((labels, 3))
        _add_moments(numbers, truth, weights, table, np.zeros(labels))
        if not np.isfinite(table).all():
            raise InputError("the numbers are too large to square: use a larger unit")
        return type(self)(table)

    def __add__(self, other: Self) -> Self:
        total = self._moments + other._moments
        return type(self)(np.hstack([total.weights, total.means, total.scatter]))

    def fitted(self, smoother: Smoother) -> Fitted:
        """A label with no spread gets the variance that one more row, of any label, would give."""
        weights, means, scatter = self.table.T
        if not (whole := self._moments.pooled_variances().item()):  # The column is constant.
            return Fitted(lambda values: np.zeros((len(numbers_in(values)), self.labels)), None)
        variances = scatter / np.where(weights > 0, weights, 1.0)
        variances = np.where(variances > _LEAST_VARIANCE * whole, variances, whole / (weights + 1))
        means = np.where(weights > 0, means, np.average(means, weights=weights))
        emission = Gaussian(means, variances)
        return Fitted(lambda values: emission.log_likelihoods(as_numbers(values, 1)), emission)

    @property
    def _moments(self) -> Moments:
        return Moments(*self.table.T[:, :, np.newaxis])

    def __str__(self) -> str:
        return "Gaussian"


@kernel
def _add_moments(values: Floats, truth: Ints, weights: Floats, sums: Floats, drift: Floats) -> None:
    """Two passes, as in ``diagonal_moments``, whose time would grow as rows × labels."""
    for row in range(len(values)):
        if values[row] == values[row]:
            sums[truth[row], 0] += weights[row]
            sums[truth[row], 1] += weights[row] * values[row]
    for label in range(len(sums)):
        sums[label, 1] /= max(sums[label, 0], UNVISITED)
    for row in range(len(values)):
        if values[row] == values[row]:
            gap = values[row] - sums[truth[row], 1]
            drift[truth[row]] += weights[row] * gap
            sums[truth[row], 2] += weights[row] * gap * gap
    for label in range(len(sums)):
        shift = drift[label] / max(sums[label, 0], UNVISITED)
        sums[label, 1] += shift
        sums[label, 2] = max(sums[label, 2] - shift * drift[label], 0.0)


@attrs.frozen(slots=False, unsafe_hash=False)
class BinnedColumn(Tallied):
    """The table counts the numbers below the first edge, from there to the next, and so on."""

    edges: Floats = attrs.field(converter=_table, eq=same_array, repr=False)

    def __attrs_post_init__(self) -> None:
        self._require_width(len(self.edges) + 1)

    def counted(self, values: Run, targets: Targets) -> Self:
        counts = targets.counts(self._bins(values), len(self.edges) + 2)
        return attrs.evolve(self, table=counts[:, :-1])

    def __add__(self, other: Self) -> Self:
        if not np.array_equal(self.edges, other.edges):
            raise InputError("the bins differ. Give both models the same Bins(edges=...)")
        return attrs.evolve(self, table=self.table + other.table)

    def fitted(self, smoother: Smoother) -> Fitted:
        emission = Categorical(smooth(smoother, self.table))
        return Fitted(lambda values: emission.log_table.take(self._bins(values), axis=0), emission)

    def _bins(self, values: Run) -> Ints:
        """NaN sorts after infinity, and so comes after the last bin."""
        return np.append(self.edges, np.inf).searchsorted(numbers_in(values), side="right")

    def __str__(self) -> str:
        return f"Bins({len(self.edges) + 1})"


@attrs.frozen(slots=False, unsafe_hash=False)
class CategoricalColumn(Tallied):
    """The table counts each of ``symbols``."""

    symbols: tuple[Hashable, ...] = attrs.field(default=(), repr=False)

    def __attrs_post_init__(self) -> None:
        self._require_width(len(self.symbols))

    def counted(self, values: Run, targets: Targets) -> Self:
        distinct, codes = coded(values)
        counts = targets.counts(codes, len(distinct))
        seen = np.flatnonzero(counts.any(axis=0)).tolist()
        places = {_whole(distinct[i]): i for i in seen if not is_missing(distinct[i])}
        symbols = in_label_order(places)
        return attrs.evolve(self, table=counts[:, [places[s] for s in symbols]], symbols=symbols)

    def __add__(self, other: Self) -> Self:
        if self.symbols and other.symbols and not self._kinds & other._kinds:
            raise InputError(self._mistyped(other.symbols[0]))
        symbols = in_label_order({*self.symbols, *other.symbols})
        places = {symbol: place for place, symbol in enumerate(symbols)}
        table = np.zeros((self.labels, len(symbols)))
        for column in self, other:
            table[:, [places[symbol] for symbol in column.symbols]] += column.table
        return attrs.evolve(self, table=table, symbols=symbols)

    def fitted(self, smoother: Smoother) -> Fitted:
        emission = Categorical(smooth(smoother, self.table), self.symbols) if self.symbols else None
        table = np.zeros((1, self.labels)) if emission is None else emission.log_table
        places = {symbol: place for place, symbol in enumerate(self.symbols)}

        def scores(values: Run) -> Floats:
            distinct, codes = coded(values)
            rows = np.fromiter(map(places.get, distinct, repeat(len(places))), np.int64)
            if places and (unseen := (rows == len(places)).nonzero()[0].tolist()):
                self._refuse_other_kinds(distinct, codes, unseen)
            return table.take(rows[codes], axis=0)

        return Fitted(scores, emission)

    def _refuse_other_kinds(self, distinct: list[Hashable], codes: Ints, unseen: list[int]) -> None:
        """Taken for unseen categories, they would silence the whole column."""
        types = set(map(type, map(distinct.__getitem__, unseen))) - {NoneType}
        if others := {own for own in types if _kind(own) not in self._kinds}:
            odd = [i for i in unseen if type(distinct[i]) in others and not is_missing(distinct[i])]
            for row in np.flatnonzero(np.isin(codes, odd))[:1].tolist() if odd else ():
                raise ObservationError(self._mistyped(distinct[codes[row]]), row)

    @cached_property
    def _kinds(self) -> set[type]:
        return kinds_of(self.symbols)

    def _mistyped(self, value: Hashable) -> str:
        return (
            f"{value!r:.40} is of type {type(value).__name__}, unlike the model's categories, "
            f"such as {self.symbols[0]!r:.40}. Give the column the type that it had in training"
        )

    def __str__(self) -> str:
        return "Categorical"


def kinds_of(values: Iterable[Hashable]) -> set[type]:
    """Their types, with those whose values can be equal as one."""
    return set(map(_kind, set(map(type, values))))


def _kind(found: type) -> type:
    return next((kind for kind in (str, Number) if issubclass(found, kind)), found)


def _whole(symbol: Hashable) -> Hashable:
    """1.0 and 1 are one symbol, and must take one place in the order."""
    return int(symbol) if isinstance(symbol, float) and symbol.is_integer() else symbol


@attrs.frozen(slots=False, unsafe_hash=False)
class EmissionColumn(CategoricalColumn):
    """Any other emission, fitted to the counts of the distinct values.

    An emission's own statistics would do for neither a new label nor a fit that iterates.
    If ``form`` came from a class, each fit has the class size it anew.
    """

    form: Learnable = attrs.field(kw_only=True)
    from_class: bool = attrs.field(kw_only=True)

    def __add__(self, other: Self) -> Self:
        if type(self.form) is not type(other.form):
            raise InputError(f"it is {self} in one model and {other} in the other")
        return super().__add__(other)

    def fitted(self, smoother: Smoother) -> Fitted:
        try:
            emission = self._estimated(smoother)
        except ObservationError as error:  # Its position is not a row's.
            raise InputError(error.problem) from None
        return Fitted(lambda values: parts.scores(emission, values, self.labels), emission)

    def _estimated(self, smoother: Smoother) -> Learnable:
        values: Run = list(self.symbols)
        weights, emission = np.ascontiguousarray(self.table.T), self.form
        if self.from_class:
            emission = drafted(type(emission), values, self.labels)
        elif parts.state_count(emission) != self.labels:
            emission = parts.reordered(emission, np.zeros(self.labels, np.int64))
        values = parts.prepared(emission, values)
        emission = parts.guarded(emission, values)
        emission = parts.seeded(emission, values, weights.argmax(axis=1), np.random.default_rng(0))
        score = -math.inf
        for _ in range(_MOST_ROUNDS if parts.is_iterative(emission, values) else 1):
            found = parts.statistics(emission, values, weights)
            emission = parts.reestimated(emission, found, smoother)
            scores = parts.scores(emission, values, self.labels)
            previous, score = score, np.vdot(np.where(weights > 0, scores, 0), weights).item()
            if abs(score - previous) < _SETTLED_GAIN * weights.sum():
                break
        return emission

    def __str__(self) -> str:
        return plugin_name(self.form)


@attrs.frozen(slots=False)
class TextColumn(Value):
    """The counts of a text classifier. Without a ``smoother`` of its own, it has the table's."""

    counts: Counts[int]
    tokenizer: Tokenizer[str]
    variant: EventModel
    smoother: Smoother | None = None

    @property
    def labels(self) -> int:
        return len(self.counts.labels)

    def counted(self, values: Run, targets: Targets) -> Self:
        truth, weights, labels = targets
        if _is_repetitive(values, 2 * labels):  # Each text is read once for each of its labels.
            pairs, places = numbered(values.codes * labels + truth)
            codes, truth = np.divmod(cast(list[int], pairs), labels)
            values, weights = (
                Coded(values.distinct, codes),
                cast(Floats, np.bincount(places, weights)),
            )
        counts = Counts.of(_texts(values), truth.tolist(), self.tokenizer, self.variant, weights)
        return attrs.evolve(self, counts=counts).placed(np.array(counts.labels, np.int64), labels)

    def placed(self, places: Ints, labels: int) -> Self:
        counts = attrs.evolve(
            self.counts,
            labels=tuple(range(labels)),
            documents=placed(self.counts.documents, places, labels),
            words=self.counts.cells.in_rows(places, labels),
        )
        return attrs.evolve(self, counts=counts)

    def __add__(self, other: Self) -> Self:
        if attrs.evolve(other, counts=self.counts) != self:
            raise InputError(f"the settings differ: {self!r} and {other!r}")
        return attrs.evolve(self, counts=self.counts + other.counts)

    def fitted(self, smoother: Smoother) -> Fitted:
        uniform = np.full(self.labels, 1 / self.labels)
        smoother = smoother if self.smoother is None else self.smoother
        model = NaiveBayes(self.counts, self.tokenizer, smoother, self.variant, uniform)

        def scores(values: Run) -> Floats:
            table = model.log_scores(texts := _texts(values)) - log(uniform)
            table[[not text for text in texts]] = 0.0
            return table

        return Fitted(scores, model)

    def __str__(self) -> str:
        return shown(self.tokenizer)


def _is_repetitive(values: Run, times: int) -> TypeGuard[Coded]:
    """Whether it is coded, and is all text, which recurs so many times on average."""
    if not isinstance(values, Coded) or times * len(values.distinct) > len(values):
        return False
    return all(isinstance(text, str | None) for text in values.distinct)


def _texts(values: Run) -> list[str]:
    texts = listed(values)
    for row in [row for row, text in enumerate(texts) if not isinstance(text, str)]:
        if not is_missing(texts[row]):
            raise ObservationError(f"{texts[row]!r:.60} is not text", row)
        texts[row] = ""
    return cast(list[str], texts)
