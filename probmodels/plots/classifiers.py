"""A classifier's confusions, its calibration, its curves and the reasons for one prediction."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from probmodels.arrays import Floats
from probmodels.checks import require_kind, require_whole
from probmodels.errors import InputError
from probmodels.evaluation import ConfusionTable
from probmodels.naive_bayes import Curve, Evaluation, Explanation
from probmodels.plots.canvas import BLUE, GREY, INK, ORANGE, axes_or_new, colours, greatest
from probmodels.plots.lettering import legend_beside, lettered, name_ticks

Label = TypeVar("Label", bound=Hashable)

_MOST_LABELS_WITH_COUNTS = 20

_EVALUATION = "what evaluate returns, for one label an item"


def confusion_matrix(
    evaluation: ConfusionTable[Label], ax: Axes | None = None, *, limit: int = 30
) -> Axes:
    """Counts, each shaded by its share of the row. Only the ``limit`` commonest labels are kept."""
    require_whole(limit, "limit")
    require_kind(evaluation, ConfusionTable, _EVALUATION)
    totals = np.array(list(evaluation.support.values()))
    kept = greatest(totals, limit)
    counts = evaluation.confusion_among(kept)
    shares = counts / np.maximum(totals[kept, None], 1)
    names = [evaluation.labels[place] for place in kept]

    grid = min(1.8 + 0.45 * len(kept), 8)
    margin = 0.08 * max(map(len, lettered(names)[0]))
    ax = axes_or_new(ax, grid + margin + 1.6, grid + 0.7 * margin + 0.7)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    ax.figure.colorbar(
        image,
        cax=ax.inset_axes((1.03, 0, 0.035, 1)),
        format=PercentFormatter(1),
        label="share of the true label",
    )
    if len(kept) <= _MOST_LABELS_WITH_COUNTS:
        size = min(11, 85 * grid / len(kept) / len(f"{counts.max():,}"))
        for row, column in np.argwhere(counts).tolist():
            colour = "white" if shares[row, column] > 0.55 else INK
            count = f"{counts[row, column]:,}"
            ax.text(column, row, count, ha="center", va="center", color=colour, fontsize=size)
    name_ticks(ax.xaxis, names, room=11 * grid / len(kept))
    name_ticks(ax.yaxis, names)
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=GREY)
    title = f"Accuracy {evaluation.accuracy:.1%} of {totals.sum():,}"
    if len(kept) < len(totals):
        title += f" (the {len(kept)} commonest of {len(totals):,} labels)"
    ax.set(xlabel="predicted", ylabel="true", title=title)
    return ax


def contributions(
    explanation: Explanation[Label], ax: Axes | None = None, *, limit: int = 15
) -> Axes:
    """A bar for each of the ``limit`` weightiest tokens. All the bars add up to the margin."""
    require_whole(limit, "limit")
    require_kind(explanation, Explanation, "what a classifier's explain returns")
    shown, rest = explanation.contributions[:limit], explanation.contributions[limit:]
    rows = [
        (token if occurrences == 1 else f"{token} ×{occurrences:,}", share)
        for token, occurrences, share in sorted(shown, key=lambda part: -part.share)
    ]
    if rest:
        rows.append((f"({len(rest):,} more)", sum(part.share for part in rest)))
    rows.append(("(baseline)", explanation.baseline))
    shares = np.array([share for _, share in rows])
    # Without smoothing, one word can settle the matter. Its bar is drawn past all the others.
    reach = 1.25 * (np.abs(shares[np.isfinite(shares)]).max(initial=0) or 1)
    lengths = np.clip(np.nan_to_num(shares), -reach, reach)

    ax = axes_or_new(ax, 6.4, 1.5 + 0.27 * len(rows))
    fills = [BLUE if share > 0 else ORANGE for share in shares[: len(shown)]]
    fills += [GREY] * (len(rows) - len(shown))
    bars = ax.barh(range(len(rows)), lengths, height=0.7, color=fills)
    amounts = [f"{share:+,.2f}".replace("inf", "∞").replace("-", "−") for share in shares]
    ax.bar_label(bars, amounts, padding=3, fontsize="small")
    ax.axvline(0, color=INK, linewidth=0.8)
    low, high = lengths.min(initial=0), lengths.max(initial=0)
    room = 0.17 * ((high - low) or 1)
    ax.set(xlim=(low - room, high + room), ylim=(len(rows) - 0.4, -0.6))
    name_ticks(ax.yaxis, (name for name, _ in rows))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    (label, rival), style = lettered([explanation.label, explanation.rival], widest=20)
    odds = f"{explanation.probability:.2f} against {explanation.rival_probability:.2f}"
    ax.set_title(f"Why {label}? (probability {odds})", **style)
    ax.set_xlabel(f"← {rival}      log odds      {label} →", **style)
    return ax


def reliability(evaluation: Evaluation[Label], ax: Axes | None = None) -> Axes:
    """How often predictions of each probability were right, over bars of how many there were."""
    require_kind(evaluation, Evaluation, _EVALUATION)
    low, high, documents, confidence, accuracy = np.array(evaluation.reliability).T
    ax = axes_or_new(ax, 5, 5)
    shares = documents / documents.sum()
    ax.bar(low, shares, high - low, align="edge", color="#DDDDDD", edgecolor="white")
    (diagonal,) = ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    (curve,) = ax.plot(confidence, accuracy, "o-", color=BLUE, clip_on=False, zorder=3)
    ax.legend(
        [curve, diagonal, ax.patches[-1]],
        ["share that was right", "perfect calibration", "share of all predictions"],
        loc="best",
        frameon=False,
        fontsize="small",
    )
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xlabel="probability of the predicted label")
    ax.set_title(f"Calibration error {evaluation.calibration_error:.3f}", pad=10)
    return ax


def precision_recall(
    evaluation: Evaluation[Label], ax: Axes | None = None, *, limit: int = 8
) -> Axes:
    """A curve for each of the ``limit`` commonest labels, named with its average precision."""

    def steps(curve: Curve) -> tuple[Floats, Floats, float]:
        recall = np.append(0, curve.recall).repeat(2)[1:-1]
        return recall, curve.precision.repeat(2), curve.average_precision

    ax = _curves(evaluation, ax, limit, steps, "Precision and recall")
    ax.set(xlabel="recall", ylabel="precision")
    return ax


def roc(evaluation: Evaluation[Label], ax: Axes | None = None, *, limit: int = 8) -> Axes:
    """A curve for each of the ``limit`` commonest labels, named with the area under it."""

    def points(curve: Curve) -> tuple[Floats, Floats, float]:
        return np.append(0, curve.false_positive_rate), np.append(0, curve.recall), curve.roc_auc

    ax = _curves(evaluation, ax, limit, points, "ROC curves")
    ax.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1)
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    return ax


def _curves(
    evaluation: Evaluation[Label],
    ax: Axes | None,
    limit: int,
    traced: Callable[[Curve], tuple[Floats, Floats, float]],
    title: str,
) -> Axes:
    require_kind(evaluation, Evaluation, _EVALUATION)
    require_whole(limit, "limit")
    if not (curves := list(evaluation.curves.items())):
        raise InputError("there is no curve to draw: that takes items of two labels")
    kept = greatest(np.array([curve.hits[-1] for _, curve in curves]), limit)
    ax = axes_or_new(ax, 6.8, 5)
    lines, names = [], []
    for place, colour in zip(kept, colours(len(kept)), strict=True):
        label, curve = curves[place]
        x, y, area = traced(curve)
        lines += ax.plot(x, y, color=colour, clip_on=False)
        names.append(f"{label} ({area:.3f})")
    legend_beside(ax, lines, names)
    if len(kept) < len(curves):
        title += f" (the {len(kept)} commonest of {len(curves):,} labels)"
    ax.set(xlim=(0, 1), ylim=(0, 1))
    ax.set_title(title, pad=10)
    return ax


def accuracy_by_coverage(evaluation: Evaluation[Label], ax: Axes | None = None) -> Axes:
    """What raising ``min_probability`` buys. Some of its values are marked along the curve."""
    require_kind(evaluation, Evaluation, _EVALUATION)
    curve = evaluation.coverage
    ax = axes_or_new(ax, 6.4, 4.2)
    ax.plot(curve.coverage, curve.precision, color=BLUE, clip_on=False)
    marked = np.unique(curve.coverage.searchsorted([0.25, 0.5, 0.75, 0.9]))
    x, y = curve.coverage[marked], curve.precision[marked]
    ax.plot(x, y, "o", color=BLUE, clip_on=False, label="min_probability")
    for *point, threshold in zip(x, y, curve.thresholds[marked], strict=True):
        ax.annotate(
            f"{threshold:.3g}", (*point,), (4, 5), textcoords="offset points", fontsize="small"
        )
    ax.legend(loc="lower left", frameon=False, fontsize="small")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlim=(0, 1), xlabel="share that is answered", ylabel="accuracy of the answers")
    ax.set_title(f"Accuracy {evaluation.accuracy:.1%} when all are answered", pad=10)
    return ax
