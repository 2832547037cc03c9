"""Ranking-oriented collaborative filtering."""

from importlib import import_module
from typing import Any

from rankcf import forks as forks  # its hooks must be in place before any fork
from rankcf.methods.registry import BUILT_IN, METHODS
from rankcf.version import __version__

# Each name is imported on first use, so that `rankcf --help` need not load NumPy or Numba.
_NAMES = {
    "errors": ("DataWarning", "RankCFError", "TooLargeError", "UnknownIdError"),
    "compute.kernels": ("kernel",),
    "data.ratings": ("Ratings",),
    "data.read": ("read_ratings",),
    "data.rows": ("Rows",),
    "data.splits": ("holdout", "kfold", "given_n", "split_by_time"),
    "data.synthetic": ("synthetic",),
    "data.write": ("write_table",),
    "methods.base": ("Method",),
    "methods.registry": ("make_method", "register", "load"),
    "testing": ("check_method",),
    "evaluation.protocols": ("Protocol",),
    "evaluation.scoring": ("evaluate",),
    "evaluation.tuning": ("tune",),
    "experiments.compare": ("compare",),
    "experiments.comparison": ("Comparison",),
    "experiments.entries": ("Entry",),
    "report.export": ("export",),
}
_EXPORTS = {name: f"rankcf.{module}" for module, names in _NAMES.items() for name in names}
_EXPORTS |= {name: module for module, name in BUILT_IN.values()}

__all__ = ["METHODS", "__version__"]
__all__ += _EXPORTS


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'rankcf' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
