"""Showing users' text in a terminal or a notebook, where it must stay text."""

import unicodedata
from collections.abc import Sequence
from typing import TypeAlias

__all__ = ["Cell", "Figure", "html_table", "printable", "text_table"]

#: A column with a number in it is aligned right.
Cell: TypeAlias = str | int | float

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)
_REORDERING = (0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_SURROGATES = range(0xD800, 0xE000)
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *_REORDERING, *_SURROGATES)}


class Figure(str):
    """A number that is written out already, and is to be aligned as one."""

    __slots__ = ()


def printable(value: object) -> str:
    """``str(value)`` on one line, with escapes in place of whatever could steer a terminal.

    Joiners stay, since emoji and several scripts are spelt with them.
    """
    text = str(value)
    return text if text.isprintable() else text.translate(_ESCAPES)


def text_table(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """Aligned columns for a terminal."""
    lines = [[_shown(cell) for cell in row] for row in (header, *rows)]
    for column in range(len(header)):
        width = max(_width(line[column]) for line in lines)
        numeric = any(not isinstance(r[column], str) or type(r[column]) is Figure for r in rows)
        for line in lines:
            padding = " " * (width - _width(line[column]))
            line[column] = padding + line[column] if numeric else line[column] + padding
    return "\n".join("  ".join(line).rstrip() for line in lines)


def html_table(caption: str, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    """A table for a notebook."""
    from html import escape  # Loads a large table of entities.

    def element(tag: str, cell: Cell) -> str:
        return f"<{tag}>{escape(_shown(cell))}</{tag}>"

    head = "".join(element("th", name) for name in header)
    body = "".join(f"<tr>{''.join(element('td', cell) for cell in row)}</tr>" for row in rows)
    # The classes stop MathJax, in versions 2 and 3, from reading $x$ as mathematics.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore">{element("caption", caption)}'
        f"<tr>{head}</tr>{body}</table>"
    )


def _shown(cell: Cell) -> str:
    return f"{cell:.4f}" if isinstance(cell, float) else printable(cell)


def _width(text: str) -> int:
    """Terminal cells taken: none by a combining mark, two by a wide character."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
