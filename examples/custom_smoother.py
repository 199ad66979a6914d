"""A smoother of your own is any function from counts to probabilities along the last axis."""

from pathlib import Path

import numpy as np

from probmodels import Smoother
from probmodels.arrays import Floats, normalize
from probmodels.files import read_parallel
from probmodels.naive_bayes import cross_validate
from probmodels.smoothers import AddLambda, WittenBell


def square_root(counts: Floats) -> Floats:
    """Flatten the counts, so that a few common words do not take most of the probability."""
    return normalize(np.sqrt(counts + 0.25))


sample = Path(__file__).resolve().parent.parent / "data" / "airline"
texts, labels = read_parallel(sample / "train_data.txt", sample / "train_labels.txt").lists()

smoothers: dict[str, Smoother] = {
    "add one": AddLambda(1.0),
    "Witten-Bell": WittenBell(),
    "square root": square_root,
}
for name, smoother in smoothers.items():
    result = cross_validate(texts, labels, smoother=smoother)
    print(f"{name:12} accuracy {result.accuracy:.1%}, log loss {result.log_loss:.3f}")
