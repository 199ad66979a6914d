"""How well decoded states match known ones."""

from collections.abc import Hashable, Sequence

import attrs
import numpy as np

from probmodels.arrays import Ints
from probmodels.display import html_table, text_table
from probmodels.errors import InputError
from probmodels.evaluation import ConfusionTable, Tally
from probmodels.labels import Label
from probmodels.tables import Run, join, listed, without_missing

_HEADER = ("state", "precision", "recall", "F1", "steps")


@attrs.frozen(slots=False, repr=False, unsafe_hash=False)
class StateEvaluation(ConfusionTable[Label]):
    @property
    def steps(self) -> int:
        return self._items

    def __repr__(self) -> str:
        return f"{self._caption()}\n{text_table(_HEADER, self.by_label())}"

    def _repr_html_(self) -> str:
        return html_table(self._caption(), _HEADER, self.by_label())

    def _caption(self) -> str:
        return f"accuracy {self.accuracy:.2%} on {self.steps:,} steps"


def evaluated(
    path: Ints, bounds: Ints, labels: object, states: Sequence[object]
) -> StateEvaluation[Hashable]:
    known, present = without_missing(joined_labels(labels, bounds))
    truth = listed(known)
    # A label may equal a state of another type, as 1.0 does in a column of integers with gaps.
    name_of = {state: state for state in states}
    tally = Tally(list(name_of), "labels", "labelled steps")
    numbers = tally.index.numbers(list(map(name_of.get, truth, truth)))
    tally.add(numbers, path if present is None else path[present])
    return StateEvaluation(*tally.table())


def joined_labels(labels: object, steps: Ints) -> Run:
    """A list of sequences of labels, end to end, which must have the bounds of the ``steps``."""
    run, bounds = join(labels)
    if len(steps) != len(bounds):
        raise InputError(f"there are {len(steps) - 1} sequences, but labels for {len(bounds) - 1}")
    if len(unequal := np.flatnonzero(steps != bounds)):
        index = unequal[0] - 1
        raise InputError(
            f"sequence {index} has {np.diff(steps)[index]} observations, "
            f"but {np.diff(bounds)[index]} labels"
        )
    return run
