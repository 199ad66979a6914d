"""Multinomial against Bernoulli as the vocabulary grows, after McCallum and Nigam 1998.

    python examples/event_models.py [DATA] [--plot FILE]

They found Bernoulli competitive with few words, and the multinomial better with many. DATA is any
labelled file that the command line reads; every fifth text is held out. The default is the small
synthetic sample, which shows the method but is no evidence either way.
"""

import argparse
import tempfile
from pathlib import Path

import attrs
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from probmodels import NaiveBayes
from probmodels.display import text_table
from probmodels.files import read_corpus, read_parallel
from probmodels.naive_bayes import Bernoulli, Multinomial, Variant

SAMPLE = Path(__file__).resolve().parent.parent / "data" / "airline"
VARIANTS: dict[str, Variant] = {"multinomial": Multinomial(), "Bernoulli": Bernoulli()}


def accuracies(texts: list[str], labels: list[str]) -> tuple[list[int], dict[str, list[float]]]:
    """Vocabulary sizes, and each variant's accuracy with that many of the most telling words."""
    train = [
        [item for row, item in enumerate(column) if row % 5 != 4] for column in (texts, labels)
    ]
    models = {name: NaiveBayes.train(*train, variant=variant) for name, variant in VARIANTS.items()}
    largest = len(models["multinomial"].vocabulary)
    sizes = sorted({round(size) for size in np.geomspace(min(10, largest), largest, 10).tolist()})
    # The counts are kept whole, so a new limit needs no new training.
    return sizes, {
        name: [
            attrs.evolve(model, max_words=size).evaluate(texts[4::5], labels[4::5]).accuracy
            for size in sizes
        ]
        for name, model in models.items()
    }


def plot(sizes: list[int], curves: dict[str, list[float]], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for (name, curve), marker in zip(curves.items(), "os", strict=True):
        axes.semilogx(sizes, curve, marker=marker, label=name)
    axes.set(xlabel="words kept, by mutual information", ylabel="held-out accuracy")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description="Multinomial against Bernoulli Naive Bayes.")
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--plot", type=Path, help="by default, a file in a new temporary folder")
    arguments = parser.parse_args()

    if arguments.data:
        corpus = read_corpus(arguments.data)
    else:
        corpus = read_parallel(SAMPLE / "train_data.txt", SAMPLE / "train_labels.txt")
    sizes, curves = accuracies(*corpus.lists())
    print(text_table(["words", *curves], list(zip(sizes, *curves.values(), strict=True))))

    path = arguments.plot or Path(tempfile.mkdtemp()) / "event_models.png"
    plot(sizes, curves, path)
    print(f"\nThe plot is in {path}")


if __name__ == "__main__":
    main()
