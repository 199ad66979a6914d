"""A table in any format, once it is open: its names, its first rows, and one pass over it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from probmodels.errors import FileFormatError
from probmodels.files.cells import as_cell, folded
from probmodels.files.source import shown

#: A name in the header, or a number counted from 1.
Column: TypeAlias = str | int
#: Part of one column: its text or, from a format that stores them so, its numbers.
Cells: TypeAlias = list[str] | NDArray[np.generic]


class Blanks(Enum):
    """What an empty row among the data means."""

    NOTHING = auto()
    MISSING = auto()
    DOUBTFUL = auto()


class Piece(NamedTuple):
    """Some rows of some columns, and where each row is in the file."""

    columns: list[Cells]
    lines: Sequence[int]


class OpenTable(ABC):
    """``names`` has "" for a column without one. ``sample`` has each column's first cells."""

    #: What messages count.
    unit = "line"

    def __init__(self, name: str, names: list[str], sample: list[list[str]]) -> None:
        self.name, self.names, self.sample = name, names, sample
        self._namesakes = Counter(names)

    @abstractmethod
    def pieces(
        self, places: Sequence[int], *, texts: Collection[int] = (), blanks: Blanks = Blanks.NOTHING
    ) -> Iterator[Piece]:
        """The columns at ``places``, from 0. Those at ``texts`` must hold one value a row."""

    def position(self, column: Column) -> int:
        """Where a column is, from 0."""
        width = len(self.names)
        if not is_name(column) and (1 <= int(column) <= width or str(column) not in self.names):
            if not 1 <= int(column) <= width:
                raise FileFormatError(
                    f"{self.name} has no column {column}: they run from 1 to {width}"
                )
            return int(column) - 1
        found = [place for place in range(width) if self.title(place) == str(column)] or [
            place for place, name in enumerate(self.names) if folded(name) == folded(str(column))
        ]
        if len(found) > 1:
            raise FileFormatError(
                f"{self.name} has {len(found)} columns named {shown(column)}. Give a number"
            )
        if not found:
            others = (
                f"Its columns are {listed(self.names)}" if any(self.names) else "It has no header"
            )
            raise FileFormatError(f"{self.name} has no column {shown(column)}. {others}")
        return found[0]

    def title(self, place: int) -> str:
        """A column's name, with its number if that is not enough to tell it by."""
        name = self.names[place]
        return name if name and self._namesakes[name] == 1 else f"{name} {place + 1}".strip()

    def filled(self) -> list[int]:
        """All columns but those that trailing separators make."""
        columns = enumerate(zip(self.names, self.sample, strict=True))
        return [place for place, (name, cells) in columns if name or any(map(str.strip, cells))]

    def others_at(self, used: Collection[int]) -> list[int]:
        return sorted({*range(len(self.names))} - {*used})

    def others(self, used: Collection[int]) -> tuple[str, ...]:
        return tuple(map(self.title, sorted({*self.filled()} - {*used})))

    def place(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def error(self, line: int, problem: str) -> FileFormatError:
        return FileFormatError(f"{self.place(line)}: {problem}")


def strings(cells: Cells) -> list[str]:
    if isinstance(cells, list):
        return cells
    values = cells.tolist()
    return list(map({value: as_cell(value) for value in set(values)}.__getitem__, values))


def is_name(column: Column) -> bool:
    """Digits are a column's number, since a command line cannot tell 2 from "2"."""
    return isinstance(column, str) and not column.isdecimal()


def several(columns: Column | Sequence[Column] | None) -> list[Column]:
    return [columns] if isinstance(columns, str | int) else list(columns or ())


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (", ..." if len(names) > 20 else "")
