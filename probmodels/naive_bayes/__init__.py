"""Naive Bayes text classification."""

from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.decisions import Costs
from probmodels.naive_bayes.document_counts import DocumentCounts, Weighting
from probmodels.naive_bayes.evaluation import Evaluation, ReliabilityBin
from probmodels.naive_bayes.event_models import (
    Bernoulli,
    Complement,
    EventModel,
    Linear,
    Multinomial,
    Variant,
)
from probmodels.naive_bayes.explanation import Contribution, Explanation
from probmodels.naive_bayes.labelled import unzip
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.tuning import Progress, Trial, Tuning, tune
from probmodels.naive_bayes.validation import cross_validate

__all__ = [
    "Bernoulli",
    "Candidate",
    "Complement",
    "Contribution",
    "Costs",
    "Counts",
    "DocumentCounts",
    "Evaluation",
    "EventModel",
    "Explanation",
    "Linear",
    "Multinomial",
    "NaiveBayes",
    "Prior",
    "Progress",
    "ReliabilityBin",
    "Trial",
    "Tuning",
    "Variant",
    "Weighting",
    "cross_validate",
    "tune",
    "unzip",
]
