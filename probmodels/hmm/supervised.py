"""Training from sequences whose states are all known: counting."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.checks import generator
from probmodels.emissions.alphabet import Alphabet, as_symbols, symbols_in
from probmodels.emissions.blueprints import Blueprint, drafted
from probmodels.emissions.estimation import estimated
from probmodels.emissions.observations import Run, join
from probmodels.errors import InputError, ObservationError
from probmodels.hmm.model import HMM
from probmodels.hmm.training import Observed, placed, prepared
from probmodels.hmm.training_data import training_batch
from probmodels.protocols import Observations, Smoother
from probmodels.smoothers import AddLambda, smooth

Label = TypeVar("Label", bound=Hashable, default=Hashable)

_ADD_ONE = AddLambda(1.0)


def train_supervised(
    sequences: Iterable[Observations[Observed | None]],
    labels: Iterable[Observations[Label]],
    emission: Blueprint | None = None,
    *,
    states: Iterable[Label] | None = None,
    smoother: Smoother = _ADD_ONE,
    seed: Seed = 0,
) -> HMM[Observed, Label]:
    """The model of ``sequences``, given each step's state in ``labels``.

    ``emission`` is as for ``fit_hmm``. States are the labels in sorted order, unless ``states``
    lists them. ``smoother`` applies to every table of probabilities: ``MaximumLikelihood()`` gives
    plain frequencies. ``seed`` matters only to mixtures.
    """
    batch = training_batch(sequences)
    run, bounds = join(labels)
    _require_same_lengths(batch.bounds, bounds)
    names: Sequence[Any] = symbols_in(run) if states is None else as_symbols(states)
    require_memory(32 * len(names) ** 2, f"transitions between {len(names):,} distinct labels")
    with placed(batch):
        path = _path(run, names)
        draft = drafted(emission, batch.observations, len(names))
        observations = prepared(draft, batch).observations
        fitted = estimated(draft, observations, path, len(names), smoother, generator(seed))
    starts, transitions = chain_counts(path, bounds, len(names))
    return HMM(smooth(smoother, starts[None])[0], smooth(smoother, transitions), fitted, names)


def chain_counts(path: Ints, bounds: Ints, states: int) -> tuple[Floats, Floats]:
    """How often each state starts a sequence, and follows each other within one."""
    firsts = bounds[:-1][np.diff(bounds) > 0]
    pairs = path[:-1] * states
    pairs += path[1:]
    moves = np.bincount(pairs, minlength=states**2)
    moves -= np.bincount(pairs[firsts[1:] - 1], minlength=states**2)
    starts = np.bincount(path[firsts], minlength=states)
    return starts.astype(np.float64), moves.reshape(states, states).astype(np.float64)


def _path(labels: Run, names: Sequence[Hashable]) -> Ints:
    try:
        path = Alphabet(names, None).rows(labels)
    except ObservationError as error:
        problem = f"the label {labels[error.position]!r:.60} is not one of the states"
        raise ObservationError(problem, error.position) from None
    if path[position := int(path.argmax())] == len(names):
        raise ObservationError(
            "the label is missing. With partial labels, use baum_welch(..., known=labels)",
            position,
        )
    return path


def _require_same_lengths(steps: Ints, labels: Ints) -> None:
    if len(steps) != len(labels):
        raise InputError(f"there are {len(steps) - 1} sequences, but labels for {len(labels) - 1}")
    if len(unequal := np.flatnonzero(steps != labels)):
        index = unequal[0] - 1
        raise InputError(
            f"sequence {index} has {np.diff(steps)[index]} observations, "
            f"but {np.diff(labels)[index]} labels"
        )
