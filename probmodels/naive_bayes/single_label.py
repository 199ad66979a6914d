"""How ``tune`` calibrates and judges a candidate when each text has one label."""

from collections.abc import Callable
from typing import Generic, cast

import attrs
import numpy as np

from probmodels.arrays import Floats
from probmodels.labels import Label
from probmodels.naive_bayes.calibration import HeldOut, blend
from probmodels.naive_bayes.candidates import Candidate, or_blind_guess
from probmodels.naive_bayes.decisions import CostPairs, Decider, posteriors
from probmodels.naive_bayes.evaluation import Evaluation
from probmodels.naive_bayes.event_models import weighting_of
from probmodels.naive_bayes.folds import Evidence, Folds
from probmodels.naive_bayes.labelled import Doc
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.priors import Prior, calibrated_log_prior, log_prior, settled
from probmodels.naive_bayes.thresholds import macro_f1_costs
from probmodels.naive_bayes.validation import Tokenized, evaluation_of, scorer_of
from probmodels.protocols import Tokenizer


@attrs.frozen(eq=False)
class SingleLabel(Generic[Label, Doc]):
    """``costs`` are given, or None for those that do best by macro F1."""

    folds: Folds[Label, Doc]
    evidence: Evidence
    fit_offsets: bool
    costs: CostPairs[Label] | None

    def tokenized(self, tokenizer: Tokenizer[Doc]) -> Tokenized[Label, Doc]:
        return Tokenized(self.folds, tokenizer)

    def held_out(self, corpus: Tokenized[Label, Doc], some: list[Candidate[Doc]]) -> list[HeldOut]:
        """Held-out labels follow the corpus, so calibrating on them would undo any other prior."""
        return corpus.held_out_scores([attrs.evolve(each, prior=None) for each in some], scorer_of)

    def judged(
        self, corpus: Tokenized[Label, Doc], candidate: Candidate[Doc], held_out: HeldOut
    ) -> tuple[Evaluation[Label], Callable[[], NaiveBayes[Label, Doc]]]:
        folds, svm, parts = self.folds, None, [held_out]
        if candidate.correction:
            svm = corpus.discriminant(weighting_of(candidate.variant), candidate.correction)
            parts += svm.held_out
        (temperature, offsets), factors = blend(parts, self.evidence, self.fit_offsets)
        shifts = offsets + self._prior(candidate, temperature, bool(svm or offsets.any()))
        scores = sum((k * part.scores for k, part in zip(factors, parts, strict=True)), shifts)
        scores, costs = or_blind_guess(scores), self.costs
        if costs is None:
            probabilities = posteriors(scores, temperature)
            costs = macro_f1_costs(probabilities, folds.held_out_truth, folds.labels)

        def trained() -> NaiveBayes[Label, Doc]:
            return attrs.evolve(
                candidate.model(corpus.counts(candidate.variant)),
                temperature=temperature,
                offsets=offsets if offsets.any() else (),
                costs=costs,
                correction=None
                if svm is None
                else svm.correction(factors[1:], folds.labels, corpus.whole.vocabulary),
            )

        decider = Decider(folds.labels, temperature, costs)
        return evaluation_of(folds, scores, decider, self.evidence.weights), trained

    def _prior(self, candidate: Candidate[Doc], temperature: float, knows_sizes: bool) -> Floats:
        """What the candidate's prior adds to scores that were made without it."""
        labels, sizes = self.folds.labels, np.bincount(self.folds.truth).astype(np.float64)
        prior, variant = settled(cast(Prior[Label], candidate.prior), labels), candidate.variant
        wanted = calibrated_log_prior(prior, variant, labels, sizes, temperature, knows_sizes)
        return wanted - log_prior(None, variant, labels, sizes)
