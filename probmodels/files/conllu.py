"""Tagged sentences in CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator
from typing import Literal

from probmodels.errors import FileFormatError, InputError
from probmodels.files.source import Source, Text, open_text, shown

_COLUMNS = 10
_TAG_COLUMNS = {"upos": 3, "xpos": 4}
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


def read_conllu(
    source: Source, *, tags: Literal["upos", "xpos"] = "upos", encoding: str = "utf-8"
) -> Iterator[list[tuple[str, str]]]:
    """Sentences of (word, tag), with universal tags or the treebank's own.

    Multiword ranges (1-2) and empty nodes (8.1) are not words, and are passed over.
    """
    if tags not in _TAG_COLUMNS:
        raise InputError(f'tags must be "upos" or "xpos", not {tags!r}')
    with open_text(source, encoding) as text:
        sentences = filter(None, _sentences(text, tags))
        first = next(sentences, None)
        if first is None:
            raise FileFormatError(f"{text.name} holds no sentences")
        yield first
        yield from sentences


def _sentences(text: Text, tags: str) -> Iterator[list[tuple[str, str]]]:
    column = _TAG_COLUMNS[tags]
    sentence: list[tuple[str, str]] = []
    for number, line in text.numbered_lines():
        line = line.strip()
        if not line:
            yield sentence
            sentence = []
            continue
        if line[0] == "#":
            continue
        fields = line.split("\t", _COLUMNS)
        if len(fields) != _COLUMNS:
            raise text.error(
                number, f"a CoNLL-U line has {_COLUMNS} fields between tabs, unlike {shown(line)}"
            )
        if fields[0] != str(len(sentence) + 1):
            if _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]):
                continue
            if fields[0] != "1":
                raise text.error(
                    number, f"word {len(sentence) + 1} should come next, not {shown(fields[0])}"
                )
            yield sentence  # The blank line was left out, as between files that were joined.
            sentence = []
        word, tag = fields[1], fields[column].strip()
        if not word:
            raise text.error(number, "the word is empty")
        if tag in ("", "_"):
            raise text.error(number, f"{shown(word)} has no {tags.upper()} tag")
        sentence.append((word, tag))
    yield sentence
