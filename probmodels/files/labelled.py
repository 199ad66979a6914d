"""Labelled texts out of a table, fastText's lines or a parallel pair of files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from probmodels.errors import FileFormatError
from probmodels.files.columns import (
    BARE_WORD,
    LABEL_NAMES,
    TEXT_NAMES,
    is_usual,
    named_like,
    text_and_label,
)
from probmodels.files.corpus import Batch, Columns
from probmodels.files.labels import PREFIX, Labels, Target
from probmodels.files.source import Text, shown
from probmodels.files.table import Cells, Column, OpenTable, strings

FASTTEXT_LABEL = re.compile(
    rf"{PREFIX}(?<![^\s,;]{PREFIX})(?:([^\s,;]*)[,;](?=\s|{PREFIX})|(\S*))[ \t]?"
)


def from_table(
    table: OpenTable, text: Sequence[Column], label: Column | None, labels: Labels
) -> Iterator[Batch[Target] | Columns]:
    places, label_place = text_and_label(table, text, label)
    used = [*places, label_place]
    yield Columns(tuple(map(table.title, places)), table.title(label_place), table.others(used))
    summary = None
    for columns, lines in table.pieces(used, texts=places):
        texts, cells = joined(columns[:-1]), strings(columns[-1])
        new = [cell for cell in set(cells) if cell not in labels]
        for row in sorted(cells.index(cell) for cell in new if named_like([cell], LABEL_NAMES)):
            if _is_header(texts[row].strip("\ufeff "), cells[row].strip("\ufeff ")):
                raise table.error(lines[row], "this header has data above it. Move or remove it")
        # A last row that only counts the others would become a label of its own.
        counts = cells[-1] in new and cells.count(cells[-1]) == 1 and cells[-1].strip().isdecimal()
        summary = lines[-1] if counts and not texts[-1].strip() else None
        yield texts, labels.of_cells(cells, lambda row: table.place(lines[row]))  # noqa: B023
    if summary is not None:
        raise table.error(summary, "this row is a summary and not data. Remove it")


def joined(columns: Sequence[Cells]) -> list[str]:
    """Several columns as one text, with a line break between those that hold anything."""
    if len(columns) == 1:
        return strings(columns[0])
    return ["\n".join(filter(None, row)) for row in zip(*map(strings, columns), strict=True)]


def _is_header(text: str, label: str) -> bool:
    bare = BARE_WORD.fullmatch(text) and BARE_WORD.fullmatch(label)
    return bool(named_like([text], TEXT_NAMES) and (bare or is_usual(text) or is_usual(label)))


def fasttext_pairs(text: Text, labels: Labels) -> Iterator[tuple[str, Target]]:
    known: dict[tuple[str, ...], Target] = {}
    with_commas = Counter[str]()
    for number, line in text.numbered_lines():
        parts = FASTTEXT_LABEL.split(line)
        if len(parts) > 1:
            if (target := known.get(key := (*parts[1::3], *parts[2::3]))) is None:
                spellings = [spelling for spelling in key if spelling is not None]
                target = labels.of_spellings(spellings, f"{text.name}, line {number}")
                if "," in "".join(spellings):
                    with_commas.update(spellings)
                elif len(spellings) == 1:
                    known[key] = target
            yield parts[0].lstrip() + "".join(parts[3::3]), target
        elif line.strip():
            raise text.error(number, f"{shown(line)} has no {PREFIX}")
    # In "__label__1,warm bread", the first word would become part of the label.
    seen = dict(labels.first_seen.values()) if labels.multilabel is not False else {}
    starts = Counter(label.partition(",")[0] for label in seen)
    for label, place in seen.items():
        start, comma, _ = label.partition(",")
        if comma and (starts[start] > 1 or start.isdecimal() or with_commas[label] == 1):
            raise FileFormatError(
                f"{place}: only a space ends a label, so this one is {shown(label)}. If commas "
                "part labels from texts, give separator= (--separator); if it is one label, "
                "multilabel=False (--no-multilabel)"
            )


def parallel_pairs(texts: Text, labels: Text, known: Labels) -> Iterator[tuple[str, Target]]:
    pairs = zip_longest(texts.numbered_lines(), labels.numbered_lines(), fillvalue=(0, ""))
    for (text_line, text), (label_line, label) in pairs:
        if text_line and (label.strip() or (known.multilabel and label_line and text.strip())):
            place = "" if label in known else f"{labels.name}, line {label_line}"
            yield text, known.of_cell(label, place)
        elif text.strip() or label.strip():
            break
    else:
        return
    # Count to the last line that is not blank: blank ones at the end mean nothing.
    number = max(text_line, label_line)
    counts = [number if line.strip() else number - 1 for line in (text, label)]
    for pair in pairs:
        counts = [n if line.strip() else last for (n, line), last in zip(pair, counts, strict=True)]
    if counts[0] == counts[1]:
        raise labels.error(number, "the label is missing")
    raise FileFormatError(
        f"{texts.name} has {counts[0]:,} lines, but {labels.name} has {counts[1]:,}. "
        f"The first without its partner is line {number:,}"
    )
