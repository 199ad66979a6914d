"""Hidden Markov models: inference, streaming and training."""

from probmodels.hmm.evaluation import StateEvaluation
from probmodels.hmm.fitting import fit_hmm
from probmodels.hmm.forecasting import Forecast
from probmodels.hmm.model import HMM
from probmodels.hmm.results import Backward, Decoding, Forward, Sample, Segment
from probmodels.hmm.selection import Selection, choose_states
from probmodels.hmm.streaming import Filter
from probmodels.hmm.summary import Summary, summarize
from probmodels.hmm.supervised import train_supervised
from probmodels.hmm.training import Fit, Progress, baum_welch
from probmodels.hmm.uncertainty import Estimate
from probmodels.tables import split_sequences

__all__ = [
    "HMM",
    "Backward",
    "Decoding",
    "Estimate",
    "Filter",
    "Fit",
    "Forecast",
    "Forward",
    "Progress",
    "Sample",
    "Segment",
    "Selection",
    "StateEvaluation",
    "Summary",
    "baum_welch",
    "choose_states",
    "fit_hmm",
    "split_sequences",
    "summarize",
    "train_supervised",
]
