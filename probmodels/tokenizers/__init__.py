"""Tokenizers, and the vocabulary that turns their tokens into ids."""

from probmodels.tokenizers.batching import Batch, batches, iterate
from probmodels.tokenizers.ngrams import CharacterNgrams, WordNgrams
from probmodels.tokenizers.patterns import Regex
from probmodels.tokenizers.stages import Mapped, StopWords, Union
from probmodels.tokenizers.tokenizing import tokenize
from probmodels.tokenizers.tweets import Tweets
from probmodels.tokenizers.vocabulary import Vocabulary, VocabularyBuilder
from probmodels.tokenizers.words import Whitespace, Words

__all__ = [
    "Batch",
    "CharacterNgrams",
    "Mapped",
    "Regex",
    "StopWords",
    "Tweets",
    "Union",
    "Vocabulary",
    "VocabularyBuilder",
    "Whitespace",
    "WordNgrams",
    "Words",
    "batches",
    "iterate",
    "tokenize",
]
