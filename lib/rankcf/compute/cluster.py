"""Connecting to Dask, and spreading work over it."""

import logging
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from rankcf import progress
from rankcf.compute.threads import thread_count
from rankcf.errors import RankCFError, require_extra

T = TypeVar("T")
R = TypeVar("R")

SENDINGS = 3
WAIT_SECONDS = 600  # for a first worker to join


def local_cluster(n_workers: int) -> Any:
    """Worker processes of one thread each, listening on loopback only."""
    distributed = require_extra("distributed", "cluster")
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=None,
        env={"NUMBA_NUM_THREADS": "1", "RANKCF_PROGRESS": "0"},
        silence_logs=logging.ERROR,
    )


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """A client for an address or for "local"; a client itself; or None if nothing is named."""
    if not (scheduler and isinstance(scheduler, str)):
        yield scheduler or None
        return
    distributed = require_extra("distributed", "cluster")
    if scheduler == "local":
        with local_cluster(thread_count()) as cluster, distributed.Client(cluster) as client:
            yield client
        return
    try:
        client = distributed.Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise RankCFError(f"No Dask scheduler answers at {scheduler} ({error}).") from None
    with client:
        yield client


def on_cluster(client: Any, work: Callable[[T], R], blocks: Sequence[T], label: str) -> Iterator[R]:
    """Yield `work(block)` for each block, in order, from a Dask cluster.

    `work`, with all that it refers to, goes to each worker once and stays out of the task graph.
    """
    packed, done = require_extra("cloudpickle", "cluster").dumps(work), 0
    for _ in range(SENDINGS):  # the work is lost if every worker that holds it dies
        sent = client.scatter(_Parcel(packed), hash=False, timeout=WAIT_SECONDS)
        futures = [client.submit(_Parcel.apply, sent, one, pure=False) for one in blocks[done:]]
        try:
            for future in progress.track(futures, len(futures), label):
                yield future.result()
                done += 1
            return
        except CancelledError:
            continue
        except require_extra("distributed", "cluster").KilledWorker:
            break
        finally:
            client.cancel([*futures, sent])
    raise RankCFError("The Dask workers died again and again on this job. They may lack memory.")


class _Parcel:
    """Passes between workers as bytes, since a class sent by value can be pickled only here."""

    def __init__(self, packed: Any) -> None:
        self.packed, self.opening = packed, Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (pickle.PickleBuffer(self.packed),)  # which Dask sends without a copy

    def apply(self, block: Any) -> Any:
        with self.opening:
            if not hasattr(self, "work"):
                self.work = pickle.loads(self.packed)
        return self.work(block)


def send_by_value(classes: Iterable[type]) -> None:
    """Send the code of classes that are not installed, which a worker could not import."""
    cloudpickle = require_extra("cloudpickle", "cluster")
    for name in {base.__module__ for cls in classes for base in cls.__mro__}:
        file = getattr(sys.modules.get(name), "__file__", None)
        is_known = name.partition(".")[0] in {"rankcf", *sys.stdlib_module_names}
        if file and not is_known and not {"site-packages", "dist-packages"} & {*Path(file).parts}:
            cloudpickle.register_pickle_by_value(sys.modules[name])


def core_count(client: Any) -> int:
    """The cluster's threads, or with no client this machine's."""
    return max(sum(client.nthreads().values()), 1) if client else thread_count()
