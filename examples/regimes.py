"""Find the regimes of a numeric series, and how many: here, a machine's generated power draw."""

import numpy as np

from probmodels import HMM
from probmodels.emissions import Gaussian
from probmodels.hmm import choose_states

machine = HMM(
    start=[1, 0, 0],
    transitions=[[0.98, 0.02, 0], [0.01, 0.98, 0.01], [0, 0.04, 0.96]],
    emission=Gaussian(means=[40, 220, 310], variances=[25, 900, 2500]),
)
watts = machine.sample(2000, seed=0).observations.astype(np.float64)
watts[700:720] = np.nan  # The meter was off.

selection = choose_states([watts], range(1, 6), Gaussian)
print(selection, end="\n\n")

model = selection.model
for state, share in enumerate(model.stationary_distribution()):
    mean, spread = model.emission.means[state], np.sqrt(model.emission.variances[state])
    stay = 1 / (1 - model.transitions[state, state])
    print(
        f"regime {state}: {mean:3.0f} ± {spread:2.0f} W, "
        f"{share:.0%} of the time, about {stay:.0f} steps at a stretch"
    )

print("\nThe first changes of regime:")
for state, start, end in model.viterbi(watts).segments[:6]:
    print(f"steps {start:4} to {end - 1:4}: regime {state}")
print("\nChance of each regime in the middle of the outage:", model.posteriors(watts)[710].round(2))
