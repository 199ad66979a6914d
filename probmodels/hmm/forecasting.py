"""Looking forward: the distribution of the observations to come, and how well it has done."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels import parts
from probmodels.arrays import Floats, Ints, require_memory
from probmodels.checks import as_number
from probmodels.display import Cell, html_table, text_table
from probmodels.emissions.distributions import draw
from probmodels.emissions.estimation import stretches
from probmodels.errors import InputError, MissingMemberError
from probmodels.hmm.chain import Chain
from probmodels.hmm.sequences import Sequences
from probmodels.hmm.simulation import as_rows, drawn_along, given_covariates, unobserved
from probmodels.parts import Part
from probmodels.tables import Run, Table, as_numbers, as_table
from probmodels.trellis.filtering import filtered

#: Simulations make about this many draws, on no fewer and no more paths than these.
_DRAWS, _FEWEST_PATHS, _MOST_PATHS = 2_000_000, 10_000, 100_000
_SUREST = 2.0**-53
_ROWS_SHOWN = 30


@attrs.frozen(slots=False, eq=False, repr=False)
class Forecast:
    """Each array has a row for each step ahead, and a column for each numeric feature, if several.

    ``states`` has each state's probability.
    """

    states: Floats
    _chain: Chain
    #: The emission's rows, with nothing observed; and what a simulation of them needs.
    _rows: Table
    _before: Table
    _future: Table
    _matrices: Floats
    _rng: np.random.Generator

    @classmethod
    def of(
        cls, chain: Chain, past: Sequences, steps: int, future: object, rng: np.random.Generator
    ) -> Self:
        columns, seen = chain.columns, len(past.observations)
        require_memory(16 * int(steps) * chain.states, "The forecast")
        needed = tuple(dict.fromkeys(columns.of_emission + columns.of_transitions))
        table = given_covariates(columns, future, needed, steps, "future")
        matrices = chain.matrices(unobserved(columns, table, steps, opens=False))
        past, states = columns.divided(past), np.empty((steps, chain.states))
        belief = filtered(chain.batch(past))[-1] if seen else chain.probabilities("start")
        with np.errstate(under="ignore"):
            for step, matrix in enumerate(matrices):
                states[step] = belief = belief @ matrix if seen + step else belief
        width = parts.feature_count(chain.emission)
        recent = past.observations[max(seen - columns.lags, 0) :]
        before = Table(as_table(recent, columns.row_width(width)).columns[:width])
        blank = np.full(steps, np.nan)
        past_values = (value for row in before[::-1] for value in row)
        lags = [*past_values, *[None] * width * (columns.lags - len(before))]
        # Only the first step's lags are all known.
        known = ([value, *[None] * (steps - 1)] for value in lags)
        rows = Table((*[blank] * width, *known, *table.select(columns.of_emission).columns))
        return cls(states, chain, rows, before, table, matrices, rng)

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The numeric features, by name if they have names."""
        return tuple(self._names[feature] for feature in self._numeric)

    @cached_property
    def mean(self) -> Floats:
        found = self._exact_mean.copy()
        if (gaps := np.isnan(found)).any():
            found[gaps] = self._draws.mean(axis=2)[gaps]
        return _squeezed(found)

    def quantile(self, q: float) -> Floats:
        """The least value that an observation stays at or below with probability ``q``."""
        if not 0 < as_number(q, "q") < 1:
            raise InputError(f"q must lie between 0 and 1, not {q}")
        found = self._exact_mean.copy()
        if not (gaps := np.isnan(found)).all():
            found = _inverted(self._chain.emission, self._rows, self.states, self._numeric, q)
        if gaps.any():
            found[gaps] = self._draws[..., math.ceil(q * self._draws.shape[2]) - 1][gaps]
        return _squeezed(found)

    @property
    def probabilities(self) -> Floats:
        """(steps, symbols), in the emission's order, where one feature is a symbol."""
        if len(tables := parts.symbol_tables(self._chain.emission)) != 1:
            raise InputError(f"{len(tables)} features are symbols. For several, use by_symbol")
        return self.states @ next(iter(tables.values()))[1]

    @property
    def by_symbol(self) -> dict[Hashable, dict[Hashable, Floats]]:
        """For each column of symbols, each symbol's probability at each step."""
        return {
            self._names[feature]: dict(zip(symbols, (self.states @ table).T, strict=True))
            for feature, (symbols, table) in parts.symbol_tables(self._chain.emission).items()
        }

    @property
    def _names(self) -> Sequence[Hashable]:
        return self._chain.columns.observed or range(len(self._before.columns))

    @cached_property
    def _numeric(self) -> list[int]:
        return numeric_features(self._chain.emission)

    @cached_property
    def _exact_mean(self) -> Floats:
        """NaN where it must be simulated: after an unknown lag, or for lack of a ``mean``."""
        if not self._numeric:
            raise InputError("symbols have no mean or quantiles: use probabilities")
        try:
            return parts.mean(self._chain.emission, as_rows(list(self._rows.columns)), self.states)
        except MissingMemberError:
            return np.full((len(self.states), len(self._numeric)), np.nan)

    @cached_property
    def _draws(self) -> Floats:
        """(steps, numeric features, paths), in rising order."""
        steps, rng = len(self.states), self._rng
        count = min(max(_DRAWS // steps, _FEWEST_PATHS), _MOST_PATHS)
        require_memory(40 * steps * count * len(self._before.columns), "The forecast")
        paths = [draw(self.states, np.zeros(count, np.int64), rng)]
        for matrix in self._matrices[1:]:
            paths.append(draw(matrix, paths[-1], rng))
        drawn = drawn_along(self._chain, np.array(paths), self._before, self._future, rng)
        numbers = drawn.reshape(steps * count, -1)
        numbers = numbers[:, self._numeric] if len(self._before.columns) > 1 else numbers
        return np.sort(as_numbers(numbers, len(self._numeric)).reshape(steps, count, -1).mT)

    def _table(self) -> tuple[list[str], list[Sequence[Cell]]]:
        shown: list[tuple[str, NDArray[np.generic]]] = [("step", np.arange(len(self.states)) + 1)]
        if self._numeric:
            figures = {"mean": self.mean, "5%": self.quantile(0.05), "95%": self.quantile(0.95)}
            for at, name in enumerate(self.columns):
                lead = f"{name} " * (len(self._names) > 1)
                shown += [(lead + k, v.reshape(len(v), -1)[:, at]) for k, v in figures.items()]
        for chances in self.by_symbol.values():
            likeliest = sorted(chances, key=lambda symbol: -chances[symbol].sum())[:6]
            shown += [(f"P({symbol})", chances[symbol]) for symbol in likeliest]
        cells = (column[:_ROWS_SHOWN].tolist() for _, column in shown)
        return [name for name, _ in shown], list(zip(*cells, strict=True))

    def __repr__(self) -> str:
        more = len(self.states) - _ROWS_SHOWN
        return text_table(*self._table()) + f"\n({more:,} more steps)" * (more > 0)

    def _repr_html_(self) -> str:
        return html_table(f"Forecast of {len(self.states):,} steps", *self._table())


def residuals(chain: Chain, sequence: Sequences) -> Floats:
    """Where a value has a probability of its own, as a count has, that of the middle of it."""
    from scipy.special import ndtri

    sequence, emission = chain.columns.divided(sequence), chain.emission
    if not (numeric := numeric_features(emission)):
        raise InputError("symbols have no order, and so no residuals")
    ahead, shares = filtered(chain.batch(sequence)), np.empty((sequence.bounds[-1], len(numeric)))
    if not len(ahead):
        return _squeezed(shares)
    first = sequence.covariates[0] if sequence.covariates else parts.NO_ROWS
    ahead[1:] = ahead[:-1]
    table = as_table(sequence.observations, chain.columns.row_width(parts.feature_count(emission)))
    for steps in stretches(len(ahead), chain.states):
        with np.errstate(under="ignore"):
            weights = np.einsum("ts,tsu->tu", ahead[steps], chain.matrices(sequence, steps))
            if not steps.start:
                weights[0] = np.exp(parts.scores(chain.start, first, chain.states))
            values = as_numbers(Table(tuple(table.columns[at][steps] for at in numeric)))
            ends = values, np.nextafter(values, -np.inf)
        below = [cumulative_at(emission, table[steps], weights, numeric, end) for end in ends]
        shares[steps] = np.mean(below, axis=0)
    return _squeezed(ndtri(shares.clip(_SUREST, 1 - _SUREST)))


def numeric_features(emission: Part) -> list[int]:
    symbols = parts.symbol_tables(emission)
    return [feature for feature in range(parts.feature_count(emission)) if feature not in symbols]


def cumulative_at(
    emission: Part, rows: Table, weights: Floats, at: list[int], values: Floats
) -> Floats:
    """The emission's distribution function, with ``values`` in the columns ``at``."""
    replaced: dict[int, Run] = dict(zip(at, values.T, strict=True))
    columns = [replaced.get(place, column) for place, column in enumerate(rows.columns)]
    return parts.cumulative(emission, as_rows(columns), weights)


def _inverted(emission: Part, rows: Table, weights: Floats, at: list[int], q: float) -> Floats:
    """Bisection on the floats themselves, so that counts come out whole and zeros exact."""

    def is_enough(bits: Ints) -> NDArray[np.bool_]:
        return cumulative_at(emission, rows, weights, at, _mirrored(bits).view(np.float64)) >= q

    def filled(value: float) -> Ints:
        return _mirrored(np.full((len(weights), len(at)), value).view(np.int64))

    # Trying ±π first keeps the search within one turn, for angles.
    low = np.where(is_enough(filled(-np.pi)), filled(-1e300), filled(-np.pi))
    high = np.where(is_enough(filled(np.pi)), filled(np.pi), filled(1e300))
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        enough = is_enough(middle)
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return _mirrored(high).view(np.float64) + 0.0


def _mirrored(bits: Ints) -> Ints:
    """Between a float's bits and an integer that sorts as the float does."""
    return bits ^ (bits >> 63 & np.iinfo(np.int64).max)


def _squeezed(table: Floats) -> Floats:
    return table[:, 0] if table.shape[1] == 1 else table
