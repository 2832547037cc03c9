"""Speed and memory on ml-1m, beside three other libraries. Run with nothing else running."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from statistics import median

import numpy as np
import peers
from harness import clock, isolated, write

import rankcf
from rankcf.compute.kernels import kernel
from rankcf.compute.threads import map_blocks
from rankcf.experiments.entries import THESIS_METHODS
from rankcf.experiments.records import describe_data

PEERS = {  # the slow ones run once, and the others' median of three is kept
    "Cornac UserKNN": (peers.cornac_user_knn, 3),
    "LensKit UserKNNScorer": (peers.lenskit_user_knn, 1),
    "Surprise KNNWithMeans": (peers.surprise_knn_with_means, 1),
}


def split():
    return rankcf.holdout(rankcf.read_ratings("ml-1m"))


def ours(name, train, test):
    model = rankcf.make_method(name)
    return lambda: model.fit(train), lambda: test.to_frame().join(
        model.rank(test), ["user", "item"], maintain_order="left"
    )["score"]


def race(name):
    """Fit, then score each user's 10 held-out items."""
    contestant, repeats = PEERS.get(name, (partial(ours, name), 3))
    train, test = split()
    if name not in PEERS:
        for step in contestant(*rankcf.holdout(rankcf.read_ratings("ml-small"))):
            step()
    runs = []
    for _ in range(repeats):
        fit, score = contestant(train, test)
        fit_seconds, (scores, score_seconds) = clock(fit)[1], clock(score)
        runs.append((fit_seconds + score_seconds, fit_seconds))
        del fit, score  # or the next model would be built beside this one
    seconds, fit_seconds = median(runs)
    accuracy = rankcf.evaluate(test.to_frame().with_columns(score=np.asarray(scores)), test)[
        "ndcg@10"
    ]
    return {
        "name": name,
        "seconds": round(seconds, 3),
        "fit_seconds": fit_seconds,
        "ndcg@10": round(accuracy, 5),
    }


@kernel
def bare_accumulate(items, starts, raters, counts):
    for item in items:
        at, stop, one = np.uint64(starts[item]), np.uint64(starts[item + 1]), np.uint64(1)
        while at + np.uint64(4) <= stop:  # four at a time, like the real kernel
            a, b = raters[at], raters[at + one]
            c, d = raters[at + one + one], raters[at + one + one + one]
            counts[a] += 1
            counts[b] += 1
            counts[c] += 1
            counts[d] += 1
            at += np.uint64(4)
        for rater in raters[at:stop]:
            counts[rater] += 1


def bare_loop():
    """One increment for each co-rating, and nothing else."""
    train = rankcf.Popularity().fit(split()[0]).train_
    index = train.by_item.starts, train.by_item.columns.view(np.uint32)

    def block(first, stop):
        bare_accumulate(
            train.by_user.span(first, stop).columns, *index, np.zeros(train.n_users, np.uint16)
        )

    seconds = min(clock(map_blocks, block, train.n_users, 64, "")[1] for _ in range(4))
    return {"co_ratings": int(train.co_ratings(train.by_user)), "seconds": seconds}


def first_run(*arguments):
    """A command with an empty cache of compiled kernels, and again."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "rankcf", *arguments]
        run = partial(
            subprocess.run,
            command,
            env=os.environ | {"NUMBA_CACHE_DIR": cache},
            capture_output=True,
            check=True,
        )
        return {
            "command": " ".join(arguments),
            "first_seconds": clock(run)[1],
            "later_seconds": clock(run)[1],
        }


if __name__ == "__main__":
    commands = [
        ("--help",),
        ("compare",),
        ("recommend", "--user", "1"),
        ("recommend", "--user", "1", "-m", "vsrank"),
    ]
    libraries = (
        "cornac",
        "lenskit",
        "scikit-surprise",
        "similaripy",
        "implicit",
        "scikit-learn",
        "numba",
    )
    result = {
        "versions": {name: version(name) for name in libraries},
        "race": [isolated(race, name) for name in (*THESIS_METHODS, *PEERS)],
        "bare_loop": isolated(bare_loop),
        "first_run": [first_run(*command) for command in commands],
    }
    write("speed", "ml-1m", describe_data(rankcf.read_ratings("ml-1m")), result)
