"""Pictures of models at work. Each draws on the Axes it is given, or on a new one, and returns it.

Needs the ``plot`` extra.
"""

from probmodels.errors import needs_extra

with needs_extra("plot"):
    from probmodels.plots.classifiers import confusion_matrix, contributions, reliability
    from probmodels.plots.series import decoded_series
    from probmodels.plots.states import training_curve, trellis

__all__ = [
    "confusion_matrix",
    "contributions",
    "decoded_series",
    "reliability",
    "training_curve",
    "trellis",
]
