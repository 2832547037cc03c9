"""Connecting to Dask."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rankcf.errors import RankCFError, require_extra
from rankcf.methods.parallel import thread_count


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
def connect(scheduler: str | None) -> Iterator[Any]:
    """A client for an address or for "local"; None if no scheduler is named."""
    if scheduler is None:
        yield None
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
