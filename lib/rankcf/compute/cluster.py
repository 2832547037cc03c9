"""Connecting to Dask, and spreading work over it."""

import logging
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from rankcf import progress
from rankcf.compute.threads import thread_count
from rankcf.errors import RankCFError, require_extra

T = TypeVar("T")
R = TypeVar("R")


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
        env={"NUMBA_NUM_THREADS": "1"},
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


def on_cluster(
    client: Any, work: Callable[[Any, T], R], shared: Any, blocks: Sequence[T], label: str
) -> Iterator[R]:
    """Yield `work(shared, block)` for each block, in order, from a Dask cluster.

    `shared` is the result of one task, so each worker fetches it once, and the scheduler can
    make it again if the workers that hold it die. Scattered data could not be.
    """
    packed = require_extra("cloudpickle", "cluster").dumps(shared)
    sent = client.submit(_Parcel, packed, pure=False)
    futures = [client.submit(_Parcel.apply, sent, work, block, pure=False) for block in blocks]
    try:
        yield from progress.track((future.result() for future in futures), len(blocks), label)
    finally:
        client.cancel([*futures, sent])


class _Parcel:
    """Passes between workers as bytes, since a class sent by value can be pickled only here."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self.packed,)

    def apply(self, work: Callable[[Any, T], R], block: T) -> R:
        if not hasattr(self, "content"):
            self.content = pickle.loads(self.packed)
        return work(self.content, block)


def send_by_value(classes: Iterable[type]) -> None:
    """Send the code of classes that are not installed, which a worker could not import."""
    cloudpickle = require_extra("cloudpickle", "cluster")
    for name in {base.__module__ for cls in classes for base in cls.__mro__}:
        file = getattr(sys.modules.get(name), "__file__", None)
        is_known = name.partition(".")[0] in {"rankcf", *sys.stdlib_module_names}
        if file and not is_known and not {"site-packages", "dist-packages"} & {*Path(file).parts}:
            cloudpickle.register_pickle_by_value(sys.modules[name])
