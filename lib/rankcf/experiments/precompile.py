"""A second process that compiles the last methods' kernels while this one compiles the first.

Numba compiles one kernel at a time in a process. The two meet through the cache on disk.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba.core import event

from rankcf.compute.threads import thread_count
from rankcf.data.synthetic import synthetic
from rankcf.methods.registry import make_method


class _Starter(event.Listener):
    """Starts the helper once something has to be compiled, which a full cache never asks for."""

    def __init__(self, arguments: list[str]) -> None:
        self.command = [sys.executable, "-P", "-m", __name__, *arguments]
        self.helper: subprocess.Popen | None = None

    def on_start(self, compiling: Any) -> None:
        if not self.helper and compiling.data["dispatcher"].stats.cache_path:
            nowhere = subprocess.DEVNULL
            with suppress(OSError):  # this process then compiles it all
                self.helper = subprocess.Popen(self.command, stdout=nowhere, stderr=nowhere)

    def on_end(self, compiling: Any) -> None:
        pass


@contextmanager
def compiling_ahead(names: list[str], lists: bool) -> Iterator[None]:
    starter = _Starter(["recommend" if lists else "rank", *reversed(names)])
    if len(names) < 4 or thread_count() < 2:  # two of them are yardsticks
        yield
        return
    try:
        with event.install_listener("numba:compile", starter):
            yield
    finally:
        if starter.helper:
            starter.helper.kill()
            starter.helper.wait()


if __name__ == "__main__":
    ratings = synthetic(100, 60, 1500)
    for name in sys.argv[2:]:
        model = make_method(name).fit(ratings)
        _ = model.rank(ratings) if sys.argv[1] == "rank" else model.recommend()
