"""Naive Bayes on tables of numbers, categories and text."""

from probmodels.naive_bayes.mixed.families import Bins, ColumnFamily
from probmodels.naive_bayes.mixed.model import MixedNaiveBayes
from probmodels.naive_bayes.mixed.rows import Tabular
from probmodels.naive_bayes.mixed.tuning import TableTuning, tune_table

__all__ = ["Bins", "ColumnFamily", "MixedNaiveBayes", "TableTuning", "Tabular", "tune_table"]
