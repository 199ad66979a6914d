"""A first guess at which steps share a state: k-means, on single steps or on stretches of them."""

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import fused_kernel
from probmodels.emissions.moments import diagonal_moments

_SAMPLE_PER_CLUSTER = 500
_ROUNDS = 10
_TRIALS = 4
_DIGITS = 5  # Errors are compared rounded, so that ties fall the same way in any units.


def standardized(points: Floats) -> Floats:
    """Each column at mean 0 and variance 1, so that units play no part. NaN stays."""
    whole = diagonal_moments(np.ascontiguousarray(points), np.ones((len(points), 1)))
    spreads = np.sqrt(whole.pooled_variances())
    scaled: Floats = (points - whole.means) / np.where(spreads > 0, spreads, np.inf)
    return scaled


def clustered(points: Floats, clusters: int, rng: np.random.Generator, window: int = 1) -> Ints:
    """A cluster for each of the ``standardized`` points.

    A ``window`` above 1 clusters stretches of that many steps by their level and spread, which
    finds lasting states that single steps do not tell apart.
    """
    if window > 1:
        return clustered(_stretches(points, window), clusters, rng).repeat(window)[: len(points)]
    limit = _SAMPLE_PER_CLUSTER * clusters
    sample = points if len(points) <= limit else points[rng.integers(len(points), size=limit)]
    return _nearest(points, _centres(np.nan_to_num(sample), clusters, rng))[0]


def explained(points: Floats, sides: Ints) -> float:
    """How much a split into sides 0 and 1 lowers the points' sum of squares."""
    filled = np.nan_to_num(points)
    parts = [part for side in (0, 1) if len(part := filled[sides == side])]
    mean = filled.mean(axis=0)
    return float(sum(len(part) * np.square(part.mean(axis=0) - mean).sum() for part in parts))


def _stretches(points: Floats, window: int) -> Floats:
    starts = np.arange(0, len(points), window)
    filled = np.nan_to_num(points)
    sizes = np.maximum(np.add.reduceat(~np.isnan(points), starts, dtype=np.float64), 1.0)
    levels = np.add.reduceat(filled, starts) / sizes
    spreads = np.add.reduceat(filled * filled, starts) / sizes - levels * levels
    return np.hstack([levels, np.sqrt(np.maximum(spreads, 0.0))])


def _centres(points: Floats, clusters: int, rng: np.random.Generator) -> Floats:
    """Lloyd's iteration from a greedy k-means++ seeding."""
    centres = points[rng.integers(len(points), size=clusters)]
    distances = _nearest(points, centres[:1])[1]
    for cluster in range(1, clusters):
        cumulative = distances.cumsum()
        picks = cumulative.searchsorted(rng.random(_TRIALS) * cumulative[-1])
        left = [np.minimum(distances, _nearest(points, points[[pick]])[1]) for pick in picks]
        best = np.mean(left, axis=1).round(_DIGITS).argmin()
        centres[cluster], distances = points[picks[best]], left[best]
    for _ in range(_ROUNDS):
        labels = _nearest(points, centres)[0]
        sizes = np.bincount(labels, minlength=clusters)[:, None]
        sums = np.transpose([np.bincount(labels, column, clusters) for column in points.T])
        moved = np.divide(sums, sizes, out=centres.copy(), where=sizes > 0)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def _nearest(points: Floats, centres: Floats) -> tuple[Ints, Floats]:
    labels, distances = np.empty(len(points), np.int64), np.empty(len(points))
    _assign(np.ascontiguousarray(points), centres, labels, distances)
    return labels, distances


@fused_kernel
def _assign(points: Floats, centres: Floats, labels: Ints, distances: Floats) -> None:
    for step in range(len(points)):
        label, least = 0, np.inf
        for cluster in range(len(centres)):
            distance = 0.0
            for axis in range(points.shape[1]):
                gap = points[step, axis] - centres[cluster, axis]
                distance += gap * gap if gap == gap else 0.0
            label = cluster if distance < least else label
            least = min(distance, least)
        labels[step], distances[step] = label, least
