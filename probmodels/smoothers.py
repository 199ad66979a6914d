"""Smoothers: from ``counts[context, ..., outcome]`` to probabilities along the last axis.

The same smoother serves a classifier's words and an HMM's transitions. Every one here gives a row
without counts a valid distribution, and all but ``GoodTuring`` take fractional counts.
"""

from numbers import Real
from typing import NamedTuple, cast

import attrs
import numpy as np

from probmodels.arrays import Floats, normalize, require
from probmodels.checks import as_number
from probmodels.errors import InputError, InputTypeError, PluginError, plugin_name
from probmodels.protocols import Pointwise, Smoother

__all__ = [
    "AbsoluteDiscounting",
    "AddLambda",
    "Dirichlet",
    "GoodTuring",
    "JelinekMercer",
    "MaximumLikelihood",
    "WittenBell",
    "pooled",
    "smooth",
]

_LARGEST_SETTING = 1e100  # Keeps the sum of any row finite.
_SUM_TOLERANCE = 1e-6  # Loose enough for a plugin that works in float32.
_NO_TOTALS = np.zeros(1)


def smooth(smoother: Smoother, counts: Floats) -> Floats:
    """Call any smoother on a copy of ``counts``, and check that it returned probabilities."""
    require_smoother(smoother)
    if counts.size == 0:
        return np.zeros(counts.shape)
    culprit = f"the smoother {plugin_name(smoother)}"
    try:
        result = smoother(np.array(counts, dtype=np.float64, order="C"))
    except (TypeError, AttributeError) as error:
        raise PluginError(f"{culprit} cannot take an array of counts: {error}") from error
    except Exception as error:
        error.add_note(f"in {culprit}, given counts of shape {counts.shape}")
        raise
    try:
        probabilities = np.asarray(result).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise PluginError(f"{culprit} returned a {type(result).__name__}, not numbers") from None
    if probabilities.shape != counts.shape:
        raise PluginError(
            f"{culprit} returned shape {probabilities.shape} for counts of shape {counts.shape}"
        )
    if not (lowest := probabilities.min()) >= 0:
        raise PluginError(f"{culprit} returned {lowest}, which is not a probability")
    totals = np.ravel(probabilities.sum(axis=-1))
    if abs((worst := totals[np.abs(totals - 1).argmax()]) - 1) > _SUM_TOLERANCE:
        raise PluginError(f"{culprit} returned a row that sums to {worst:.8g}, not to 1")
    return probabilities


def as_pointwise(smoother: Smoother) -> Pointwise | None:
    """The smoother, if it has a ``fraction`` under which nothing is impossible."""
    for kind in type(smoother).__mro__:
        if "fraction" in vars(kind):
            pointwise = cast(Pointwise, smoother)
            return pointwise if pointwise.fraction(_NO_TOTALS, _NO_TOTALS, 1)[0].all() else None
        if "__call__" in vars(kind):  # An inherited fraction would know nothing of this one.
            break
    return None


class Shares(NamedTuple):
    """Smoothing that needs only the counts that are not zero.

    Each count keeps so much, and frees so much. All that a row frees, and ``extra``, is shared
    among its outcomes: evenly, or if it ``pools``, as ``pooled`` is.
    """

    kept: Floats
    freed: Floats
    extra: float = 0.0
    pools: bool = False


def shares_of(smoother: Smoother, counts: Floats) -> Shares | None:
    """For a built-in of that kind under which nothing is impossible. A subclass may differ."""
    with np.errstate(under="ignore"):
        if type(smoother) is WittenBell:
            return smoother._shares(counts)
        if type(smoother) is AbsoluteDiscounting and smoother.discount:
            return smoother._shares(counts)
        if type(smoother) is Dirichlet and smoother.strength:
            return Shares(counts, np.zeros(counts.shape), smoother.strength, pools=True)
        if type(smoother) is JelinekMercer and smoother.weight:
            return Shares((1 - smoother.weight) * counts, smoother.weight * counts, pools=True)
    return None


def require_smoother(smoother: object) -> None:
    if isinstance(smoother, type) or not callable(smoother):
        raise PluginError(
            f"a smoother is a function or an instance such as AddLambda(1.0), not {smoother!r}"
        )


def pooled(counts: Floats) -> Floats:
    """The distribution of all contexts together (summed over axis 0), to back off to.

    An outcome that no context has seen counts as half of the rarest one, so that it stays possible.
    A single row has nothing to pool with, and gets the uniform distribution.
    """
    if counts.ndim == 1:
        return normalize(np.ones(counts.shape))
    totals = counts.sum(axis=0)
    rarest = totals.min(axis=-1, keepdims=True, where=totals > 0, initial=1.0)
    return normalize(np.where(totals > 0, totals, rarest / 2))


def _amount(smoother: object, field: "attrs.Attribute[float]", value: float) -> None:
    name = f"{plugin_name(smoother)}'s {field.name}"
    if not isinstance(value, float):
        raise InputTypeError(f"{name} must be a number, not {value!r}")
    highest = field.metadata.get("highest", _LARGEST_SETTING)
    if not 0 <= value <= highest:
        raise InputError(f"{name} must be from 0 to {highest}, not {value!r}")


def _plain(value: float) -> float:
    return as_number(value, "a smoother's setting") if isinstance(value, Real) else value


@attrs.frozen
class MaximumLikelihood:
    """count / total. What was never seen is impossible."""

    def __call__(self, counts: Floats, /) -> Floats:
        return normalize(counts)


@attrs.frozen
class AddLambda:
    """(count + pseudocount) / (total + pseudocount × outcomes). The default is Laplace's rule."""

    pseudocount: float = attrs.field(default=1.0, converter=_plain, validator=_amount)

    def __call__(self, counts: Floats, /) -> Floats:
        return normalize(self.fraction(counts, _NO_TOTALS, 0)[0])

    def fraction(self, counts: Floats, totals: Floats, outcomes: int, /) -> tuple[Floats, Floats]:
        return counts + self.pseudocount, totals + self.pseudocount * outcomes


@attrs.frozen
class WittenBell:
    """(count + kinds / outcomes) / (total + kinds), where kinds is the number of outcomes seen.

    This is the interpolated form, in which an unseen outcome never outranks a seen one. A count
    below 1 is that fraction of a kind.
    """

    def __call__(self, counts: Floats, /) -> Floats:
        return _shared_evenly(self._shares(counts))

    def _shares(self, counts: Floats) -> Shares:
        return Shares(counts, np.minimum(counts, 1.0))


@attrs.frozen
class AbsoluteDiscounting:
    """Takes up to ``discount`` from each count, and shares the takings among all outcomes."""

    discount: float = attrs.field(default=0.75, converter=_plain, validator=_amount)

    def __call__(self, counts: Floats, /) -> Floats:
        return _shared_evenly(self._shares(counts))

    def _shares(self, counts: Floats) -> Shares:
        taken = np.minimum(counts, self.discount)
        return Shares(counts - taken, taken)


def _shared_evenly(shares: Shares) -> Floats:
    with np.errstate(under="ignore"):
        return normalize(shares.kept + shares.freed.mean(axis=-1, keepdims=True))


@attrs.frozen
class Dirichlet:
    """(count + strength × pooled) / (total + strength): small contexts lean most on the rest."""

    strength: float = attrs.field(default=1000.0, converter=_plain, validator=_amount)

    def __call__(self, counts: Floats, /) -> Floats:
        with np.errstate(under="ignore"):
            return normalize(counts + self.strength * pooled(counts))


@attrs.frozen
class JelinekMercer:
    """(1 - weight) × count / total + weight × pooled. A row without counts is the pooled one."""

    weight: float = attrs.field(
        default=0.5, converter=_plain, validator=_amount, metadata={"highest": 1}
    )

    def __call__(self, counts: Floats, /) -> Floats:
        background = pooled(counts)
        own = np.where(counts.any(axis=-1, keepdims=True), normalize(counts), background)
        with np.errstate(under="ignore"):
            return (1 - self.weight) * own + self.weight * background


@attrs.frozen
class GoodTuring:
    """Simple Good-Turing (Gale and Sampson 1995). It needs whole counts.

    Unseen outcomes share the mass of those seen once. The method has nothing to go on in a row
    that lacks either singletons or larger counts, so such a row is smoothed by ``WittenBell``.
    """

    def __call__(self, counts: Floats, /) -> Floats:
        require(counts == np.rint(counts), counts, "counts", "GoodTuring needs whole counts")
        rows = counts.reshape(-1, counts.shape[-1])
        probabilities = WittenBell()(rows)
        solved: dict[bytes, Floats] = {}  # Bernoulli passes a row per word, and most are alike.
        for index in np.flatnonzero((rows == 1).any(axis=1) & (rows > 1).any(axis=1)):
            if (key := rows[index].tobytes()) not in solved:
                solved[key] = _good_turing(rows[index])
            probabilities[index] = solved[key]
        return probabilities.reshape(counts.shape)


def _good_turing(row: Floats) -> Floats:
    seen = row > 0
    counts, places, kinds = np.unique(row[seen], return_inverse=True, return_counts=True)
    adjusted = _adjusted_counts(counts, kinds.astype(np.float64))
    unseen = len(row) - len(places)
    unseen_mass = kinds[0] / row.sum() if unseen else 0.0
    probabilities = np.full(len(row), unseen_mass / max(unseen, 1))
    probabilities[seen] = (1 - unseen_mass) * normalize(adjusted[places])
    return probabilities


def _adjusted_counts(counts: Floats, kinds: Floats) -> Floats:
    """Turing's estimates while they differ significantly from a fitted power law, then the law's.

    ``kinds[i]`` outcomes were each seen ``counts[i]`` times.
    """
    before = np.append(0, counts[:-1])
    after = np.append(counts[1:], 2 * counts[-1] - before[-1])
    x, y = np.log(counts), np.log(2 * kinds / (after - before))
    slope = (x - x.mean()) @ y / ((x - x.mean()) @ x)
    fitted = counts * (1 + 1 / counts) ** (slope + 1)
    ratio = np.append(kinds[1:], 0) * (after == counts + 1) / kinds
    turing = (counts + 1) * ratio
    deviation = (counts + 1) * np.sqrt(ratio / kinds * (1 + ratio))
    significant = (ratio > 0) & (np.abs(turing - fitted) > 1.96 * deviation)
    adjusted: Floats = np.where(np.logical_and.accumulate(significant), turing, fitted)
    return adjusted
