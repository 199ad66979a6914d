"""Splits running text as a treebank does, going by the words that a tagger was trained on."""

import re
from collections.abc import Callable, Container
from functools import lru_cache

_OPENING = "\"'([{“‘„«¿¡"
_CLOSING = "\"')]}”’».,;:!?…"
_MARK = re.compile(r"\.+|[!?]+|.")
_CLITIC = re.compile(r"(?:n['’]t|['’]\w{1,2})$", re.IGNORECASE)
_WORDS_REMEMBERED = 100_000


def treebank_splitter(known: Container[str]) -> Callable[[str], list[str]]:
    """At spaces, and then at the edges of any word that is not ``known`` as it stands."""

    @lru_cache(_WORDS_REMEMBERED)
    def parts(word: str) -> list[str]:
        rest = word.lstrip(_OPENING)
        core = rest.rstrip(_CLOSING)
        if not core or word in known:
            return [word]
        if rest.startswith(f"{core}.") and (f"{core}." in known or _is_initials(core)):
            core += "."
        clitic = _CLITIC.search(core, 1)
        apart = clitic and clitic[0].lower().replace("’", "'") in known and core not in known
        middle = [core[: clitic.start()], clitic[0]] if clitic and apart else [core]
        return [*word[: -len(rest)], *middle, *_MARK.findall(rest, len(core))]

    return lambda line: [part for word in line.split() for part in parts(word)]


def _is_initials(word: str) -> bool:
    """As in U.S or e.g, before the last full stop."""
    return len(word) > 2 and word[::2].isalpha() and set(word[1::2]) == {"."}
