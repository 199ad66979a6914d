"""The tagger: a second-order hidden Markov model, estimated from counts."""

import reprlib
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from probmodels.arrays import Bools, Floats, Ints, Value, require_memory
from probmodels.errors import InputError, InputTypeError
from probmodels.evaluation import Tally
from probmodels.protocols import Smoother
from probmodels.smoothers import Dirichlet, smooth
from probmodels.tagging.counts import T, Tag, TagCounts
from probmodels.tagging.entities import Scheme, Span, SpanTags, marks_spans, scheme_of
from probmodels.tagging.evaluation import Outcomes, TaggerEvaluation
from probmodels.tagging.lexicon import BATCH_WORDS, Lexicon, blank_lists
from probmodels.tagging.sentences import Sentences, in_batches, one_sentence, words_and_tags
from probmodels.tagging.splitting import splitter
from probmodels.tagging.transitions import tag_chain
from probmodels.tokenizers import Vocabulary
from probmodels.tokenizers.batching import described
from probmodels.trellis import SecondOrder, SecondOrderLattice
from probmodels.trellis.shortlists import Shortlists
from probmodels.trellis.unrolling import Lists
from probmodels.workers import in_order

Result = TypeVar("Result")

_SMOOTHER = Dirichlet(150.0)
_SHORT = 100


class Tagging(NamedTuple, Generic[Tag]):
    """A tag for each word, and the log probability of them all given the words."""

    tags: list[Tag]
    log_probability: float


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class Tagger(Value, Generic[Tag]):
    """A trained tagger, for any language and tag set. Every sentence has a tagging.

    ``smoother`` estimates each tag given the one before it, to which triples of tags back off.
    ``scheme`` rules out what is illegal among tags that mark spans. Training finds it.
    """

    counts: TagCounts[Tag]
    smoother: Smoother = _SMOOTHER
    scheme: Scheme | None = None

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.counts, TagCounts):
            raise InputTypeError("a tagger is made by Tagger.train(sentences), or of TagCounts")
        if not self.counts.tags:
            raise InputError("there are no training words")
        if self.scheme is not None and self.scheme != scheme_of(self.counts):
            raise InputError(f"these counts do not follow the scheme {self.scheme!r:.40}")
        _ = self._chain  # A smoother that refuses these counts says so now.

    @staticmethod
    def train(
        sentences: Iterable[Iterable[tuple[str, T]]], *, smoother: Smoother = _SMOOTHER
    ) -> "Tagger[T]":
        """Count sentences of (word, tag). They are read once."""
        smooth(smoother, np.empty(0))  # What is no smoother is refused before any reading.
        return _estimated(TagCounts.of(sentences), smoother)

    def updated(self, sentences: Iterable[Iterable[tuple[str, Tag]]]) -> "Tagger[Tag]":
        """The tagger of all the sentences so far. They may bring new words and new tags."""
        return _estimated(self.counts + TagCounts.of(sentences), self.smoother)

    def merged(self, other: "Tagger[Tag]") -> "Tagger[Tag]":
        """The tagger of both sets of training sentences."""
        if not isinstance(other, Tagger):
            raise InputTypeError(f"a tagger merges with a Tagger, not a {type(other).__name__}")
        if other.smoother != self.smoother:
            raise InputError(f"the smoothers differ: {self.smoother!r} and {other.smoother!r}")
        return _estimated(self.counts + other.counts, self.smoother)

    @property
    def tags(self) -> tuple[Tag, ...]:
        """The column order of ``posteriors``."""
        return self.counts.tags

    @property
    def vocabulary(self) -> Vocabulary:
        return self.counts.vocabulary

    def split(self, line: str) -> list[str]:
        """The words of running text, split as the training data's were."""
        if not isinstance(line, str):
            raise InputTypeError(f"split takes a string, not {described(line)}")
        return self._splitter(line)

    def tag(self, words: Iterable[str]) -> list[Tag]:
        """The likeliest tagging of one sentence."""
        sentence = one_sentence(words)
        length, idle = len(sentence.items), self._idle
        if length > _SHORT:
            return self._tagged(sentence)
        # Making arrays would be a large part of a short sentence's cost, so they are reused.
        try:
            lists, decode = space = idle.pop()
        except IndexError:
            blank = blank_lists([0, _SHORT])
            lists, decode = space = blank[:4], self._chain.decoder(blank)
        bounds = lists[3]
        bounds[1] = length
        tags = self._named(decode(length, self._lexicon.fill(sentence, lists)[0]))
        idle.append(space)
        return tags

    def tag_many(self, sentences: Iterable[Iterable[str]], *, workers: int = 1) -> list[list[Tag]]:
        """The likeliest tagging of each sentence."""
        return self._each(self._tagged, sentences, workers)

    def spans(self, words: Iterable[str]) -> list[Span]:
        """What the tags of ``tag`` mark, such as entities: each is ``words[start:end]``."""
        return self.spans_of(self.tag(words))

    def spans_of(self, tags: Iterable[Tag]) -> list[Span]:
        """The spans in one sentence's tags, as from ``tag_many`` or ``best_taggings``."""
        span_tags = self._span_tags
        try:
            numbers = np.fromiter(map(self._numbers.__getitem__, tags), np.int64)
        except KeyError as error:
            raise InputError(f"{error.args[0]!r:.60} is not one of the tagger's tags") from None
        return span_tags.spans(numbers, [0, len(numbers)])

    def tag_with_confidence(self, words: Iterable[str]) -> list[tuple[Tag, float]]:
        """The tags of ``tag``, each with the probability that it is right."""
        return self._with_confidence(one_sentence(words))

    def tag_with_confidence_many(
        self, sentences: Iterable[Iterable[str]], *, workers: int = 1
    ) -> list[list[tuple[Tag, float]]]:
        """``tag_with_confidence`` for each sentence."""
        return self._each(self._with_confidence, sentences, workers)

    def posteriors(self, words: Iterable[str]) -> Floats:
        """The probability of each tag for each word, as (words, tags).

        The tags that a word's shortlist leaves out have equal shares of what remains, apart from
        any that may not open, or close, a sentence.
        """
        sentence, tag_count = one_sentence(words), len(self.tags)
        require_memory(8 * len(sentence.items) * tag_count, "The table of posteriors")
        lists = self._lexicon.shortlists(sentence)
        escapes = self._lexicon.escapes(sentence, lists)
        positions, tags, probabilities = self._posteriors(lists, escapes)
        table = np.ones((len(escapes), tag_count))
        table[positions, tags] = 0
        table[:1] *= self._legal[-1, :-1]
        table[-1:] *= self._legal[:-1, -1]
        table *= (escapes / np.maximum(table.sum(axis=1), 1))[:, np.newaxis]
        table[positions, tags] = probabilities
        return table

    def best_taggings(self, words: Iterable[str], k: int) -> list[Tagging[Tag]]:
        """The ``k`` likeliest taggings of one sentence, or all that its shortlists allow."""
        sentence = one_sentence(words)
        lattice = SecondOrderLattice(self._chain, lists := self._lexicon.shortlists(sentence))
        (paths,), (log_total,) = lattice.best_paths(k), lattice.log_totals().tolist()
        log_listed = float(np.log1p(-self._lexicon.escapes(sentence, lists)).sum())
        return [
            Tagging(self._named(path), min(weight - log_total, 0.0) + log_listed)
            for path, weight in paths
        ]

    def evaluate(
        self, sentences: Iterable[Iterable[tuple[str, Tag]]], *, workers: int = 1
    ) -> TaggerEvaluation[Tag]:
        """Tag the words of sentences of (word, tag), and compare. They are read once."""
        tally, lexicon = Tally(self.tags, "tags", "words"), self._lexicon

        def outcomes(job: tuple[Sentences[str], Ints]) -> Outcomes:
            words, truth = job
            lists, known = lexicon.shortlists(words), lexicon.look_up(words)[0] >= 0
            return Outcomes(truth, self._chain.best_states(lists), known, words)

        jobs = (words_and_tags(batch, tally.index) for batch in in_batches(sentences, BATCH_WORDS))
        return TaggerEvaluation.of(tally, in_order(outcomes, jobs, workers), marks_spans(self.tags))

    def __repr__(self) -> str:
        return (
            f"<Tagger: {len(self.tags):,} tags, {len(self.vocabulary):,} distinct words, "
            f"from {self.counts.sentences:,} sentences>"
        )

    @cached_property
    def _span_tags(self) -> SpanTags:
        if not marks_spans(self.tags):
            raise InputError(
                f"spans need tags such as B-PER, I-PER and O, not {reprlib.repr(self.tags)}"
            )
        return SpanTags(self.tags)

    @cached_property
    def _legal(self) -> Bools:
        """Which tag may follow which, with the edge of a sentence last."""
        if self.scheme is None:
            return np.broadcast_to(True, (len(self.tags) + 1,) * 2)
        return self._span_tags.legal(self.scheme)

    @cached_property
    def _chain(self) -> SecondOrder:
        return tag_chain(self.counts, self.smoother, self._legal)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.counts, self.scheme)

    @cached_property
    def _splitter(self) -> Callable[[str], list[str]]:
        return splitter(self.counts)

    @cached_property
    def _tag_array(self) -> NDArray[np.object_]:
        return np.fromiter(self.tags, np.object_, len(self.tags))

    @cached_property
    def _numbers(self) -> dict[Tag, int]:
        return {tag: number for number, tag in enumerate(self.tags)}

    @cached_property
    def _idle(self) -> list[tuple[Lists, Callable[[int, int], Ints]]]:
        """Arrays for one short sentence, with their decoder, that no thread is using."""
        return []

    def _named(self, states: Ints) -> list[Tag]:
        named: list[Tag] = self._tag_array[states].tolist()
        return named

    def _tagged(self, words: Sentences[str]) -> list[Tag]:
        return self._named(self._chain.best_states(self._lexicon.shortlists(words)))

    def _with_confidence(self, words: Sentences[str]) -> list[tuple[Tag, float]]:
        lists = self._lexicon.shortlists(words)
        best = self._chain.best_states(lists)
        positions, tags, probabilities = self._posteriors(
            lists, self._lexicon.escapes(words, lists)
        )
        confidences = probabilities[tags == best[positions]].tolist()
        return list(zip(self._named(best), confidences, strict=True))

    def _posteriors(self, lists: Shortlists, escapes: Floats) -> tuple[Ints, Ints, Floats]:
        """Each candidate's word, tag and probability."""
        sizes = np.diff(lists.steps)
        positions = np.arange(len(sizes)).repeat(sizes)
        if_listed = SecondOrderLattice(self._chain, lists).posteriors()
        return positions, lists.states[: len(positions)], if_listed * (1 - escapes[positions])

    def _each(
        self,
        work: Callable[[Sentences[str]], list[Result]],
        sentences: Iterable[Iterable[str]],
        workers: int,
    ) -> list[list[Result]]:
        _ = self._lexicon  # Built once, and not by each thread.
        batches = in_batches(sentences, BATCH_WORDS)
        return list(chain.from_iterable(in_order(lambda b: b.split(work(b)), batches, workers)))


def _estimated(counts: TagCounts[T], smoother: Smoother) -> Tagger[T]:
    return Tagger(counts, smoother, scheme_of(counts))
