"""How ``tune`` calibrates and judges a candidate when a text can have several labels."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain
from typing import Generic

import attrs
import numpy as np

from probmodels.arrays import Bools, Floats, log
from probmodels.errors import InputError
from probmodels.labels import Label, LabelIndex
from probmodels.naive_bayes.calibration import HeldOut, blend
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.event_models import weighting_of
from probmodels.naive_bayes.folds import Evidence, Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.multilabel.evaluation import MultiLabelEvaluation, logistic
from probmodels.naive_bayes.multilabel.label_sets import (
    Row,
    checked_sets,
    labels_of,
    memberships,
    rows_for,
)
from probmodels.naive_bayes.multilabel.model import MultiLabelNaiveBayes, given_labels
from probmodels.naive_bayes.thresholds import f1_thresholds
from probmodels.naive_bayes.trials import tested
from probmodels.naive_bayes.validation import Tokenized
from probmodels.protocols import Tokenizer

_ENOUGH_PAIRS = 40_000
_OFFSET_PRECISION = 2.0  # Of the prior that holds a label's own offset near 0.
_OFFSET_STEPS = 6


@attrs.frozen(eq=False)
class MultiLabel(Generic[Label, Doc]):
    """``members`` is (texts, rows of the counts). ``votes`` weigh the held-out texts."""

    folds: Folds[Row[Label], Doc]
    members: Bools
    votes: Floats
    fit_offsets: bool
    by_label: bool

    @staticmethod
    def of(
        texts: Iterable[Doc],
        label_sets: Iterable[Iterable[Label]],
        folds: int | Iterable[Hashable] | None,
        seed: int,
        *options: bool,
    ) -> "MultiLabel[Label, Doc]":
        """Folds are stratified by whole sets of labels."""
        sets = list(checked_sets(label_sets))
        rows = rows_for(chain.from_iterable(sets))
        if len(rows) == 1:
            raise InputError("no training document has a label")
        corpus = tested(Folds.of(texts, sets, folds, seed), len(rows) - 1, folds is not None)
        members = np.zeros((len(sets), len(rows)), np.bool_)
        members[:, 1:][memberships(sets, LabelIndex(labels_of(rows)))] = True
        first = np.zeros(len(sets), np.int64)
        by_row = Folds(corpus.texts, rows, first, corpus.held_out, corpus.groups)
        return MultiLabel(
            by_row, members, corpus.votes()[np.concatenate(corpus.held_out)], *options
        )

    def tokenized(self, tokenizer: Tokenizer[Doc]) -> Tokenized[Row[Label], Doc]:
        return Tokenized(self.folds, tokenizer, self.members)

    def held_out(
        self, corpus: Tokenized[Row[Label], Doc], some: list[Candidate[Doc]]
    ) -> list[HeldOut]:
        return corpus.held_out_scores(some, lambda each, counts: _model(each, counts)._scorer)

    def judged(
        self, corpus: Tokenized[Row[Label], Doc], candidate: Candidate[Doc], held_out: HeldOut
    ) -> tuple[MultiLabelEvaluation[Label], Callable[[], MultiLabelNaiveBayes[Label, Doc]]]:
        """All labels share a temperature and the correction's factor, since most have few texts."""
        labels = labels_of(self.folds.labels)
        truth = self.members[np.concatenate(self.folds.held_out), 1:]
        # The prior is weighed apart from the words, since only they are overconfident.
        prior = np.where(np.isfinite(held_out.empty) & self.fit_offsets, held_out.empty, 0.0)
        svm, parts = None, [HeldOut(held_out.scores - prior, held_out.empty - prior)]
        if candidate.correction:
            svm = corpus.discriminant(weighting_of(candidate.variant), candidate.correction)
            parts += (HeldOut(scores[:, 1:], empty[1:]) for scores, empty in svm.held_out)
        if self.fit_offsets:
            sizes = self.members[:, 1:].sum(axis=0)
            odds = log(sizes / (len(self.members) + 1 - sizes))
            parts.append(HeldOut(np.broadcast_to(odds, truth.shape), odds))
        temperature, shift, factors = self._blended(parts, truth)
        logits = sum((k * part.scores for k, part in zip(factors, parts, strict=True)), shift)
        logits /= temperature
        offsets = np.zeros(len(labels))
        if self.fit_offsets:
            logits += (own := self._own_offsets(logits, truth))
            offsets = shift + factors[-1] * odds - prior + temperature * own
        thresholds = f1_thresholds(logistic(logits), truth, self.by_label)
        at_least_one = bool(self.members.any(axis=1).all())

        def trained() -> MultiLabelNaiveBayes[Label, Doc]:
            correction = None
            if svm is not None:
                own = factors[1 : 1 + len(svm.held_out)]
                correction = svm.correction(own, labels, corpus.whole.vocabulary)
            return attrs.evolve(
                _model(candidate, corpus.counts(candidate.variant)),
                at_least_one=at_least_one,
                thresholds=thresholds,
                offsets=offsets if self.fit_offsets else (),
                temperature=temperature,
                correction=correction,
            )

        given = given_labels(logits, thresholds, at_least_one)
        outcomes = logits, given, np.divmod(np.flatnonzero(truth), len(labels))
        return MultiLabelEvaluation.of(LabelIndex(labels), [outcomes]), trained

    def _blended(self, parts: list[HeldOut], truth: Bools) -> tuple[float, Floats, Floats]:
        """A temperature, a shift and each part's factor, with each (text, label) as a yes or no."""
        scores = np.where(np.isfinite(parts[0].scores), parts[0].scores, np.nan)
        weights = self.votes[:, np.newaxis] * ~np.isnan(scores)
        if scores.size > 2 * _ENOUGH_PAIRS:
            # Nearly all pairs are an easy no, so a sample of those stands for the rest.
            ranked = parts[int(len(parts) > 2)].scores  # By an SVM, if there is one.
            easy = ~truth & (
                ranked < np.partition(ranked, -_ENOUGH_PAIRS, axis=None)[-_ENOUGH_PAIRS]
            )
            share = _ENOUGH_PAIRS / scores.size
            weights[easy] *= (np.random.default_rng(0).random(easy.sum()) < share) / share
        chosen = weights > 0
        answers, weights = truth[chosen].astype(np.int64), weights[chosen]
        pairs = [
            HeldOut(np.outer(part.scores[chosen], [0, 1]), np.array([0, _middle(part.empty)]))
            for part in parts
        ]
        evidence = Evidence(answers, weights, np.bincount(answers, weights, 2).astype(np.float64))
        (temperature, offsets), factors = blend(pairs, evidence, self.fit_offsets)
        return temperature, np.diff(offsets), factors

    def _own_offsets(self, logits: Floats, truth: Bools) -> Floats:
        """What each label's log odds still lack, by Newton's method with short steps."""
        offsets, testable = np.zeros(truth.shape[1]), np.isfinite(logits)
        for _ in range(_OFFSET_STEPS):
            chances = logistic(logits + offsets)
            slopes = self.votes @ ((chances - truth) * testable) + _OFFSET_PRECISION * offsets
            curvatures = self.votes @ (chances * (1 - chances)) + _OFFSET_PRECISION
            offsets -= np.clip(slopes / curvatures, -1, 1)
        return offsets


def _middle(scores: Floats) -> float:
    return float(np.median(finite)) if len(finite := scores[np.isfinite(scores)]) else 0.0


def _model(
    candidate: Candidate[Doc], counts: Counts[Row[Label]]
) -> MultiLabelNaiveBayes[Label, Doc]:
    if candidate.prior is not None:
        raise InputError("with multilabel=True a candidate takes no prior: set thresholds instead")
    settings = candidate.tokenizer, candidate.smoother, candidate.variant
    return MultiLabelNaiveBayes(counts, *settings, candidate.min_count, candidate.max_words)
