"""Naive Bayes text classification."""

from probmodels.naive_bayes.bags import DocumentCounts, Weighting
from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.evaluation import Evaluation, ReliabilityBin
from probmodels.naive_bayes.explanation import Contribution, Explanation
from probmodels.naive_bayes.labels import unzip
from probmodels.naive_bayes.model import NaiveBayes
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.tuning import Progress, Trial, Tuning, tune
from probmodels.naive_bayes.validation import cross_validate
from probmodels.naive_bayes.variants import Bernoulli, Complement, Multinomial, Variant

__all__ = [
    "Bernoulli",
    "Candidate",
    "Complement",
    "Contribution",
    "Counts",
    "DocumentCounts",
    "Evaluation",
    "Explanation",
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
