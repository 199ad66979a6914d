"""CTC loss and forced alignment of a network's frame scores, on the trellis engine.

    python examples/forced_alignment.py

The scores here are made up: a noisy "network" that hears each letter for a few frames.
"""

import numpy as np
from numpy.typing import ArrayLike

from probmodels.semirings import MaxProduct, SumProduct
from probmodels.trellis import Trellis


def ctc_trellis(log_probabilities: ArrayLike, labels: ArrayLike, blank: int) -> Trellis:
    """State 2i + 1 is label i, and the states around it are blanks (Graves and others, 2006)."""
    columns = np.full(2 * np.size(labels) + 1, blank)
    columns[1::2] = labels
    states = np.arange(len(columns))
    # A path stays, moves on, or skips the blank between two labels that differ.
    skips = states[:-2][columns[:-2] != columns[2:]]
    sources = np.concatenate([states, states[:-1], skips])
    targets = np.concatenate([states, states[1:], skips + 2])
    start = np.where(states < 2, 0.0, -np.inf)
    weights = np.zeros(len(sources))
    return Trellis.sparse(
        log_probabilities, sources, targets, weights, start, start[::-1], columns=columns
    )


def main() -> None:
    alphabet, text, heard = "-ehlo", "hello", "--hh-eee-ll--lloooo-"
    scores = np.random.default_rng(0).normal(size=(len(heard), len(alphabet)))
    scores[np.arange(len(heard)), [alphabet.index(sound) for sound in heard]] += 6
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)

    trellis = ctc_trellis(scores, [alphabet.index(letter) for letter in text], blank=0)
    print(f"CTC loss {-trellis.total(SumProduct()):.4f}")
    path, log_probability = trellis.best_path(MaxProduct())
    print(f"The best alignment has log probability {log_probability:.4f}")
    for position, letter in enumerate(text):
        frames = np.flatnonzero(path == 2 * position + 1)
        print(f"{letter}  frames {frames[0]} to {frames[-1]}")


if __name__ == "__main__":
    main()
