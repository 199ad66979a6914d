"""The two rules that the scanner runs: ``Whitespace`` and ``Words``."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import cast

import attrs

from probmodels.protocols import Tokenizer
from probmodels.tokenizers.batching import Batch
from probmodels.tokenizers.characters import Kind, category, kind_of
from probmodels.tokenizers.one_text import ShortScan
from probmodels.tokenizers.scanner import Cut, Move, Scanner
from probmodels.tokenizers.spans import LOSSLESS, Spans
from probmodels.tokenizers.tokenizing import BuiltIn


class Scanned(BuiltIn[str]):
    """A tokenizer that is one rule of the scanner."""

    __slots__ = ()

    @abstractmethod
    def scanner(self) -> Scanner: ...

    def spans(self, batch: Batch[str], /) -> Spans:
        return self.scanner().spans(batch, type(self).__name__)

    def tokens(self, document: str, /) -> list[str]:
        idle = _idle_scans(self)
        try:
            scan = idle.pop()
        except IndexError:
            scan = ShortScan(self.scanner(), _splitter, super().tokens)
        tokens = scan.read(document)
        idle.append(scan)
        return tokens


@cache
def _idle_scans(tokenizer: Scanned) -> list[ShortScan[list[str]]]:
    """A call takes a scan from this list while it runs, so that threads never share one."""
    return []


def _splitter(spans: Spans) -> Callable[[], list[str]]:
    text, starts, bounds = spans.text.data, spans.starts.data, spans.bounds.data
    # No scanned token is empty or holds white space.
    return lambda: str(text[: starts[bounds[1]]], "utf-8", LOSSLESS).split()


@attrs.frozen
class Whitespace(Scanned):
    """Exactly ``str.split``. With ``fold``, the text is first case-folded and normalised."""

    fold: bool = attrs.field(default=False, converter=bool)

    def scanner(self) -> Scanner:
        return _whitespace_scanner(self.fold)


@attrs.frozen
class Words(Scanned):
    """Case-folded, normalised words, emoji and symbols, without the punctuation.

    Marks, contractions and initials (``u.s``) stay whole. Scripts written without spaces give
    overlapping pairs: of syllables for Thai, Lao, Khmer and Burmese, and of characters, along with
    each character, for Chinese and Japanese.
    """

    def scanner(self) -> Scanner:
        return _words_scanner()


#: The default of every stage. A stage that is given no tokenizer reads strings.
WORDS = cast("Tokenizer[object]", Words())

# States. BOUND means that the next character has been claimed for the token.
_OUTSIDE, _IN_WORD, _AFTER_INITIAL, _BOUND, _IN_EMOJI, _IN_IDEOGRAPH, _OPEN, _CLOSED = range(8)


@cache
def _whitespace_scanner(folds: bool) -> Scanner:
    def is_space(form: str) -> bool | None:
        return form.isspace() if len(form) == 1 or form.split() == [form] else None

    def move(state: int, space: int, _: int) -> Move:
        return _leave(state) if space else Move(_IN_WORD, keep=True)

    return Scanner(2, is_space, move, folds=folds)


@cache
def _words_scanner() -> Scanner:
    kinds = list(Kind)

    def move(state: int, kind: int, ahead: int) -> Move:
        return _word_move(state, kinds[kind], kinds[ahead])

    return Scanner(len(kinds), _kind_of_form, move, folds=True)


def _kind_of_form(form: str) -> Kind | None:
    """The kind of a character's folded form, if that can be read as one character."""
    first = kind_of(form[0])
    if len(form) == 1:
        return first
    if not form.strip(".!?"):
        return Kind.OTHER
    rest = [kind_of(character) for character in form[1:] if category(character) != "M"]
    if {first, *rest} != {Kind.LETTER}:
        return None
    return Kind.LETTERS if rest else Kind.LETTER


def _word_move(state: int, kind: Kind, ahead: Kind) -> Move:
    in_word = state in (_IN_WORD, _AFTER_INITIAL)
    if kind in (Kind.LETTER, Kind.LETTERS):
        if in_word:
            return Move(_IN_WORD, keep=True)
        return _begin(state, _AFTER_INITIAL if kind == Kind.LETTER else _IN_WORD)
    if kind == Kind.LINK and in_word and ahead in (Kind.LETTER, Kind.LETTERS):
        return Move(_IN_WORD, keep=True)
    if kind == Kind.DOT and state == _AFTER_INITIAL and ahead in (Kind.LETTER, Kind.LETTERS):
        return Move(_BOUND, keep=True)
    if kind == Kind.IDEOGRAPH:
        return _begin(
            state, _IN_IDEOGRAPH, Cut.MEANINGFUL_PIECE if state == _IN_IDEOGRAPH else None
        )
    if kind in (Kind.LEADING_VOWEL, Kind.CONSONANT, Kind.STACKER):
        return _syllable_move(state, kind, ahead)
    if kind in (Kind.MARK, Kind.VOWEL_SIGN):
        return Move(state, keep=state != _OUTSIDE)
    if kind in (Kind.SYMBOL, Kind.FLAG_HALF, Kind.MODIFIER, Kind.KEYCAP, Kind.JOINER):
        return _emoji_move(state, kind, ahead)
    return Move(state, keep=False) if kind == Kind.INVISIBLE else _leave(state)


def _emoji_move(state: int, kind: Kind, ahead: Kind) -> Move:
    if kind == Kind.JOINER:
        joins = state == _IN_EMOJI and ahead == Kind.SYMBOL
        return Move(_BOUND if joins else state, keep=joins)
    if (kind, state) in ((Kind.MODIFIER, _IN_EMOJI), (Kind.KEYCAP, _AFTER_INITIAL)):
        return Move(_IN_EMOJI, keep=True)
    starts_flag = kind == ahead == Kind.FLAG_HALF and state != _BOUND
    return _begin(state, _BOUND if starts_flag else _IN_EMOJI)


def _syllable_move(state: int, kind: Kind, ahead: Kind) -> Move:
    """A rough syllable: a consonant with its vowels (OPEN), and maybe a bare one after (CLOSED)."""
    in_run = state in (_OPEN, _CLOSED)
    if kind == Kind.STACKER:
        return Move(_BOUND if in_run and ahead == Kind.CONSONANT else state, keep=in_run)
    if kind == Kind.CONSONANT and state == _OPEN and ahead != Kind.VOWEL_SIGN:
        return Move(_CLOSED, keep=True)
    claims = kind == Kind.LEADING_VOWEL and ahead == Kind.CONSONANT
    return _begin(state, _BOUND if claims else _OPEN, Cut.PIECE if in_run else None)


def _begin(state: int, new_state: int, cut: Cut | None = None) -> Move:
    """Start a token with this character, unless the one before has claimed it."""
    if state in (_OUTSIDE, _BOUND):
        return Move(new_state, keep=True)
    return Move(new_state, keep=True, cut=cut or Cut.WORD)


def _leave(state: int) -> Move:
    return Move(_OUTSIDE, keep=False, cut=None if state == _OUTSIDE else Cut.WORD)
