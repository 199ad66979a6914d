"""What a word says about the tags on either side of it.

    P(word | before, tag, after) ≈ P(word | tag) × P(before | word, tag) / P(before | tag)
                                                 × P(after | word, tag) / P(after | tag)

Both ratios are taken for the word's folded form, and again for its kind (capitalised, numeric and
so on), which new words have too. A cue is a form or a kind, together with a tag.
"""

import numpy as np

from probmodels.arrays import Ints, normalize
from probmodels.tagging.back_off import BackOff
from probmodels.tagging.counts import T, TagCounts, summed
from probmodels.tagging.spelling import FIRST_FOLDED, FOLDED, KIND
from probmodels.trellis.sparse_rows import SparseRows

BEFORE, AFTER = 0, 1

_TO_TAG = BackOff(3.0, 4.0)
# The evidence overlaps, so its ratios are raised to these powers: for BEFORE, and for AFTER.
_FORM_POWERS = 0.8, 1.0
_KIND_POWERS, _KIND_POWERS_FOR_SPANS = (0.8, 0.5), (0.4, 0.25)


def neighbour_tables(
    counts: TagCounts[T], features: Ints, for_spans: bool
) -> tuple[SparseRows, SparseRows]:
    """The cues, as (feature, tag), each with its log ratio for neighbours that it never had.

    Then what is added for those it had: row ``2 * (cue + 1) + side``, and a column for each tag.
    """
    size = len(counts.tags) + 1
    words, before, tags, after = counts.windows.T
    groups = features[words][:, [FOLDED, KIND]]
    cues, cue_of = np.unique((groups * size + tags[:, np.newaxis]).ravel(), return_inverse=True)
    cue_groups, cue_tags = np.divmod(cues, size)
    seen = counts.occurrences.repeat(2)

    kind_powers = _KIND_POWERS_FOR_SPANS if for_spans else _KIND_POWERS
    unseen, keys, bonuses = np.zeros(len(cues)), [], []
    for side, neighbours in (BEFORE, before), (AFTER, after):
        pairs = np.bincount(tags * size + neighbours, counts.occurrences, size**2)
        usual = normalize(pairs.reshape(size, size).astype(np.float64, copy=False))
        found, amounts = summed(cue_of * size + neighbours.repeat(2), seen)
        cue, neighbour = np.divmod(found, size)
        gains, kept = _TO_TAG(cue, amounts)
        power = np.where(cue_groups < FIRST_FOLDED, kind_powers[side], _FORM_POWERS[side])
        unseen += power * np.log(kept)
        keys.append((2 * (cue + 1) + side) * size + neighbour)
        bonuses.append(power[cue] * np.log1p(gains / usual[cue_tags[cue], neighbour]))

    cells, values = summed(np.concatenate(keys), np.concatenate(bonuses))
    return (
        SparseRows.of((int(cue_groups[-1]) + 1, size), cue_groups, cue_tags, unseen),
        SparseRows.of((2 * (len(cues) + 1), size), cells // size, cells % size, values),
    )
