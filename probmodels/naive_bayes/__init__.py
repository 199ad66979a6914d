"""Naive Bayes classifiers of texts and of tables."""

from importlib import import_module
from typing import TYPE_CHECKING

from probmodels.naive_bayes.candidates import Candidate
from probmodels.naive_bayes.correction import Correction
from probmodels.naive_bayes.counts import Counts
from probmodels.naive_bayes.curves import Curve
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
from probmodels.naive_bayes.multilabel.evaluation import MultiLabelEvaluation
from probmodels.naive_bayes.multilabel.model import MultiLabelNaiveBayes
from probmodels.naive_bayes.priors import Prior
from probmodels.naive_bayes.reports import MultiLabelTuning, Progress, Trial, Tuning
from probmodels.naive_bayes.tuning import tune
from probmodels.naive_bayes.validation import cross_validate

__all__ = [
    "Bernoulli",
    "Bins",
    "Candidate",
    "Complement",
    "Contribution",
    "Correction",
    "Costs",
    "Counts",
    "Curve",
    "DocumentCounts",
    "Evaluation",
    "EventModel",
    "Explanation",
    "Linear",
    "MixedNaiveBayes",
    "MultiLabelEvaluation",
    "MultiLabelNaiveBayes",
    "MultiLabelTuning",
    "Multinomial",
    "NaiveBayes",
    "Prior",
    "Progress",
    "ReliabilityBin",
    "TableTuning",
    "Trial",
    "Tuning",
    "Variant",
    "Weighting",
    "cross_validate",
    "tune",
    "tune_table",
    "unzip",
]

if TYPE_CHECKING:
    from probmodels.naive_bayes.mixed import Bins, MixedNaiveBayes, TableTuning, tune_table
else:

    def __getattr__(name: str) -> object:
        """Tables need the emissions, which would add 40 ms to every program that has only text."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.mixed"), name)
