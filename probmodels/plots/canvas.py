"""What the plots share: new axes, colours and a limit on what is drawn."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from probmodels.arrays import Floats, Ints

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLUE, ORANGE = "#0072B2", "#D55E00"
_PALETTE = (BLUE, "#E69F00", "#009E73", "#CC79A7", "#56B4E9", ORANGE, "#F0E442", "#777777")
INK, GREY = "#222222", "#999999"


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # Only here, so that a server's own figures never meet it.

        _, ax = pyplot.subplots(figsize=(width, height), layout="compressed")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def colours(count: int) -> Floats:
    """(count, 3): red, green and blue for each of ``count`` things."""
    if count <= len(_PALETTE):
        return to_rgba_array(_PALETTE[:count])[:, :3]
    return np.asarray(colormaps["turbo"](np.linspace(0.05, 0.95, count)))[:, :3]


def greatest(amounts: Floats | Ints, limit: int) -> Ints:
    """The places of the ``limit`` greatest amounts, in their own order."""
    return np.sort(np.argsort(-amounts, kind="stable")[:limit])
