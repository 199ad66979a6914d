"""A classifier as it is used: one table of weights, and the scores that it gives."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Generic, TypeVar

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints
from probmodels.compiled.direct import direct
from probmodels.labels import Label
from probmodels.naive_bayes.decisions import CostPairs, Decider, require_possible
from probmodels.naive_bayes.document_counts import (
    ALL_ONES,
    DocumentCounts,
    Weighting,
    one_document_weigher,
)
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.products import kernel_for, product
from probmodels.naive_bayes.sparse_weights import Table
from probmodels.protocols import Tokenizer
from probmodels.tokenizers import Batch, Vocabulary, batches
from probmodels.workers import in_order

Result = TypeVar("Result")


@attrs.frozen(slots=False, eq=False)
class Scorer(Generic[Label, Doc]):
    """Tables are (words, labels), over every counted word: one that is not kept has a zero row.

    ``required`` is None unless an unsmoothed Bernoulli model has words that a label never lacks.
    """

    labels: tuple[Label, ...]
    tokenizer: Tokenizer[Doc]
    vocabulary: Vocabulary
    weighting: Weighting
    kept: Bools
    weights: Table
    bias: Floats
    required: Floats | None
    temperature: float
    costs: CostPairs[Label] = ()

    @cached_property
    def decider(self) -> Decider[Label]:
        return Decider(self.labels, self.temperature, self.costs)

    def counted(self, batch: Batch[Doc]) -> DocumentCounts:
        return DocumentCounts.of_batch(batch, self.tokenizer, self.vocabulary)

    def by_batch(
        self, texts: Iterable[Doc], workers: int, finish: Callable[[DocumentCounts, int], Result]
    ) -> Iterator[Result]:
        """``finish`` is given each batch's raw counts, and the position of its first text."""

        def work(batch: Batch[Doc]) -> Result:
            return finish(self.counted(batch), batch.start or 0)

        return in_order(work, batches(texts, for_threads=workers != 1), workers)

    def scored(
        self, texts: Iterable[Doc], workers: int, finish: Callable[[Floats, int], Result]
    ) -> Iterator[Result]:
        """``by_batch``, for a ``finish`` that takes the scores."""
        return self.by_batch(texts, workers, lambda raw, start: finish(self.scores(raw), start))

    def scores(self, raw: DocumentCounts) -> Floats:
        """(documents, labels)."""
        return self.weighed_scores(raw.weighed(self.weighting))

    def weighed_scores(self, weighed: DocumentCounts) -> Floats:
        scores, _ = product(weighed, self.weights, self.bias)
        if self.required is not None:
            lacking, _ = product(weighed, self.required, -self.required.sum(axis=0))
            scores[lacking < 0] = -np.inf
        return scores

    def probabilities(self, raw: DocumentCounts, start: int) -> Floats:
        return self.decider.probabilities(self.scores(raw), start)

    def best(self, raw: DocumentCounts, start: int) -> Ints:
        """The decider's ``columns``, without the table of scores where it can be spared."""
        if self.required is not None or self.costs:
            return self.decider.columns(self.scores(raw), start)
        _, best = product(raw.weighed(self.weighting), self.weights, self.bias, keep_scores=False)
        require_possible(best < 0, start)
        return best

    def one_text_decider(self) -> Callable[[Doc], int]:
        """``best`` for one text at a time. It reuses its buffers, so threads cannot share it."""
        read = self.vocabulary.reader(self.tokenizer)
        (kernel, table), bias = kernel_for(self.weights), self.bias
        has_required = self.required is not None
        by_cost = self.decider.columns if self.costs else None
        scores, best = np.empty((1, len(bias))), np.empty(1, np.int64)
        nothing = np.empty(0, np.int32), np.zeros(2, np.int64), ALL_ONES
        rest = *table, bias, scores, best
        multiply, plain = direct(kernel, *nothing, *rest), (ALL_ONES, *rest)
        weigh = None if self.weighting.is_plain else one_document_weigher(self.weighting)

        def decide(text: Doc) -> int:
            tokens, span = found = read(text)
            if weigh is None:
                multiply(*(found + plain))
            else:
                multiply(*weigh(tokens, span), *rest)
            if (column := best.item()) < 0 or has_required:
                return self.best(DocumentCounts(tokens[: span[1]], span, len(self.kept)), 0).item()
            return column if by_cost is None else by_cost(scores).item()

        return decide
