"""Why a text got its label, and which words speak for each label."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Generic, NamedTuple

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.checks import require_whole
from probmodels.display import Cell, html_table, printable, text_table
from probmodels.labels import Label, place_of
from probmodels.naive_bayes.document_counts import DocumentCounts
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.products import rows_of
from probmodels.naive_bayes.scorer import Scorer
from probmodels.naive_bayes.words import Sources, sources
from probmodels.tokenizers import tokenize

_ROWS_SHOWN = 20
_TINY = 1e-300
_HEADER = ("token", "occurrences", "share")


class Contribution(NamedTuple):
    """A word's part in a decision, over all its occurrences. Positive favours the label."""

    token: str
    occurrences: int
    share: float


@attrs.frozen(repr=False)
class Explanation(Generic[Label]):
    """``margin``, log(P(``label``) / P(``rival``)), is ``baseline`` plus the shares.

    All are log odds of the probabilities that ``predict_proba`` gives, so after any temperature.
    ``baseline`` is the margin of an empty text: the prior, any offsets and, for ``Bernoulli``, the
    absence of every word. ``contributions`` come largest first, whatever their sign. ``skipped``
    holds the words that gave no token of the vocabulary. ``margin`` is negative for one of several
    labels that is more likely absent.
    """

    label: Label
    rival: Label
    probability: float
    margin: float
    baseline: float
    contributions: tuple[Contribution, ...]
    skipped: tuple[str, ...]

    @property
    def rival_probability(self) -> float:
        if self.probability < _TINY:  # Only a yes or no can be explained at such odds.
            return 1.0
        return self.probability * math.exp(-self.margin)

    def __repr__(self) -> str:
        return f"{printable(self._caption())}\n{text_table(_HEADER, self._rows())}{self._footer()}"

    def _repr_html_(self) -> str:
        return html_table(
            self._caption() + self._footer().replace("\n", ". "), _HEADER, self._rows()
        )

    def _caption(self) -> str:
        return (
            f"{self.label} (probability {self.probability:.3f}) "
            f"{'trails' if self.margin < 0 else 'leads'} {self.rival} "
            f"({self.rival_probability:.3f}) by {abs(self.margin):.4f} in log odds"
        )

    def _rows(self) -> list[Sequence[Cell]]:
        rows: list[Sequence[Cell]] = list(self.contributions[:_ROWS_SHOWN])
        if rest := self.contributions[_ROWS_SHOWN:]:
            _, occurrences, shares = zip(*rest, strict=True)
            rows.append((f"({len(rest):,} more)", sum(occurrences), sum(shares)))
        return [*rows, ("(baseline)", "", self.baseline)]

    def _footer(self) -> str:
        if not self.skipped:
            return ""
        more = len(self.skipped) - _ROWS_SHOWN
        shown = printable(", ".join(self.skipped[:_ROWS_SHOWN]))
        return f"\nSkipped: {shown}" + (f" and {more:,} more" if more > 0 else "")


def explain(
    scorer: Scorer[Label, Doc],
    text: Doc,
    against: Label | None,
    by_token: bool = False,
    column: int | None = None,
) -> Explanation[Label]:
    """Of the label in ``column``, which by default is the most probable."""
    tokens = tokenize(scorer.tokenizer, text)
    ids = scorer.vocabulary.ids(tokens)
    counted = ids[ids >= 0]
    raw = DocumentCounts(counted, np.array([0, len(counted)]), len(scorer.kept))
    scores = scorer.scores(raw)
    [probabilities] = scorer.decider.probabilities(scores)
    best = int(scores.argmax()) if column is None else column
    others = [other for other in np.argsort(-scores[0], kind="stable").tolist() if other != best]
    rival = (others or [best])[0] if against is None else place_of(against, scorer.labels)

    weighed = raw.gathered().weighed(scorer.weighting)
    blocks = rows_of(scorer.weights, weighed.indices, len(scorer.labels))
    shares = weighed.data * np.concatenate([rows[:, best] - rows[:, rival] for rows in blocks])
    shares /= scorer.temperature
    baseline = 0.0 if rival == best else scorer.bias[best] - scorer.bias[rival]
    required = scorer.required
    if required is not None and required[weighed.indices, rival].sum() < required[:, rival].sum():
        baseline = np.inf  # The text lacks a word that the rival always has.

    spelling = dict(zip(ids.tolist(), tokens, strict=True))
    pairs = zip(weighed.indices.tolist(), shares.tolist(), strict=True)
    found = Sources(Counter(tokens), {}) if by_token else sources(scorer.tokenizer, text, tokens)
    used = found.shares({spelling[word]: share for word, share in pairs if scorer.kept[word]})
    ranked = sorted(used, key=lambda word: -abs(used[word]))
    return Explanation(
        label=scorer.labels[best],
        rival=scorer.labels[rival],
        probability=float(probabilities[best]),
        margin=float((scores[0, best] - scores[0, rival]) / scorer.temperature),
        baseline=float(baseline / scorer.temperature),
        contributions=tuple(
            Contribution(word, found.words[word] or 1, used[word]) for word in ranked
        ),
        skipped=tuple(word for word in found.words if word not in used),
    )


def informative_words(
    scorer: Scorer[Label, Doc], documents: Floats, count: int
) -> dict[Label, list[tuple[str, float]]]:
    require_whole(count, "count", 0)
    informative, kept = {}, np.flatnonzero(scorer.kept)
    blocks = rows_of(scorer.weights, kept, len(scorer.labels))
    leaders, leads = map(
        np.concatenate, zip(*(_leads(rows, documents) for rows in blocks), strict=True)
    )
    order = np.argsort(leaders.astype(np.min_scalar_type(len(documents))), kind="stable")
    cuts = np.bincount(leaders, minlength=len(documents)).cumsum()[:-1]
    for label, own in zip(scorer.labels, np.split(order, cuts), strict=True):
        top = own[leads[own] > 0]
        if len(top) > count > 0:
            top = top[leads[top] >= np.partition(leads[top], -count)[-count]]
        top = top[np.argsort(-leads[top], kind="stable")[:count]]
        words = [scorer.vocabulary[word] for word in kept[top].tolist()]
        log_odds = leads[top] / scorer.temperature
        informative[label] = list(zip(words, log_odds.tolist(), strict=True))
    return informative


def _leads(weights: Floats, documents: Floats) -> tuple[Ints, Floats]:
    """For each row, the label of the highest weight, and how far that is above any other."""
    weights[:, documents == 0] = -np.inf
    words, leaders, leads = np.arange(len(weights)), weights.argmax(axis=1), np.zeros(len(weights))
    first, weights[words, leaders] = weights[words, leaders], -np.inf
    second = weights[words, weights.argmax(axis=1)]
    np.subtract(first, second, out=leads, where=(first > second) & (len(documents) > 1))
    return leaders, leads
