"""JSON Lines and JSON arrays: objects whose keys stand for a table's columns."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

from probmodels.errors import FileFormatError, LimitError
from probmodels.files.cells import as_cell
from probmodels.files.delimited import SAMPLE_ROWS, Rows
from probmodels.files.source import Text, shown
from probmodels.files.table import Blanks, Cells, OpenTable, Piece

MAX_ARRAY_LENGTH = 1 << 30

_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*(\[|[-\d.e]+\s*,|"[^"\n]*"\s*,)')
_TOGETHER = 2_000

_Records = tuple[list[dict[str, object]], Sequence[int]]


def is_json(text: Text) -> bool:
    return bool(_NAME.search(text.name) or _START.match(text.head))


def json_table(text: Text) -> "Records | Rows":
    """Objects are records. Other items of an array are rows, as the lines of CSV are."""
    if not text.head.lstrip().startswith("["):
        return Records(text.name, "line", filter(all, _lines(text)), _TOGETHER)
    items = _array(text)
    numbers, are_records = range(1, len(items) + 1), not items or isinstance(items[0], dict)
    for number, item in enumerate(items, 1):
        if isinstance(item, dict) != are_records:
            problem = f"{shown(item)} is not a row like the first"
            raise FileFormatError(f"{text.name}, record {number}: {problem}")
    if not are_records:
        rows = (item if isinstance(item, list) else [as_cell(item) or "NaN"] for item in items)
        return Rows([list(map(as_cell, row)) for row in rows], numbers)
    parts = (slice(at, at + _TOGETHER) for at in range(0, len(items), _TOGETHER))
    return Records(text.name, "record", ((items[at], numbers[at]) for at in parts), len(items))


class Records(OpenTable):
    """The columns are the keys of the first ``judged`` objects."""

    def __init__(self, name: str, unit: str, blocks: Iterator[_Records], judged: int) -> None:
        first: list[dict[str, object]] = []
        opening: list[_Records] = []
        while len(first) < judged and (unit == "record" or len(opening) < SAMPLE_ROWS):
            if (block := next(blocks, None)) is None:
                break
            first += block[0]
            opening.append(block)
        if not (names := list(dict.fromkeys(chain.from_iterable(first)))):
            raise FileFormatError(f"{name} is empty")
        sample = [[as_cell(each.get(key)) for each in first[:SAMPLE_ROWS]] for key in names]
        super().__init__(name, names, sample)
        self.unit, self._blocks = unit, chain(opening, blocks)

    def pieces(
        self, places: Sequence[int], *, texts: Collection[int] = (), blanks: Blanks = Blanks.NOTHING
    ) -> Iterator[Piece]:
        for records, lines in self._blocks:
            columns: list[Cells] = []
            for place in places:
                key = self.names[place]
                values = [record.get(key) for record in records]
                if place in texts and set(map(type, values)) != {str}:
                    for record, value, line in zip(records, values, lines, strict=True):
                        if isinstance(value, list | dict):
                            raise self.error(line, f"{shown(key)} is {shown(value)}, not one value")
                        if not any(self.names[each] in record for each in texts):
                            raise self.error(line, f"the key {shown(key)} is missing")
                columns.append(list(map(as_cell, values)))
            yield Piece(columns, lines)


def _array(text: Text) -> list[Any]:
    parts, length = [], 0
    for block in text.blocks:
        parts.append(block.text)
        if (length := length + len(block.text)) > MAX_ARRAY_LENGTH:
            raise LimitError(f"{text.name}: a JSON array may take at most 1 GiB. Use JSON Lines")
    try:
        return list(json.loads("".join(parts)))
    except (ValueError, RecursionError) as error:
        problem = f"this is not valid JSON: {getattr(error, 'msg', 'it is too large')}"
        raise text.error(getattr(error, "lineno", 1), problem) from None


def _lines(text: Text) -> Iterator[_Records]:
    decode = json.JSONDecoder().raw_decode
    for first, lines in text.line_batches():
        records, numbers = [], []
        for number, line in enumerate(map(str.strip, lines), first):
            if not line:
                continue
            try:
                record, end = decode(line)
            except (ValueError, RecursionError):
                record, end = None, 0
            if end != len(line) or not isinstance(record, dict):
                raise text.error(
                    number,
                    f"a table is an array of objects, or has one whole JSON object a line, unlike "
                    f"{shown(line)}",
                )
            records.append(record)
            numbers.append(number)
        yield records, numbers
