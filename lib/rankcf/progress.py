"""Progress and time left on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 3.0
LOG_EVERY_SECONDS = 10.0

# A notebook's saved output must not depend on how fast the machine was.
enabled = "ipykernel" not in sys.modules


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
    start = time.monotonic()
    next_report = QUIET_SECONDS
    for done, step in enumerate(steps, 1):
        yield step
        elapsed = time.monotonic() - start
        if elapsed >= next_report and done < total:
            left = duration(elapsed * (total - done) / done)
            say(f"{label}: {done / total:.0%}, about {left} left")
            next_report = elapsed + LOG_EVERY_SECONDS
