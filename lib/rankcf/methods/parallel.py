"""Compiling kernels and running them on every core.

A kernel releases the GIL and handles one block of rows; a thread pool deals the blocks out.
Unlike `prange`, that balances uneven rows, lets Ctrl-C through between blocks, survives a fork,
and cannot make a result depend on the number of threads, since blocks are cut the same way.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numba
import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded for its threads to be limited)
from numba.core import event
from threadpoolctl import ThreadpoolController

from rankcf import progress

T = TypeVar("T")
R = TypeVar("R")

# No kernel is passed as a C function, and leaving that entry out shortens compiling.
OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., R]) -> Callable[..., R]:
    """Compile on first use and cache on disk.

    A kernel may call only kernels in its own file: Numba's cache misses changes in other files.
    """
    return numba.njit(**OPTIONS)(function)


def summing_kernel(function: Callable[..., R]) -> Callable[..., R]:
    """A `kernel` whose sums may be regrouped, so that dot products use vector instructions."""
    return numba.njit(fastmath={"reassoc", "contract", "nsz"}, **OPTIONS)(function)


def thread_count() -> int:
    """Every core, or `NUMBA_NUM_THREADS`."""
    return int(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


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


def on_cluster(
    client: Any, work: Callable[[Any, T], R], shared: Any, blocks: Sequence[T], label: str
) -> Iterator[R]:
    """Yield `work(shared, block)` for each block, in order, from a Dask cluster.

    `shared` is the result of one task, so each worker fetches it once, and the scheduler can
    make it again if the workers that hold it die. Scattered data could not be.
    """
    sent = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
    futures = [client.submit(work, sent, block, pure=False) for block in blocks]
    try:
        yield from progress.track((future.result() for future in futures), len(blocks), label)
    finally:
        client.cancel([*futures, sent])


def map_blocks(work: Callable[[int, int], R], total: int, size: int, label: str) -> list[R]:
    """`work(first, stop)` for each block of `size` rows, in order."""
    return list(in_parallel(lambda span: work(*span), spans(total, size), label))


class _CompileNotice(event.Listener):
    """Explains the pause on a first run; a cached kernel raises no compile event."""

    def __init__(self) -> None:
        self.announced: set[str] = set()

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        module = function.__module__ or ""
        if module.startswith("rankcf.") and module not in self.announced:
            self.announced.add(module)
            name = Path(function.__code__.co_filename).stem
            progress.say(f"Compiling the {name} kernels (first run only)")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
