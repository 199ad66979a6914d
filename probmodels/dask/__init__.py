"""Training and prediction over Dask collections, on any scheduler. Needs the ``dask`` extra."""

from probmodels.errors import needs_extra

with needs_extra("dask"):
    from probmodels.dask.classifier import predict, predict_proba, train
    from probmodels.dask.hmm import baum_welch

__all__ = ["baum_welch", "predict", "predict_proba", "train"]
