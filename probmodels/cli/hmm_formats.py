"""The forms in which decoded and sampled sequences are written. Each method gives lines."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from probmodels.arrays import Floats
from probmodels.cli.failures import UsageError
from probmodels.cli.options import Format
from probmodels.cli.output import as_json, csv_cell
from probmodels.cli.sequences import Named
from probmodels.display import printable
from probmodels.emissions import Categorical
from probmodels.hmm import HMM, Decoding, Sample
from probmodels.tables import Run

_FASTA_WIDTH = 70
_STEPS_TOGETHER = 1 << 14


class _Formats:
    def __init__(self, states: Sequence[Hashable]) -> None:
        self._shown = {state: printable(state) for state in states}
        self._cells = [csv_cell(state) for state in states]
        self._begun = False

    def _first(self) -> bool:
        first, self._begun = not self._begun, True
        return first

    def _table(
        self, name: str, steps: Run, path: Run, posteriors: Floats | None = None
    ) -> Iterator[str]:
        if self._first():
            width = np.size(np.asarray(steps[0])) if len(steps) else 1
            observed = (
                [f"observation {n + 1}" for n in range(width)] if width > 1 else ["observation"]
            )
            chances = [f"P({state})" for state in self._shown if posteriors is not None]
            yield ",".join(map(csv_cell, ("sequence", "step", *observed, "state", *chances)))
        posteriors = np.empty((len(path), 0)) if posteriors is None else posteriors
        form = csv_cell(name).replace("%", "%%") + ",%d,%s,%s" + ",%.6g" * posteriors.shape[1]
        rows = zip(_plain(steps), _plain(path), _plain(posteriors), strict=True)
        for step, (observation, state, row) in enumerate(rows):
            yield form % (step, _fields(observation), self._cells[state], *row)


class PathFormats(_Formats):
    def usual(self, sequence: Named, decoding: Decoding[Hashable]) -> Iterable[str]:
        """BED for FASTA. Otherwise states, laid out as such observations usually are."""
        if sequence.format is Format.FASTA:
            return self.bed(sequence, decoding)
        states = map(self._shown.__getitem__, decoding.states)
        if sequence.format is Format.NUMBERS:
            return states if self._first() else chain([""], states)
        return [("\t" if any(" " in name for name in self._shown.values()) else " ").join(states)]

    def bed(self, sequence: Named, decoding: Decoding[Hashable]) -> Iterable[str]:
        """Starts count from 0, and ends are exclusive. Many tools split fields at any space."""
        name = printable(sequence.name).replace(" ", "_")
        for state, start, end in decoding.segments:
            yield f"{name}\t{start}\t{end}\t{self._shown[state].replace(' ', '_')}"

    def json(self, sequence: Named, decoding: Decoding[Hashable]) -> Iterable[str]:
        record: dict[str, object] = {
            "name": sequence.name,
            "log_probability": decoding.log_probability,
            "segments": [segment._asdict() for segment in decoding.segments],
        }
        if sequence.format is not Format.FASTA:
            record["states"] = decoding.states
        return [as_json(record)]

    def csv(self, sequence: Named, decoding: Decoding[Hashable], table: Floats) -> Iterable[str]:
        return self._table(sequence.name, sequence.steps, decoding.path, table)


class SampleFormats(_Formats):
    def __init__(self, hmm: HMM[object, Hashable], count: int) -> None:
        super().__init__(hmm.states)
        self._count = count
        self._symbolic = isinstance(hmm.emission, Categorical)

    def usual(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        """A line of symbols, or a line for each numeric step."""
        if self._symbolic or sample.observations.dtype.kind == "U":
            return [" ".join(map(printable, _plain(sample.observations)))]
        if self._count > 1:
            raise UsageError("a file of numbers holds one sequence. For more, give --csv or --json")
        return map(_fields, _plain(sample.observations))

    def fasta(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        letters = "".join(_plain(sample.observations))
        yield f">sample{number}"
        for start in range(0, len(letters), _FASTA_WIDTH):
            yield letters[start : start + _FASTA_WIDTH]

    def json(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        return [as_json({"observations": sample.observations.tolist(), "states": sample.states})]

    def csv(self, number: int, sample: Sample[Hashable]) -> Iterable[str]:
        return self._table(str(number), sample.observations, sample.path)


def _plain(steps: Run) -> Iterable[Any]:
    """Python's own values, made a stretch at a time."""
    if not isinstance(steps, np.ndarray):
        return steps
    starts = range(0, len(steps), _STEPS_TOGETHER)
    return chain.from_iterable(steps[at : at + _STEPS_TOGETHER].tolist() for at in starts)


def _fields(observation: object) -> str:
    if isinstance(observation, float):
        return "" if math.isnan(observation) else repr(observation).removesuffix(".0")
    if isinstance(observation, list | tuple):
        return ",".join(map(_fields, observation))
    return "" if observation is None else csv_cell(observation)
