"""A sequence above the states that an HMM finds in it."""

from collections.abc import Hashable, Sequence
from typing import TypeVar, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from probmodels import parts
from probmodels.arrays import Bools, Floats, Ints
from probmodels.checks import require_kind
from probmodels.emissions import Categorical
from probmodels.errors import InputError
from probmodels.hmm import HMM
from probmodels.hmm.forecasting import numeric_features
from probmodels.hmm.model import Model
from probmodels.hmm.sequences import Steps
from probmodels.plots.canvas import INK, axes_or_new, colours, greatest
from probmodels.plots.lettering import legend_beside, lettered, name_ticks
from probmodels.tables import Run, as_numbers, as_table, columns_at, untabled

Obs = TypeVar("Obs")
State = TypeVar("State")

#: More steps than there are pixels are gathered into this many columns.
_COLUMNS = 1200
_MOST_FEATURES, _MOST_SYMBOLS, _MOST_NAMED_STATES = 4, 12, 12
#: Past this many steps, symbols are drawn as their shares of a window and not one by one.
_MOST_DOTS = 400
_WINDOWS = 80
_LINE_COLOURS = (INK, "#C1272D", "#6A3D9A", "#7F7F7F")
_POSTERIOR_HEIGHT, _GAP = 0.26, 0.05


def decoded_series(
    hmm: Model[Obs, State],
    observations: Steps[Obs],
    ax: Axes | None = None,
    *,
    features: Sequence[str] = (),
    title: str = "",
) -> Axes:
    """The observations, shaded by the Viterbi path, above the posteriors of the states.

    ``features`` names the columns, of which the first four are drawn. The panels are
    ``ax.child_axes``, top first; ``ax`` itself holds the title and the time axis.
    """
    observations, steps = emitted(hmm, observations)
    if not len(steps):
        raise InputError("there are no observations to draw")
    path, posteriors = hmm.viterbi(observations).path, hmm.posteriors(observations)
    series, symbols = _numeric(hmm, steps), parts.symbol_tables(hmm._chain.emission)
    features = features or [str(n) for at, n in enumerate(hmm.columns or ()) if at not in symbols]
    rows = 1 if series is None else min(series.shape[1], _MOST_FEATURES)

    ax = axes_or_new(ax, 9, 2.6 + 1.3 * rows)
    *panels, bottom = _panels(ax, rows)
    edges = _edges(len(path), _COLUMNS)
    palette = colours(len(hmm.states))
    shades = np.column_stack([_means(channel[path], edges) for channel in palette.T])
    for panel in panels:
        _shade(panel, 1 - 0.3 * (1 - shades), edges)
    if series is not None:
        names, style = lettered(features[:rows], widest=16)
        for column, panel in enumerate(panels):
            _draw_numbers(panel, series[:, column], edges)
            unnamed = "observation" if series.shape[1] == 1 else f"feature {column + 1}"
            panel.set_ylabel(names[column] if column < len(names) else unnamed, **style)
    else:
        _draw_symbols(panels[0], *_numbered(hmm, steps))

    layers = _means(posteriors, edges)
    layers = np.vstack([layers, layers[-1]]).T
    bottom.stackplot(edges - 0.5, layers, colors=palette.tolist(), step="post", linewidth=0)
    bottom.set(ylim=(0, 1), yticks=(0, 1), ylabel="posterior")
    named = greatest(layers.sum(axis=1), _MOST_NAMED_STATES)
    handles = [Patch(color=palette[state].tolist()) for state in named]
    has_lines = panels[0].get_legend() is not None
    states = (state_name(hmm.states[state]) for state in named)
    legend_beside(bottom if has_lines or len(named) <= 4 else ax, handles, states)

    (heading,), style = lettered([title], widest=60)
    ax.set_title(heading, **style)
    ax.set(xlim=(-0.5, len(path) - 0.5), xlabel="step")
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=(1, 2, 5, 10), min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax


def emitted(hmm: Model[Obs, State], observations: Steps[Obs]) -> tuple[Steps[Obs], Run]:
    """The observations, fit to be read twice; and the columns of them that the emission reads."""
    require_kind(hmm, HMM, "an HMM")
    whole = hmm._single(observations)
    own, columns = whole.observations, hmm._chain.columns
    if columns.need_dividing:
        table = columns.observations(columns.named(own, columns.wanted))
        own = columns_at(table, range(len(table.columns)))
    return cast(Steps[Obs], whole.observations), untabled(own)


def state_name(state: object) -> object:
    return f"state {state}" if type(state) is int else state


def _numeric(hmm: Model[Obs, State], steps: Run) -> Floats | None:
    """The numeric observations as (time, features), if there are any."""
    if not (numeric := numeric_features(hmm._chain.emission)):
        return None
    try:
        if parts.symbol_tables(hmm._chain.emission):
            steps = columns_at(as_table(steps, parts.feature_count(hmm.emission)), numeric)
        return as_numbers(steps)
    except (ValueError, TypeError):
        return None


def _numbered(hmm: Model[Obs, State], steps: Run) -> tuple[Ints, Sequence[Hashable]]:
    """Each step's place among the symbols, and the symbols. A missing step is past the last."""
    if isinstance(emission := hmm.emission, Categorical):
        return emission.table_rows(steps), emission.symbols or range(
            emission.probabilities.shape[1]
        )
    symbols, rows = np.unique([str(step) for step in steps], return_inverse=True)
    return rows, symbols.tolist()


def _panels(ax: Axes, rows: int) -> list[Axes]:
    ax.yaxis.set_visible(False)
    ax.spines[:].set_visible(False)
    low = _POSTERIOR_HEIGHT / rows**0.5
    pitch = (1 - low) / rows
    boxes = [(0, 1 - (row + 1) * pitch + _GAP, 1, pitch - _GAP) for row in range(rows)]
    panels = [ax.inset_axes(box, sharex=ax) for box in (*boxes, (0, 0, 1, low))]
    for panel in panels:
        panel.tick_params(bottom=False, labelbottom=False)
        panel.spines[["top", "right"]].set_visible(False)
    return panels


def _edges(length: int, most: int) -> Ints:
    """The bounds of at most ``most`` windows of nearly equal length."""
    windows = min(length, most)
    return np.arange(windows + 1) * length // windows


def _means(values: Floats | Bools, edges: Ints) -> Floats:
    means: Floats = (np.add.reduceat(values, edges[:-1], dtype=np.float64).T / np.diff(edges)).T
    return means


def _middles(edges: Ints) -> Floats:
    return (edges[:-1] + edges[1:] - 1) / 2


def _shade(panel: Axes, shades: Floats, edges: Ints) -> None:
    mesh = panel.pcolormesh(edges - 0.5, [0, 1], shades[None].clip(0, 1), rasterized=True, zorder=0)
    mesh.set_transform(panel.get_xaxis_transform())
    mesh.sticky_edges.y.clear()
    panel.ignore_existing_data_limits = True  # The shading's height is not data.


def _draw_numbers(panel: Axes, values: Floats, edges: Ints) -> None:
    if len(values) < len(edges):
        few = len(values) <= 150
        # A value between two gaps has no line to show it.
        present = np.pad(~np.isnan(values), 1)
        marked = few | ~(present[:-2] | present[2:])
        width = 1 if few else 0.6
        panel.plot(values, ".-", color=INK, linewidth=width, markersize=4, markevery=marked)
        return
    low, high = (extreme.reduceat(values, edges[:-1]) for extreme in (np.fmin, np.fmax))
    panel.fill_between(_middles(edges), low, high, color=INK, alpha=0.3, linewidth=0)
    with np.errstate(invalid="ignore"):
        means = _means(np.nan_to_num(values), edges) / _means(~np.isnan(values), edges)
    panel.plot(_middles(edges), means, color=INK, linewidth=0.6)


def _draw_symbols(panel: Axes, rows: Ints, symbols: Sequence[Hashable]) -> None:
    counts = np.bincount(rows, minlength=len(symbols))[: len(symbols)]
    if len(rows) > _MOST_DOTS:
        kept = greatest(counts, len(_LINE_COLOURS))
        edges = _edges(len(rows), min(_WINDOWS, len(rows) // 25))
        with np.errstate(invalid="ignore"):
            present = _means(rows < len(symbols), edges)
            shares = [_means(rows == symbol, edges) / present for symbol in kept]
        lines = [
            panel.plot(_middles(edges), share, color=colour, linewidth=1.2)[0]
            for share, colour in zip(shares, _LINE_COLOURS, strict=False)
        ]
        legend_beside(panel, lines, (symbols[symbol] for symbol in kept))
        panel.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        panel.set_ylabel(f"share of {len(rows) // (len(edges) - 1):,} steps")
        return
    kept = greatest(counts, _MOST_SYMBOLS)
    names = [symbols[symbol] for symbol in kept]
    names += ["(others)"] * bool(counts.sum() > counts[kept].sum())
    heights = np.append(np.full(len(symbols), float(len(kept))), np.nan)
    heights[kept] = range(len(kept))
    panel.plot(heights[rows], "o", color=INK, markersize=5 if len(rows) <= 100 else 2)
    panel.set_ylim(len(names) - 0.5, -0.5)
    name_ticks(panel.yaxis, names)
