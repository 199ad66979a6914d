"""Sequences of symbols, for HMMs with categorical emissions."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

from probmodels.errors import FileFormatError
from probmodels.files.source import Source, Text, open_text

_EMPTY_FIELD = re.compile(r"^\s*,|,\s*,")


def read_symbols(
    source: Source, *, letters: bool = False, encoding: str = "utf-8"
) -> list[Sequence[str]]:
    """A sequence a line, its symbols parted by spaces or commas.

    With ``letters``, each other character is a symbol and each sequence a ``str``. A file with
    one symbol on every line is one sequence, or several parted by blank lines. Letters and their
    accents are composed (Unicode's NFC), so that a symbol has one spelling.
    """
    with open_text(source, encoding) as text:
        lines = [_symbols(text, number, line, letters) for number, line in text.numbered_lines()]
    longest = max(map(len, lines), default=0)
    if longest == 0:
        raise FileFormatError(f"{text.name} holds no symbols")
    if longest > 1:
        return [line for line in lines if line]
    runs = ([line[0] for line in run] for filled, run in groupby(lines, bool) if filled)
    return ["".join(run) if letters else run for run in runs]


def _symbols(text: Text, number: int, line: str, letters: bool) -> Sequence[str]:
    # A spreadsheet pads its shorter rows with commas.
    if "," in line and _EMPTY_FIELD.search(line.rstrip(", \t")):
        raise text.error(number, "a symbol is left out before a comma")
    symbols = unicodedata.normalize("NFC", line).replace(",", " ").split()
    return "".join(symbols) if letters else symbols
