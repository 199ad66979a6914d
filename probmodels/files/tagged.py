"""Tagged sentences with a word a line, in columns, as the CoNLL shared tasks published them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from sys import intern
from typing import Literal, TypeAlias

from probmodels.checks import require_whole
from probmodels.errors import InputError
from probmodels.files.conllu import FIELDS, at_least_one, conllu_sentences, faulty
from probmodels.files.source import Source, name_of, read_lines, shown

_FIRST_ID = re.compile(r"\s*(1|1-\d+|0\.1)\t")
_FIELD = re.compile(r"[^ \t]+")  # Other spaces, such as the no-break one, may be words.
# "#" may be a word, and "#tag" too.
_COMMENT = re.compile(r"# [^=]*[^= ] ?=")
_SLASHED = re.compile(r".+/[^/]+")
_WORD_TITLES = frozenset({"form", "text", "token", "tokens", "word", "words"})
_TAG_TITLES = re.compile(r"(?i)(\w+[-_ ])?(tags?|labels?|[ux]?pos|ner|chunk|entity)")
_CONLLU = "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"
_Told: TypeAlias = Callable[[str, str, list[str]], object]


def read_tagged(
    source: Source,
    *,
    word_column: int | None = None,
    tag_column: int | None = None,
    tags: Literal["upos", "xpos"] = "upos",
    encoding: str = "utf-8",
    on_columns: _Told = lambda word, tag, left: None,
) -> Iterator[list[tuple[str, str]]]:
    """Sentences of (word, tag), from the first column and the last, or from CoNLL-U's ``tags``.

    Columns are counted from 1, and parted by tabs if the first word's line has one, or else by
    spaces. A blank line or ``-DOCSTART-`` ends a sentence. ``on_columns`` is told the word's
    column, the tag's, and those that are left.
    """
    for option, column in ("word_column", word_column), ("tag_column", tag_column):
        if column is not None:
            require_whole(column, option)
    name, lines = name_of(source), enumerate(read_lines(source, encoding=encoding), 1)
    opening, line = [], ""
    for number, line in lines:
        opening.append((number, line))
        if line.strip() and line[0] != "#":
            break
    is_treebank = name.lower().removesuffix(".gz").endswith(".conllu") or (
        line.strip().count("\t") == FIELDS - 1 and _FIRST_ID.match(line)
    )
    if is_treebank and word_column is tag_column is None:
        on_columns("FORM", tags.upper(), [c for c in _CONLLU if c not in ("FORM", tags.upper())])
        yield from at_least_one(conllu_sentences(chain(opening, lines), name, tags), name)
    elif tags != "upos":
        raise InputError(
            f"tags={tags!r} is for CoNLL-U. For columns, give tag_column= (--tag-column)"
        )
    else:
        rows = _rows(chain(opening, lines), name)
        yield from at_least_one(_sentences(rows, name, word_column, tag_column, on_columns), name)


def _rows(lines: Iterable[tuple[int, str]], name: str) -> Iterator[tuple[int, list[str]]]:
    """Each word's fields, and none where a sentence ends."""
    width, first, has_tabs, is_between = 0, 0, False, True
    for number, line in lines:
        line = line.rstrip(" \t")
        if not line or line.startswith("-DOCSTART-"):
            is_between = True
            yield number, []
        elif not (is_between and _COMMENT.match(line)):
            if not width:
                first, has_tabs = number, "\t" in line
            fields = line.split("\t") if has_tabs else _FIELD.findall(line)
            width, is_between = width or len(fields), False
            if len(fields) != width:
                problem = f"{shown(line)} does not have the {width} columns of line {first}"
                raise faulty(name, number, problem)
            if width == 1:
                problem = f"{shown(line)} is not a word and its tag, parted by a tab or spaces"
                raise faulty(name, number, problem)
            yield number, fields
    yield 0, []


def _sentences(
    rows: Iterable[tuple[int, list[str]]],
    name: str,
    word_column: int | None,
    tag_column: int | None,
    on_columns: _Told,
) -> Iterator[list[tuple[str, str]]]:
    from probmodels.tagging.entities import SPAN_TAG  # Other readers need none of the tagger.

    word_at, tag_at = (word_column or 1) - 1, (tag_column or 0) - 1
    sentence: list[tuple[str, str]] = []
    first_lines: dict[str, int] = {}
    seen, width = Counter[str](), 0
    # The other columns that have held only tags of spans so far, with those tags.
    rivals: dict[int, set[str]] = {}
    for number, fields in rows:
        if not fields:
            if word_column is None and width > 2 and not seen and _is_numbered(sentence):
                problem = (
                    "column 1 numbers the words or sentences: give word_column= (--word-column)"
                )
                raise faulty(name, min(first_lines.values()), problem)
            seen.update(tag for _, tag in sentence)
            yield sentence
            sentence = []
            continue
        if not width:
            width = len(fields)
            if max(word_at, tag_at) >= width or word_at == tag_at % width:
                problem = f"the word and the tag must be in two of its {width} columns"
                raise faulty(name, number, problem)
            if slip := _wrong_start(fields, tag_at):
                raise faulty(name, number, slip)
            left = [str(at + 1) for at in range(width) if at not in (word_at, tag_at % width)]
            on_columns(str(word_at + 1), str(tag_at % width + 1), left)
            rivals = {at: set() for at in range(width - 1) if tag_column is None}
        if rivals:
            rivals = {at: tags for at, tags in rivals.items() if SPAN_TAG.fullmatch(fields[at])}
            for at, tags in rivals.items():
                tags.add(fields[at])
        word, tag = fields[word_at].strip(" "), fields[tag_at].strip()
        if not word or not tag:
            raise faulty(name, number, f"the {'tag' if word else 'word'} is empty")
        first_lines.setdefault(tag, number)
        sentence.append((word, intern(tag)))
    odd = [tag for tag in first_lines if not SPAN_TAG.fullmatch(tag)]
    if odd and (mistake := _mistake(seen, odd, rivals)):
        raise faulty(name, first_lines[odd[0]], mistake)


def _wrong_start(fields: list[str], tag_at: int) -> str | None:
    if _TAG_TITLES.fullmatch(fields[tag_at]) and _WORD_TITLES & set(map(str.lower, fields)):
        return "this is a header: remove it, and leave a blank line after each sentence"
    if tag_at < 0 and all(map(_SLASHED.fullmatch, fields)):
        return (
            "this looks like word/TAG pairs: put each word on a line of its own, with its tag "
            "after a tab. If it is a word and its tag, give tag_column= (--tag-column)"
        )
    return None


def _is_numbered(sentence: list[tuple[str, str]]) -> bool:
    """Whether its words count up from 0 or 1, as the numbers of words or of sentences do."""
    runs = [word for word, _ in groupby(word for word, _ in sentence)]
    numbers = [str(number) for number in range(len(runs) + 1)]
    return len(sentence) > 1 and runs in (numbers[1:], numbers[:-1])


def _mistake(seen: Counter[str], odd: list[str], rivals: dict[int, set[str]]) -> str | None:
    """Why the ``odd`` tags, which mark no spans, should not be taken for plain ones."""
    if _has_spans(seen):
        if 2 * sum(seen[tag] for tag in odd) > seen.total():
            return None
        return f"the tag {shown(odd[0])} is malformed: the others are O, or like B-PER and I-PER"
    if columns := [at + 1 for at, tags in rivals.items() if _has_spans(tags)]:
        return (
            f"column {columns[0]} has tags such as B-PER, and the last has none: "
            "give tag_column= (--tag-column), and perhaps word_column="
        )
    if all(len(tag) > 2 and tag[0] == tag[-1] == '"' for tag in seen):
        return "the tags are in quotes: save the file without them"
    return None


def _has_spans(tags: Iterable[str]) -> bool:
    return any(tag.startswith(("B-", "I-")) for tag in tags)
