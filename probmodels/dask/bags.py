"""Bags that run on threads when no other scheduler is chosen.

Dask's own start processes, which fail in a script without a ``__main__`` guard and would each need
a copy of the model. The kernels release the GIL, so threads lose nothing.
"""

from typing import Any

from dask import threaded
from dask.bag import Bag, Item


def on_threads(bag: Bag) -> Bag:
    return _ThreadedBag(bag.dask, bag.name, bag.npartitions)


class _ThreadedItem(Item):
    __dask_scheduler__ = staticmethod(threaded.get)


class _ThreadedBag(Bag):
    """Most of a bag's methods keep its class. Reductions and ``take`` would not."""

    __dask_scheduler__ = staticmethod(threaded.get)

    def reduction(self, *arguments: Any, **options: Any) -> Any:
        result = super().reduction(*arguments, **options)  # type: ignore[no-untyped-call]
        if isinstance(result, Bag):
            return on_threads(result)
        return _ThreadedItem(result.dask, result.key)  # type: ignore[no-untyped-call]

    def take(self, k: int, npartitions: int = 1, compute: bool = True, warn: bool = True) -> Any:
        first = super().take(k, npartitions, False, warn)  # type: ignore[no-untyped-call]
        return tuple(on_threads(first).compute()) if compute else on_threads(first)
