"""What a fitted HMM expects, beside what was seen."""

from collections.abc import Hashable
from statistics import NormalDist
from typing import cast

import numpy as np
from matplotlib.axes import Axes

from probmodels import parts
from probmodels.arrays import Floats, Ints, normalize
from probmodels.checks import require_kind
from probmodels.errors import InputError
from probmodels.hmm import HMM
from probmodels.hmm.forecasting import cumulative_at, numeric_features
from probmodels.hmm.model import Model, Obs
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Sequences, Steps
from probmodels.plots.canvas import BLUE, GREY, INK, axes_or_new, colours, greatest
from probmodels.plots.lettering import legend_beside, name_axis
from probmodels.plots.series import state_name
from probmodels.tables import Table, as_numbers, as_table, taken

_MOST_LINES, _MOST_POINTS, _GRID, _LAGS = 12, 2000, 200, 20


def forecast_fan(
    hmm: Model[Obs, State],
    observations: Steps[Obs],
    steps: int = 10,
    ax: Axes | None = None,
    *,
    future: Steps[object] | None = None,
    column: Hashable = None,
) -> Axes:
    """The latest observations, and then the forecast's mean within its central 50, 80 and 95%."""
    seen, (at, values, name) = _column(hmm, observations, column)
    forecast = hmm.forecast(seen, steps, future=future)
    ax = axes_or_new(ax, 7.5, 3.8)
    first, ahead = max(len(values) - max(4 * steps, 60), 0), len(values) + np.arange(steps)
    ax.plot(
        np.arange(first, len(values)), values[first:], ".-", color=INK, linewidth=1, markersize=3
    )
    times = ahead if steps > 1 else ahead + np.array([-0.4, 0.4])
    for share, alpha in (0.95, 0.15), (0.8, 0.2), (0.5, 0.3):
        ends = (forecast.quantile(0.5 + side * share / 2).reshape(steps, -1) for side in (-1, 1))
        low, high = (np.broadcast_to(end[:, at], times.shape) for end in ends)
        ax.fill_between(
            times, low, high, color=BLUE, alpha=alpha, linewidth=0, label=f"{share:.0%}"
        )
    ax.plot(
        ahead, forecast.mean.reshape(steps, -1)[:, at], ".-", color=BLUE, markersize=3, label="mean"
    )
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set_xlabel("step")
    name_axis(ax.yaxis, name)
    return ax


def residual_check(
    hmm: Model[Obs, State],
    observations: Steps[Obs],
    ax: Axes | None = None,
    *,
    column: Hashable = None,
) -> Axes:
    """Pseudo-residuals against normal quantiles. ``ax.child_axes`` has their autocorrelation."""
    seen, (at, values, name) = _column(hmm, observations, column)
    residuals = hmm.residuals(seen).reshape(len(values), -1)[:, at]
    if len(ordered := np.sort(residuals[~np.isnan(residuals)])) < 2:
        raise InputError("there are too few residuals to draw")
    # Of many, those kept are spaced evenly along the line, so that the tails keep their points.
    normal, count = NormalDist(), len(ordered)
    reach = normal.inv_cdf(1 - 0.5 / count)
    ranks = np.unique(
        [int(count * normal.cdf(z)) for z in np.linspace(-reach, reach, _MOST_POINTS)]
    )
    ranks = np.arange(count) if count <= _MOST_POINTS else ranks
    ax = axes_or_new(ax, 5.6, 5)
    ax.axline((0, 0), slope=1, color=GREY, linewidth=1)
    expected = [normal.inv_cdf((rank + 0.5) / count) for rank in ranks.tolist()]
    ax.plot(expected, ordered[ranks], ".", color=BLUE, markersize=4)
    ax.set_xlabel("normal quantile")
    name_axis(ax.yaxis, f"residual of {name}")

    centred = np.nan_to_num(residuals - ordered.mean())
    lags = np.arange(1, min(_LAGS, len(centred) - 1) + 1)
    inset = ax.inset_axes((0.62, 0.1, 0.36, 0.24))
    inset.axhspan(-1.96 / count**0.5, 1.96 / count**0.5, color="#DDDDDD", linewidth=0)
    total = float(centred @ centred) or 1.0
    inset.bar(lags, [centred[lag:] @ centred[:-lag] / total for lag in lags], color=BLUE)
    inset.set_title("autocorrelation by lag", fontsize=8)
    inset.tick_params(labelsize=7)
    return ax


def fitted_densities(
    hmm: Model[Obs, State],
    observations: Steps[Obs],
    ax: Axes | None = None,
    *,
    column: Hashable = None,
) -> Axes:
    """A histogram, under each state's density times its share of the steps, and their sum."""
    seen, (at, values, name) = _column(hmm, observations, column)
    if not len(steps := np.flatnonzero(~np.isnan(values))):
        raise InputError("there are no observations to draw")
    present, (low, high) = (
        values[steps],
        np.quantile(values[steps], [0.001, 0.999], method="nearest"),
    )
    bins = int(np.clip(2 * len(present) ** (1 / 3), 10, 60))
    if (present % 1 == 0).all():
        width = 1 if high - low < 60 else np.ceil((high - low + 1) / bins)
        bars = edges = np.arange(low - 0.5, high + width, width)
    else:
        bars = np.histogram_bin_edges(present, bins, (low, high))
        edges = np.linspace(bars[0], bars[-1], _GRID + 1)
    ax = axes_or_new(ax, 7, 4)
    heights = np.histogram(present, bars)[0] / (len(present) * np.diff(bars))
    ax.stairs(heights, bars, fill=True, color="#DDDDDD")
    densities = _masses(hmm, seen, steps, at, edges) / np.diff(edges)
    middles, palette = (edges[:-1] + edges[1:]) / 2, colours(len(hmm.states))
    kept = greatest(densities.sum(axis=1), _MOST_LINES)
    lines = [ax.plot(middles, densities[state], color=palette[state].tolist())[0] for state in kept]
    lines += ax.plot(middles, densities.sum(axis=0), "--", color=INK, linewidth=1)
    legend_beside(ax, lines, [*(state_name(hmm.states[state]) for state in kept), "all"])
    ax.set(ylim=(0, 1.3 * heights.max()), ylabel="density")
    name_axis(ax.xaxis, name)
    return ax


def _column(
    hmm: Model[Obs, State], observations: Steps[Obs], column: Hashable
) -> tuple[Steps[Obs], tuple[int, Floats, Hashable]]:
    """The observations, fit to be read again; and a column's numeric place, values and name."""
    require_kind(hmm, HMM, "an HMM")
    whole, emission = hmm._single(observations), hmm._chain.emission
    numeric = numeric_features(emission)
    names = [hmm.columns[feature] if hmm.columns else feature for feature in numeric]
    if not numeric or column not in (None, *names):
        raise InputError(f"a column of numbers is needed, and the model's are {names!r:.200}")
    at = 0 if column is None else names.index(column)
    values = as_numbers(_rows(hmm, whole).columns[numeric[at]], 1)[:, 0]
    name = (
        names[at]
        if hmm.columns
        else f"feature {numeric[at] + 1}"
        if len(names) > 1
        else "observation"
    )
    return cast(Steps[Obs], whole.observations), (at, values, name)


def _rows(hmm: Model[Obs, State], sequence: Sequences) -> Table:
    columns, features = hmm._chain.columns, parts.feature_count(hmm.emission)
    return as_table(columns.divided(sequence).observations, columns.row_width(features))


def _masses(
    hmm: Model[Obs, State], seen: Steps[Obs], steps: Ints, at: int, edges: Floats
) -> Floats:
    """(states, bins): the share of all the steps that each state is expected to put in each bin."""
    emission, weights = hmm._chain.emission, hmm.posteriors(seen)[steps]
    shares, numeric = weights.mean(axis=0), numeric_features(emission)
    # Where the density moves with covariates or lags, it is averaged over some of the steps.
    some = np.linspace(0, len(steps) - 1, min(len(steps), 500)).astype(np.int64)
    is_conditional = parts.is_conditional(emission)
    some, weights = (some, weights[some]) if is_conditional else (some[:1], shares[np.newaxis])
    whole = _rows(hmm, hmm._single(seen))
    rows = Table(tuple(taken(column, steps[some].repeat(len(edges))) for column in whole.columns))
    values, masses = np.tile(edges, len(some))[:, np.newaxis], []
    for state, share in enumerate(shares):
        only = np.broadcast_to(np.arange(len(shares)) == state, (len(rows), len(shares))) * 1.0
        below = cumulative_at(emission, rows, only, [numeric[at]], values)[:, at]
        within = np.diff(below.reshape(len(some), -1))
        within += within < -0.5  # An angle's distribution starts again at π.
        known = weights[:, state] * ~np.isnan(within[:, 0])
        masses.append(share * normalize(known) @ np.nan_to_num(within))
    return np.array(masses)
