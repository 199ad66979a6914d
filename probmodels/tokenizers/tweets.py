"""``Tweets``: an expression finds the special tokens, and ``Words`` reads what lies between."""

import re
from functools import cache

import attrs
import numpy as np

from probmodels.tokenizers.batching import Batch
from probmodels.tokenizers.characters import Kind, category, kind_of
from probmodels.tokenizers.folding import fold
from probmodels.tokenizers.spans import LOSSLESS, Spans, interleave, running_total
from probmodels.tokenizers.tokenizing import BuiltIn
from probmodels.tokenizers.words import Words

_ENTITY = re.compile(r"&#?\w{1,32};", re.ASCII)

# This reads an outline of the text, and so needs no Unicode tables. A mark there is \x80.
_WORD = r"\w\x80"
_SPECIAL = rf"""(?ax)
    [@\#hHwW:;=<(^xXT-]  # Taking the first character first lets the search skip others quickly.
    (?:
        (?<![{_WORD}].)
        (?:
            (?<![@\#].) (?: (?<=@) | (?<=\#) (?=\d*+[A-Za-z]) ) [{_WORD}]+
          | (?i: (?<=h) ttps?:// | (?<=w) ww\. ) [^\s<>"]* [{_WORD}/=\#]
          | (?: (?<=[xX]) D | (?<=\^) _*\^ | (?<=T) _T | (?<=-) _- | (?<=\() : ) (?![{_WORD}])
        )
      | (?<=[:;=]) ['-]? (?: \)+ | \(+ | [\]\[DPpOo/\\|*] ) (?![{_WORD}/])
      | (?<=<) /?3+ (?![{_WORD}]|\.\d)
    )
"""


@attrs.frozen
class Tweets(BuiltIn[str]):
    """``Words``, with mentions, hashtags, URLs and emoticons kept whole and HTML entities decoded.

    Mentions and hashtags are folded. URLs and emoticons keep their case.
    """

    def spans(self, batch: Batch[str], /) -> Spans:
        batch.require_strings("Tweets")
        texts = [_ENTITY.sub(_unescaped, text) if "&" in text else text for text in batch.documents]
        find = _special().finditer
        plain: list[str] = []
        special: list[str] = []
        stretches = [0]
        for text, outline in zip(texts, _outlines(texts), strict=True):
            done = 0
            for found in find(outline):
                start, stop = found.span()
                plain.append(text[done:start])
                special.append(text[start:stop])
                done = stop
            plain.append(text[done:])
            stretches.append(len(plain))
        # One special token follows every plain stretch but a text's last.
        follows = np.ones(len(plain), np.int64)
        follows[np.array(stretches[1:], np.int64) - 1] = 0
        folded = [fold(token) if token[0] in "@#" else token for token in special]
        spans = interleave([Words().spans(Batch(plain)), Spans.of(folded, running_total(follows))])
        return spans._replace(bounds=spans.bounds[stretches])


@cache
def _special() -> re.Pattern[str]:
    return re.compile(_SPECIAL)


def _unescaped(entity: re.Match[str]) -> str:
    import html  # Its table of entities would slow every start.

    return html.unescape(entity[0])


# By code point, filled as characters are met. NUL stands for itself, and means unfilled elsewhere.
_STAND_INS = np.zeros(0x110000, np.uint8)


def _outlines(texts: list[str]) -> list[str]:
    """The texts, with each character beyond ASCII replaced by a stand-in for its kind."""
    others = [index for index, text in enumerate(texts) if not text.isascii()]
    if not others:
        return texts
    joined = "".join([texts[index] for index in others])
    points = np.frombuffer(joined.encode("utf-32-le", LOSSLESS), "<u4")
    for point in set(points[_STAND_INS.take(points) == 0].tolist()):
        _STAND_INS[point] = ord(_stand_in(chr(point)))
    joined = _STAND_INS.take(points).tobytes().decode("latin-1")
    outlines, start = texts.copy(), 0
    for index in others:
        stop = start + len(texts[index])
        outlines[index], start = joined[start:stop], stop
    return outlines


def _stand_in(character: str) -> str:
    if character.isascii():
        return character
    if character.isspace() or kind_of(character) in (Kind.SYMBOL, Kind.FLAG_HALF, Kind.MODIFIER):
        return " "
    if character in "\u200c\u200d＿":  # Persian and Indic words hold the two joiners.
        return "\x80"
    return {"L": "a", "N": "0", "M": "\x80"}.get(category(character), "?")
