"""What the benchmarks share: one process for each measurement, and records of the results."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from numba.core import event

from rankcf import progress, read_ratings
from rankcf.data import datasets
from rankcf.experiments import records


def peak_megabytes():
    """This process's peak resident memory. Linux's ru_maxrss would include the parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return round(int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6)
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)


def _measured(function, arguments):
    progress.enabled = False
    return function(*arguments) | {"peak_mb": peak_megabytes()}


def isolated(function, *arguments):
    """The dict that the function returns in a new process, with that process's peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(_measured, function, arguments).result()
    print(result, file=sys.stderr, flush=True)
    return result


def read_parts(dataset, **reading):
    """The ratings and None, or the two parts of a published split."""
    folder = datasets.resolve(dataset)[0]
    if not (folder / "test.parquet").exists():
        return read_ratings(dataset, **reading), None
    return read_ratings(folder / "train.parquet"), read_ratings(folder / "test.parquet")


def clock(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return result, round(time.perf_counter() - start, 4)


def quickest(work):
    """The least seconds of five tries, or of one if that takes over 1.5 s.

    A try that had to compile does not count.
    """
    times = []
    while len(times) < 5 and min(times, default=0) < 1.5:
        with event.install_recorder("numba:compile") as compiling:
            seconds = clock(work)[1]
        times += [seconds] * (not compiling.buffer)
    return min(times)


def write(study, name, data, result):
    path = records.record_path(study, name)
    records.write_record(records.new_record(data, result), path)
    print(f"Wrote {path}")
