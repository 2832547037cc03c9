"""Every method by every call, on data of several shapes. Run with nothing else running.

Usage: calls.py [SHAPE[:METHOD,...] ...]. Naming methods measures only their rows again.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import peer_calls
import polars as pl
from harness import clock, isolated, quickest, write

import rankcf
from rankcf.data.splits import sample_users
from rankcf.experiments.records import commit, describe_data, read_record, record_path

SHAPES = ("ml-1m", "jester5k", "amazon-office", "ml-1m-times-10", "movietweetings-100k")
MOST_USERS = 7000  # with more, 1,000 of them are ranked and given lists
EVERY_COMMAND = ("gp-rank", "listcf", "biased-mf")  # the others run only `recommend --user`


def parts(shape):
    ratings = (
        rankcf.synthetic(60_400, 11_719, 10_002_090)
        if shape == "ml-1m-times-10"
        else rankcf.read_ratings(shape)
    )
    train, test = rankcf.Protocol().split(ratings, 0)
    return train, sample_users(test, 1000) if train.n_users > MOST_USERS else test


class Job:
    """One split, and who and what is asked about."""

    def __init__(self, train, test, folder):
        self.train, self.test, self.folder = train, test, folder
        self.users = (test if train.n_users > MOST_USERS else train).users.values
        self.user, self.item = test.to_frame().row(len(test) // 2)[:2]
        self.item = self.item if self.item in train.items.values else train.items.values[0]
        self.new = dict(
            train.to_frame().filter(user=self.user).select("item", "rating")[:20].rows()
        )

    def in_python(self, name):
        model, file, seconds = rankcf.make_method(name), self.folder / "model", {}
        calls = {
            "fit": lambda: model.fit(self.train, lazy=self.train.n_users > MOST_USERS).prepare(
                self.users, lists=True
            ),
            "rank": lambda: model.rank(self.test),
            "all lists": lambda: model.recommend(self.users),
            "one list": lambda: model.recommend([self.user]),
            "new user": lambda: model.recommend_for(self.new),
            "explain": lambda: model.explain(self.user, self.item),
            "save": lambda: model.save(file),
            "load": lambda: rankcf.load(file),
        }
        try:
            for call, work in calls.items():
                seconds[call] = quickest(work)
        except rankcf.TooLargeError as refusal:
            return {"refusal": str(refusal)}
        return {"python": seconds}

    def by_command(self, name):
        user, item = ("--user", self.user), ("--item", self.item)
        new = [f"--rating={one}={rating}" for one, rating in self.new.items()]
        commands = {"one list": ("recommend", "model", *user)}
        if name in EVERY_COMMAND and self.train.n_users <= MOST_USERS:
            commands["fit"] = ("fit", "train.csv", "-m", name, "-o", "again")
            commands["all lists"] = ("recommend", "model", "-o", "lists.csv")
        if name in EVERY_COMMAND:
            commands["rank"] = ("rank", "model", "test.csv", "-o", "ranked.csv")
            commands["new user"] = ("recommend", "model", *new)
            commands["explain"] = ("explain", "model", *user, *item)
        return {call: self.command(*arguments) for call, arguments in commands.items()}

    def command(self, *arguments):
        command = [sys.executable, "-m", "rankcf", *map(str, arguments)]
        run = partial(subprocess.run, command, cwd=self.folder, capture_output=True, check=True)
        done, seconds = clock(run)
        return clock(run)[1] if b"Compiling" in done.stderr else seconds


def compile_kernels(names, train, folder):
    """On a part of the same data, which takes the same paths."""
    small = sample_users(train, 300)
    counts = pl.Series(small.by_user.columns).to_frame("item").select(pl.len().over("item"))["len"]
    small = small.select((counts >= counts.quantile(0.4)).to_numpy())
    job = Job(*rankcf.Protocol().split(small, 0), folder)
    for name in names:
        job.in_python(name)


def table(shape, names):
    train, test = parts(shape)
    with tempfile.TemporaryDirectory() as scratch:
        job, rows = Job(train, test, folder := Path(scratch)), []
        compile_kernels(names, train, folder)
        for name, part in (("train", train), ("test", test)):
            part.to_frame().write_csv(folder / f"{name}.csv")
        reading = {
            "python": quickest(lambda: rankcf.read_ratings(folder / "train.csv")),
            "command": job.command("info", "train.csv"),
            "polars": quickest(lambda: pl.read_csv(folder / "train.csv")),
        }
        for name in names:
            row = {"name": name, "commit": commit()} | job.in_python(name)
            if "python" in row:
                row |= {"command": job.by_command(name), "peers": peer_calls.beside(name, job)}
            print(row, file=sys.stderr, flush=True)
            rows.append(row)
    return {
        "data": describe_data(train),
        "users_asked": len(job.users),
        "read": reading,
        "rows": rows,
    }


if __name__ == "__main__":
    os.environ |= {"RANKCF_MAX_MINUTES": "2", "RANKCF_PROGRESS": "1", "PYTHONWARNINGS": "ignore"}
    everyone = [name for name in rankcf.METHODS if name != "ubcf"]  # which is pointcf
    for shape, _, names in (one.partition(":") for one in sys.argv[1:] or SHAPES):
        before = read_record(record_path("calls", shape))["result"]["rows"] if names else []
        result = isolated(table, shape, names.split(",") if names else everyone)
        result["rows"] = list({row["name"]: row for row in before + result["rows"]}.values())
        write("calls", shape, result.pop("data"), result)
