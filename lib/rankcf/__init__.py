"""Ranking-oriented collaborative filtering."""

from importlib import import_module
from typing import Any

from rankcf import forks as forks  # its hooks must be in place before any fork
from rankcf.methods.registry import BUILT_IN, METHODS
from rankcf.version import __version__

# Each name is imported on first use, so that `rankcf --help` need not load NumPy or Numba.
_EXPORTS = {
    "DataWarning": "errors",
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
    "register": "methods.registry",
    "load": "methods.registry",
    "kernel": "compute.kernels",
    "Rows": "data.rows",
    "check_method": "testing",
    "evaluate": "evaluation.scoring",
    "Protocol": "evaluation.protocols",
    "tune": "evaluation.tuning",
    "compare": "experiments.compare",
    "Comparison": "experiments.comparison",
    "export": "report.export",
    "Entry": "experiments.entries",
} | {name: module.removeprefix("rankcf.") for module, name in BUILT_IN.values()}

__all__ = ["METHODS", "__version__"]
__all__ += _EXPORTS


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'rankcf' has no attribute {name!r}")
    return getattr(import_module(f"rankcf.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
