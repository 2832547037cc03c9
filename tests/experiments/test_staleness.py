"""A record goes stale when results move, and not when code does."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from rankcf.experiments import records
from rankcf.paths import PACKAGE, project_root
from rankcf_book import behavior, reproduce

TIMINGS = ("calls", "reading", "scale", "speed")


def test_every_shipped_study_and_accuracy_benchmark_is_current(monkeypatch):
    monkeypatch.delenv("RANKCF_DATA", raising=False)  # reading the data would only take longer
    steps = list(reproduce.reproduce(records.results_folder(), dry_run=True))
    assert [step for step in steps if step.status != "current"] == [], "run rankcf reproduce"
    files = {(path.parent.name, path.stem) for path in records.results_folder().glob("*/*.json")}
    assert {step[:2] for step in steps} == {file for file in files if file[0] not in TIMINGS}


def test_the_accuracy_benchmarks_script_has_not_changed_since_its_records(monkeypatch):
    monkeypatch.syspath_prepend(project_root() / "tests" / "benchmarks")
    accuracy = __import__("accuracy")
    for study, (_, datasets) in accuracy.JOBS.items():
        for dataset in datasets.split():
            assert accuracy.why_stale(study, dataset) == [], "run tests/benchmarks/accuracy.py"


def test_every_record_and_every_timing_names_its_commit():
    for path in records.results_folder().glob("*/*.json"):
        record = records.read_record(path)
        assert record["commit"], path
        assert path.parent.name != "calls" or all(row["commit"] for row in record["result"]["rows"])


def test_a_studys_comments_layout_and_imports_are_no_part_of_its_digest():
    code = "from rankcf.report import plots\nx = f(1, 2)\n"
    same = "# why\nfrom rankcf.plots import (\n    a,\n)\nx = f(\n    1, 2\n)  # how\n"
    assert reproduce.code_digest(code) == reproduce.code_digest(same)
    in_loop, after = "for a in b:\n    c()\n    d()", "for a in b:\n    c()\nd()"
    assert reproduce.code_digest(in_loop) != reproduce.code_digest(after)
    assert reproduce.code_digest(code) != reproduce.code_digest(code.replace("2", "3"))


def test_figures_may_move_by_rounding_and_no_more():
    stored = {"a": {"scores": [3.5, 0.0], "settings": "[]"}, "b": {"order": [2.0]}}
    assert behavior.moved(stored, stored | {"a": {"scores": [3.50001, 1e-6]}}) == []
    assert behavior.moved(stored, stored | {"a": {"scores": [3.51, 0.0]}}) == ["a"]
    assert behavior.moved(stored, stored | {"a": {"settings": "[('passes', 9)]"}}) == ["a"]
    assert behavior.moved(stored, stored | {"c": {"order": [2.0]}}) == ["c"]


WATCHED = {  # one record of each kind
    "ordering, published": ("thesis", "ml-1m"),
    "ordering, with GPRank": ("defaults", "ml-1m"),
    "finding, with GPRank": ("ablation-top-n", "ml-100k"),
    "benchmark": ("peers-next", "online-retail"),
}
SCRIPT = f"""
import json
from rankcf.experiments import records
from rankcf_book import reproduce
found = {{kind: records.read_record(records.record_path(*at)) for kind, at in {WATCHED}.items()}}
stale = [kind for kind, one in found.items() if reproduce.why_stale(one, one["study_digest"])]
print(json.dumps(stale))
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("methods/lists/similar.py", "DAMPING = 10", "DAMPING = 11", []),
        ("methods/blend/tables.py", "(0.9, 1.0, 0.1)", "(0.9, 1.0, 0.2)", list(WATCHED)[2:]),
        ("methods/registry.py", "if published else", "if False else", list(WATCHED)),
        (
            "experiments/entries.py",
            "self.method, self.published,",
            "self.method, False,",
            list(WATCHED),
        ),
        ("evaluation/metrics.py", "2**grade - 1", "3**grade - 1", list(WATCHED)[:2]),
        ("methods/neighbors/vsrank.py", '{"vote": "sign"}', "{}", list(WATCHED)[:2]),
    ],
)
def test_an_edit_stales_the_records_whose_results_it_can_move(tmp_path, file, old, new, expected):
    behavior.behavior_of(records.read_record(records.record_path("defaults", "ml-1m"))["result"])
    copy = shutil.copytree(PACKAGE, tmp_path / "lib" / "rankcf")  # with its compiled kernels
    (tmp_path / "data").symlink_to(project_root() / "data")
    text = (copy / file).read_text("utf-8")
    assert old in text
    (copy / file).write_text(text.replace(old, new), "utf-8")
    environment = os.environ | {"PYTHONPATH": str(copy.parent)}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment)
    assert json.loads(printed) == expected
