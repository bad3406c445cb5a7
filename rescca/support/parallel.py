"""Threads for work that releases the GIL, with BLAS kept from oversubscribing the cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from rescca.support.progress import track

T = TypeVar("T")
R = TypeVar("R")


@cache
def _controller() -> Any:
    import_module("scipy.linalg")  # loads SciPy's own BLAS, so that the controller sees it
    return ThreadpoolController()


def available_threads() -> int:
    """The threads that BLAS was given, which follows ``OMP_NUM_THREADS`` and CPU affinity."""
    counts = [pool["num_threads"] for pool in _controller().select(user_api="blas").info()]
    return int(min(counts, default=os.cpu_count() or 1))


def blas_threads(threads: int) -> AbstractContextManager[Any]:
    """Limit BLAS to `threads` within a block."""
    return _controller().limit(limits=threads, user_api="blas")


@contextmanager
def _pool(workers: int, blas: int) -> Iterator[ThreadPoolExecutor]:
    """Each worker limits BLAS again: a build on OpenMP keeps a limit for each thread."""
    with blas_threads(blas), ThreadPoolExecutor(workers, "", blas_threads, (blas,)) as pool:
        yield pool


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], threads: int, most: int | None = None
) -> Iterator[R]:
    """Yield `function` of each item, in order, with no more than one result per worker waiting.

    `most` caps the workers where each needs much memory; BLAS then takes the spare threads.
    With one worker BLAS is left alone, so that calls can be nested inside a worker.
    """
    if (workers := max(1, min(threads, most or threads))) == 1:
        yield from map(function, items)
        return
    with _pool(workers, threads // workers) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def parallel_list(
    function: Callable[[T], R], items: Iterable[T], threads: int, what: str = ""
) -> list[R]:
    """`function` of each item, in order, for many small tasks. Progress is shown as `what`."""
    items = list(items)

    def gathered(results: Iterator[R]) -> list[R]:
        return list(track(results, what, len(items)) if what else results)

    if threads == 1:
        return gathered(map(function, items))
    with _pool(threads, 1) as pool:
        try:
            return gathered(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)
