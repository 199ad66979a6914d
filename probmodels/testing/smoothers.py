"""The contract of a smoother."""

import numpy as np

from probmodels.arrays import Floats
from probmodels.protocols import Smoother
from probmodels.smoothers import require_smoother, smooth
from probmodels.testing.subject import Subject, alike, shown

_WHOLE: dict[str, object] = {
    "ordinary counts": [[5, 2, 1, 0], [1, 1, 0, 9]],
    "a square table": [[7, 2, 0], [1, 4, 1], [3, 0, 0]],
    "a row without counts": [[3, 1, 0], [0, 0, 0]],
    "no counts at all": [[0, 0, 0], [0, 0, 0]],
    "only singletons": [[1, 1, 1], [1, 0, 1]],
    "nothing unseen": [[2, 3, 4], [9, 5, 2]],
    "one context": [[4, 1, 0]],
    "one outcome": [[4], [1]],
    "three axes, as Bernoulli passes": [[[3, 1], [4, 0], [2, 2]], [[0, 2], [1, 1], [2, 0]]],
    "large counts": [[10**12, 1, 0], [3, 10**9, 2]],
}
_FRACTIONAL: dict[str, object] = {
    "fractional counts, as weights and Baum-Welch make": [[2.5, 0.25, 0], [0.01, 0.5, 0.125]],
    "tiny counts, as a fading state has": [[1e-30, 3e-30, 0], [4.5, 1e-12, 2]],
}


def check_smoother(smoother: Smoother, *, fractional: bool = True) -> None:
    """Check that every kind of table that models pass gives rows of probabilities.

    ``fractional=False`` is for a smoother that takes whole counts only, like ``GoodTuring``.
    """
    require_smoother(smoother)
    subject = Subject("smoother", smoother)
    cases = _WHOLE | _FRACTIONAL if fractional else _WHOLE
    tables = {name: np.array(counts, np.float64) for name, counts in cases.items()}
    results = {name: _smoothed(subject, name, counts) for name, counts in tables.items()}
    expected = {name: result.copy() for name, result in results.items()}
    for name, counts in reversed(tables.items()):
        again = _smoothed(subject, name, counts)
        if np.shares_memory(again, results[name]):
            raise subject.fault("returned the same array twice. Return a new one from each call")
        if not alike(again, expected[name]):
            raise subject.fault(
                f"gave {shown(expected[name])} and then {shown(again)} for {shown(counts)}. "
                "The result must depend on the counts alone"
            )
        if ((again == 0) & (counts >= 1)).any():
            raise subject.fault(
                f"gave probability 0 to an outcome that was seen: {shown(counts)} became "
                f"{shown(again)}. A model would find its own training data impossible"
            )
    reloaded = subject.reloaded()
    if not alike({name: _smoothed(reloaded, name, tables[name]) for name in tables}, expected):
        raise subject.lost_in_saving()


def _smoothed(subject: Subject[Smoother], name: str, counts: Floats) -> Floats:
    with subject.trying(f"given {shown(counts)} ({name})"):
        return smooth(subject.plugin, counts)
