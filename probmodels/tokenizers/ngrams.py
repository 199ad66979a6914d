"""N-grams of tokens and of characters. Each is a range of the packed text, so none is copied."""

from numbers import Integral
from typing import Generic, cast

import attrs
import numpy as np

from probmodels.arrays import Ints, require_memory
from probmodels.compiled import kernel
from probmodels.compiled.raw import Bytes
from probmodels.errors import InputError, InputTypeError, LimitError
from probmodels.protocols import Tokenizer
from probmodels.tokenizers.batching import Batch, described
from probmodels.tokenizers.spans import Spans
from probmodels.tokenizers.tokenizing import BuiltIn, Doc, require_tokenizer, spans_of
from probmodels.tokenizers.words import WORDS, Whitespace

LONGEST_NGRAM = 32

_FOLDED_CHUNKS = cast("Tokenizer[object]", Whitespace(fold=True))


def _as_order(value: int) -> int:
    if not isinstance(value, Integral):
        raise InputTypeError(
            f"an n-gram's length is a whole number, not {described(value)}. "
            "The arguments are shortest, longest, tokenizer"
        )
    return int(value)


def _require_orders(shortest: int, longest: int) -> None:
    if not 1 <= shortest <= longest:
        raise InputError(f"n-grams need 1 <= shortest <= longest, not {shortest} and {longest}")
    if longest > LONGEST_NGRAM:
        raise LimitError(f"longest is {longest}, but n-grams are at most {LONGEST_NGRAM} long")


@attrs.frozen
class WordNgrams(BuiltIn[Doc], Generic[Doc]):
    """Every run of ``shortest`` to ``longest`` tokens, joined by spaces."""

    shortest: int = attrs.field(default=1, converter=_as_order)
    longest: int = attrs.field(default=2, converter=_as_order)
    tokenizer: Tokenizer[Doc] = WORDS

    def __attrs_post_init__(self) -> None:
        _require_orders(self.shortest, self.longest)
        require_tokenizer(self.tokenizer)

    def spans(self, batch: Batch[Doc], /) -> Spans:
        text, starts, stops, bounds, _ = spans_of(self.tokenizer, batch).pack()
        grams = _room_for(len(starts) * (self.longest - self.shortest + 1), text, bounds)
        _token_windows(starts, stops, bounds, self.shortest, self.longest, *grams[1:4])
        return _trimmed(grams)


@attrs.frozen
class CharacterNgrams(BuiltIn[Doc], Generic[Doc]):
    """Every run of ``shortest`` to ``longest`` characters in each token, with a space either side.

    With ``across_words``, runs are taken from all the tokens joined by spaces. What is shorter
    than ``shortest`` is kept whole.
    """

    shortest: int = attrs.field(default=2, converter=_as_order)
    longest: int = attrs.field(default=5, converter=_as_order)
    tokenizer: Tokenizer[Doc] = _FOLDED_CHUNKS
    across_words: bool = attrs.field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        _require_orders(self.shortest, self.longest)
        require_tokenizer(self.tokenizer)

    def spans(self, batch: Batch[Doc], /) -> Spans:
        text, starts, stops, bounds, _ = spans_of(self.tokenizer, batch).pack()
        if self.across_words:
            filled = bounds[1:] > bounds[:-1]
            starts, ends = starts[bounds[:-1][filled]], stops[bounds[1:][filled] - 1] - 1
            bounds = np.append(0, np.cumsum(filled))
        else:
            starts, ends = starts - 1, stops
        sizes = ends - starts
        grams = _room_for(int(sizes.sum()) * (self.longest - self.shortest + 1), text, bounds)
        edges = np.empty(sizes.max(initial=0) + 1, np.int64)
        orders = self.shortest, self.longest
        _character_windows(text, starts, ends, bounds, *orders, edges, *grams[1:4])
        return _trimmed(grams)


def _room_for(count: int, text: Bytes, bounds: Ints) -> Spans:
    require_memory(20 * count, "the n-grams of one batch of texts")
    starts, stops = np.empty((2, count), np.int64)
    return Spans(text, starts, stops, np.empty_like(bounds))


def _trimmed(grams: Spans) -> Spans:
    count = grams.bounds[-1]
    return Spans(grams.text, grams.starts[:count], grams.stops[:count], grams.bounds)


@kernel
def _token_windows(
    starts: Ints,
    stops: Ints,
    bounds: Ints,
    shortest: int,
    longest: int,
    new_starts: Ints,
    new_stops: Ints,
    new_bounds: Ints,
) -> None:
    new_bounds[0] = count = 0
    for document in range(len(bounds) - 1):
        for order in range(shortest, longest + 1):
            for first in range(bounds[document], bounds[document + 1] - order + 1):
                new_starts[count] = starts[first]
                new_stops[count] = stops[first + order - 1]
                count += 1
        new_bounds[document + 1] = count


@kernel
def _character_windows(
    text: Bytes,
    starts: Ints,
    ends: Ints,
    bounds: Ints,
    shortest: int,
    longest: int,
    edges: Ints,
    new_starts: Ints,
    new_stops: Ints,
    new_bounds: Ints,
) -> None:
    new_bounds[0] = count = 0
    for document in range(len(bounds) - 1):
        for stretch in range(bounds[document], bounds[document + 1]):
            characters = 0
            for position in range(starts[stretch], ends[stretch]):
                edges[characters] = position
                characters += text[position] & 0xC0 != 0x80  # Not a UTF-8 continuation byte.
            edges[characters] = ends[stretch]
            for order in range(max(min(shortest, characters), 1), min(longest, characters) + 1):
                for first in range(characters - order + 1):
                    new_starts[count] = edges[first]
                    new_stops[count] = edges[first + order] + 1
                    count += 1
        new_bounds[document + 1] = count
