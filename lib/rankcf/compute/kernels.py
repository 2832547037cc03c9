"""Compiling kernels with Numba, and keeping them on disk."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, event

from rankcf import progress
from rankcf.paths import PACKAGE

R = TypeVar("R")

# No kernel is passed as a C function, and leaving that entry out shortens compiling.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., R], **options: Any) -> Callable[..., R]:
    """Compile on first use, without the GIL. A kernel may call any other.

    Only rankcf's own are kept on disk, since we cannot know every file that yours depends on.
    """
    compiled: Any = numba.njit(**OPTIONS, **options)(function)
    checks_bounds = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
    if _is_ours(function) and not checks_bounds:  # which the cache does not tell apart
        with suppress(RuntimeError):  # no folder can be written, so each process compiles
            compiled._cache = _KernelCache(function)
    return compiled


def summing_kernel(function: Callable[..., R]) -> Callable[..., R]:
    """A `kernel` whose sums may be regrouped, so that dot products use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


def inlined_kernel(function: Callable[..., R]) -> Callable[..., R]:
    """A few lines that become part of each kernel that calls them."""
    return kernel(function, inline="always")


def timed(work: Callable[[], R]) -> tuple[R, float]:
    """The result and the seconds taken, less any spent compiling or loading kernels."""
    compiling: list[float] = []
    start = time.perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        result = work()
    return result, max(time.perf_counter() - start - sum(compiling), 0.0)


def _is_ours(function: Callable[..., Any]) -> bool:
    return (function.__module__ or "").startswith("rankcf.")


@cache
def _kernel_sources() -> str:
    """A digest of every file that holds a kernel, or the `Rows` that kernels take."""
    compiled = re.compile(rb"^(@(\w*kernel|intrinsic)|def kernel|class Rows)\b", re.M)
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return sha256(b"".join(filter(compiled.search, sources))).hexdigest()


class _KernelCache(caching.FunctionCache):
    """Numba's own watches only a kernel's file, and would miss a change to one that it calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = caching.IndexDataCacheFile(
            self.cache_path, self._impl.filename_base, _kernel_sources()
        )


class _CompileNotice(event.Listener):
    """Explains the pause on a first run; a cached kernel raises no compile event."""

    def __init__(self) -> None:
        self.announced: set[str] = set()

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        name = Path(function.__code__.co_filename).stem
        if _is_ours(function) and name not in self.announced:
            self.announced.add(name)
            progress.log(f"Compiling the {name} kernels (first run only)")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
