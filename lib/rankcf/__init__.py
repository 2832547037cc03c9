"""Ranking-oriented collaborative filtering."""

from importlib import import_module
from typing import Any

from rankcf.methods.registry import METHODS

__version__ = "0.1.0"

# Each name is imported on first use, so that `rankcf --help` need not load NumPy or Numba.
_EXPORTS = {
    "RankCFError": "errors",
    "TooLargeError": "errors",
    "UnknownIdError": "errors",
    "Ratings": "data.ratings",
    "read_ratings": "data.read",
    "holdout": "data.splits",
    "kfold": "data.splits",
    "given_n": "data.splits",
    "split_by_time": "data.splits",
    "synthetic": "data.synthetic",
    "write_table": "data.write",
    "Method": "methods.base",
    "make_method": "methods.registry",
    "load": "methods.storage",
    "evaluate": "evaluation.metrics",
    "Protocol": "evaluation.protocols",
    "tune": "evaluation.tuning",
    "compare": "experiments.compare",
    "Comparison": "experiments.comparison",
    "Entry": "experiments.entries",
} | {path.split(".")[1]: "methods." + path.split(".")[0] for path in METHODS.values()}

__all__ = ["METHODS"]
__all__ += _EXPORTS


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'rankcf' has no attribute {name!r}")
    return getattr(import_module(f"rankcf.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
