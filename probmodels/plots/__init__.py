"""Pictures of models at work. Each draws on the Axes it is given, or on a new one, and returns it.

Needs the ``plot`` extra.
"""

from probmodels.errors import needs_extra

with needs_extra("plot"):
    from probmodels.plots.checking import fitted_densities, forecast_fan, residual_check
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
    from probmodels.plots.transitions import transition_curves

__all__ = [
    "accuracy_by_coverage",
    "confusion_matrix",
    "contributions",
    "decoded_series",
    "fitted_densities",
    "forecast_fan",
    "precision_recall",
    "reliability",
    "residual_check",
    "roc",
    "training_curve",
    "transition_curves",
    "trellis",
]
