"""Draw the README's two pictures: gallery.py [FOLDER]. By default, into a temporary folder."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from probmodels import HMM, NaiveBayes, plots
from probmodels.emissions import Gaussian
from probmodels.files import read_corpus

AIRLINE = Path(__file__).resolve().parents[1] / "data" / "airline"


def explanation() -> Figure:
    corpus = read_corpus(AIRLINE / "train_data.txt", labels=AIRLINE / "train_labels.txt")
    model = NaiveBayes.train(*corpus.streams())
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    text = "Two hours late and no bag, but lovely crew"
    ax = plots.contributions(model.explain(text), figure.subplots())
    ax.set_title(f"“{text}”\n{ax.get_title()}")
    return figure


def regimes() -> Figure:
    machine = HMM(
        start=[1, 0, 0],
        transitions=[[0.96, 0.04, 0], [0.02, 0.95, 0.03], [0, 0.06, 0.94]],
        emission=Gaussian(means=[120, 200, 280], variances=[600, 1200, 2500]),
        states=("idle", "running", "straining"),
    )
    watts = machine.sample(300, seed=4).observations.astype(np.float64)
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    title = "A machine's hidden states, from generated readings"
    plots.decoded_series(machine, watts, figure.subplots(), features=["watts"], title=title)
    return figure


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for draw in explanation, regimes:
        path = folder / f"{draw.__name__}.png"
        draw().savefig(path, dpi=110)
        print(path)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="probmodels-")))
