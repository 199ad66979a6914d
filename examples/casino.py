"""The dishonest casino: find when a loaded die was in use, then learn the dice from rolls alone."""

import numpy as np

from probmodels import HMM
from probmodels.emissions import Categorical
from probmodels.hmm import fit_hmm, train_supervised


def describe(name: str, model: HMM[str, str] | HMM[str, int]) -> None:
    sixes, stays = np.exp(model.emission.log_likelihoods("6")[0]), model.transitions.diagonal()
    print(f"{name:20}{sixes[0]:.3f}  {sixes[1]:.3f}       {stays[0]:.3f}  {stays[1]:.3f}")


casino = HMM[str, str](
    start=[0.5, 0.5],
    transitions=[[0.95, 0.05], [0.10, 0.90]],
    emission=Categorical([[1 / 6] * 6, [0.1] * 5 + [0.5]], symbols="123456"),
    states=("fair", "loaded"),
)
night = casino.sample(30_000, seed=3)
rolls = "".join(night.observations.tolist())
decoded = casino.viterbi(rolls)

print("rolls  ", rolls[:90])
print("truth  ", "".join(state[0] for state in night.states[:90]))
print("decoded", "".join(state[0] for state in decoded.states[:90]))
print(
    f"\nThe best path names the right die for {np.mean(decoded.path == night.path):.1%} of rolls."
)

print(f"\n{'':20}chance of a six    chance of keeping the die")
describe("the casino's own", casino)
describe("from rolls and dice", train_supervised([rolls], [night.states]))
describe("from rolls alone", fit_hmm([rolls], 2).model)
