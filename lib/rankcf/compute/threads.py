"""Running kernels on every core.

A kernel releases the GIL and handles one block of rows; a thread pool deals the blocks out.
Unlike `prange`, that balances uneven rows, lets Ctrl-C through between blocks, survives a fork,
and cannot make a result depend on the number of threads, since blocks are cut the same way.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import TypeVar

import numba
import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded for its threads to be limited)
from threadpoolctl import ThreadpoolController

from rankcf import progress
from rankcf.compute.limits import core_quota

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    """`NUMBA_NUM_THREADS`, or every core that this process may use."""
    asked = int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    return asked if "NUMBA_NUM_THREADS" in os.environ else int(min(asked, core_quota()))


class _OneBlasThread:
    """A context, safe to nest and to share between threads, in which BLAS uses one thread.

    BLAS cuts its sums by its number of threads, which would show in the last digits of results.
    """

    def __init__(self) -> None:
        self.pools, self.lock, self.depth = ThreadpoolController(), Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if self.depth == 0:
                self.limiter = self.pools.limit(limits=1, user_api="blas")
            self.depth += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.depth -= 1
            if self.depth == 0:
                self.limiter.restore_original_limits()


one_blas_thread = _OneBlasThread()


def spans(total: int, size: int) -> list[tuple[int, int]]:
    """The (first, stop) of consecutive blocks that cover `total` rows."""
    return [(first, min(first + size, total)) for first in range(0, total, size)]


def in_parallel(work: Callable[[T], R], blocks: Sequence[T], label: str) -> Iterator[R]:
    """Yield `work(block)` for each block, in order."""
    if len(blocks) <= 1:
        with one_blas_thread:
            yield from map(work, blocks)
        return
    pool = ThreadPoolExecutor(thread_count())
    try:
        with one_blas_thread:
            yield from progress.track(pool.map(work, blocks), len(blocks), label)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def map_blocks(work: Callable[[int, int], R], total: int, size: int, label: str) -> list[R]:
    """`work(first, stop)` for each block of `size` rows, in order."""
    return list(in_parallel(lambda span: work(*span), spans(total, size), label))
