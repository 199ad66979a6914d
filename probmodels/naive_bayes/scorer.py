"""A model's weights, laid out for scoring, and the step from scores to decisions."""

from collections.abc import Callable

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, Ints, locked, log
from probmodels.compiled.direct import direct
from probmodels.errors import ImpossibleError
from probmodels.naive_bayes.bags import ALL_ONES, Bags, Weighting, one_document_weigher
from probmodels.naive_bayes.labels import Doc
from probmodels.naive_bayes.products import kernel_for, product
from probmodels.naive_bayes.sums import Sums
from probmodels.naive_bayes.variants import Variant
from probmodels.protocols import Smoother
from probmodels.tokenizers import Encoded


@attrs.frozen(eq=False)
class Scorer:
    """Tables are (words, labels), over every counted word: one that is not kept has a zero row.

    ``required`` is None unless an unsmoothed Bernoulli model has words that a label never lacks.
    """

    weighting: Weighting
    kept: Bools
    weights: Floats
    bias: Floats
    required: Floats | None

    @staticmethod
    def of(
        sums: Sums, kept: Bools, variant: Variant, smoother: Smoother, log_prior: Floats
    ) -> "Scorer":
        words, idf = kept_counts(sums, kept, variant)
        linear = variant.linear(words, sums.documents, smoother)
        weights = linear.weights
        if idf is not None:
            weights *= idf[:, np.newaxis]
        required = None if linear.required is None else _spread(linear.required, kept)
        bias = log_prior + linear.bias
        return Scorer(variant.weighting, kept, _spread(weights, kept), bias, required)

    def scores(self, bags: Bags) -> Floats:
        """(documents, labels), from raw counts."""
        return self.weighed_scores(bags.weighed(self.weighting))

    def weighed_scores(self, bags: Bags) -> Floats:
        scores, _ = product(bags, self.weights, self.bias)
        if self.required is not None:
            lacking, _ = product(bags, self.required, -self.required.sum(axis=0))
            scores[lacking < 0] = -np.inf
        return scores

    def best(self, bags: Bags, start: int) -> Ints:
        """``best_labels(self.scores(bags), start)``, without the table."""
        if self.required is not None:
            return best_labels(self.scores(bags), start)
        _, best = product(bags.weighed(self.weighting), self.weights, self.bias, keep_scores=False)
        _require_possible(best < 0, start)
        return best

    def one_text_decider(self, read: Callable[[Doc], Encoded]) -> Callable[[Doc], int]:
        """``best`` for one text at a time. It reuses its buffers, so threads cannot share it."""
        table, bias, has_required = self.weights.ravel(), self.bias, self.required is not None
        scores, best = np.empty((1, len(bias))), np.empty(1, np.int64)
        nothing = np.empty(0, np.int32), np.zeros(2, np.int64), ALL_ONES
        multiply = direct(kernel_for(len(bias)), *nothing, table, bias, scores, best)
        weigh = None if self.weighting.is_plain else one_document_weigher(self.weighting)

        def decide(text: Doc) -> int:
            tokens, span = read(text)
            if weigh is None:
                multiply(tokens, span, ALL_ONES, table, bias, scores, best)
            else:
                multiply(*weigh(tokens, span), table, bias, scores, best)
            if (column := best.item()) < 0 or has_required:
                return self.best(Bags(tokens[: span[1]], span), 0).item()
            return column

        return decide


def kept_counts(sums: Sums, kept: Bools, variant: Variant) -> tuple[Floats, Floats | None]:
    """What the smoother sees, and the IDF that went into it."""
    words = sums.words if kept.all() else sums.words.compress(kept, axis=1)
    if not variant.idf or sums.document_frequency is None:
        return words, None
    holders = np.minimum(sums.document_frequency[kept], total := sums.documents.sum())
    idf = 1 + log((1 + total) / (1 + holders))
    return words * idf, idf


def _spread(table: Floats, kept: Bools) -> Floats:
    if len(table) == len(kept):
        return locked(table)
    spread = np.zeros((len(kept), table.shape[1]))
    spread[kept] = table
    return locked(spread)


def best_labels(scores: Floats, start: int = 0) -> Ints:
    """Each row's best column, the first on a tie. ``start`` numbers the rows in errors."""
    best: Ints = scores.argmax(axis=1)
    _require_possible(scores[np.arange(len(best)), best] == -np.inf, start)
    return best


def posteriors(scores: Floats, temperature: float, start: int = 0) -> Floats:
    """Probabilities in proportion to exp(score / temperature)."""
    return tempered(scores, best_labels(scores, start), temperature)


def tempered(scores: Floats, best: Ints, temperature: float) -> Floats:
    peaks = scores[np.arange(len(scores)), best]
    with np.errstate(under="ignore", over="ignore"):
        weights = scores - peaks[:, np.newaxis]
        weights /= temperature
        np.exp(weights, out=weights)
        weights /= np.einsum("dl->d", weights)[:, np.newaxis]  # Faster than sum on short rows.
    return weights


def _require_possible(impossible: Bools, start: int) -> None:
    if impossible.any():
        raise ImpossibleError(
            f"text {start + impossible.argmax()} has probability 0 under every label. "
            "Smoothing prevents this: train with a smoother such as AddLambda(1.0)"
        )
