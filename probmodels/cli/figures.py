"""``--plot FILE``: checked before the work, and written whole."""

import os
from typing import TYPE_CHECKING

from probmodels.cli.failures import UsageError
from probmodels.errors import needs_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = ("png", "svg", "pdf")


def check_plots(*paths: str | None) -> None:
    for path in paths:
        if path is not None:
            if _format(path) not in _FORMATS:
                raise UsageError(f"a plot's name ends in .png, .svg or .pdf, unlike {path!r}")
            with needs_extra("plot"):
                import matplotlib
            matplotlib.use("agg")  # No window is ever opened.


def save_plot(ax: "Axes", path: str) -> None:
    from matplotlib import pyplot

    from probmodels.files import write_atomically

    figure = pyplot.figure(ax.figure)
    try:
        with write_atomically(path) as file:
            figure.savefig(file, format=_format(path), dpi=150, bbox_inches="tight")
    finally:
        pyplot.close(figure)


def _format(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()
