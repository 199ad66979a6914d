"""The default candidates. They are tried in stages, each built on the winners of the last."""

from collections.abc import Sequence

import attrs
import numpy as np

from probmodels.labels import Label
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.document_counts import Weighting
from probmodels.naive_bayes.event_models import (
    Bernoulli,
    Complement,
    EventModel,
    Multinomial,
    weighting_of,
)
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.validation import Tokenized
from probmodels.protocols import Tokenizer
from probmodels.smoothers import AddLambda, JelinekMercer
from probmodels.tokenizers import CharacterNgrams, Tweets, Union, WordNgrams, Words

#: A later tokenizer is passed over if its table, labels × words, would have more cells.
MOST_CELLS = 10_000_000

# Each with the most characters that a corpus may have, which bounds time and memory.
_TOKENIZERS: tuple[tuple[Tokenizer[str], float], ...] = (
    (Words(), np.inf),
    (WordNgrams(1, 2), 200e6),
    (WordNgrams(1, 2, Tweets()), 50e6),
    (CharacterNgrams(1, 4, across_words=True), 10e6),
    (Union((WordNgrams(1, 2), CharacterNgrams(2, 4))), 10e6),
)
_ROUNDS = 6

_MULTINOMIAL = Multinomial("log", normalize=True)
_COMPLEMENT = Complement("log", normalize=True)
_FOCUSED = attrs.evolve(_MULTINOMIAL, focus=True)

# Pseudocounts are in units of a word's mean value in a document.
_PROBES = ((_FOCUSED, 0.2), (_COMPLEMENT, 1.0))
_REFINEMENTS: Sequence[tuple[EventModel, float | None]] = (
    *((_MULTINOMIAL, pseudocount) for pseudocount in (0.04, 0.4)),
    *((_FOCUSED, pseudocount) for pseudocount in (0.015, 0.06, 0.6)),
    *((_COMPLEMENT, pseudocount) for pseudocount in (0.3, 3.0)),
    *((attrs.evolve(_COMPLEMENT, focus=True), pseudocount) for pseudocount in (0.5, 3.0)),
    (attrs.evolve(_COMPLEMENT, idf=True), 10.0),
    (_MULTINOMIAL, None),
    (Multinomial("presence"), 0.3),
    (Bernoulli(), 0.3),
)
PROBES, REFINEMENTS, REWEIGHTINGS = len(_PROBES), len(_REFINEMENTS), 3


def default_tokenizers(texts: Sequence[object]) -> list[Tokenizer[str]]:
    characters = sum(len(text) for text in texts if isinstance(text, str))
    return [tokenizer for tokenizer, most in _TOKENIZERS if characters <= most]


def probes(corpus: Tokenized[Label, Doc]) -> list[Candidate[Doc]]:
    """Enough to tell how good a tokenizer is."""
    return _candidates(corpus, _PROBES)


def refinements(corpus: Tokenized[Label, Doc]) -> list[Candidate[Doc]]:
    """Other variants, weightings and smoothers for the best tokenizer."""
    return _candidates(corpus, _REFINEMENTS)


def reweightings(corpus: Tokenized[Label, Doc], best: Candidate[Doc]) -> list[Candidate[Doc]]:
    """Rounds of reweighting for the best so far, and for the kind that gains most from them."""
    heavy = _candidates(corpus, ((_COMPLEMENT, 3.0), (attrs.evolve(_COMPLEMENT, focus=True), 2.0)))
    return [attrs.evolve(candidate, rounds=_ROUNDS) for candidate in (best, *heavy)]


def _candidates(
    corpus: Tokenized[Label, Doc],
    settings: Sequence[tuple[EventModel, float | None]],
) -> list[Candidate[Doc]]:
    # Normalising gives each of a document's n distinct words about 1 / sqrt(n).
    sizes = np.diff(corpus.whole.raw.indptr)
    unit = float(np.sqrt(sizes).sum() / sizes.sum()) if sizes.any() else 1.0

    def smoother(weighting: Weighting, pseudocount: float | None) -> AddLambda | JelinekMercer:
        if pseudocount is None:
            return JelinekMercer(0.7)
        return AddLambda(float(f"{pseudocount * (unit if weighting.normalize else 1):.2g}"))

    return [
        Candidate(corpus.tokenizer, variant, smoother(weighting_of(variant), pseudocount))
        for variant, pseudocount in settings
    ]
