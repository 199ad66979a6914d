"""Hidden Markov models: inference, streaming and training."""

from probmodels.hmm.fitting import fit_hmm
from probmodels.hmm.model import HMM
from probmodels.hmm.results import Backward, Decoding, Forward, Sample, Segment
from probmodels.hmm.selection import Selection, choose_states
from probmodels.hmm.streaming import Filter
from probmodels.hmm.supervised import train_supervised
from probmodels.hmm.training import Fit, Progress, baum_welch

__all__ = [
    "HMM",
    "Backward",
    "Decoding",
    "Filter",
    "Fit",
    "Forward",
    "Progress",
    "Sample",
    "Segment",
    "Selection",
    "baum_welch",
    "choose_states",
    "fit_hmm",
    "train_supervised",
]
