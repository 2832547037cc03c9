"""Containers, forks, full disks and damaged files."""

import multiprocessing
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import rankcf
from rankcf import RankCFError
from rankcf.compute import limits, threads

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/jobs/mine", {"jobs/memory.max": "2000000", "jobs/mine/memory.max": "max",
                           "jobs/mine/cpu.max": "250000 100000"}),
        ("4:memory:/\n3:cpu,cpuacct:/", {"memory/memory.limit_in_bytes": "2000000",
            "cpu,cpuacct/cpu.cfs_quota_us": "300000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}),
    ],
)  # fmt: skip
def test_a_containers_limits_count(own, files, tmp_path, monkeypatch, small):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "memory_bytes", limits.memory_bytes.__wrapped__)
    monkeypatch.setattr(threads, "core_quota", limits.core_quota.__wrapped__)
    with monkeypatch.context() as patch:
        patch.delenv("NUMBA_NUM_THREADS", raising=False)
        patch.setattr(numba.config, "NUMBA_NUM_THREADS", 64)
        assert threads.thread_count() == 3
    with pytest.raises(rankcf.TooLargeError, match="memory"):
        rankcf.EASE().fit(small)


@linux_only
def test_with_nowhere_to_write_kernels_still_run():
    script = """
import os, tempfile
def refuse(*args, **options): raise PermissionError
os.makedirs = tempfile.TemporaryFile = refuse
import rankcf
print(len(rankcf.ItemMean().fit(rankcf.synthetic(30, 30, 200)).recommend([1])))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "10\n"


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_fails_at_once_with_the_cause(small):
    model, context = rankcf.Popularity().fit(small), multiprocessing.get_context("fork")
    receive, send = context.Pipe()

    def work():
        try:
            model.rank(small)
        except RankCFError as error:
            send.send(str(error))

    (worker := context.Process(target=work, daemon=True)).start()
    assert receive.poll(60) and "spawn" in receive.recv()
    worker.join()


@linux_only
@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_a_full_disk_is_a_plain_error(tastes, tmp_path, ending):
    (tmp_path / f"out.{ending}").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        rankcf.write_table(tastes, tmp_path / f"out.{ending}")


def test_any_damage_to_a_model_is_named_or_harmless(tmp_path):
    source = Path(__file__).parent / "fixtures/models-v1/pointcf.npz"
    whole, rng = source.read_bytes(), np.random.default_rng(0)
    expected = rankcf.load(source).recommend(["007"])
    for place in [
        *rng.integers(len(whole), size=60),
        *range(len(whole) - 300, len(whole), 3),
        *range(130),
    ]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << int(rng.integers(8))
        (tmp_path / "model").write_bytes(damaged)
        try:
            assert rankcf.load(tmp_path / "model").recommend(["007"]).equals(expected)
        except RankCFError as error:
            assert "damaged" in str(error) or "not a rankcf model" in str(error)


def test_a_list_from_a_saved_model_imports_nothing_slow(tmp_path, tastes):
    rankcf.GPRank().fit(rankcf.read_ratings(tastes)).save(tmp_path / "model")
    command = [sys.executable, "-X", "importtime", "-m", "rankcf", "recommend", tmp_path / "model"]
    done = subprocess.run([*command, "--user", "3"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported and not imported & {
        "sklearn",
        "pandas",
        "bs4",
        "rich",
        "scipy.stats",
    }
