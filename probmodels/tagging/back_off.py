"""Witten and Bell's back-off, which each of the tagger's estimates uses.

    P(outcome | context) = (count + strength × coarser) / (total + strength)
                         = kept × (coarser + gain)

The coarser estimate's prior strength grows with the kinds of outcome that the context has had.
"""

from typing import NamedTuple

import numpy as np

from probmodels.arrays import Floats, Ints


class BackOff(NamedTuple):
    """How many counts the coarser estimate is worth: so many, and so many for each kind."""

    least: float
    per_kind: float

    def __call__(self, contexts: Ints, counts: Floats, size: int = 0) -> tuple[Floats, Floats]:
        """The gain of each distinct (context, outcome) entry, and what each context has kept.

        A count below 1 is that fraction of a kind. A context without counts keeps it all.
        """
        kinds = np.bincount(contexts, np.minimum(counts, 1), size)
        gains = counts / (self.least + self.per_kind * kinds)[contexts]
        return gains, 1 / (1 + np.bincount(contexts, gains, size).astype(np.float64, copy=False))
