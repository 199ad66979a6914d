"""Which columns of a step's row go to which part."""

from collections.abc import Hashable
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from probmodels import parts
from probmodels.errors import InputError
from probmodels.hmm.sequences import Sequences
from probmodels.parts import NO_ROWS
from probmodels.tables import Run, Table, as_table, columns_at, lagged, without_gaps

Names = tuple[Hashable, ...]


@attrs.frozen(slots=False)
class Columns:
    #: What the emission observes. If none are named, all that is no covariate, by position.
    observed: Names
    of_emission: Names
    of_transitions: Names
    of_start: Names
    lags: int

    @classmethod
    def of(cls, start: object, transitions: object, emission: object, observed: Names) -> Self:
        """From the parts, or from what will draft them."""
        covariates = parts.covariates(emission), parts.reads(transitions), parts.reads(start)
        return cls(parts.reads(emission) or observed, *covariates, parts.lags(emission))

    @cached_property
    def covariates(self) -> Names:
        return tuple(dict.fromkeys(self.of_emission + self.of_transitions + self.of_start))

    @cached_property
    def wanted(self) -> Names:
        """All that is read, if all of it has names. Rows without names come in this order."""
        every = tuple(dict.fromkeys(self.observed + self.covariates))
        return every if self.observed and not any(type(n) is int for n in every) else ()

    @cached_property
    def need_dividing(self) -> bool:
        return bool(self.covariates or self.lags or (self.observed and not self.wanted))

    def row_width(self, features: int) -> int:
        """Of the emission's rows."""
        return features * (1 + self.lags) + len(self.of_emission)

    def named(self, rows: Run, names: Names) -> Table:
        """The rows as a table. If it has no names of its own, it gets these."""
        table = as_table(rows)
        if table.names or not names or any(type(name) is int for name in names):
            return table
        if len(table) and len(table.columns) != len(names):
            raise InputError(
                f"these rows have {len(table.columns)} values, for the columns {list(names)!r:.200}"
            )
        return Table(table.columns if len(table) else ([],) * len(names), names)

    def observations(self, table: Table) -> Table:
        if self.observed:
            return table.select(self.observed)
        every, covariates = table.names or range(len(table.columns)), table.select(self.covariates)
        rest = [n for n in every if not any(table.column(n) is c for c in covariates.columns)]
        if not rest:
            raise InputError("the rows hold only covariates, and nothing for the emission to read")
        return table.select(rest) if table.names else Table(table.select(rest).columns)

    def divided(self, sequences: Sequences, opens: bool = True) -> Sequences:
        """With the emission's rows as their observations, and the other parts' as covariates.

        A chunk that ``opens`` no sequence has nothing for the start to read.
        """
        if sequences.covariates is not None or not self.need_dividing:
            return sequences
        if not len(sequences.observations):
            return attrs.evolve(sequences, covariates=(np.empty(0), np.empty(0)))
        with sequences.placing_errors():
            table = self.named(sequences.observations, self.wanted)
            covariates = self.of_chain(table, sequences, opens)
        own = self.observations(table)
        rows = self.emission_rows(own, table, sequences)
        return attrs.evolve(sequences, observations=rows, covariates=covariates, names=own.names)

    def of_chain(self, table: Table, sequences: Sequences, opens: bool = True) -> tuple[Run, Run]:
        """The rows of the start and of the transitions, in which nothing may be missing."""
        start: Run = NO_ROWS
        transitions: Run = NO_ROWS
        if self.of_start and opens:
            start = without_gaps(table, self.of_start, sequences.first_steps)
        if self.of_transitions:
            transitions = without_gaps(table, self.of_transitions)
        return start, transitions

    def emission_rows(self, own: Table, table: Table, sequences: Sequences) -> Run:
        """The observations, their lags within each sequence, and the emission's covariates."""
        columns, bounds = list(own.columns), sequences.bounds
        if self.lags:
            ages = np.arange(len(own)) - bounds[:-1].repeat(np.diff(bounds))
            columns += [lagged(c, ages, lag + 1) for lag in range(self.lags) for c in own.columns]
        names = (own.names or (None,) * len(own.columns)) * (1 + self.lags) + self.of_emission
        rows = Table((*columns, *table.select(self.of_emission).columns), names, table.categorical)
        return columns_at(rows, range(len(names)))
