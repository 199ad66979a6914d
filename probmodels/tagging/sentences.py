"""Reading sentences a batch at a time, and naming the place of what is wrong with them."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from probmodels.arrays import Ints
from probmodels.checks import is_missing
from probmodels.errors import InputError, InputTypeError, ProbModelsError
from probmodels.labels import LabelIndex
from probmodels.tokenizers.batching import described, iterate

Item = TypeVar("Item")
Other = TypeVar("Other")
Tag = TypeVar("Tag", bound=Hashable)


class Sentences(NamedTuple, Generic[Item]):
    """Consecutive sentences, end to end: sentence s is ``items[bounds[s] : bounds[s + 1]]``."""

    items: list[Item]
    bounds: list[int]
    #: The position of the first among the caller's sentences; None for a sentence given alone.
    start: int | None
    #: Tokens with their words, from any sentence that has ``joins``, as a treebank's does.
    joins: Sequence[tuple[str, tuple[str, ...]]] = ()

    def place(self, index: int) -> str:
        """What an error calls one of the items."""
        if self.start is None:
            return f"words[{index}]"
        sentence = bisect_right(self.bounds, index) - 1
        return f"sentences[{self.start + sentence}][{index - self.bounds[sentence]}]"

    def split(self, values: list[Other]) -> list[list[Other]]:
        """A value for each item, as a list for each sentence."""
        return [values[first:stop] for first, stop in pairwise(self.bounds)]


def one_sentence(words: Iterable[Item]) -> Sentences[Item]:
    items = words.copy() if type(words) is list else list(_items(words, "words"))
    return Sentences(items, [0, len(items)], None)


def in_batches(sentences: Iterable[Iterable[Item]], size: int) -> Iterator[Sentences[Item]]:
    """Batches of at most ``size`` items. A longer sentence is a batch of its own."""
    items: list[Item] = []
    joins: list[tuple[str, tuple[str, ...]]] = []
    bounds, start = [0], 0
    if getattr(sentences, "ndim", None) == 2 and not hasattr(sentences, "columns"):
        sentences = list(sentences)
    for position, sentence in enumerate(iterate(sentences, "sentences")):
        if type(sentence) is not list:
            joins += getattr(sentence, "joins", ())
            if not isinstance(sentence, list):
                sentence = list(_items(sentence, f"sentences[{position}]"))
        if len(items) + len(sentence) > size and items:
            yield Sentences(items, bounds, start, joins)
            items, bounds, start, joins = [], [0], position, []
        items += sentence
        bounds.append(len(items))
    if len(bounds) > 1:
        yield Sentences(items, bounds, start, joins)


def _items(sentence: Iterable[Item], name: str) -> Iterator[Item]:
    if isinstance(sentence, str):
        raise InputTypeError(
            f"{name} is {described(sentence)}, but a sentence is a list with an item for each word"
        )
    return iterate(sentence, name)


def require_words(words: Sentences[str]) -> None:
    for index, word in enumerate(words.items):
        if not isinstance(word, str):
            raise InputTypeError(
                f"{words.place(index)} has {described(word)} for its word, which must be a string"
            ) from None


def words_and_tags(
    pairs: Sentences[tuple[str, Tag]], index: LabelIndex[Tag]
) -> tuple[Sentences[str], Ints]:
    """The words, and the number that ``index`` gives each tag."""
    items = pairs.items
    if not set(map(type, items)) <= {tuple, list} or set(map(len, items)) != {2}:
        for at, item in enumerate(items):
            if not isinstance(item, tuple | list) or len(item) != 2:
                raise InputTypeError(
                    f"{pairs.place(at)} is {described(item)}, not a pair of a word and its tag"
                )
    words = Sentences(list(map(itemgetter(0), items)), pairs.bounds, pairs.start)
    if set(map(type, words.items)) != {str}:
        require_words(words)
    tags: list[Tag] = list(map(itemgetter(1), items))
    try:
        return words, index.numbers(tags)
    except ProbModelsError:
        for at, tag in enumerate(tags):
            require_tag(tag, f"the tag of {pairs.place(at)}")
        raise


def require_tag(tag: object, name: str) -> None:
    if is_missing(tag):
        raise InputError(f"{name} is missing ({tag!r})") from None
    try:
        hash(tag)
    except TypeError:
        raise InputTypeError(
            f"{name} is {described(tag)}, but a tag is one value, such as a string or a tuple"
        ) from None
