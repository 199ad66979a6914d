"""Biological sequences in FASTA."""

import re
import string
from collections.abc import Iterator

import attrs

from probmodels.errors import FileFormatError, LimitError
from probmodels.files.source import Block, Source, Text, open_text, shown

MAX_RECORD_LETTERS = 1 << 30

_LETTERS = (string.ascii_letters + "*-").encode()
_SPACE = string.whitespace.encode()
# One pass folds case and turns whatever does not belong in a sequence into NUL.
_UPPER_OR_NUL = bytes(byte if byte in _LETTERS else 0 for byte in range(256)).upper()
_COMMENT = re.compile(r"^;.*", re.MULTILINE)


@attrs.frozen
class FastaRecord:
    """``name`` is the first word after ``>``, ``description`` the rest. Letters are capitals."""

    name: str
    description: str
    sequence: str = attrs.field(repr=shown)


def read_fasta(source: Source, *, encoding: str = "utf-8") -> Iterator[FastaRecord]:
    """Each record in turn. Only one is in memory at a time."""
    # A whole chromosome may be on one line.
    with open_text(source, encoding, line_limit=MAX_RECORD_LETTERS) as text:
        title: list[str] = []
        letters = bytearray()
        for heading, body in _sections(text):
            if heading is not None:
                if title:
                    yield FastaRecord(title[0], title[1], letters.decode())
                title = [*heading.text.strip().split(maxsplit=1), ""]
                if not title[0]:
                    raise text.error(heading.first_line, "the record has no name after >")
                letters.clear()
            letters += _letters(text, body)
            if letters and not title:
                blank = body.text[: -len(body.text.lstrip())].count("\n")
                raise text.error(body.first_line + blank, "a FASTA record begins with a >name line")
            if len(letters) > MAX_RECORD_LETTERS:
                raise LimitError(
                    f"{text.name}: {shown(title[0])} has over {MAX_RECORD_LETTERS:,} letters"
                )
        if not title:
            raise FileFormatError(f"{text.name} holds no FASTA records")
        yield FastaRecord(title[0], title[1], letters.decode())


def _sections(text: Text) -> Iterator[tuple[Block | None, Block]]:
    """A heading and the lines below it; no heading where lines go on from the block before."""
    for data, line in text.blocks:
        continued, *records = ("\n" + data).split("\n>") if ">" in data else ["\n" + data]
        yield None, Block(continued, line - 1)
        if records:
            line += continued.count("\n")
        for record in records:
            heading, _, body = record.partition("\n")
            yield Block(heading, line), Block(body, line + 1)
            line += record.count("\n") + 1


def _letters(text: Text, body: Block) -> bytes:
    data = (_COMMENT.sub("", body.text) if ";" in body.text else body.text).encode()
    letters = data.translate(_UPPER_OR_NUL, _SPACE)
    if b"\0" in letters:
        place = data.index(data.translate(None, _LETTERS + _SPACE)[:1])
        stray = data[place : place + 4].decode(errors="replace")[0]
        line = body.first_line + data.count(b"\n", 0, place)
        raise text.error(line, f"{shown(stray)} is not a sequence letter")
    return letters
