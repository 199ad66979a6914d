"""Which words of a text each n-gram came from, so that its share can go back to them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from probmodels.naive_bayes.labelled import Doc
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import (
    CharacterNgrams,
    StopWords,
    Union,
    Whitespace,
    WordNgrams,
    Words,
    tokenize,
)
from probmodels.tokenizers.tokenizing import is_built_in


class Sources(NamedTuple):
    """How often each word occurs, and for each token, how much of it lies in each word."""

    words: Counter[str]
    tokens: dict[str, Counter[str]]

    @staticmethod
    def plain(tokens: Iterable[str]) -> "Sources":
        words = Counter(tokens)
        return Sources(words, {word: Counter({word: count}) for word, count in words.items()})

    def shares(self, by_token: dict[str, float]) -> dict[str, float]:
        """Each token's share, divided among its words."""
        by_word: dict[str, float] = defaultdict(float)
        for token, share in by_token.items():
            whole = self.tokens[token].total()
            for word, part in self.tokens[token].items():
                by_word[word] += share * (part / whole)
        return by_word


def sources(tokenizer: Tokenizer[Doc], text: Doc) -> Sources:
    """A token that is no n-gram is its own word."""
    tokens = tokenize(tokenizer, text)
    found = Sources(Counter(), defaultdict(Counter))
    match tokenizer if is_built_in(tokenizer) else None:
        case Union(tokenizers=parts):
            for words, own in (sources(part, text) for part in parts):
                found = found._replace(words=found.words | words)
                for token, places in own.items():
                    found.tokens[token] += places
        case StopWords(tokenizer=WordNgrams() | CharacterNgrams() | Union() as inner):
            return sources(inner, text)
        case WordNgrams(shortest, longest, inner):
            found.words.update(run := tokenize(inner, text))
            for size in range(shortest, longest + 1):
                for start in range(len(run) - size + 1):
                    found.tokens[" ".join(gram := run[start : start + size])].update(gram)
        case CharacterNgrams(tokenizer=inner):
            line, owners, wanted = " ", [""], set(tokens)
            for chunk in tokenize(inner, text):
                pieces = _pieces(chunk) if isinstance(inner, Whitespace) else [(chunk, len(chunk))]
                found.words.update(word for word, _ in pieces)
                owners += [word for word, size in pieces for _ in range(size)] + [""]
                line += f"{chunk} "
            for size in set(map(len, wanted)):
                for start in range(len(line) - size + 1):
                    if (window := line[start : start + size]) in wanted:
                        # A space belongs to no word. Alone, it goes to those on either side.
                        near = max(start - window.isspace(), 0), start + size + window.isspace()
                        found.tokens[window].update(filter(None, owners[slice(*near)]))
        case _:
            return Sources.plain(tokens)
    for token in tokens:
        found.tokens[token] = found.tokens[token] or Counter([token])
    return found


def _pieces(chunk: str) -> list[tuple[str, int]]:
    """A chunk's words and the punctuation around them, each with the characters that it owns."""
    pieces, done, earliest = [], 0, 0
    for word in Words()(chunk):  # In scripts without spaces, they overlap.
        if (start := chunk.find(word, earliest)) >= 0 and (stop := start + len(word)) > done:
            if start > done:
                pieces.append((chunk[done:start], start - done))
            pieces.append((word, stop - max(start, done)))
            done, earliest = stop, start + 1
    return pieces + [(chunk[done:], len(chunk) - done)] * (done < len(chunk))
