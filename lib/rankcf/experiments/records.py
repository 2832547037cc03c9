"""Result records: small JSON files that say what was measured, on what data, at which commit."""

import json
import os
import platform
import re
import subprocess
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from rankcf.compute.limits import memory_bytes
from rankcf.compute.threads import thread_count
from rankcf.data.ratings import Ratings
from rankcf.errors import RankCFError
from rankcf.files import atomic_path
from rankcf.paths import project_root
from rankcf.version import __version__

FORMAT = "rankcf-record"
FORMAT_VERSION = 2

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
        "memory_gb": round(memory_bytes() / 2**30),
        "system": platform.system(),
        "python": platform.python_version(),
    }


def describe_data(ratings: Ratings) -> dict[str, Any]:
    return {"name": ratings.name, "fingerprint": ratings.fingerprint, **ratings.info()}


@cache
def commit() -> str | None:
    """The checkout's commit, with a + if the library has been edited since; None if installed."""
    git = partial(subprocess.check_output, cwd=project_root(), text=True, stderr=subprocess.DEVNULL)
    with suppress(OSError, subprocess.CalledProcessError):
        if (project_root() / ".git").exists():
            is_edited = bool(git(["git", "status", "--porcelain", "lib"]))
            return git(["git", "rev-parse", "--short", "HEAD"]).strip() + "+" * is_edited
    return None


def new_record(data: dict[str, Any], result: dict[str, Any]) -> Record:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "rankcf": __version__,
        "commit": commit(),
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
    if record["format_version"] == 1:  # it named no commit, and called its splits "repeats"
        record |= {"format_version": FORMAT_VERSION, "commit": None}
        if "repeats" in record["result"]:
            record["result"]["splits"] = record["result"].pop("repeats")
    return record
