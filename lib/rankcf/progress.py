"""Progress and time left on standard error, for work that turns out to be long."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 3.0
LOG_EVERY_SECONDS = 10.0

enabled = os.environ.get("RANKCF_PROGRESS") != "0"


def say(message: str) -> None:
    """Print one line of progress."""
    if enabled:
        print(message, file=sys.stderr, flush=True)


@cache
def say_once(message: str) -> None:
    """Print a line that would only be noise if repeated."""
    say(message)


def duration(seconds: float) -> str:
    """Seconds in the unit that a person would use."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def track(steps: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield `steps`, reporting the share done once they have taken a few seconds."""
    next_report, first_done = time.monotonic() + QUIET_SECONDS, 0.0
    for done, step in enumerate(steps, 1):
        now = time.monotonic()
        first_done = first_done or now  # the first step may include compiling
        if now >= next_report and now - first_done > 1 and done < total:
            left = duration((now - first_done) * (total - done) / (done - 1))
            say(f"{label}: {done / total:.0%}, about {left} left")
            next_report = now + LOG_EVERY_SECONDS
        yield step
