"""A tokenizer that is the user's own regular expression."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from probmodels.arrays import Value
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.tokenizers.batching import Batch, described
from probmodels.tokenizers.folding import fold
from probmodels.tokenizers.spans import Spans
from probmodels.tokenizers.tokenizing import BuiltIn, one_at_a_time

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
