"""The contract of a tokenizer."""

import pickle
from collections.abc import Iterable
from typing import Never, TypeVar, cast, overload

from probmodels.errors import InputError
from probmodels.protocols import Tokenizer
from probmodels.testing.subject import Subject, shown
from probmodels.tokenizers import iterate, tokenize

Doc = TypeVar("Doc")

_TEXTS = (
    "The flight was late, and the crew was LOVELY!",
    "again again again",
    "",
    " \t\r\n",
    "a",
    "?!",
    "@someone #topic https://example.org/a?b=1 $3.50",
    "caf\u00e9 cafe\u0301 Straße İstanbul",
    "किताब पानी 今天天气很好 สวัสดี مرحبا",
    "\U0001f1f3\U0001f1ff \U0001f469\u200d\U0001f4bb",
    "nul\0byte, lone \ud800 surrogate",
    "x" * 5000,
)


@overload
def check_tokenizer(tokenizer: Tokenizer[str]) -> None: ...
@overload
def check_tokenizer(tokenizer: Tokenizer[Doc], documents: Iterable[Doc]) -> None: ...
def check_tokenizer(tokenizer: Tokenizer[Never], documents: Iterable[object] = _TEXTS) -> None:
    """Check that each document gives strings, the same ones every time, and is left as it was.

    The default documents are awkward texts: empty, blank, very long and in many scripts.
    """
    subject = Subject("tokenizer", cast(Tokenizer[object], tokenizer))
    if not (documents := list(iterate(documents, "documents"))):
        raise InputError("there are no documents to check the tokenizer on")
    expected = [_tokens(subject, document) for document in documents]
    if not any(expected):
        raise subject.fault("found no token in any document. Pass documents of the kind it reads")
    for document, tokens in reversed(list(zip(documents, expected, strict=True))):
        if (again := _tokens(subject, document)) != tokens:
            raise subject.fault(
                f"gave {shown(tokens)} and then {shown(again)} for {shown(document)}. "
                "Tokens must depend on the document alone"
            )
    _check_results_are_separate(subject, documents, expected)
    reloaded = subject.reloaded()
    if [_tokens(reloaded, document) for document in documents] != expected:
        raise subject.lost_in_saving()


def _tokens(subject: Subject[Tokenizer[Doc]], document: Doc) -> list[str]:
    described, before = shown(document), _contents(document)
    with subject.trying(f"given {described}"):
        tokens = tokenize(subject.plugin, document)
    if _contents(document) != before:
        raise subject.fault(f"changed the document {described}. Work on a copy")
    return tokens


def _contents(document: object) -> bytes | None:
    """Bytes to compare, for documents need have no equality."""
    try:
        return pickle.dumps(document)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None


def _check_results_are_separate(
    subject: Subject[Tokenizer[Doc]], documents: list[Doc], expected: list[list[str]]
) -> None:
    results = [subject.plugin(document) for document in documents]
    if list(map(list, results)) != expected:
        raise subject.fault(
            "lets one call overwrite the result of another, so threads would mix documents up. "
            "Return a new list from each call"
        )
