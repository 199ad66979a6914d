"""Baum-Welch over partitions: each gives its expected counts, and those are added."""

from collections.abc import Callable, Iterable
from functools import partial

from dask.bag import Bag
from dask.base import persist

from probmodels.dask.graphs import each_partition, total, wrong_collection
from probmodels.errors import InputError, InputTypeError
from probmodels.hmm import HMM, Fit, Progress
from probmodels.hmm.batch import Batch
from probmodels.hmm.expectations import total_log_likelihood
from probmodels.hmm.expected_counts import ExpectedCounts, expected_counts, frozen_names
from probmodels.hmm.results import State
from probmodels.hmm.states import Known
from probmodels.hmm.training import expectation_maximization, prepared
from probmodels.protocols import Obs, Smoother


def baum_welch(
    hmm: HMM[Obs, State],
    sequences: Bag,
    *,
    known: Bag | None = None,
    max_iterations: int = 100,
    tolerance: float | None = 1e-6,
    smoother: Smoother | None = None,
    frozen: str | Iterable[str] = (),
    callback: Callable[[Progress[Obs, State]], object] | None = None,
) -> Fit[Obs, State]:
    """``probmodels.baum_welch`` on a bag of sequences. ``known`` is partitioned in the same way.

    The sequences are read once and stay on the workers. Only models and counts travel.
    """
    if not isinstance(hmm, HMM):
        raise InputTypeError(f"baum_welch starts from an HMM, not a {type(hmm).__name__}")
    names = frozen_names(hmm, frozen)
    bags = {"sequences": sequences} | ({} if known is None else {"known": known})
    for name, bag in bags.items():
        if not isinstance(bag, Bag):
            raise wrong_collection(bag, name, "bag")
        if bag.npartitions != sequences.npartitions:
            raise InputError(
                f"known has {bag.npartitions} partitions, but sequences has {sequences.npartitions}"
            )
    partitions = (bag.to_delayed() for bag in bags.values())
    batches = list(persist(*each_partition("join", partial(_joined, hmm), *partitions)))
    if not total(each_partition("steps", _steps, batches)):
        raise InputError("there are no observations to train on")

    def count(model: HMM[Obs, State]) -> ExpectedCounts:
        work = partial(expected_counts, model, frozen=names)
        counts: ExpectedCounts = total(each_partition("expect", work, batches))
        return counts

    def score(model: HMM[Obs, State]) -> float:
        return float(total(each_partition("score", partial(total_log_likelihood, model), batches)))

    return expectation_maximization(
        hmm,
        count,
        score,
        max_iterations=max_iterations,
        tolerance=tolerance,
        smoother=smoother,
        frozen=names,
        callback=callback,
    )


def _joined(
    hmm: HMM[Obs, State], sequences: object, known: Iterable[Known[object] | None] | None = None
) -> Batch:
    return prepared(hmm.emission, Batch.of(sequences, hmm.states, known))


def _steps(batch: Batch) -> int:
    return len(batch.observations)
