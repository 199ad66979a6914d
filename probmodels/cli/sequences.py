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
from probmodels.cli import guessing
from probmodels.cli.failures import UsageError, refuse_options
from probmodels.cli.options import Decimal, Format
from probmodels.cli.spelling import by_spelling
from probmodels.emissions import Categorical
from probmodels.errors import FileFormatError, InputError, ObservationError
from probmodels.tables import Run

_WHOLE = re.compile(r"0|-?[1-9]\d{0,14}")
TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_STEPS_TOGETHER = 1 << 20
#: Stands for a missing letter until it is masked, where the model has no letter for one.
_MASKED = "?"
_composed = partial(unicodedata.normalize, "NFC")


class Named(NamedTuple):
    name: str
    steps: Run
    format: Format


class _Rereadable:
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
    format: Format | None
    columns: list[str] | None
    separator: str | None
    header: bool | None
    decimal: Decimal | None
    missing: list[str] | None
    encoding: str

    def read(self, paths: Iterable[str]) -> Iterator[Named]:
        for source in map(_Rereadable, paths):
            kind = self.format or self._guess(source)
            if kind is Format.NUMBERS:
                yield Named(source.name, self._numbers(source), kind)
                continue
            refuse_options("with symbols", decimal=self.decimal)
            if kind is Format.FASTA:
                refuse_options("with FASTA", column=self.columns, separator=self.separator)
                for record in files.read_fasta(source(), encoding=self.encoding):
                    yield Named(record.name, self._residues(record.sequence), kind)
                continue
            found = self._translated(self._spelt(source))
            for number, steps in enumerate(found, 1):
                name = source.name if len(found) == 1 else f"{source.name}#{number}"
                yield Named(name, steps, Format.SYMBOLS)

    @cached_property
    def _known(self) -> dict[str, Hashable]:
        """The model's symbols, by how a file spells them."""
        if not isinstance(emission := self.emission, Categorical):
            return {}
        symbols = by_spelling(emission.symbols or range(emission.probabilities.shape[1]))
        return {_composed(text): symbols.get(_composed(text), it) for text, it in symbols.items()}

    def _guess(self, source: _Rereadable) -> Format:
        kind = self.emission if isinstance(self.emission, type) else type(self.emission)
        if hasattr(kind, "reads_missing") and self.columns:
            return Format.SYMBOLS if kind is Categorical else Format.NUMBERS
        if self.columns:
            sample = guessing.sample_of(self._column(source, self.columns[0], header=True))
        elif guessing.is_fasta(sample := self._sample(source)) and ">" not in self._known:
            return Format.FASTA
        numeric = (
            kind is not Categorical
            if hasattr(kind, "reads_missing")
            else guessing.is_numeric(sample)
        )
        return Format.NUMBERS if numeric else Format.SYMBOLS

    def _numbers(self, source: _Rereadable) -> Run:
        refuse_options("with numbers, where NaN or NA is missing", missing=self.missing)
        return files.read_numbers(
            source(),
            columns=self.columns,
            separator=self.separator,
            header=self.header,
            decimal=None if self.decimal is None else "," if self.decimal == "," else ".",
            encoding=self.encoding,
        )

    @cached_property
    def _respellings(self) -> dict[bool, dict[int, str]]:
        """For DNA and for the rest: FASTA's capitals to the model's letters, and gaps to a mark."""
        capitals = {text.upper(): text for text in self._known} | {t: t for t in self._known}
        tables = {}
        for dna in False, True:
            mark = "N" if dna and not self._known else getattr(self.emission, "missing", None)
            mark = mark if isinstance(mark, str) and len(mark) == 1 else _MASKED
            gaps = {*"".join(self.missing or ()).upper()}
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

    def _spelt(self, source: _Rereadable) -> list[Sequence[str]]:
        if self.columns:
            if len(self.columns) > 1:
                raise UsageError("symbols come from one --column, not from several")
            if not (cells := list(self._column(source, self.columns[0], self.header))):
                raise FileFormatError(f"{source.name} holds no symbols")
            return [[_composed(cell.strip()) for cell in cells]]
        refuse_options("with symbols, without --column", separator=self.separator)
        if self.header or (TABLE_NAME.search(source.name) and not (self._known or self.format)):
            raise UsageError(
                f"{source.name} seems to be a table. Give the --column of symbols or, if each row "
                "is a sequence, --format symbols"
            )
        letters = self.format is Format.LETTERS
        if self.format is None:
            letters = guessing.spells_letters(self._sample(source), source.name, self._known)
        return files.read_symbols(source(), letters=letters, encoding=self.encoding)

    def _translated(self, sequences: list[Sequence[str]]) -> list[Run]:
        """Symbols as the model has them. For a new model, whole numbers become numbers."""
        declared = getattr(self.emission, "missing", None)
        gaps = [*(self.missing or ()), *[str(declared)] * (declared is not None)]
        gaps = ["", *map(_composed, gaps)]
        spelt = set(chain.from_iterable(sequences))
        present = spelt.difference(gaps)
        whole = not self._known and all(map(_WHOLE.fullmatch, present))
        values: dict[str, Hashable] = {text: int(text) if whole else text for text in present}
        values |= self._known | dict.fromkeys(gaps)
        if all(values[text] == text for text in spelt):
            return list(sequences)
        return [list(map(values.__getitem__, steps)) for steps in sequences]

    def _sample(self, source: _Rereadable) -> list[str]:
        return guessing.sample_of(files.read_lines(source(), encoding=self.encoding))

    def _column(self, source: _Rereadable, column: str, header: bool | None) -> Iterator[str]:
        return files.read_column(
            source(), column, separator=self.separator, header=header, encoding=self.encoding
        )


def in_groups(sequences: Iterable[Named]) -> Iterator[list[Named]]:
    """Enough at a time to be quick on short sequences, and never a whole genome."""
    group, steps = [], 0
    for sequence in sequences:
        group.append(sequence)
        if (steps := steps + len(sequence.steps) + 100) >= _STEPS_TOGETHER:
            yield group
            group, steps = [], 0
    if group:
        yield group


@contextmanager
def naming(group: Sequence[Named]) -> Iterator[list[Any]]:
    """The group's steps. An error in them is restated with the name of their sequence."""
    try:
        yield [sequence.steps for sequence in group]
    except ObservationError as error:
        name = group[error.sequence or 0].name
        raise InputError(f"{name}, step {error.position} (from 0): {error.problem}") from None
