"""The ``workers=`` option of batch calls. Kernels release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from probmodels.checks import require_whole

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    """Like ``map``, on ``workers`` threads, reading only a few jobs ahead. One starts no thread."""
    if workers == 1:
        return map(work, jobs)
    require_whole(workers, "workers")
    return _threaded(work, jobs, workers)


def _threaded(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor  # Slow to import, and seldom needed.

    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
