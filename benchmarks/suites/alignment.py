"""Forced alignment and CTC loss of a long recording, against loops in NumPy."""

import math
import resource
import runpy
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.harness import Row, compare
from probmodels.arrays import Floats, Ints
from probmodels.semirings import MaxProduct, SumProduct
from probmodels.trellis import Trellis

_EXAMPLE = Path(__file__).parents[2] / "examples" / "forced_alignment.py"
_FRAMES, _LABELS, _COLUMNS = 15_000, 5_850, 32


def run() -> Iterator[Row]:
    ctc_trellis: Callable[..., Trellis] = runpy.run_path(str(_EXAMPLE))["ctc_trellis"]
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(_FRAMES, _COLUMNS)), rng.integers(1, _COLUMNS, _LABELS)
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    work = f"Aligning {_FRAMES:,} frames to {_LABELS:,} labels"

    def align() -> Ints:
        return ctc_trellis(scores, labels, blank=0).best_path(MaxProduct()).path

    align()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    yield Row(f"{work}: the whole process's peak memory", peak / 1e6, ceiling=400, unit="MB")
    for name, step, floor in ("plain", _plain_step, 3), ("tuned", _tuned_step, 1):
        peers = {f"{name} NumPy loop": partial(_numpy_alignment, scores, labels, step)}
        yield compare(work, align, peers, agree=np.array_equal, floor=floor)
    yield compare(
        "CTC loss of the same",
        lambda: -ctc_trellis(scores, labels, blank=0).total(SumProduct()),
        {"NumPy loop": lambda: _numpy_loss(scores, labels)},
        agree=math.isclose,
        floor=1,
    )


def _opening(scores: Floats, labels: Ints) -> tuple[Ints, Floats, Floats]:
    """Each state's column, the weight of a skip into it, and the first row after two spares."""
    columns = np.zeros(2 * len(labels) + 1, np.int64)
    columns[1::2] = labels
    skips = np.where(columns != np.roll(columns, 2), 0.0, -np.inf)
    row = np.full(len(columns) + 2, -np.inf)
    row[2:4] = scores[0, columns[:2]]
    return columns, skips, row


def _plain_step(stay: Floats, step: Floats, skip: Floats) -> tuple[Floats, ArrayLike]:
    ways = np.stack([skip, step, stay])
    return ways.max(axis=0), 2 - ways.argmax(axis=0)


def _tuned_step(stay: Floats, step: Floats, skip: Floats) -> tuple[Floats, ArrayLike]:
    best = np.maximum(stay, step)
    return np.maximum(best, skip), np.maximum(step >= stay, (skip >= best) * np.int8(2))


def _numpy_alignment(
    scores: Floats, labels: Ints, step: Callable[[Floats, Floats, Floats], tuple[Floats, ArrayLike]]
) -> Ints:
    columns, skips, row = _opening(scores, labels)
    moves = np.zeros((len(scores), len(columns)), np.int8)
    for frame in range(1, len(scores)):
        best, moves[frame] = step(row[2:], row[1:-1], row[:-2] + skips)
        row[2:] = best + scores[frame].take(columns)
    path, state = np.empty(len(scores), np.int64), len(columns) - 2 + int(row[-2:].argmax())
    for frame in reversed(range(len(scores))):
        path[frame] = state
        state -= int(moves[frame, state])
    return path


def _numpy_loss(scores: Floats, labels: Ints) -> float:
    columns, skips, row = _opening(scores, labels)
    for frame in scores[1:]:
        near = np.logaddexp(row[2:], row[1:-1])
        row[2:] = np.logaddexp(near, row[:-2] + skips) + frame.take(columns)
    return -float(np.logaddexp(row[-2], row[-1]))
