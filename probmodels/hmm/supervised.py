"""Training from sequences whose states are all known: counting."""

from collections.abc import Hashable, Iterable, Sequence
from typing import cast

import numpy as np
from typing_extensions import TypeVar

from probmodels.arrays import Floats, Ints, Seed, require_memory
from probmodels.checks import generator
from probmodels.emissions.alphabet import Alphabet, as_symbols, symbols_in
from probmodels.emissions.estimation import estimated
from probmodels.emissions.specification import Learnt, Specification, drafted
from probmodels.errors import InputError, ObservationError
from probmodels.hmm.chain import Chain
from probmodels.hmm.model import HMM
from probmodels.hmm.sequences import Frame, Observed, Sequences, Steps
from probmodels.protocols import Emission, Observations, Smoother
from probmodels.smoothers import AddLambda, smooth
from probmodels.tables import Run, join

Label = TypeVar("Label", bound=Hashable, default=Hashable)

_ADD_ONE = AddLambda(1.0)


def train_supervised(
    sequences: Iterable[Steps[Observed]],
    labels: Iterable[Observations[Label] | Frame],
    emission: Specification[Learnt] | None = None,
    *,
    states: Iterable[Label] | None = None,
    smoother: Smoother = _ADD_ONE,
    seed: Seed = 0,
) -> HMM[Observed, Label, Learnt]:
    """The model of ``sequences``, given each step's state in ``labels``.

    ``emission`` is as for ``fit_hmm``. States are the labels in sorted order, unless ``states``
    lists them. ``smoother`` applies to every table of probabilities: ``MaximumLikelihood()`` gives
    plain frequencies. ``seed`` matters only to mixtures.
    """
    joined = Sequences.to_train(sequences)
    run, bounds = join(labels)
    _require_same_lengths(joined.bounds, bounds)
    with joined.placing_errors():
        names = symbols_in(run) if states is None else as_symbols(states)
        require_memory(32 * len(names) ** 2, f"transitions between {len(names):,} distinct labels")
        path = _path(run, names)
        draft = drafted(emission, joined.observations, len(names))
        observations = Chain.uniform(len(names), draft).prepared(joined).observations
        fitted = estimated(draft, observations, path, len(names), smoother, generator(seed))
    starts, moves = chain_counts(path, bounds, len(names))
    start, transitions = smooth(smoother, starts[None])[0], smooth(smoother, moves)
    model = HMM(start, transitions, cast(Emission[Observed], fitted), names)
    return cast(HMM[Observed, Label, Learnt], model)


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
