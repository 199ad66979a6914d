"""Part-of-speech tagging, and other labelling of words in sequence."""

from probmodels.evaluation import Confusion
from probmodels.tagging.counts import TagCounts
from probmodels.tagging.evaluation import TaggerEvaluation
from probmodels.tagging.model import Tagger, Tagging

__all__ = ["Confusion", "TagCounts", "Tagger", "TaggerEvaluation", "Tagging"]
