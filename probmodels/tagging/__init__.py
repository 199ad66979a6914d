"""Part-of-speech tagging, and other labelling of words in sequence."""

from probmodels.evaluation import Confusion
from probmodels.tagging.counts import TagCounts
from probmodels.tagging.entities import Span
from probmodels.tagging.evaluation import SpanScore, TaggerEvaluation
from probmodels.tagging.model import Tagger, Tagging

__all__ = ["Confusion", "Span", "SpanScore", "TagCounts", "Tagger", "TaggerEvaluation", "Tagging"]
