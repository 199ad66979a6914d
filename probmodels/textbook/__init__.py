"""Thin views over the library, in the form that courses use."""

from probmodels.textbook.hmm import forward, viterbi
from probmodels.textbook.naive_bayes import (
    estimate_pi,
    estimate_theta,
    multinomial_log_probability,
    multinomial_probability,
    test,
    vocabulary,
)

__all__ = [
    "estimate_pi",
    "estimate_theta",
    "forward",
    "multinomial_log_probability",
    "multinomial_probability",
    "test",
    "viterbi",
    "vocabulary",
]
