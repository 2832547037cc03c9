"""Refusing, before it starts, a job that this machine cannot finish."""

import os

import psutil

from rankcf.errors import RankCFError, TooLargeError
from rankcf.progress import duration

DEFAULT_MAX_MINUTES = 60.0


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Refuse a job that needs more than half of the machine's memory, or `RANKCF_MAX_GB`."""
    limit = _limit("RANKCF_MAX_GB", psutil.virtual_memory().total / 2e9)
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
