"""Checkers for plugin authors. Each returns quietly, or raises a ``PluginError`` that explains."""

from probmodels.testing.parts import check_emission, check_transitions
from probmodels.testing.semirings import check_semiring
from probmodels.testing.smoothers import check_smoother
from probmodels.testing.tokenizers import check_tokenizer

__all__ = [
    "check_emission",
    "check_semiring",
    "check_smoother",
    "check_tokenizer",
    "check_transitions",
]
