"""Running every study's notebook on every data set at hand, with papermill."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.data import datasets
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError, unknown_name
from rankcf.experiments import manifest, records
from rankcf.experiments.manifest import Study
from rankcf.experiments.notebooks import declared_parameters, run_notebook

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
    scheduler: str = "",
) -> Iterator[Step]:
    """Write the records that are missing or out of date, or with `check` rerun and compare.

    A record is current only if its data and its stamp are. A check that passes renews the stamp.
    """
    known = manifest.studies()
    for kind, names, ours in (
        ("study", studies, known),
        ("data set", only_data, manifest.all_datasets()),
    ):
        for name in set(names) - set(ours):
            raise unknown_name(kind, name, ours)
    describe = cache(lambda dataset: records.describe_data(read_ratings(dataset)))
    for name in (name for name in known if name in (studies or known)):
        for dataset in (one for one in known[name].datasets if one in (only_data or [one])):
            job = Job(name, known[name], dataset, folder, scheduler)
            if datasets.find(dataset) is None:
                yield Step(name, dataset, "skipped", ["the data set is not at hand"])
            elif check:
                found = job.check(describe(dataset))
                yield Step(name, dataset, "differs" if found else "same", found)
            elif job.is_current(describe(dataset)["fingerprint"]):
                yield Step(name, dataset, "current")
            else:
                job.write(describe(dataset))
                yield Step(name, dataset, "written")


def changes(stored: dict[str, Any], fresh: dict[str, Any]) -> list[str]:
    """Where a rerun differs. A study may have measured that one method magnifies rounding, and
    recorded its `spread`: that method's figures may then move by twice as much."""
    if "spread" not in stored:
        return records.differences(stored, fresh, TOLERANCE)
    unsteady, wide = stored["spread"]["method"], max(2 * stored["spread"]["largest"], TOLERANCE)

    def steady(result: dict[str, Any]) -> dict[str, Any]:
        """Without that method's rows, or the statistics over users, which mix all the methods."""
        return (
            result
            | {"groups": None}
            | {
                key: [row for row in result[key] if row["method"] != unsteady]
                for key in result.keys() & {"entries", "slips"}
            }
        )

    stored, fresh = (one | {"spread": None} for one in (stored, fresh))
    loose = records.differences(stored, fresh, wide)
    return loose or records.differences(steady(stored), steady(fresh), TOLERANCE)


class Job(NamedTuple):
    """One study on one data set."""

    name: str
    study: Study
    dataset: str
    folder: Path
    scheduler: str = ""

    @property
    def path(self) -> Path:
        return records.record_path(self.name, self.dataset, self.folder)

    @property
    def inputs(self) -> dict[str, str]:
        """The earlier records that the notebook reads, by parameter."""
        paths = self.study.reads.items()
        return {key: str(records.record_path(one, self.dataset, self.folder)) for key, one in paths}

    def stamp(self, result: dict[str, Any]) -> str:
        """Of the notebook's code as far as the cell tagged `record`, its inputs and its methods."""
        code = []
        for cell in json.loads(self.study.notebook.read_bytes())["cells"]:
            code += ["".join(cell["source"])] * (cell["cell_type"] == "code")
            if "record" in cell["metadata"].get("tags", ()):
                break
        earlier = [records.read_record(path)["result"] for path in self.inputs.values()]
        given = repr([self.study.parameters_for(self.dataset), earlier])
        return records.code_stamp(result, ["\n".join(code), given])

    def is_current(self, fingerprint: str) -> bool:
        try:
            record = records.read_record(self.path)
            stamp = self.stamp(record["result"])
        except RankCFError:
            return False
        return (record["data"]["fingerprint"], record["code"]) == (fingerprint, stamp)

    def run(self, **extra: str) -> dict[str, Any]:
        progress.log(f"{self.name} on {self.dataset}")
        given = self.study.parameters_for(self.dataset) | self.inputs | extra
        if "scheduler" in declared_parameters(self.study.notebook):
            given["scheduler"] = self.scheduler
        with tempfile.TemporaryDirectory() as scratch:
            record = Path(scratch, "study.json")
            given |= {"dataset": self.dataset, "save_as": str(record)}
            run_notebook(self.study.notebook, given, record.with_suffix(".ipynb"))
            return records.read_record(record)["result"]

    def write(self, data: dict[str, Any]) -> None:
        result = self.run()
        about = {"study": self.name, "code": self.stamp(result)}
        records.write_record(records.new_record(data, result) | about, self.path)

    def check(self, data: dict[str, Any]) -> list[str]:
        stored = records.read_record(self.path)
        if found := records.differences(
            stored["data"]["fingerprint"], data["fingerprint"], 0, "data"
        ):
            return found
        extra = {self.study.checks_with: str(self.path)} if self.study.checks_with else {}
        found = changes(stored["result"], self.run(**extra))
        if not found and stored["code"] != (stamp := self.stamp(stored["result"])):
            records.write_record(stored | {"code": stamp}, self.path)
        return found
