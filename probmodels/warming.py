"""Fills the kernel cache, by running a small example of each usual job."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from probmodels.checks import require_whole
from probmodels.emissions import Categorical, Gaussian, Poisson
from probmodels.emissions.specification import Learnt
from probmodels.hmm import HMM, fit_hmm
from probmodels.naive_bayes import Bernoulli, MixedNaiveBayes, Multinomial, NaiveBayes, tune
from probmodels.tagging import Tagger
from probmodels.tokenizers import CharacterNgrams, StopWords, Union, WordNgrams, Words
from probmodels.trellis.spans import SPAN_CELLS

_WORDS = [f"w{number}" for number in range(400)]


def warm_up(states: Iterable[int] = (2, 3, 4)) -> None:
    """Compile what classifiers, taggers, and HMMs with these numbers of states usually need.

    The machine code is kept on disk, so once is enough for an install.
    """
    counts = list(states)
    for count in counts:
        require_whole(count, "states")
    _classify()
    _classify_rows()
    _tag()
    symbols = np.random.default_rng(0).poisson(5, (64, 40))
    readings = np.random.default_rng(0).normal(size=(64, 40, 2))
    for count in counts:
        _fit_and_decode(count, Categorical, symbols)
        _fit_and_decode(count, Poisson, symbols)
        _fit_and_decode(count, Gaussian, readings[..., 0])
        _fit_and_decode(count, Gaussian, readings)
        # A long sequence runs in windows.
        hmm = HMM("stationary", np.full((count, count), 1 / count), Poisson(np.arange(count) + 1))
        long = np.ones(2 * SPAN_CELLS // count)
        hmm.log_likelihood(long)
        hmm.viterbi(long)


def _classify() -> None:
    stages = Union([WordNgrams(1, 2, StopWords(["a"])), CharacterNgrams()])
    for labels, variant, tokenizer in (2, Multinomial(), Words()), (8, Bernoulli(), stages):
        truth = [row % labels for row in range(len(_WORDS))]
        texts = [f"{word} label{label}" for word, label in zip(_WORDS, truth, strict=True)]
        plain = NaiveBayes.train(texts, truth, variant=variant, tokenizer=tokenizer)
        for model in plain, tune(texts, truth).model:
            model.evaluate(texts, truth)
            model.predict_one(texts[0])
            model.explain(texts[0])
            model.updated(texts[:1], truth[:1]).predict(texts[:1])
    with suppress(ImportError):
        import pyarrow as pa

        plain.predict(pa.array(texts))


def _classify_rows() -> None:
    # A list's numbers come read-only, as a data frame's may, and that is a type of its own.
    table = {"array": np.arange(40.0), "list": [*range(40)], "category": _WORDS[:4] * 10}
    model = MixedNaiveBayes.train(table, truth := [row % 3 for row in range(40)])
    model.evaluate(table, truth)
    model.predict_one(dict.fromkeys(table))


def _tag() -> None:
    sentences = [_WORDS[start : start + 8] for start in range(0, len(_WORDS), 4)]
    tagger = Tagger.train([[(word, word[-1]) for word in words] for words in sentences])
    sentences.append(["Unknown", "words"])
    tagger.tag(sentences[-1])
    tagger.tag_many(sentences)
    tagger.tag_with_confidence_many(sentences)


def _fit_and_decode(states: int, family: type[Learnt], data: NDArray[np.generic]) -> None:
    for sequences in list(data), list(data[:1]):
        hmm = fit_hmm(sequences, states, family, max_iterations=3).model
        hmm.log_likelihood_many(sequences)
        hmm.viterbi_many(sequences)
        hmm.posteriors_many(sequences)
    hmm.log_likelihood(data[0])
    hmm.viterbi(data[0])
    hmm.posteriors(data[0])
    hmm.forward(data[0])
    hmm.filter().update(data[0][0])
    hmm.sample(2, seed=0)
