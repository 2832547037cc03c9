"""polars' threads do not survive a fork, and a child that needs them waits for ever."""

import os
from contextlib import suppress
from pathlib import Path

from rankcf.errors import RankCFError

_state = {"had_threads": False, "is_stuck": False}


def refuse_if_forked() -> None:
    if _state["is_stuck"]:
        raise RankCFError(
            "This process was forked from one that had used polars, which would hang here. Start "
            'workers with multiprocessing.get_context("spawn"), or use threads.'
        )


def _before() -> None:
    with suppress(OSError):  # a thread ended meanwhile
        names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
        _state["had_threads"] = any(name.startswith(("polars", "async-exec")) for name in names)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_child=lambda: _state.update(is_stuck=any(_state.values()))
    )
