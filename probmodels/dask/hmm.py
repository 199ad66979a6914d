"""Baum-Welch over partitions: each gives its expected counts, and those are added."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dask.bag import Bag
from dask.base import persist

from probmodels.dask.graphs import each_partition, total, wrong_collection
from probmodels.errors import InputError
from probmodels.hmm import HMM, Fit, Progress
from probmodels.hmm.chain import Chain
from probmodels.hmm.expectation_maximization import (
    Data,
    Expectations,
    expectations,
    frozen_names,
    log_likelihood,
)
from probmodels.hmm.model import Begins, Emits, Moves, Obs
from probmodels.hmm.results import State
from probmodels.hmm.sequences import Sequences
from probmodels.hmm.states import Known
from probmodels.hmm.training import require_hmm, trained
from probmodels.protocols import Smoother


def baum_welch(
    hmm: HMM[Obs, State, Emits, Moves, Begins],
    sequences: Bag,
    *,
    known: Bag | None = None,
    max_iterations: int = 100,
    tolerance: float | None = 1e-6,
    smoother: Smoother | None = None,
    frozen: str | Iterable[str] = (),
    callback: Callable[[Progress[Obs, State, Emits, Moves, Begins]], object] | None = None,
) -> Fit[Obs, State, Emits, Moves, Begins]:
    """``probmodels.baum_welch`` on a bag of sequences. ``known`` is partitioned in the same way.

    The sequences are read once and stay on the workers. Only models and counts travel.
    """
    require_hmm(hmm)
    chain = hmm._chain
    names = frozen_names(chain, frozen)
    bags = {"sequences": sequences} | ({} if known is None else {"known": known})
    for name, bag in bags.items():
        if not isinstance(bag, Bag):
            raise wrong_collection(bag, name, "bag")
        if bag.npartitions != sequences.npartitions:
            raise InputError(
                f"known has {bag.npartitions} partitions, but sequences has {sequences.npartitions}"
            )
    partitions = (bag.to_delayed() for bag in bags.values())
    batches = list(
        persist(*each_partition("join", partial(_joined, chain, hmm.states), *partitions))
    )
    if not total(each_partition("steps", _steps, batches)):
        raise InputError("there are no observations to train on")

    def expect(model: Chain) -> Expectations:
        work = partial(expectations, model, frozen=names)
        found: Expectations = total(each_partition("expect", work, batches))
        return found

    def score(model: Chain) -> float:
        return float(total(each_partition("score", partial(log_likelihood, model), batches)))

    data = Data(expect, score)
    return trained(hmm._with, chain, data, max_iterations, tolerance, smoother, names, callback)


def _joined(
    chain: Chain,
    states: Sequence[object],
    sequences: object,
    known: Iterable[Known[object] | None] | None = None,
) -> Sequences:
    return chain.prepared(Sequences.of(sequences, states, known, None, chain.columns.wanted))


def _steps(sequences: Sequences) -> int:
    return len(sequences.observations)
