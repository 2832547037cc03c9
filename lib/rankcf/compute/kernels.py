"""Compiling kernels with Numba, and keeping them on disk."""

import pickle
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from zlib import crc32

import numba
from numba.core import caching, event
from numba.extending import register_jitable

from rankcf import progress
from rankcf.paths import PACKAGE

R = TypeVar("R")

# No kernel is passed as a C function, and leaving that entry out shortens compiling.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., R], **options: Any) -> Callable[..., R]:
    """Compile on first use, without the GIL. A kernel may call any other.

    Only rankcf's own are kept on disk, since we cannot know every file that yours depends on.
    """
    compiled: Any = numba.njit(**OPTIONS | options)(function)
    checks_bounds = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
    if _is_ours(function) and not checks_bounds:  # which the cache does not tell apart
        with suppress(RuntimeError):  # no folder can be written, so each process compiles
            compiled.enable_caching()
            store, stamp = compiled._cache, _source_stamp(function.__module__)
            store._cache_file = _KernelFiles(store.cache_path, store._impl.filename_base, stamp)
    return compiled


def summing_kernel(function: Callable[..., R]) -> Callable[..., R]:
    """A `kernel` whose sums may be regrouped, so that dot products use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


def inner_kernel(function: Callable[..., R]) -> Callable[..., R]:
    """For use by other kernels only, which spares compiling a way in from Python."""
    return register_jitable(error_model="numpy")(function)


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
def _source_stamp(module: str) -> str:
    """A digest of a module, and of the modules that it imports kernels or their tuples from.

    Numba watches only a kernel's own file, and would miss a change to a kernel that it calls.
    """
    file = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
    source = file.read_text("utf-8") if file.is_file() else ""
    if not re.search(r"^@.*(kernel|intrinsic)|^def kernel|\(NamedTuple\):", source, re.M):
        return ""
    imported = re.findall(r"^from (rankcf\S+) import", source, re.M)
    return sha256("".join([source, *map(_source_stamp, imported)]).encode()).hexdigest()


class _KernelFiles(caching.IndexDataCacheFile):
    """Keeps each signature in a file of its own.

    Numba numbers them in a shared index, so two processes that compile at once can mix them up.
    """

    def _name(self, key: Any) -> str:
        return self._data_name(crc32(repr((key[:2], self._version)).encode()))

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (self._source_stamp, repr(key), self._dump(data)))

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stamp, saved_key, data = self._load_data(self._name(key))
            if (stamp, saved_key) == (self._source_stamp, repr(key)):
                return pickle.loads(data)


class _CompileNotice(event.Listener):
    """Explains the pause on a first run; a cached kernel raises no compile event."""

    announced: ClassVar[set[str]] = set()

    def on_start(self, compiling: Any) -> None:
        function = compiling.data["dispatcher"].py_func
        name = Path(function.__code__.co_filename).stem
        if _is_ours(function) and name not in self.announced:
            self.announced.add(name)
            progress.log(f"Compiling the {name} kernels (first run only)")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
