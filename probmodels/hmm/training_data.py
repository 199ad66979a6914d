"""Sequences to train on. One sequence passed in place of a list of them is refused.

Read as many short sequences, its steps would train a model without any error, and a useless one.
"""

from numbers import Real
from typing import Any

import numpy as np

from probmodels.errors import InputError
from probmodels.hmm.batch import Batch

#: Up to this length, a list may well be one step's features, and a str one step's word.
_STEP_SIZED = 16
#: As many different words as a series of categories is likely to have.
_FEW_WORDS = 20


class Separated(list[Any]):
    """Sequences that their source, such as a file, has told apart. Their shape is not doubted."""


def training_batch(sequences: object, states: Any = (), known: Any = None) -> Batch:
    """For training in which a model or labels say what one step is."""
    batch = Batch.of(sequences, states, known)
    if not len(batch.observations):
        raise InputError("there are no observations to train on")
    is_column = isinstance(sequences, np.ndarray) or isinstance(batch.observations, str)
    if is_column and not isinstance(sequences, Separated) and _are_single_steps(batch):
        raise _single_steps(batch)
    return batch


def unambiguous_batch(sequences: object) -> Batch:
    """For training in which only the data says what one step is."""
    if isinstance(sequences, np.ndarray) and sequences.ndim == 2:
        raise InputError(
            f"an array of shape {sequences.shape} is ambiguous. Pass [array] for one sequence of "
            "vectors, or list(array) for one sequence a row"
        )
    batch = training_batch(sequences)
    if isinstance(sequences, Separated):
        return batch
    if _are_single_steps(batch):
        raise _single_steps(batch)
    lengths, run = np.diff(batch.bounds), batch.observations
    count, longest = len(lengths), lengths.max()
    if longest > _STEP_SIZED:
        return batch
    is_table = isinstance(run, list) and count > 2 * longest and lengths.min() == longest
    if is_table and any(isinstance(value, Real) for value in run[:longest]):
        raise InputError(
            f"{count:,} rows of {longest} values are ambiguous. Pass [rows] for one sequence of "
            "vectors, or map(np.array, rows) for one sequence a row"
        )
    if isinstance(run, str):
        words = set(map(run.__getitem__, map(slice, batch.bounds, batch.bounds[1:])))
        if 1 < len(words) <= min(_FEW_WORDS, count // 2):
            raise InputError(
                f"{count:,} words such as {max(words)!r} are ambiguous. Pass [words] for one "
                "sequence of words, or map(list, words) for a sequence of letters from each"
            )
    return batch


def _are_single_steps(batch: Batch) -> bool:
    return len(batch.bounds) > 2 and bool((np.diff(batch.bounds) == 1).all())


def _single_steps(batch: Batch) -> InputError:
    return InputError(
        f"these would be {len(batch.observations):,} sequences of one step each. "
        "For one sequence, pass [observations]"
    )
