"""The tagger against NLTK's TnT on the English Web Treebank, and at sizes where it has no peer."""

import random
import string
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle, islice

from nltk.tag.tnt import TnT

from benchmarks.harness import Row, public_data, timed
from probmodels import Tagger
from probmodels.files import read_conllu

Tagged = list[list[tuple[str, str]]]

# TnT's default beam, and narrower ones, which are faster.
_BEAMS = 1000, 10, 2
# The peer is the fastest TnT that is at most this much less accurate than the best.
_ACCURACY_SLACK = 0.001
_LONG = 100_000


def run() -> Iterator[Row]:
    train, test = (
        list(read_conllu(public_data() / "ewt" / f"en_ewt-ud-{part}.conllu.gz"))
        for part in ("train", "test")
    )
    sentences = [[word for word, _ in sentence] for sentence in test]
    training, tagger = timed(lambda: _ready(train))
    ours = _error_rate(tagger.tag_many(sentences), test)

    peers = {beam: TnT(C=True, N=beam) for beam in _BEAMS}
    peer_training = min(timed(partial(peer.train, train), 0.01)[0] for peer in peers.values())
    results = {beam: timed(partial(peer.tagdata, sentences), 1.0) for beam, peer in peers.items()}
    errors = {
        beam: _error_rate([[tag for _, tag in sentence] for sentence in tagged], test)
        for beam, (_, tagged) in results.items()
    }
    least = min(errors.values())
    if ours > least:
        raise AssertionError(f"we tag {ours:.2%} of words wrongly, and TnT {least:.2%}")
    seconds, beam = min((results[b][0], b) for b in _BEAMS if errors[b] <= least + _ACCURACY_SLACK)
    peer = f"TnT (N={beam})"

    yield Row("Words tagged wrongly, EWT test", 100 * ours, "TnT", 100 * least, 1, unit="%")
    yield Row("Training on EWT, until ready to tag", training, "TnT", peer_training, 1)
    many = timed(lambda: tagger.tag_many(sentences), 1.0)[0]
    yield Row(f"`tag_many`, {sum(map(len, sentences)):,} words", many, peer, seconds, 10)
    singly = timed(lambda: list(map(tagger.tag, sentences)), 1.0)[0]
    yield Row("`tag`, a sentence", singly / len(test), peer, seconds / len(test), 4)
    confident = timed(lambda: tagger.tag_with_confidence_many(sentences))[0]
    yield Row("`tag_with_confidence_many`, the same words", confident)
    five_best = timed(lambda: [tagger.best_taggings(words, 5) for words in sentences[:200]])[0]
    yield Row("`best_taggings`, 5 of a sentence", five_best / 200)
    yield from _long_sentences(tagger, list(chain.from_iterable(sentences)))


def _long_sentences(english: Tagger, words: list[str]) -> Iterator[Row]:
    rng = random.Random(0)
    unknown = [_made_up(rng) for _ in range(_LONG)]
    cases = [("English", english, list(islice(cycle(words), _LONG)))]
    for tags in 50, 500:
        # Tags that nothing predicts leave the most candidates, which is the costliest case.
        noise = [
            [(_made_up(rng), str(rng.randrange(tags))) for _ in range(20)] for _ in range(2500)
        ]
        cases.append((f"unknown, {tags} tags", _ready(noise), unknown))
    for name, tagger, sentence in cases:
        work = f"`tag`, one sentence of {_LONG:,} words, {name}"
        yield Row(work, timed(partial(tagger.tag, sentence))[0])
        yield Row(f"{work}: peak memory", _megabytes(partial(tagger.tag, sentence)), unit="MB")


def _ready(sentences: Tagged) -> Tagger:
    """Some tables are built when the first word is tagged, and they count as training."""
    tagger = Tagger.train(sentences)
    tagger.tag(["word"])
    return tagger


def _error_rate(predicted: Sequence[Sequence[str]], truth: Tagged) -> float:
    pairs = zip(chain.from_iterable(predicted), chain.from_iterable(truth), strict=True)
    return sum(tag != right for tag, (_, right) in pairs) / sum(map(len, truth))


def _made_up(rng: random.Random) -> str:
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 10)))


def _megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
