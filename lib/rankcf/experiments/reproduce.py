"""Rerunning the book's experiments on every data set at hand."""

import inspect
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.data import datasets
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError, unknown_name
from rankcf.experiments import records
from rankcf.experiments import studies as study_code
from rankcf.experiments.studies import STUDIES, Setup

# The same machine repeats a result exactly. Another processor rounds sums differently, which
# can swap a few near ties.
TOLERANCE = 5e-4


class Step(NamedTuple):
    study: str
    dataset: str
    status: str  # "written", "current", "skipped", "same" or "differs"
    details: Sequence[str] = ()


def reproduce(
    folder: Path,
    studies: Sequence[str] = (),
    only_data: Sequence[str] = (),
    check: bool = False,
    client: Any = None,
) -> Iterator[Step]:
    """Write the records that are missing or out of date, or with `check` rerun and compare.

    A record is current only if its data and its code are. The code includes the studies, and
    so their settings.
    """
    all_data = dict.fromkeys(name for study in STUDIES.values() for name in study.datasets)
    for kind, names, known in (("study", studies, STUDIES), ("data set", only_data, all_data)):
        for name in set(names) - set(known):
            raise unknown_name(kind, name, known)
    read = cache(read_ratings)
    for name, study in STUDIES.items():
        for dataset in study.datasets if name in (studies or STUDIES) else ():
            if only_data and dataset not in only_data:
                continue
            if datasets.find(dataset) is None:
                yield Step(name, dataset, "skipped", ["the data set is not at hand"])
                continue
            setup, path = (
                Setup(read(dataset), folder, client, check),
                records.record_path(name, dataset, folder),
            )
            data = records.describe_data(setup.ratings)
            if not check and _is_current(path, data):
                yield Step(name, dataset, "current")
                continue
            progress.log(f"{name} on {dataset}")
            if check:
                stored = records.read_record(path)
                found = records.differences(stored["data"], data, 1e-9, "data")
                found = found or records.differences(stored["result"], study.run(setup), TOLERANCE)
                if not found and stored["code"] != stamp(stored["result"]):
                    records.write_record(stored | {"code": stamp(stored["result"])}, path)
                yield Step(name, dataset, "differs" if found else "same", found)
            else:
                result = study.run(setup)
                about = {"study": name, "code": stamp(result)}
                records.write_record(records.new_record(data, result) | about, path)
                yield Step(name, dataset, "written")


def stamp(result: dict[str, Any]) -> str:
    return records.code_stamp(result, [inspect.getsource(study_code)])


def _is_current(path: Path, data: dict[str, Any]) -> bool:
    try:
        record = records.read_record(path)
    except RankCFError:
        return False
    # A comparison saved here by hand may have had other settings, and names no study.
    same_data = record["data"]["fingerprint"] == data["fingerprint"]
    return (
        same_data
        and record["code"] == stamp(record["result"])
        and record.get("study") == path.parent.name
    )
