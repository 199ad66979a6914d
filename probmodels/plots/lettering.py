"""Users' text in a plot: never mathematics, never overlong, and in a font that can draw it."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties

from probmodels.display import printable

_WIDEST = 26  # In Latin letters.


def lettered(values: Iterable[object], widest: int = _WIDEST) -> tuple[list[str], dict[str, Any]]:
    """The values as labels, and the Text properties to draw them with.

    A character that no installed font has is written as an escape, not as an empty box.
    """
    texts = [printable(value) for value in values]
    families = list(rcParams["font.family"])
    lacking = {ord(character) for text in texts for character in text if not character.isascii()}
    for family in families:
        lacking -= _characters(font_manager.findfont(FontProperties(family=[family])))
    for font in _fallbacks() if lacking else ():
        if found := lacking & _characters(font.fname):
            families.append(font.name)
            lacking -= found
            if not lacking:
                break
    escapes = {code: ascii(chr(code))[1:-1] for code in lacking}
    labels = [_shortened(text, escapes, widest) for text in texts]
    return labels, {"fontfamily": families, "parse_math": False, "usetex": False}


def name_axis(axis: Axis, name: object) -> None:
    (label,), style = lettered([name], widest=50)
    axis.set_label_text(label, **style)


def name_ticks(axis: Axis, values: Iterable[object], room: float | None = None) -> None:
    """A tick at 0, 1, 2, ... for each value. Labels wider than ``room`` letters are slanted."""
    labels, style = lettered(values)
    if room is not None and max(map(_width, labels), default=0) > room:
        style |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(range(len(labels)), labels, **style)


def legend_beside(ax: Axes, handles: Sequence[Artist], names: Iterable[object]) -> None:
    labels, style = lettered(names)
    # Filled in afterwards, since a legend leaves out labels that begin with an underscore.
    legend = ax.legend(
        handles,
        ["x"] * len(labels),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        fontsize="small",
        handlelength=1.2,
        labelspacing=0.3,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **style)


def _fallbacks() -> list[font_manager.FontEntry]:
    """Upright fonts of normal weight, sans-serif first. Last Resort has only placeholders."""
    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal"
        and font.weight in (400, "normal")
        and "lastresort" not in font.name.lower().replace(" ", "")
    ]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name))


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # Removed since matplotlib listed it.
        return frozenset()


def _shortened(text: str, escapes: dict[int, str], widest: int) -> str:
    """Long names often differ only at the end, so the middle goes."""
    if len(text) > 4 * widest:
        text = text[: 2 * widest] + text[-2 * widest :]
    pieces = [character.translate(escapes) for character in text]
    if _width("".join(pieces)) <= widest:
        return "".join(pieces)
    while _width("".join(pieces)) >= widest:
        del pieces[len(pieces) * 2 // 3]
    cut = (len(pieces) + 1) * 2 // 3
    return f"{''.join(pieces[:cut])}…{''.join(pieces[cut:])}"


def _width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) == "W" for character in text)
