"""Pictures of models at work. Each draws on the Axes it is given, or on a new one, and returns it.

Needs the ``plot`` extra.
"""

from probmodels.errors import needs_extra

with needs_extra("plot"):
    from probmodels.plots.classifiers import (
        accuracy_by_coverage,
        confusion_matrix,
        contributions,
        precision_recall,
        reliability,
        roc,
    )
    from probmodels.plots.series import decoded_series
    from probmodels.plots.states import training_curve, trellis

__all__ = [
    "accuracy_by_coverage",
    "confusion_matrix",
    "contributions",
    "decoded_series",
    "precision_recall",
    "reliability",
    "roc",
    "training_curve",
    "trellis",
]
