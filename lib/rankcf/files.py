"""Writing a file so that it is either whole or absent, and telling a model's file from others."""

import os
import signal
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import current_thread, main_thread

from rankcf.errors import RankCFError


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block finishes."""
    target = Path(path).expanduser()
    target = target if target.exists() else target.resolve()  # as in folder/absent/../file
    if target.is_dir():
        raise RankCFError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists() and not target.is_file():  # a pipe or device must not be replaced
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    # Where Ctrl-C would end the process outright, let it raise, so that the scratch file goes.
    is_main = current_thread() is main_thread()
    outright = is_main and signal.getsignal(signal.SIGINT) == signal.SIG_DFL
    if outright:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
        if outright:
            signal.signal(signal.SIGINT, signal.SIG_DFL)


def looks_like_model(path: str | os.PathLike[str]) -> bool:
    """Whether the file starts as a saved model does, even if the rest is missing."""
    if not Path(path).expanduser().is_file():
        return False
    with Path(path).expanduser().open("rb") as file:
        start = file.read(200)
    return start.startswith(b"PK") and b".npy" in start
