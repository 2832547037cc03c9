import copy
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from rankcf import RankCFError
from rankcf.experiments import records
from rankcf.experiments.comparison import Comparison
from rankcf.report.tables import summary
from rankcf_book import checks, manifest, reproduce

FIXTURE = Path(__file__).parents[1] / "fixtures" / "record-v1.json"


def test_a_version_1_record_opens_whole(tmp_path):
    comparison, stored = Comparison.load(FIXTURE), json.loads(FIXTURE.read_text())
    first, second = stored["result"]["entries"][2]["metrics"]["ndcg@10"]
    assert f"{(first + second) / 2:.4f}" in summary(comparison).write_csv()
    comparison.save(tmp_path / "again.json")
    stored["result"]["splits"] = stored["result"].pop("repeats")
    again = json.loads((tmp_path / "again.json").read_text())
    assert again == stored | {"format_version": 2, "commit": None}
    assert "(2 splits" in comparison.title
    assert reproduce.why_stale(comparison.record, None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: "[1]", "not a rankcf record"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "Upgrade"),
    ],
)
def test_bad_records(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(change(FIXTURE.read_text()))
    with pytest.raises(RankCFError, match=message):
        Comparison.load(tmp_path / "bad.json")


def test_reproduce_resumes_and_reuses_only_what_is_current(tmp_path, tastes, monkeypatch):
    def statuses(**options):
        return [step.status for step in reproduce.reproduce(tmp_path / "records", **options)]

    notebook = Path(shutil.copy(manifest.studies()["defaults"].notebook, tmp_path))
    study = manifest.Study(notebook, ["mine", "absent"], {"methods": "popularity"})
    known = {"a": study, "b": study}
    monkeypatch.setattr(manifest, "studies", lambda: known)
    monkeypatch.setenv("RANKCF_DATA", str(tmp_path))
    (tmp_path / "mine").mkdir()
    tastes.write_csv(tmp_path / "mine" / "ratings.csv")
    next(reproduce.reproduce(tmp_path / "records"))  # interrupted after one record
    assert statuses(scheduler="local") == ["current", "skipped", "written", "skipped"]

    notebook.write_text(notebook.read_text("utf-8").replace("The answer", "So"), "utf-8")
    assert statuses(only_data=["mine"]) == ["current", "current"]
    known["a"] = replace(study, parameters={"methods": "Popularity"})
    known["b"] = replace(study, parameters={"methods": "popularity", "seed": 1})
    assert statuses(dry_run=True, only_data=["mine"]) == ["stale", "stale"]
    assert statuses(check=True, only_data=["mine"]) == ["same", "differs"]
    assert statuses(only_data=["mine"]) == ["current", "written"]  # the check made a's current
    tastes[1:].write_csv(tmp_path / "mine" / "ratings.csv")
    assert statuses(studies=["a"], only_data=["mine"]) == ["written"]


def test_a_check_compares_settings_exactly_and_covariances_too():
    stored = records.read_record(records.record_path("paper", "ml-100k"))["result"]

    def differences(change):
        change(fresh := copy.deepcopy(stored))
        return checks.differences(stored, fresh, checks.TOLERANCE)

    def weaken_one_pair(result):
        covariance = result["groups"]["all"]["covariance"]
        covariance[1][5] = covariance[5][1] = 0.9 * covariance[1][5]

    def round_otherwise(result):
        result["entries"][0]["metrics"]["ndcg@10"][0] += 1e-4
        result["groups"]["all"]["covariance"][1][1] *= 1.001

    (line,) = differences(lambda result: result["entries"][-1]["settings"].update(penalty=5e-4))
    assert "[do-nmf] settings penalty" in line
    assert "standard error" in differences(weaken_one_pair)[0]
    assert differences(round_otherwise) == []


@pytest.mark.parametrize(("study", "name"), [("given-n", "ml-100k")])
def test_a_record_is_what_the_code_gives(dataset, study, name, tmp_path):
    """The manual's commands check the thesis's record on the bundled ratings."""
    dataset(name)
    folder = shutil.copytree(records.results_folder(), tmp_path / "copy")  # a check may write
    (step,) = reproduce.reproduce(folder, [study], [name], check=True)
    assert step.status == "same", step.details


@pytest.mark.parametrize(("study", "rows"), [("paper", "entries"), ("paper-audit", "slips")])
def test_only_the_unstable_method_may_move_by_its_measured_spread(study, rows):
    stored = records.read_record(records.record_path(study, "ml-100k"))["result"]

    def changes(method, spreads):
        fresh, move = copy.deepcopy(stored), spreads * stored["spread"]["largest"]
        row = next(row for row in fresh[rows] if row["method"] == method)
        if "metrics" in row:
            row["metrics"]["precision@10"][0] += move
        else:
            row["precision@10"] += move
        return checks.changes(stored, fresh)

    assert changes("do-nmf", 1.5) == []
    assert changes("do-nmf", 2.5)
    assert changes("nmf", 0.5)


def test_a_spread_does_not_widen_the_check_of_the_ceiling():
    stored = records.read_record(records.record_path("paper-audit", "ml-100k"))["result"]
    fresh = copy.deepcopy(stored)
    fresh["ceiling"]["precision@20"] += stored["spread"]["largest"] / 2
    (line,) = checks.changes(stored, fresh)
    assert "ceiling" in line
