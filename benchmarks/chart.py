"""Draws the ratios that the suites printed: ``python -m benchmarks.chart RESULTS``."""

import re
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
SUITES = {
    "text": "Classifier: tweets",
    "text_kinds": "Classifier: articles, other scripts",
    "text_tokenizers": "Classifier: other tokenizers",
    "hmm": "HMM: dense, 2 to 256 states",
    "hmm_shapes": "HMM: banded, small, ragged",
    "tagging": "Tagger",
}


def ratios(page: str, suite: str) -> list[float]:
    """The suite's speed ratios to its peers: not error rates, nor two threads against one."""
    section = page.partition(f"### {suite}\n")[2].partition("\n#")[0]
    lines = (
        line for line in section.splitlines() if "one thread" not in line and " % " not in line
    )
    return [float(x) for line in lines for x in re.findall(r"(\d+\.\d)×(?= [hd]| \| )", line)]


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for row, suite in enumerate(SUITES):
        found = ratios(page, suite)
        axes.scatter(found, row + rng.uniform(-0.2, 0.2, len(found)), 16, "#0072B2", alpha=0.6)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    ticks = [1, 2, 5, 10, 20, 50, 100, 200]
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.set_yticks(range(len(SUITES)), list(SUITES.values()))
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    axes.set_xlabel("Speed against the fastest peer; a dot for each measurement")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "benchmarks.png", dpi=100)


if __name__ == "__main__":
    main()
