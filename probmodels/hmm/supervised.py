"""Training from sequences whose states are all known: counting."""

from collections.abc import Hashable, Iterable, Sequence
from typing import cast

import attrs
import numpy as np
from numpy.typing import ArrayLike
from typing_extensions import TypeVar

from probmodels import parts
from probmodels.arrays import Ints, Seed, require_memory
from probmodels.checks import generator
from probmodels.emissions.alphabet import Alphabet, as_symbols, symbols_in
from probmodels.emissions.distributions import Probabilities
from probmodels.emissions.estimation import estimated
from probmodels.emissions.specification import Learnt, Recipe, Specification
from probmodels.errors import InputError, ObservationError
from probmodels.hmm.evaluation import joined_labels
from probmodels.hmm.expectation_maximization import Data, expectation_maximization
from probmodels.hmm.markov import chain_counts
from probmodels.hmm.model import HMM, model_of
from probmodels.hmm.outline import Beginning, ByColumn, Moving, Outline
from probmodels.hmm.sequences import Frame, Observed, Sequences, Steps
from probmodels.hmm.states import UNKNOWN
from probmodels.protocols import Observations, Smoother
from probmodels.smoothers import AddLambda, smooth
from probmodels.tables import Run, Table, as_table, copy_of

Label = TypeVar("Label", bound=Hashable, default=Hashable)

_ADD_ONE = AddLambda(1.0)
_LEAST = 1e-6  # EM never revives a zero.


def train_supervised(
    sequences: Iterable[Steps[Observed]],
    labels: Iterable[Observations[Label | None] | Frame],
    emission: Specification[Learnt] | ByColumn | None = None,
    *,
    transitions: Recipe[Moving] | Moving | ArrayLike | None = None,
    start: Beginning = None,
    states: Iterable[Label] | None = None,
    smoother: Smoother = _ADD_ONE,
    seed: Seed = 0,
) -> HMM[Observed, Label, Learnt, Moving]:
    """The model of ``sequences``, given each step's state in ``labels``.

    ``emission``, ``transitions`` and ``start`` are as for ``fit_hmm``. States are the labels in
    sorted order, unless ``states`` lists them. ``smoother`` applies to every table of
    probabilities: ``MaximumLikelihood()`` gives plain frequencies. ``seed`` matters only to
    mixtures. Where labels are missing, Baum-Welch goes on from the counts of the rest.
    """
    outline = Outline.of(emission, transitions, start)
    joined = Sequences.to_train(sequences, columns=outline.columns.wanted)
    run = joined_labels(labels, joined.bounds)
    with joined.placing_errors():
        names = symbols_in(run) if states is None else as_symbols(states)
        require_memory(64 * len(names) ** 2, f"transitions between {len(names):,} distinct labels")
        path = _path(run, names)
    if len(names) > 1 and not outline.columns.observed:
        _refuse_labels(joined.observations, run)
    blank, divided = outline.drafted(joined, len(names))
    rows = attrs.evolve(blank.prepared(divided), known=path)
    with rows.placing_errors():
        rng = generator(seed)
        fitted = estimated(blank.emission, rows.observations, path, len(names), smoother, rng)
    starts, moves = chain_counts(path + 1, joined.bounds, len(names) + 1)  # Unknown is 0.
    tables = smooth(smoother, starts[np.newaxis, 1:])[0], smooth(smoother, moves[1:, 1:])
    is_partial = bool(path.min() == UNKNOWN)
    is_plain = all(isinstance(part, Probabilities) for part in blank.parts[:2])
    if needs_em := is_partial or blank.stationary or not is_plain:
        tables = tables[0] + _LEAST, tables[1] + _LEAST
    chain = blank.with_parts([*map(parts.near, blank.parts, tables), fitted])
    if needs_em:
        frozen = set() if is_partial else {"emission"}
        data = Data.of(rows, frozen)
        chain = expectation_maximization(chain, data, 500, 1e-4, smoother, frozen).chain
    return cast(HMM[Observed, Label, Learnt, Moving], model_of(chain, names))


def _refuse_labels(rows: Run, labels: Run) -> None:
    has_columns = isinstance(rows, Table) or getattr(rows, "ndim", 1) == 2
    if has_columns and (name := copy_of(labels, as_table(rows))) is not None:
        raise InputError(
            f"the column {name!r} holds the labels themselves. Drop it, or say what to fit: "
            "emission={column: family, ...}"
        )


def _path(labels: Run, names: Sequence[Hashable]) -> Ints:
    if not names:
        raise InputError("every label is missing. Without labels, use fit_hmm")
    try:
        path = Alphabet(names, None).rows(labels)
    except ObservationError as error:
        problem = f"the label {labels[error.position]!r:.60} is not one of the states"
        raise ObservationError(problem, error.position) from None
    return np.where(path == len(names), UNKNOWN, path) if path.max() == len(names) else path
