"""The probability of a tag given the two before it."""

import numpy as np

from probmodels.arrays import Bools, require_memory
from probmodels.protocols import Smoother
from probmodels.smoothers import smooth
from probmodels.tagging.back_off import BackOff
from probmodels.tagging.counts import T, TagCounts, summed
from probmodels.trellis import SecondOrder

#: Multiplies every log weight of the model, whose factors overlap and so overstate their case. It
#: changes confidences, and no tag.
SHARPNESS = 0.85

# Whatever the smoother, every legal pair may occur, so that no sentence is impossible.
_LEAST_PROBABILITY = 1e-30
_TO_PAIRS = BackOff(0.0, 15.0)
_BYTES_PER_PAIR = 100


def tag_chain(counts: TagCounts[T], smoother: Smoother, legal: Bools) -> SecondOrder:
    """Triples, interpolated by Witten and Bell's rule with the smoother's estimate from pairs.

    A pair of tags that is not ``legal`` is impossible, even if training had it.
    """
    edge, side = len(counts.tags), len(counts.tags) + 1
    require_memory(_BYTES_PER_PAIR * side**2, f"A tagger with {edge:,} tags")
    _, before, tag, after = counts.windows.T
    opens = before == edge
    # Each window is a triple. A sentence's first tag also ends one, after two edges.
    keys = np.append((before * side + tag) * side + after, (edge * side + edge) * side + tag[opens])
    keys, seen = summed(keys, np.append(counts.occurrences, counts.occurrences[opens]))
    histories, pairs = keys // side, keys % side**2

    pair_counts = (
        np.bincount(pairs, seen, side**2).astype(np.float64, copy=False).reshape(side, side)
    )
    by_pair = np.maximum(smooth(smoother, pair_counts), _LEAST_PROBABILITY)

    gains, kept = _TO_PAIRS(histories, seen, side**2)
    by_triple = kept[histories] * (by_pair.ravel()[pairs] + gains)
    return SecondOrder(
        np.where(legal, SHARPNESS * np.log(by_pair), -np.inf),
        np.column_stack(np.unravel_index(keys, (side,) * 3)),
        np.where(legal.ravel()[pairs], SHARPNESS * np.log(by_triple), -np.inf),
        SHARPNESS * np.log(kept).reshape(side, side),
    )
