"""A table as the ``hmm`` commands read it: what each column is for, and the rows as sequences."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import attrs
import numpy as np

from probmodels.arrays import Ints
from probmodels.cli import options
from probmodels.cli.failures import UsageError
from probmodels.cli.output import Report
from probmodels.cli.spelling import respelt, with_numbers
from probmodels.errors import FileFormatError, ObservationError
from probmodels.files.cells import MISSING, TIMES, folded, is_absent
from probmodels.files.columns import is_free_text
from probmodels.files.frame import Frame, data_columns, holds_numbers
from probmodels.files.labels import Labels
from probmodels.files.numeric import (
    Watch,
    is_counter,
    is_cyclic,
    is_identifier,
    is_in_blocks,
    is_time,
    measurements,
)
from probmodels.files.source import shown
from probmodels.files.table import OpenTable
from probmodels.tables import Run, Table, as_numbers, taken
from probmodels.tables.grouping import present, sequence_order
from probmodels.tables.times import as_times

_WHICH = "Give it as --sequence-column or --state-column, or name each --column to fit"
_AS_IS = "or, to take the rows as one sequence in the file's order, --as-is"
_FEW_VALUES = 10
_MOST_STATES = 100  # Whose spellings are compared.


@attrs.frozen
class Needs:
    """What a model, or the options for a new one, ask of a table."""

    observed: Sequence[Hashable] = ()
    covariates: Sequence[Hashable] = ()
    #: By column, or by place among the observed: a model's symbols, or () where they are new.
    symbols: Mapping[Hashable, Sequence[Hashable]] = attrs.Factory(dict)
    #: Whether the other observed columns are numbers, symbols, or (None) whichever they hold.
    numeric: bool | None = None
    #: Whether columns of text are observed too, where none are named.
    with_text: bool = False
    is_new: bool = True
    state_column: str | None = None
    states: Sequence[Hashable] = ()


class Origin(NamedTuple):
    """A table that has been read, with its rows in the file's order."""

    frame: Frame
    report: Report
    #: What the model reads, and each row's id and time.
    values: Table
    keys: dict[str, Run]
    times: list[str]
    #: Whether a row's place in the file does not show its sequence and step.
    is_keyed: bool
    #: The file's name for each column that the options or the model call otherwise.
    titles: dict[str, str]


class Part(NamedTuple):
    """One sequence: its id, its steps and their states, and their rows in the file."""

    id: str | None
    steps: Table
    states: Run | None
    rows: Ints


class LongTable:
    def __init__(self, table: OpenTable, series: options.Series, needs: Needs) -> None:
        self._table, self._series, self._needs = table, series, needs
        self._ids = self._places(series.sequence_columns)
        self._times = self._places(series.time_columns)
        self._state = self._places([needs.state_column] if needs.state_column else None)
        self._groups = list(zip(*(table.sample[place] for place in self._ids), strict=True))
        self._chosen = False  # Whether the observed columns were picked here.

    def read(self, decimal: str | None, observing: bool = True) -> tuple[Origin, list[Part]]:
        table, needs = self._table, self._needs
        columns = self._columns(observing)
        used = [*columns.values(), *self._ids, *self._times, *self._state]
        left = table.others_at(used)
        clocks = self._times or [place for place in left if is_time(table, place, self._groups)]
        watched = [p for p in left if self._chosen or is_identifier(table, p)]
        unsure = [] if self._ids or self._series.as_is else watched
        # A model knows the columns that it reads, but not the one that parted its sequences.
        unasked = needs.is_new or not needs.observed or self._ids or self._series.as_is
        groupings = [] if unasked else [place for place in left if place not in clocks]
        watch = Watch(table, unsure, groupings, f"Give it as --sequence-column {_AS_IS}")
        words = [p for p in watched if self._chosen and self._may_be_symbols(p, clocks)]
        observed = [n for n in columns if n in needs.observed or n not in needs.covariates]
        symbols = self._symbols(observed, columns)
        numbers = [columns[name] for name in observed if needs.numeric or not needs.is_new]
        others = [*watch.places, *words]
        texts = {*self._ids, *self._state, *others} - {*columns.values(), *clocks}
        places = list(dict.fromkeys([*used, *clocks, *others]))
        known = {str(symbol) for each in [*symbols.values(), needs.states] for symbol in each}
        frame = Frame(
            table,
            places,
            decimal,
            texts=[*texts, *(columns[name] for name in symbols)],
            numbers=numbers if needs.numeric is not None else (),
            missing={*MISSING - known, *(self._series.missing or ())},
        )
        read = dict(zip(places, frame.whole().columns, strict=True))
        watch.check([read[place] for place in watch.places])
        self._refuse_doubts(read, words, [columns[name] for name in observed])
        watch.finish()

        values = {name: read[place] for name, place in columns.items()}
        for name, each in symbols.items():
            values[name] = _as_symbols(values[name], each, "symbol")
        named = any(table.names) if needs.is_new else False
        named = named or bool(needs.observed) or any(isinstance(c, str) for c in needs.covariates)
        rows = Table(tuple(values.values()), tuple(values) if named else ())
        times = self._times or self._telling_order(clocks, read)
        order, bounds = self._ordered(read, times, frame)
        roles = {
            "": [table.title(columns[name]) for name in observed],
            "covariate": [table.title(columns[name]) for name in columns if name not in observed],
            "sequence": list(map(table.title, self._ids)),
            "time": list(map(table.title, times)),
            "state": list(map(table.title, self._state)),
        }
        moved = bool((order[1:] < order[:-1]).any())
        origin = Origin(
            frame,
            Report.of(roles, table.others([*used, *times])),
            rows,
            {table.title(place): read[place] for place in [*self._ids, *clocks]},
            list(map(table.title, clocks)),
            bool(self._ids or self._times) or moved,
            {str(n): table.title(p) for n, p in columns.items() if n != table.title(p)},
        )
        states = self._states(read[self._state[0]], frame) if self._state else None
        if moved:
            rows = Table(tuple(taken(column, order) for column in rows.columns), rows.names)
            states = states and taken(states, order)
        return origin, [
            Part(
                " ".join(str(read[place][order[first]]) for place in self._ids) or None,
                rows[first:stop],
                states and states[first:stop],
                order[first:stop],
            )
            for first, stop in pairwise(bounds.tolist())
        ]

    def _places(self, columns: Sequence[Hashable] | None) -> list[int]:
        return [self._table.position(str(column)) for column in columns or ()]

    def _columns(self, observing: bool) -> dict[Hashable, int]:
        """Where each column that the model reads is, under the model's name for it."""
        table, needs = self._table, self._needs
        observed = [name for name in needs.observed if isinstance(name, str)]
        covariates = [name for name in needs.covariates if isinstance(name, str)]
        given = self._places(self._series.columns) if observing else []
        by_name = any(table.names) or needs.is_new or all(map(str.isdecimal, observed + covariates))
        if not by_name:
            return self._by_position([*dict.fromkeys(observed + covariates)], given)
        extra: dict[Hashable, int] = dict(zip(covariates, self._places(covariates), strict=True))
        if observed and not needs.is_new:
            titles = {folded(table.title(place)) for place in given}
            if given and not titles >= set(map(folded, observed)):  # They stand in for the model's.
                return self._by_position(observed, given) | extra
            given = []
        elif observing and not (given or observed):
            given = self._unnamed(extra.values())
        names = dict(zip(self._places(observed), observed, strict=True))
        given = [*(place for place in given if place not in extra.values()), *names]
        return {names.get(place, table.title(place)): place for place in given} | extra

    def _by_position(self, names: Sequence[str], given: list[int]) -> dict[Hashable, int]:
        places = given or self._unnamed(())
        if len(places) != len(names):
            raise FileFormatError(
                f"{self._table.name} has {len(places)} column(s) to go by position, and the model "
                f"reads {len(names)}: {list(names)!r:.200}"
            )
        return dict(zip(names, places, strict=True))

    def _unnamed(self, covariates: Collection[int]) -> list[int]:
        """The columns to observe where none are named: the numbers, or else the only other one."""
        table, self._chosen = self._table, True
        spoken_for = [*covariates, *self._ids, *self._times, *self._state]
        free = [
            place
            for place in data_columns(table)
            if place not in spoken_for
            and not (is_counter(table, place, self._groups) or is_time(table, place, self._groups))
        ]
        has_numbers = any(holds_numbers(table.sample[place]) for place in free)
        if free and (self._needs.with_text or not (self._needs.numeric or has_numbers)):
            if len(free) > 1 and not self._needs.with_text:
                raise UsageError(f"{table.name} has several columns of text. Name each --column")
            return free
        return measurements(table, spoken_for, self._groups)

    def _symbols(
        self, observed: list[Hashable], columns: Collection[Hashable]
    ) -> dict[Hashable, Sequence[Hashable]]:
        known = self._needs.symbols
        found = {name: known[at] for at, name in enumerate(observed) if at in known}
        fresh = dict.fromkeys(observed if self._needs.numeric is False else (), ())
        return {**fresh, **found, **{name: known[name] for name in columns if name in known}}

    def _may_be_symbols(self, place: int, clocks: list[int]) -> bool:
        cells = self._table.sample[place]
        blank = all(map(is_absent, cells))
        return (
            self._needs.is_new
            and place not in clocks
            and not (blank or holds_numbers(cells) or is_free_text(cells))
        )

    def _refuse_doubts(self, read: dict[int, Run], words: list[int], observed: list[int]) -> None:
        """For a new model: columns that could be ids or labels as well as measurements."""
        doubtful = [p for p in words if 1 < len(set(read[p]) - {None}) <= len(read[p]) / 2]
        if self._chosen and self._needs.is_new and len(observed) > 1 and not self._needs.with_text:
            numbers = {place: as_numbers(read[place], 1)[:, 0] for place in observed}
            whole = [place for place in observed if not (numbers[place] % 1 > 0).any()]
            for place in observed:
                values = numbers[place][~np.isnan(numbers[place])]
                if folded(self._table.names[place]) in TIMES:
                    raise UsageError(
                        f"{self._table.name}: {shown(self._table.title(place))} could be a time or "
                        "a measurement. Give it as --time-column, or name each --column to fit"
                    )
                if place in whole and 1 < (count := len(np.unique(values))) <= len(values) / 2:
                    is_few = count <= _FEW_VALUES and len(whole) < len(observed)
                    if is_few or is_in_blocks(values):
                        doubtful.append(place)
        for place in doubtful:
            raise UsageError(
                f"{self._table.name}: {shown(self._table.title(place))} could be an id, a label "
                f"or a measurement. {_WHICH}"
            )

    def _telling_order(self, clocks: list[int], read: dict[int, Run]) -> list[int]:
        """The times to order by, unasked: dates, or numbers that do not rise already."""
        table = self._table
        rank = {name: at for at, name in enumerate(("year", "quarter", "month", "week", "day"))}
        clocks = sorted(
            clocks, key=lambda p: (is_cyclic(table, p), rank.get(folded(table.names[p]), -1))
        )
        if self._series.as_is or not clocks or is_cyclic(table, clocks[0]):
            return []
        if isinstance(first := read[clocks[0]], np.ndarray):
            same = np.ones(len(first) - 1, np.bool_)
            for ids in (np.array(read[place], np.object_) for place in self._ids):
                same &= ids[1:] == ids[:-1]
            return clocks if (np.diff(as_numbers(first, 1)[:, 0])[same] < 0).any() else []
        return [place for place in clocks if not holds_numbers(table.sample[place])]

    def _ordered(self, read: dict[int, Run], times: list[int], frame: Frame) -> tuple[Ints, Ints]:
        """The file's rows, by sequence and then by time; and where each sequence begins."""
        title, count = self._table.title, len(next(iter(read.values())))
        if not (self._ids or times):
            return np.arange(count), np.array([0, count])
        keys: dict[str, Run] = {title(place): read[place] for place in self._ids + times}
        by, time = [title(place) for place in self._ids], ", ".join(map(title, times))
        try:
            if len(times) > 1:
                keys[time] = _together({title(place): read[place] for place in times})
            return sequence_order(Table(tuple(keys.values()), tuple(keys)), by, time or None)
        except ObservationError as error:
            problem = re.sub(r"\. If there are several subjects.*", "", error.problem)
            hint = f". Give --sequence-column or --time-column {_AS_IS}" * (
                "repeated" in problem or not self._times
            )
            raise FileFormatError(f"{frame.place(error.position)}: {problem}{hint}") from None

    def _states(self, cells: Run, frame: Frame) -> Run:
        labels, spelt = Labels(), cast(list[str | None], cells)
        tidy = {
            cell: labels.one(cell, frame.place(spelt.index(cell)))
            for cell in list(dict.fromkeys(filter(None, spelt)))[:_MOST_STATES]
        }
        return _as_symbols(
            [tidy.get(cell or "", cell) for cell in spelt], self._needs.states, "state"
        )


def _as_symbols(cells: Run, known: Sequence[Hashable], what: str) -> Run:
    return list(respelt(cast(list[str], cells), known, what)) if known else with_numbers(cells)


def _together(columns: dict[str, Run]) -> Run:
    """Several columns of times, the coarsest first, as one."""
    for name, column in columns.items():
        present(column, name)
    if all(isinstance(column, list) for column in columns.values()):
        return list(map(" ".join, zip(*cast(list[list[str]], columns.values()), strict=True)))
    ranks = np.column_stack([as_times(column, name) for name, column in columns.items()])
    return np.unique(ranks, axis=0, return_inverse=True)[1].ravel()
