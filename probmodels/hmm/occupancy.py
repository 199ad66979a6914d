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


@attrs.frozen(eq=False)
class Occupancy:
    #: For each state: its expected number of steps, its surest step, and its probability there.
    steps: Floats
    surest: Ints
    peaks: Floats

    @classmethod
    def of(cls, chain: Chain, sequences: Sequences, workers: int = 1) -> Self:
        steps, peaks = np.zeros((2, chain.states))
        surest = np.zeros(chain.states, np.int64)
        for span in spans_of_marginals(chain, sequences, workers):
            steps += np.ones(len(span.states)) @ span.states
            for state in np.flatnonzero(steps < _FEW_STEPS).tolist() if len(span.states) else ():
                if span.states[at := int(span.states[:, state].argmax()), state] > peaks[state]:
                    peaks[state], surest[state] = span.states[at, state], span.first + at
        return cls(steps, surest, peaks)

    def notes(self, sequences: Sequences, names: Sequence[object] = ()) -> tuple[str, ...]:
        """A sentence for each state that holds next to nothing but one reading."""
        is_long = self.steps.sum() >= _USUAL_STEPS * len(self.steps)
        found = []
        for state in np.flatnonzero(
            (self.steps < _FEW_STEPS) & (self.peaks > 0.9) & is_long
        ).tolist():
            step, bounds = self.surest.item(state), sequences.bounds
            sequence = int(bounds.searchsorted(step, "right")) - 1
            found.append(
                printable(
                    f"State {names[state] if names else state} is spent on the reading "
                    f"{plain_step(sequences.observations[step])!r:.80}, at position "
                    f"{step - bounds[sequence]} of sequence {sequence}. If that is an error, make "
                    "it missing, or use an emission with heavy tails, such as StudentT."
                )
            )
        return tuple(found)
