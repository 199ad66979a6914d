"""The default candidates. They are tried in stages, each built on the winner of the last."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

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
from probmodels.tokenizers import CharacterNgrams, Union, WordNgrams, Words

#: A variant, and a pseudocount in units of a word's mean value. None is Jelinek-Mercer smoothing.
Setting: TypeAlias = tuple[EventModel, float | None]
#: Tokenizers, of which the first that fits is tried. Each has the most characters that a corpus may
#: have, which bounds time and memory.
Ladder: TypeAlias = Sequence[tuple[Tokenizer[Doc], float]]

#: Any tokenizer but the last is passed over if its table, labels × words, would have more cells.
MOST_CELLS = 20_000_000

_WORDS, _BIGRAMS = (Words(), math.inf), (WordNgrams(1, 2), 200_000_000)
_CHARACTERS = CharacterNgrams(1, 4, across_words=True), 10_000_000
_BOTH = Union((WordNgrams(1, 2), CharacterNgrams(2, 5))), 10_000_000
_BOTH_SHORTER = Union((Words(), CharacterNgrams(2, 3))), 10_000_000

_MULTINOMIAL = Multinomial("log", normalize=True)
_COMPLEMENT = Complement("log", normalize=True)
_FOCUSED = attrs.evolve(_MULTINOMIAL, focus=True)


class Plan(NamedTuple):
    """``probes`` tell how good a tokenizer is, and the best one gets ``refinements``."""

    tokenizers: Sequence[Ladder[str]]
    probes: Sequence[Setting]
    refinements: Sequence[Setting] = ()
    correction: float = 0

    def candidates(
        self, corpus: Tokenized[Label, Doc], settings: Sequence[Setting]
    ) -> list[Candidate[Doc]]:
        # Normalising gives each of a document's n distinct words about 1 / sqrt(n).
        sizes = np.diff(corpus.whole.raw.indptr)
        unit = float(np.sqrt(sizes).sum() / sizes.sum()) if sizes.any() else 1.0

        def smoother(weighting: Weighting, pseudocount: float | None) -> AddLambda | JelinekMercer:
            if pseudocount is None:
                return JelinekMercer(0.7)
            return AddLambda(float(f"{pseudocount * (unit if weighting.normalize else 1):.2g}"))

        return [
            Candidate(
                *(corpus.tokenizer, variant, smoother(weighting_of(variant), pseudocount)),
                correction=self.correction,
            )
            for variant, pseudocount in settings
        ]


# Beside an SVM, the focused multinomial does best on nearly every corpus, so little else is tried.
CORRECTED = Plan(
    [[_BOTH, _BOTH_SHORTER, _BIGRAMS], [_WORDS]],
    [(_FOCUSED, 0.2), (_FOCUSED, 0.05), (_FOCUSED, None)],
    correction=1,
)
PURE = Plan(
    [[_BOTH, _BOTH_SHORTER], [_CHARACTERS], [_BIGRAMS], [_WORDS]],
    [(_FOCUSED, 0.2), (_COMPLEMENT, 1.0)],
    [
        *((_MULTINOMIAL, pseudocount) for pseudocount in (0.04, 0.4)),
        *((_FOCUSED, pseudocount) for pseudocount in (0.015, 0.06, 0.6)),
        *((_COMPLEMENT, pseudocount) for pseudocount in (0.3, 3.0)),
        *((attrs.evolve(_COMPLEMENT, focus=True), pseudocount) for pseudocount in (0.5, 3.0)),
        (attrs.evolve(_COMPLEMENT, idf=True), 10.0),
        (_MULTINOMIAL, None),
        (Multinomial("presence"), 0.3),
        (Bernoulli(), 0.3),
    ],
)
# One label against the rest is lopsided, which pseudocounts suit less well.
MULTILABEL = Plan([[_BOTH, _BIGRAMS], [_WORDS]], [(_FOCUSED, None)], [(_FOCUSED, 0.2)], 1)
PURE_MULTILABEL = MULTILABEL._replace(correction=0)
