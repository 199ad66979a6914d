"""An HMM's trellis, and the course of its training."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from probmodels.checks import require_kind, require_whole
from probmodels.errors import InputError
from probmodels.hmm import Fit
from probmodels.hmm.model import Begins, Emits, Model, Moves, Obs
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Steps
from probmodels.plots.canvas import BLUE, GREY, ORANGE, axes_or_new, greatest
from probmodels.plots.lettering import name_ticks
from probmodels.plots.series import emitted, state_name
from probmodels.tables import is_missing_step

_MOST_STATES = 12
_ENDINGS = {
    "tolerance": "Converged",
    "max_iterations": "Not converged",
    "callback": "Stopped",
}


def trellis(
    hmm: Model[Obs, State],
    observations: Steps[Obs],
    ax: Axes | None = None,
    *,
    start: int = 0,
    limit: int = 20,
) -> Axes:
    """States against time, with the best path, for ``limit`` steps from ``start``.

    Nodes are shaded by their posterior, and arcs are as heavy as their transition is likely. Of
    many states, those on the path and then the likeliest are kept.
    """
    require_whole(limit, "limit")
    require_whole(start, "start", least=0)
    observations, steps = emitted(hmm, observations)
    if start >= len(steps):
        raise InputError(f"there is no step {start} to draw among {len(steps):,} observations")
    window = slice(start, start + limit)
    path, posteriors = hmm.viterbi(observations).path[window], hmm.posteriors(observations)[window]
    merit = posteriors.max(axis=0)
    merit[path] = np.inf
    kept = greatest(merit, max(_MOST_STATES, len(set(path.tolist()))))

    width = 2.8 + 0.45 * max(len(path), 6)
    ax = axes_or_new(ax, width, 1.7 + 0.45 * len(kept))
    weights = hmm.transitions_at(observations)[window][1:][:, kept][:, :, kept]
    arcs = [((t, i), (t + 1, j)) for t, i, j in np.argwhere(weights).tolist()]
    widths = (0.15 + 1.5 * weights[weights > 0]).tolist()
    ax.add_collection(LineCollection(arcs, linewidths=widths, colors="#BBBBBB", zorder=1))
    rows = np.searchsorted(kept, path)
    ax.plot(rows, "o-", color=ORANGE, linewidth=2.5, markersize=17, zorder=2)
    times, places = np.indices((len(path), len(kept)))
    nodes = ax.scatter(
        times,
        places,
        s=170,
        c=posteriors[:, kept],
        cmap="Blues",
        vmin=0,
        vmax=1,
        edgecolors=GREY,
        linewidths=0.6,
        zorder=3,
    )
    ax.figure.colorbar(nodes, ax=ax, label="posterior", pad=0.02, fraction=0.04, ticks=(0, 0.5, 1))
    name_ticks(ax.xaxis, map(_caption, steps[window]), room=10 * (width - 2) / len(path))
    name_ticks(ax.yaxis, (state_name(hmm.states[state]) for state in kept))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    title = "The best path"
    if len(path) < len(steps):
        title += f", steps {start:,} to {start + len(path) - 1:,} of {len(steps):,}"
    if len(kept) < len(hmm.states):
        title += f" ({len(kept)} of {len(hmm.states):,} states)"
    ax.set(xlim=(-0.5, len(path) - 0.5), ylim=(len(kept) - 0.5, -0.5), title=title)
    ax.set_xlabel("observation")
    return ax


def training_curve(fit: Fit[Obs, State, Emits, Moves, Begins], ax: Axes | None = None) -> Axes:
    """The log-likelihood at each iteration of Baum-Welch, from that of the starting model."""
    require_kind(fit, Fit, "what fit_hmm or baum_welch returns")
    ax = axes_or_new(ax, 6.4, 3.8)
    marker = "o" if fit.iterations <= 60 else ""
    ax.plot(fit.log_likelihoods, color=BLUE, marker=marker, markersize=4)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2, 5, 10), min_n_ticks=1))
    ax.ticklabel_format(axis="y", style="plain", useOffset=False)
    ax.grid(axis="y", color="#EEEEEE")
    iterations = f"{fit.iterations:,} iteration{'s' * (fit.iterations != 1)}"
    title = f"{_ENDINGS[fit.stopped_by]} after {iterations}, at {fit.log_likelihoods[-1]:,.2f}"
    ax.set(xlabel="iteration", ylabel="log-likelihood", title=title.replace("-", "−"))
    return ax


def _caption(observation: object) -> str:
    if is_missing_step(observation):
        return "?"
    if isinstance(observation, float | np.floating):
        return f"{observation:.4g}"
    if isinstance(observation, Iterable) and not isinstance(observation, str | bytes):
        return ", ".join(map(_caption, observation))
    return str(observation)
