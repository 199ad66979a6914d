"""How much of the data each state accounts for."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from probmodels.arrays import Floats, Ints
from probmodels.display import printable
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import spans_of_marginals
from probmodels.hmm.sequences import Sequences
from probmodels.tables import plain_step

#: A state is spent on outliers if it has under 2.5 steps, where an even share would be 20 or more.
_FEW_STEPS, _USUAL_STEPS = 2.5, 20
#: Or it is stretched by one, which scores this far below its best, and is this share of all such.
_FAR_BELOW, _MOST_OF_ALL = 25.0, 0.9


@attrs.frozen(eq=False)
class Occupancy:
    #: For each state: its expected number of steps, and the one that it is spent on, or -1.
    steps: Floats
    outliers: Ints

    @classmethod
    @np.errstate(invalid="ignore", under="ignore")
    def of(cls, chain: Chain, sequences: Sequences, workers: int = 1) -> Self:
        steps, sizes, totals = np.zeros((3, chain.states))
        highest, lowest = np.full(chain.states, -np.inf), np.full(chain.states, np.inf)
        worst = np.full(chain.states, -1)
        for span in spans_of_marginals(chain, sequences, workers):
            steps += np.ones(len(span.states)) @ span.states
            table, rows = chain.scores(sequences, span.first, span.first + len(span.states))
            for state, shares in enumerate(span.states.T):
                own = np.flatnonzero(shares > 0.9)
                scores = table.logs[rows[own], state]
                if (present := scores != 0).any():  # A missing step scores 0.
                    own, scores = own[present], scores[present]
                sizes[state] += len(own)
                totals[state] += scores.sum()
                highest[state] = scores.max(initial=highest[state])
                if scores.min(initial=np.inf) < lowest[state]:
                    lowest[state], worst[state] = scores.min(), span.first + own[scores.argmin()]
        is_stretched = highest - lowest > np.maximum(
            _FAR_BELOW, _MOST_OF_ALL * (sizes * highest - totals)
        )
        return cls(steps, np.where((steps < _FEW_STEPS) | is_stretched, worst, -1))

    def notes(self, sequences: Sequences, names: Sequence[object] = ()) -> tuple[str, ...]:
        """A sentence for each state that is given over to one reading, or stretched by one."""
        is_long = self.steps.sum() >= _USUAL_STEPS * len(self.steps)
        found = []
        for state in np.flatnonzero((self.outliers >= 0) & is_long).tolist():
            step, bounds = self.outliers.item(state), sequences.bounds
            how = "spent on" if self.steps[state] < _FEW_STEPS else "stretched by"
            sequence = int(bounds.searchsorted(step, "right")) - 1
            found.append(
                printable(
                    f"State {names[state] if names else state} is {how} the reading "
                    f"{plain_step(sequences.observations[step])!r:.80}, at position "
                    f"{step - bounds[sequence]} of sequence {sequence}. If that is an error, make "
                    "it missing, or use an emission with heavy tails, such as StudentT."
                )
            )
        return tuple(found)
