"""Stages that drop, rewrite or combine the tokens of other tokenizers."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Generic

import attrs
import numpy as np

from probmodels.arrays import Value
from probmodels.errors import InputError, InputTypeError, PluginError, plugin_name
from probmodels.protocols import Tokenizer
from probmodels.tokenizers.batching import Batch, described, iterate
from probmodels.tokenizers.folding import fold
from probmodels.tokenizers.spans import Spans, interleave, ranges, running_total
from probmodels.tokenizers.table import ADD, MARK, Table
from probmodels.tokenizers.tokenizing import BuiltIn, Doc, require_tokenizer, spans_of
from probmodels.tokenizers.words import WORDS

_REMEMBERED_TOKENS = 1 << 16
_LONGEST_REMEMBERED = 64


class Rewriter:
    """Replaces each token by any number of others, asking ``rewrite`` once a distinct token."""

    def __init__(self, rewrite: Callable[[str], Sequence[str]]) -> None:
        self._rewrite = rewrite
        self._remembered = lru_cache(_REMEMBERED_TOKENS)(rewrite)

    def __call__(self, spans: Spans) -> Spans:
        distinct = Table()
        ids, _ = distinct.find(spans, ADD)
        results = [
            self._remembered(token) if len(token) <= _LONGEST_REMEMBERED else self._rewrite(token)
            for token in distinct.spans(0, distinct.size).strings()
        ]
        sizes = np.fromiter(map(len, results), np.int64, len(results))
        replacements = Spans.of(list(chain.from_iterable(results)))
        chosen = ranges(running_total(sizes)[ids], sizes[ids])
        return replacements.take(chosen, running_total(sizes[ids])[spans.bounds])


def _as_words(words: Iterable[str]) -> frozenset[str]:
    listed = list(words if isinstance(words, set | frozenset) else iterate(words, "words"))
    for word in listed:
        if not isinstance(word, str):
            raise InputTypeError(f"stop words must be strings, not {described(word)}")
    return frozenset(map(str, listed))


@attrs.frozen
class StopWords(BuiltIn[Doc], Value, Generic[Doc]):
    """A tokenizer's tokens, without ``words``. If it folds case, the words are folded too."""

    words: frozenset[str] = attrs.field(converter=_as_words, repr=lambda w: f"<{len(w)} words>")
    tokenizer: Tokenizer[Doc] = WORDS

    def __attrs_post_init__(self) -> None:
        require_tokenizer(self.tokenizer)

    def spans(self, batch: Batch[Doc], /) -> Spans:
        spans = spans_of(self.tokenizer, batch)
        kept = np.flatnonzero(self._table.find(spans, MARK)[0] < 0)
        return spans.take(kept, kept.searchsorted(spans.bounds))

    @cached_property
    def _table(self) -> Table:
        folded = map(fold, self.words) if _folds(self.tokenizer) else ()
        table = Table()
        table.find(Spans.of([*self.words, *folded]), ADD)
        return table


def _folds(tokenizer: object) -> bool:
    if not isinstance(tokenizer, BuiltIn):
        return False
    if isinstance(tokenizer, Union):
        return all(map(_folds, tokenizer.tokenizers))
    if hasattr(tokenizer, "tokenizer"):
        return _folds(tokenizer.tokenizer)
    return bool(getattr(tokenizer, "fold", True))


@attrs.frozen
class Mapped(BuiltIn[Doc], Value, Generic[Doc]):
    """Each token replaced by ``function(token)``, or dropped if that is None or empty.

    Results are remembered, so the function must always give the same answer for a token.
    """

    function: Callable[[str], str | None]
    tokenizer: Tokenizer[Doc] = WORDS

    def __attrs_post_init__(self) -> None:
        if not callable(self.function):
            raise InputTypeError(f"Mapped needs a function, not {described(self.function)}")
        require_tokenizer(self.tokenizer)

    def spans(self, batch: Batch[Doc], /) -> Spans:
        return self._rewriter(spans_of(self.tokenizer, batch))

    @cached_property
    def _rewriter(self) -> Rewriter:
        return Rewriter(self._replacements)

    def _replacements(self, token: str) -> tuple[str, ...]:
        result = self.function(token)
        if result is not None and not isinstance(result, str):
            raise PluginError(
                f"{plugin_name(self.function)} returned {described(result)} for the token "
                f"{token[:40]!r}, but must return a string or None"
            )
        return (result,) if result else ()


@attrs.frozen(init=False)
class Union(BuiltIn[Doc], Generic[Doc]):
    """The tokens of several tokenizers, one after another. Equal tokens are the same word."""

    tokenizers: tuple[Tokenizer[Doc], ...]

    def __init__(self, tokenizers: Iterable[Tokenizer[Doc]]) -> None:
        object.__setattr__(self, "tokenizers", tuple(iterate(tokenizers, "tokenizers")))
        if not self.tokenizers:
            raise InputError("a Union needs at least one tokenizer")
        for tokenizer in self.tokenizers:
            require_tokenizer(tokenizer)

    def spans(self, batch: Batch[Doc], /) -> Spans:
        return interleave([spans_of(tokenizer, batch) for tokenizer in self.tokenizers])
