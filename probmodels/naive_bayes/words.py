"""Which words of a text each n-gram came from, so that its share can go back to them."""

from collections import Counter, defaultdict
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
    """How often each word occurs, and for each token, how much of it lies in each word.

    Where every token is its own word, ``tokens`` is empty.
    """

    words: Counter[str]
    tokens: dict[str, Counter[str]]

    def shares(self, by_token: dict[str, float]) -> dict[str, float]:
        """Each token's share, divided among its words."""
        if not self.tokens:
            return by_token
        by_word: dict[str, float] = defaultdict(float)
        for token, share in by_token.items():
            whole = self.tokens[token].total()
            for word, part in self.tokens[token].items():
                by_word[word] += share * (part / whole)
        return by_word


def sources(tokenizer: Tokenizer[Doc], text: Doc, tokens: list[str]) -> Sources:
    """Of the text's ``tokens``. One that is no n-gram is its own word."""
    words: Counter[str] = Counter()
    places: dict[str, Counter[str]] = defaultdict(Counter)
    match tokenizer if is_built_in(tokenizer) else None:
        case Union(tokenizers=parts):
            for own in (sources(part, text, tokenize(part, text)) for part in parts):
                words |= own.words
                for token in own.tokens or own.words:
                    places[token].update(own.tokens.get(token) or {token: own.words[token]})
        case StopWords(tokenizer=WordNgrams() | CharacterNgrams() | Union() as inner):
            return sources(inner, text, tokenize(inner, text))
        case WordNgrams(shortest, longest, inner):
            words.update(run := tokenize(inner, text))
            for size in range(shortest, longest + 1):
                for start in range(len(run) - size + 1):
                    places[" ".join(gram := run[start : start + size])].update(gram)
        case CharacterNgrams(tokenizer=inner):
            line, owners, wanted = " ", [""], set(tokens)
            for chunk in tokenize(inner, text):
                pieces = _pieces(chunk) if isinstance(inner, Whitespace) else [(chunk, len(chunk))]
                words.update(word for word, _ in pieces)
                owners += [word for word, size in pieces for _ in range(size)] + [""]
                line += f"{chunk} "
            for size in set(map(len, wanted)):
                for start in range(len(line) - size + 1):
                    if (window := line[start : start + size]) in wanted:
                        # A space belongs to no word. Alone, it goes to those on either side.
                        near = max(start - window.isspace(), 0), start + size + window.isspace()
                        places[window].update(filter(None, owners[slice(*near)]))
        case _:
            return Sources(Counter(tokens), {})
    for token in tokens:
        places[token] = places[token] or Counter([token])
    return Sources(words, places)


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
