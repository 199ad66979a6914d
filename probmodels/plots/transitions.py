"""How an HMM's transitions move with a covariate."""

from collections.abc import Hashable
from statistics import median_low, mode
from typing import cast

import numpy as np
from matplotlib.axes import Axes

from probmodels import parts
from probmodels.checks import require_kind
from probmodels.errors import InputError
from probmodels.hmm import HMM
from probmodels.hmm.model import Model, Obs
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Steps
from probmodels.hmm.simulation import covariate_table
from probmodels.labels import in_label_order
from probmodels.plots.canvas import axes_or_new, colours, greatest
from probmodels.plots.lettering import legend_beside, name_axis, name_ticks
from probmodels.tables import Table, listed, without_missing

_MOST_LINES, _GRID = 12, 200


def transition_curves(
    hmm: Model[Obs, State], rows: Steps[object], covariate: Hashable = None, ax: Axes | None = None
) -> Axes:
    """The chance of each change of state, over a covariate's range in ``rows``.

    Any other covariate is held at its median, or at its commonest level.
    """
    require_kind(hmm, HMM, "an HMM")
    if not (names := parts.reads(hmm.transitions)):
        raise InputError("this model's transitions read no covariate")
    if (chosen := names[0] if covariate is None else covariate) not in names:
        raise InputError(f"the transitions read {list(names)!r:.200}, and not {covariate!r}")
    table = covariate_table(hmm._chain.columns, rows, names)
    levels = {term.name: term.levels for term in getattr(hmm.transitions, "terms", ())}
    grid = _range_of(table, chosen, levels.get(chosen))
    held = ([_usual(table, name, levels.get(name))] * len(grid) for name in names)
    columns = tuple(
        grid if name == chosen else each for name, each in zip(names, held, strict=True)
    )
    matrices = hmm.transitions_at(Table(columns, names))
    moves = np.argwhere(matrices.any(axis=0) & ~np.eye(len(hmm.states), dtype=bool))
    moves = moves[greatest(matrices.max(axis=0)[*moves.T], _MOST_LINES)]
    ax, is_numeric = axes_or_new(ax, 7, 4), not levels.get(chosen) and _are_numbers(grid)
    places = np.array(grid) if is_numeric else np.arange(len(grid))
    lines = [
        ax.plot(places, matrices[:, i, j], "-" if is_numeric else "o", color=colour.tolist())[0]
        for (i, j), colour in zip(moves, colours(len(moves)), strict=True)
    ]
    if not is_numeric:
        name_ticks(ax.xaxis, grid, room=60 / len(grid))
    legend_beside(ax, lines, (f"{hmm.states[i]} → {hmm.states[j]}" for i, j in moves))
    ax.set(ylim=(-0.02, 1.02), ylabel="probability")
    name_axis(ax.xaxis, chosen)
    return ax


def _are_numbers(values: list[object]) -> bool:
    return all(issubclass(kind, int | float) for kind in set(map(type, values)))


def _range_of(table: Table, name: Hashable, levels: tuple[Hashable, ...] | None) -> list[object]:
    values = listed(without_missing(table.column(name))[0])
    if not values:
        raise InputError(f"there are no values of {name!r}")
    if levels or not _are_numbers(values) or float not in set(map(type, values)):
        distinct = list(levels or in_label_order(set(values)))
        return distinct[:: len(distinct) // _GRID + 1]
    numbers = cast(list[float], values)
    return listed(np.linspace(min(numbers), max(numbers), _GRID))


def _usual(table: Table, name: Hashable, levels: tuple[Hashable, ...] | None) -> object:
    values = listed(without_missing(table.column(name))[0])
    return (
        mode(values)
        if levels or not _are_numbers(values)
        else median_low(cast(list[float], values))
    )
