"""Finding the stale records, and running their studies' notebooks with papermill."""

import ast
import json
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from rankcf import progress
from rankcf.data import datasets
from rankcf.data.read import read_ratings
from rankcf.errors import RankCFError, unknown_name
from rankcf.experiments import records
from rankcf.experiments.parameters import as_declared, parse_settings
from rankcf.files import atomic_path
from rankcf_book import manifest
from rankcf_book.behavior import behavior_of, moved
from rankcf_book.checks import changes
from rankcf_book.manifest import Study
from rankcf_book.notebooks import declared_parameters, run_notebook
from rankcf_book.web_page import write_web_page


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
    given: Mapping[str, Any] | None = None,
) -> Iterator[Step]:
    """Write the records that are missing or stale, or with `check` rerun and compare.

    A check that passes makes a record current again. A `dry_run` only names the stale records.
    Chosen `studies` run on any data, and with any `given` parameters.
    """
    known = manifest.studies()
    for name in set(studies) - set(known):
        raise unknown_name("study", name, known)
    if not (studies or are_ours((), only_data, given)):
        raise RankCFError("Other data and parameters are for one study: name it with --study NAME.")
    if folder.resolve() == records.results_folder().resolve() and not are_ours(
        studies, only_data, given
    ):
        raise RankCFError(f"{folder} holds the book's own records. Give another --folder.")
    typed = {
        name: as_declared(given, declared_parameters(known[name].notebook))
        for name in studies
        if given
    }
    if {"dataset", "save_as"} & set(given or ()):
        raise RankCFError("Give the data with --data, and the place for the record with --folder.")
    if len({Path(one).expanduser().absolute().name for one in only_data}) < len(set(only_data)):
        raise RankCFError("A record is named for its file, and two of these have one name.")
    reading = parse_settings((given or {}).get("reading"))
    describe = cache(lambda dataset: records.describe_data(read_ratings(dataset, **reading)))
    for name in (name for name in known if name in (studies or known)):
        usual = [one for one in known[name].datasets if one in (only_data or [one])]
        for dataset in only_data if studies and only_data else usual:
            job = Job(name, known[name], dataset, folder, scheduler, typed.get(name))
            data = describe(dataset) if dataset not in usual or datasets.find(dataset) else None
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


def are_ours(studies: Sequence[str], data: Sequence[str], given: Any) -> bool:
    """Whether all these runs are ones that the book's own records hold."""
    chosen = [study.datasets for name, study in manifest.studies().items() if name in studies]
    return not given and all(set(data) <= set(own) for own in chosen or [manifest.all_datasets()])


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
    given: dict[str, Any] | None = None  # the reader's changes to its parameters

    @property
    def label(self) -> str:
        """The data set's name, or its file's."""
        return Path(self.dataset).expanduser().absolute().name

    @property
    def path(self) -> Path:
        return records.record_path(self.name, self.label, self.folder)

    @property
    def parameters(self) -> dict[str, Any]:
        """With no earlier record to read, the notebook does that work, as that study would."""
        own = self.study.parameters_for(self.dataset)
        for key in self.study.reads.keys() - self.inputs.keys():
            own = manifest.studies()[self.study.reads[key]].parameters_for(self.dataset) | own
        return own | (self.given or {})

    @property
    def inputs(self) -> dict[str, str]:
        """The earlier records that the notebook reads, by parameter: the folder's, or else ours.

        Neither serves if the reader has changed a parameter of that earlier study.
        """
        earlier = (manifest.studies()[name].notebook for name in self.study.reads.values())
        if self.given and any(self.given.keys() & declared_parameters(one) for one in earlier):
            return {}
        folders = [records.results_folder(), self.folder]
        reads = product(self.study.reads.items(), folders)
        paths = ((key, records.record_path(one, self.label, at)) for (key, one), at in reads)
        return {key: str(path) for key, path in paths if path.exists()}

    def digest(self) -> str:
        """A digest of the notebook's code up to the cell tagged `record`, and of its inputs."""
        code = []
        for cell in json.loads(self.study.notebook.read_bytes())["cells"]:
            tags = cell["metadata"].get("tags", ())
            code += ["".join(cell["source"])] * (
                cell["cell_type"] == "code" and "opening" not in tags
            )
            if "record" in tags:
                break
        earlier = [records.read_record(path)["result"] for path in self.inputs.values()]
        return code_digest(*code, repr([self.parameters, earlier]))

    def why_stale(self, data: dict[str, Any] | None = None) -> list[str]:
        """Nothing if the record is current. `data` describes the ratings, if they are at hand."""
        if not self.path.exists():
            return ["it had no record"]
        try:
            record, digest = records.read_record(self.path), self.digest()
        except RankCFError as error:
            return [str(error)]
        if data and record["data"]["fingerprint"] != data["fingerprint"]:
            return ["its data has changed"]
        return why_stale(record, digest)

    def run(self, **extra: str) -> tuple[dict[str, Any], Any]:
        """The result, and the executed notebook."""
        progress.log(f"{self.name} on {self.dataset}")
        given = self.inputs | self.parameters | extra
        if "scheduler" in declared_parameters(self.study.notebook):
            given["scheduler"] = self.scheduler
        with tempfile.TemporaryDirectory() as scratch:
            record = Path(scratch, "study.json")
            given |= {"dataset": self.dataset, "save_as": str(record)}
            executed = run_notebook(self.study.notebook, given, record.with_suffix(".ipynb"))
            return records.read_record(record)["result"], executed

    def write(self, data: dict[str, Any]) -> None:
        result, executed = self.run()
        about = {"study": self.name} | stamp(result, self.digest())
        about |= {"parameters": self.given} if self.given else {}
        if (
            self.folder.resolve() != records.results_folder().resolve()
        ):  # a reader gets the page too
            write_web_page(executed, self.path.with_suffix(".html"))
            with atomic_path(self.path.with_suffix(".ipynb")) as scratch:
                scratch.write_text(json.dumps(executed), "utf-8")
        records.write_record(records.new_record(data, result) | about, self.path)

    def check(self, data: dict[str, Any]) -> list[str]:
        stored = records.read_record(self.path)
        if stored["data"]["fingerprint"] != data["fingerprint"]:
            return ["its data has changed"]
        extra = {self.study.checks_with: str(self.path)} if self.study.checks_with else {}
        found = changes(stored["result"], self.run(**extra)[0])
        if not found and self.why_stale():
            records.write_record(stored | stamp(stored["result"], self.digest()), self.path)
        return found
