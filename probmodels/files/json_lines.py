"""JSON Lines: one object a line, whose keys stand for a table's columns."""

import json
import re
from collections.abc import Iterator

from probmodels.files.columns import LABEL_NAMES, TEXT_NAMES, named_like
from probmodels.files.corpus import Batch, Labels, batched
from probmodels.files.source import Text, shown
from probmodels.files.table import folded, listed

_NAME = re.compile(r"\.(jsonl?|ndjson)(\.gz)?$", re.IGNORECASE)
_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def is_json(text: Text) -> bool:
    return bool(_NAME.search(text.name) or _START.match(text.head))


def batches(text: Text, text_key: str | None, label_key: str | None) -> Iterator[Batch]:
    """Labelled texts. A key that is not given is found by its name."""
    return batched(_pairs(text, text_key, label_key))


def column(text: Text, name: str) -> Iterator[str]:
    """One key of each object, as a table would hold it: null is empty, and a number is its text."""
    key = None
    for number, record in _objects(text):
        key = key or _key(text, number, list(record), name, TEXT_NAMES)
        if key not in record:
            raise text.error(number, f"the key {shown(key)} is missing")
        yield _cell(text, number, key, record[key])


def _pairs(text: Text, text_key: str | None, label_key: str | None) -> Iterator[tuple[str, str]]:
    labels = Labels()
    keys = None
    for number, record in _objects(text):
        keys = keys or (
            _key(text, number, list(record), text_key, TEXT_NAMES),
            _key(text, number, list(record), label_key, LABEL_NAMES),
        )
        document, label = record.get(keys[0]), record.get(keys[1])
        if not isinstance(document, str):
            found = "missing" if document is None else f"{shown(document)}, not a string"
            raise text.error(number, f"the text, {shown(keys[0])}, is {found}")
        yield document, labels.one(_cell(text, number, keys[1], label), text.name, number)


def _objects(text: Text) -> Iterator[tuple[int, dict[str, object]]]:
    decode = json.JSONDecoder().raw_decode
    if text.head.lstrip().startswith("["):
        raise text.error(
            text.head.partition("[")[0].count("\n") + 1,
            "this is a JSON array, but JSON Lines has one whole JSON object a line and no brackets "
            "around them. Export it so, or convert it with jq -c '.[]'",
        )
    for number, line in text.numbered_lines():
        if line := line.strip():
            try:
                record, end = decode(line)
            except (ValueError, RecursionError):
                record, end = None, 0
            if end != len(line) or not isinstance(record, dict):
                raise text.error(
                    number, f"JSON Lines has one whole JSON object a line, unlike {shown(line)}"
                )
            yield number, record


def _key(
    text: Text, number: int, keys: list[str], given: str | None, usual: tuple[str, ...]
) -> str:
    if given is None:
        found = [keys[place] for place in named_like(keys, usual)]
        problem, flag = f"cannot tell which key holds the {usual[0]}", f" (--{usual[0]}-column)"
    else:
        found = [given] if given in keys else [key for key in keys if folded(key) == folded(given)]
        problem, flag = f"there is no key {shown(given)}", ""
    if len(found) != 1:
        raise text.error(number, f"{problem}. Name one of {listed(keys)}{flag}")
    return found[0]


def _cell(text: Text, number: int, key: str, value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise text.error(number, f"{shown(key)} is {shown(value)}, but must be just one value")
    if value is None or value != value:  # Python writes a missing number as NaN.
        return ""
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)
