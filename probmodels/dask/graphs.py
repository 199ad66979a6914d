"""The two shapes of task graph that are needed: a task for each partition, and a tree of sums."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any
from uuid import uuid4

from dask.base import is_dask_collection
from dask.delayed import Delayed, delayed

from probmodels.errors import InputTypeError, ProbModelsError

_FAN_IN = 4


def shared(value: object) -> Delayed:
    """One node for a value that many tasks need, so that each worker receives it once."""
    node: Delayed = delayed(value, name=f"{type(value).__name__}-{uuid4().hex}", traverse=False)
    return node


def each_partition(name: str, work: Callable[..., object], *data: list[Delayed]) -> list[Delayed]:
    """A task for each partition, which calls ``work`` on that partition of each of ``data``."""
    task, node, name = delayed(_placed), shared(work), f"{name}-{uuid4().hex}"
    return [
        task(node, number, *partitions, dask_key_name=(name, number))
        for number, partitions in enumerate(zip(*data, strict=True))
    ]


def total(parts: list[Delayed]) -> Any:
    """Add the parts in a tree. Neighbours go together, so no sum depends on which ends first."""
    add = delayed(_add, pure=False)
    while len(parts) > 1:
        parts = [add(*parts[first : first + _FAN_IN]) for first in range(0, len(parts), _FAN_IN)]
    return parts[0].compute()


def wrong_collection(value: object, name: str, wanted: str) -> InputTypeError:
    hint = "" if is_dask_collection(value) else ". Data in memory needs no Dask"
    return InputTypeError(f"{name} must be a Dask {wanted}, not a {type(value).__name__}{hint}")


def _placed(work: Callable[..., object], partition: int, *arguments: object) -> object:
    try:
        return work(*arguments)
    except ProbModelsError as error:
        error.add_note(f"in partition {partition}, from whose start positions are counted")
        raise


def _add(*parts: Any) -> Any:
    return reduce(operator.add, parts)
