"""Finding the stale records, and running their studies' notebooks with papermill."""

import ast
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.data import datasets
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError, unknown_name
from rankcf.experiments import manifest, records
from rankcf.experiments.manifest import Study
from rankcf_book.behavior import behavior_of, moved
from rankcf_book.checks import changes
from rankcf_book.notebooks import declared_parameters, run_notebook


class Step(NamedTuple):
    study: str
    dataset: str
    status: str  # "written", "current", "stale", "skipped", "same" or "differs"
    details: Sequence[str] = ()


def reproduce(
    folder: Path,
    studies: Sequence[str] = (),
    only_data: Sequence[str] = (),
    check: bool = False,
    scheduler: str = "",
    dry_run: bool = False,
) -> Iterator[Step]:
    """Write the records that are missing or stale, or with `check` rerun and compare.

    A check that passes makes a record current again. A `dry_run` only names the stale records.
    """
    known = manifest.studies()
    for name in set(studies) - set(known):
        raise unknown_name("study", name, known)
    for name in set(only_data) - set(manifest.all_datasets()):
        raise unknown_name("data set", name, manifest.all_datasets())
    describe = cache(lambda dataset: records.describe_data(read_ratings(dataset)))
    for name in (name for name in known if name in (studies or known)):
        for dataset in (one for one in known[name].datasets if one in (only_data or [one])):
            job = Job(name, known[name], dataset, folder, scheduler)
            data = describe(dataset) if datasets.find(dataset) else None
            if check and data:
                found = job.check(data)
                yield Step(name, dataset, "differs" if found else "same", found)
            elif dry_run or data:
                reasons = job.why_stale(data)
                if reasons and data and not dry_run:
                    job.write(data)
                status = "stale" if dry_run else "written"
                yield Step(name, dataset, status if reasons else "current", reasons)
            else:
                yield Step(name, dataset, "skipped", ["the data set is not at hand"])
    if dry_run and not (studies or only_data):
        yield from _benchmarks(folder)


def _benchmarks(folder: Path) -> Iterator[Step]:
    """The comparisons with other libraries, which only `make benchmark` can rerun."""
    for path in sorted(folder.glob("peers-*/*.json")):
        record = records.read_record(path)
        reasons = why_stale(record, record.get("study_digest"))
        advice = ["`make benchmark` reruns it"] * bool(reasons)
        yield Step(path.parent.name, path.stem, "stale" if reasons else "current", advice + reasons)


def stamp(result: dict[str, Any], study_digest: str) -> dict[str, Any]:
    """The fields by which a record will know that it is stale."""
    return {"study_digest": study_digest, "behavior": behavior_of(result)}


def why_stale(record: records.Record, study_digest: str | None) -> list[str]:
    if "behavior" not in record:
        return ["it holds no figures of how its methods behaved"]
    if record["study_digest"] != study_digest:
        return ["its study has changed"]
    probes = moved(record["behavior"], behavior_of(record["result"]))
    return [f"the figures have moved for: {'; '.join(probes)}"] * bool(probes)


def code_digest(*sources: str) -> str:
    """A digest of a study's code that ignores comments, layout and imports from rankcf."""
    code = ast.unparse(ast.parse("\n".join(sources)))
    bare = re.sub(r"(?m)^from rankcf.*\n|['\"]", "", code)  # Pythons differ in their quotes
    return sha256(bare.encode()).hexdigest()[:16]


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

    def digest(self) -> str:
        """A digest of the notebook's code up to the cell tagged `record`, and of its inputs."""
        code = []
        for cell in json.loads(self.study.notebook.read_bytes())["cells"]:
            code += ["".join(cell["source"])] * (cell["cell_type"] == "code")
            if "record" in cell["metadata"].get("tags", ()):
                break
        earlier = [records.read_record(path)["result"] for path in self.inputs.values()]
        return code_digest(*code, repr([self.study.parameters_for(self.dataset), earlier]))

    def why_stale(self, data: dict[str, Any] | None = None) -> list[str]:
        """Nothing if the record is current. `data` describes the ratings, if they are at hand."""
        try:
            record, digest = records.read_record(self.path), self.digest()
        except RankCFError as error:
            return [str(error)]
        if data and record["data"]["fingerprint"] != data["fingerprint"]:
            return ["its data has changed"]
        return why_stale(record, digest)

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
        about = {"study": self.name} | stamp(result, self.digest())
        records.write_record(records.new_record(data, result) | about, self.path)

    def check(self, data: dict[str, Any]) -> list[str]:
        stored = records.read_record(self.path)
        if stored["data"]["fingerprint"] != data["fingerprint"]:
            return ["its data has changed"]
        extra = {self.study.checks_with: str(self.path)} if self.study.checks_with else {}
        found = changes(stored["result"], self.run(**extra))
        if not found and self.why_stale():
            records.write_record(stored | stamp(stored["result"], self.digest()), self.path)
        return found
