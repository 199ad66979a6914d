"""Naive Bayes text classifiers and hidden Markov models."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from probmodels.files import load, save
    from probmodels.hmm import HMM, baum_welch
    from probmodels.naive_bayes import MixedNaiveBayes, MultiLabelNaiveBayes, NaiveBayes, tune
    from probmodels.protocols import Emission, Semiring, Smoother, Tokenizer, Transitions
    from probmodels.tagging import Tagger
    from probmodels.warming import warm_up

__version__ = "0.1.0"

__all__ = [
    "HMM",
    "Emission",
    "MixedNaiveBayes",
    "MultiLabelNaiveBayes",
    "NaiveBayes",
    "Semiring",
    "Smoother",
    "Tagger",
    "Tokenizer",
    "Transitions",
    "baum_welch",
    "load",
    "save",
    "tune",
    "warm_up",
]

_HOMES = {
    "files": ("load", "save"),
    "hmm": ("HMM", "baum_welch"),
    "naive_bayes": ("MixedNaiveBayes", "MultiLabelNaiveBayes", "NaiveBayes", "tune"),
    "protocols": ("Emission", "Semiring", "Smoother", "Tokenizer", "Transitions"),
    "tagging": ("Tagger",),
    "warming": ("warm_up",),
}

if not TYPE_CHECKING:  # Hidden from type checkers, so that they still catch a misspelt name.

    def __getattr__(name: str) -> object:
        """Import on first use: a program pays only for the models that it touches."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{home}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
