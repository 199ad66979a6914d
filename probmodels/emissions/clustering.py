"""A first guess at which steps share a state: k-means, on single steps or on stretches of them."""

import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.compiled import fused_kernel
from probmodels.emissions.moments import diagonal_moments

_SAMPLE_PER_CLUSTER = 500
_ROUNDS = 10
_TRIALS = 4
_CLEARLY_LESS = 1 - 1e-5  # So that ties fall the same way in any units.
_NEAREST_SHARE = 0.02


def standardized(points: Floats) -> Floats:
    """Each column at mean 0 and variance 1, so that units play no part. NaN stays."""
    whole = diagonal_moments(np.ascontiguousarray(points), np.ones((len(points), 1)))
    spreads = np.sqrt(whole.pooled_variances())
    scaled: Floats = (points - whole.means) / np.where(spreads > 0, spreads, np.inf)
    return scaled


def remoteness(points: Floats) -> Floats:
    """The log distance of ``standardized`` points from their median, which shows their spread."""
    gaps = np.abs(points - _quantile(points, 0.5))
    logs: Floats = np.log(gaps + (_quantile(gaps, _NEAREST_SHARE) + 1e-6))
    return logs


def _quantile(points: Floats, share: float) -> Floats:
    places = (share * (points == points).sum(axis=0)).astype(np.int64)
    quantiles: Floats = np.sort(points, axis=0)[places, np.arange(len(places))]
    return quantiles


def clustered(points: Floats, clusters: int, rng: np.random.Generator, window: int = 1) -> Ints:
    """A cluster for each of the ``standardized`` points. NaN is missing.

    A ``window`` above 1 clusters stretches of that many steps by their level and spread, which
    finds lasting states that single steps do not tell apart.
    """
    if window > 1:
        return clustered(_stretches(points, window), clusters, rng).repeat(window)[: len(points)]
    limit, points = _SAMPLE_PER_CLUSTER * clusters, np.ascontiguousarray(points)
    sample = points if len(points) <= limit else points[rng.integers(len(points), size=limit)]
    sample, labels = np.where(sample == sample, sample, 0.0), np.empty(len(points), np.int64)
    centres, sums = np.empty((clusters, points.shape[1])), np.empty((clusters, points.shape[1] + 1))
    draws, distances = rng.random((clusters, _TRIALS)), np.full(len(sample), np.inf)
    _k_means(points, sample, draws, distances, centres, sums, labels)
    return labels


def split_gain(points: Floats, sides: Ints) -> float:
    """The log-likelihood that Gaussian points gain by a split into sides 0 and 1."""
    weights = np.array([1.0 - sides, sides, np.ones(len(sides))]).T.copy()
    found = diagonal_moments(np.ascontiguousarray(points), weights)
    # A few steps' worth of the whole's variance keeps a side of equal values from gaining all.
    whole = found.scatter[2] / (found.weights[2] + 1) + 1e-12
    fits = -0.5 * (found.weights * np.log((found.scatter + whole) / (found.weights + 1))).sum(1)
    return float(fits[0] + fits[1] - fits[2])


def _stretches(points: Floats, window: int) -> Floats:
    starts, present = np.arange(0, len(points), window), points == points
    filled = np.where(present, points, 0.0)
    sizes = np.maximum(np.add.reduceat(present, starts, dtype=np.float64), 1.0)
    levels = np.add.reduceat(filled, starts) / sizes
    spreads = np.add.reduceat(filled * filled, starts) / sizes - levels * levels
    return np.hstack([levels, np.sqrt(np.maximum(spreads, 0.0))])


@fused_kernel
def _k_means(
    points: Floats,
    sample: Floats,
    draws: Floats,
    distances: Floats,
    centres: Floats,
    sums: Floats,
    labels: Ints,
) -> None:
    """Lloyd's iteration on the ``sample``, from a greedy k-means++ seeding."""
    for cluster in range(len(centres)):
        seed = int(draws[0, 0] * len(sample))
        if cluster:
            seed = _best_seed(sample, distances, draws[cluster])
        for axis in range(sample.shape[1]):
            centres[cluster, axis] = sample[seed, axis]
        for step in range(len(sample)):
            distances[step] = min(distances[step], _distance(sample, step, sample, seed))
    for _ in range(_ROUNDS):
        if not _recentred(sample, centres, sums):
            break
    for step in range(len(points)):
        labels[step] = _nearest(points, step, centres)


def _best_seed(points: Floats, distances: Floats, draws: Floats) -> int:
    """Of some points drawn in proportion to their ``distances``, the one that most cuts those."""
    best, least, total = 0, np.inf, 0.0
    for step in range(len(points)):
        total += distances[step]
    for trial in range(len(draws)):
        seed, passed, left = 0, distances[0], 0.0
        while passed < draws[trial] * total and seed < len(points) - 1:
            seed += 1
            passed += distances[seed]
        for step in range(len(points)):
            left += min(distances[step], _distance(points, step, points, seed))
        if left < least * _CLEARLY_LESS:
            best, least = seed, left
    return best


def _recentred(points: Floats, centres: Floats, sums: Floats) -> bool:
    """Move each centre to the mean of its points. False if none moved."""
    axes, moved = points.shape[1], False
    for cluster in range(len(centres)):
        for axis in range(axes + 1):
            sums[cluster, axis] = 0.0
    for step in range(len(points)):
        cluster = _nearest(points, step, centres)
        sums[cluster, axes] += 1.0
        for axis in range(axes):
            sums[cluster, axis] += points[step, axis]
    for cluster in range(len(centres)):
        for axis in range(axes if sums[cluster, axes] else 0):
            mean = sums[cluster, axis] / sums[cluster, axes]
            moved |= mean != centres[cluster, axis]
            centres[cluster, axis] = mean
    return moved


def _nearest(points: Floats, step: int, centres: Floats) -> int:
    label, least = 0, np.inf
    for cluster in range(len(centres)):
        distance = _distance(points, step, centres, cluster)
        label = cluster if distance < least * _CLEARLY_LESS else label
        least = min(distance, least)
    return label


def _distance(points: Floats, step: int, others: Floats, other: int) -> float:
    total = 0.0
    for axis in range(points.shape[1]):
        gap = points[step, axis] - others[other, axis]
        total += gap * gap if gap == gap else 0.0
    return total
