"""Tokenizers that are written as regular expressions."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from probmodels.arrays import Value
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.tokenizers.batching import Batch, described
from probmodels.tokenizers.folding import fold, pattern
from probmodels.tokenizers.spans import Spans, interleave, running_total
from probmodels.tokenizers.tokenizing import BuiltIn, one_at_a_time
from probmodels.tokenizers.words import Words

if TYPE_CHECKING:
    import regex

_LARGEST_PATTERN = 2_000_000


@attrs.frozen
class Regex(BuiltIn[str], Value):
    """Each whole, non-empty match of ``pattern``, in the syntax of the ``regex`` package.

    With ``fold``, the text is first case-folded and normalised.
    """

    pattern: str
    fold: bool = attrs.field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.pattern, str):
            raise InputTypeError(f"the pattern must be a string, not {described(self.pattern)}")
        if _unrolled_size(self.pattern) > _LARGEST_PATTERN:
            raise LimitError(
                f"the pattern {described(self.pattern)} could come to over {_LARGEST_PATTERN:,} "
                "characters with its counted repeats written out: use smaller counts, or + and *"
            )
        self._matches("")

    def spans(self, batch: Batch[str], /) -> Spans:
        batch.require_strings("Regex")
        return one_at_a_time(self._matches, batch)

    def _matches(self, text: str) -> list[str]:
        text, compiled = fold(text) if self.fold else text, self._compiled
        if compiled.groups:
            return [token for found in compiled.finditer(text) if (token := found[0])]
        return list(filter(None, compiled.findall(text, concurrent=False)))

    @cached_property
    def _compiled(self) -> "regex.Pattern[str]":
        import regex

        try:
            return regex.compile(self.pattern)
        except regex.error as error:
            raise InputError(f"the pattern is not a regular expression: {error}") from None


def _unrolled_size(source: str) -> float:
    """A bound on what ``regex`` compiles: it writes out each least count, and groups may nest."""
    nested = flat = 1.0
    for after_group, digits in re.findall(r"([)\s]?)\{\s*(\d[\d\s]*)", source):
        count = max(float("".join(digits.split())), 1)
        nested, flat = (nested * count, flat) if after_group else (nested, max(flat, count))
    return len(source) * nested * flat


_ENTITY = r"&#?\w{1,32};"
_SPECIAL = r"""(?x)(
    (?=[@\#hHwW:;=<(^xXT-])  # Lets the search skip most characters quickly.
    (?:
        (?<![\w@\#]) (?: @\w+ | \#(?=\d*+\p{L})\w+ )
      | \b (?i: https?:// | www\. ) [^\s<>"\p{So}]* [\w/=\#]
      | (?: [:;=] ['-]? (?: \)+ | \(+ | [\]\[DPpOo/\\|*] ) (?![\w/]) | </?3+ (?!\w|\.\d) )
      | (?<!\w) (?: [xX]D | \^_*\^ | T_T | -_- | \(: ) (?!\w)
    )
)"""


@attrs.frozen
class Tweets(BuiltIn[str]):
    """``Words``, with mentions, hashtags, URLs and emoticons kept whole and HTML entities decoded.

    Mentions and hashtags are folded. URLs and emoticons keep their case.
    """

    def spans(self, batch: Batch[str], /) -> Spans:
        batch.require_strings("Tweets")
        split, decode = pattern(_SPECIAL).split, re.compile(_ENTITY).sub
        plain: list[str] = []
        special: list[str] = []
        stretches = [0]
        for text in batch.documents:
            pieces = split(decode(_unescaped, text) if "&" in text else text, concurrent=False)
            plain += pieces[::2]
            special += pieces[1::2]
            stretches.append(len(plain))
        # One special token follows every plain stretch but a text's last.
        follows = np.ones(len(plain), np.int64)
        follows[np.array(stretches[1:], np.int64) - 1] = 0
        folded = [fold(token) if token[0] in "@#" else token for token in special]
        spans = interleave([Words().spans(Batch(plain)), Spans.of(folded, running_total(follows))])
        return spans._replace(bounds=spans.bounds[stretches])


def _unescaped(entity: re.Match[str]) -> str:
    import html  # Its table of entities would slow every start.

    return html.unescape(entity[0])
