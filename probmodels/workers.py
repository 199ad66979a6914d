"""The ``workers=`` option of batch calls. Kernels release the GIL, so threads are enough."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from probmodels.checks import require_whole

Job = TypeVar("Job")
Result = TypeVar("Result")


class _Worker(threading.local):
    #: In a pool's thread: set when nobody waits for its results any more.
    abandoned: threading.Event | None = None


_worker = _Worker()


def in_order(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    """Like ``map``, on ``workers`` threads, reading only a few jobs ahead. One starts no thread."""
    if workers == 1:
        return map(work, jobs)
    require_whole(workers, "workers")
    return _threaded(work, jobs, workers)


def check_interrupt() -> None:
    """For long jobs to call now and then. Only the main thread ever sees a keyboard interrupt."""
    if _worker.abandoned is not None and _worker.abandoned.is_set():
        raise KeyboardInterrupt


def _threaded(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor, wait  # Slow, and seldom needed.

    def result(future: Future[Result]) -> Result:
        while not future.done():  # An endless wait can miss Ctrl-C, and on Windows always does.
            wait([future], timeout=0.05)
        return future.result()

    abandoned = threading.Event()
    pool = ThreadPoolExecutor(
        workers, initializer=setattr, initargs=(_worker, "abandoned", abandoned)
    )
    try:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 2 * workers:
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
