"""Segment a genome by GC content: genome_segments.py [FASTA]. By default, a generated genome."""

import sys

import numpy as np

from probmodels import HMM, baum_welch
from probmodels.emissions import Categorical
from probmodels.errors import ProbModelsError
from probmodels.files import read_fasta

# An ambiguity code names several bases, so it is treated as N: a missing step.
AMBIGUOUS = str.maketrans("URYKMSWBDHV-", "T" + "N" * 11)


def two_regions(low: float, high: float, length: float) -> HMM[str, str]:
    """Regions of these two GC shares, and of this mean length."""
    bases = [[(1 - gc) / 2, gc / 2, gc / 2, (1 - gc) / 2] for gc in (low, high)]
    switch = 1 / length
    return HMM(
        start=[0.5, 0.5],
        transitions=[[1 - switch, switch], [switch, 1 - switch]],
        emission=Categorical(bases, symbols="ACGT", missing="N"),
        states=("AT-rich", "GC-rich"),
    )


def gc_share(bases: str) -> float:
    return (bases.count("G") + bases.count("C")) / max(len(bases) - bases.count("N"), 1)


def main(arguments: list[str]) -> None:
    if arguments:
        records = [(r.name, r.sequence.translate(AMBIGUOUS)) for r in read_fasta(arguments[0])]
    else:
        sample = two_regions(0.38, 0.58, 8000).sample(60_000, seed=0)
        records = [("generated", "".join(sample.observations.tolist()))]
    sequences = [bases for _, bases in records]

    # Left to itself, training would find the strongest pattern, which may be codons. Starting
    # either side of the genome's own GC share, with long regions held fixed, asks for this one.
    overall = float(np.clip(gc_share("".join(sequences)), 0.1, 0.9))
    guess = two_regions(overall - 0.05, overall + 0.05, 5000)
    fit = baum_welch(guess, sequences, frozen=["start", "transitions"], tolerance=0.01)

    print(fit)
    for (name, bases), decoded in zip(records, fit.model.viterbi_many(sequences), strict=True):
        for state, start, end in decoded.segments:
            print(f"{name}\t{start}\t{end}\t{state}\t{gc_share(bases[start:end]):.1%} GC")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (ProbModelsError, OSError) as error:
        sys.exit(str(error))
