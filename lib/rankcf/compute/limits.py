"""Refusing, before it starts, a job that this machine cannot finish."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from rankcf.errors import RankCFError, TooLargeError
from rankcf.progress import duration

DEFAULT_MAX_MINUTES = 60.0
CGROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def _cgroup_values(controller: str, *names: str) -> Iterator[list[float]]:
    """The numbers in these files of this process's control group, and of each group above it."""
    lines = OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.exists() else []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        is_ours = not controllers or controller in controllers.split(",")
        for level in (Path(group), *Path(group).parents) if is_ours else ():
            folder = CGROUPS / controllers / level.relative_to("/")
            with suppress(OSError, ValueError):  # no such file, or "max"
                words = " ".join((folder / name).read_text() for name in names).split()
                yield [float(word) for word in words]


@cache
def memory_bytes() -> float:
    """The machine's memory, or less if a container or a job scheduler says so."""
    limits = [
        *_cgroup_values("memory", "memory.max"),
        *_cgroup_values("memory", "memory.limit_in_bytes"),
    ]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


@cache
def core_quota() -> float:
    """How many cores' time a container allows, rounded up; infinite if it sets no limit."""
    quotas = [
        *_cgroup_values("cpu", "cpu.max"),
        *_cgroup_values("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    cores = [math.ceil(quota / period) for quota, period in quotas if quota > 0]
    return min(cores, default=math.inf)


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Refuse a job that needs more than half of `memory_bytes`, or `RANKCF_MAX_GB`."""
    limit = _limit("RANKCF_MAX_GB", memory_bytes() / 2e9)
    if n_bytes / 1e9 > limit:
        raise TooLargeError(
            f"{job} would need about {n_bytes / 1e9:,.1f} GB of memory; the limit is "
            f"{limit:,.1f} GB (RANKCF_MAX_GB). {advice}"
        )


def require_time(seconds: float, job: str, advice: str) -> None:
    """Refuse a job estimated to take more than an hour, or `RANKCF_MAX_MINUTES`."""
    limit = _limit("RANKCF_MAX_MINUTES", DEFAULT_MAX_MINUTES)
    if seconds > 60 * limit:
        raise TooLargeError(
            f"{job} would take about {duration(seconds)}; the limit is {limit:g} min "
            f"(RANKCF_MAX_MINUTES). {advice}"
        )


def _limit(variable: str, default: float) -> float:
    try:
        return float(os.environ.get(variable, default))
    except ValueError:
        raise RankCFError(f"{variable} must be a number, not {os.environ[variable]!r}.") from None
