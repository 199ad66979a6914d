"""Runs any tokenizer over a batch: a built-in as a whole, a plugin one document at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeGuard

import numpy as np
from typing_extensions import TypeVar

from probmodels.errors import InputTypeError, PluginError, plugin_name
from probmodels.protocols import Doc_contra, Tokenizer
from probmodels.tokenizers.batching import Batch, described
from probmodels.tokenizers.spans import Spans

Doc = TypeVar("Doc", default=str)


class BuiltIn(ABC, Generic[Doc_contra]):
    """A tokenizer whose one rule works on a batch. A single document is a batch of one."""

    __slots__ = ()

    def __call__(self, document: Doc_contra, /) -> list[str]:
        return self.tokens(document)

    def tokens(self, document: Doc_contra, /) -> list[str]:
        return self.spans(Batch([document])).strings()

    @abstractmethod
    def spans(self, batch: Batch[Doc_contra], /) -> Spans: ...


def is_built_in(tokenizer: Tokenizer[Doc]) -> TypeGuard[BuiltIn[Doc]]:
    # A subclass that overrides the call has a rule of its own, which the batch form would miss.
    return isinstance(tokenizer, BuiltIn) and type(tokenizer).__call__ is BuiltIn.__call__


def spans_of(tokenizer: Tokenizer[Doc], batch: Batch[Doc]) -> Spans:
    """The tokens of a batch."""
    return tokenizer.spans(batch) if is_built_in(tokenizer) else one_at_a_time(tokenizer, batch)


def tokenize(tokenizer: Tokenizer[Doc], document: Doc) -> list[str]:
    """One document's tokens, checked as they are in training."""
    if is_built_in(tokenizer):
        return tokenizer(document)
    return one_at_a_time(tokenizer, Batch([document])).strings()


def require_tokenizer(tokenizer: object) -> None:
    if isinstance(tokenizer, type) and issubclass(tokenizer, BuiltIn):
        name = tokenizer.__name__
        raise InputTypeError(f"the tokenizer is the class {name}: pass an instance, {name}(...)")
    if not callable(tokenizer):
        raise InputTypeError(f"the tokenizer must be callable, not {described(tokenizer)}")


def one_at_a_time(tokenizer: Tokenizer[Doc], batch: Batch[Doc]) -> Spans:
    """Call a plain function on each document, and check what it returns."""
    require_tokenizer(tokenizer)
    batch.require_present()
    tokens: list[str] = []
    bounds = [0]
    for document in batch.documents:
        try:
            result = tokenizer(document)
        except Exception as error:
            error.add_note(f"in {plugin_name(tokenizer)}, given {batch.place(len(bounds) - 1)}")
            raise
        if type(result) is not list and (
            isinstance(result, str | bytes) or not isinstance(result, Iterable)
        ):
            raise _broken(tokenizer, batch.place(len(bounds) - 1), described(result))
        tokens += result
        bounds.append(len(tokens))
    try:
        return Spans.of(tokens, np.array(bounds))
    except TypeError:
        index = next(index for index, token in enumerate(tokens) if not isinstance(token, str))
        place = batch.place(int(np.searchsorted(bounds, index, "right")) - 1)
        raise _broken(tokenizer, place, f"the token {described(tokens[index])}") from None


def _broken(tokenizer: object, place: str, result: str) -> PluginError:
    return PluginError(
        f"the tokenizer {plugin_name(tokenizer)} returned {result} for {place}, "
        "but must return an iterable of strings, such as a list"
    )
