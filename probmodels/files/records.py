"""JSON Lines and JSON arrays: objects whose keys stand for a table's columns."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from probmodels.errors import FileFormatError, LimitError
from probmodels.files.cells import as_cell
from probmodels.files.delimited import SAMPLE_ROWS
from probmodels.files.source import Text, shown
from probmodels.files.table import Blanks, Cells, OpenTable, Piece

MAX_ARRAY_LENGTH = 1 << 30

_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_TOGETHER = 2_000

_Records = tuple[list[dict[str, object]], Sequence[int]]


def is_json(text: Text) -> bool:
    return bool(_NAME.search(text.name) or _START.match(text.head))


class Records(OpenTable):
    """The columns are the keys of an array's objects, or of those in the first block of lines."""

    def __init__(self, text: Text) -> None:
        if text.head.lstrip().startswith("["):
            self.name, self.unit = text.name, "record"
            first = self._array(text)
            starts = range(0, len(first), _TOGETHER)
            blocks: Iterator[_Records] = (
                (first[at : at + _TOGETHER], range(at + 1, len(first) + 1)[:_TOGETHER])
                for at in starts
            )
        else:
            blocks = filter(all, _lines(text))
            first, lines = next(blocks, ([], []))
            blocks = chain([(first, lines)], blocks)
        if not (names := list(dict.fromkeys(chain.from_iterable(first)))):
            raise FileFormatError(f"{text.name} is empty")
        sample = [[as_cell(each.get(key)) for each in first[:SAMPLE_ROWS]] for key in names]
        super().__init__(text.name, names, sample)
        self._blocks = blocks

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

    def _array(self, text: Text) -> list[dict[str, object]]:
        parts, length = [], 0
        for block in text.blocks:
            parts.append(block.text)
            if (length := length + len(block.text)) > MAX_ARRAY_LENGTH:
                raise LimitError(
                    f"{text.name}: a JSON array may take at most 1 GiB. Use JSON Lines"
                )
        try:
            items: list[dict[str, object]] = json.loads("".join(parts))
        except (ValueError, RecursionError) as error:
            problem = f"this is not valid JSON: {getattr(error, 'msg', 'it is too large')}"
            raise text.error(getattr(error, "lineno", 1), problem) from None
        for number, item in enumerate(items, 1):
            if not isinstance(item, dict):
                raise self.error(number, f"a row is a JSON object, unlike {shown(item)}")
        return items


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
