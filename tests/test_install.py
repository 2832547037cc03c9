"""A real wheel and a git URL, each installed in a new environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI"), reason="installs from a package registry; set CI=true to run it"
)


def run(*command, cwd):
    own_kernels = os.environ | {"NUMBA_CACHE_DIR": str(cwd / "kernels"), "NUMBA_OPT": "1"}
    words = list(map(str, command))
    finished = subprocess.run(words, cwd=cwd, env=own_kernels, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr + finished.stdout[-3000:]
    return finished.stdout


def install(requirement, folder):
    """The rankcf command of an environment that has the requirement."""
    uv = (sys.executable, "-m", "uv")
    run(*uv, "venv", "--allow-existing", "--python", sys.executable, "env", cwd=folder)
    run(
        *uv,
        "pip",
        "install",
        "--python",
        "env",
        "-c",
        ROOT / "requirements.txt",
        requirement,
        cwd=folder,
    )
    return shutil.which("rankcf", path=folder / "env" / ("Scripts" if os.name == "nt" else "bin"))


def compared(rankcf, folder):
    results = json.loads(run(rankcf, "compare", "-m", "popularity", "--json", cwd=folder))[
        "results"
    ]
    return [row["method"] for row in sorted(results, key=lambda row: row["ndcg@10"])]


def test_the_wheel(tmp_path):
    run(sys.executable, "-m", "uv", "build", "--out-dir", tmp_path, ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    rankcf = install(wheel, tmp_path)
    assert compared(rankcf, tmp_path) == ["random", "popularity", "item-mean"]
    assert not list(tmp_path.glob("env/**/site-packages/jupyter*"))
    refusal = subprocess.run(
        [rankcf, "run", "compare"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "'book' extra" in refusal.stderr

    install(f"{wheel}[book]", tmp_path)
    assert "popularity" in run(
        rankcf, "run", "compare", "-p", "methods", "popularity", cwd=tmp_path
    )
    assert (tmp_path / "rankcf-output" / "compare.html").exists()
    bundled = """
from rankcf.experiments import records
from rankcf_book import manifest
from rankcf_book import reproduce
job = reproduce.Job("thesis", manifest.studies()["thesis"], "ml-small", records.results_folder())
assert job.digest() == records.read_record(job.path)["study_digest"]
"""
    run(Path(rankcf).with_name("python"), "-c", bundled, cwd=tmp_path)


def test_the_lowest_versions_that_we_allow(tmp_path):
    uv = (sys.executable, "-m", "uv")
    run(*uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    lowest = (
        "--resolution",
        "lowest-direct",
        "--editable",
        f"{ROOT}[tune]",
        "pytest>=8",
        "hypothesis>=6.100",
    )
    run(*uv, "pip", "install", "--python", "env", *lowest, cwd=tmp_path)
    python = shutil.which(
        "python", path=tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    )
    tests = (
        "data/test_read.py",
        "data/test_cases.py",
        "report",
        "cli",
        "evaluation/test_tuning.py",
    )
    chosen = (
        "-k",
        "not (notebook or parameter or ctrl_c or real or run or reproduce)",
        "-p",
        "no:cacheprovider",
    )
    run(python, "-m", "pytest", *chosen, *(ROOT / "tests" / one for one in tests), cwd=tmp_path)


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_git_url(tmp_path):
    rankcf = install(f"rankcf @ git+{ROOT.as_uri()}", tmp_path)
    assert compared(rankcf, tmp_path) == ["random", "popularity", "item-mean"]
