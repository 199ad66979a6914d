"""The two rules that the scanner runs: ``Whitespace`` and ``Words``."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

import attrs

from probmodels.protocols import Tokenizer
from probmodels.tokenizers.batching import Batch
from probmodels.tokenizers.folding import pattern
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
    """Case-folded, normalised words and emoji, without the punctuation.

    Marks, contractions and initials (``u.s``) stay whole. Scripts written without spaces give
    overlapping pairs: of syllables for Thai, Lao, Khmer and Burmese, and of characters, along with
    each character, for Chinese and Japanese.
    """

    def scanner(self) -> Scanner:
        return _words_scanner()


#: The default of every stage. A stage that is given no tokenizer reads strings.
WORDS: Tokenizer[Any] = Words()

# States. BOUND means that the next character has been claimed for the token.
_OUTSIDE, _IN_WORD, _AFTER_INITIAL, _BOUND, _IN_EMOJI, _IN_IDEOGRAPH, _OPEN, _CLOSED = range(8)


@cache
def _whitespace_scanner(folds: bool) -> Scanner:
    def is_space(form: str) -> bool | None:
        return form.isspace() if len(form) == 1 or form.split() == [form] else None

    def move(state: int, space: int, _: int) -> Move:
        return _leave(state) if space else Move(_IN_WORD, keep=True)

    return Scanner(2, is_space, move, folds=folds)


_UNSPACED = r"\p{Line_Break=Complex_Context}"
_CJK = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]&&[\p{L}\p{Nl}]]"
_ALPHANUMERIC = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}--{_CJK}--\p{{Extended_Pictographic}}]"

# Kinds of character. A folded form has the first kind whose expression matches all of it.
_KINDS = (
    _JOINER := r"\u200d",
    _MODIFIER := r"[\p{Emoji_Modifier}\U000e0020-\U000e007f]",
    _KEYCAP := r"\u20e3",
    _INVISIBLE := r"[\p{Default_Ignorable_Code_Point}--\u200b]",
    _FLAG_HALF := r"\p{Regional_Indicator}",
    _EMOJI := r"\p{Extended_Pictographic}",
    _LETTER := rf"{_ALPHANUMERIC}\p{{M}}*",
    _LETTERS := rf"{_ALPHANUMERIC}[{_ALPHANUMERIC}\p{{M}}]+",
    _LINK := r"['_]",
    _DOT := r"\.",
    _IDEOGRAPH := _CJK,
    _LEADING_VOWEL := r"\p{Logical_Order_Exception}",
    _STACKER := rf"[{_UNSPACED}&&\p{{InSC=Invisible_Stacker}}]",
    _VOWEL_SIGN := rf"[{_UNSPACED}&&[\p{{M}}\p{{InSC=Vowel_Dependent}}]]",
    _CONSONANT := rf"[{_UNSPACED}&&\p{{L}}]",
    _MARK := r"\p{M}",
    _OTHER := r".|[.!?]+",
)


@cache
def _words_scanner() -> Scanner:
    kinds = pattern("|".join(f"({kind})" for kind in _KINDS))

    def kind_of(form: str) -> int | None:
        found = kinds.fullmatch(form)
        return found.lastindex - 1 if found and found.lastindex else None

    def move(state: int, kind: int, ahead: int) -> Move:
        return _word_move(state, _KINDS[kind], _KINDS[ahead])

    return Scanner(len(_KINDS), kind_of, move, folds=True)


def _word_move(state: int, kind: str, ahead: str) -> Move:
    in_word = state in (_IN_WORD, _AFTER_INITIAL)
    if kind in (_LETTER, _LETTERS):
        if in_word:
            return Move(_IN_WORD, keep=True)
        return _begin(state, _AFTER_INITIAL if kind == _LETTER else _IN_WORD)
    if kind == _LINK and in_word and ahead in (_LETTER, _LETTERS):
        return Move(_IN_WORD, keep=True)
    if kind == _DOT and state == _AFTER_INITIAL and ahead in (_LETTER, _LETTERS):
        return Move(_BOUND, keep=True)
    if kind == _IDEOGRAPH:
        return _begin(
            state, _IN_IDEOGRAPH, Cut.MEANINGFUL_PIECE if state == _IN_IDEOGRAPH else None
        )
    if kind in (_LEADING_VOWEL, _CONSONANT, _STACKER):
        return _syllable_move(state, kind, ahead)
    if kind in (_MARK, _VOWEL_SIGN):
        return Move(state, keep=state != _OUTSIDE)
    if kind in (_EMOJI, _FLAG_HALF, _MODIFIER, _KEYCAP, _JOINER):
        return _emoji_move(state, kind, ahead)
    return Move(state, keep=False) if kind == _INVISIBLE else _leave(state)


def _emoji_move(state: int, kind: str, ahead: str) -> Move:
    if kind == _JOINER:
        joins = state == _IN_EMOJI and ahead == _EMOJI
        return Move(_BOUND if joins else state, keep=joins)
    if (kind, state) in ((_MODIFIER, _IN_EMOJI), (_KEYCAP, _AFTER_INITIAL)):
        return Move(_IN_EMOJI, keep=True)
    starts_flag = kind == ahead == _FLAG_HALF and state != _BOUND
    return _begin(state, _BOUND if starts_flag else _IN_EMOJI)


def _syllable_move(state: int, kind: str, ahead: str) -> Move:
    """A rough syllable: a consonant with its vowels (OPEN), and maybe a bare one after (CLOSED)."""
    in_run = state in (_OPEN, _CLOSED)
    if kind == _STACKER:
        return Move(_BOUND if in_run and ahead == _CONSONANT else state, keep=in_run)
    if kind == _CONSONANT and state == _OPEN and ahead != _VOWEL_SIGN:
        return Move(_CLOSED, keep=True)
    claims = kind == _LEADING_VOWEL and ahead == _CONSONANT
    return _begin(state, _BOUND if claims else _OPEN, Cut.PIECE if in_run else None)


def _begin(state: int, new_state: int, cut: Cut | None = None) -> Move:
    """Start a token with this character, unless the one before has claimed it."""
    if state in (_OUTSIDE, _BOUND):
        return Move(new_state, keep=True)
    return Move(new_state, keep=True, cut=cut or Cut.WORD)


def _leave(state: int) -> Move:
    return Move(_OUTSIDE, keep=False, cut=None if state == _OUTSIDE else Cut.WORD)
