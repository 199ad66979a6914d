"""Reads the ``hmm`` commands' files, with the reader that suits each file and the model."""

import io
import os
import re
import sys
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

import attrs
import numpy as np

from probmodels import files
from probmodels.arrays import Ints
from probmodels.cli import guessing
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.long_tables import LongTable, Needs, Origin
from probmodels.cli.options import File, Format, Series
from probmodels.cli.output import Report
from probmodels.cli.spelling import by_spelling, with_numbers
from probmodels.emissions import Categorical
from probmodels.errors import InputError, ObservationError
from probmodels.files.cells import folded
from probmodels.files.fasta import MAX_RECORD_LETTERS
from probmodels.files.records import is_json
from probmodels.files.source import Binary, open_file
from probmodels.tables import Run

_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_STEPS_TOGETHER = 1 << 20
#: Stands for a missing letter until it is masked, where the model has no letter for one.
_MASKED = "?"
_composed = partial(unicodedata.normalize, "NFC")


class Named(NamedTuple):
    name: str
    steps: Run
    format: Format
    #: From a table: the table, each step's row in it, and any known states.
    origin: Origin | None = None
    rows: Ints | None = None
    states: Run | None = None


class Rereadable:
    """A source to look at and then read. What comes through a pipe is kept for the second time."""

    def __init__(self, path: str) -> None:
        self.name = "stdin" if path == "-" else path
        self._kept = None
        if path == "-":
            self._kept = sys.stdin.buffer.read()
        elif not os.path.isfile(path):
            with open(path, "rb") as file:
                self._kept = file.read()

    def __call__(self) -> files.Source:
        if self._kept is None:
            return self.name
        stream = io.BytesIO(self._kept)
        stream.name = self.name
        return stream


@attrs.frozen
class Reader:
    """The reading options. ``emission`` is the model's or, before there is a model, its recipe."""

    emission: object
    needs: Needs
    series: Series
    file: File

    def read(self, paths: Iterable[str | Rereadable]) -> Iterator[Named]:
        for path in paths:
            source = Rereadable(path) if isinstance(path, str) else path
            kind = self.series.format or self._guess(source)
            if kind is Format.NUMBERS or (kind is Format.SYMBOLS and self._is_table(source)):
                yield from self._table(source, kind)
                continue
            for_tables = self.file.for_tables() | self._column_options | {"header": None}
            refuse_options(f"with {kind.value}, and no table", **for_tables)
            if kind is Format.FASTA:
                for record in files.read_fasta(source(), encoding=self.file.encoding):
                    yield Named(record.name, self._residues(record.sequence), kind)
                continue
            found = self._translated(self._spelt(source))
            for number, steps in enumerate(found, 1):
                name = source.name if len(found) == 1 else f"{source.name}#{number}"
                yield Named(name, steps, Format.SYMBOLS)

    def covariates(self, path: str, names: Sequence[Hashable]) -> dict[str | None, Run]:
        """A table of covariates alone: by id, or under None if it has no column of ids."""
        needs = attrs.evolve(self.needs, observed=(), covariates=names, state_column=None)
        with self.file.layout().open(path, map(str, names)) as table:
            known = set(map(folded, table.names))
            ids, times = (
                [column for column in columns or () if folded(column) in known]
                for columns in (self.series.sequence_columns, self.series.time_columns)
            )
            series = self.series._replace(sequence_columns=ids, time_columns=times)
            _, found = LongTable(table, series, needs).read(self.file.decimal, observing=False)
        return {part.id: part.steps for part in found}

    @property
    def _column_options(self) -> dict[str, object]:
        return {
            "column": self.series.columns,
            "sequence_column": self.series.sequence_columns,
            "time_column": self.series.time_columns,
            "state_column": self.needs.state_column,
        }

    def _is_table(self, source: Rereadable) -> bool:
        """Whether the options, the model or the file's own format say so."""
        needs = self.needs
        if any(self._column_options.values()) or needs.covariates or self.file.header:
            return True
        if len(needs.observed) > 1 or (needs.observed and needs.is_new):
            return True
        with open_file(source(), self.file.encoding, line_limit=MAX_RECORD_LETTERS) as file:
            if isinstance(file, Binary) or is_json(file):
                return True
            top = set(map(folded, re.split(r'[\n,;\t|"]', file.head[:5000])))
        return any(folded(str(name)) in top - self._known.keys() for name in needs.observed)

    def _table(self, source: Rereadable, kind: Format) -> Iterator[Named]:
        series, needs = self.series, self.needs
        if series.format is not None and needs.is_new:
            needs = attrs.evolve(needs, numeric=kind is Format.NUMBERS)
        given = *(series.columns or ()), *(series.sequence_columns or ()), needs.state_column
        names = [*given, *(series.time_columns or ())]
        if not series.columns and (needs.is_new or self.file.header is not False):
            names += [
                name for name in (*needs.observed, *needs.covariates) if isinstance(name, str)
            ]
        with self.file.layout().open(source(), names, "series") as table:
            origin, found = LongTable(table, series, needs).read(self.file.decimal)
        columns = origin.values.columns
        symbols = len(columns) == 1 and not isinstance(columns[0], np.ndarray)
        for id, steps, states, rows in found:
            yield Named(
                source.name if id is None else id,
                steps if steps.names or len(columns) > 1 else steps.columns[0],
                Format.SYMBOLS if symbols else Format.NUMBERS,
                *(origin, rows, states),
            )

    @cached_property
    def _known(self) -> dict[str, Hashable]:
        """The model's symbols, by how a file spells them."""
        if not isinstance(emission := self.emission, Categorical):
            return {}
        symbols = by_spelling(emission.symbols or range(emission.probabilities.shape[1]))
        return {_composed(text): symbols.get(_composed(text), it) for text, it in symbols.items()}

    def _guess(self, source: Rereadable) -> Format:
        kind = self.emission if isinstance(self.emission, type) else type(self.emission)
        if self._is_table(source):
            return Format.NUMBERS
        if guessing.is_fasta(sample := self._sample(source)) and ">" not in self._known:
            return Format.FASTA
        if hasattr(kind, "reads_missing"):
            return Format.SYMBOLS if kind is Categorical else Format.NUMBERS
        return Format.NUMBERS if guessing.is_numeric(sample) else Format.SYMBOLS

    @cached_property
    def _respellings(self) -> dict[bool, dict[int, str]]:
        """For DNA and for the rest: FASTA's capitals to the model's letters, and gaps to a mark."""
        capitals = {text.upper(): text for text in self._known} | {t: t for t in self._known}
        tables = {}
        for dna in False, True:
            mark = "N" if dna and not self._known else getattr(self.emission, "missing", None)
            mark = mark if isinstance(mark, str) and len(mark) == 1 else _MASKED
            gaps = {*"".join(self.series.missing or ()).upper()}
            gaps |= {*guessing.AMBIGUITY_CODES * dna} - capitals.keys()
            table = capitals | dict.fromkeys(gaps, mark)
            tables[dna] = {ord(old): new for old, new in table.items() if len(old) == len(new) == 1}
        return tables

    @cached_property
    def _models_dna(self) -> bool:
        return {text.upper() for text in self._known} <= {*guessing.BASES, "N", "-"}

    def _residues(self, letters: str) -> Run:
        dna = self._models_dna if self._known else guessing.is_dna(letters)
        letters = letters.translate(self._respellings[dna])
        if _MASKED not in letters:
            return letters
        steps = np.frombuffer(letters.encode("utf-32-le"), "<U1")
        return np.ma.masked_array(steps, steps == _MASKED)

    def _spelt(self, source: Rereadable) -> list[Sequence[str]]:
        if _TABLE_NAME.search(source.name) and not (self._known or self.series.format):
            raise UsageError(
                f"{source.name} seems to be a table. Give the --column of symbols or, if each row "
                "is a sequence, --format symbols"
            )
        letters = self.series.format is Format.LETTERS
        if self.series.format is None:
            letters = guessing.spells_letters(self._sample(source), source.name, self._known)
        return files.read_symbols(source(), letters=letters, encoding=self.file.encoding)

    def _translated(self, sequences: list[Sequence[str]]) -> list[Run]:
        """Symbols as the model has them. For a new model, whole numbers become numbers."""
        declared = getattr(self.emission, "missing", None)
        gaps = [*(self.series.missing or ()), *[str(declared)] * (declared is not None)]
        gaps = ["", *map(_composed, gaps)]
        spelt = set(chain.from_iterable(sequences))
        present = spelt.difference(gaps)
        texts = list(present)
        values = dict(zip(texts, texts if self._known else with_numbers(texts), strict=True))
        values |= self._known | dict.fromkeys(gaps)
        if all(values[text] == text for text in spelt):
            return list(sequences)
        return [list(map(values.__getitem__, steps)) for steps in sequences]

    def _sample(self, source: Rereadable) -> list[str]:
        return guessing.sample_of(files.read_lines(source(), encoding=self.file.encoding))


def in_groups(sequences: Iterable[Named]) -> Iterator[list[Named]]:
    """A table's together. Of others, enough to be quick if they are short, and never a genome."""
    group: list[Named] = []
    steps = 0
    for each in sequences:
        if group and (
            each.origin is not group[0].origin or (steps >= _STEPS_TOGETHER and not each.origin)
        ):
            yield group
            group, steps = [], 0
        group.append(each)
        steps += len(each.steps) + 100
    if group:
        yield group


def report_of(sequences: Sequence[Named]) -> Report:
    return next((each.origin.report for each in sequences if each.origin), Report.of({}))


@contextmanager
def naming(group: Sequence[Named]) -> Iterator[list[Any]]:
    """The group's steps. An error in them is restated with the name of their sequence."""
    try:
        yield [sequence.steps for sequence in group]
    except ObservationError as error:
        name, _, _, origin, rows, _ = group[error.sequence or 0]
        place = f"{name}, step {error.position} (from 0)"
        if origin is not None and rows is not None and error.position < len(rows):
            place = origin.frame.place(rows[error.position])
        raise InputError(f"{place}: {error.problem}") from None
