"""When do animals stay put, and when do they travel? Steps and turns, with one covariate.

Usage: python examples/animal_tracks.py [FILE]
The file has the columns ID, step, angle and dist_water.
"""

import sys

import numpy as np

from probmodels import HMM
from probmodels.display import printable
from probmodels.emissions import Gamma, Independent, VonMises
from probmodels.files import read_frame
from probmodels.hmm import fit_hmm, split_sequences, summarize
from probmodels.transitions import Logistic


def simulated(animals: int = 4, length: int = 600) -> dict[str, object]:
    """Far from water, these animals are slower to set out and quicker to stop."""
    intercepts, slopes = np.array([[0, -2], [-1, 0]]), np.array([[0, -0.5], [1, 0]])
    moves = Logistic(np.dstack([intercepts, slopes]), ["dist_water"])
    gait = Independent([Gamma([0.4, 3.0], [1.5, 2.0]), VonMises([3.0, 0.0], [0.6, 2.0])])
    water = np.random.default_rng(0).normal(size=animals * length)
    walk = HMM([0.5, 0.5], moves, gait).sample(len(water), covariates={"dist_water": water}, seed=1)
    step, angle = walk.observations.T
    ids = np.repeat(np.arange(animals), length)
    return {"ID": ids, "step": step, "angle": angle, "dist_water": water}


tracks = split_sequences(read_frame(sys.argv[1]) if len(sys.argv) > 1 else simulated(), by="ID")
emission = {"step": Gamma, "angle": VonMises}
model = fit_hmm(tracks, 2, emission, transitions=Logistic.on("dist_water"), smoother=None).model
print(summarize(model, tracks), end="\n\n")

for track, decoding in zip(tracks, model.viterbi_many(tracks), strict=True):
    animal = printable(track["ID"][0])
    print(f"Animal {animal} travelled on {decoding.path.sum()} of {len(track)} steps")
