"""One symbol a step, from a finite alphabet."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Self, final

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Floats, Ints, locked, log, same_array
from probmodels.compiled import kernel
from probmodels.emissions.alphabet import Alphabet, Rows, as_symbols, is_range, symbols_in
from probmodels.emissions.distributions import Proportions, draw, probability_rows
from probmodels.emissions.family import brief, checked_states, checked_weights
from probmodels.errors import InputError
from probmodels.labels import plain_label
from probmodels.protocols import Observations
from probmodels.tables import Run

#: The share of starts in which symbols are placed by their neighbours, and not at random.
_BY_CONTEXT = 0.7


def _symbols(symbols: Iterable[Hashable] | None) -> tuple[Hashable, ...] | None:
    return None if symbols is None else as_symbols(symbols)


def _missing(value: Hashable) -> Hashable:
    return plain_label(value)


@final
@attrs.frozen(slots=False)
class Categorical(Proportions):
    """``probabilities[i, k]`` is the chance of symbol k in state i.

    Symbols are 0, 1, 2, ... unless ``symbols`` names them; with one character each, as in
    ``symbols="ACGT"``, a str is a sequence. ``missing`` is a further value that stands for a
    missing step, such as "N" or -1.
    """

    probabilities: Floats = attrs.field(converter=probability_rows, eq=same_array, repr=brief)
    symbols: tuple[Hashable, ...] | None = attrs.field(
        default=None, converter=_symbols, repr=reprlib.repr
    )
    missing: Hashable = attrs.field(default=None, converter=_missing)

    checks_table_rows: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        columns = self.probabilities.shape[1]
        if self.symbols is not None and len(self.symbols) != columns:
            raise InputError(
                f"there are {len(self.symbols)} symbols, "
                f"but emission probabilities have {columns} columns"
            )
        if not isinstance(self.missing, Hashable):
            raise InputError(f"missing must be one value, not {self.missing!r:.40}")
        if self.missing is not None and self.missing in (self.symbols or range(columns)):
            raise InputError(f"{self.missing!r} cannot be both a symbol and the missing value")

    @classmethod
    def draft(cls, observations: Run, states: int, /) -> Self:
        """Uniform rows over the symbols that occur."""
        return cls.over()(observations, states)

    @classmethod
    def over(
        cls, symbols: Iterable[Hashable] | None = None, *, missing: Hashable = None
    ) -> Callable[[Run, int], Self]:
        """For training: these symbols (by default, those that occur) and this missing value."""
        declared = _symbols(symbols)

        def draft(observations: Run, states: int) -> Self:
            names = declared or tuple(s for s in symbols_in(observations) if s != missing)
            if not names:
                raise InputError("there are no symbols to learn from: every step is missing")
            uniform = np.full((states, len(names)), 1 / len(names))
            return cls(uniform, None if is_range(names) else names, missing)

        return draft

    @cached_property
    def feature_count(self) -> int:
        return 1

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(self.symbols or range(self.probabilities.shape[1]), self.missing)

    @cached_property
    def log_table(self) -> Floats:
        """(symbols + 1, states). The last row is zeros, for a missing step."""
        table = np.zeros((self.probabilities.shape[1] + 1, self.state_count))
        table[:-1] = log(self.probabilities).T
        return locked(table)

    def table_rows(self, observations: Run, /) -> Ints:
        return self._alphabet.rows(observations)

    def prepared(self, observations: Run, /) -> Run:
        return self.table_rows(observations).view(Rows)

    def coordinates(self, observations: Run, rng: np.random.Generator, /) -> Floats:
        # A few random directions stand in for one axis a symbol, however many there are.
        symbols, rows = self.probabilities.shape[1], self.table_rows(observations)
        points = rng.standard_normal((symbols + 1, min(symbols, 8)))
        if rng.random() < _BY_CONTEXT:
            points = _contexts(points, rows)
        points[-1] = np.nan
        return points.take(rows, axis=0)

    def log_likelihoods(self, observations: Observations[Hashable], /) -> Floats:
        return self.log_table.take(self.table_rows(observations), axis=0, mode="clip")

    def statistics(self, observations: Observations[Hashable], weights: Floats, /) -> Floats:
        """Expected counts, as (states, symbols)."""
        return self.accumulated(
            np.zeros(self.probabilities.shape, order="F"), observations, weights
        )

    def accumulated(self, total: Floats, observations: Run, weights: Floats, /) -> Floats:
        # In place: with a large alphabet, the table outweighs a piece of the data many times over.
        if total.shape != self.probabilities.shape:
            raise InputError(f"counts of shape {total.shape} are not this emission's")
        rows = self.table_rows(observations)
        _add_rows(rows, checked_weights(weights, len(rows), self.state_count), total.T)
        return total

    def mean(self, rows: Run, weights: Floats, /) -> Floats:
        return np.empty((len(weights), 0))  # It has no numeric feature.

    cumulative = mean

    @property
    def symbol_tables(self) -> dict[int, tuple[Sequence[Hashable], Floats]]:
        return {0: (self._alphabet.symbols, self.probabilities)}

    def estimates(self, states: Sequence[str], columns: Sequence[str], /) -> dict[str, float]:
        return super().estimates(states, list(map(str, self._alphabet.symbols)))

    def sample(self, states: Ints, rng: np.random.Generator, /) -> NDArray[np.generic]:
        return self._alphabet.array[
            draw(self.probabilities, checked_states(states, self.state_count), rng)
        ]


def _contexts(points: Floats, rows: Ints) -> Floats:
    """Each symbol at the means of those before it and after it, so that ones used alike meet."""
    steps = points.take(rows, axis=0)
    steps -= steps.mean(axis=0)
    sums = [np.bincount(np.roll(rows, by), axis, len(points)) for by in (-1, 1) for axis in steps.T]
    # A rare symbol's few neighbours say little, so it stays near the middle.
    means: Floats = np.transpose(sums) / (np.bincount(rows, minlength=len(points))[:, None] + 3.0)
    return means


@kernel
def _add_rows(rows: Ints, weights: Floats, counts: Floats) -> None:
    for step in range(len(rows)):
        row = np.uint64(rows[step])
        if rows[step] < len(counts):
            for state in range(weights.shape[1]):
                counts[row, state] += weights[step, state]
