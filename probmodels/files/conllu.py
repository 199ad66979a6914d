"""Tagged sentences in CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator
from sys import intern
from typing import Literal, TypeVar

from probmodels.errors import FileFormatError, InputError
from probmodels.files.source import Source, name_of, read_lines, shown

Sentence = TypeVar("Sentence", bound=list[tuple[str, str]])

FIELDS = 10
_TAG_COLUMNS = {"upos": 3, "xpos": 4}
_RANGE_OR_EMPTY_NODE = re.compile(r"([0-9]{1,9})([-.])([0-9]{1,9})")


class TreebankSentence(list[tuple[str, str]]):
    """Pairs of (word, tag). ``joins`` has what was written as one token, with the words in it.

    Those are multiword tokens, as ``du`` for ``de le``, and words around a mark, as ``15-year``.
    """

    __slots__ = ("joins",)

    def __init__(self) -> None:
        self.joins: list[tuple[str, tuple[str, ...]]] = []


def read_conllu(
    source: Source, *, tags: Literal["upos", "xpos"] = "upos", encoding: str = "utf-8"
) -> Iterator[list[tuple[str, str]]]:
    """Sentences of (word, tag), with universal tags or the treebank's own.

    Multiword ranges (1-2) and empty nodes (8.1) are not words. A sentence keeps the ranges aside,
    for a tagger to learn how text is split.
    """
    lines, name = enumerate(read_lines(source, encoding=encoding), 1), name_of(source)
    return at_least_one(conllu_sentences(lines, name, tags), name)


def at_least_one(sentences: Iterable[Sentence], name: str) -> Iterator[Sentence]:
    filled = filter(None, sentences)
    if (first := next(filled, None)) is None:
        raise FileFormatError(f"{name} holds no sentences")
    yield first
    yield from filled


def faulty(name: str, line: int, problem: str) -> FileFormatError:
    return FileFormatError(f"{name}, line {line}: {problem}")


def conllu_sentences(
    lines: Iterable[tuple[int, str]], name: str, tags: str
) -> Iterator[TreebankSentence]:
    if tags not in _TAG_COLUMNS:
        raise InputError(f'tags must be "upos" or "xpos", not {tags!r}')
    column, sentence = _TAG_COLUMNS[tags], TreebankSentence()
    # The token whose words are being read, its first and last; and the run of unspaced words.
    token, first, last, unspaced = "", 0, 0, 0
    for number, line in lines:
        line = line.strip()
        if not line:
            yield sentence
            sentence, last = TreebankSentence(), 0
            continue
        if line[0] == "#":
            continue
        fields = line.split("\t", FIELDS)
        if len(fields) != FIELDS:
            problem = f"a CoNLL-U line has {FIELDS} fields between tabs, unlike {shown(line)}"
            raise faulty(name, number, problem)
        word, tag, position = fields[1], fields[column].strip(), len(sentence) + 1
        if fields[0] != str(position):
            if found := _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]):
                if found[2] == "-":
                    token, first, last = word, int(found[1]), int(found[3])
                continue
            if fields[0] != "1":
                problem = f"word {position} should come next, not {shown(fields[0])}"
                raise faulty(name, number, problem)
            yield sentence  # The blank line was left out, as between files that were joined.
            sentence, position = TreebankSentence(), 1
        if not word:
            raise faulty(name, number, "the word is empty")
        if tag in ("", "_"):
            raise faulty(name, number, f"{shown(word)} has no {tags.upper()} tag")
        sentence.append((word, intern(tag)))
        if position == last:
            if token and 0 < first < last:
                sentence.joins.append((token, tuple(word for word, _ in sentence[first - 1 :])))
            last = 0
        elif unspaced > 1 and position > 2:
            left, mark = sentence[-3][0], sentence[-2][0]
            if left[-1].isalnum() and word[0].isalnum() and not any(map(str.isalnum, mark)):
                sentence.joins.append((left + mark + word, (left, mark, word)))
        unspaced = unspaced + 1 if "SpaceAfter=No" in fields[9] else 0
    yield sentence
