"""Errors that a user can put right, which the CLI prints without a traceback, and warnings."""

import inspect
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class RankCFError(ValueError):
    """A mistake in the input or the settings. The message says what to change."""


class UnknownIdError(RankCFError):
    """A user or item that the model has never seen."""


class TooLargeError(RankCFError):
    """A job past a stated limit, refused before any work is done."""


class DataWarning(UserWarning):
    """Something in the data was skipped, replaced or assumed, and a result may depend on it."""


def warn(message: str) -> None:
    """Raise a `DataWarning` at the caller's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("rankcf."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which file or entry an error is about."""
    try:
        yield
    except RankCFError as error:
        raise type(error)(f"{name}: {error}") from None


def unknown_name(kind: str, name: str, known: Iterable[str]) -> RankCFError:
    """The error for a misspelt name, which suggests the nearest one."""
    names = list(known)
    by_lower = {candidate.lower(): candidate for candidate in names}
    nearest = get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    return RankCFError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")


def require_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise RankCFError(
            f"This needs {module}, from rankcf's {extra!r} extra. "
            f'In a clone of rankcf, run: pip install ".[{extra}]"'
        ) from error
