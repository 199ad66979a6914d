"""The forms in which decoded and sampled sequences are written. Each method gives lines."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count, repeat
from types import NoneType
from typing import Any, NamedTuple, cast

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.cli.failures import UsageError
from probmodels.cli.options import Format
from probmodels.cli.output import as_json, csv_cell
from probmodels.cli.sequences import Named
from probmodels.display import printable
from probmodels.emissions import Categorical
from probmodels.hmm import HMM, Decoding, Sample
from probmodels.tables import Run, Table, taken

_FASTA_WIDTH = 70
_STEPS_TOGETHER = 1 << 14


class Decoded(NamedTuple):
    sequence: Named
    decoding: Decoding[Hashable]
    #: Each state's probability at each step, if that was asked for.
    chances: Floats | None


class _Formats:
    def __init__(self, states: Sequence[Hashable]) -> None:
        self._shown = {state: printable(state) for state in states}
        self._cells = [csv_cell(state) for state in states]
        self._heading: str | None = None

    def _table(
        self,
        names: Iterable[str],
        steps: Iterable[int],
        shown: Mapping[str, Run],
        path: Run,
        chances: Floats | None = None,
        has_ids: bool = False,
    ) -> Iterator[str]:
        """CSV. Where the user's own column has a name of ours, ours gives way."""
        ours = "sequence", "step", "state", *(f"P({s})" for s in self._shown if chances is not None)
        sequence, step, *after = (f"hmm {name}" if name in shown else name for name in ours)
        heading = ",".join(map(csv_cell, (sequence, step, *shown, *after)[has_ids:]))
        if self._heading is None:
            self._heading = heading
            yield heading
        elif heading != self._heading:
            raise UsageError("these files have different columns, so decode them one at a time")
        chances = np.empty((len(path), 0)) if chances is None else chances
        form = "%s," * (not has_ids) + "%d" + ",%s" * (len(shown) + 1) + ",%.6g" * chances.shape[1]
        cells = map(_column_fields, shown.values())
        states = map(self._cells.__getitem__, _plain(path))
        rows = zip(*[names][has_ids:], steps, *cells, states, *map(_plain, chances.T), strict=False)
        yield from map(form.__mod__, rows)


class PathFormats(_Formats):
    """Each method takes a group. A table's rows come in the order in which the file has them."""

    def usual(self, group: Sequence[Decoded]) -> Iterable[str]:
        """BED for FASTA. Otherwise states, laid out as such observations usually are."""
        first, origin = group[0].sequence, group[0].sequence.origin
        if origin is None or (first.format is Format.SYMBOLS and not origin.is_keyed):
            between = "\t" if any(" " in name for name in self._shown.values()) else " "
            for each in group:
                if each.sequence.format is Format.FASTA:
                    yield from self.bed([each])
                else:
                    yield between.join(map(self._shown.__getitem__, each.decoding.states))
            return
        path = _in_file_order(group, [each.decoding.path for each in group])
        states = map(list(self._shown.values()).__getitem__, _plain(path))
        keys = (map(printable, _plain(key)) for key in origin.keys.values() if origin.is_keyed)
        yield from [""] * (self._heading is not None)
        self._heading = ""
        yield from map("\t".join, zip(*keys, states, strict=True))

    def bed(self, group: Sequence[Decoded]) -> Iterable[str]:
        """Starts count from 0, and ends are exclusive. Many tools split fields at any space."""
        for sequence, decoding, _ in group:
            name = printable(sequence.name).replace(" ", "_")
            for state, start, end in decoding.segments:
                yield f"{name}\t{start}\t{end}\t{self._shown[state].replace(' ', '_')}"

    def json(self, group: Sequence[Decoded]) -> Iterable[str]:
        for sequence, decoding, chances in group:
            record: dict[str, object] = {
                "name": sequence.name,
                "log_probability": decoding.log_probability,
                "segments": [segment._asdict() for segment in decoding.segments],
            }
            each_step: dict[str, Run] = {} if chances is None else {"probabilities": chances}
            if sequence.format is not Format.FASTA:
                each_step["states"] = decoding.states
            if (rows := sequence.rows) is not None and (origin := sequence.origin) is not None:
                each_step["rows"] = rows
                for time in origin.times[:1]:
                    each_step["times"] = taken(origin.keys[time], rows)
                order = rows.argsort()
                each_step = {key: taken(values, order) for key, values in each_step.items()}
            yield as_json(record | each_step)

    def csv(self, group: Sequence[Decoded]) -> Iterable[str]:
        if (origin := group[0].sequence.origin) is None:
            for sequence, decoding, chances in group:
                name, shown = repeat(csv_cell(sequence.name)), {"observation": sequence.steps}
                yield from self._table(name, count(), shown, decoding.path, chances)
            return
        sizes = [len(each.decoding.path) for each in group]
        names = [csv_cell(each.sequence.name) for each in group]
        numbers = _in_file_order(group, [np.arange(len(group)).repeat(sizes)])
        yield from self._table(
            map(names.__getitem__, _plain(numbers)),
            _plain(_in_file_order(group, list(map(np.arange, sizes)))),
            origin.keys | _by_name(origin.values),
            _in_file_order(group, [each.decoding.path for each in group]),
            _in_file_order(group, [each.chances for each in group]),
            has_ids=len(origin.keys) > len(origin.times),
        )


class SampleFormats(_Formats):
    def __init__(self, hmm: HMM[object, Hashable], count: int) -> None:
        super().__init__(hmm.states)
        self._count, self._columns = count, hmm.columns or ()
        self._symbolic = isinstance(hmm.emission, Categorical)

    def usual(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        """A line of symbols, or a line for each numeric step."""
        if self._symbolic or sample.observations.dtype.kind == "U":
            return [" ".join(map(printable, _plain(sample.observations)))]
        if self._count > 1:
            raise UsageError("a file of numbers holds one sequence. For more, give --csv or --json")
        heading = [",".join(map(csv_cell, self._columns))] if self._columns else []
        return chain(heading, _column_fields(sample.observations))

    def fasta(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        letters = "".join(_plain(sample.observations))
        yield f">sample{number}"
        for start in range(0, len(letters), _FASTA_WIDTH):
            yield letters[start : start + _FASTA_WIDTH]

    def json(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        return [as_json({"observations": sample.observations.tolist(), "states": sample.states})]

    def csv(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        columns = sample.observations.reshape(len(sample.path), -1).T
        shown = _by_name(Table(tuple(columns), self._columns))
        return self._table(repeat(str(number)), count(), shown, sample.path)


def _by_name(table: Table) -> dict[str, Run]:
    width = len(table.columns)
    numbered = (f"observation {n + 1}" if width > 1 else "observation" for n in range(width))
    return dict(zip(map(str, table.names or numbered), table.columns, strict=True))


def _in_file_order(group: Sequence[Decoded], arrays: Sequence[Any]) -> Any:
    """Values for each step of each of a table's sequences, as one array with a row's at its row."""
    values = np.concatenate(arrays)
    ordered = np.empty_like(values)
    ordered[np.concatenate([cast(Ints, each.sequence.rows) for each in group])] = values
    return ordered


def _plain(steps: Run) -> Iterable[Any]:
    """Python's own values, made a stretch at a time."""
    if not isinstance(steps, np.ndarray):
        return steps
    starts = range(0, len(steps), _STEPS_TOGETHER)
    return chain.from_iterable(steps[at : at + _STEPS_TOGETHER].tolist() for at in starts)


def _column_fields(column: Run) -> Iterable[str]:
    if isinstance(column, list) and set(map(type, column)) <= {str, NoneType}:
        return map(lru_cache(_STEPS_TOGETHER)(_fields), column)  # Ids, dates and symbols recur.
    return map(_fields, _plain(column))


def _fields(observation: object) -> str:
    if isinstance(observation, float):
        return "" if math.isnan(observation) else repr(observation).removesuffix(".0")
    if type(observation) is int:
        return str(observation)
    if isinstance(observation, list | tuple):
        return ",".join(map(_fields, observation))
    return "" if observation is None else csv_cell(observation)
