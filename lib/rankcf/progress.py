"""Progress on standard error. Nothing here may matter to a result: for that, see `errors.warn`."""

import os
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 3.0

enabled = os.environ.get("RANKCF_PROGRESS") != "0"


def log(message: str) -> None:
    """Print one line of progress."""
    if enabled:
        print(message, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    """Seconds in the unit that a person would use."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def track(steps: Iterable[T], total: int, label: str) -> Iterable[T]:
    """`steps`, with a bar once they have taken a few seconds."""
    if not enabled:
        return steps
    from tqdm import tqdm

    every = 0.2 if sys.stderr.isatty() else 10.0
    return tqdm(steps, label, total, leave=False, delay=QUIET_SECONDS, mininterval=every)
