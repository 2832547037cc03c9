"""Result records: small JSON files that say what was measured, on what data, by which code."""

import json
import os
import platform
import re
from pathlib import Path
from typing import Any

import psutil

from rankcf import __version__
from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError
from rankcf.files import atomic_path
from rankcf.methods.parallel import thread_count
from rankcf.paths import code_fingerprint, project_root

FORMAT = "rankcf-record"
FORMAT_VERSION = 1

Record = dict[str, Any]


def results_folder() -> Path:
    return project_root() / "data" / "results"


def record_path(study: str, dataset: str, folder: Path | None = None) -> Path:
    return (folder or results_folder()) / study / f"{dataset}.json"


def hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "processor": named[1] if named else platform.processor() or platform.machine(),
        "threads": thread_count(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
        "system": platform.system(),
        "python": platform.python_version(),
    }


def describe_data(ratings: Ratings) -> dict[str, Any]:
    return {"name": ratings.name, "fingerprint": ratings.fingerprint, **ratings.info()}


def new_record(data: dict[str, Any], result: dict[str, Any]) -> Record:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "rankcf": __version__,
        "code": code_fingerprint(),
        "hardware": hardware(),
        "data": data,
        "result": result,
    }


def write_record(record: Record, path: str | os.PathLike[str]) -> None:
    """Lists of numbers go on one line, which keeps the file short and its diffs readable."""
    text = json.dumps(record, indent=1, allow_nan=False)
    text = re.sub(r"\[\n[-+\d.e,\s]+\]", lambda found: re.sub(r"\n *", "", found[0]), text)
    with atomic_path(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def read_record(path: str | os.PathLike[str]) -> Record:
    try:
        record = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise RankCFError(f"There is no record at {path}.") from None
    except ValueError as error:
        raise RankCFError(f"{path} is truncated, or is not a rankcf record ({error}).") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise RankCFError(f"{path} is not a rankcf record.")
    if record["format_version"] > FORMAT_VERSION:
        raise RankCFError(
            f"{path} is in record format {record['format_version']}, newer than the "
            f"{FORMAT_VERSION} that this rankcf reads. Upgrade rankcf."
        )
    return record


def differences(stored: Any, fresh: Any, tolerance: float, where: str = "") -> list[str]:
    """Where two results differ in anything but timings and covariances."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        keys = [key for key in stored | fresh if not key.endswith(("seconds", "covariance"))]
        named = f"{where}[{stored['label']}]" if "label" in stored else where
        pairs = [(f"{named} {key}".strip(), stored.get(key), fresh.get(key)) for key in keys]
    elif isinstance(stored, list) and isinstance(fresh, list | tuple) and len(stored) == len(fresh):
        pairs = [(where, *pair) for pair in zip(stored, fresh, strict=True)]
    else:
        numbers = isinstance(stored, int | float) and isinstance(fresh, int | float)
        same = abs(stored - fresh) <= tolerance if numbers else stored == fresh
        return [] if same else [f"{where}: recorded {stored!r:.60}, now {fresh!r:.60}"]
    return [line for at, old, new in pairs for line in differences(old, new, tolerance, at)]
